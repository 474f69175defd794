"""How near to the mouse things are drawn."""
