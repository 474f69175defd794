"""The first thing that stops a shape which is pushed along a line.

What the shape touches at the start stops it only if the motion goes into it. Otherwise it is a
floor, and so is all that lies behind its plane or is flush with it: a character can walk over the
seams between tiles or triangles.

A shape that starts buried in a solid mesh passes the faces that lead out, and no others.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Slots
from hitgrid.geometry.bodies import (
    MESH,
    PROBE,
    Bodies,
    Body,
    body_at,
    height,
    model_at,
    moved,
)
from hitgrid.geometry.convex.advancement import time_of_impact
from hitgrid.geometry.convex.contacts import Contact, convex_contact, girth, turned
from hitgrid.geometry.convex.obstacles import overlap_along, part_either_way
from hitgrid.geometry.meshes.approach import closest_approach
from hitgrid.geometry.meshes.bvh import faces_in
from hitgrid.geometry.meshes.containment import holds_middle, lets_in, middle_of
from hitgrid.geometry.meshes.descent import (
    advance,
    begin,
    first_face,
    new_stack,
    pieces,
    second_face,
)
from hitgrid.geometry.meshes.manifolds import COLUMNS, row_at
from hitgrid.geometry.meshes.meetings import from_within
from hitgrid.geometry.meshes.pairs import one_holds_other
from hitgrid.geometry.meshes.seams import Surface, continues, flush_of, grain_at, tilt_of
from hitgrid.geometry.queries.contact import contacts_between
from hitgrid.geometry.queries.floors import (
    Floors,
    find_floors,
    goes_into,
    is_behind,
    new_floors,
    slack_for,
    slides_on,
    surface_met,
    without_creep,
)
from hitgrid.geometry.queries.ray import NO_TRIANGLE
from hitgrid.geometry.vectors import ZERO, Vec, add, dot, lesser, load, neg, square, sub, times
from hitgrid.jit import inline, linked, scratch, spend, wide

_new_contact = scratch(np.float64, 1, COLUMNS)


class Stop(NamedTuple):
    slot: int  # negative if nothing stops the shape
    triangle: int
    time: float
    contact: Contact  # its normal points at the shape


NO_STOP = Stop(-1, NO_TRIANGLE, math.inf, Contact(ZERO, ZERO, 0.0))


@linked
def first_stop(probe: Bodies, bodies: Bodies, slots: Slots, travel: Vec) -> Stop:
    """Among some slots, in world coordinates."""
    floors, best = new_floors(), NO_STOP
    count = find_floors(probe, bodies, slots, travel, False, floors)
    for slot in slots:
        spend(1000)
        stop = _stop_by(probe, bodies, slots, slot, travel, lesser(best.time, 1.0), floors[:count])
        best = stop if stop.time < best.time else best
    return best


@linked
def is_buried_in(body: Body, shape: Body, slack: float) -> bool:
    """A mesh's vertex that rests on the other's surface may test as inside, and is not buried."""
    if holds_middle(body, shape) or holds_middle(shape, body):
        return True
    return (
        body.form == shape.form
        and one_holds_other(body, shape)
        and closest_approach(body, shape, slack, slack).depth < -slack
    )


@linked
def way_out_of(bodies: Bodies, slot: int, probe: Bodies) -> Contact:
    """For a convex shape that is buried, by the surface that is nearest to its middle."""
    origin, slack = load(probe.position, PROBE), slack_for(probe, bodies, slot)
    body, shape = body_at(bodies, slot, origin), body_at(probe, PROBE, origin)
    if shape.form != MESH:
        interior, _, (point, normal, depth) = from_within(body, shape, middle_of(shape), slack)
        if depth > 0:
            depth = overlap_along(interior, shape, normal)
            return Contact(add(origin, point), add(normal, ZERO), depth)
    found = _new_contact()
    contacts_between(bodies, slot, probe, PROBE, 0.0, found)
    return row_at(found, 0).contact


@inline
def number_of(body: Body, face: int) -> int:
    if body.form != MESH:
        return NO_TRIANGLE
    return wide(faces_in(model_at(body.model)["faces"])[face]["number"])


@inline
def _touch(piece: Body, own: Body, travel: Vec, time: float, slack: float) -> Contact:
    """Two flat pieces that meet flat on could part to either side, so the travel tells which."""
    contact = convex_contact(piece, moved(own, times(travel, time)), math.inf, slack)
    is_astray = time > 0 and goes_into(travel, neg(contact.normal), 0.0)
    if is_astray and part_either_way(piece, own, contact.normal, slack):
        return turned(contact)
    return contact


@linked
def _stop_by(
    probe: Bodies,
    bodies: Bodies,
    slots: Slots,
    slot: int,
    travel: Vec,
    until: float,
    floors: Floors,
) -> Stop:
    """By one of the slots. The others may close its seams."""
    origin, slack = load(probe.position, PROBE), slack_for(probe, bodies, slot)
    body, shape = body_at(bodies, slot, origin), body_at(probe, PROBE, origin)
    is_buried = MESH in (body.form, shape.form) and is_buried_in(body, shape, slack)
    if is_buried:  # it is stopped at once if it goes deeper
        way_out = way_out_of(bodies, slot, probe)
        if goes_into(travel, way_out.normal, 0.0):
            return Stop(slot, NO_TRIANGLE, 0.0, way_out)
    descent, grain = begin(body, shape, travel, new_stack()), grain_at(bodies, slot)
    best, best_rank = NO_STOP, (math.inf, 0.0, 0.0, True, 0)
    passed, passed_level, best_level = ZERO, 0.0, 0.0  # the last surface slid on, and the best one
    while advance(descent, slack, until):
        piece, own = pieces(descent)
        time = time_of_impact(piece, own, travel, until, 0.0, slack)
        if time > until:
            continue
        way, flush = times(travel, time), flush_of(piece, shape, grain)
        is_passed = continues(piece, passed, passed_level, flush) and -dot(way, passed) <= flush
        if is_passed or is_behind(piece, floors, way, flush, slack):
            continue
        if is_buried and not (
            lets_in(body, first_face(descent), piece, travel, slack)
            and lets_in(shape, second_face(descent), own, neg(travel), slack)
        ):
            continue
        point, normal, depth = _touch(piece, own, travel, time, slack)
        if time == 0 and not goes_into(travel, normal, 0.0):
            continue
        surface = without_creep(Surface(normal, depth, tilt_of(piece, flush), 0.0), shape, flush)
        if square(sub(normal, best.contact.normal)) > 1e-12:  # or else it is known to be true
            if time >= best.time and continues(piece, best.contact.normal, best_level, flush):
                continue
            contact = Contact(point, normal, depth)
            surface = surface_met(probe, bodies, slots, moved(shape, way), piece, contact, grain)
        doubt = flush + surface.tilt * girth(shape) / 2  # in the depth
        if not goes_into(travel, surface.normal, surface.tilt) and (
            time == 0 or slides_on(floors, surface.normal, surface.depth, doubt)
        ):
            passed, passed_level = surface.normal, height(piece, surface.normal)
            continue
        depth = surface.depth if time == 0 and surface.depth > slack else 0.0
        # Of triangles that are met at once, the deepest or most head-on speaks for the mesh.
        number = number_of(body, first_face(descent))
        rank = time, -depth, dot(surface.normal, travel), surface.normal != normal, number
        if rank < best_rank:
            contact = Contact(add(origin, point), add(surface.normal, ZERO), depth)
            best, best_rank, until = Stop(slot, number, time, contact), rank, time
            best_level = height(piece, surface.normal)
    return best
