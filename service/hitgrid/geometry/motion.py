"""Bodies that slide and turn at steady rates as time goes from zero to one."""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Quaternions, Slots, Vectors
from hitgrid.geometry.bodies import (
    AS_AABB,
    ROUND_CAPSULE,
    ROUND_SPHERE,
    TRIANGLE,
    Bodies,
    Body,
    body_at,
    local_bounds,
    moved,
    offset_at,
)
from hitgrid.geometry.rotations import (
    Quaternion,
    after,
    load_quaternion,
    rotation_in,
    rotation_in_signs,
    spin_basis,
    spin_between,
)
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    absolute,
    add,
    along,
    apply,
    as_basis,
    compose,
    cross,
    greater,
    length,
    load,
    lower,
    splat,
    square,
    store,
    stretch,
    sub,
    times,
    unit,
    upper,
)
from hitgrid.jit import inline, kernel, linked

NOT_TURNED = (0.0, 0.0, 0.0, 0.0)
"""In place of the rotation at the other end of a turn, where there is none."""


class Motion(NamedTuple):
    """A turn about a pivot that moves in a straight line."""

    pivot: Vec  # at time zero
    travel: Vec
    spin: Vec  # the axis, times the angle


STILL = Motion(ZERO, ZERO, ZERO)


@inline
def velocity_at(motion: Motion, point: Vec, time: float) -> Vec:
    arm = sub(point, along(motion.pivot, motion.travel, time))
    return add(motion.travel, cross(motion.spin, arm))


@linked
def posed(body: Body, motion: Motion, time: float) -> Body:
    """A body that is given as it stands at time zero, as it stands at another."""
    pivot, travel, spin = motion
    if spin == ZERO or time == 0:
        return moved(body, times(travel, time))
    turn = spin_basis(times(spin, time))
    centre = add(along(pivot, travel, time), apply(turn, sub(body.centre, pivot)))
    basis = compose(turn, body.basis)
    return Body(body.form, centre, basis, body.size, body.radius, body.model, body.solid)


@linked
def lever(body: Body, motion: Motion) -> float:
    """No point of a body's core is farther than this from the axis that it turns about."""
    if motion.spin == ZERO:
        return 0.0
    axis, arm, edges = unit(motion.spin), sub(body.centre, motion.pivot), body.basis
    most = 0.0
    if body.form == TRIANGLE:
        for corner in edges:
            most = greater(most, square(cross(axis, add(arm, corner))))
        return math.sqrt(most)
    centre, half = local_bounds(body)
    if body.form in (ROUND_SPHERE, ROUND_CAPSULE):
        half = 0.0, body.size[1], 0.0
    arm, edges = add(arm, apply(edges, centre)), stretch(edges, half)
    for at in range(8):
        signs = (at & 1) * 2 - 1.0, (at & 2) - 1.0, (at & 4) / 2 - 1.0
        most = greater(most, square(cross(axis, add(arm, apply(edges, signs)))))
    return math.sqrt(most)


@inline
def rotation_at(bodies: Bodies, slot: int) -> Quaternion:
    if bodies.has_matrix[slot]:
        return rotation_in(as_basis(bodies.matrix[slot]))
    return load_quaternion(bodies.rotation, slot)


@inline
def felt_spin(bodies: Bodies, slot: int, spin: Vec) -> Vec:
    """That of what stands for an object: an upright box never turns, and a ball may as well not."""
    is_ball = bodies.form[slot] == ROUND_SPHERE and offset_at(bodies, slot) == ZERO
    return ZERO if is_ball or bodies.volume[slot] == AS_AABB else spin


@linked
def swing(bodies: Bodies, slot: int, spin: Vec) -> Vec:
    """How much to grow an object's bounds so that they hold it throughout a turn, either way."""
    if felt_spin(bodies, slot, spin) == ZERO:
        return ZERO
    body, (x, y, z) = body_at(bodies, slot, load(bodies.position, slot)), unit(spin)
    chord = 2 * math.sin(length(spin) / 2) * lever(body, Motion(ZERO, ZERO, spin))
    across_axis = times((math.hypot(y, z), math.hypot(z, x), math.hypot(x, y)), chord)
    offset = offset_at(bodies, slot)
    ball = splat(length(offset) + (1 + 1e-6) * bodies.radius[slot])  # which is in single precision
    to_ball = sub(add(ball, absolute(offset)), load(bodies.extent, slot))
    return times(upper(lower(across_axis, to_ball), ZERO), 1 + 1e-9)


@kernel
def find_starts(
    bodies: Bodies, starts: Quaternions, slots: Slots, to_matrix: bool, out_starts: Quaternions
) -> None:
    """The rotations from which some objects start, once they get new ones, or else matrices."""
    for row, slot in enumerate(slots):
        start = load_quaternion(starts, slot)
        if start == NOT_TURNED:
            start = rotation_at(bodies, slot)
        if to_matrix and not bodies.has_matrix[slot]:
            start = after(start, rotation_in_signs(load(bodies.scale, slot)))
        store(out_starts, row, start[:3])
        out_starts[row, 3] = start[3]


def spins_since(bodies: Bodies, starts: Quaternions, slots: Slots) -> Vectors:
    """How some objects have turned."""
    spins = np.empty((len(slots), 3))
    _find_spins(bodies, starts, slots, spins)
    return spins


@kernel
def _find_spins(bodies: Bodies, starts: Quaternions, slots: Slots, out_spins: Vectors) -> None:
    for row, slot in enumerate(slots):
        start, spin = load_quaternion(starts, slot), ZERO
        if start != NOT_TURNED:
            spin = spin_between(start, rotation_at(bodies, slot))
        store(out_spins, row, spin)


def swings_since(bodies: Bodies, starts: Quaternions, slots: Slots) -> Vectors:
    """The `swing` of each of some objects."""
    spins = spins_since(bodies, starts, slots)
    _turn_into_swings(bodies, slots, spins)
    return spins


@kernel
def _turn_into_swings(bodies: Bodies, slots: Slots, spins: Vectors) -> None:
    for row, slot in enumerate(slots):
        store(spins, row, swing(bodies, slot, load(spins, row)))
