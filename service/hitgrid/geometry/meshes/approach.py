"""Where a mesh's surface comes closest to another body, by branch and bound.

Pairs of parts wait on a stack, each with a lower bound on its distance. The likeliest pair is taken
first, so the first two pieces reached give a good upper bound. Their normal is kept as an axis:
beside those of `enclosures.py`, it rules out most of what is left, and all that merely ties.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Array
from hitgrid.geometry.bodies import MESH, TRIANGLE, Body, height, model_at
from hitgrid.geometry.convex.contacts import Contact, girth
from hitgrid.geometry.convex.enclosures import Enclosure, enclosure_of, projected, projected_lanes
from hitgrid.geometry.convex.gjk import measure
from hitgrid.geometry.meshes.bvh8 import (
    CROWN,
    MOST_WAITING,
    all_corners,
    corners_at,
    faces_of,
    nodes_in,
)
from hitgrid.geometry.meshes.pieces import piece_at
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    add,
    along,
    apply,
    apply_transposed,
    centre_and_half,
    dot,
    greater,
    half_width,
    largest,
    length,
    lengths,
    max_abs,
    neg,
    square,
    sub,
)
from hitgrid.jit import WIDTH, Lanes, inline, linked, metered, put_lanes, scratch, unsigned, wide

# A part is a child of a node, as `WIDTH * row + lane`, or, inverted and so negative, a piece.
_WHOLE, _WHOLE_MESH = -1, WIDTH * CROWN
LEAST_LENGTH = 1e-150  # added to an axis's, whose square may have been rounded to nothing
_BY_CENTRES = 1 / 64  # how much the distance of centres counts in the order, for boxes that meet
_new_parts = scratch(np.int64, 2, 2 * MOST_WAITING)
_new_bounds = scratch(np.float64, 2, 2 * MOST_WAITING)
_new_lanes = scratch(np.float64, 6, WIDTH)


class Waiting(NamedTuple):
    """A stack of pairs of parts, as seen by the side that is being split."""

    own: Array
    other: Array
    bounds: Array
    guesses: Array  # at the distance, squared: the least is on top


@inline
def across(a: Body, b: Body, reach: float, precision: float) -> Contact:
    """Between convex bodies, unless that is beyond `reach`. If they meet, both hold the point."""
    gap, radii = measure(a, b, reach, precision), a.radius + b.radius
    cores = greater(gap.least, 0.0)
    way = a.radius + (cores - radii) / 2 if cores >= radii else a.radius * cores / radii
    return Contact(along(gap.point, gap.normal, way), gap.normal, radii - cores)


@linked
def closest_approach(a: Body, b: Body, reach: float, slack: float) -> Contact:
    """Where two surfaces come closest. The depth is minus infinity if that is out of reach.

    At least one is a mesh's. It stops at the first two pieces that touch, with a point of both.
    """
    best, limit = Contact(ZERO, ZERO, -math.inf), reach + slack
    whole_a, whole_b = enclosure_of(a), enclosure_of(b)
    scales_a, scales_b = lengths(a.basis), lengths(b.basis)
    rounding = 1e-14 * (max_abs(whole_a.centre) + max_abs(whole_b.centre) + girth(a) + girth(b))
    parts, bounds, depth, work = _new_parts(), _new_bounds(), 1, 0
    parts[0, 0] = _WHOLE_MESH if a.form == MESH else _WHOLE
    parts[1, 0] = _WHOLE_MESH if b.form == MESH else _WHOLE
    bounds[0, 0] = -math.inf
    while depth:
        depth, work = depth - 1, metered(work, 150)
        if bounds[0, depth] > limit + rounding:
            continue
        part_a, part_b = parts[0, depth], parts[1, depth]
        splits_a = part_b < 0 or (
            part_a >= 0
            and dot(_node_box(a, part_a)[1], scales_a) >= dot(_node_box(b, part_b)[1], scales_b)
        )
        mesh, whole, part = (a, whole_a, part_a) if splits_a else (b, whole_b, part_b)
        body, box, other = (b, whole_b, part_b) if splits_a else (a, whole_a, part_a)
        side, below = 0 if splits_a else 1, _below(mesh, part)
        waiting = Waiting(parts[side], parts[1 - side], bounds[0], bounds[1])
        if other >= 0:
            middle, half = _node_box(body, other)
            box = Enclosure(
                add(box.centre, apply(box.basis, middle)), box.basis, box.duals, half, 0.0
            )
        elif body.form == MESH:
            body = piece_at(body, ~other)
            box = enclosure_of(body)
        axis = neg(best.normal) if splits_a else best.normal  # towards the side that is split
        if below >= 0:
            children = nodes_in(model_at(mesh.model)["nodes"])[unsigned(below)]["child_bounds"]
            found = _bound_children(children, whole, box, axis, _new_lanes())
            depth = _push_children(waiting, depth, found, WIDTH * below, other, limit + rounding)
            continue
        first, stop = faces_of(below)
        for face in range(first, stop):
            if other >= 0:
                waiting.own[depth], waiting.other[depth] = ~face, other
                waiting.bounds[depth] = waiting.bounds[depth - (face > first)]
                depth += 1
                continue
            piece, work = piece_at(mesh, face), metered(work, 100)
            if _is_beyond(piece, body, box, axis, limit):
                continue
            own, far = (piece, body) if splits_a else (body, piece)
            contact = across(own, far, limit, slack / 4)
            if -contact.depth <= limit:
                best, limit = contact, -contact.depth - slack / 8
                if -contact.depth <= slack:
                    return best
                axis = neg(best.normal) if splits_a else best.normal
    return best


@inline
def _node_box(mesh: Body, part: int) -> tuple[Vec, Vec]:
    node = nodes_in(model_at(mesh.model)["nodes"])[unsigned(part // WIDTH)]
    low, high = corners_at(node["child_bounds"], part % WIDTH)
    return centre_and_half(low, high)


@inline
def _below(mesh: Body, part: int) -> int:
    node = nodes_in(model_at(mesh.model)["nodes"])[unsigned(part // WIDTH)]
    return wide(node["parts"][unsigned(part % WIDTH)])


@inline
def _gap_on(axis: Lanes, line: Lanes, own: Enclosure, halves: Lanes, other: Enclosure) -> Lanes:
    """Between the shadows of boxes whose centres are `line` apart, times the axis's length."""
    widths = half_width(own.basis, halves, axis) + half_width(other.basis, other.half, axis)
    return dot(line, axis) - widths


