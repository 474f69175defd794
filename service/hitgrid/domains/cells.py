"""One uniform grid, as the kernels see it.

A box is entered in every domain that it overlaps. Domains are hashed into buckets, so the grid
is unbounded and an empty domain costs nothing. Domains that share a bucket can make a search
find something twice, but never make it miss.
"""

import math
from typing import NamedTuple

from hitgrid.geometry.vectors import Array, Vec, load, lower, scramble, splat, store, upper
from hitgrid.jit import inline, kernel, wide

Cell = tuple[int, int, int]
Box = tuple[Vec, Vec]  # low and high corner; arrays of boxes have the shape (n, 2, 3)

# An entry is a box's row, then a bit an axis for "its last domain" and for "its first domain".
ROW_SHIFT = 6
LAST_SHIFT = 3
FIRST_ON_ALL_AXES = 7


class Cells(NamedTuple):
    size: float  # the side of a domain
    low: Vec  # the bounds of all boxes
    high: Vec
    boxes: Array
    owners: Array  # the slot that each box belongs to
    starts: Array  # where each bucket begins in `entries`; a power of two, plus one
    entries: Array


@inline
def box_at(boxes: Array, row: int) -> Box:
    return load(boxes[row], 0), load(boxes[row], 1)


@inline
def store_box(boxes: Array, row: int, low: Vec, high: Vec) -> None:
    store(boxes[row], 0, low)
    store(boxes[row], 1, high)


@inline
def ordered(a: Vec, b: Vec) -> bool:
    """Whether `a <= b` on every axis. It takes no branch, since none could be predicted."""
    return (a[0] <= b[0]) & (a[1] <= b[1]) & (a[2] <= b[2])


@inline
def overlap(a: Box, b: Box) -> bool:
    return ordered(a[0], b[1]) & ordered(b[0], a[1])


@inline
def cell_of(point: Vec, size: float) -> Cell:
    scale = 1.0 / size
    return math.floor(point[0] * scale), math.floor(point[1] * scale), math.floor(point[2] * scale)


@inline
def bucket_of(starts: Array, x: int, y: int, z: int) -> int:
    return scramble(x, y, z) & (len(starts) - 2)


@inline
def axis_bits(x: int, y: int, z: int, cell: Cell) -> int:
    return int(x == cell[0]) | int(y == cell[1]) << 1 | int(z == cell[2]) << 2


@inline
def cells_between(first: Cell, last: Cell) -> float:
    return (last[0] - first[0] + 1.0) * (last[1] - first[1] + 1.0) * (last[2] - first[2] + 1.0)


@kernel
def bounds_of(boxes: Array) -> Box:
    low, high = splat(math.inf), splat(-math.inf)
    for row in range(len(boxes)):
        low, high = lower(low, box_at(boxes, row)[0]), upper(high, box_at(boxes, row)[1])
    return low, high


@kernel
def count_entries(boxes: Array, size: float, starts: Array) -> tuple[int, float]:
    """Set `starts` to each bucket's end. Returns the entries, and how many share one's bucket."""
    for row in range(len(boxes)):
        low, high = box_at(boxes, row)
        first, last = cell_of(low, size), cell_of(high, size)
        for z in range(first[2], last[2] + 1):
            for y in range(first[1], last[1] + 1):
                for x in range(first[0], last[0] + 1):
                    starts[bucket_of(starts, x, y, z)] += 1
    total, squares = 0, 0
    for bucket in range(len(starts)):
        count = wide(starts[bucket])
        total += count
        squares += count * count
        starts[bucket] = total
    return total, squares / total


@kernel
def place_entries(boxes: Array, size: float, starts: Array, entries: Array) -> None:
    """Fill each bucket from its end, which leaves `starts` at its start."""
    for row in range(len(boxes)):
        low, high = box_at(boxes, row)
        first, last = cell_of(low, size), cell_of(high, size)
        for z in range(first[2], last[2] + 1):
            for y in range(first[1], last[1] + 1):
                for x in range(first[0], last[0] + 1):
                    bucket = bucket_of(starts, x, y, z)
                    starts[bucket] -= 1
                    bits = axis_bits(x, y, z, last) << LAST_SHIFT | axis_bits(x, y, z, first)
                    entries[starts[bucket]] = row << ROW_SHIFT | bits


@kernel
def count_company(cells: Cells, boxes: Array, company: Array) -> None:
    """For each box, how many entries are in the bucket at its low corner."""
    for row in range(len(boxes)):
        corner = lower(upper(box_at(boxes, row)[0], cells.low), cells.high)
        x, y, z = cell_of(corner, cells.size)
        bucket = bucket_of(cells.starts, x, y, z)
        company[row] = cells.starts[bucket + 1] - cells.starts[bucket]
