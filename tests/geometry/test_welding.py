"""Meshes with cracks, T-junctions and shared faces, uploaded with `weld`."""

from itertools import product

import numpy as np
import pytest
from oracle.meshes import block, flipped, joined, torus, unwelded

import hitgrid

from .couples import turns
from .test_containment import BODIES, MODEL, SPECK, any_winding

FAR = np.array([700.3, -1000.7, 300.1])


def tiled_block(rng, low, high, cuts=None):
    """Each face is a grid of its own. Unless `cuts` are given, every edge has T-junctions."""
    low, high = np.broadcast_to(low, 3), np.broadcast_to(high, 3)
    quads = []
    for axis, is_high in product(range(3), (0, 1)):
        u, v = (axis + 1) % 3, (axis + 2) % 3
        counts = rng.integers(1, 6, 3) if cuts is None else np.broadcast_to(cuts, 3)
        us, vs = (np.linspace(low[k], high[k], counts[k] + 1) for k in (u, v))
        for i, j in np.ndindex(counts[u], counts[v]):
            quad = np.full((4, 3), (low, high)[is_high][axis], float)
            quad[:, u], quad[:, v] = us[[i, i + 1, i + 1, i]], vs[[j, j, j + 1, j + 1]]
            quads.append(np.roll(quad if is_high else quad[::-1], rng.integers(2), axis=0))
    corners = np.arange(4 * len(quads)).reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]]
    return {"vertices": np.concatenate(quads), "triangles": corners.reshape(-1, 3)}


def placings(rng):
    """As it is, turned, and turned in single precision, near the origin and far from it."""
    turn = turns(rng, 1)[0]
    yield lambda points: points
    yield lambda points: points @ turn.T
    yield lambda points: (points @ turn.T).astype(np.float32)
    yield lambda points: (points @ turn.T + FAR).astype(np.float32)


def welded(mesh):
    world = hitgrid.World()
    info = world.put_mesh("model", **mesh, weld=True)
    world.update(upsert=[{"id": 0, "shape": MODEL}])
    return world, info


def held(mesh, place, points):
    world, info = welded(mesh | {"vertices": place(mesh["vertices"])})
    assert (info.closed, info.open_edges, info.triangles) == (True, 0, len(mesh["triangles"]))
    ids = np.arange(len(points)) + 1
    specks = {"shape": SPECK, "ids": ids, "positions": place(np.array(points, float)), "group": 1}
    world.update(spawn=[specks])
    return np.isin(ids, world.collisions().pairs)


def shuffled(mesh):
    return mesh | {"triangles": np.random.default_rng(0).permutation(mesh["triangles"])}


def two_sided(mesh):
    return joined(mesh, flipped(mesh))


@pytest.mark.parametrize("saved", [dict, unwelded, any_winding, shuffled, two_sided])
def test_a_box_with_t_junctions_is_solid(rng, saved):
    for place in placings(rng):
        mesh = saved(tiled_block(rng, -1, 1))
        plain = hitgrid.World().put_mesh("model", **mesh)
        assert not plain.closed
        assert plain.open_edges > 0
        points = rng.choice([-1.3, -0.9, -0.5, -1 / 3, 0, 0.2, 0.6, 1.1], (200, 3))
        assert np.array_equal(held(mesh, place, points), abs(points).max(axis=1) < 1)


def test_no_ray_slips_through_a_crack(rng):
    mesh = unwelded(torus())
    seams = mesh["vertices"][mesh["triangles"][:, :2]].mean(axis=1)
    mesh["vertices"] += rng.uniform(-1e-6, 1e-6, mesh["vertices"].shape)
    world, _ = welded(mesh)
    spine = seams * (1, 0, 1)
    spine *= 1.95 / np.linalg.norm(spine, axis=1, keepdims=True)
    hits = world.raycast(origins=spine, directions=seams - spine)
    np.testing.assert_allclose(hits.points, seams, atol=1e-5)
    under_seams = seams[abs(seams[:, 1]) > 0.2] * (1, 0.5, 1)
    assert held(mesh, np.asarray, under_seams).all()


