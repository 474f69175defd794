"""Shapes, held against the oracle and a peer."""
