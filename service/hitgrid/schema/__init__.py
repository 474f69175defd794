"""The interface: requests, replies and operations, defined once for every face."""
