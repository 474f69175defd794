"""A pick's `radius`: the objects whose outlines come nearest to the mouse."""

from hitgrid.domains.cones import NO_MORE, new_object_walk, next_object, objects_near
from hitgrid.domains.filters import NO_GROUP, filter_at
from hitgrid.domains.hit_lists import DISTANCE, Hit, HitRows, cut_back, put_hit
from hitgrid.domains.outlooks import UNSEEN, Outlook, sight_of
from hitgrid.domains.scene import scene_at
from hitgrid.geometry.bodies import bodies_at, body_at
from hitgrid.geometry.convex.halfspaces import Planes
from hitgrid.geometry.queries.ray import Ray
from hitgrid.geometry.screen.cones import GRAIN, Cone, cone_from, direction_through
from hitgrid.geometry.screen.outlines import Outline, Sides, nearest_outline
from hitgrid.geometry.vectors import ZERO, along, dot, unit
from hitgrid.jit import inline, kernel

_TILT = 1e-7


@kernel
def list_outlines(
    scene: int,
    query_filter: int,
    stage: int,
    fraction: float,
    cone_rows: Planes,
    backfaces: bool,
    radius: float,
    out_hits: HitRows,
) -> int:
    """Those that tie for the least gap, as a list of hits. Returns how many it wrote.

    Their points are offsets from the cone's origin, and their distances are along its direction.
    """
    outlook = Outlook(
        scene_at(scene), filter_at(query_filter), NO_GROUP, fraction, bodies_at(stage)
    )
    cone, sides = cone_from(cone_rows), Sides(backfaces, outlook.query_filter.section.caps)
    walk, keys = objects_near(outlook.scene, cone, new_object_walk()), outlook.scene.keys
    reach, count = radius + GRAIN / 2, 0
    while True:
        slot = next_object(walk, reach)
        if slot == NO_MORE:
            return cut_back(out_hits, count, keys)
        bodies, row = sight_of(outlook, slot)
        if row == UNSEEN:
            continue
        found = nearest_outline(cone, body_at(bodies, row, cone.origin), sides, reach)
        if found.spot.gap <= reach:
            reach, count = found.spot.gap, count * (found.spot.gap == reach)
            _put(out_hits, count, cone, slot, found)
            count = count + 1 if count + 1 < len(out_hits) else cut_back(out_hits, count + 1, keys)


@inline
def _put(out_hits: HitRows, row: int, cone: Cone, slot: int, found: Outline) -> None:
    way = direction_through(cone, found.spot.point)
    if found.normal != ZERO:  # a round outline's is square to the ray, and is to stay outwards
        way = along(way, unit(found.normal), -_TILT)
    ray = Ray(found.spot.point, way, False, True)
    put_hit(out_hits, row, Hit(slot, 0.0, found.normal, found.triangle), ray)
    out_hits[row, DISTANCE] = dot(ray.origin, cone.direction)
