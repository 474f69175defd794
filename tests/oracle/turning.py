"""Solids that turn as they move, looked at moment by moment."""

from dataclasses import replace

import numpy as np
from scipy.linalg import polar
from scipy.spatial.transform import Rotation, Slerp

from .forms import norm
from .solids import distance

FINEST_STEP = 1 / 256


def orientation(body):
    if body.basis is None:
        return Rotation.from_quat(body.rotation)
    mirror = (np.sign(np.linalg.det(body.basis)), 1, 1)
    return Rotation.from_matrix(polar(body.basis * mirror)[0])


class Way:
    """From one `Body` to another, with the later one's shape, as seen from `origin`."""

    def __init__(self, before, after, origin):
        self._solid = after.solid
        self._start, self._end = (np.subtract(b.position, origin) for b in (before, after))
        self._arm = after.changed(position=np.zeros(3)).solid.centre
        ends = [orientation(after if after.volume == "aabb" else before), orientation(after)]
        self._slerp, self._undo = Slerp([0, 1], Rotation.concatenate(ends)), ends[1].inv()
        self.size, self.travel = self._solid.size, self._end - self._start
        self.turning_speed = (ends[0] * self._undo).magnitude() * (self.size + norm(self._arm))

    def at(self, time):
        turn = (self._slerp(time) * self._undo).as_matrix()
        centre = self._start + time * self.travel + turn @ self._arm
        return replace(self._solid, centre=centre, axes=turn @ self._solid.axes)


def gap_at(first, second, time):
    return distance(first.at(time), second.at(time))


def first_sampled_touch(first, second, margin=0.0, until=1.0):
    """Or infinity. It passes over only those samples that are too soon to close the last gap."""
    speed = norm(first.travel - second.travel) + first.turning_speed + second.turning_speed
    time = 0.0
    while time <= until:
        one, other = first.at(time), second.at(time)
        gap = norm(one.centre - other.centre) - one.size - other.size
        if gap <= margin + 0.1 * speed and (gap := distance(one, other)) <= margin:
            return time
        step = max((gap - margin) / max(speed, 1e-300), FINEST_STEP)
        time = min(time + step, until) if time < until else np.inf
    return np.inf
