"""Casts a run of rays down an `ObjectTree`: neighbours in fans of eight, and the rest in a stream.

The scene is plain and uncut. The hits' columns are also the rays' state: see `begin_hits`.
"""

import math
from typing import Annotated, Any

import numpy as np

from hitgrid.arrays import Array, Integers, Rows
from hitgrid.domains.filters import is_in_group, sees
from hitgrid.domains.hit_lists import beats
from hitgrid.domains.object_trees import ObjectTree, slot_in
from hitgrid.domains.outlooks import Outlook, Questions, outlook_of
from hitgrid.domains.ray_columns import FirstHits, Rays, begin_hits, finish_hits, origin_at
from hitgrid.domains.scene import Scene, scene_at
from hitgrid.geometry.bodies import body_at, model_at
from hitgrid.geometry.meshes.ray_fans import cast_fan_at_mesh
from hitgrid.geometry.meshes.ray_streams import (
    AT_ONCE,
    CAST,
    WALK,
    Casts,
    begin_cast,
    begin_walk,
    end_walk,
    finish_casts,
    walk_into,
    walk_on,
)
from hitgrid.geometry.meshes.rays import offset_in, triangle_at
from hitgrid.geometry.meshes.slabs import (
    end_fan,
    fan_of,
    new_fan_table,
    new_stack,
    open_node_to_fan,
    pop,
    start_stack,
    suits_a_fan,
)
from hitgrid.geometry.meshes.watertight import NO_RANK
from hitgrid.geometry.queries.ray import NO_TRIANGLE, Ray, cast_at, has_triangles, local_ray
from hitgrid.geometry.vectors import (
    EPSILON,
    ZERO,
    Basis,
    Vec,
    apply_transposed,
    as_basis,
    as_vec,
    dot,
    load,
    max_abs,
    store,
    store_basis,
    sub,
)
from hitgrid.jit import (
    WIDTH,
    Struct,
    bits_of,
    inline,
    kernel,
    lanes_at,
    linked,
    metered,
    put_lanes,
    scratch,
    unsigned,
    vectors_at,
)

_NARROW = math.cos(0.25)  # between a fan's first ray and any other
_RUNNER = np.dtype(
    [("row", "i8"), ("part", "i8"), ("to_local", "f8", (3, 3)), ("walk", WALK)], align=True
)
"""A ray of the stream, and the part of the tree that it has come to."""
_new_times, _new_ranks = scratch(np.float64, WIDTH), scratch(np.int64, WIDTH)
_new_list = scratch(np.int64, AT_ONCE + 1)


class Stream(Struct):
    """One thread's room for the rays that are under way."""

    runners: Annotated[Array, Rows(_RUNNER)]
    casts: Casts
    rows: Integers  # of those that wait

    @classmethod
    def with_room(cls, rays: int) -> "Stream":
        return cls(np.empty(AT_ONCE, _RUNNER), np.empty(AT_ONCE, CAST), np.empty(rays, np.int64))


@kernel
def cast_run(
    questions: Questions,
    tree: ObjectTree,
    rays: Rays,
    run: tuple[int, int],
    stream: Stream,
    out_hits: FirstHits,
) -> None:
    """`run` is the first row, and the one after the last."""
    begin_hits(rays, run[0], run[1], out_hits)
    waiting = work = 0
    for first in range(run[0], run[1], WIDTH):
        work = metered(work, 500)
        if first + WIDTH <= run[1] and _is_fan(questions, tree, rays, first, out_hits):
            _cast_fan(outlook_of(questions, first), tree, rays, first, out_hits)
            continue
        for row in range(first, min(first + WIDTH, run[1])):
            stream.rows[waiting], waiting = row, waiting + 1
    if waiting:
        _cast_stream(questions, tree, rays, stream, waiting, out_hits)
    finish_hits(rays, run[0], run[1], out_hits)


@inline
def _is_fan(
    questions: Questions, tree: ObjectTree, rays: Rays, first: int, hits: FirstHits
) -> bool:
    origin = origin_at(rays, first)
    unlike = bits_of(dot(vectors_at(hits.points, first), load(hits.points, first)) < _NARROW)
    if len(rays.origins) > 1:
        x, y, z = vectors_at(rays.origins, first)
        unlike |= bits_of((x != origin[0]) | (y != origin[1]) | (z != origin[2]))
    if len(questions.groups) > 1:
        unlike |= bits_of(lanes_at(questions.groups, first) != questions.groups[first])
    return not unlike and suits_a_fan(sub(origin, tree.centre), tree.half)


