"""When pairs first touch along curved ways: the tick is cut into substeps, each swept exactly.

One substep starts where the last one ended, so nothing slips between two. Each pair has two rows of
its own to be posed in. They are left at the substep of the first touch, ready for its contact.
"""

import math

import numpy as np

from hitgrid.arrays import Doubles, Pairs, Vectors
from hitgrid.geometry.arcs import Joints, arc_of, placed
from hitgrid.geometry.bodies import AS_AABB, Bodies
from hitgrid.geometry.bounds import fit_one
from hitgrid.geometry.poses import NO_ROTATION
from hitgrid.geometry.queries.time_of_impact import pair_time
from hitgrid.geometry.rotations import rotation_in, spin_between
from hitgrid.geometry.vectors import ZERO, Vec, compose, inverse, length, lesser, store, sub
from hitgrid.jit import Struct, in_chunks, kernel, linked, spend


class Substeps(Struct):
    """For each of some pairs, one substep, as if it were a whole tick."""

    bodies: Bodies
    origins: Vectors
    spins: Vectors
    pairs: Pairs
    numbers: Doubles  # from zero
    counts: Doubles  # in the tick
    times: Doubles  # of the first touch, as a share of the substep, or infinity

    def in_tick(self, shares: Doubles) -> Doubles:
        """Shares of the substeps, as shares of the tick."""
        return (self.numbers + shares) / self.counts


def first_substeps(joints: Joints, pairs: Pairs, margin: float) -> Substeps:
    """The one in which each pair first touched, or else the last."""
    slots, count = pairs.ravel(), len(pairs)
    substeps = Substeps(
        Bodies(*(getattr(joints.world, name).take(slots, axis=0) for name in Bodies._fields)),
        np.empty((len(slots), 3)),
        np.empty((len(slots), 3)),
        np.arange(len(slots), dtype=np.int32).reshape(-1, 2),
        np.empty(count),
        np.empty(count),
        np.empty(count),
    )
    in_chunks(lambda *span: _find(joints, pairs, margin, substeps, *span), count, 64)
    return substeps


@kernel
def _find(
    joints: Joints, pairs: Pairs, margin: float, out: Substeps, start: int, stop: int
) -> None:
    for row in range(start, stop):
        a, b = pairs[row, 0], pairs[row, 1]
        one, two = arc_of(joints, a), arc_of(joints, b)
        count = max(one.substeps, two.substeps, 2)  # half a turn in one could go either way
        room, stride = one.reach + two.reach + margin, (one.speed + two.speed) / count
        step, time = 0, math.inf
        while step < count and time > 1:
            spend(1000)
            gap = length(
                sub(placed(joints, a, step / count)[0], placed(joints, b, step / count)[0])
            )
            if gap > room + stride and step < count - 1:
                step += int(lesser((gap - room) / stride if stride else count, count - 1 - step))
                continue
            out.numbers[row], out.counts[row] = step, count
            for at, slot in (2 * row, a), (2 * row + 1, b):
                store(out.spins, at, _pose(joints, slot, step / count, (step + 1) / count, out, at))
            time = _time(out, row, margin)
            step += 1
        out.times[row] = time


@linked
def _time(substeps: Substeps, row: int, margin: float) -> float:
    return pair_time(substeps.bodies, substeps.origins, substeps.pairs, substeps.spins, row, margin)


@linked
def _pose(joints: Joints, slot: int, start: float, end: float, out: Substeps, row: int) -> Vec:
    """Put an object in a row, at the end of a substep. Returns its spin in that substep."""
    (origin, before), (position, basis) = placed(joints, slot, start), placed(joints, slot, end)
    bodies, spin = out.bodies, ZERO
    store(out.origins, row, origin)
    store(bodies.position, row, position)
    if basis != before and bodies.volume[row] != AS_AABB:
        spin = spin_between(NO_ROTATION, rotation_in(compose(basis, inverse(before))))
        bodies.has_matrix[row] = True
        for axis in range(3):
            store(bodies.matrix[row], axis, basis[axis])
        fit_one(bodies, row)
    return spin
