"""Gathers the pieces near a walker, once for all the casts of a step."""

import math

import numpy as np

from hitgrid.domains.cells import cells_at, overlap
from hitgrid.domains.filters import may_pair
from hitgrid.domains.gathering import sort_distinct
from hitgrid.domains.joins import FULL, meet_box, second_of
from hitgrid.domains.paths import meet_path
from hitgrid.geometry.bodies import (
    MESH,
    NO_MODEL,
    TRIANGLE,
    Body,
    body_at,
    centre_from,
    local_bounds,
    model_at,
    obb,
)
from hitgrid.geometry.meshes.bvh8 import MOST_WAITING, ROOT, all_corners, faces_of, nodes_in
from hitgrid.geometry.meshes.descent import advance, begin, first_face, new_stack
from hitgrid.geometry.meshes.pieces import face_bounds, piece_at
from hitgrid.geometry.vectors import (
    EPSILON,
    ZERO,
    Vec,
    add,
    apply,
    as_vec,
    centre_and_half,
    cross,
    inverse,
    largest,
    load,
    lower,
    max_abs,
    splat,
    spread,
    store,
    sub,
    unit,
    upper,
)
from hitgrid.jit import (
    bits_of,
    count_bits,
    flagged_first,
    inline,
    lanes_at,
    linked,
    metered,
    put_lanes,
    scratch,
)
from hitgrid.walking.walkers import (
    AXIS,
    CORNER,
    FIRST_EDGE,
    HIGH,
    LOW,
    NORMAL,
    OBJECTS,
    OVERFLOWED,
    PIECES,
    SECOND_EDGE,
    Course,
    Nearby,
    Walker,
)

_LONG = 8  # a way this many times a walker's size is followed, rather than boxed
_new_parts = scratch(np.int64, MOST_WAITING)


@inline
def forget(nearby: Nearby) -> None:
    store(nearby.box, LOW, splat(math.inf))
    store(nearby.box, HIGH, splat(-math.inf))


@inline
def swept_box(walker: Walker, at: Vec, travel: Vec) -> tuple[Vec, Vec]:
    """Around a walker and its skin, on its way."""
    centre, half = add(walker.centre, at), add(walker.extent, splat(walker.skin))
    return add(sub(centre, half), lower(travel, ZERO)), add(add(centre, half), upper(travel, ZERO))


@inline
def cover(walker: Walker, at: Vec, travel: Vec, room: Vec) -> None:
    """Have `nearby` hold all that a walker may meet on a way, or within some `room` of it."""
    box, (low, high) = walker.nearby.box, swept_box(walker, at, travel)
    low, high = sub(low, room), add(high, room)
    if largest(upper(sub(load(box, LOW), low), sub(high, load(box, HIGH)))) <= 0:
        return
    leeway = splat(2 * walker.skin + walker.half_width / 8)
    if max_abs(travel) > _LONG * (largest(walker.extent) + walker.skin):
        low, high = swept_box(walker, at, ZERO)
        _gather(walker, sub(low, leeway), add(high, leeway), travel)
        forget(walker.nearby)
    else:
        store(box, LOW, sub(low, leeway))
        store(box, HIGH, add(high, leeway))
        _gather(walker, load(box, LOW), load(box, HIGH), ZERO)


@linked
def _gather(walker: Walker, low: Vec, high: Vec, travel: Vec) -> int:
    """Returns how many. They are in id order, so that ties fall alike whatever the grids are."""
    bodies, nearby = walker.course.bodies, walker.nearby
    centre, half = centre_and_half(low, high)
    nearby.counts[OBJECTS] = _find_objects(walker, low, high, travel)
    nearby.counts[PIECES] = 0
    for slot in nearby.objects[: nearby.counts[OBJECTS]]:
        if bodies.form[slot] != MESH:
            middle, extent = centre_from(bodies, slot, walker.origin), load(bodies.extent, slot)
            _add_piece(nearby, slot, sub(middle, extent), add(middle, extent))
            continue
        mesh = body_at(bodies, slot, walker.origin)
        if travel == ZERO:
            _add_within(nearby, slot, mesh, low, high)
            continue
        descent = begin(mesh, obb(centre, half), travel, new_stack())
        while not nearby.counts[OVERFLOWED] and advance(descent, 0.0, 1.0):
            _add_face(nearby, slot, mesh, first_face(descent))
    return int(nearby.counts[PIECES])


