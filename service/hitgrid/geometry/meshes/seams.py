"""Seams: where triangles, or flush objects, continue one surface.

By itself, a piece's contact may point off its edge and into a neighbour: a ghost edge. Such a
contact is given the normal of the surface instead. That is a face of the neighbour which bears the
shape, and which the piece is flush with.
"""

import math
from typing import NamedTuple

from hitgrid.geometry.bodies import (
    BOX,
    CYLINDER,
    HULL,
    MESH,
    OBB,
    TRIANGLE,
    Bodies,
    Body,
    height,
    local_bounds,
    model_at,
    moved,
    offset_at,
    planes_in,
    support,
)
from hitgrid.geometry.convex.contacts import convex_contact, girth
from hitgrid.geometry.convex.gjk import intersects_convex
from hitgrid.geometry.convex.obstacles import overlap_along
from hitgrid.geometry.meshes.descent import (
    advance,
    begin,
    new_stack,
    pieces,
)
from hitgrid.geometry.vectors import (
    IDENTITY,
    ZERO,
    Vec,
    apply_transposed,
    cross,
    dot,
    greater,
    inverse,
    largest,
    length,
    lengths,
    lesser,
    load,
    max_abs,
    neg,
    product,
    sub,
    times,
    unit,
)
from hitgrid.jit import inline, linked, routine

_FLUSH_OF_DIAGONAL, _FLUSH_OF_COORDINATE = 1e-5, 2.0**-22
MOST_FLUSH = 0.01  # of a shape's girth, however large the pieces and however far off they lie
_MOST_TILT = 0.01


class Surface(NamedTuple):
    """A plane that a shape meets."""

    normal: Vec  # zero if there is none
    depth: float  # how far the shape reaches behind it
    tilt: float  # how far the normal may be from the one that was meant, in radians


NO_SURFACE = Surface(ZERO, 0.0, 0.0)


@inline
def grain_at(bodies: Bodies, slot: int) -> float:
    """What single precision may have done to an object's coordinates."""
    reach = max_abs(offset_at(bodies, slot)) + largest(load(bodies.extent, slot))
    return _FLUSH_OF_COORDINATE * (max_abs(load(bodies.position, slot)) + reach)


@routine
def _diagonal(piece: Body) -> float:
    if piece.form == TRIANGLE:
        return greater(largest(lengths(piece.basis)), length(sub(piece.basis[1], piece.basis[2])))
    return 2 * length(product(local_bounds(piece)[1], lengths(piece.basis)))


@routine
def flush_of(piece: Body, shape: Body, grain: float) -> float:
    """The highest step at a piece's edge that is none to a shape. For a mesh, at any piece's."""
    return lesser(_FLUSH_OF_DIAGONAL * _diagonal(piece) + grain, MOST_FLUSH * girth(shape))


@routine
def tilt_of(piece: Body, flush: float) -> float:
    """How far such a step can turn the piece's faces."""
    width = _diagonal(piece)
    if piece.form == TRIANGLE:
        width = length(cross(piece.basis[1], piece.basis[2])) / width
    return lesser(2 * flush / width, _MOST_TILT)


@routine
def facing_normal(triangle: Body, shape: Body) -> Vec:
    """The normal on the side where more of the shape is."""
    normal = unit(cross(triangle.basis[1], triangle.basis[2]))
    is_ahead = overlap_along(triangle, shape, normal) <= overlap_along(triangle, shape, neg(normal))
    return normal if is_ahead else neg(normal)


@inline
def _face_count(piece: Body) -> int:
    if piece.form == HULL:
        return len(planes_in(model_at(piece.model)["planes"]))
    return 6 if piece.form in (BOX, OBB) else 2 if piece.form in (TRIANGLE, CYLINDER) else 0


@inline
def _face(piece: Body, face: int) -> tuple[Vec, float]:
    """The outward normal of one of a piece's flat faces, and how far along it that lies."""
    side = -1.0 if face % 2 else 1.0
    if piece.form == TRIANGLE:
        normal = times(unit(cross(piece.basis[1], piece.basis[2])), side)
        return normal, height(piece, normal)
    if piece.form == HULL:
        planes = planes_in(model_at(piece.model)["planes"])
        local, offset = load(planes, face), planes[face, 3]
    else:
        axis = 1 if piece.form == CYLINDER else face // 2
        local, offset = times(IDENTITY[axis], side), piece.size[axis]
    normal = apply_transposed(inverse(piece.basis), local)
    return unit(normal), offset / length(normal) + dot(unit(normal), piece.centre)


@linked
def surface_across(
    body: Body, shape: Body, piece: Body, normal: Vec, reach: float, grain: float, slack: float
) -> Surface:
    """The true surface, if a piece's normal towards a shape points into a neighbour in `body`.

    Neighbours count if they are within `reach` of the shape.
    """
    top, own_flush = height(piece, normal), flush_of(piece, shape, grain)
    descent, found = begin(body, shape, ZERO, new_stack()), NO_SURFACE
    farthest = reach + greater(own_flush, flush_of(body, shape, grain)) + slack
    while advance(descent, farthest, 1.0):
        neighbour, part = pieces(descent)
        flush = greater(own_flush, flush_of(neighbour, shape, grain)) + slack
        rises = height(neighbour, normal) > top + flush
        if rises and intersects_convex(neighbour, part, reach + flush, slack):
            surface, is_flush = _shared_surface(neighbour, shape, piece, reach, flush, slack)
            if is_flush:
                return surface
            found = surface if surface.normal != ZERO else found
    return found


@linked
def _shared_surface(
    neighbour: Body, shape: Body, piece: Body, reach: float, flush: float, slack: float
) -> tuple[Surface, bool]:
    """Also whether the two are flush, rather than the sides of a hollow crease."""
    best, is_flush, tilt = Surface(ZERO, math.inf, 0.0), False, tilt_of(neighbour, flush)
    for face in range(_face_count(neighbour)):
        up, level = _face(neighbour, face)
        depth = level + height(shape, neg(up))
        if not -reach - flush <= depth < lesser(best.depth, height(shape, up) - level + flush):
            continue
        top = support(piece, up)
        rise, step = dot(top, up) + piece.radius - level, flush
        if neighbour.form == TRIANGLE:  # a small one knows its plane only nearby
            beyond = length(sub(top, neighbour.centre)) - 2 * _diagonal(neighbour)
            step += tilt * greater(beyond, 0.0) / 4
        if rise < -step or (rise > step and piece.form != TRIANGLE):
            continue
        if not _bears(neighbour, shape, up, depth, flush, slack):
            continue
        if rise <= step:
            best, is_flush = Surface(up, depth, tilt), True
        elif depth >= -flush and not is_flush:
            # What is sunk into one side of a crease is at most root two as deep in the other.
            own = facing_normal(piece, shape)
            own_depth = overlap_along(piece, shape, own)
            if own_depth <= 1.5 * greater(depth, 0.0) + flush:
                best = Surface(own, own_depth, tilt_of(piece, flush))
    return (best if best.normal != ZERO else NO_SURFACE), is_flush


@inline
def _bears(piece: Body, shape: Body, up: Vec, depth: float, flush: float, slack: float) -> bool:
    """Whether the shape, pressed a little into a face, would not simply slip off the piece."""
    pressed = greater(depth, 0.0) + 8 * flush
    form = HULL if shape.form == MESH else shape.form
    hull = Body(form, shape.centre, shape.basis, shape.size, shape.radius, shape.model, True)
    sunk = moved(hull, times(up, depth - pressed))
    return convex_contact(piece, sunk, 0.0, slack).depth >= pressed / 4