@inline
def _slack(tree: ObjectTree, offset: Vec) -> float:
    """What `local_ray` allows for the distance. An object's box has room for the rest."""
    return 32 * EPSILON * (max_abs(offset) + max_abs(tree.half))


@inline
def _is_seen(outlook: Outlook, slot: int) -> bool:
    bodies = outlook.scene.bodies
    return sees(outlook.query_filter, slot, bodies, slot) and not is_in_group(
        bodies, slot, outlook.group
    )


@inline
def _offer(
    scene: Scene, slot: int, hit: tuple[float, Vec, int], row: int, out_hits: FirstHits
) -> None:
    """A hit that is no farther than the row's best."""
    (distance, normal, triangle), at = hit, unsigned(row)
    if beats(slot, distance, out_hits.slots[at], out_hits.distances[at], scene.keys):
        out_hits.slots[at], out_hits.distances[at], out_hits.triangles[at] = (
            slot,
            distance,
            triangle,
        )
        store(out_hits.normals, row, normal)


@inline
def _triangle(address: int, to_local: Basis, rank: int) -> tuple[Vec, int]:
    """Its normal in the world, and its number."""
    normal, number = triangle_at(address, rank)
    return apply_transposed(to_local, normal), number


@inline
def _try_alone(scene: Scene, slot: int, rays: Rays, row: int, out_hits: FirstHits) -> None:
    ray = Ray(origin_at(rays, row), load(out_hits.points, row), rays.exits, rays.backfaces)
    reach = out_hits.distances[unsigned(row)]
    distance, normal, triangle = cast_at(scene.bodies, slot, ray, reach)
    if distance <= reach and distance < math.inf:
        _offer(scene, slot, (distance, normal, triangle), row, out_hits)


@inline
def _cast_fan(
    outlook: Outlook, tree: ObjectTree, rays: Rays, first: int, out_hits: FirstHits
) -> None:
    offset, stack = sub(origin_at(rays, first), tree.centre), new_stack()
    directions = vectors_at(out_hits.points, first)
    fan = fan_of(offset, directions, tree.half, _slack(tree, offset), new_fan_table())
    last, depth = end_fan(fan, lanes_at(out_hits.distances, first)), start_stack(stack)
    opened = work = 0
    while True:
        part, depth = pop(tree.nodes, stack, depth, last)
        if not depth:
            return
        work = metered(work, 100)
        if part >= 0:
            depth, opened = (
                open_node_to_fan(tree.nodes, part, fan, opened, stack, depth),
                opened + 1,
            )
            continue
        slot = slot_in(tree, part)
        if _is_seen(outlook, slot):
            scene = outlook.scene
            if not (
                has_triangles(scene.bodies, slot) and _try_fan(scene, slot, rays, first, out_hits)
            ):
                for row in range(first, first + WIDTH):
                    _try_alone(scene, slot, rays, row, out_hits)
            last = end_fan(fan, lanes_at(out_hits.distances, first))


@linked
def _try_fan(scene: Scene, slot: int, rays: Rays, first: int, out_hits: FirstHits) -> bool:
    """Cast at a mesh of triangles, unless it is too far off. Returns whether it did."""
    body = body_at(scene.bodies, slot, origin_at(rays, first))
    to_local, start, directions, slack = local_ray(body, vectors_at(out_hits.points, first))
    model, reaches = model_at(body.model), lanes_at(out_hits.distances, first)
    if not suits_a_fan(offset_in(model, start), as_vec(model["half"])):
        return False
    best, best_ranks = cast_fan_at_mesh(
        body.model, start, directions, reaches, slack, rays.backfaces
    )
    if bits_of(best_ranks != NO_RANK):
        times, ranks = _new_times(), _new_ranks()
        put_lanes(times, 0, best)
        put_lanes(ranks, 0, best_ranks)
        rank, normal, number = NO_RANK, ZERO, NO_TRIANGLE
        for lane in range(WIDTH):
            if ranks[lane] != NO_RANK:
                if ranks[lane] != rank:  # neighbours mostly hit the same triangle
                    rank = ranks[lane]
                    normal, number = _triangle(body.model, to_local, rank)
                _offer(scene, slot, (times[lane], normal, number), first + lane, out_hits)
    return True


