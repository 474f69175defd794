"""Finds boxes that overlap, within a grid or between a grid and other boxes.

A few pairs that are found stand twice, or only come close.
"""

from collections.abc import Iterator

import numpy as np

from hitgrid.arrays import Aabbs, Integers, Owners, Pairs, Words
from hitgrid.domains.batches import Spans, in_batches, note_progress, task_of
from hitgrid.domains.cells import (
    Box,
    Cells,
    Listing,
    Span,
    blocks_in,
    box_at,
    bucket_bounds,
    clipped_span,
    count_of,
    is_flat,
    list_block,
    list_span,
    next_block,
    overlap,
)
from hitgrid.domains.entries import ROW_SHIFT, STARTS_HERE, first_meet_here, meets, probe_for
from hitgrid.jit import (
    WIDTH,
    Chunk,
    Lanes,
    bits_of,
    count_bits,
    flagged_first,
    inline,
    kernel,
    lane_numbers,
    lanes_at,
    linked,
    metered,
    parallel_listing,
    prefetch,
    put_lanes,
    scratch,
    spend,
    unsigned,
    wide,
)

FULL = -1
_BOXES_PER_DOMAIN_VISIT = 8  # how many boxes can be tried in the time of one visit
_ENTRIES_A_SPAN, _BOXES_A_SPAN = 4096, 128
_PILE_UP = 1 << 13  # boxes in one domain
_VISITS = 64  # that are made together, so that their waits for memory overlap
_new_visits, _new_ends = scratch(np.int64, 2 * _VISITS + WIDTH), scratch(np.uint32, _ENTRIES_A_SPAN)


def pairs_within(cells: Cells) -> Iterator[Pairs]:
    """The owners of a grid's boxes that overlap each other."""
    return in_batches(_join_buckets, (cells,), cells.starts.item(-1), _ENTRIES_A_SPAN, 2)


def pairs_between(boxes: Aabbs, owners: Owners, cells: Cells) -> Iterator[Pairs]:
    """The owners of `boxes`, each beside the owners of the grid's boxes that it overlaps."""
    return in_batches(_join_boxes, (cells, boxes, owners), len(boxes), _BOXES_A_SPAN, 24)


def owners_in(box: Box, cells: Cells) -> Owners:
    """The owners of a grid's boxes that overlap one box."""
    pairs = np.empty(256, np.int64)
    while (count := _join_box(cells, box, pairs)) == FULL:
        pairs = np.empty(8 * len(pairs), np.int64)
    return pairs[:count].view(np.int32)[1::2]


@inline
def pair_of(first: int, second: Lanes) -> Lanes:
    return first | second << 32


@inline
def first_of(pair: int) -> int:
    return pair & 0xFFFFFFFF


@inline
def second_of(pair: int) -> int:
    return pair >> 32


@inline
def name_owners(first_owners: Owners, second_owners: Owners, pairs: Integers, count: int) -> int:
    """Turn rows into owners, now that only the overlaps are left."""
    for at in range(count):
        first, second = unsigned(first_of(pairs[at])), unsigned(second_of(pairs[at]))
        pairs[at] = pair_of(wide(first_owners[first]), wide(second_owners[second]))
    return count


@inline
def _meet_entries(
    cells: Cells, first: int, last: int, own: int, starts: int, pairs: Integers, count: int
) -> int:
    """Pair one entry with a range of others. `starts` stands for it in `first_meet_here`."""
    if count + last - first + WIDTH > len(pairs):
        return FULL
    probe = probe_for(own)
    while True:
        others = lanes_at(cells.entries, first)
        found = meets(probe, others) & first_meet_here(starts, others)
        found = found & (lane_numbers() < last - first)
        named = pair_of(own >> ROW_SHIFT, others >> ROW_SHIFT)
        put_lanes(pairs, count, flagged_first(found, named))
        count, first = count + count_bits(bits_of(found)), first + WIDTH
        if first >= last:
            return count


@inline
def _list_ends(cells: Cells, start: int, stop: int, ends: Words) -> None:
    """Those of the buckets that hold a range of entries."""
    starts, bucket, step = cells.starts, 0, len(cells.starts) // 2
    while step:
        bucket += step * (starts[unsigned(bucket + step)] <= start)
        step //= 2
    count, end = 0, start
    while end < stop:
        bucket += 1
        ends[unsigned(count)] = starts[unsigned(bucket)]
        count, end = count + (starts[unsigned(bucket)] > end), wide(starts[unsigned(bucket)])


