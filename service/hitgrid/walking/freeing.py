"""Takes a walker out of what it overlaps, and restores its skin.

The deepest piece gives a plane to get beyond, the shortest push beyond all planes so far is tried,
and so on until none is left. Where there is no room for the whole skin, less will do. A walker that
is crushed looks for the nearest free place that it can get to, and stays if there is none.
"""

import math

import numpy as np

from hitgrid.geometry.bodies import MESH, body_at, moved
from hitgrid.geometry.convex.halfspaces import Planes, put_plane, shortest_beyond
from hitgrid.geometry.meshes.contacts import mesh_contacts
from hitgrid.geometry.meshes.containment import holds_middle, middle_of
from hitgrid.geometry.meshes.manifolds import COLUMNS, row_at
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    add,
    along,
    cross,
    dot,
    greater,
    length,
    load,
    perpendicular,
    scramble,
    times,
)
from hitgrid.jit import inline, linked, metered, scratch
from hitgrid.walking.casting import GIVE, Hit, axis_between, cast, gap_along, separation
from hitgrid.walking.nearby import cover, meets_box, nearby_piece, swept_box
from hitgrid.walking.walkers import OBJECTS, PIECES, Walker, feeler_of

_MOST_PLANES, _FEW_PLANES = 24, 4
_MOST_MESHES, _MOST_HALVINGS = 4, 8
_LEVERAGE = 8  # a push may be this many times the overlap; a longer one is out of a wedge
_HEADINGS = 8
_new_planes = scratch(np.float64, _MOST_PLANES, 4)
_new_contact = scratch(np.float64, 1, COLUMNS)


@linked
def freed(walker: Walker) -> tuple[Vec, float]:
    """Where a walker starts from, and its clearance there."""
    at = ZERO
    for _ in range(_MOST_MESHES):
        nearest = _nearest(walker, at)
        mesh = _mesh_around(walker, at, nearest)
        if mesh < 0:
            break
        at = add(at, _push_from(walker, at, mesh))
    if nearest.slot < 0 and mesh < 0:
        return at, walker.skin
    course = walker.course
    if nearest.gap < 0 and load(course.bodies.position, nearest.slot) == walker.origin:
        # Twins in one spot would otherwise leave it side by side, for ever.
        turns = scramble(course.keys[walker.slot], 0, 0) / 2**32
        at = along(at, _heading(course.up, turns), walker.skin)
    pushed, gap = _pushed_clear(walker, at, _MOST_PLANES)
    if gap <= 0:
        pushed, gap = _squeezed_out(walker, at)
    return pushed, gap if 0 < gap < walker.skin * (1 - 2 * GIVE) else walker.skin


@linked
def _nearest(walker: Walker, at: Vec) -> Hit:
    """The nearest piece or the deepest, if any is within the skin."""
    cover(walker, at, ZERO, ZERO)
    nearby, body, (low, high) = walker.nearby, moved(walker.body, at), swept_box(walker, at, ZERO)
    best, work = Hit(-1, 0.0, walker.skin * (1 - 2 * GIVE), ZERO, ZERO), 0
    for row in range(nearby.counts[PIECES]):
        work = metered(work, 20)
        if meets_box(nearby, row, low, high):
            piece = nearby_piece(walker, row)
            if gap_along(piece, body, axis_between(walker, row, piece, body)) < best.gap:
                gap, normal, point = separation(walker, row, piece, body)
                best = Hit(nearby.owners[row], 0.0, gap, normal, point) if gap < best.gap else best
    return best


@linked
def _mesh_around(walker: Walker, at: Vec, nearest: Hit) -> int:
    """One that a walker's core cuts or is buried in, so that no one triangle shows the way out."""
    bodies, nearby = walker.course.bodies, walker.nearby
    if nearest.gap <= -walker.body.radius and bodies.form[nearest.slot] == MESH:
        return nearest.slot
    for slot in nearby.objects[: nearby.counts[OBJECTS]]:
        if bodies.form[slot] == MESH and holds_middle(
            body_at(bodies, slot, walker.origin), moved(walker.body, at)
        ):
            return int(slot)
    return -1


@linked
def _push_from(walker: Walker, at: Vec, slot: int) -> Vec:
    mesh, found = body_at(walker.course.bodies, slot, walker.origin), _new_contact()
    mesh_contacts(mesh, moved(walker.body, at), ZERO, 0.0, 1e-10 * length(walker.extent), found)
    _, normal, depth = row_at(found, 0).contact
    return times(normal, greater(depth, 0.0) + walker.skin / 64)


@linked
def _pushed_clear(walker: Walker, start: Vec, most_planes: int) -> tuple[Vec, float]:
    """The clearest place that was found, and its gap. No push goes through anything."""
    planes, push, wanted, count = _new_planes(), ZERO, walker.skin, 0
    best, best_gap = start, -math.inf
    while count < most_planes:
        hit, at = cast(walker, start, push), add(start, push)
        reached = times(push, hit.time)
        if hit.slot < 0 or hit.gap + dot(push, hit.normal) * (1 - hit.time) > 0:
            hit, reached = _nearest(walker, at), push
            if hit.gap > best_gap:
                best, best_gap = at, hit.gap
            if hit.gap >= wanted * (1 - 2 * GIVE):
                break
        put_plane(planes, count, hit.normal, dot(reached, hit.normal) - hit.gap)
        count += 1
        push, wanted = _push_beyond(planes[:count], wanted, walker.skin)
        if wanted == 0:
            break
    return best, best_gap


@inline
def _push_beyond(planes: Planes, gap: float, skin: float) -> tuple[Vec, float]:
    """The shortest push that leaves a gap or a share of it, and that share: zero if none fits."""
    shifted = _new_planes()[: len(planes)]
    while gap > skin / 2**_MOST_HALVINGS:
        deepest = 0.0
        for row in range(len(planes)):
            put_plane(shifted, row, load(planes, row), planes[row, 3] + gap)
            deepest = greater(deepest, shifted[row, 3])
        push = shortest_beyond(shifted, 1e-9 * gap)
        if length(push) <= _LEVERAGE * deepest:
            return push, gap
        gap /= 2
    return ZERO, 0.0


@linked
def _squeezed_out(walker: Walker, start: Vec) -> tuple[Vec, float]:
    """Sideways or upwards, by up to twice the walker's size. Its middle goes through nothing."""
    up, feeler, middle = walker.course.up, feeler_of(walker), add(start, middle_of(walker.body))
    distance = walker.half_width / 2
    while distance <= 4 * length(walker.extent):
        for turn in range(_HEADINGS + 1):
            way = times(_heading(up, turn / _HEADINGS) if turn < _HEADINGS else up, distance)
            if cast(feeler, middle, way).slot < 0:
                at, gap = _pushed_clear(walker, add(start, way), _FEW_PLANES)
                if gap > 0:
                    return at, gap
        distance *= 2
    return start, 0.0


@inline
def _heading(up: Vec, turns: float) -> Vec:
    side, angle = perpendicular(up), 2 * math.pi * turns
    return along(times(side, math.cos(angle)), cross(up, side), math.sin(angle))
