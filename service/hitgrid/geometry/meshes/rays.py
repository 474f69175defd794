"""A ray against a mesh, in the mesh's own coordinates.

The triangle test is the watertight one of Woop, Benthin and Wald (2013): neighbours compute the
same number, with opposite signs, for the edge that they share, so no ray slips between them.
"""

import math

import numpy as np

from hitgrid.arrays import Array, Singles
from hitgrid.geometry.bodies import model_at, points_in
from hitgrid.geometry.convex.rays import hits, settled, through_capsule, through_sphere
from hitgrid.geometry.convex.simplex import triangle_normal
from hitgrid.geometry.meshes.bvh import corners_of, faces_in
from hitgrid.geometry.meshes.bvh8 import MOST_WAITING, ROOT, faces_of, nearest_last, nodes_in
from hitgrid.geometry.meshes.pieces import frame_along
from hitgrid.geometry.vectors import (
    IDENTITY,
    ZERO,
    Basis,
    Vec,
    along,
    apply,
    apply_transposed,
    as_vec,
    dot,
    greater,
    largest,
    length,
    lesser,
    longest_axis,
    rates,
    smallest,
    sub,
    times,
)
from hitgrid.jit import (
    WIDTH,
    Lanes,
    bits_of,
    count_bits,
    flagged_first,
    inline,
    lanes_at,
    linked,
    metered,
    prefetch,
    put_lanes,
    routine,
    scratch,
    unsigned,
    where,
    wide,
)

_new_parts = scratch(np.int64, MOST_WAITING)
_new_times = scratch(np.float64, MOST_WAITING)


@inline
def _ray_frame(direction: Vec) -> Basis:
    """Takes an offset from the ray's start to two distances across the ray, and a time along it."""
    z = longest_axis(direction)
    x, y = (z + 1) % 3, (z + 2) % 3
    return (
        along(IDENTITY[x], IDENTITY[z], -direction[x] / direction[z]),
        along(IDENTITY[y], IDENTITY[z], -direction[y] / direction[z]),
        times(IDENTITY[z], 1 / direction[z]),
    )


@inline
def _side(p: Vec, q: Vec) -> float:
    return p[0] * q[1] - p[1] * q[0]


@inline
def _span(p: Vec, q: Vec) -> float:
    return abs(p[0] - q[0]) + abs(p[1] - q[1])


@inline
def _time_on_triangle(a: Vec, b: Vec, c: Vec, slack: float) -> tuple[float, bool]:
    """When the ray meets a triangle in its frame, and whether it sees the triangle edge on."""
    sides = _side(b, c), _side(c, a), _side(a, b)
    doubt = 2 * slack * (_span(a, b) + _span(b, c) + slack)
    if smallest(sides) < -doubt and largest(sides) > doubt:
        return math.inf, False
    area = sides[0] + sides[1] + sides[2]
    edge_on = abs(area) <= 4 * doubt
    if smallest(sides) <= doubt and largest(sides) >= -doubt:
        first, last = _times_on_rim(a, b, c, slack)
        if first <= last:
            return greater(first, 0.0) if last >= 0 else math.inf, edge_on
        if (smallest(sides) < 0 < largest(sides)) or area == 0 or not _around_ray(a, b, c):
            return math.inf, edge_on
    time = a[2] + (sides[1] * (b[2] - a[2]) + sides[2] * (c[2] - a[2])) / area
    return time + 0.0 if time >= 0 else math.inf, edge_on


@inline
def _around_ray(a: Vec, b: Vec, c: Vec) -> bool:
    xs, ys = (a[0], b[0], c[0]), (a[1], b[1], c[1])
    return smallest(xs) <= 0 <= largest(xs) and smallest(ys) <= 0 <= largest(ys)


@routine
def _times_on_rim(a: Vec, b: Vec, c: Vec, slack: float) -> tuple[float, float]:
    """The first and last time that the ray is on an edge. This is what lets a grazing ray hit."""
    first, last = math.inf, -math.inf
    for _ in range(3):
        # In a fixed order, so that both triangles on an edge get the same time, and tie.
        p, q = (a, b) if a < b else (b, a)
        edge = sub(q, p)
        share = -(p[0] * edge[0] + p[1] * edge[1]) / (edge[0] ** 2 + edge[1] ** 2)
        point = a if _span(a, ZERO) <= slack else along(p, edge, share)
        if _span(a, ZERO) <= slack or (0 < share < 1 and _span(point, ZERO) <= slack):
            first, last = lesser(first, point[2]), greater(last, point[2])
        a, b, c = b, c, a
    return first, last


