"""Whether pairs of objects collide, in two passes: bounds and closed forms, then searches."""

import numpy as np

from hitgrid.arrays import Codes, Flags, Integers, Pairs, Slots
from hitgrid.geometry.bodies import (
    MESH,
    OBB,
    PROBE,
    ROUND_SPHERE,
    Bodies,
    body_at,
    centre_from,
    offset_at,
    slack_between,
)
from hitgrid.geometry.convex.boxes import distance_to_obb, obb_gap
from hitgrid.geometry.convex.gjk import intersects_convex
from hitgrid.geometry.meshes.pairs import intersects_mesh_shape
from hitgrid.geometry.vectors import absolute, add, largest, load, square, sub
from hitgrid.jit import (
    Chunk,
    chosen,
    in_chunks,
    inline,
    kernel,
    linked,
    metered,
    parallel,
    prefetch,
    raised,
    spend,
)

APART, TOUCHING, UNSURE = range(3)
_AHEAD = 12
_METERED_EVERY = 1024
_PROBE_GRAIN = 128


def colliding(bodies: Bodies, pairs: Pairs, margin: float) -> Pairs:
    """Those rows of `pairs` whose two slots are at most `margin` apart."""
    return chosen(pairs, verdicts_on(bodies, pairs, margin))


def verdicts_on(bodies: Bodies, pairs: Pairs, margin: float) -> Flags:
    """For each pair, whether it collides."""
    verdicts = np.empty(len(pairs), np.uint8)
    unsure = _sift(len(pairs), bodies, pairs, margin, verdicts)
    return decided(bodies, pairs, margin, verdicts) if unsure else verdicts.view(np.bool_)


def decided(bodies: Bodies, pairs: Pairs, margin: float, verdicts: Codes) -> Flags:
    """The verdicts, once those that were `UNSURE` have had their searches."""
    rows = raised(verdicts == UNSURE)
    _decide(len(rows), bodies, pairs, rows, margin, verdicts)
    return verdicts.view(np.bool_)


@parallel(512)
def _sift(chunk: Chunk, bodies: Bodies, pairs: Pairs, margin: float, out_verdicts: Codes) -> int:
    unsure = 0
    for row in range(chunk.start, chunk.stop):
        if row + _AHEAD < len(pairs):
            _fetch(bodies, pairs[row + _AHEAD, 0])
            _fetch(bodies, pairs[row + _AHEAD, 1])
        if not row % _METERED_EVERY:
            spend(30 * _METERED_EVERY)
        verdict = quick_verdict(bodies, pairs[row, 0], bodies, pairs[row, 1], margin)
        out_verdicts[row], unsure = verdict, unsure + (verdict == UNSURE)
    return unsure


@inline
def _fetch(bodies: Bodies, slot: int) -> None:
    prefetch(bodies.position, slot)
    prefetch(bodies.extent, slot)
    if bodies.form[slot] == OBB:
        prefetch(bodies.rotation, slot)
        prefetch(bodies.scale, slot)
        prefetch(bodies.size, slot)
        prefetch(bodies.model, slot)


@inline
def quick_verdict(first: Bodies, a: int, second: Bodies, b: int, margin: float) -> int:
    between = sub(centre_from(second, b, load(first.position, a)), offset_at(first, a))
    extents = add(load(first.extent, a), load(second.extent, b))
    reach = margin + slack_between(first, a, second, b)
    form_a, form_b = first.form[a], second.form[b]
    if form_a == ROUND_SPHERE and form_b == ROUND_SPHERE:
        return TOUCHING if square(between) <= (extents[0] + reach) ** 2 else APART
    if largest(sub(absolute(between), extents)) > reach:
        return APART
    if form_a not in (ROUND_SPHERE, OBB) or form_b not in (ROUND_SPHERE, OBB):
        return UNSURE
    return _verdict_with_obb(first, a, second, b, reach)


@linked
def _verdict_with_obb(first: Bodies, a: int, second: Bodies, b: int, reach: float) -> int:
    origin = load(first.position, a)
    own, other = body_at(first, a, origin), body_at(second, b, origin)
    if own.form == other.form:
        gap = obb_gap(own, other, reach)
        return APART if gap > reach else TOUCHING if gap == 0 else UNSURE
    ball, box = (own, other) if own.form == ROUND_SPHERE else (other, own)
    return TOUCHING if distance_to_obb(ball.centre, box) <= ball.radius + reach else APART


@linked
def intersects(first: Bodies, a: int, second: Bodies, b: int, margin: float) -> bool:
    """By a search, which suits any two forms."""
    spend(1000)
    origin, slack = load(first.position, a), slack_between(first, a, second, b)
    own, other = body_at(first, a, origin), body_at(second, b, origin)
    if MESH in (own.form, other.form):
        return intersects_mesh_shape(own, other, margin, slack)
    return intersects_convex(own, other, margin, slack)


@parallel(16)
def _decide(
    chunk: Chunk, bodies: Bodies, pairs: Pairs, rows: Integers, margin: float, out_verdicts: Codes
) -> int:
    for row in rows[chunk.start : chunk.stop]:
        out_verdicts[row] = intersects(bodies, pairs[row, 0], bodies, pairs[row, 1], margin)
    return 0


def touched_by(probe: Bodies, bodies: Bodies, slots: Slots, margin: float) -> Slots:
    """Those of some slots that are within `margin` of a probe. It overwrites them."""

    def work(start: int, stop: int) -> Slots:
        return slots[start : start + _keep_touched(probe, bodies, slots[start:stop], margin)]

    return np.concatenate(in_chunks(work, len(slots), _PROBE_GRAIN))


@kernel
def _keep_touched(probe: Bodies, bodies: Bodies, slots: Slots, margin: float) -> int:
    return keep_touched(probe, bodies, slots, margin)


@linked
def keep_touched(probe: Bodies, bodies: Bodies, slots: Slots, margin: float) -> int:
    """Put those first, and count them."""
    count = work = 0
    for slot in slots:
        verdict, work = quick_verdict(probe, PROBE, bodies, slot, margin), metered(work, 50)
        slots[count] = slot
        count += intersects(probe, PROBE, bodies, slot, margin) if verdict == UNSURE else verdict
    return count
