"""Rays and picks through section planes: against the oracle, and by example."""

from collections import Counter

import numpy as np
import pytest
from oracle import queries
from oracle.meshes import block
from oracle.sections import first_hit
from scipy.spatial.transform import Rotation

import hitgrid

from .examples import VIEW, box, pick_centre, sphere, world_of
from .sections import EVERY_SHAPE, SectionPlay, clouds_and_their_pieces

DOWN = {"origins": [[0.1, 9, 0.2]], "directions": [[0, -1, 0]]}


def expected_hits(play, origin, direction, filters, **options):
    """Each is a distance, an id and whether it is a cap."""
    hits = []
    for key, body in queries.passing(play.twin.bodies, **filters).items():
        if hit := first_hit(body.solid, origin, direction, **options):
            hits.append((hit[0], key, hit[1]))
    return sorted(hits)


def loosely(hits):
    return [(pytest.approx(at, abs=1e-7), key, cap) for at, key, cap in hits]


@pytest.mark.parametrize("seed", range(2))
def test_rays_at_every_shape(seed):
    play, seen = SectionPlay(EVERY_SHAPE, seed), Counter()
    play.populate(24)
    for turn in range(8):
        origins, directions = play.rays(16)
        planes, filters = play.planes(), play.filters()
        options = {"caps": turn % 2 == 0, "backfaces": turn % 4 < 2}
        options["inside"] = "exit" if turn < 4 else "skip"
        request = {"origins": origins, "directions": directions, "clip_planes": planes}
        first = play.twin.world.raycast(**request, **options, **filters)
        hits = play.twin.world.raycast(**request, **options, **filters, max_hits=3).hits
        for ray, line in enumerate(zip(origins, directions, strict=True)):
            expected = expected_hits(play, *line, filters, planes=planes, **options)[:3]
            own = hits.rows == ray
            found = zip(hits.distances[own], hits.ids[own], hits.caps[own], strict=True)
            assert list(found) == loosely(expected)
            found = first.distances[ray], first.ids[ray], first.caps[ray]
            assert [found] == loosely(expected[:1] or [(np.inf, -1, 0)])
            seen.update(cap for _, _, cap in expected)
        is_cap = hits.caps == 1
        sines = np.cross(hits.normals[is_cap, None], np.array(planes)[:, :3])
        assert (abs(sines).max(axis=2).min(axis=1) < 1e-12).all()
        assert (hits.triangles[is_cap] == -1).all()
    assert min(seen[True], seen[False]) > 2


def test_picks_with_every_camera():
    play, seen = SectionPlay(EVERY_SHAPE, 5), Counter()
    play.populate(60)
    for turn in range(40):
        (view, camera), planes, filters = play.view(), play.planes(), play.filters()
        planes[0][3] = -view.target @ planes[0][:3]
        x, y = play.rng.normal((130, 85), 2)
        request = {"camera": camera, "viewport": view.viewport, "mouse": {"x": x, "y": y}}
        origin, direction, reach, offset = hitgrid.pick_ray(**request)
        line, caps = (np.array(origin), np.array(direction)), turn % 4 > 0
        hits = expected_hits(
            play, *line, filters | {"pickable_only": True}, planes=planes, caps=caps
        )
        expected = [(at + offset, *rest) for at, *rest in hits if at <= (reach or np.inf)]
        picked = play.twin.world.pick(
            **request, clip_planes=planes, caps=caps, max_hits=50, **filters
        )
        assert [(hit.distance, hit.id, hit.cap) for hit in picked.hits] == loosely(expected)
        assert picked.cap == (expected[0][2] if expected else None)
        seen.update((view.is_flat, cap) for _, _, cap in expected)
    assert len(seen) == 4


