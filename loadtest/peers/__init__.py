"""Other engines, each set up to be as fast as it can. A function returns the call to time."""
