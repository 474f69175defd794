"""Slow, plain answers to hold hitgrid's against. Nothing here imports hitgrid.

`model` applies writes to a dict of objects, `forms` and `solids` are the geometry of one and of two
of them, `motion` of two that move, `views` of cameras, and `queries` tries every object in turn.
A new shape is a class in `forms`; a new query is a function in `queries`.
Objects are immutable, so a past tick is just a copy of the dict.
"""
