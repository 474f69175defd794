"""Queries by brute force over a dict of bodies. Keywords are those of the requests."""

import numpy as np

from .model import id_order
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


def _may_pair(a, b, static, between):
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
    required, allowed = set(), set()
    for pair in _neighbours(bodies, margin):
        a, b = (bodies[member] for member in pair)
        if not _may_pair(a, b, static, between) or (id is not None and set(id).isdisjoint(pair)):
            continue
        excess, size = distance(a.solid, b.solid) - margin, a.solid.size + b.solid.size
        if excess <= 1e-14 * size:
            required.add(pair)
        if excess <= 1e-9 * size + rounding(a.solid.centre, b.solid.centre):
            allowed.add(pair)
    return required, allowed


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
