"""Finds boxes that overlap, within a grid or between a grid and other boxes.

Two boxes may share many domains. They are reported from the one that is, on every axis, the
first of at least one of them.
"""

from collections.abc import Callable, Iterator

import numpy as np

from hitgrid.domains.cells import (
    FIRST_ON_ALL_AXES,
    ROW_SHIFT,
    Box,
    Cells,
    axis_bits,
    box_at,
    bucket_of,
    cell_of,
    cells_between,
    overlap,
)
from hitgrid.geometry.vectors import Array, lower, upper
from hitgrid.jit import in_chunks, inline, kernel, wide

Fill = Callable[[int, int, Array], tuple[int, int]]
"""Writes the pairs of a range of items until it is out of room.

Returns the first item that it did not finish, and the number of pairs of those that it did.
"""

FULL = -1
_BOXES_PER_DOMAIN_VISIT = 8  # how many boxes can be tried in the time of one visit
_LARGEST_BATCH = 1 << 21


def in_batches(fill: Fill, items: int, grain: int) -> Iterator[Array]:
    """All pairs, in batches of bounded size, so that the caller can give up on a pile-up."""
    ranges, room = [(0, items)], min(8 * items + 1024, _LARGEST_BATCH)
    while ranges:
        start, stop = ranges.pop()

        def work(
            a: int, b: int, start: int = start, room: int = room
        ) -> tuple[Array, int, int, int]:
            pairs = np.empty((room, 2), np.int32)
            resume, count = fill(start + a, start + b, pairs)
            return pairs[:count], start + a, resume, start + b

        for pairs, began, resume, end in in_chunks(work, stop - start, grain):
            yield pairs
            if resume < end:
                ranges.append((resume, end))
                room *= 2 if room < _LARGEST_BATCH or resume == began else 1


def pairs_within(cells: Cells) -> Iterator[Array]:
    """The owners of a grid's boxes that overlap each other."""

    def fill(start: int, stop: int, pairs: Array) -> tuple[int, int]:
        bucket = int(cells.starts.searchsorted(np.uint32(start), "right")) - 1
        return _join_buckets(cells, bucket, start, stop, pairs)

    return in_batches(fill, len(cells.entries), 8192)


def pairs_between(boxes: Array, owners: Array, cells: Cells) -> Iterator[Array]:
    """The owners of `boxes`, each beside the owners of the grid's boxes that it overlaps."""
    return in_batches(
        lambda start, stop, pairs: _join_boxes(cells, boxes, owners, start, stop, pairs),
        len(boxes),
        384,
    )


def owners_in(box: Box, cells: Cells) -> Array:
    """The owners of a grid's boxes that overlap one box."""
    pairs = np.empty((256, 2), np.int32)
    while (count := _join_box(cells, box, pairs)) == FULL:
        pairs = np.empty((8 * len(pairs), 2), np.int32)
    return pairs[:count, 1]


@inline
def _meet_entries(
    cells: Cells, first: int, last: int, box: Box, bits: int, owner: int, pairs: Array, count: int
) -> int:
    if count + last - first > len(pairs):
        return FULL
    for at in range(first, last):
        entry = cells.entries[at]
        row = entry >> ROW_SHIFT
        pairs[count, 0], pairs[count, 1] = owner, row
        is_ours = (entry | bits) & FIRST_ON_ALL_AXES == FIRST_ON_ALL_AXES
        count += is_ours & overlap(box, box_at(cells.boxes, row))
    return count


@inline
def _name_owners(cells: Cells, pairs: Array, count: int) -> int:
    """Turn the second column from rows into owners, now that only the overlaps are left."""
    for at in range(count):
        pairs[at, 1] = cells.owners[pairs[at, 1]]
    return count


@kernel
def _join_buckets(
    cells: Cells, bucket: int, start: int, stop: int, pairs: Array
) -> tuple[int, int]:
    count = 0
    for at in range(start, stop):
        while cells.starts[bucket + 1] <= at:
            bucket += 1
        entry, end = wide(cells.entries[at]), wide(cells.starts[bucket + 1])
        box, owner = box_at(cells.boxes, entry >> ROW_SHIFT), cells.owners[entry >> ROW_SHIFT]
        more = _meet_entries(cells, at + 1, end, box, entry, owner, pairs, count)
        if more == FULL:
            return at, _name_owners(cells, pairs, count)
        count = more
    return stop, _name_owners(cells, pairs, count)


@inline
def _meet_box(cells: Cells, box: Box, owner: int, pairs: Array, count: int) -> int:
    if not overlap(box, (cells.low, cells.high)):
        return count
    first = cell_of(upper(box[0], cells.low), cells.size)
    last = cell_of(lower(box[1], cells.high), cells.size)
    if cells_between(first, last) * _BOXES_PER_DOMAIN_VISIT > len(cells.boxes):
        if count + len(cells.boxes) > len(pairs):
            return FULL
        for row in range(len(cells.boxes)):
            pairs[count, 0], pairs[count, 1] = owner, row
            count += overlap(box, box_at(cells.boxes, row))
        return count
    for z in range(first[2], last[2] + 1):
        for y in range(first[1], last[1] + 1):
            for x in range(first[0], last[0] + 1):
                bucket = bucket_of(cells.starts, x, y, z)
                begin, end = wide(cells.starts[bucket]), wide(cells.starts[bucket + 1])
                bits = axis_bits(x, y, z, first)
                count = _meet_entries(cells, begin, end, box, bits, owner, pairs, count)
                if count == FULL:
                    return FULL
    return count


@kernel
def _join_box(cells: Cells, box: Box, pairs: Array) -> int:
    return _name_owners(cells, pairs, _meet_box(cells, box, 0, pairs, 0))


@kernel
def _join_boxes(
    cells: Cells, boxes: Array, owners: Array, start: int, stop: int, pairs: Array
) -> tuple[int, int]:
    count = 0
    for row in range(start, stop):
        more = _meet_box(cells, box_at(boxes, row), owners[row], pairs, count)
        if more == FULL:
            return row, _name_owners(cells, pairs, count)
        count = more
    return stop, _name_owners(cells, pairs, count)


@kernel
def cost_between(boxes: Array, cells: Cells, crowding: float) -> float:
    """About how many boxes `pairs_between` would try, judged from a sample."""
    stride, cost = len(boxes) // 256 + 1, 0.0
    for row in range(0, len(boxes), stride):
        box = box_at(boxes, row)
        cost += 1
        if overlap(box, (cells.low, cells.high)):
            first = cell_of(upper(box[0], cells.low), cells.size)
            last = cell_of(lower(box[1], cells.high), cells.size)
            visits = cells_between(first, last) * (_BOXES_PER_DOMAIN_VISIT + crowding)
            cost += min(visits, len(cells.boxes))
    return cost * stride