@linked
def _cast_stream(
    questions: Questions,
    tree: ObjectTree,
    rays: Rays,
    stream: Stream,
    count: int,
    out_hits: FirstHits,
) -> int:
    """In each round, every runner goes on to its next object, and then all try theirs."""
    running, idle, casting = _new_list(), _new_list(), _new_list()
    scene, runners, active, resting, work = scene_at(questions.scene), stream.runners, 0, AT_ONCE, 0
    for at in range(AT_ONCE):
        idle[at] = at
    waiting = stream.rows[:count]
    while active or len(waiting):
        while resting and len(waiting):
            running[active] = idle[resting - 1]
            _start(runners[running[active]], tree, rays, waiting[0], out_hits)
            active, resting, waiting = active + 1, resting - 1, waiting[1:]
        active, resting = _run_to_objects(tree, runners, running, active, idle, resting, out_hits)
        casts, work = 0, metered(work, 200 * active)
        for at in running[:active]:
            runner = runners[unsigned(at)]
            slot, row = slot_in(tree, runner["part"]), runner["row"]
            if not _is_seen(outlook_of(questions, row), slot):
                continue
            if has_triangles(scene.bodies, slot):
                _aim(scene, slot, rays, runner, out_hits, stream.casts[casts])
                casting[casts], casts = at, casts + 1
            else:
                _try_alone(scene, slot, rays, row, out_hits)
        finish_casts(stream.casts[:casts], rays.backfaces)
        for at in range(casts):
            cast, runner = stream.casts[at], runners[unsigned(casting[at])]
            if cast["rank"] != NO_RANK:
                to_local = as_basis(runner["to_local"])
                normal, number = _triangle(cast["model"], to_local, cast["rank"])
                hit = cast["time"], normal, number
                _offer(scene, slot_in(tree, runner["part"]), hit, runner["row"], out_hits)
    return 0


@inline
def _start(out_runner: Any, tree: ObjectTree, rays: Rays, row: int, hits: FirstHits) -> None:
    offset, out_runner["row"] = sub(origin_at(rays, row), tree.centre), row
    begin_walk(out_runner["walk"], offset, load(hits.points, row), tree.half, _slack(tree, offset))


@inline
def _run_to_objects(
    tree: ObjectTree,
    runners: Array,
    running: Integers,
    active: int,
    idle: Integers,
    resting: int,
    hits: FirstHits,
) -> tuple[int, int]:
    """A node of each in turn. Those with no object left go idle. Returns both lists' lengths."""
    at_nodes, inner, active, work = _new_list(), active, 0, 0
    for place, at in enumerate(running[:inner]):
        runner, at_nodes[place] = runners[unsigned(at)], at
        end_walk(runner["walk"], hits.distances[unsigned(runner["row"])])
    while inner:
        walking, inner, work = inner, 0, metered(work, 20 * inner)
        for at in at_nodes[:walking]:
            runner = runners[unsigned(at)]
            runner["part"] = part = walk_on(runner["walk"], tree.nodes)
            is_done = runner["walk"]["depth"] == 0
            at_nodes[unsigned(inner)] = running[unsigned(active)] = idle[unsigned(resting)] = at
            inner, active = inner + (part >= 0) - is_done, active + (part < 0)
            resting += is_done
        for at in at_nodes[:inner]:
            runner = runners[unsigned(at)]
            walk_into(runner["walk"], tree.nodes, runner["part"])
    return active, resting


@inline
def _aim(scene: Scene, slot: int, rays: Rays, runner: Any, hits: FirstHits, out_cast: Any) -> None:
    row = runner["row"]
    body = body_at(scene.bodies, slot, origin_at(rays, row))
    to_local, start, direction, slack = local_ray(body, load(hits.points, row))
    begin_cast(out_cast, body.model, start, direction, hits.distances[unsigned(row)], slack)
    store_basis(runner["to_local"], to_local)
