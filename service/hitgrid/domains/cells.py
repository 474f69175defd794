"""One uniform grid, as the kernels see it.

A box is entered in every domain that it overlaps. Domains are hashed into buckets, so the grid
is unbounded and an empty domain costs nothing. Domains that share a bucket can make a search
find too much, but never make it miss.
"""

import math
from typing import NamedTuple

from hitgrid.domains.entries import ROW_SHIFT, lanes, locate
from hitgrid.geometry.vectors import Array, Vec, load, lower, scramble, splat, store, upper
from hitgrid.jit import inline, kernel, prefetch, unsigned, wide

Cell = tuple[int, int, int]
Box = tuple[Vec, Vec]  # low and high corner; arrays of boxes have the shape (n, 2, 3)

_AHEAD = 16  # how many rows early a far-off place in memory is asked for


class Cells(NamedTuple):
    size: float  # the side of a domain
    low: Vec  # the bounds of all boxes
    high: Vec
    boxes: Array
    owners: Array  # the slot that each box belongs to
    starts: Array  # where each bucket begins in `entries`; a power of two, plus one
    entries: Array


class Span(NamedTuple):
    """The domains that a box overlaps, and its steps within the first and the last."""

    first: Cell
    last: Cell
    low: Cell
    high: Cell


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
def _locate_point(point: Vec, size: float) -> tuple[Cell, Cell]:
    scale = 1.0 / size
    (x, i), (y, j), (z, k) = (
        locate(point[0], scale),
        locate(point[1], scale),
        locate(point[2], scale),
    )
    return (x, y, z), (i, j, k)


@inline
def cell_of(point: Vec, size: float) -> Cell:
    return _locate_point(point, size)[0]


@inline
def span_around(box: Box, size: float) -> Span:
    (first, low), (last, high) = _locate_point(box[0], size), _locate_point(box[1], size)
    return Span(first, last, low, high)


@inline
def clipped_span(box: Box, cells: Cells) -> Span:
    """Of the part of a box that is within a grid's bounds."""
    return span_around((upper(box[0], cells.low), lower(box[1], cells.high)), cells.size)


@inline
def count_of(span: Span) -> float:
    first, last = span.first, span.last
    return (last[0] - first[0] + 1.0) * (last[1] - first[1] + 1.0) * (last[2] - first[2] + 1.0)


@inline
def next_cell(span: Span, cell: Cell) -> Cell:
    """Counts through a span like an odometer. Three nested loops would mispredict thrice."""
    wraps_x = cell[0] == span.last[0]
    wraps_y = wraps_x & (cell[1] == span.last[1])
    x, y = cell[0] + 1, cell[1] + wraps_x
    return span.first[0] if wraps_x else x, span.first[1] if wraps_y else y, cell[2] + wraps_y


@inline
def _lanes_on(axis: int, span: Span, cell: Cell) -> int:
    low, high = span.low[axis], span.high[axis]
    starts, ends = cell[axis] == span.first[axis], cell[axis] == span.last[axis]
    return lanes(axis, low * starts, high | 31 * (not ends))


@inline
def entry_in(span: Span, cell: Cell) -> int:
    """The entry, less its row, that a box has in one of its domains."""
    return _lanes_on(0, span, cell) | _lanes_on(1, span, cell) | _lanes_on(2, span, cell)


@inline
def bucket_of(starts: Array, cell: Cell) -> int:
    return scramble(cell[0], cell[1], cell[2]) & (len(starts) - 2)


@inline
def entries_in(cells: Cells, cell: Cell) -> tuple[int, int]:
    bucket = bucket_of(cells.starts, cell)
    return wide(cells.starts[bucket]), wide(cells.starts[bucket + 1])


@kernel
def measure_boxes(boxes: Array, size: float, part: int, ends: Array) -> Box:
    """Their bounds. `ends` gets the running count of their entries after each `part` of them."""
    low, high, total = splat(math.inf), splat(-math.inf), 0.0
    for at in range(1, len(ends)):
        for row in range((at - 1) * part, min(at * part, len(boxes))):
            box = box_at(boxes, row)
            low, high = lower(low, box[0]), upper(high, box[1])
            total += count_of(span_around(box, size))
        ends[at] = total
    return low, high


@kernel
def list_entries(
    boxes: Array, start: int, stop: int, size: float, starts: Array, buckets: Array, entries: Array
) -> None:
    """The entries of a range of boxes, and the bucket of each."""
    at = 0
    for row in range(start, stop):
        span = span_around(box_at(boxes, row), size)
        cell = span.first
        for _ in range(int(count_of(span))):
            buckets[unsigned(at)], entries[unsigned(at)] = (
                bucket_of(starts, cell),
                row << ROW_SHIFT | entry_in(span, cell),
            )
            cell, at = next_cell(span, cell), at + 1


@kernel
def sort_entries(buckets: Array, listed: Array, starts: Array, entries: Array) -> float:
    """A counting sort by bucket. Returns how many entries share an entry's bucket, on average."""
    for bucket in buckets:
        starts[bucket] += 1
    total, squares = 0, 0
    for bucket in range(len(starts)):
        count = wide(starts[bucket])
        total += count
        squares += count * count
        starts[bucket] = total
    for at, bucket in enumerate(buckets):
        prefetch(entries, starts[buckets[min(at + _AHEAD, total - 1)]])
        starts[bucket] -= 1  # filled from its end, which leaves this at its start
        entries[starts[bucket]] = listed[at]
    return squares / total


@kernel
def count_company(cells: Cells, boxes: Array, company: Array) -> None:
    """For each of a grid's boxes, how many entries are in the bucket at its low corner."""
    for row in range(len(boxes)):
        begin, end = entries_in(cells, cell_of(box_at(boxes, row)[0], cells.size))
        company[row] = end - begin
