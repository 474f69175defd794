"""Seams: where triangles, or flush objects, continue one surface.

By itself, a piece's contact may point off its edge and into a neighbour: a ghost edge. Such a
contact is given the normal of the surface instead. That is a face of the neighbour which the piece
is flush with, and on which one of the two bears the shape.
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
    ball,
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
from hitgrid.geometry.meshes.descent import advance, begin, new_stack, pieces
from hitgrid.geometry.meshes.pieces import has_round_pieces
from hitgrid.geometry.vectors import (
    IDENTITY,
    ZERO,
    Vec,
    absolute,
    add,
    along,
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
_PRESS = 8  # times flush
# The share of its depth behind a face that a shape must be in a piece, to bear on it.
_SQUARELY, _OBLIQUELY = 0.95, 0.25


class Surface(NamedTuple):
    """A plane that a shape meets."""

    normal: Vec  # zero if there is none
    depth: float  # how far the shape reaches behind it
    tilt: float  # how far the normal may be from the one that was meant, in radians
    load: float  # how deeply and squarely the shape bears on it


NO_SURFACE = Surface(ZERO, 0.0, 0.0, -math.inf)


@inline
def grain_at(bodies: Bodies, slot: int) -> float:
    """What single precision may have done to an object's coordinates."""
    reach = max_abs(offset_at(bodies, slot)) + largest(load(bodies.extent, slot))
    return _FLUSH_OF_COORDINATE * (max_abs(load(bodies.position, slot)) + reach)


@inline
def grain_within(mesh: Body) -> float:
    """The same for a mesh's vertices alone. Where it is placed opens no seam between them."""
    centre, half = local_bounds(mesh)
    return _FLUSH_OF_COORDINATE * largest(product(add(absolute(centre), half), lengths(mesh.basis)))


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

    Neighbours count if they are within `reach` of the shape, or of its way off the piece.
    """
    if has_round_pieces(body):  # which have no flat faces to share
        return NO_SURFACE
    top, own_flush = height(piece, normal), flush_of(piece, shape, grain)
    descent, found = begin(body, shape, ZERO, new_stack()), NO_SURFACE
    near = reach + greater(top + height(shape, neg(normal)), 0.0)
    while advance(descent, near + greater(own_flush, flush_of(body, shape, grain)) + slack, 1.0):
        neighbour, part = pieces(descent)
        flush = greater(own_flush, flush_of(neighbour, shape, grain)) + slack
        rises = height(neighbour, normal) > top + slack + flush / 64
        if rises and intersects_convex(neighbour, part, near + flush, slack):
            least = found.load - _PRESS * flush + flush if found.load > 0 else -reach - flush
            found = firmer_of(found, _shared_surface(neighbour, shape, piece, least, flush, slack))
    return found


@inline
def continues(piece: Body, normal: Vec, level: float, flush: float) -> bool:
    """Whether a piece is flush with a known surface. Asking spares each a search of all others."""
    return normal != ZERO and abs(height(piece, normal) - level) <= flush


@inline
def firmer_of(surface: Surface, other: Surface) -> Surface:
    """A shape that is sunk among tiles also meets the sides between them, but less firmly."""
    return other if other.load > surface.load else surface


@linked
def _shared_surface(
    neighbour: Body, shape: Body, piece: Body, least: float, flush: float, slack: float
) -> Surface:
    """One that is at least so deep: where the two are flush, or form a hollow crease."""
    best, tilt = NO_SURFACE, tilt_of(neighbour, flush)
    for face in range(_face_count(neighbour)):
        up, level = _face(neighbour, face)
        depth = level + height(shape, neg(up))
        if not least <= depth <= height(shape, up) - level + flush:
            continue
        top = support(piece, up)
        rise, step = dot(top, up) + piece.radius - level, flush
        if neighbour.form == TRIANGLE:  # a small one knows its plane only nearby
            beyond = length(sub(top, neighbour.centre)) - 2 * _diagonal(neighbour)
            step += tilt * greater(beyond, 0.0) / 4
        pressed = greater(depth, 0.0) + _PRESS * flush
        sunk = _hull_of(moved(shape, times(up, depth - pressed)))
        if abs(rise) <= step:
            borne, share = _depth_in(neighbour, sunk, slack), _SQUARELY
            if _is_level_or_upright(piece, up):
                borne, share = greater(borne, _depth_in(piece, sunk, slack)), _OBLIQUELY
            if borne >= share * pressed or abs(depth) <= flush:
                best = firmer_of(best, Surface(up, depth, tilt, borne * borne / pressed))
        elif rise > 0 and piece.form == TRIANGLE and depth >= -flush:
            # What is sunk into one side of a crease is at most root two as deep in the other.
            own = facing_normal(piece, shape)
            own_depth = overlap_along(piece, shape, own)
            if (
                own_depth <= 1.5 * greater(depth, 0.0) + flush
                and _depth_in(neighbour, sunk, slack) >= _SQUARELY * pressed
                and _is_met_at(neighbour, piece, _hull_of(shape), flush, slack)
            ):
                deepest = greater(depth, _depth_in(piece, _hull_of(shape), slack))
                sunk_by = lesser(own_depth, deepest)  # the rest is only behind the piece's plane
                best = firmer_of(best, Surface(own, sunk_by, tilt_of(piece, flush), 0.0))
    return best


@inline
def _is_level_or_upright(piece: Body, up: Vec) -> bool:
    """A triangle that is neither is no part of a tile, but the other side of a ridge."""
    if piece.form != TRIANGLE:
        return True
    normal = unit(cross(piece.basis[1], piece.basis[2]))
    return lesser(abs(dot(normal, up)), length(cross(normal, up))) <= _MOST_TILT


@inline
def _is_met_at(neighbour: Body, piece: Body, shape: Body, flush: float, slack: float) -> bool:
    """Whether the shape meets the piece where that joins its neighbour."""
    point, normal, depth = convex_contact(piece, shape, math.inf, slack)
    return intersects_convex(neighbour, ball(along(point, normal, depth / 2), 0.0), flush, slack)


@inline
def _hull_of(body: Body) -> Body:
    form = HULL if body.form == MESH else body.form
    return Body(form, body.centre, body.basis, body.size, body.radius, body.model, True)


@inline
def _depth_in(piece: Body, shape: Body, slack: float) -> float:
    return greater(convex_contact(piece, shape, 0.0, slack).depth, 0.0)
