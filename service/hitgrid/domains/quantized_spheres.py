"""A quantized bounding sphere for each object, in eight bytes, so that all stay in the cache.

Coordinates are whole units, and wrap around at 16 bits. Wrapping can only make two spheres seem
closer than they are, so two that are apart prove that their objects are.
"""

import numpy as np

from hitgrid.arrays import Array, Integers, Pairs, Slots, Words
from hitgrid.domains.joins import first_of, second_of
from hitgrid.geometry.bodies import Bodies, offset_at
from hitgrid.geometry.vectors import EPSILON, Vec, add, load, max_abs, times
from hitgrid.jit import (
    MOST_CHUNKS,
    WIDTH,
    Chunk,
    Lanes,
    as_integers,
    bits_of,
    chunk_count,
    count_bits,
    flagged_first,
    inline,
    kernel,
    lane_numbers,
    lanes_at,
    parallel,
    parallel_listing,
    put_lanes,
    scratch,
    unsigned,
)

UNITS_A_DOMAIN = 512
_HUGE = 0xFFFE  # a radius that reaches every other sphere
_RADIUS = 3  # the field above the three coordinates
_MARK = 1 << 16 * _RADIUS  # radii are even, which leaves this bit free
_WHOLE = 1.5 * 2**52  # the doubles around it are the integers
_BLOCK, _GRAIN = 256, 4096  # pairs
_new_spheres, _new_ranges = scratch(np.int64, _BLOCK), scratch(np.int64, MOST_CHUNKS, 2)


@inline
def quantized_sphere(bodies: Bodies, slot: int, grown: float, scale: float) -> int:
    """`scale` is units per length."""
    position, radius = load(bodies.position, slot), bodies.radius[unsigned(slot)]
    return sphere_about(position, offset_at(bodies, slot), radius, grown, scale)


@inline
def sphere_about(position: Vec, offset: Vec, radius: float, grown: float, scale: float) -> int:
    """The radius allows for the rounding of all four numbers."""
    farthest = max_abs(position) + max_abs(offset)
    reach = (radius * (1 + 1e-6) + grown + 32 * EPSILON * farthest) * scale + 3
    x, y, z = times(add(position, offset), scale)
    sphere = _wrapped(x) | _wrapped(y) << 16 | _wrapped(z) << 32
    sphere |= (_wrapped(reach) & _HUGE) << 16 * _RADIUS
    is_huge = (reach >= _HUGE) | (farthest * scale >= _WHOLE / 3)
    return ~(2 * _MARK - 1) if is_huge else sphere


@inline
def _wrapped(units: float) -> int:
    """The low bits of the nearest integer. Unlike a cast, every CPU does this in SIMD lanes."""
    return np.float64(units + _WHOLE).view(np.int64) & 0xFFFF  # type: ignore[return-value]


@kernel
def set_spheres(
    bodies: Bodies, slots: Slots, grown: float, scale: float, spheres: Integers
) -> None:
    for slot in slots:
        spheres[slot] = quantized_sphere(bodies, slot, grown, scale)


@inline
def _field(sphere: Lanes, field: int) -> Lanes:
    return sphere >> 16 * field & 0xFFFF


@inline
def _step_square(a: Lanes, b: Lanes, axis: int) -> Lanes:
    step = (a >> 16 * axis) - (b >> 16 * axis) << 48 >> 48
    return step * step


def is_marked(spheres: Integers) -> Array:
    return (spheres & _MARK).astype(np.bool_)


@parallel(8192)
def mark_spheres(chunk: Chunk, spheres: Integers, slots: Slots, mark: bool) -> int:
    for slot in slots[chunk.start : chunk.stop]:
        spheres[unsigned(slot)] = spheres[unsigned(slot)] & ~_MARK | _MARK * mark
    return 0


@kernel
def find_close(
    pairs: Pairs, count: int, old: int, spheres: Integers, void: Words, close: Pairs
) -> tuple[int, int]:
    """List those of the first `count` pairs whose spheres touch.

    Of the first `old`, those with a marked sphere are void, and are dropped. Returns how many are
    close, and how many are left. Both lists have a row for each pair, rounded up to whole lanes.
    """
    packed, voids = as_integers(pairs), _new_ranges()[: chunk_count(len(close), _GRAIN)]
    found = _sort_out(len(close), packed, count, old, spheres, voids, void, as_integers(close))
    for number in range(len(voids) - 1, -1, -1):
        for at in range(voids[number, 1] - 1, voids[number, 0] - 1, -1):
            count -= 1
            packed[void[unsigned(at)]] = packed[unsigned(count)]
    return found, count


@parallel_listing(_GRAIN, inner=True)
def _sort_out(
    chunk: Chunk,
    pairs: Integers,
    count: int,
    old: int,
    spheres: Integers,
    voids: Array,
    void: Words,
    close: Integers,
) -> int:
    """`voids` gets the range of `void` in which each chunk has listed its rows."""
    firsts, seconds, stop = _new_spheres(), _new_spheres(), min(chunk.stop, count)
    close_end = void_end = chunk.start
    for begin in range(chunk.start, stop, _BLOCK):
        block = pairs[begin : min(begin + _BLOCK, stop)]
        for at, pair in enumerate(block):
            firsts[at], seconds[at] = (
                spheres[unsigned(first_of(pair))],
                spheres[unsigned(second_of(pair))],
            )
        for at in range(0, len(block), WIDTH):
            a, b, rows = lanes_at(firsts, at), lanes_at(seconds, at), begin + at + lane_numbers()
            reach = _field(a, _RADIUS) + _field(b, _RADIUS)
            apart = _step_square(a, b, 0) + _step_square(a, b, 1) + _step_square(a, b, 2)
            is_void = ((a | b) & _MARK != 0) & (rows < old)
            is_close = (apart <= reach * reach) & (rows < stop) & (is_void ^ True)
            put_lanes(close, close_end, flagged_first(is_close, lanes_at(pairs, begin + at)))
            put_lanes(void, void_end, flagged_first(is_void, rows))
            close_end += count_bits(bits_of(is_close))
            void_end += count_bits(bits_of(is_void))
    voids[chunk.number, 0], voids[chunk.number, 1] = chunk.start, void_end
    return close_end - chunk.start
