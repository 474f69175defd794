"""Every pairing of shapes, in thousands of seeded poses."""

from dataclasses import replace
from itertools import combinations_with_replacement

import fcl
import numpy as np
import pytest
from oracle.meshes import DART, DART_HALVES, STOCK, skin
from oracle.solids import distance, place

from .couples import (
    CONVEX,
    SHAPES,
    SQUARE_TURNS,
    THIN,
    Couples,
    assert_small,
    bases,
    scattered,
    telling_normals,
    turns,
)

POSES = 2000
MARGINS = 0, 1e-4, 0.3
TO_Z = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])  # FCL's shapes run along Z


def pairings(names):
    return pytest.mark.parametrize(
        "names", list(combinations_with_replacement(names, 2)), ids="-".join
    )


def assert_pairs_follow(couples, depths):
    for margin, touching in zip(MARGINS, couples.touching(*MARGINS), strict=True):
        wrong = (touching != (-depths <= margin)) & (abs(depths + margin) > 2e-8)
        assert not wrong.any(), (margin, np.flatnonzero(wrong), depths[wrong])


def check_convex(rng, couples):
    _, normals, depths = couples.proven_contacts()
    assert_small(depths - couples.least_overlaps(rng, normals), 1e-6, "a shorter way out")
    assert_pairs_follow(couples, depths)
    return normals, depths


@pairings(CONVEX)
def test_convex_contacts(rng, names):
    couples = scattered(rng, names, POSES)
    normals, depths = check_convex(rng, couples)
    assert 0.2 < (depths > 0).mean() < 0.8
    further = couples.at(couples.offsets + normals * (depths + 1e-6)[:, None])
    assert not further.touching(0)[0].any()
    short = couples.at(couples.offsets + normals * (depths - 1e-6)[:, None])
    assert short.touching(0)[0][depths > 1e-6].all()


@pytest.mark.parametrize("thin", THIN)
@pytest.mark.parametrize("other", CONVEX | THIN)
def test_hulls_without_volume(rng, thin, other):
    check_convex(rng, scattered(rng, (thin, other), 200))


def test_points_in_a_cylinder(rng):
    """A point leaves no slack above rounding, and the caps put many corners in one plane."""
    scattered(rng, ("point", "cylinder"), 20_000).proven_contacts()


@pairings([*CONVEX, "plate", "line"])
def test_aligned_and_concentric_poses(rng, names):
    count = 200
    linears = tuple(
        rng.choice(SQUARE_TURNS, count) * rng.choice([1, 1, 0.5], (count, 1, 1)) for _ in "ab"
    )
    offsets = rng.integers(-5, 6, (count, 3)) / 4 * rng.integers(2, size=(count, 3))
    offsets += rng.normal(size=(count, 3)) * rng.choice([0, 0, 1e-13, 1e-9, 1e-5], (count, 1))
    common = np.where(rng.random((count, 1, 1)) < 0.5, np.eye(3), turns(rng, count))
    couples = Couples(tuple(SHAPES[name] for name in names), tuple(common @ m for m in linears))
    check_convex(rng, couples.at((common @ offsets[..., None])[..., 0]))


@pytest.mark.parametrize("other", [*CONVEX, "mesh"])
def test_a_mesh_is_as_far_as_the_nearer_of_its_convex_halves(rng, other):
    couples = scattered(rng, ("mesh", other), POSES)
    halves = [{"type": "hull", "points": points} for points in DART_HALVES]
    others = halves if other == "mesh" else [SHAPES[other]]
    parts = [replace(couples, shapes=(a, b)) for a in halves for b in others]
    expected = np.max([part.proven_contacts()[2] for part in parts], axis=0)
    assert_pairs_follow(couples, expected)
    points, _, depths = couples.contacts()
    assert_small(np.minimum(depths, 0) - np.minimum(expected, 0), 1e-8, "gap")
    assert depths.max() < 6
    assert abs(points).max() < 6


@pairings(SHAPES)
@pytest.mark.parametrize(("size", "origin"), [(1, 0), (1e6, 0), (1, 1e7)])
def test_touching_counts_and_a_hair_of_a_gap_does_not(rng, names, size, origin):
    count = 200
    linears = size * bases(rng, count), bases(rng, count)
    couples = Couples(tuple(SHAPES[name] for name in names), linears, size=size, origin=origin)
    normals, is_apart = telling_normals(rng, couples), np.arange(count) % 2 == 1
    hair = 1e-9 * size + 8 * np.spacing(float(origin))
    touching = couples.facing(normals, is_apart * hair).touching(0)[0]
    assert not touching[is_apart].any(), np.flatnonzero(touching & is_apart)
    assert touching[~is_apart].all(), np.flatnonzero(~touching & ~is_apart)


@pairings(CONVEX)
def test_a_speck_against_a_giant(rng, names):
    count = 100
    linears = 1e6 * bases(rng, count), bases(rng, count)
    couples = Couples(tuple(SHAPES[name] for name in names), linears, size=1e6)
    gaps = rng.choice([-0.1, 0.01, 1], count)
    couples = couples.facing(telling_normals(rng, couples), gaps)
    depths = couples.proven_contacts()[2]
    assert_small((depths + gaps)[gaps > 0], 1e-5, "gap")
    assert (depths <= 1e-5 - gaps).all()


def peer_shape(shape):
    match shape["type"]:
        case "sphere":
            return fcl.Sphere(shape["radius"])
        case "box":
            return fcl.Box(*2 * abs(shape["half_extents"] @ TO_Z))
        case "capsule":
            return fcl.Capsule(shape["radius"], 2 * shape["half_height"])
        case "cylinder":
            return fcl.Cylinder(shape["radius"], 2 * shape["half_height"])
    if shape["type"] == "hull":
        vertices, triangles = skin(shape["points"]).values()
        used, corners = np.unique(triangles, return_inverse=True)
        faces = np.insert(corners.reshape(-1, 3), 0, 3, axis=1)
        return fcl.Convex(vertices[used] @ TO_Z, len(faces), faces.ravel())
    model = fcl.BVHModel()
    model.beginModel(len(DART["vertices"]), len(DART["triangles"]))
    model.addSubModel(DART["vertices"] @ TO_Z, DART["triangles"])
    model.endModel()
    return model


@pairings([*CONVEX, "mesh"])
def test_fcl_agrees(rng, names):
    couples = scattered(rng, names, POSES, (turns(rng, POSES), turns(rng, POSES)))
    a, b = (fcl.CollisionObject(peer_shape(shape)) for shape in couples.shapes)
    theirs = np.empty(POSES, bool)
    for row, (first, second) in enumerate(zip(*couples.linears, strict=True)):
        a.setTransform(fcl.Transform(first @ TO_Z))
        b.setTransform(fcl.Transform(second @ TO_Z, couples.offsets[row]))
        theirs[row] = fcl.collide(a, b)
    ours = couples.touching(0)[0]
    assert (ours != theirs).mean() < 0.05  # FCL decides only to about 1e-6
    for row in np.flatnonzero(ours != theirs):
        places = zip(
            couples.shapes, couples.linears, (np.zeros(3), couples.offsets[row]), strict=True
        )
        gap = distance(*(place(shape, linears[row], at, STOCK) for shape, linears, at in places))
        assert ours[row] == (gap < 5e-8), (row, gap)  # no gap was made below 1e-7
