"""The first thing that stops a shape which turns as it is pushed along a line.

The rules are those of `shape_cast.py`. But here a floor holds only for a time: until the shape
starts to sink further into its plane. Before then, nothing behind that plane can stop it.
"""

import math

import numpy as np

from hitgrid.arrays import Doubles, Slots
from hitgrid.geometry.bodies import MESH, PROBE, Bodies, body_at
from hitgrid.geometry.convex.contacts import Contact
from hitgrid.geometry.convex.sinking import time_of_sinking
from hitgrid.geometry.convex.turning import (
    Closeness,
    Mover,
    at_time,
    closeness_of,
    turning_time_of_impact,
)
from hitgrid.geometry.meshes.descent import advance, first_face, new_stack
from hitgrid.geometry.meshes.seams import Surface, flush_of, grain_at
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
from hitgrid.geometry.vectors import ZERO, Vec, add, dot, greater, lesser, load, sub
from hitgrid.jit import inline, linked, scratch, spend

_new_times = scratch(np.float64, MOST_FLOORS)


@linked
def first_turning_stop(probe: Bodies, bodies: Bodies, slots: Slots, motion: Motion) -> Stop:
    """Among some slots, in world coordinates. The motion is seen from the probe's position."""
    floors, ends, best = new_floors(), _new_times(), NO_STOP
    shape = Mover(body_at(probe, PROBE, load(probe.position, PROBE)), motion)
    count = find_floors(probe, bodies, slots, motion.travel, True, floors)
    for row in range(count):
        ends[row] = time_on_floor(shape, floors, row, slack_for(probe, probe, PROBE))
    for slot in slots:
        spend(1000)
        until = lesser(best.time, 1.0)
        stop = _stop_by(probe, bodies, slots, slot, shape, until, floors[:count], ends)
        best = stop if stop.time < best.time else best
    return best


@linked
def _stop_by(
    probe: Bodies,
    bodies: Bodies,
    slots: Slots,
    slot: int,
    shape: Mover,
    until: float,
    floors: Floors,
    ends: Doubles,
) -> Stop:
    """By one of the slots. The others may close its seams."""
    origin, slack = load(probe.position, PROBE), slack_for(probe, bodies, slot)
    still, grain = Mover(body_at(bodies, slot, origin), STILL), grain_at(bodies, slot)
    is_buried = MESH in (still.body.form, shape.body.form) and is_buried_in(
        still.body, shape.body, slack
    )
    if is_buried:  # it is stopped at once if it goes deeper
        way_out = way_out_of(bodies, slot, probe)
        velocity = velocity_at(shape.motion, sub(way_out.point, origin), 0.0)
        if goes_into(velocity, way_out.normal, 0.0):
            return Stop(slot, NO_TRIANGLE, 0.0, way_out)
    near, stack = closeness_of(still.body, shape.body, 0.0, slack), new_stack()
    substep, best, best_rank = substep_before(0.0), NO_STOP, (math.inf, 0.0, 0.0, 0)
    while substep.end < until or substep.start < 0:
        substep = next_substep(still, shape, substep, until, slack)
        descent = begin_substep(still, shape, substep, stack)
        while advance(descent, substep.reach, 1.0):
            piece, own = moving_pieces(still, shape, descent)
            flush = flush_of(piece.body, shape.body, grain)
            start, up = _hidden_until(piece, floors, ends, flush, slack)
            time = _time_of_entry(piece, own, start, until, near)
            while time <= until:
                contact, velocity = touch_at(piece, own, time, slack)
                if is_buried and not leads_in(still, shape, descent, time, velocity, slack):
                    break
                surface = Surface(up, contact.depth, 0.0)
                if time > start or up == ZERO:
                    there = at_time(shape, time)
                    surface = surface_met(probe, bodies, slots, there, piece.body, contact, grain)
                start, up = _slides_until(surface, floors, ends, flush), surface.normal
                if start > time:
                    time = _time_of_entry(piece, own, start, until, near)
                    continue
                # Of triangles met at once, the deepest or most head-on speaks for the mesh.
                depth = surface.depth if time == 0 and surface.depth > slack else 0.0
                number = number_of(still.body, first_face(descent))
                rank = time, -depth, dot(up, velocity), number
                if rank < best_rank:
                    contact = Contact(add(origin, contact.point), add(up, ZERO), depth)
                    best, best_rank, until = Stop(slot, number, time, contact), rank, time
                break
    return best


@inline
def _time_of_entry(piece: Mover, own: Mover, start: float, until: float, near: Closeness) -> float:
    """Of the first touch; or, if they touch at `start` already, of going in."""
    if start > until:
        return math.inf
    time = turning_time_of_impact(piece, own, start, until, near)
    return time_of_sinking(piece, own, ZERO, start, until, near) if time == start else time


@inline
def _hidden_until(
    piece: Mover, floors: Floors, ends: Doubles, flush: float, slack: float
) -> tuple[float, Vec]:
    """For how long a piece is behind a floor, and that floor's normal or else zero."""
    end, up = 0.0, ZERO
    for row in range(len(floors)):
        if ends[row] >= end and is_behind(piece.body, floors[row : row + 1], ZERO, flush, slack):
            end, up = ends[row], load(floors, row)
    return end, up


@inline
def _slides_until(surface: Surface, floors: Floors, ends: Doubles, flush: float) -> float:
    """For how long a surface goes on from a floor."""
    end = 0.0
    for row in range(len(floors)):
        if slides_on(floors[row : row + 1], surface.normal, surface.depth, flush):
            end = greater(end, ends[row])
    return end
