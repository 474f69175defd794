"""Solids that move in straight lines, as the still solids that they trace out."""

from dataclasses import dataclass, replace

import numpy as np

from .forms import Solid, dot, norm
from .solids import distance


def shifted(solid, offset):
    return replace(solid, centre=solid.centre + offset)


@dataclass(frozen=True, eq=False)
class Trace(Solid):
    """All that a convex solid covers on its way."""

    solid: Solid
    travel: np.ndarray

    def farthest(self, directions):
        ahead = dot(directions, self.travel) > 0
        return self.solid.farthest(directions) + ahead[..., None] * self.travel


def least_distance(first, second, travel, enough=np.inf):
    """How close two come while the second moves. Above `enough`, it may be understated."""
    offset, sizes = second.centre - first.centre, first.size + second.size
    time = np.clip(-(offset @ travel) / max(travel @ travel, 1e-300), 0, 1)
    closest = norm(offset + time * travel)  # of their centres
    if closest - sizes > enough + 0.01 * sizes:
        return closest - sizes
    if not travel.any():
        return distance(first, second)
    # Only this part of the way matters, and least squares cannot resolve a very long trace.
    start, end = np.clip(time + np.array([-1, 1]) * (closest + 2 * sizes) / norm(travel), 0, 1)
    second, travel = shifted(second, start * travel), (end - start) * travel
    if first.buries(second) or second.buries(first):
        return 0.0
    traces = [Trace(piece.centre, piece.axes, piece, travel) for piece in second.pieces()]
    return min(distance(first, trace) for trace in traces)


def first_times(gap_at, margin):
    """For many convex functions of time: the least value, and when it first is within `margin`."""
    low, high = 0 * gap_at(np.zeros(1)), 1 + 0 * gap_at(np.zeros(1))
    for _ in range(60):
        early, late = 0.51 * low + 0.49 * high, 0.49 * low + 0.51 * high
        rises = gap_at(early) <= gap_at(late)
        low, high = np.where(rises, low, early), np.where(rises, late, high)
    least, low = gap_at(high), 0 * low
    for _ in range(45):
        middle = (low + high) / 2
        within = gap_at(middle) <= margin
        low, high = np.where(within, low, middle), np.where(within, middle, high)
    return least, high