@inline
def _slab(
    child_bounds: Singles, axis: int, start: Vec, rate: Vec, spare: float
) -> tuple[Lanes, Lanes]:
    """When the ray enters and leaves each child's box along one axis."""
    backwards = 3 * (rate[axis] < 0)
    near = lanes_at(child_bounds, (axis + backwards) * WIDTH)
    far = lanes_at(child_bounds, (axis + 3 - backwards) * WIDTH)
    lead = math.copysign(spare, rate[axis])
    return (near - (start[axis] + lead)) * rate[axis], (far - (start[axis] - lead)) * rate[axis]


@inline
def _entries(
    child_bounds: Singles, start: Vec, rate: Vec, spare: float, reach: float
) -> tuple[Lanes, Lanes]:
    """When the ray enters each child's box, and whether it does."""
    enter, leave = _slab(child_bounds, 0, start, rate, spare)
    for axis in (1, 2):
        also_enter, also_leave = _slab(child_bounds, axis, start, rate, spare)
        enter = where(enter < also_enter, also_enter, enter)
        leave = where(also_leave < leave, also_leave, leave)
    enter = where(enter < 0.0, 0.0, enter)
    return enter, (enter <= leave) & (enter <= reach)


@inline
def _fetch(nodes: Array, faces: Array, part: int) -> None:
    if part < 0:
        prefetch(faces, faces_of(part)[0])
    else:
        for line in range(0, 8 * WIDTH, 16):
            prefetch(nodes[unsigned(part)]["child_bounds"], line)


@inline
def _comes_first(time: float, number: int, best: float, best_number: int) -> bool:
    return time < best or (time == best and not 0 <= best_number < number)


@linked
def _cast_at_round(
    address: int, row: int, start: Vec, direction: Vec, slack: float, exits: bool
) -> tuple[float, Vec]:
    """The time and the normal at a ball or a capsule. With no radius it has no normal."""
    model, frame = model_at(address), IDENTITY
    p, q, _ = corners_of(faces_in(model["faces"])[row], points_in(model["vertices"]))
    radius, spine = model["radius"], sub(q, p)
    if spine == ZERO:
        chord = through_sphere(sub(start, p), direction, radius, slack)
    else:
        frame, size = frame_along(spine), (radius, length(spine) / 2, radius)
        point = apply_transposed(frame, along(sub(start, p), spine, -0.5))
        chord = through_capsule(point, apply_transposed(frame, direction), size, slack)
    enter, leave = settled(chord)
    if not hits(chord) or (leave if exits else enter) < 0:
        return math.inf, ZERO
    time, normal = (enter, chord.enter_normal) if enter >= 0 else (leave, chord.leave_normal)
    return time + 0.0, apply(frame, normal) if radius > 0 else ZERO


@linked
def cast_at_mesh(
    address: int, start: Vec, direction: Vec, reach: float, slack: float, backfaces: bool
) -> tuple[float, Vec, int]:
    """The time, the normal and the number of the first face within reach.

    The back of a ball or a capsule is where a ray that starts in it leaves it.
    """
    model = model_at(address)
    nodes, faces = nodes_in(model["nodes"]), faces_in(model["faces"])
    vertices, frame, rate = points_in(model["vertices"]), _ray_frame(direction), rates(direction)
    from_centre = sub(start, as_vec(model["centre"]))
    waiting, entries, count = _new_parts(), _new_times(), 1
    waiting[0], entries[0] = ROOT, 0.0
    best, normal, number = lesser(reach, 1e300), ZERO, -1
    work = 0
    while count:
        count, work = count - 1, metered(work, 40)
        part = waiting[unsigned(count)]
        if entries[unsigned(count)] > best:
            continue
        if part >= 0:
            node = nodes[unsigned(part)]
            enter, met = _entries(node["child_bounds"], from_centre, rate, 4 * slack, best)
            put_lanes(waiting, count, flagged_first(met, lanes_at(node["parts"], 0)))
            put_lanes(entries, count, flagged_first(met, enter))
            first, count = count, count + count_bits(bits_of(met))
            if count > first + 1:
                nearest_last(waiting, entries, first, count)
                for at in range(first, count - 1):
                    _fetch(nodes, faces, waiting[unsigned(at)])
            continue
        first, stop = faces_of(part)
        if model["face_corners"] < 3:
            for row in range(first, stop):
                time, outward = _cast_at_round(address, row, start, direction, slack, backfaces)
                if _comes_first(time, faces[row]["number"], best, number):
                    best, normal, number = time, outward, wide(faces[row]["number"])
            continue
        for row in range(first, stop):
            a, b, c = corners_of(faces[unsigned(row)], vertices)
            time, edge_on = _time_on_triangle(
                apply_transposed(frame, sub(a, start)),
                apply_transposed(frame, sub(b, start)),
                apply_transposed(frame, sub(c, start)),
                slack,
            )
            if _comes_first(time, faces[row]["number"], best, number):
                outward = triangle_normal(a, b, c)
                if backfaces or edge_on or dot(outward, direction) < 0:
                    best, normal, number = time, outward, wide(faces[row]["number"])
    return best if number >= 0 else math.inf, normal, number
