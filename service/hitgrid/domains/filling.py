"""Enters boxes in the buckets of a new grid, by a counting sort that every core has a part in.

Each chunk of boxes lists its entries, and sorts them by region: a range of buckets. Each region
then deals out its entries from all the chunks, within memory of its own that fits a cache.
"""

import math

import numpy as np

from hitgrid.arrays import Aabbs, Array, Integers, Owners, Words
from hitgrid.domains.cells import (
    Box,
    Cells,
    Listing,
    box_at,
    count_of,
    list_span,
    span_around,
    store_box,
)
from hitgrid.geometry.vectors import lower, splat, upper
from hitgrid.jit import (
    MOST_CHUNKS,
    WIDTH,
    Chunk,
    chunk_count,
    inline,
    kernel,
    parallel,
    scratch,
    unsigned,
    wide,
)

MOST_DOMAINS_FROM_ZERO = 2.0**44  # so that a coordinate still says which domain it is in
_GRAIN = 1024  # boxes
_LEAST_REGION_BITS, _MOST_REGIONS = 11, 64
_new_bounds, _new_cursors = scratch(np.float64, MOST_CHUNKS, 2, 3), scratch(np.int64, _MOST_REGIONS)


def fill_cells(boxes: Aabbs, owners: Owners, size: float) -> tuple[Cells, float]:
    """The cells, and the mean size of an entry's bucket."""
    places = np.empty((min(len(boxes) // _GRAIN + 1, MOST_CHUNKS), _MOST_REGIONS + 1), np.int64)
    (low, high), total, room = _measure(boxes, size, places)
    if (farthest := max(-min(low), *high)) > size * MOST_DOMAINS_FROM_ZERO:
        return fill_cells(boxes, owners, 2 * farthest / MOST_DOMAINS_FROM_ZERO)
    starts = np.empty((1 << len(boxes).bit_length()) + 1, np.uint32)
    entries, buckets = np.empty(room, np.int64), np.empty((2, room), np.uint32)
    squares = _fill(boxes, size, places, buckets, np.empty_like(entries), starts, entries)
    cells = Cells(size, low, high, boxes, owners, starts, entries[: total + WIDTH])
    return cells, squares / max(total, 1)


@kernel
def _measure(boxes: Aabbs, size: float, places: Array) -> tuple[Box, int, int]:
    """The bounds, the count of entries, and the room to list them. Notes each chunk's place."""
    bounds = _new_bounds()
    total = _measure_chunks(len(boxes), boxes, size, bounds, places)
    low, high, room = splat(math.inf), splat(-math.inf), 0
    for number in range(chunk_count(len(boxes), _GRAIN)):
        low, high = lower(low, box_at(bounds, number)[0]), upper(high, box_at(bounds, number)[1])
        places[number, 0], room = room, room + places[number, 0] + WIDTH
    return (low, high), total, room


@parallel(_GRAIN, inner=True)
def _measure_chunks(chunk: Chunk, boxes: Aabbs, size: float, bounds: Aabbs, places: Array) -> int:
    low, high, total = splat(math.inf), splat(-math.inf), 0.0
    for row in range(chunk.start, chunk.stop):
        box = box_at(boxes, row)
        low, high = lower(low, box[0]), upper(high, box[1])
        total += count_of(span_around(box, size))
    store_box(bounds, chunk.number, low, high)
    places[chunk.number, 0] = int(total)
    return int(total)


@kernel
def _fill(
    boxes: Aabbs,
    size: float,
    places: Array,
    buckets: Array,
    spare: Integers,
    starts: Words,
    entries: Integers,
) -> int:
    """Returns the sum of the squares of the buckets' sizes. `entries` is first used for listing."""
    shift, chunks = _LEAST_REGION_BITS, chunk_count(len(boxes), _GRAIN)
    while len(starts) - 1 > _MOST_REGIONS << shift:
        shift += 1
    regions = max((len(starts) - 1) >> shift, 1)
    by_region = Listing(buckets[1], spare)
    by_box = Listing(buckets[0], entries) if regions > 1 else by_region
    starts[-1] = _list(len(boxes), boxes, size, starts, shift, regions, by_box, by_region, places)
    return _deal(regions, places[:chunks], shift, by_region, starts, entries)


@parallel(_GRAIN, inner=True)
def _list(
    chunk: Chunk,
    boxes: Aabbs,
    size: float,
    starts: Words,
    shift: int,
    regions: int,
    by_box: Listing,
    by_region: Listing,
    places: Array,
) -> int:
    """Leaves in the chunk's row of `places` where each region starts in `by_region`."""
    own = places[chunk.number, : regions + 1]
    end = own[0]
    for row in range(chunk.start, chunk.stop):
        end = list_span(span_around(box_at(boxes, row), size), row, starts, by_box, end)
    own[regions] = end
    if regions > 1:
        _sort_by_region(by_box, shift, own, by_region)
    return wide(end - own[0])


@inline
def _sort_by_region(by_box: Listing, shift: int, places: Integers, by_region: Listing) -> None:
    cursors, start, stop = _new_cursors()[: len(places) - 1], places[0], places[-1]
    cursors[:] = 0
    for bucket in by_box.buckets[start:stop]:
        cursors[unsigned(wide(bucket) >> shift)] += 1
    for region, count in enumerate(cursors):
        cursors[region], places[region + 1] = places[region], places[region] + count
    for at in range(start, stop):
        bucket = wide(by_box.buckets[unsigned(at)])
        to = cursors[unsigned(bucket >> shift)]
        cursors[unsigned(bucket >> shift)] = to + 1
        by_region.buckets[unsigned(to)] = bucket
        by_region.entries[unsigned(to)] = by_box.entries[unsigned(at)]


@parallel(1, inner=True)
def _deal(
    chunk: Chunk, places: Array, shift: int, listed: Listing, starts: Words, entries: Integers
) -> int:
    """A bucket is filled from its end, which leaves `starts` at its start."""
    region, end, squares = chunk.number, 0, 0
    own = starts[region << shift : min(region + 1 << shift, len(starts) - 1)]
    own[:] = 0
    for place in places:
        end += place[region] - place[0]
        for bucket in listed.buckets[place[region] : place[region + 1]]:
            starts[bucket] += 1
    for at in range(len(own)):
        count = wide(own[at])
        end, squares = end + count, squares + count * count
        own[at] = end
    for place in places:
        for at in range(place[region], place[region + 1]):
            bucket = listed.buckets[unsigned(at)]
            starts[bucket] = to = wide(starts[bucket]) - 1
            entries[unsigned(to)] = listed.entries[unsigned(at)]
    return squares