@pytest.mark.parametrize("caps", [False, True])
@pytest.mark.parametrize("inside", ["skip", "exit"])
def test_clouds_and_lines_are_cut_as_their_pieces_are(caps, inside):
    play = SectionPlay(EVERY_SHAPE, 6)
    whole, apart = clouds_and_their_pieces(play.rng)
    origins, directions = play.rng.normal(0, 3, (2, 2000, 3))
    request = {"origins": origins, "directions": directions, "caps": caps, "inside": inside}
    request["clip_planes"] = [[1, 2, 0, 1], [-1, 0, 1, 3]]
    found, expected = whole.raycast(**request), apart.raycast(**request)
    assert found.distances == pytest.approx(expected.distances)
    assert found.ids.tolist() == (expected.ids // 100).tolist()
    assert found.caps.tolist() == expected.caps.tolist()
    assert found.caps.any() == caps
    has_piece = (expected.ids >= 0) & (expected.caps == 0)
    assert found.triangles.tolist() == np.where(has_piece, expected.ids % 100, -1).tolist()


def cube_world(kind, **pose):
    world = hitgrid.World()
    world.put_mesh("cube", **block(-1, 1))
    land = {"heights": [1] * 4, "size": [2, 2], "spacing": [1, 1], "base": -1}
    world.put_mesh("land", heightfield=land)
    shape = box(1)["shape"] if kind == "box" else {"type": "mesh", "mesh": kind}
    world.update(upsert=[{"id": 1, "shape": shape} | pose])
    return world


@pytest.mark.parametrize("kind", ["box", "cube", "land"])
def test_a_cut_solid_shows_its_far_wall_or_its_cap(kind):
    def hit(height=9, **options):
        ray = DOWN | {"origins": [[0.1, height, 0.2]]}
        hits = cube_world(kind).raycast(**ray, clip_planes=[[0, -4, 0, 2]], **options)
        return hits.points[0, 1] if hits.ids[0] == 1 else None, hits.caps[0]

    assert hit() == hit(0.75) == (-1, 0)
    assert hit(backfaces=False) == (None, 0)
    assert hit(caps=True) == hit(0.75, caps=True) == (0.5, 1)
    assert hit(caps=True, max_distance=8) == (None, 0)


@pytest.mark.parametrize("kind", ["box", "cube"])
@pytest.mark.parametrize("away", [0, 1e7])
def test_a_face_in_a_plane_is_kept_and_is_no_cap(kind, away):
    rng = np.random.default_rng(0)
    for turn in Rotation.random(5, rng):
        centre, up = rng.normal(size=3) + away, turn.apply([0, 1, 0])
        world = cube_world(kind, position=centre, rotation=turn.as_quat())
        targets = centre + turn.apply(rng.uniform(-0.9, 0.9, (50, 3)) * (1, 0, 1) + (0, 1, 0))
        rays = {"origins": [centre + 7 * up], "directions": targets - centre - 7 * up}
        plane = np.array([*-up, up @ (centre + up)]) * 3
        for planes in ([plane], [-plane], [plane, -plane]):
            hits = world.raycast(**rays, clip_planes=np.array(planes), caps=True)
            assert hits.points == pytest.approx(targets, abs=1e-6)
            assert not hits.caps.any()


def test_the_near_plane_is_no_cap():
    world, camera = world_of(sphere(1, (0, 0, 5))), VIEW["camera"] | {"near": 5}
    click = VIEW | {"camera": camera, "mouse": {"x": 400, "y": 300}, "caps": True}
    assert world.pick(**click, clip_planes=[[0, 0, 1, -4.5]]).id is None
    assert world.pick(**click, clip_planes=[[0, 0, 1, -5.5]]).distance == 5.5


def test_the_lowest_id_wins_where_caps_overlap():
    world = world_of(sphere(3, (0, 0, 5), 3), box(2, (0, 0, 5)), sphere(4, (0, 0, 5)))
    picked = pick_centre(world, clip_planes=[[0.1, 0.2, 1, -5]], caps=True, max_hits=3)
    assert [(hit.id, hit.cap, hit.triangle) for hit in picked.hits] == [
        (n, True, None) for n in (2, 3, 4)
    ]
    assert pick_centre(world, clip_planes=[[0.1, 0.2, 1, -5]], caps=True).id == 2


def test_only_a_query_with_planes_speaks_of_caps():
    world, events = world_of(sphere(1, (0, 0, 5))), []
    assert pick_centre(world, caps=True).cap is world.raycast(**DOWN).caps is None
    assert pick_centre(world, clip_planes=[]).cap is False
    world.on_pick(events.append)
    pick_centre(world, clip_planes=[[0, 0, 1, -5]], caps=True, notify=True)
    assert [(event.id, event.cap, event.distance) for event in events] == [(1, True, 5)]
