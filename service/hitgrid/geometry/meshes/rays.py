"""One ray against a mesh, in the mesh's own coordinates."""

import math
from typing import Any

from hitgrid.geometry.bodies import model_at, points_in
from hitgrid.geometry.convex.rays import Chord, hits, settled, through_capsule, through_sphere
from hitgrid.geometry.meshes.bvh import corners_of, faces_in
from hitgrid.geometry.meshes.bvh8 import faces_of, nodes_in
from hitgrid.geometry.meshes.pieces import frame_along
from hitgrid.geometry.meshes.slabs import (
    last_entry,
    latest,
    new_stack,
    open_node,
    pop,
    slabs_of,
    start_stack,
)
from hitgrid.geometry.meshes.watertight import (
    NO_RANK,
    comes_first,
    normal_of,
    number_and_row,
    rank_of,
    ray_frame,
    time_on_triangle,
)
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    along,
    apply,
    apply_transposed,
    as_vec,
    length,
    lesser,
    load,
    sub,
)
from hitgrid.jit import inline, linked, metered, unsigned

FARTHEST = 1e300  # stands for no limit, where infinity stands for a miss


@inline
def offset_in(model: Any, point: Vec) -> Vec:
    """From the centre of a mesh, which its boxes are relative to."""
    return sub(point, as_vec(model["centre"]))


@linked
def _cast_at_round_leaf(
    address: int, part: int, start: Vec, direction: Vec, slack: float, exits: bool
) -> tuple[float, Vec, int]:
    """The first hit on a run of balls or capsules. With no radius it has no normal."""
    model = model_at(address)
    faces, vertices, radius = (
        faces_in(model["faces"]),
        points_in(model["vertices"]),
        model["radius"],
    )
    (first, stop), best, normal, best_rank = faces_of(part), math.inf, ZERO, NO_RANK
    for row in range(first, stop):
        if model["face_corners"] == 1:  # a cloud's face has the vertex in its own row
            chord = through_sphere(sub(start, load(vertices, row)), direction, radius, slack)
        else:
            p, q, _ = corners_of(faces[row], vertices)
            chord = _through_segment(sub(start, p), direction, sub(q, p), radius, slack)
        if not hits(chord):
            continue
        enter, leave = settled(chord)
        time, outward = (enter, chord.enter_normal) if enter >= 0 else (leave, chord.leave_normal)
        rank = rank_of(faces[row], row)
        if (leave if exits else enter) >= 0 and comes_first(time, rank, best, best_rank):
            best, normal, best_rank = time + 0.0, outward, rank
    return best, normal if radius > 0 else ZERO, best_rank


@inline
def _through_segment(point: Vec, direction: Vec, spine: Vec, radius: float, slack: float) -> Chord:
    """The capsule about a segment that starts at the origin."""
    frame, size = frame_along(spine), (radius, length(spine) / 2, radius)
    point = apply_transposed(frame, along(point, spine, -0.5))
    chord = through_capsule(point, apply_transposed(frame, direction), size, slack)
    normals = apply(frame, chord.enter_normal), apply(frame, chord.leave_normal)
    return Chord(chord.enter, chord.leave, *normals, chord.loose_enter, chord.loose_leave)


@linked
def nearest_face(
    address: int, start: Vec, direction: Vec, reach: float, slack: float, backfaces: bool
) -> tuple[float, Vec, int]:
    """The time and the rank of the first face within reach; between them, a round one's normal."""
    model, stack, frame = model_at(address), new_stack(), ray_frame(direction)
    nodes, faces = nodes_in(model["nodes"]), faces_in(model["faces"])
    slabs, clock = slabs_of(offset_in(model, start), direction, as_vec(model["half"]), slack)
    best, normal, best_rank = lesser(reach, FARTHEST), ZERO, NO_RANK
    until, depth, work = latest(clock, best), start_stack(stack), 0
    while True:
        part, depth = pop(nodes, stack, depth, last_entry(until))
        if not depth:
            return best, normal, best_rank
        work = metered(work, 40)
        if part >= 0:
            depth = open_node(nodes, part, slabs, until, stack, depth)
            continue
        if model["face_corners"] < 3:
            time, outward, rank = _cast_at_round_leaf(
                address, part, start, direction, slack, backfaces
            )
            if comes_first(time, rank, best, best_rank):
                best, normal, best_rank = time, outward, rank
        else:
            first, stop = faces_of(part)
            for row in range(first, stop):
                face = faces[unsigned(row)]
                corners = corners_of(face, points_in(model["vertices"]))
                time = time_on_triangle(corners, start, direction, frame, slack, backfaces)
                if comes_first(time, rank_of(face, row), best, best_rank):
                    best, best_rank = time, rank_of(face, row)
        until = latest(clock, best)


@inline
def triangle_at(address: int, rank: int) -> tuple[Vec, int]:
    """Its normal and its number."""
    model, (number, row) = model_at(address), number_and_row(rank)
    face = faces_in(model["faces"])[unsigned(row)]
    return normal_of(corners_of(face, points_in(model["vertices"]))), number


@inline
def cast_at_mesh(
    address: int, start: Vec, direction: Vec, reach: float, slack: float, backfaces: bool
) -> tuple[float, Vec, int]:
    """The time, the normal and the number of the first face within reach.

    The back of a ball or a capsule is where a ray that starts in it leaves it.
    """
    time, normal, rank = nearest_face(address, start, direction, reach, slack, backfaces)
    if rank == NO_RANK:
        return math.inf, ZERO, -1
    if model_at(address)["face_corners"] == 3:
        normal = triangle_at(address, rank)[0]
    return time, normal, number_and_row(rank)[0]
