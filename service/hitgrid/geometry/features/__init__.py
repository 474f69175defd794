"""Vertices and edges to snap to."""
