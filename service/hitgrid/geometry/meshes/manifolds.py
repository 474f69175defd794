"""A contact manifold: the contacts of one pair, each with a surface of its own."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from hitgrid.arrays import Array, Rows
from hitgrid.geometry.convex.contacts import Contact
from hitgrid.geometry.vectors import Vec, dot
from hitgrid.jit import inline, linked

POINT, NORMAL, DEPTH, TIME, EXACT, COLUMNS = 0, 3, 6, 7, 8, 9
Manifold = Annotated[Array, Rows(np.float64, (COLUMNS,))]
"""Earliest first, and then deepest first."""
_ALIKE = math.cos(math.radians(5))


class Row(NamedTuple):
    contact: Contact
    is_exact: bool
    time: float  # NaN unless the pair is swept


@inline
def row_at(manifold: Manifold, at: int) -> Row:
    values = manifold[at]
    point = values[POINT], values[POINT + 1], values[POINT + 2]
    normal = values[NORMAL], values[NORMAL + 1], values[NORMAL + 2]
    return Row(Contact(point, normal, values[DEPTH]), values[EXACT] > 0, values[TIME])


@inline
def put_row(manifold: Manifold, at: int, row: Row) -> None:
    values, contact = manifold[at], row.contact
    values[POINT], values[POINT + 1], values[POINT + 2] = contact.point
    values[NORMAL], values[NORMAL + 1], values[NORMAL + 2] = contact.normal
    values[DEPTH], values[TIME], values[EXACT] = contact.depth, row.time, row.is_exact


@inline
def are_alike(normal: Vec, other: Vec) -> bool:
    """Whether two normals stand for one surface."""
    return dot(normal, other) >= _ALIKE


@inline
def _comes_before(row: Row, other: Row) -> bool:
    if row.time < other.time or other.time < row.time:
        return row.time < other.time
    return row.contact.depth > other.contact.depth


@linked
def add_row(manifold: Manifold, count: int, row: Row) -> int:
    """Put a row in its place. Of two that are alike the later goes, as does one with no room."""
    place = 0
    while place < count and not _comes_before(row, row_at(manifold, place)):
        if are_alike(row_at(manifold, place).contact.normal, row.contact.normal):
            return count
        place += 1
    waiting = row
    for at in range(place, count):
        later = row_at(manifold, at)
        if not are_alike(later.contact.normal, row.contact.normal):
            put_row(manifold, place, waiting)
            place, waiting = place + 1, later
    if place < len(manifold):
        put_row(manifold, place, waiting)
    return min(place + 1, len(manifold))
