"""Finds the boxes that a sliding box meets, by the domains along its way."""

import math
from collections.abc import Iterator

from hitgrid.arrays import Aabbs, Integers, Owners, Pairs, Vectors
from hitgrid.domains.batches import Spans, in_batches, note_progress, task_of
from hitgrid.domains.cells import Box, Cells, box_at, is_flat
from hitgrid.domains.joins import FULL, meet_box, name_owners, second_of
from hitgrid.geometry.vectors import (
    EPSILON,
    Vec,
    add,
    greater,
    largest,
    lesser,
    load,
    lower,
    max_abs,
    rates,
    slab_interval,
    splat,
    sub,
    times,
    upper,
)
from hitgrid.jit import Chunk, inline, linked, parallel_listing, prefetch, spend

_PATHS_A_SPAN = 32
_BOXES_PER_STEP = 32  # how many boxes can be tried in the time of one step


def pairs_along(boxes: Aabbs, travels: Vectors, owners: Owners, cells: Cells) -> Iterator[Pairs]:
    """The owners of boxes that slide by `travels`, each beside those of the boxes it meets."""
    return in_batches(_join_paths, (cells, boxes, travels, owners), len(boxes), _PATHS_A_SPAN, 64)


@inline
def _when_meeting(box: Box, rate: Vec, other: Box) -> tuple[float, float]:
    enter, leave = slab_interval(sub(other[0], box[1]), sub(other[1], box[0]), rate)
    return greater(enter, 0.0), lesser(leave, 1.0)


@linked
def meet_path(cells: Cells, box: Box, travel: Vec, name: int, pairs: Integers, count: int) -> int:
    rounding = splat(8 * EPSILON * max_abs(travel))
    box, rate = (sub(box[0], rounding), add(box[1], rounding)), rates(travel)
    start, end = _when_meeting(box, rate, (cells.low, cells.high))
    if start > end:
        return count
    stride = greater(cells.size, largest(sub(box[1], box[0])))
    steps = max(math.ceil((end - start) * max_abs(travel) / stride), 1)
    if is_flat(cells) or steps * _BOXES_PER_STEP > len(cells.boxes):
        steps = 1  # `meet_box` will try the boxes one by one
    tried = -math.inf
    for step in range(steps):
        spend(1000)
        now, then = start + (end - start) * step / steps, start + (end - start) * (step + 1) / steps
        a, b = times(travel, now), times(travel, then)
        found = meet_box(
            cells, (add(box[0], lower(a, b)), add(box[1], upper(a, b))), name, pairs, count
        )
        if found == FULL:
            return FULL
        for at in range(count, found):
            prefetch(cells.boxes, second_of(pairs[at]))
        for at in range(count, found):
            pairs[count] = pairs[at]
            enter, leave = _when_meeting(box, rate, box_at(cells.boxes, second_of(pairs[at])))
            count += (tried <= enter) & (enter <= leave)
        tried = then - (then - now) / 8  # whatever was met well before this has been found
    return count


@parallel_listing(1)
def _join_paths(
    chunk: Chunk,
    cells: Cells,
    boxes: Aabbs,
    travels: Vectors,
    owners: Owners,
    spans: Spans,
    listed: Pairs,
) -> int:
    row, stop, pairs = task_of(chunk, spans, listed)
    count = 0
    while row < stop:
        more = meet_path(cells, box_at(boxes, row), load(travels, row), row, pairs, count)
        if more == FULL:
            break
        row, count = row + 1, more
    note_progress(chunk, spans, row, stop)
    return name_owners(owners, cells.owners, pairs, count)
