"""`snap`: against brute force, and where rounding or a mesh's make-up could mislead."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from oracle import meshes
from oracle.features import Sighting, Wires
from oracle.model import Body
from oracle.views import View
from scipy.spatial.transform import Rotation

import hitgrid
from hitgrid.jit import Budget, OutOfTimeError
from hitgrid.world.queries import snapping

SEEDS = range(6)
BOTH = ["vertex", "edge"]
CUBE = {"type": "box", "half_extents": [1, 1, 1]}
_rng = np.random.default_rng(0)
_BLOCK = meshes.block(-0.7, 0.7)
MESHES = meshes.STOCK | {
    "ring": meshes.torus(0.8, 0.3, 14, 13),
    "soup": meshes.unwelded(_BLOCK),
    "fins": {
        "vertices": np.vstack([[[0, -1, 0], [0, 1, 0]], _rng.uniform(-1, 1, (3, 3))]),
        "triangles": np.array([[0, 1, 2], [0, 1, 3], [1, 0, 4]]),
    },
}
WIRES = {
    "cloud": {"vertices": _rng.uniform(-1, 1, (12, 3)), "radius": 0.2},
    "dust": {"vertices": _rng.uniform(-1, 1, (12, 3)), "radius": 0},
    "pipes": {
        "vertices": _rng.uniform(-1, 1, (5, 3)),
        "segments": [[0, 1], [1, 2], [3, 4]],
        "radius": 0.1,
    },
    "hairs": {
        "vertices": _rng.uniform(-1, 1, (4, 3)),
        "segments": [[0, 1], [1, 2], [1, 3]],
        "radius": 0,
    },
}
SHAPES = [
    {"type": "box", "half_extents": [0.9, 0.5, 0.7]},
    {"type": "hull", "points": _rng.normal(size=(12, 3)) * 0.6},
    {"type": "sphere", "radius": 0.7},
    {"type": "capsule", "radius": 0.3, "half_height": 0.8},
    {"type": "cylinder", "radius": 0.5, "half_height": 0.6},
    *({"type": "mesh", "mesh": name} for name in MESHES | WIRES),
]


def scattered(rng, origin):
    """A world with one object of each shape, and the solids of those that a pick sees."""
    world, solids = hitgrid.World(), {}
    for name, mesh in (MESHES | WIRES).items():
        world.put_mesh(name, **mesh)
    for key, shape in enumerate(SHAPES):
        matrix = np.eye(4)
        shear = np.eye(3) + rng.choice([0, 0.3]) * rng.normal(size=(3, 3))
        matrix[:3, :3] = Rotation.random(rng=rng).as_matrix() @ shear
        matrix[:3, 3] = origin + rng.uniform(-2, 2, 3)
        wires = WIRES.get(shape.get("mesh"))
        volume = "exact" if wires else rng.choice(["exact"] * 6 + ["hull", "aabb"]).item()
        fields = {"matrix": matrix.T.ravel(), "volume": volume, "pickable": rng.random() < 0.9}
        world.update(upsert=[{"id": key, "shape": shape} | fields])
        if wires and fields["pickable"]:
            pairs = wires.get("segments", [[at, at] for at in range(len(wires["vertices"]))])
            ends = wires["vertices"][pairs]
            solids[key] = Wires(matrix[:3, 3], matrix[:3, :3], ends, wires["radius"])
        elif fields["pickable"]:
            indexed = MESHES | {"soup": _BLOCK}  # the oracle judges by indices what is closed
            solids[key] = Body(shape, meshes=indexed).changed(**fields).solid
    return world, solids


def random_sighting(rng, solids, origin, lens):
    """The mouse is near a feature. The near plane, the far plane or others may cut the scene."""
    away = Rotation.random(rng=rng).apply([0, 0, 7])
    port = {"x": 5, "y": 9, "width": 120, "height": 90}
    port["origin"] = rng.choice(["top-left", "bottom-left"]).item()
    view = View(origin + away, origin, lens, rng.choice([0.1, 0.1, 6]), rng.choice([8, 50]), port)
    normals = rng.normal(size=(rng.choice([0, 0, 1, 2]), 3)) - away / 5
    options = {
        "radius": rng.uniform(2, 12),
        "crease_angle": rng.choice([1.0, 30, 30, 70]),
        "inside": rng.choice(["skip", "exit"]).item(),
        "backfaces": rng.random() < 0.7,
        "clip_planes": np.column_stack([normals, 1 - normals @ origin]).tolist(),
        "caps": rng.random() < 0.5,
    }
    if options["clip_planes"]:  # the oracle does not cut balls and capsules open
        solids = {key: s for key, s in solids.items() if not (isinstance(s, Wires) and s.radius)}
    sighting = Sighting(view, solids, None, **options)
    points = np.vstack([sighting.features(key)[0][:8] for key in solids])
    mouse = sighting.pixels(rng.choice(points)) + rng.normal(size=2) * 4
    mouse = np.clip(mouse, (5, 9), (125, 99))
    return replace(sighting, mouse=mouse), options


@pytest.mark.parametrize("lens", [{"fov_y": 45}, {"ortho_height": 6}], ids=str)
def test_snaps_agree_with_brute_force(lens):
    seen = Counter()
    for seed in SEEDS:
        rng = np.random.default_rng([seed, len(str(lens))])
        origin = rng.choice([0, 1e5]) * rng.normal(size=3)
        world, solids = scattered(rng, origin)
        for _ in range(8):
            sighting, options = random_sighting(rng, solids, origin, lens)
            view, (x, y) = sighting.view, sighting.mouse
            options |= {
                "camera": view.matrices if rng.random() < 0.5 else view.look_at,
                "viewport": view.viewport,
                "mouse": {"x": x, "y": y},
                "exclude": list(solids.keys() - sighting.solids.keys()),
            }
            found = {kind: world.pick(snap=[kind], **options).snap for kind in BOTH}
            assert world.pick(snap=BOTH, **options).snap == (found["vertex"] or found["edge"])
            for kind, snap in found.items():
                visible, every = sighting.least_gaps(kind)
                if snap is None:
                    assert visible == np.inf, (seed, kind)
                else:
                    assert sighting.gap_of(snap) <= min(visible, sighting.radius) + 1e-4, seed
                seen[kind, snap is not None, every < visible] += 1
    for kind in BOTH:  # it has had to pass over what is hidden
        assert seen[kind, True, True]
        assert seen[kind, True, False]


def snap_at(world, point, kinds=BOTH, away=(0, 0, 20), radius=5, **options):
    """Seen in parallel at 100 pixels a unit, with the mouse on a point."""
    snap = world.pick(
        camera={"position": np.add(point, away), "target": point, "ortho_height": 10},
        viewport={"width": 1000, "height": 1000},
        mouse={"x": 500, "y": 500},
        radius=radius,
        snap=kinds,
        **options,
    ).snap
    return snap and (snap.kind, snap.id, pytest.approx(snap.point, abs=1e-6))


def world_of(*objects, **mesh):
    world = hitgrid.World(history=4)
    if mesh:
        world.put_mesh("it", **mesh)
        objects = [{"shape": {"type": "mesh", "mesh": "it"}} | each for each in objects or [{}]]
    world.update(upsert=[{"id": key, "shape": CUBE} | each for key, each in enumerate(objects)])
    return world


def test_a_vertex_beats_a_nearer_edge_and_ties_go_to_the_front_then_to_the_lowest_id():
    world = world_of({"position": [2, 0, -3]}, {"position": [2, 0, 0]}, {})
    assert snap_at(world, (1, 0.97, 0)) == ("vertex", 1, (1, 1, 1))
    assert snap_at(world, (1, 0.97, 0), ["edge"]) == ("edge", 1, (1, 0.97, 1))
    assert snap_at(world, (1, 0.9, 0)) == ("edge", 1, (1, 0.9, 1))
    assert snap_at(world, (1, 0.9, 0), ["vertex"]) is None


@pytest.mark.parametrize("shape", [CUBE, {"type": "hull", "points": _BLOCK["vertices"] / 0.7}])
def test_flat_faces_have_no_diagonals(shape):
    world = world_of({"shape": shape})
    assert snap_at(world, (0, 0, 0), crease_angle=0, radius=32) is None
    assert snap_at(world, (1, 0, 0), crease_angle=89.99) == ("edge", 0, (1, 0, 1))
    assert snap_at(world, (1, 0, 0), crease_angle=90) is None


def test_hulls_with_no_volume():
    square = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0.5, 0.5, 0]]
    for count, middle in ((5, ("edge", 0, (0.5, 0, 0))), (2, ("edge", 0, (0.5, 0, 0))), (1, None)):
        world = world_of({"shape": {"type": "hull", "points": square[:count]}})
        assert snap_at(world, (0.01, 0.01, 0)) == ("vertex", 0, (0, 0, 0))
        assert snap_at(world, (0.5, 0.01, 0)) == middle
        assert snap_at(world, (0.5, 0.5, 0)) is None


SHEET = np.array([[0, 0, 0], [2, 0, 0], [1, 1, 0], [1, 0, 0], [1, -1, 0]], float)
T_JUNCTION = [[0, 1, 2], [0, 4, 3], [3, 4, 1]]


@pytest.mark.parametrize(
    ("triangles", "weld", "is_smooth"),
    [
        ([[0, 1, 2], [0, 1, 4]], False, True),
        ([[0, 1, 2], [1, 0, 2], [0, 1, 4], [1, 0, 4], [0, 0, 1]], False, True),
        (T_JUNCTION, False, False),
        (T_JUNCTION, True, True),
        ([*T_JUNCTION, [0, 3, 1]], False, True),
    ],
    ids=["wound both ways", "two-sided", "cracked", "welded", "sealed by a sliver"],
)
def test_seams_of_a_flat_sheet(triangles, weld, is_smooth):
    world = world_of(vertices=SHEET, triangles=triangles, weld=weld)
    assert snap_at(world, (0.5, 0.01, 0)) == (None if is_smooth else ("edge", 0, (0.5, 0, 0)))
    assert snap_at(world, (1, 0.01, 0), ["vertex"]) is None
    assert snap_at(world, (0.5, 0.5, 0)) == ("edge", 0, (0.5, 0.5, 0))


def test_creases_are_angles_in_the_world():
    ridge = np.repeat(-0.1 * abs(np.arange(21) - 10), 21)  # it turns by 11 degrees
    land = {"heights": ridge, "size": [21, 21], "spacing": [1, 1]}
    world = world_of({}, {"position": [0, 0, 50], "scale": [1, 3, 1]}, heightfield=land)
    above = {"away": (0, 20, 1)}
    assert snap_at(world, (10, 0, 7), **above) is None
    assert snap_at(world, (10, 0, 7), crease_angle=11, **above) == ("edge", 0, (10, 0, 7))
    assert snap_at(world, (10, 0, 57), **above) == ("edge", 1, (10, 0, 57))
    assert snap_at(world, (10, 0, 50), **above) == ("vertex", 1, (10, 0, 50))


def test_lines_have_no_vertex_where_they_run_straight_on():
    vertices = [[0, 0, 0], [1, 0, 0], [2, 0, 0], [2, 0, 0], [2, 1, 1]]
    world = world_of(vertices=vertices, segments=[[0, 1], [1, 2], [3, 4]], radius=0.3)
    assert snap_at(world, (1, 0.01, 0)) == ("edge", 0, (1, 0, 0))
    assert snap_at(world, (2, 0.01, 0)) == ("vertex", 0, (2, 0, 0))


@pytest.mark.parametrize("mesh", [{}, meshes.block(-1, 1)], ids=["boxes", "meshes"])
def test_a_flush_neighbour_hides_nothing_but_a_thin_cover_does(mesh):
    floor = {"position": [0, -2 + 1e-6, 0], "scale": [9, 1, 9]}
    world = world_of({}, floor, **mesh)
    for away in ((0, 0, 20), (3, 0.1, 20), (9, 9, 9)):
        assert snap_at(world, (1, -1, 1), away=away) == ("vertex", 0, (1, -1, 1))
    world.update(patch=[{"id": 1, "position": [0, 0, 1.001], "scale": [9, 9, 1e-4]}])
    assert snap_at(world, (1, -1, 1)) is None


@pytest.mark.parametrize("mesh", [{}, meshes.block(-1, 1)], ids=["boxes", "meshes"])
def test_an_edge_is_taken_where_it_comes_out_from_behind_others(mesh):
    panels = [{"position": [x, 1, 3], "scale": [0.05, 1, 0.1]} for x in (-0.1, 0, 0.1)]
    world = world_of({}, *panels, **mesh)
    world.update(
        upsert=[{"id": 9, "shape": {"type": "sphere", "radius": 0.3}, "position": [0, 1, 5]}]
    )
    assert snap_at(world, (0.01, 1, 0), radius=30) == ("edge", 0, (0.3, 1, 1))
    assert snap_at(world, (0.01, 1, 0), radius=28) is None


def test_the_past_is_snapped_to_though_its_mesh_has_gone():
    world = world_of(**meshes.torus(2, 0.5, 20, 4))
    world.tick()
    tick = world.tick(update={"patch": [{"id": 0, "position": [4, 0, 0]}]}).tick
    world.tick(update={"remove": [0]})
    world.delete_mesh("it")
    for _ in range(2):
        world.tick()
    assert snap_at(world, (6.5, 0, 0)) is None
    assert snap_at(world, (6.5, 0, 0), at_tick=tick) == ("vertex", 0, (6.5, 0, 0))
    assert snap_at(world, (3.5, 0, 0), at_tick=tick - 0.75) == ("vertex", 0, (3.5, 0, 0))


def test_nothing_is_snapped_to_with_picking_off():
    world = world_of({})
    world.configure(picking_enabled=False)
    assert snap_at(world, (1, 1, 1)) is None


def test_a_table_is_not_built_in_a_brief_try():
    world = world_of(**meshes.torus(2, 0.5, 21, 4))
    assert snap_at(world, (50, 0, 0)) is None
    with pytest.raises(OutOfTimeError):
        Budget(is_brief=True).run(snap_at, world, (2.5, 0, 0))
    found = "vertex", 0, (2.5, 0, 0)
    assert snap_at(world, (2.5, 0, 0)) == found
    assert Budget(is_brief=True).run(snap_at, world, (2.5, 0, 0)) == found


_PLAN = {
    "camera": {"position": [-1, 0, 9], "target": [-1, 0, 0], "ortho_height": 4},
    "viewport": {"width": 400, "height": 400},
    "snap": ["vertex"],
}


@pytest.mark.parametrize("segments", [[[0, 1], [1, 2]], [[1, 2], [0, 1]]])
def test_an_elbow_does_not_hide_the_foot_of_its_riser(segments):
    world, vertices = hitgrid.World(), [[-0.5, -0.3, -3], [0, 0, 0], [0.05, 0.03, -3]]
    world.put_mesh("pipe", vertices=vertices, segments=segments, radius=0.1)
    world.update(upsert=[{"id": 1, "shape": {"type": "mesh", "mesh": "pipe"}}])
    assert world.pick(**_PLAN, mouse={"x": 305.5, "y": 197}, radius=2).snap.point == (
        0.05,
        0.03,
        -3,
    )


def test_many_new_hulls_take_few_searches(monkeypatch):
    world, rng, searches = hitgrid.World(), np.random.default_rng(0), []
    hulls = [{"type": "hull", "points": rng.normal(0, 0.01, (4, 3))} for _ in range(40)]
    world.update(
        upsert=[{"id": at, "shape": hull, "position": [0, 0, -at]} for at, hull in enumerate(hulls)]
    )
    search = snapping.snap_one
    monkeypatch.setattr(snapping, "snap_one", lambda *given: searches.append(1) or search(*given))
    assert world.pick(**_PLAN, mouse={"x": 310, "y": 200}, radius=20, crease_angle=180).snap is None
    assert len(searches) == 2


def test_a_snap_is_the_same_before_its_mesh_has_a_table(monkeypatch):
    world, heights = hitgrid.World(), np.random.default_rng(3).uniform(0, 0.2, 400)
    world.put_mesh(
        "land", heightfield={"heights": heights, "size": [20, 20], "spacing": [0.1, 0.1]}
    )
    land = {"id": 1, "shape": {"type": "mesh", "mesh": "land"}, "rotation": [1, 0, 0, 1]}
    world.update(upsert=[land])
    click = _PLAN | {"mouse": {"x": 333, "y": 277}, "radius": 9}
    with monkeypatch.context() as patched:
        patched.setattr(snapping, "_SECONDS_ON_TABLES", 0.0)
        without = world.pick(**click).snap
    assert without is not None
    assert [world.pick(**click).snap for _ in range(2)] == [without, without]