@linked
def _add_within(nearby: Nearby, slot: int, mesh: Body, low: Vec, high: Vec) -> int:
    """The faces whose bounds meet a box: a third of the work of a general descent."""
    model, to_local, (centre, half) = (
        model_at(mesh.model),
        inverse(mesh.basis),
        centre_and_half(low, high),
    )
    nodes = nodes_in(model["nodes"])
    middle = sub(apply(to_local, sub(centre, mesh.centre)), as_vec(model["centre"]))
    least, most = sub(middle, spread(to_local, half)), add(middle, spread(to_local, half))
    waiting, depth, work = _new_parts(), 1, 0
    waiting[0] = ROOT
    while depth and not nearby.counts[OVERFLOWED]:
        depth, work = depth - 1, metered(work, 60)
        if waiting[depth] >= 0:
            node = nodes[waiting[depth]]
            lows, highs = all_corners(node["child_bounds"])
            met = (least[0] <= highs[0]) & (least[1] <= highs[1]) & (least[2] <= highs[2])
            met = met & (lows[0] <= most[0]) & (lows[1] <= most[1]) & (lows[2] <= most[2])
            put_lanes(waiting, depth, flagged_first(met, lanes_at(node["parts"], 0)))
            depth += count_bits(bits_of(met))
            continue
        first, stop = faces_of(waiting[depth])
        for face in range(first, stop):
            if overlap(face_bounds(mesh.model, face), (least, most)):
                _add_face(nearby, slot, mesh, face)
    return int(nearby.counts[PIECES])


@inline
def _find_objects(walker: Walker, low: Vec, high: Vec, travel: Vec) -> int:
    course, slots, origin = walker.course, walker.nearby.objects, walker.origin
    rounding = splat(4 * EPSILON * max_abs(origin))
    box, count, work = (sub(add(origin, low), rounding), add(add(origin, high), rounding)), 0, 0
    for address in course.grids:
        cells = cells_at(address)
        if travel == ZERO:
            found = meet_box(cells, box, 0, slots, count)
        else:
            found = meet_path(cells, box, travel, 0, slots, count)
        if found == FULL:
            walker.nearby.counts[OVERFLOWED] = True
            return 0
        for row in range(count, found):
            work = metered(work, 100)
            slots[count] = slot = cells.owners[second_of(slots[row])]
            count += _blocks(course, slot, walker.slot)
    return sort_distinct(slots[:count], course.keys)


@inline
def _blocks(course: Course, slot: int, walker: int) -> bool:
    bodies = course.bodies
    if not (bodies.alive[slot] and bodies.layer[slot] & course.mask):
        return False
    root = slot
    while course.parents[root]:
        root = course.parents[root]
    return root != walker and may_pair(bodies, slot, walker)


@inline
def _add_piece(nearby: Nearby, slot: int, low: Vec, high: Vec) -> int:
    """Returns its row. Once there is no room, that is the last, and all results are void."""
    row = min(nearby.counts[PIECES], len(nearby.pieces) - 1)
    nearby.counts[OVERFLOWED] |= row < nearby.counts[PIECES]
    nearby.counts[PIECES], nearby.owners[row] = row + 1, slot
    store(nearby.pieces[row], LOW, low)
    store(nearby.pieces[row], HIGH, high)
    store(nearby.pieces[row], AXIS, ZERO)
    return int(row)


@inline
def _add_face(nearby: Nearby, slot: int, mesh: Body, face: int) -> None:
    piece = piece_at(mesh, face)
    if piece.form == TRIANGLE:
        _add_triangle(nearby, slot, piece.centre, piece.basis[1], piece.basis[2])
    else:
        extent = spread(piece.basis, local_bounds(piece)[1])
        row = _add_piece(nearby, slot, sub(piece.centre, extent), add(piece.centre, extent))
        nearby.faces[row] = face


@inline
def _add_triangle(nearby: Nearby, slot: int, corner: Vec, first: Vec, second: Vec) -> None:
    low, high = lower(lower(first, second), ZERO), upper(upper(first, second), ZERO)
    piece = nearby.pieces[_add_piece(nearby, slot, add(corner, low), add(corner, high))]
    store(piece, NORMAL, unit(cross(first, second)))
    store(piece, CORNER, corner)
    store(piece, FIRST_EDGE, first)
    store(piece, SECOND_EDGE, second)


@inline
def meets_box(nearby: Nearby, row: int, low: Vec, high: Vec) -> bool:
    piece = nearby.pieces[row]
    return overlap((load(piece, LOW), load(piece, HIGH)), (low, high))


@inline
def nearby_piece(walker: Walker, row: int) -> Body:
    bodies, slot, piece = walker.course.bodies, walker.nearby.owners[row], walker.nearby.pieces[row]
    if bodies.form[slot] != MESH:
        return body_at(bodies, slot, walker.origin)
    if model_at(bodies.model[slot])["face_corners"] < 3:
        return piece_at(body_at(bodies, slot, walker.origin), walker.nearby.faces[row])
    edges = ZERO, load(piece, FIRST_EDGE), load(piece, SECOND_EDGE)
    return Body(TRIANGLE, load(piece, CORNER), edges, ZERO, 0.0, NO_MODEL, False)
