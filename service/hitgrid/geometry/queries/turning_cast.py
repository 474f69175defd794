"""The first thing that stops a shape which turns as it is pushed along a line.

The rules are those of `shape_cast.py`. But here a floor holds only for a time: until the shape
starts to sink further into its plane. Before then, nothing behind that plane can stop it.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Doubles, Slots
from hitgrid.geometry.bodies import MESH, PROBE, TRIANGLE, Bodies, Body, body_at
from hitgrid.geometry.convex.contacts import Contact, girth, turned
from hitgrid.geometry.convex.obstacles import overlap_along
from hitgrid.geometry.convex.sinking import time_of_sinking
from hitgrid.geometry.convex.turning import (
    Closeness,
    Mover,
    at_time,
    closeness_of,
    turning_time_of_impact,
)
from hitgrid.geometry.meshes.descent import advance, first_face, new_stack
from hitgrid.geometry.meshes.seams import Surface, flush_of, grain_at, tilt_of
from hitgrid.geometry.meshes.substeps import (
    begin_substep,
    leads_in,
    moving_pieces,
    next_substep,
    substep_before,
    touch_at,
)
from hitgrid.geometry.motion import STILL, Motion, velocity_at
from hitgrid.geometry.queries.floors import (
    MOST_FLOORS,
    Floors,
    find_floors,
    goes_into,
    is_behind,
    new_floors,
    slack_for,
    slides_on,
    surface_met,
    time_on_floor,
)
from hitgrid.geometry.queries.ray import NO_TRIANGLE
from hitgrid.geometry.queries.shape_cast import NO_STOP, Stop, is_buried_in, number_of, way_out_of
from hitgrid.geometry.vectors import ZERO, Vec, add, dot, greater, lesser, load, neg, sub
from hitgrid.jit import inline, linked, scratch, spend

_new_times = scratch(np.float64, MOST_FLOORS)


class Cast(NamedTuple):
    """What stays the same from one object to the next."""

    probe: Bodies
    bodies: Bodies
    slots: Slots
    shape: Mover
    floors: Floors
    ends: Doubles  # for each floor, until when it holds


@linked
def first_turning_stop(probe: Bodies, bodies: Bodies, slots: Slots, motion: Motion) -> Stop:
    """Among some slots, in world coordinates. The motion is seen from the probe's position."""
    floors, ends, best = new_floors(), _new_times(), NO_STOP
    shape = Mover(body_at(probe, PROBE, load(probe.position, PROBE)), motion)
    count = find_floors(probe, bodies, slots, motion.travel, True, floors)
    for row in range(count):
        ends[row] = time_on_floor(shape, floors, row, slack_for(probe, probe, PROBE))
    cast = Cast(probe, bodies, slots, shape, floors[:count], ends)
    for slot in slots:
        spend(1000)
        stop = _stop_by(cast, slot, lesser(best.time, 1.0))
        best = stop if stop.time < best.time else best
    return best


@linked
def _stop_by(cast: Cast, slot: int, until: float) -> Stop:
    probe, bodies, shape = cast.probe, cast.bodies, cast.shape
    origin, slack = load(probe.position, PROBE), slack_for(probe, bodies, slot)
    body, grain = body_at(bodies, slot, origin), grain_at(bodies, slot)
    is_buried = MESH in (body.form, shape.body.form) and is_buried_in(body, shape.body, slack)
    if is_buried:  # it is stopped at once if it goes deeper
        way_out = way_out_of(bodies, slot, probe)
        velocity = velocity_at(shape.motion, sub(way_out.point, origin), 0.0)
        if goes_into(velocity, way_out.normal, 0.0):
            return Stop(slot, NO_TRIANGLE, 0.0, way_out)
    still, near, stack = Mover(body, STILL), closeness_of(body, shape.body, 0.0, slack), new_stack()
    substep, best, best_rank = substep_before(0.0), NO_STOP, (math.inf, 0.0, 0.0, 0)
    while substep.end < until:
        substep = next_substep(still, shape, substep, until, slack)
        descent = begin_substep(still, shape, substep, stack)
        while advance(descent, substep.reach, 1.0):
            piece, own = moving_pieces(still, shape, descent)
            time, (point, normal, depth) = _entry(cast, piece, own, until, grain, near)
            if time > until:
                continue
            velocity = velocity_at(shape.motion, point, time)
            if is_buried and not leads_in(still, shape, descent, time, velocity, slack):
                continue
            depth = depth if time == 0 and depth > slack else 0.0
            number = number_of(body, first_face(descent))
            rank = time, -depth, dot(normal, velocity), number
            if rank < best_rank:
                contact = Contact(add(origin, point), add(normal, ZERO), depth)
                best, best_rank, until = Stop(slot, number, time, contact), rank, time
    return best


@linked
def _entry(
    cast: Cast, piece: Mover, own: Mover, until: float, grain: float, near: Closeness
) -> tuple[float, Contact]:
    """When a piece of the shape goes into another, and their contact once seams are closed."""
    probe, bodies, slots, shape, _, _ = cast
    flush = flush_of(piece.body, shape.body, grain)
    tilt = tilt_of(piece.body, flush)
    start, up = _hidden_until(cast, piece.body, flush, near.slack)
    while start < until or (start == until and up == ZERO):  # one piece may speak for a floor
        time = turning_time_of_impact(piece, own, start, until, near)
        if time == start:
            time = time_of_sinking(piece, own, ZERO, start, until, near)
        if time > until:
            break
        (contact, velocity), there = touch_at(piece, own, time, near.slack), at_time(shape, time)
        if time == start and up != ZERO:
            return time, Contact(contact.point, up, overlap_along(piece.body, there, up))
        if own.body.form == TRIANGLE and not goes_into(velocity, contact.normal, tilt):
            # A triangle that skims another could part to either side, but the whole mesh cannot.
            ahead = overlap_along(piece.body, there, contact.normal)
            is_flipped = overlap_along(piece.body, there, neg(contact.normal)) < ahead
            contact = turned(contact) if is_flipped else contact
        met = surface_met(probe, bodies, slots, there, piece.body, contact, grain)
        doubt = flush + met.tilt * girth(shape.body) / 2  # in the depth
        start, up = _slides_until(cast, met, doubt), met.normal
        if start <= time:
            return time, Contact(contact.point, met.normal, met.depth)
    return math.inf, NO_STOP.contact


@inline
def _hidden_until(cast: Cast, piece: Body, flush: float, slack: float) -> tuple[float, Vec]:
    """For how long a piece is behind a floor, and that floor's normal or else zero."""
    floors, end, up = cast.floors, 0.0, ZERO
    for row in range(len(floors)):
        if cast.ends[row] >= end and is_behind(piece, floors[row : row + 1], ZERO, flush, slack):
            end, up = cast.ends[row], load(floors, row)
    return end, up


@inline
def _slides_until(cast: Cast, surface: Surface, doubt: float) -> float:
    """For how long a surface goes on from a floor."""
    end = 0.0
    for row in range(len(cast.floors)):
        if slides_on(cast.floors[row : row + 1], surface.normal, surface.depth, doubt):
            end = greater(end, cast.ends[row])
    return end
