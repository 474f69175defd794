"""Beads: a ball around each object, in eight bytes, so that all of them stay in the cache.

Coordinates are whole units, and wrap around at 16 bits. Wrapping can only make two beads seem
closer than they are, so two that are apart prove that their objects are.
"""

import math

import numpy as np

from hitgrid.geometry.bodies import Bodies
from hitgrid.geometry.vectors import EPSILON, Array, add, load, magnitude
from hitgrid.jit import inline, kernel, scratch, unsigned

UNITS_A_DOMAIN = 512
_HUGE = 0xFFFF  # a radius that reaches every other bead
_RADIUS = 3  # the lane above the three coordinates
_BLOCK = 256
_new_beads = scratch(np.int64, _BLOCK)
_new_flags = scratch(np.uint8, _BLOCK)


@inline
def bead_of(bodies: Bodies, slot: int, grown: float, scale: float) -> int:
    """`scale` is units per length. The radius allows for rounding down three coordinates."""
    position, offset = load(bodies.position, slot), load(bodies.offset, slot)
    rounding = 32 * EPSILON * (magnitude(position) + magnitude(offset))
    radius = (bodies.radius[slot] * (1 + 1e-6) + grown + rounding) * scale + 2
    if radius >= _HUGE:  # the centre does not matter, and might not fit an integer
        return -1
    x, y, z = add(position, offset)
    low = math.floor(x * scale) & 0xFFFF | (math.floor(y * scale) & 0xFFFF) << 16
    return low | (math.floor(z * scale) & 0xFFFF) << 32 | int(radius) << 16 * _RADIUS


@kernel
def set_beads(bodies: Bodies, slots: Array, grown: float, scale: float, beads: Array) -> None:
    for slot in slots:
        beads[slot] = bead_of(bodies, slot, grown, scale)


@inline
def _lane(bead: int, lane: int) -> int:
    return bead >> 16 * lane & 0xFFFF


@inline
def _step_square(a: int, b: int, axis: int) -> int:
    step = ((_lane(a, axis) - _lane(b, axis) + 0x8000) & 0xFFFF) - 0x8000
    return step * step


@kernel
def find_close(pairs: Array, start: int, stop: int, beads: Array, rows: Array) -> int:
    """List the rows in a range whose beads touch. In three steps, the middle one vectorises."""
    firsts, seconds, touch, count = _new_beads(), _new_beads(), _new_flags(), 0
    for begin in range(start, stop, _BLOCK):
        block = pairs[begin : min(begin + _BLOCK, stop)]
        for at in range(len(block)):
            firsts[at], seconds[at] = beads[unsigned(block[at, 0])], beads[unsigned(block[at, 1])]
        for at in range(len(block)):
            a, b = firsts[at], seconds[at]
            reach = _lane(a, _RADIUS) + _lane(b, _RADIUS)
            touch[at] = (
                _step_square(a, b, 0) + _step_square(a, b, 1) + _step_square(a, b, 2)
                <= reach * reach
            )
        for at in range(len(block)):
            rows[unsigned(count)] = begin + at
            count += touch[at]
    return count
