"""The ways of children through a tick: each joint slides and turns steadily in its parent's frame.

Beneath a joint that turns, a way is curved. How much is bounded from the object upwards: if a point
is within R of a joint's origin, at a speed of V and an acceleration of A, then a turn at the rate w
gives it at most the speed V + wR and the acceleration A + 2wV + wwR. A curve with an acceleration
of A strays at most A h h / 8 from its chord over a time h.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Doubles, Owners, Slots, Vectors
from hitgrid.geometry.bodies import Bodies, basis_at, offset_at
from hitgrid.geometry.rotations import spin_basis
from hitgrid.geometry.vectors import (
    IDENTITY,
    ONES,
    ZERO,
    Basis,
    Vec,
    add,
    along,
    apply,
    compose,
    greater,
    inverse,
    largest,
    length,
    lesser,
    load,
    spread,
    store,
    sub,
    times,
    transpose,
)
from hitgrid.jit import Struct, inline, kernel, linked, metered

TOLERANCE = 1e-3  # of an object's radius: how far its substeps may stray from its true way
MOST_SUBSTEPS = 1024
_EVEN = 1 + 1e-9


class Joints(Struct):
    """How each slot has moved since the last tick: in its carrier's frame, or else the world's."""

    world: Bodies
    local: Bodies
    carriers: Owners  # the parent whose way it shares, or zero
    backs: Vectors  # from its position to where that was
    spins: Vectors


class Arc(NamedTuple):
    """Bounds on the way of one object."""

    substeps: int  # zero if it is one line and one steady turn
    stray: float  # from the way that it would take along a line, without turning
    speed: float  # of its position
    reach: float  # from its position


@inline
def _frame_of(joints: Joints, slot: int) -> Bodies:
    return joints.local if joints.carriers[slot] else joints.world


@linked
def placed(joints: Joints, slot: int, time: float) -> tuple[Vec, Basis]:
    """The world's position and basis of an object, at a time from zero to one."""
    position, basis = ZERO, IDENTITY
    while slot:
        bodies, spin = _frame_of(joints, slot), load(joints.spins, slot)
        own = basis_at(bodies, slot)
        if spin != ZERO:
            own = compose(spin_basis(times(spin, time - 1)), own)
        pivot = along(load(bodies.position, slot), load(joints.backs, slot), 1 - time)
        position, basis = add(pivot, apply(own, position)), compose(own, basis)
        slot = joints.carriers[slot]
    return position, basis


@kernel
def find_backs(joints: Joints, origins: Vectors, slots: Slots) -> None:
    """Set `backs`, so that each way starts at its origin even if a scale above it has changed."""
    work = 0
    for slot in slots:
        start, carrier, work = load(origins, slot), joints.carriers[slot], metered(work, 100)
        if carrier:
            frame = inverse(placed(joints, carrier, 0.0)[1])
            start = apply(frame, sub(start, load(origins, carrier)))
        store(joints.backs, slot, sub(start, load(_frame_of(joints, slot).position, slot)))


@inline
def _gain(basis: Basis) -> float:
    """The most that it lengthens anything, by Gershgorin's circles. Exact without shear."""
    return math.sqrt(largest(spread(compose(transpose(basis), basis), ONES)))


@linked
def arc_of(joints: Joints, slot: int) -> Arc:
    radius = length(offset_at(joints.world, slot)) + (1 + 1e-6) * joints.world.radius[slot]
    joint, is_curved, shears = slot, False, False
    arm = far = speed = bend = turn = 0.0
    distortion = 1.0
    while joint:
        bodies, back = _frame_of(joints, joint), load(joints.backs, joint)
        basis, rate = basis_at(bodies, joint), length(load(joints.spins, joint))
        gain, end = _gain(basis), load(bodies.position, joint)
        if joint != slot:
            unevenness = gain * _gain(inverse(basis))
            is_curved, shears = is_curved or rate > 0, shears or (turn > 0 and unevenness > _EVEN)
            distortion *= unevenness if turn > 0 else 1.0
        bend = gain * (bend + 2 * rate * speed + rate * rate * far)
        speed, arm = gain * (speed + rate * far) + length(back), gain * far
        far = arm + greater(length(end), length(add(end, back)))
        joint, turn = joints.carriers[joint], turn + rate
    reach = radius * distortion
    if not (is_curved or shears):
        return Arc(0, 0.0, speed, reach)
    needed = math.sqrt((bend / radius + 2 * turn * turn) / (8 * TOLERANCE))
    substeps = MOST_SUBSTEPS if shears else int(lesser(needed + 1, MOST_SUBSTEPS))
    return Arc(substeps, lesser(bend / 8, 2 * arm) + reach * lesser(turn, 2.0), speed, reach)


def strays_of(joints: Joints, slots: Slots) -> Doubles:
    """The `stray` of each of some objects. It is zero where the way is not curved."""
    strays = np.empty(len(slots))
    _find_strays(joints, slots, strays)
    return strays


@kernel
def _find_strays(joints: Joints, slots: Slots, out_strays: Doubles) -> None:
    work = 0
    for row, slot in enumerate(slots):
        work = metered(work, 100)
        out_strays[row] = arc_of(joints, slot).stray if joints.carriers[slot] else 0.0
