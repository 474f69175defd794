"""The first pair, in id order, that collides in each set of poses.

Once a pair is known to collide, only those before it in id order are still tested. So the answer
does not depend on the order of the search, and nothing has to list or sort a set's pairs.
"""

from hitgrid.arrays import Array, Integers, Keys, Slots
from hitgrid.domains.cells import cells_at
from hitgrid.domains.fat_aabbs import tight_box
from hitgrid.domains.gathering import sort_distinct
from hitgrid.domains.joins import FULL, meet_box, second_of
from hitgrid.domains.small_worlds import overlapping_after
from hitgrid.geometry.bodies import Bodies
from hitgrid.geometry.queries.intersection import TOUCHING, UNSURE, intersects, quick_verdict
from hitgrid.jit import inline, kernel, linked, metered
from hitgrid.trials.posing import (
    FEW_MOVERS,
    SOUND,
    Poses,
    Trial,
    dress_stage,
    is_allowed,
    is_obstacle,
    line_up,
    pose_set,
)

Pair = tuple[int, int]  # of slots, the lower id first
NO_PAIR = -1, -1


@kernel
def find_first_pairs(
    trial: Trial,
    poses: Poses,
    margin: float,
    start: int,
    stop: int,
    stage: Bodies,
    order: Integers,
    bounds: Array,
    near: Slots,
    out_pairs: Array,
) -> tuple[int, int]:
    """Returns the set that it stopped at, and the row there that is past the limits, or `SOUND`.

    With no such row, it stops early only if `near` is too short.
    """
    dress_stage(trial, stage)
    for number in range(start, stop):
        faulty, first, work = pose_set(trial, poses, number, stage), NO_PAIR, 0
        if faulty != SOUND:
            return number, faulty
        for row in range(len(trial.movers)):
            count, work = _list_obstacles(trial, stage, row, margin, near), metered(work, 200)
            if count == FULL:
                return number, SOUND
            if count:
                first = _first_with_obstacle(trial, stage, row, near[:count], margin, first)
        if trial.has_own_pairs:
            first = _first_among_movers(trial, stage, margin, order, bounds, near, first)
        out_pairs[number, 0], out_pairs[number, 1] = first
    return stop, SOUND


@inline
def _in_order(keys: Keys, a: int, b: int) -> Pair:
    return (a, b) if keys[a] < keys[b] else (b, a)


@inline
def _comes_before(keys: Keys, pair: Pair, other: Pair) -> bool:
    return other == NO_PAIR or (keys[pair[0]], keys[pair[1]]) < (keys[other[0]], keys[other[1]])


@linked
def _collides(first: Bodies, a: int, second: Bodies, b: int, margin: float) -> bool:
    verdict = quick_verdict(first, a, second, b, margin)
    return intersects(first, a, second, b, margin) if verdict == UNSURE else verdict == TOUCHING


@linked
def _list_obstacles(trial: Trial, stage: Bodies, row: int, margin: float, out_slots: Slots) -> int:
    """Those whose boxes a mover's meets, once each and in id order. Returns how many, or `FULL`."""
    box, count = tight_box(stage, row, margin), 0
    for address in trial.scene.grids:
        cells = cells_at(address)
        found = meet_box(cells, box, 0, out_slots, count)
        if found == FULL:
            return FULL
        metered(0, 30 * (found - count))
        for at in range(count, found):
            out_slots[count] = slot = cells.owners[second_of(out_slots[at])]
            count += is_obstacle(trial, trial.movers[row], slot)
    return sort_distinct(out_slots[:count], trial.scene.keys)


@inline
def _first_with_obstacle(
    trial: Trial, stage: Bodies, row: int, obstacles: Slots, margin: float, first: Pair
) -> Pair:
    keys, work = trial.scene.keys, 0
    for slot in obstacles:
        pair, work = _in_order(keys, trial.movers[row], slot), metered(work, 50)
        if not _comes_before(keys, pair, first):
            break
        if _collides(stage, row, trial.scene.bodies, slot, margin):
            return pair
    return first


@inline
def _first_among_movers(
    trial: Trial,
    stage: Bodies,
    margin: float,
    order: Integers,
    bounds: Array,
    near: Integers,
    first: Pair,
) -> Pair:
    """By sweep and prune."""
    keys, count, work = trial.scene.keys, len(order), 0
    axis = line_up(stage, margin / 2, order, bounds)
    for at in range(count - 1):
        stop = count if count <= FEW_MOVERS else _first_above(bounds[axis], bounds[3 + axis, at])
        found = overlapping_after(bounds, at, stop, near)
        work = metered(work, 20 + stop - at + 50 * found)
        for other in near[:found]:
            a, b = trial.movers[order[at]], trial.movers[order[other]]
            pair = _in_order(keys, a, b)
            if (
                _comes_before(keys, pair, first)
                and is_allowed(trial.scene.bodies, a, b)
                and _collides(stage, order[at], stage, order[other], margin)
            ):
                first = pair
    return first


@inline
def _first_above(ascending: Array, value: float) -> int:
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if ascending[middle] > value else (middle + 1, high)
    return low
