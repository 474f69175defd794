"""A live 3D view of a world, in the browser. It knows the world only through the client."""

DRAWN_OBJECTS = 10_000
"""The default limit."""
PAGE_PORT = 8080
