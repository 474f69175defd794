"""Poses that are only tried: what would touch, and how close it would come, in each set of them."""
