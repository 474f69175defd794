"""A swept shape's floors: the surfaces that it touches at the start, and does not go into."""

import math
from typing import Annotated

import numpy as np

from hitgrid.arrays import Array, Rows, Slots
from hitgrid.geometry.bodies import (
    PROBE,
    TRIANGLE,
    Bodies,
    Body,
    ball,
    body_at,
    centre_from,
    height,
    local_bounds,
    support,
)
from hitgrid.geometry.convex.contacts import Contact, convex_contact, girth
from hitgrid.geometry.convex.obstacles import overlap_along, width_along
from hitgrid.geometry.convex.sinking import time_of_sinking
from hitgrid.geometry.convex.turning import Closeness, Mover, closeness_of
from hitgrid.geometry.meshes.descent import advance, begin, new_stack, pieces
from hitgrid.geometry.meshes.seams import (
    MOST_FLUSH,
    NO_SURFACE,
    Surface,
    continues,
    facing_normal,
    firmer_of,
    flush_of,
    grain_at,
    surface_across,
    tilt_of,
)
from hitgrid.geometry.motion import STILL, lever
from hitgrid.geometry.queries.time_of_impact import moving_slack
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    absolute,
    add,
    apply,
    cross,
    dot,
    greater,
    largest,
    length,
    lesser,
    load,
    neg,
    splat,
    spread,
    square,
    store,
    sub,
    times,
    unit,
)
from hitgrid.jit import inline, linked, metered, routine, scratch

LEVEL = 1e-7
"""The slope that counts as along any surface."""

_SUNK_OF_HEIGHT, _SUNK_OF_LENGTH = 0.025, 0.05
MOST_FLOORS = 16
_TILT_IF_SUNK, _MOST_CREEP = 1e-4, 0.025  # radians; and a share of the girth
_SAME_SLOPE = 0.05  # radians
_OFFSET, _DEPTH, _FLUSH, _LEEWAY, _TILT = range(3, 8)  # what follows the normal in a floor's row
Floors = Annotated[Array, Rows(np.float64, (8,))]
new_floors = scratch(np.float64, MOST_FLOORS, 8)


@inline
def goes_into(travel: Vec, normal: Vec, tilt: float) -> bool:
    return dot(travel, normal) < -(LEVEL + tilt) * length(travel)


@inline
def slack_for(probe: Bodies, bodies: Bodies, slot: int) -> float:
    """Rounding grows with the way to an object, however far the shape would go on."""
    way = centre_from(bodies, slot, load(probe.position, PROBE))
    return moving_slack(probe, PROBE, bodies, slot, way)


@inline
def _box_around(shape: Body, margin: float) -> tuple[Vec, Vec]:
    """The centre and half extents of upright bounds that meet all which is flush with a shape."""
    centre, half = local_bounds(shape)
    extent = add(spread(shape.basis, half), splat(margin + MOST_FLUSH * girth(shape)))
    return add(shape.centre, apply(shape.basis, centre)), extent


@inline
def _meets(bodies: Bodies, slot: int, origin: Vec, box: tuple[Vec, Vec], slack: float) -> bool:
    between = absolute(sub(centre_from(bodies, slot, origin), box[0]))
    return largest(sub(between, add(load(bodies.extent, slot), box[1]))) <= 4 * slack


@linked
def surface_met(
    probe: Bodies,
    bodies: Bodies,
    slots: Slots,
    shape: Body,
    piece: Body,
    contact: Contact,
    grain: float,
) -> Surface:
    """What a piece's contact with the shape stands for, once seams among some slots are closed."""
    origin, found, work = load(probe.position, PROBE), NO_SURFACE, 0
    box = _box_around(shape, greater(contact.depth, 0.0))
    for slot in slots:
        work, slack = metered(work, 20), slack_for(probe, bodies, slot)
        if _meets(bodies, slot, origin, box, slack):
            body, both = body_at(bodies, slot, origin), greater(grain, grain_at(bodies, slot))
            surface = surface_across(body, shape, piece, contact.normal, 0.0, both, slack)
            found = firmer_of(found, surface)
    flush = flush_of(piece, shape, grain)
    if found.normal == ZERO:
        found = Surface(contact.normal, contact.depth, tilt_of(piece, flush), 0.0)
    return without_creep(found, shape, flush)


@inline
def without_creep(surface: Surface, shape: Body, flush: float) -> Surface:
    """A slope that passes for rounding would let step after step sink in, so depth lessens it."""
    normal, depth, tilt, borne = surface
    if depth > 2 * flush:
        tilt = lesser(tilt, _TILT_IF_SUNK) if depth <= _MOST_CREEP * girth(shape) else 0.0
    return Surface(normal, depth, tilt, borne)


@linked
def find_floors(
    probe: Bodies, bodies: Bodies, slots: Slots, travel: Vec, turns: bool, out: Floors
) -> int:
    """List the floors that some slots give a probe, and count them.

    If it turns, its travel does not tell what it goes into, so every surface is listed. Those that
    it truly touches then come first, since an edge across a gap gives a slanted plane.
    """
    if not turns:
        return _add_floors(probe, bodies, slots, travel, travel, math.inf, out, 0)
    count = _add_floors(probe, bodies, slots, travel, ZERO, 0.0, out, 0)
    return _add_floors(probe, bodies, slots, travel, ZERO, math.inf, out, count)


