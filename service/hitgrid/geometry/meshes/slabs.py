"""Rays against the eight boxes of a BVH node, in single precision, and the stack of those met.

It may meet a box that the true ray misses, but never the reverse. The start is first moved up to
the mesh, so that it rounds no worse than the boxes do, and the boxes are grown by that rounding.
Each later step has a small relative error, for which the far end of every interval is stretched.

A stack's entry is a `ranked` key above a node's row, so entries compare as the times do at which
their boxes are entered. The nearest child of a node is on top.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Array, Integers, Singles
from hitgrid.geometry.meshes.bvh8 import CROWN, MOST_WAITING
from hitgrid.geometry.vectors import (
    EPSILON,
    Vec,
    add,
    along,
    dot,
    greater,
    greater_lanes,
    length,
    lesser_lanes,
    max_abs,
    product,
    splat,
    sub,
    times,
)
from hitgrid.jit import (
    WIDTH,
    Lanes,
    bits_of,
    count_bits,
    highest,
    inline,
    lane_numbers,
    linked,
    put_lanes,
    ranked,
    scratch,
    singles_at,
    unsigned,
    where,
    wide,
)

Slabs = tuple[Vec, Vec, Vec]
"""A ray's start as low walls see it, and as high ones do; and one over its direction."""
Clock = tuple[float, float]
"""Slabs count time from the second of these, and the first times as fast as their ray."""


class Fan(NamedTuple):
    """Slabs for eight rays with one start."""

    low: Vec
    high: Vec
    early: Vec  # this and the next are the extremes of one over the directions
    late: Vec
    is_in_octant: bool  # whether all go the same way along each axis
    pace: float
    table: Singles  # lanes of one over x, y and z; of the times at which rays end; and the last


new_stack, new_fan_table = scratch(np.int64, MOST_WAITING), scratch(np.float32, 4 * WIDTH + 1)

_ROW_BITS = 32
_ROW_MASK = (1 << _ROW_BITS) - 1
_STRETCH = 1 + 2.0**-20
_START_ROUNDING = 2.0**-22
_HUGE, _TINY, _SLOWEST = 1e30, 1e-30, 1e-18  # well within the range of single precision
_BEAM_NODES = 16
_FAN_RANGE = 1024  # times the size of a tree


@inline
def _rate(speed: Lanes) -> Lanes:
    return 1.0 / where(abs(speed) < _SLOWEST, _SLOWEST, speed)


@inline
def _spare(offset: Vec, size: float, slack: float) -> float:
    return 4 * slack + 16 * EPSILON * (max_abs(offset) + size)


@inline
def _seen_by_walls(offset: Vec, spare: float) -> tuple[Vec, Vec]:
    room = splat(spare + _START_ROUNDING * max_abs(offset) + _TINY)
    return add(offset, room), sub(offset, room)


@inline
def slabs_of(offset: Vec, direction: Vec, half: Vec, slack: float) -> tuple[Slabs, Clock]:
    """For a ray that starts at an offset from the centre of a tree, whose bounds are `half`."""
    radius, pace = length(half), max_abs(direction)
    spare, way = _spare(offset, radius, slack), times(direction, 1.0 / pace)
    lead = greater(-dot(offset, way) / dot(way, way) - (_STRETCH * radius + 2 * spare), 0.0)
    low, high = _seen_by_walls(along(offset, way, lead), spare)
    return (low, high, (_rate(way[0]), _rate(way[1]), _rate(way[2]))), (pace, lead)


@inline
def suits_a_fan(offset: Vec, half: Vec) -> bool:
    """A fan's start is not moved up to the tree, so from afar its rounding would blur the boxes."""
    return max_abs(offset) <= _FAN_RANGE * max_abs(half)


@inline
def fan_of(offset: Vec, directions: Lanes, half: Vec, slack: float, out_table: Singles) -> Fan:
    """Like `slabs_of`. It is not ready until `end_fan` has been called."""
    x, y, z = directions
    pace = highest(greater_lanes(greater_lanes(abs(x), abs(y)), abs(z)))
    x, y, z = _rate(x * (1.0 / pace)), _rate(y * (1.0 / pace)), _rate(z * (1.0 / pace))
    put_lanes(out_table, 0, x)
    put_lanes(out_table, WIDTH, y)
    put_lanes(out_table, 2 * WIDTH, z)
    (a, b), (c, d), (e, f) = _extremes(x), _extremes(y), _extremes(z)
    low, high = _seen_by_walls(offset, _spare(offset, 2 * max_abs(half), slack))
    is_in_octant = (a * b > 0) & (c * d > 0) & (e * f > 0)
    return Fan(low, high, (a, c, e), times((b, d, f), _STRETCH), is_in_octant, pace, out_table)


@inline
def _extremes(rates: Lanes) -> tuple[float, float]:
    """If they have one sign: the nearest to zero, and the farthest."""
    least, most = -highest(0.0 - rates), highest(rates)
    return where(least > 0, least, most), where(least > 0, most, least)


@inline
def end_fan(fan: Fan, reaches: Lanes) -> int:
    """Say how far each ray goes. Returns the `last_entry` of them all."""
    ends = latest((fan.pace, 0.0), reaches)
    put_lanes(fan.table, 3 * WIDTH, ends)
    fan.table[4 * WIDTH] = last = highest(ends)
    return last_entry(last)