def test_triangles_keep_their_numbers_and_their_winding(rng):
    mesh = tiled_block(rng, -1, 1)
    world, info = welded(mesh)
    corners = mesh["vertices"][mesh["triangles"]]
    for shares in rng.dirichlet([1, 1, 1], 5):
        aims = shares @ corners
        hits = world.raycast(origins=2 * aims, directions=-aims, backfaces=False)
        assert hits.triangles.tolist() == list(range(len(corners)))
    assert info.area == pytest.approx(24)
    read = world.get_mesh("model")
    assert np.array_equal(read.vertices, mesh["vertices"])
    assert np.array_equal(read.triangles, mesh["triangles"])


@pytest.mark.parametrize("offset", [0, FAR])
@pytest.mark.parametrize(("gap", "closed"), [(0.9e-6, True), (1.1e-6, False)])
def test_the_tolerance_is_a_millionth_of_the_diagonal(gap, closed, offset):
    mesh = unwelded(block(0, 1))
    a, b, c = mesh["vertices"][:3]
    mesh["vertices"][:3] += gap * np.sqrt(3) * np.cross(b - a, c - a)
    info = welded(mesh | {"vertices": mesh["vertices"] + offset})[1]
    assert info.closed == closed == (info.open_edges == 0)


def test_a_hole_stays_open_and_a_point_stays_a_point():
    box = block(0, 1)
    assert welded(box | {"triangles": box["triangles"][1:]})[1].open_edges == 3
    assert not welded(box | {"vertices": np.ones((8, 3))})[1].closed


@pytest.mark.parametrize("name", sorted(BODIES.keys() - {"open"}))
def test_sound_meshes_hold_what_they_did_unless_a_cavity_touches(rng, name):
    mesh, inside, outside = BODIES[name]
    if name == "cavity that shares an edge with a notch":
        inside, outside = [*inside, outside[0]], outside[1:]
    for place in placings(rng):
        assert held(mesh, place, inside + outside).tolist() == [
            point in inside for point in inside + outside
        ]


@pytest.mark.parametrize("saved", [dict, any_winding, shuffled])
@pytest.mark.parametrize("tiling", ["whole faces", "one lattice", "T-junctions"])
def test_a_box_within_another_is_a_cavity_only_if_it_touches_nowhere(rng, tiling, saved):
    spans = [(0, 1), (0, 2), (0, 3), (1, 2), (2, 3)]
    for low, high in [((1, 1, 1), (2, 2, 2)), *rng.choice(spans, (8, 3)).transpose(0, 2, 1)]:
        cuts = {"whole faces": (1, 1), "one lattice": (3, np.subtract(high, low))}
        outer, inner = cuts.get(tiling, (None, None))
        mesh = saved(joined(tiled_block(rng, 0, 3, outer), tiled_block(rng, low, high, inner)))
        points = np.indices((3, 3, 3)).reshape(3, -1).T + 0.5
        is_cavity = min(low) > 0 and max(high) < 3
        for place in placings(rng):
            empty = points[~held(mesh, place, points)]
            assert empty.tolist() == [[1.5, 1.5, 1.5]] * int(is_cavity), (low, high)


def test_a_crate_on_the_floor_of_a_cavity_is_solid(rng):
    mesh = joined(block(-3, 3), block(-2, 2), block((-1, -2, -1), (1, 0, 1)))
    for place in placings(rng):
        points = [(0, -1, 0), (0, 1, 0), (0, 2.5, 0)]
        assert held(mesh, place, points).tolist() == [True, False, True]


def test_edges_that_overlap_without_end_are_refused():
    line = np.arange(1200.0)[:, None] * (1, 0, 0)
    rows = np.arange(600)
    triangles = np.column_stack((rows, rows + 600, np.full(600, 1200)))
    world = hitgrid.World()
    with pytest.raises(hitgrid.InvalidInputError, match=r"weld: .* past the limit"):
        world.put_mesh("fan", vertices=[*line, (0, 9, 0)], triangles=triangles, weld=True)
    assert not world.meshes().meshes


def test_an_import_is_welded_or_not_whatever_came_before(rng):
    mesh, world = tiled_block(rng, -1, 1), hitgrid.World()
    rows = {"v": mesh["vertices"], "f": mesh["triangles"] + 1}
    file = "".join(f"{key} {x} {y} {z}\n" for key in rows for x, y, z in rows[key]).encode()
    for weld in (False, True, False):
        world.import_file(file, weld=weld)
        assert [info.closed for info in world.meshes().meshes] == [weld]
    world.import_file(file, prefix="solid/", weld=True)
    assert world.overlap(shape=SPECK).ids.tolist() == ["solid/part"]
    assert world.put_mesh("whole", file=file, weld=True).closed
