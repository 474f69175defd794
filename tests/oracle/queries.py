"""Queries by brute force over a dict of bodies. Keywords are those of the requests."""

from itertools import combinations

import numpy as np

from .model import id_order
from .motion import least_distance, shifted
from .solids import distance, nearest_point


def rounding(*points):
    """What doubles cannot tell apart at these coordinates."""
    return 8 * float(np.spacing(np.abs(points).max()))


def passing(bodies, mask=None, exclude=(), pickable_only=False):
    """The bodies that a query's filters let through, in id order."""
    return {
        key: bodies[key]
        for key in sorted(bodies, key=id_order)
        if (mask is None or bodies[key].layer & mask)
        and key not in exclude
        and (bodies[key].pickable or not pickable_only)
    }


def _may_pair(bodies, pair, static, between):
    a, b = (bodies[key] for key in pair)
    if pair[1] in (a.ignore or ()) or pair[0] in (b.ignore or ()):
        return False
    if between and not any(a.layer & p and b.layer & q for p, q in (between, between[::-1])):
        return False
    return bool(
        a.layer & b.mask
        and b.layer & a.mask
        and (static or not (a.static and b.static))
        and (a.group is None or a.group != b.group)
    )


def _neighbours(bodies, margin):
    """Every two ids, the lower first, but for those whose bounds are plainly too far apart."""
    ids = sorted(bodies, key=id_order)
    centres = np.reshape([bodies[key].solid.centre for key in ids], (-1, 3))
    halves = np.reshape([bodies[key].solid.half_bounds for key in ids], (-1, 3))
    reach = 1.01 * (halves[:, None] + halves + margin)
    near = (abs(centres[:, None] - centres) <= reach).all(axis=2)
    return [(ids[i], ids[j]) for i, j in np.argwhere(np.triu(near, 1))]


def pairs(bodies, margin=0.0, id=None, static=False, between=None):  # noqa: A002
    """The pairs that must be reported, and those that may be: a hair's gap can go either way."""
    excesses = {}
    for pair in _neighbours(bodies, margin):
        a, b = (bodies[member] for member in pair)
        if (id is None or set(id) & set(pair)) and _may_pair(bodies, pair, static, between):
            excesses[pair] = distance(a.solid, b.solid) - margin, a.solid, b.solid
    return _verdicts(excesses)


def allowed_gaps(bodies, ids):
    """The distance of every two bodies that may be a pair, and of which one has one of the ids."""
    return [
        distance(bodies[a].solid, bodies[b].solid)
        for a in ids
        for b in bodies
        if a != b and _may_pair(bodies, (a, b), static=False, between=None)
    ]


def _verdicts(excesses):
    """From how much farther than the margin two solids are: which must touch, and which may."""
    required, allowed = set(), set()
    for key, (excess, a, b) in excesses.items():
        if excess <= 1e-14 * (a.size + b.size):
            required.add(key)
        if excess <= 1e-9 * (a.size + b.size) + rounding(a.centre, b.centre):
            allowed.add(key)
    return required, allowed


def swept_ids(bodies, travels):
    return {key for key, body in bodies.items() if body.fast and travels[key].any()}


def swept_pairs(bodies, travels, margin=0.0):
    """As `pairs`, for those with a swept body, at any time since each set out on its travel."""
    excesses, swept = {}, swept_ids(bodies, travels)
    for pair in combinations(sorted(bodies, key=id_order), 2) if swept else ():
        a, b = (bodies[key] for key in pair)
        if swept.intersection(pair) and _may_pair(bodies, pair, False, None):
            back = travels[pair[0]] - travels[pair[1]]
            least = least_distance(a.solid, b.solid, back, 2 * margin)
            excesses[pair] = least - margin, a.solid, shifted(b.solid, back)
    return _verdicts(excesses)


def touching(bodies, solid, margin=0.0, **filters):
    """The ids that must be found within `margin` of a solid, and those that may be."""
    others = {key: body.solid for key, body in passing(bodies, **filters).items()}
    return _verdicts(
        {
            key: (least_distance(solid, other, np.zeros(3), 2 * margin) - margin, solid, other)
            for key, other in others.items()
        }
    )


def ray_distances(bodies, origins, directions, max_distance=np.inf, inside="skip", **filters):
    """For each id, how far each ray goes to hit that object, or infinity."""
    units = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    found = {}
    for key, body in passing(bodies, **filters).items():
        enter, leave = body.solid.span(origins, units)
        at = np.where(enter >= 0, enter, leave if inside == "exit" else np.inf)
        found[key] = np.where((enter <= leave) & (leave >= 0) & (at <= max_distance), at, np.inf)
    return found


def point_distances(bodies, point, max_distance=np.inf, **filters):
    """For each id in reach, its distance and nearest point. Nearest first, then by id."""
    found = [(key, nearest_point(b.solid, point)) for key, b in passing(bodies, **filters).items()]
    found.sort(key=lambda entry: entry[1][0])
    return {key: nearest for key, nearest in found if nearest[0] <= max_distance}