@inline
def latest(clock: Clock, time: Lanes) -> Lanes:
    """A ray's time as its slabs count it, or a little later."""
    return lesser_lanes(greater_lanes((time * clock[0] - clock[1]) * _STRETCH, _TINY), _HUGE)


@inline
def last_entry(until: float) -> int:
    """No box that is entered by a `latest` time has a greater entry in a stack."""
    return (wide(np.float32(until).view(np.int32)) | WIDTH - 1) << _ROW_BITS | _ROW_MASK


@inline
def start_stack(stack: Integers) -> int:
    """Put the root on it, above an entry that stands for the end. Returns the depth."""
    stack[0] = stack[1] = CROWN
    return 2


@inline
def pop(nodes: Array, stack: Integers, depth: int, last: int) -> tuple[int, int]:
    """The next part whose entry is at most `last`, and the depth, which at the end is zero."""
    depth -= 1
    while stack[unsigned(depth)] > last:
        depth -= 1
    entry = stack[unsigned(depth)]
    parts = nodes[unsigned(entry & _ROW_MASK)]["parts"]
    return wide(parts[unsigned(entry >> _ROW_BITS & WIDTH - 1)]), depth


@inline
def _walls(bounds: Singles, first: int, start: Vec) -> Lanes:
    return (
        singles_at(bounds, first * WIDTH) - start[0],
        singles_at(bounds, (first + 1) * WIDTH) - start[1],
        singles_at(bounds, (first + 2) * WIDTH) - start[2],
    )


@inline
def _crossing(lows: Lanes, highs: Lanes, rate: Vec, until: float) -> tuple[Lanes, Lanes]:
    """When a ray enters each box, and whether it does."""
    a, b = product(lows, rate), product(highs, rate)
    x, y, z = lesser_lanes(a[0], b[0]), lesser_lanes(a[1], b[1]), lesser_lanes(a[2], b[2])
    enter = greater_lanes(greater_lanes(x, y), greater_lanes(z, 0.0))
    x, y, z = greater_lanes(a[0], b[0]), greater_lanes(a[1], b[1]), greater_lanes(a[2], b[2])
    leave = lesser_lanes(lesser_lanes(x, y), z)
    return enter, enter <= lesser_lanes(leave * _STRETCH, until)


@inline
def _push(bounds: Singles, row: int, met: Lanes, enter: Lanes, stack: Integers, depth: int) -> int:
    """Returns the depth, and writes past it."""
    met = met & (singles_at(bounds, 0) <= singles_at(bounds, 3 * WIDTH))  # and not absent
    put_lanes(stack, depth, ranked(met, enter) << _ROW_BITS | row)
    return depth + count_bits(bits_of(met))


@inline
def open_node(nodes: Array, row: int, slabs: Slabs, until: float, stack: Array, depth: int) -> int:
    """Push the children that a ray meets, `until` a time of its slabs. Returns the depth."""
    bounds = nodes[unsigned(row)]["child_bounds"]
    lows, highs = _walls(bounds, 0, slabs[0]), _walls(bounds, 3, slabs[1])
    enter, met = _crossing(lows, highs, slabs[2], until)
    return _push(bounds, row, met, enter, stack, depth)


@inline
def _facing_walls(bounds: Singles, axis: int, fan: Fan) -> tuple[Lanes, Lanes]:
    """No ray of a fan in an octant is between them before the first time, or after the second."""
    low, high, backwards = fan.low[axis], fan.high[axis], fan.early[axis] < 0
    near = singles_at(bounds, (axis + 3 * backwards) * WIDTH) - where(backwards, high, low)
    far = singles_at(bounds, (axis + 3 - 3 * backwards) * WIDTH) - where(backwards, low, high)
    return near * fan.early[axis], far * fan.late[axis]


@inline
def open_node_to_fan(
    nodes: Array, row: int, fan: Fan, opened: int, stack: Integers, depth: int
) -> int:
    """Push the children that any ray may meet, after so many nodes. Returns the depth.

    At first the beam around the rays stands for them all. A longer walk has come to boxes so
    small that they may lie between the rays, which are then tried one by one.
    """
    bounds, table = nodes[unsigned(row)]["child_bounds"], fan.table
    if fan.is_in_octant and opened < _BEAM_NODES:
        a, b = _facing_walls(bounds, 0, fan)
        c, d = _facing_walls(bounds, 1, fan)
        e, f = _facing_walls(bounds, 2, fan)
        enter = greater_lanes(greater_lanes(a, c), greater_lanes(e, 0.0))
        met = enter <= lesser_lanes(lesser_lanes(b, d), lesser_lanes(f, table[4 * WIDTH]))
        return _push(bounds, row, met, enter, stack, depth)
    return _open_to_each(bounds[:], row, fan.low, fan.high, table, stack, depth)


@linked
def _open_to_each(
    bounds: Singles, row: int, low: Vec, high: Vec, table: Singles, stack: Integers, depth: int
) -> int:
    lows, highs = _walls(bounds, 0, low), _walls(bounds, 3, high)
    first = where(lane_numbers() < 0, lows[0], math.inf)  # infinities, as singles
    for ray in range(WIDTH):
        rate = table[ray], table[WIDTH + ray], table[2 * WIDTH + ray]
        enter, met = _crossing(lows, highs, rate, table[3 * WIDTH + ray])
        first = where(met, lesser_lanes(enter, first), first)
    return _push(bounds, row, first < math.inf, first, stack, depth)