@inline
def _bound_children(
    child_bounds: Array, whole: Enclosure, other: Enclosure, axis: Vec, out: Array
) -> tuple[Array, Array]:
    """For each child of a node, a bound and a guess. An absent child's are NaN."""
    low, high = all_corners(child_bounds)
    middles, halves = centre_and_half(low, high)
    line = add(sub(whole.centre, other.centre), apply(whole.basis, middles))
    start = projected_lanes(other, other.half, line)
    end = add(line, projected_lanes(whole, halves, sub(start, line)))
    there, back = sub(end, start), sub(end, projected_lanes(other, other.half, end))
    put_lanes(out[0], 0, _gap_on(axis, line, whole, halves, other))
    put_lanes(out[1], 0, square(back) + _BY_CENTRES * square(line))
    put_lanes(out[2], 0, _gap_on(there, line, whole, halves, other))
    put_lanes(out[3], 0, square(there))
    put_lanes(out[4], 0, _gap_on(back, line, whole, halves, other))
    put_lanes(out[5], 0, square(back))
    for lane in range(WIDTH):
        on_there = out[2, lane] / (math.sqrt(out[3, lane]) + LEAST_LENGTH)
        on_back = out[4, lane] / (math.sqrt(out[5, lane]) + LEAST_LENGTH)
        out[0, lane] = greater(greater(on_there, on_back), out[0, lane]) - other.radius
    return out[0], out[1]


@inline
def _push_children(
    waiting: Waiting, floor: int, found: tuple[Array, Array], first: int, other: int, limit: float
) -> int:
    """Those within the limit, by an insertion sort. Returns the stack's new depth."""
    (bounds, guesses), depth = found, floor
    for lane in range(WIDTH):
        if bounds[lane] <= limit:
            at = depth
            while at > floor and waiting.guesses[unsigned(at - 1)] < guesses[lane]:
                to, source = unsigned(at), unsigned(at - 1)
                waiting.own[to], waiting.bounds[to] = waiting.own[source], waiting.bounds[source]
                waiting.guesses[to], at = waiting.guesses[source], at - 1
            to = unsigned(at)
            waiting.own[to], waiting.bounds[to] = first + lane, bounds[lane]
            waiting.guesses[to], waiting.other[unsigned(depth)] = guesses[lane], other
            depth += 1
    return depth


@inline
def _reach_along(piece: Body, axis: Vec, size: float) -> float:
    """`height`, for an axis of any length, and with no call for a triangle."""
    if piece.form == TRIANGLE:
        return dot(piece.centre, axis) + largest(apply_transposed(piece.basis, axis))
    return height(piece, axis) + piece.radius * (size - 1)


@inline
def _parts_them(axis: Vec, piece: Body, other: Body, limit: float) -> bool:
    size = length(axis) + LEAST_LENGTH
    return -_reach_along(piece, neg(axis), size) - _reach_along(other, axis, size) > limit * size


@inline
def _is_beyond(piece: Body, other: Body, box: Enclosure, axis: Vec, limit: float) -> bool:
    """A quick yes for most pieces: on the best axis so far, or else on a guess at their own."""
    if _parts_them(axis, piece, other, limit):
        return True
    own = enclosure_of(piece)
    line = sub(own.centre, box.centre)
    start = projected(box, line)
    end = add(line, projected(own, sub(start, line)))
    return _parts_them(sub(end, start), piece, other, limit) or _parts_them(
        sub(end, projected(box, end)), piece, other, limit
    )
