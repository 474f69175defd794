"""The pairs of a small world, in one kernel call.

Keeping grids up to date takes a dozen calls, which cost more than comparing a few hundred boxes
with each other in SIMD lanes. Objects are taken in id order, so the pairs need no sorting.
"""

import math

import numpy as np

from hitgrid.arrays import Array, Codes, Flags, Keys, Pairs, Slots
from hitgrid.domains.fat_aabbs import tight_box
from hitgrid.domains.filters import may_pair
from hitgrid.domains.gathering import sort_by_key
from hitgrid.geometry.bodies import Bodies
from hitgrid.geometry.queries.intersection import APART, TOUCHING, UNSURE, decided, quick_verdict
from hitgrid.jit import (
    WIDTH,
    bits_of,
    count_bits,
    flagged_first,
    inline,
    kernel,
    lane_numbers,
    lanes_at,
    metered,
    put_lanes,
    scratch,
)

MOST_SLOTS = 512
_new_slots = scratch(np.int64, MOST_SLOTS + WIDTH)
_new_bounds = scratch(np.float64, 6, MOST_SLOTS + WIDTH)


def all_pairs(
    bodies: Bodies, keys: Keys, slots: int, margin: float, dirty: Flags, last: Pairs
) -> Pairs:
    """Among the first slots, in id order. Where neither is dirty, the `last` answer stands."""
    most = slots * (slots - 1) // 2
    pairs, verdicts = np.empty((most, 2), np.int32), np.empty(most, np.uint8)
    count, unsure = _find_pairs(bodies, keys, slots, margin, dirty, last, pairs, verdicts)
    pairs = pairs[:count]
    if not unsure:
        return pairs.copy()
    return pairs.compress(decided(bodies, pairs, margin, verdicts[:count]), axis=0)


@kernel
def _find_pairs(
    bodies: Bodies,
    keys: Keys,
    slots: int,
    margin: float,
    dirty: Flags,
    last: Pairs,
    out_pairs: Pairs,
    out_verdicts: Codes,
) -> tuple[int, int]:
    order, bounds, near = _new_slots(), _new_bounds(), _new_slots()
    objects = _list_bounds(bodies, keys, slots, margin / 2, order, bounds)
    count = unsure = passed = work = 0
    for row in range(objects):
        a, found = order[row], overlapping_after(bounds, row, objects, near)
        work = metered(work, 100 + 30 * found)
        for other in near[:found]:
            b = order[other]
            if (bodies.static[a] and bodies.static[b]) or not may_pair(bodies, a, b):
                continue
            if dirty[a] or dirty[b]:
                verdict = quick_verdict(bodies, a, bodies, b, margin)
            else:
                passed = _seek(last, keys, a, b, passed)
                was_pair = passed < len(last) and last[passed, 0] == a and last[passed, 1] == b
                verdict = TOUCHING if was_pair else APART
            out_pairs[count, 0], out_pairs[count, 1], out_verdicts[count] = a, b, verdict
            count, unsure = count + (verdict != APART), unsure + (verdict == UNSURE)
    return count, unsure


@inline
def _list_bounds(
    bodies: Bodies, keys: Keys, slots: int, grown: float, out_order: Slots, out_bounds: Array
) -> int:
    """The living slots in id order, and a column of bounds for each."""
    count, is_sorted = 0, True
    for slot in range(slots):
        if bodies.alive[slot]:
            is_sorted &= not count or keys[out_order[count - 1]] < keys[slot]
            out_order[count], count = slot, count + 1
    if not is_sorted:
        sort_by_key(out_order[:count], keys)
    put_bounds(bodies, out_order[:count], grown, out_bounds)
    return count


@inline
def put_bounds(bodies: Bodies, slots: Slots, grown: float, out_bounds: Array) -> None:
    """A column for each slot: its low corner, then its high one. Nothing meets later columns."""
    for row, slot in enumerate(slots):
        low, high = tight_box(bodies, slot, grown)
        out_bounds[0, row], out_bounds[1, row], out_bounds[2, row] = low
        out_bounds[3, row], out_bounds[4, row], out_bounds[5, row] = high
    for side in range(6):
        for row in range(len(slots), len(slots) + WIDTH):
            out_bounds[side, row] = math.inf


@inline
def overlapping_after(bounds: Array, row: int, stop: int, out_rows: Array) -> int:
    """List the later columns whose boxes meet one's. It may go on a little past `stop`."""
    x, y, z, far_x, far_y, far_z = bounds[0], bounds[1], bounds[2], bounds[3], bounds[4], bounds[5]
    low, high, count = (x[row], y[row], z[row]), (far_x[row], far_y[row], far_z[row]), 0
    for at in range(row + 1, stop, WIDTH):
        meets = (lanes_at(x, at) <= high[0]) & (low[0] <= lanes_at(far_x, at))
        meets = meets & (lanes_at(y, at) <= high[1]) & (low[1] <= lanes_at(far_y, at))
        meets = meets & (lanes_at(z, at) <= high[2]) & (low[2] <= lanes_at(far_z, at))
        if bits_of(meets):
            put_lanes(out_rows, count, flagged_first(meets, lane_numbers() + at))
            count += count_bits(bits_of(meets))
    return count


@inline
def _seek(pairs: Pairs, keys: Keys, a: int, b: int, row: int) -> int:
    """From a row on, the first of some ordered pairs that does not come before this one."""
    while row < len(pairs) and (keys[pairs[row, 0]], keys[pairs[row, 1]]) < (keys[a], keys[b]):
        row += 1
    return row
