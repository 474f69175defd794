"""The fat AABB that stands for each object in the broad phase: its proxy.

While an object stays in its box, neither the grids nor the candidate pairs need to change.
"""

import numpy as np

from hitgrid.arrays import Aabbs, Codes, Flags, Integers, Owners, Slots
from hitgrid.domains.cells import Box, box_at, store_box
from hitgrid.domains.quantized_spheres import quantized_sphere, sphere_about
from hitgrid.geometry.bodies import HULL, Bodies, offset_at
from hitgrid.geometry.vectors import (
    EPSILON,
    ZERO,
    Vec,
    add,
    greater,
    largest,
    lesser,
    load,
    max_abs,
    smallest,
    splat,
    sub,
    upper,
)
from hitgrid.jit import (
    RUN,
    Chunk,
    Struct,
    count_raised,
    inline,
    list_raised,
    parallel,
    parallel_listing,
    parallel_max,
    prefetch,
    resized,
    unsigned,
)

# What the index knows about a slot.
UP_TO_DATE = 0
MOVED = 1  # it may have left its box
REPLACED = 2  # its box, its candidate pairs and its grid are all void

NO_SEGMENT = 0  # no bit is set
_STEPS_AHEAD = 10
_AHEAD = 16  # rows
_LEAST_ROOM = 1e-150  # a ray that runs along a box with no width would leave it at once


class Proxies(Struct):
    """What the broad phase keeps of each slot."""

    states: Codes
    boxes: Aabbs
    spheres: Integers  # quantized
    sliced: Flags  # the grids have a chain of smaller boxes in place of its own
    segment_of: Codes  # the serial of the segment that holds it; its entries elsewhere are stale
    moved: Flags  # its box has changed since candidate pairs were last found

    @classmethod
    def none(cls) -> "Proxies":
        kinds = "u1", ("f8", (2, 3)), "i8", "?", "u1", "?"
        return cls(*(np.zeros(0, kind) for kind in kinds))

    def resized(self, rows: int) -> "Proxies":
        return Proxies(*(resized(getattr(self, name), rows) for name in self._fields))


@inline
def tight_box(bodies: Bodies, slot: int, grown: float) -> Box:
    """The bounds, with room for rounding and for the slack of every exact test."""
    position, extent = load(bodies.position, slot), load(bodies.extent, slot)
    return _box_about(position, offset_at(bodies, slot), extent, grown)


@inline
def _box_about(position: Vec, offset: Vec, extent: Vec, grown: float) -> Box:
    rounding = 32 * EPSILON * (max_abs(position) + max_abs(offset)) + _LEAST_ROOM
    half = add(extent, splat(grown + 1e-9 * (largest(extent) + grown) + rounding))
    centre = add(position, offset)
    return sub(centre, half), add(centre, half)


def bounding_boxes(bodies: Bodies, slots: Slots, grown: float) -> Aabbs:
    boxes = np.empty((len(slots), 2, 3))
    _fill_boxes(len(slots), bodies, slots, grown, boxes)
    return boxes


@parallel(2048)
def _fill_boxes(chunk: Chunk, bodies: Bodies, slots: Slots, grown: float, boxes: Aabbs) -> int:
    for row in range(chunk.start, chunk.stop):
        low, high = tight_box(bodies, slots[row], grown)
        store_box(boxes, row, low, high)
    return 0


def take_boxes(boxes: Aabbs, slots: Slots) -> tuple[Aabbs, Owners, float]:
    """The boxes of some slots, their owners, and the longest side of any."""
    taken, owners = np.empty((len(slots), 2, 3)), np.empty(len(slots), np.int32)
    return taken, owners, _take(len(slots), boxes, slots, taken, owners)


@parallel_max(1024)
def _take(chunk: Chunk, boxes: Aabbs, slots: Slots, taken: Aabbs, owners: Owners) -> float:
    widest = 0.0
    for row in range(chunk.start, chunk.stop):
        prefetch(boxes, slots[unsigned(min(row + _AHEAD, len(slots) - 1))])
        owners[unsigned(row)] = slot = slots[unsigned(row)]
        low, high = box_at(boxes, slot)
        store_box(taken, row, low, high)
        widest = greater(widest, largest(sub(high, low)))
    return widest


@inline
def _overshoot(box: Box, fat: Box) -> float:
    return largest(upper(sub(fat[0], box[0]), sub(box[1], fat[1])))


@parallel_listing(2048)
def refit_fat_aabbs(
    chunk: Chunk,
    bodies: Bodies,
    proxies: Proxies,
    grown: float,
    most_fattening: float,
    sphere_scale: float,
    escaped: Slots,
) -> int:
    """Update spheres. List each object that needs a new box, and take it from its segment."""
    end, states = chunk.start, proxies.states
    for start in range(chunk.start, chunk.stop, RUN):
        stop = min(start + RUN, chunk.stop)
        count = count_raised(states, start, stop)
        if count > RUN // 4 and _have_no_offsets(bodies, start, stop):
            _settle(bodies, proxies, start, stop, grown, sphere_scale)
        for slot in escaped[end : list_raised(states, start, stop, escaped, end) if count else end]:
            proxies.spheres[unsigned(slot)] = quantized_sphere(bodies, slot, grown, sphere_scale)
            escaped[unsigned(end)] = slot
            end += _refit(bodies, proxies, slot, grown, most_fattening)
    return end - chunk.start


@inline
def _have_no_offsets(bodies: Bodies, start: int, stop: int) -> bool:
    has_offset = False
    for slot in range(start, stop):
        has_offset |= bodies.shape[unsigned(slot)] >= HULL
    return not has_offset


@inline
def _settle(
    bodies: Bodies, proxies: Proxies, start: int, stop: int, grown: float, sphere_scale: float
) -> None:
    """Be done with those that are still in their boxes. With no branch, it runs in SIMD lanes."""
    for slot in range(start, stop):
        position = load(bodies.position, slot)
        radius = bodies.radius[unsigned(slot)]
        proxies.spheres[unsigned(slot)] = sphere_about(position, ZERO, radius, grown, sphere_scale)
    for slot in range(start, stop):
        box = _box_about(load(bodies.position, slot), ZERO, load(bodies.extent, slot), grown)
        state = proxies.states[unsigned(slot)]
        stays = (_overshoot(box, box_at(proxies.boxes, slot)) <= 0) & (state < REPLACED)
        proxies.states[unsigned(slot)] = state * (proxies.sliced[unsigned(slot)] | (not stays))


@inline
def _refit(
    bodies: Bodies, proxies: Proxies, slot: int, grown: float, most_fattening: float
) -> bool:
    """Whether it got a new box."""
    at = unsigned(slot)
    (low, high), (old_low, old_high) = tight_box(bodies, slot, grown), box_at(proxies.boxes, slot)
    overshoot = _overshoot((low, high), (old_low, old_high))
    is_void = (proxies.states[at] >= REPLACED) | proxies.sliced[at]
    proxies.states[at] = UP_TO_DATE
    if overshoot <= 0 and not is_void:
        return False
    fattening = 0.0
    # An object that jumps would leave any box at once, so fattening would only add candidates.
    if overshoot <= most_fattening and not is_void:
        old_fattening = smallest(sub(sub(old_high, old_low), sub(high, low))) / 2
        fattening = lesser(greater(old_fattening, _STEPS_AHEAD * overshoot), most_fattening)
    store_box(proxies.boxes, slot, sub(low, splat(fattening)), add(high, splat(fattening)))
    proxies.sliced[at], proxies.segment_of[at], proxies.moved[at] = False, NO_SEGMENT, True
    return True
