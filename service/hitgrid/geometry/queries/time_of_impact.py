"""When pairs of moving objects first touch."""

import math

import numpy as np

from hitgrid.arrays import Array, Doubles, Pairs, Vectors
from hitgrid.geometry.bodies import (
    MESH,
    ROUND_SPHERE,
    Bodies,
    Body,
    body_at,
    centre_from,
    moved,
    slack_between,
)
from hitgrid.geometry.convex.advancement import time_of_impact
from hitgrid.geometry.convex.rays import hits, settled, through_sphere
from hitgrid.geometry.convex.turning import Closeness, Mover, closeness_of, turning_time_of_impact
from hitgrid.geometry.meshes.descent import advance, new_stack
from hitgrid.geometry.meshes.meetings import first_meeting
from hitgrid.geometry.meshes.pairs import one_holds_other
from hitgrid.geometry.meshes.substeps import (
    begin_substep,
    moving_pieces,
    next_substep,
    substep_before,
)
from hitgrid.geometry.motion import Motion, felt_spin, posed, swing
from hitgrid.geometry.vectors import (
    EPSILON,
    ZERO,
    Vec,
    add,
    greater,
    lesser,
    load,
    max_abs,
    neg,
    rates,
    slab_interval,
    splat,
    sub,
)
from hitgrid.jit import Chunk, inline, linked, metered, parallel

NO_SPINS = np.empty((0, 3))


@inline
def moving_slack(first: Bodies, a: int, second: Bodies, b: int, travel: Vec) -> float:
    return slack_between(first, a, second, b) + 8 * EPSILON * max_abs(travel)


def times_of_impact(
    bodies: Bodies, origins: Vectors, pairs: Pairs, spins: Vectors, margin: float
) -> Doubles:
    """The share of the way from `origins` at which each pair first touched, or infinity.

    `spins` has two rows for each pair, or is `NO_SPINS`.
    """
    found = np.empty(len(pairs))
    _find_times(len(pairs), bodies, origins, pairs, spins, margin, found)
    return found


@parallel(128)
def _find_times(
    chunk: Chunk,
    bodies: Bodies,
    origins: Vectors,
    pairs: Pairs,
    spins: Vectors,
    margin: float,
    found: Array,
) -> int:
    work = 0
    for row in range(chunk.start, chunk.stop):
        found[row], work = pair_time(bodies, origins, pairs, spins, row, margin), metered(work, 100)
    return 0


@inline
def pair_time(
    bodies: Bodies, origins: Vectors, pairs: Pairs, spins: Vectors, row: int, margin: float
) -> float:
    a, b = pairs[row, 0], pairs[row, 1]
    origin, (travel, slack) = load(bodies.position, a), travel_and_slack(bodies, origins, a, b)
    offset = sub(sub(centre_from(bodies, b, origin), travel), load(bodies.offset, a))
    room = add(add(load(bodies.extent, a), load(bodies.extent, b)), splat(margin))
    wide_room = add(room, splat(2 * slack))
    spin_a, spin_b = spins_of(bodies, pairs, spins, row)
    turns = spin_a != ZERO or spin_b != ZERO
    if turns:
        wide_room = add(wide_room, add(swing(bodies, a, spin_a), swing(bodies, b, spin_b)))
    enter, leave = slab_interval(sub(neg(wide_room), offset), sub(wide_room, offset), rates(travel))
    if greater(enter, 0.0) > lesser(leave, 1.0):
        return math.inf
    if turns:
        one, two = movers_of(bodies, a, spin_a, b, spin_b, travel)
        return _turning_time(one, two, closeness_of(one.body, two.body, margin, slack))
    if bodies.form[a] == ROUND_SPHERE and bodies.form[b] == ROUND_SPHERE:
        return _spheres_time_of_impact(offset, travel, room[0], slack)
    first, second = body_at(bodies, a, origin), body_at(bodies, b, origin)
    return _time(first, moved(second, neg(travel)), travel, margin, slack)


@inline
def travel_and_slack(bodies: Bodies, origins: Vectors, a: int, b: int) -> tuple[Vec, float]:
    """The travel is the second object's, as seen from the first."""
    own = sub(load(bodies.position, a), load(origins, a))
    other = sub(load(bodies.position, b), load(origins, b))
    return sub(other, own), moving_slack(bodies, a, bodies, b, own) + 8 * EPSILON * max_abs(other)


@inline
def spins_of(bodies: Bodies, pairs: Pairs, spins: Vectors, row: int) -> tuple[Vec, Vec]:
    if not len(spins):
        return ZERO, ZERO
    first = felt_spin(bodies, pairs[row, 0], load(spins, 2 * row))
    return first, felt_spin(bodies, pairs[row, 1], load(spins, 2 * row + 1))


@linked
def movers_of(
    bodies: Bodies, a: int, spin_a: Vec, b: int, spin_b: Vec, travel: Vec
) -> tuple[Mover, Mover]:
    """Two objects on the way to their present poses, as seen from the first one's position."""
    origin = load(bodies.position, a)
    apart, own = sub(load(bodies.position, b), origin), Motion(ZERO, ZERO, spin_a)
    first = posed(body_at(bodies, a, origin), own, -1.0)
    second = posed(body_at(bodies, b, origin), Motion(apart, travel, spin_b), -1.0)
    return Mover(first, own), Mover(second, Motion(sub(apart, travel), travel, spin_b))


@inline
def _spheres_time_of_impact(offset: Vec, travel: Vec, radius: float, slack: float) -> float:
    chord = through_sphere(offset, travel, radius, slack)
    if not hits(chord) or chord.loose_enter > 1 or chord.loose_leave < 0:
        return math.inf
    return 0.0 if chord.loose_enter <= 0 else lesser(settled(chord)[0], 1.0)


@linked
def _time(a: Body, b: Body, travel: Vec, margin: float, slack: float) -> float:
    if MESH not in (a.form, b.form):
        return time_of_impact(a, b, travel, 1.0, margin, slack)
    best = first_meeting(a, b, travel, margin, slack)[0]
    return 0.0 if best > 0 and one_holds_other(a, b) else best


@linked
def _turning_time(a: Mover, b: Mover, near: Closeness) -> float:
    if MESH not in (a.body.form, b.body.form):
        return turning_time_of_impact(a, b, 0.0, 1.0, near)
    if one_holds_other(a.body, b.body):
        return 0.0
    substep, stack, best = substep_before(0.0), new_stack(), math.inf
    while substep.end < 1 and best == math.inf:
        substep = next_substep(a, b, substep, 1.0, near.margin + near.slack)
        descent = begin_substep(a, b, substep, stack)
        while best > substep.start and advance(descent, substep.reach, 1.0):
            first, second = moving_pieces(a, b, descent)
            until = lesser(best, substep.end)
            best = lesser(best, turning_time_of_impact(first, second, substep.start, until, near))
    return best