@linked
def _add_floors(
    probe: Bodies,
    bodies: Bodies,
    slots: Slots,
    travel: Vec,
    pressing: Vec,
    widest_gap: float,
    out: Floors,
    count: int,
) -> int:
    origin = load(probe.position, PROBE)
    shape = body_at(probe, PROBE, origin)
    box, work, up, level = _box_around(shape, 0.0), 0, ZERO, 0.0
    for slot in slots:
        work, slack = metered(work, 20), slack_for(probe, bodies, slot)
        if not _meets(bodies, slot, origin, box, slack):
            continue
        body, grain = body_at(bodies, slot, origin), grain_at(bodies, slot)
        descent, reach = begin(body, shape, ZERO, new_stack()), flush_of(body, shape, grain) + slack
        while count < len(out) and advance(descent, reach, 1.0):
            piece, own = pieces(descent)
            flush = flush_of(piece, shape, grain)
            if is_behind(piece, out[:count], ZERO, flush, slack) or _lies_in(
                piece, up, level, flush
            ):
                continue
            contact = convex_contact(piece, own, flush + slack, slack)
            if contact.depth < -lesser(flush, widest_gap) - slack:
                continue
            up, depth, tilt, _ = surface_met(probe, bodies, slots, shape, piece, contact, grain)
            if piece.form == own.form == TRIANGLE:
                # A mesh cuts a floor only with its sides, which small triangles leave sideways.
                # Those that lie flat on it could leave it downwards.
                face = facing_normal(piece, shape)
                is_astray = depth > slack or _lies_in(piece, up, height(piece, up), flush)
                leeway = _leeway(shape, face, travel, slack)
                if is_astray and overlap_along(piece, shape, face) <= leeway:
                    up = up if goes_into(pressing, face, tilt) else face
            level = height(piece, up)
            if not goes_into(pressing, up, tilt):
                depth, leeway = overlap_along(piece, shape, up), _leeway(shape, up, travel, slack)
                store(out, count, up)
                out[count, _OFFSET], out[count, _DEPTH] = level, greater(depth, 0.0)
                out[count, _TILT] = tilt
                # The plane of a floor that the shape is deep in hides nothing.
                is_shallow = depth <= leeway
                out[count, _FLUSH], out[count, _LEEWAY] = flush, leeway if is_shallow else -math.inf
                count += is_shallow or not slides_on(out[:count], up, depth, flush)
    return count


@inline
def _lies_in(piece: Body, up: Vec, level: float, flush: float) -> bool:
    return continues(piece, up, level, flush) and continues(piece, neg(up), -level, flush)


@routine
def _leeway(shape: Body, up: Vec, travel: Vec, slack: float) -> float:
    """How far a shape may sink into a floor: little for one that is low, or thin as a pole."""
    ahead = up if travel == ZERO else unit(travel)
    tall, long = width_along(shape, up), width_along(shape, ahead)
    blur = slack + 1e-6 * greater(tall, long)  # all that a flat shape gets
    return greater(lesser(_SUNK_OF_HEIGHT * tall, _SUNK_OF_LENGTH * long), blur)


@linked
def time_on_floor(shape: Mover, floors: Floors, row: int, slack: float) -> float:
    """When a turning shape starts to sink into a floor's plane.

    A slide or a turn that is level, for all that is known of the plane, does not count.
    """
    (body, motion), up, tilt = shape, load(floors, row), LEVEL + floors[row, _TILT]
    slide, angle = length(motion.travel), length(motion.spin)
    slides_level = abs(dot(motion.travel, up)) <= tilt * slide
    turns_level = length(cross(motion.spin, up)) <= tilt * angle
    level_way = slides_level * slide + turns_level * angle * lever(body, motion)
    doubt = lesser(tilt * level_way, greater(floors[row, _LEEWAY], floors[row, _FLUSH]))
    near = Closeness(0.0, slack, closeness_of(body, body, 0.0, slack).graze + 2 * doubt)
    plane = Mover(ball(times(up, floors[row, _OFFSET]), 0.0), STILL)
    return time_of_sinking(plane, shape, up, 0.0, 1.0, near)


@routine
def is_behind(piece: Body, floors: Floors, way: Vec, flush: float, slack: float) -> bool:
    """Whether a piece that the shape meets after going `way` is behind the plane of a floor.

    A floor's slope is only known so well, which tells more the farther off a piece is. But however
    far that is, nothing rises out of a floor, nor the shape into one, by more than its leeway.
    """
    for row in range(len(floors)):
        normal, leeway = load(floors, row), floors[row, _LEEWAY]
        top, step = support(piece, normal), greater(flush, floors[row, _FLUSH])
        rise, sink = dot(top, normal) + piece.radius - floors[row, _OFFSET], -dot(way, normal)
        is_under = rise <= slack + lesser(step + LEVEL * length(top), leeway)
        if is_under and sink <= lesser(step + LEVEL * length(way), leeway):
            return True
    return False


@routine
def slides_on(floors: Floors, normal: Vec, depth: float, flush: float) -> bool:
    """Whether a surface that the shape is so deep in goes on from one of its floors."""
    for row in range(len(floors)):
        is_alike = square(sub(load(floors, row), normal)) <= _SAME_SLOPE**2
        if is_alike and depth <= floors[row, _DEPTH] + 2 * greater(flush, floors[row, _FLUSH]):
            return True
    return False
