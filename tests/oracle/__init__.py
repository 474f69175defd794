"""Slow, plain answers to hold hitgrid's against. Nothing here imports hitgrid.

`model` applies writes to a dict of objects, `solids` is the geometry of one or two of them, and
`queries` tries every object in turn. A new shape is a class in `solids`; a new query is a function
in `queries`. Objects are immutable, so a past tick is just a copy of the dict.
"""