@parallel_listing(1)
def _join_buckets(chunk: Chunk, cells: Cells, spans: Spans, listed: Pairs) -> int:
    start, stop, pairs = task_of(chunk, spans, listed)
    ends, count, bucket, reached = _new_ends(), 0, 0, stop
    _list_ends(cells, start, stop, ends)
    for at in range(start, stop):
        entry, end = cells.entries[unsigned(at)], wide(ends[unsigned(bucket)])
        bucket += at + 1 == end
        # In a pile-up, pairs are reported from every domain that they share. Leaving each to its
        # first would take quadratic time in the others, with nothing to make the caller give up.
        starts = entry if end - at < _PILE_UP else STARTS_HERE
        more = _meet_entries(cells, at + 1, end, entry, starts, pairs, count)
        if more == FULL:
            reached = at
            break
        count = more
    note_progress(chunk, spans, reached, stop)
    return name_owners(cells.owners, cells.owners, pairs, count)


@inline
def _visit(cells: Cells, visits: Listing, listed: int, pairs: Integers, count: int) -> int:
    for at in range(listed):
        begin, end = bucket_bounds(cells, visits.buckets[at])
        prefetch(cells.entries, begin)
        prefetch(cells.entries, begin + WIDTH)
        prefetch(cells.entries, end + WIDTH // 2)
    for at in range(listed):
        if count == FULL:
            break
        (begin, end), own = bucket_bounds(cells, visits.buckets[at]), visits.entries[at]
        count = _meet_entries(cells, begin, end, own, own, pairs, count)
    return count


@inline
def _is_quicker_box_by_box(span: Span, cells: Cells) -> bool:
    return is_flat(cells) or count_of(span) * _BOXES_PER_DOMAIN_VISIT > len(cells.boxes)


@linked
def meet_box(cells: Cells, box: Box, name: int, pairs: Integers, count: int) -> int:
    if not overlap(box, (cells.low, cells.high)):
        return count
    span = clipped_span(box, cells)
    if _is_quicker_box_by_box(span, cells):
        if count + len(cells.boxes) > len(pairs):
            return FULL
        metered(0, 3 * len(cells.boxes))
        for row in range(len(cells.boxes)):
            pairs[unsigned(count)] = pair_of(name, row)
            count += overlap(box, box_at(cells.boxes, row))
        return count
    corner, visits = span.first, Listing(_new_visits(), _new_visits())
    work = 0
    for _ in range(blocks_in(span)):
        listed, before = list_block(span, corner, name, cells.starts, visits, 0), count
        count, corner = _visit(cells, visits, listed, pairs, count), next_block(span, corner)
        work = metered(work, 150 + 20 * max(count - before, 0))
        if count == FULL:
            break
    return count


@kernel
def _join_box(cells: Cells, box: Box, pairs: Integers) -> int:
    return name_owners(cells.owners, cells.owners, pairs, meet_box(cells, box, 0, pairs, 0))


@parallel_listing(1)
def _join_boxes(
    chunk: Chunk, cells: Cells, boxes: Aabbs, owners: Owners, spans: Spans, found: Pairs
) -> int:
    start, stop, pairs = task_of(chunk, spans, found)
    visits, listed, done, count = Listing(_new_visits(), _new_visits()), 0, (start, 0), 0
    for row in range(start, stop):
        box = box_at(boxes, row)
        if overlap(box, (cells.low, cells.high)):
            span = clipped_span(box, cells)
            if count_of(span) > _VISITS or _is_quicker_box_by_box(span, cells):
                count = meet_box(cells, box, row, pairs, count)
            else:
                listed = list_span(span, row, cells.starts, visits, listed)
        if listed >= _VISITS or row == stop - 1:
            spend(1000)
            count, listed = _visit(cells, visits, listed, pairs, count), 0
        if count == FULL:
            break
        done = done if listed else (row + 1, count)
    note_progress(chunk, spans, done[0], stop)
    return name_owners(owners, cells.owners, pairs, done[1])


@kernel
def cost_between(boxes: Aabbs, cells: Cells, crowding: float) -> float:
    """About how many boxes `pairs_between` would try, judged from a sample."""
    stride, cost = len(boxes) // 256 + 1, 0.0
    for row in range(0, len(boxes), stride):
        box = box_at(boxes, row)
        cost += 1
        if overlap(box, (cells.low, cells.high)):
            visits = count_of(clipped_span(box, cells)) * (_BOXES_PER_DOMAIN_VISIT + crowding)
            cost += min(visits, len(cells.boxes))
    return cost * stride
