"""Finds boxes that overlap, within a grid or between a grid and other boxes.

A few pairs that are found stand twice, or only come close.
"""

from collections.abc import Callable, Iterator

import numpy as np

from hitgrid.domains.cells import (
    Box,
    Cells,
    box_at,
    clipped_span,
    count_of,
    entries_in,
    entry_in,
    next_cell,
    overlap,
)
from hitgrid.domains.entries import ROW_SHIFT, STARTS_HERE, first_meet_here, meets, probe_for
from hitgrid.geometry.vectors import Array
from hitgrid.jit import in_chunks, inline, kernel, prefetch, unsigned, wide

Fill = Callable[[int, int, Array], tuple[int, int]]
"""Writes the pairs of a range of items until it is out of room.

Returns the first item that it did not finish, and the number of pairs of those that it did.
"""

FULL = -1
_AHEAD = 4
_CACHED_ENTRIES = 1 << 16  # a grid that is no larger needs no prefetching
_BOXES_PER_DOMAIN_VISIT = 8  # how many boxes can be tried in the time of one visit
_LARGEST_BATCH = 1 << 21
_PILE_UP = 1 << 13  # boxes in one domain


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
        1024,
    )


def owners_in(box: Box, cells: Cells) -> Array:
    """The owners of a grid's boxes that overlap one box."""
    pairs = np.empty((256, 2), np.int32)
    while (count := _join_box(cells, box, pairs)) == FULL:
        pairs = np.empty((8 * len(pairs), 2), np.int32)
    return pairs[:count, 1]


@inline
def _meet_entries(
    cells: Cells, first: int, last: int, probe: int, own: int, name: int, pairs: Array, count: int
) -> int:
    if count + last - first > len(pairs):
        return FULL
    for entry in cells.entries[first:last]:
        at = unsigned(count)
        pairs[at, 0], pairs[at, 1] = name, entry >> ROW_SHIFT
        count += meets(probe, entry) & first_meet_here(own, entry)
    return count


@inline
def name_owners(first_owners: Array, second_owners: Array, pairs: Array, count: int) -> int:
    """Turn rows into owners, now that only the overlaps are left."""
    for at in range(count):
        pairs[at, 0], pairs[at, 1] = first_owners[pairs[at, 0]], second_owners[pairs[at, 1]]
    return count


@kernel
def _join_buckets(
    cells: Cells, bucket: int, start: int, stop: int, pairs: Array
) -> tuple[int, int]:
    count = 0
    for at in range(start, stop):
        while cells.starts[unsigned(bucket + 1)] <= at:
            bucket += 1
        entry, end = cells.entries[at], wide(cells.starts[unsigned(bucket + 1)])
        # In a pile-up, pairs are reported from every domain that they share. Leaving each to its
        # first would take quadratic time in the others, with nothing to make the caller give up.
        own = entry if end - at < _PILE_UP else STARTS_HERE
        name = entry >> ROW_SHIFT
        more = _meet_entries(cells, at + 1, end, probe_for(entry), own, name, pairs, count)
        if more == FULL:
            return at, name_owners(cells.owners, cells.owners, pairs, count)
        count = more
    return stop, name_owners(cells.owners, cells.owners, pairs, count)


@inline
def meet_box(cells: Cells, box: Box, name: int, pairs: Array, count: int) -> int:
    if not overlap(box, (cells.low, cells.high)):
        return count
    span = clipped_span(box, cells)
    if count_of(span) * _BOXES_PER_DOMAIN_VISIT > len(cells.boxes):
        if count + len(cells.boxes) > len(pairs):
            return FULL
        for row in range(len(cells.boxes)):
            pairs[count, 0], pairs[count, 1] = name, row
            count += overlap(box, box_at(cells.boxes, row))
        return count
    cell = span.first
    for _ in range(int(count_of(span))):
        begin, end = entries_in(cells, cell)
        own = entry_in(span, cell)
        count = _meet_entries(cells, begin, end, probe_for(own), own, name, pairs, count)
        if count == FULL:
            return FULL
        cell = next_cell(span, cell)
    return count


@inline
def _fetch_entries(cells: Cells, box: Box) -> None:
    span = clipped_span(box, cells)
    cell = span.first
    for _ in range(int(min(count_of(span), 8.0)) if overlap(box, (cells.low, cells.high)) else 0):
        begin, end = entries_in(cells, cell)
        prefetch(cells.entries, begin)
        prefetch(cells.entries, end - 1)
        cell = next_cell(span, cell)


@kernel
def _join_box(cells: Cells, box: Box, pairs: Array) -> int:
    return name_owners(cells.owners, cells.owners, pairs, meet_box(cells, box, 0, pairs, 0))


@kernel
def _join_boxes(
    cells: Cells, boxes: Array, owners: Array, start: int, stop: int, pairs: Array
) -> tuple[int, int]:
    count = 0
    for row in range(start, stop):
        if len(cells.entries) > _CACHED_ENTRIES and row + _AHEAD < stop:
            _fetch_entries(cells, box_at(boxes, row + _AHEAD))
        more = meet_box(cells, box_at(boxes, row), row, pairs, count)
        if more == FULL:
            return row, name_owners(owners, cells.owners, pairs, count)
        count = more
    return stop, name_owners(owners, cells.owners, pairs, count)


@kernel
def cost_between(boxes: Array, cells: Cells, crowding: float) -> float:
    """About how many boxes `pairs_between` would try, judged from a sample."""
    stride, cost = len(boxes) // 256 + 1, 0.0
    for row in range(0, len(boxes), stride):
        box = box_at(boxes, row)
        cost += 1
        if overlap(box, (cells.low, cells.high)):
            visits = count_of(clipped_span(box, cells)) * (_BOXES_PER_DOMAIN_VISIT + crowding)
            cost += min(visits, len(cells.boxes))
    return cost * stride
