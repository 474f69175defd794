"""What survives a restart: each world as a snapshot, and a journal of the writes since."""
