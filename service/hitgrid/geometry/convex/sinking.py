"""When a turning body that already touches another starts to go into it.

In a straight line that is decided at once, by the normal. A body that turns may slide, lift or roll
first. So it is advanced until it is plainly deeper than it was, and then traced back.
"""

import math

from hitgrid.geometry.convex.contacts import convex_contact
from hitgrid.geometry.convex.turning import (
    Closeness,
    Mover,
    at_time,
    gap_along,
    next_step,
    step_before,
)
from hitgrid.geometry.vectors import ZERO, Vec, greater, lesser
from hitgrid.jit import linked

_HALVINGS = 40
_FINE_STEPS = 512  # later ones coarsen, or a speck inside a wheel would take millions
_OF_DEPTH = 0.01  # what is plainly deeper, for bodies that start deep in each other
_AT_ONCE = 1 / 16  # of the time that it takes to be plainly deeper


@linked
def time_of_sinking(
    a: Mover, b: Mover, plane: Vec, start: float, until: float, near: Closeness
) -> float:
    """When `b` starts to go deeper into `a` than it is at `start`; infinity if not by `until`.

    Unless `plane` is zero, `a` stands for all that lies behind its own plane with that normal.
    """
    gap, normal = _separation(a, b, plane, start, near.slack)
    level, least = lesser(gap, 0.0), greater(near.graze / 2, 32 * near.slack)
    plainly = greater(least, -_OF_DEPTH * level)
    step, level_until, steps = step_before(start), start, 0
    while gap > level - plainly and step.end > step.start:
        if step.end >= 1 or level_until > until:
            return math.inf
        steps += 1
        if steps > _FINE_STEPS:
            plainly, least = 1.05 * plainly, 1.05 * least
        step = next_step(a, b, normal, gap, level - 2 * plainly, step, 1.0)
        gap, normal = _separation(a, b, plane, step.end, near.slack)
        if gap > 0:  # once it is out, any touch is a new one
            level, plainly = 0.0, least
        level_until = step.end if gap >= level - near.slack else level_until
    early, late = level_until, step.end
    soon = start + _AT_ONCE * (late - start)
    if early == start and _separation(a, b, plane, soon, near.slack)[0] < level - near.slack:
        return start
    for _ in range(_HALVINGS):
        middle = (early + late) / 2
        if _separation(a, b, plane, middle, near.slack)[0] >= level - near.slack:
            early = middle
        else:
            late = middle
    return early


@linked
def _separation(a: Mover, b: Mover, plane: Vec, time: float, slack: float) -> tuple[float, Vec]:
    """The gap, or minus the depth, and its normal."""
    normal = plane
    if plane == ZERO:
        normal = convex_contact(at_time(a, time), at_time(b, time), math.inf, slack).normal
    return gap_along(a, b, normal, time), normal
