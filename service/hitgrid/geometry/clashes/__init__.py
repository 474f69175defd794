"""How deep one body reaches into another. `depth.py` states the method."""
