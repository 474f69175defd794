"""Rays and nearest points, for each shape under any map."""

import numpy as np
import pytest
from oracle.forms import crossings, dot, norm, times, unit
from oracle.meshes import block, joined, skin, torus, unwelded
from oracle.solids import place

from .couples import (
    CONVEX,
    SHAPES,
    Couples,
    add,
    assert_small,
    bases,
    lattice,
    stocked_world,
    telling_normals,
)


def alone(shape, linear, position=(0, 0, 0), mesh=None):
    world = stocked_world()
    if mesh:
        world.put_mesh(shape["mesh"], **mesh)
    add(world, [1], shape, linear[None], position)
    return world


def mesh_alone(mesh, linear, position=(0, 0, 0)):
    return alone({"type": "mesh", "mesh": "model"}, linear, position, mesh)


def assert_same(distances, expected, slack):
    assert (np.isinf(distances) == np.isinf(expected)).all()
    hit = np.isfinite(expected)
    assert_small(distances[hit] - expected[hit], slack)


@pytest.mark.parametrize("inside", ["skip", "exit"])
@pytest.mark.parametrize("name", [*CONVEX, "plate"])
def test_rays_at_convex_shapes(rng, name, inside):
    for linear in bases(rng, 12):
        solid = place(SHAPES[name], linear, np.zeros(3))
        origins = rng.normal(size=(300, 3)) * rng.choice([0.3, 2, 1e3], (300, 1))
        directions = unit(rng.normal(0, 0.5, (300, 3)) - origins)
        hits = alone(SHAPES[name], linear).raycast(
            origins=origins, directions=directions, inside=inside
        )
        enter, leave = solid.span(origins, directions)
        at = np.where(enter >= 0, enter, leave if inside == "exit" else np.inf)
        assert_same(hits.distances, np.where((enter <= leave) & (leave >= 0), at, np.inf), 1e-8)
        hit = hits.ids == 1
        assert hit.any()
        assert (dot(hits.normals, directions)[hit] <= 0).all()
        outward = (hits.normals * np.where(enter >= 0, 1, -1)[:, None])[hit]
        assert_small(solid.support(outward) - dot(outward, hits.points[hit]), 1e-8, "normal")


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("back", [5, 3000])
def test_a_grazing_ray_hits_and_one_a_hair_beside_it_misses(rng, name, back):
    count = 200
    couples = Couples((SHAPES[name],) * 2, (bases(rng, count), bases(rng, count)))
    normals, solid = telling_normals(rng, couples), couples.solids[0]
    # Along one of the shape's own axes, where that is a tangent: down a side, or across a face.
    axes = unit(times(solid.axes, rng.choice(np.eye(3), count)))
    tangents = unit(np.cross(normals, rng.normal(size=(count, 3))))
    directions = np.where(abs(dot(axes, normals))[:, None] < 1e-16, axes, tangents)
    origins = solid.farthest(normals) - back * directions
    world, distances = stocked_world(), []
    for row in range(count):
        add(world, [1], SHAPES[name], couples.linears[0][row : row + 1], 0)
        starts = [origins[row], origins[row] + 1e-9 * normals[row]]
        distances.append(world.raycast(origins=starts, directions=[directions[row]] * 2).distances)
    grazing, beside = np.transpose(distances)
    assert_small(grazing - back, 5, "grazing")
    assert_small(np.maximum(grazing - back, 0), 1e-4, "beyond the tangent point")
    assert_small(solid.excess(origins + grazing[:, None] * directions), 1e-9, "off the surface")
    assert np.isinf(beside).all()


@pytest.mark.parametrize("backfaces", [True, False])
def test_rays_at_a_mesh(rng, backfaces):
    mesh = torus()
    for linear in bases(rng, 8):
        origins, directions = rng.normal(0, 1.5, (200, 3)), unit(rng.normal(size=(200, 3)))
        hits = mesh_alone(mesh, linear).raycast(
            origins=origins, directions=directions, backfaces=backfaces
        )
        to_local, corners = np.linalg.inv(linear).T, mesh["vertices"][mesh["triangles"]]
        table = crossings(corners, origins @ to_local, directions @ to_local, backfaces)
        assert_same(hits.distances, table.min(axis=1), 1e-10)
        assert (hits.triangles == np.where(hits.ids == 1, table.argmin(axis=1), -1)).all()


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize("centre", [0, 1e7])
def test_no_ray_slips_through_an_edge_or_a_vertex(rng, split, centre):
    mesh = skin(unit(rng.normal(size=(300, 3))))
    corners = mesh["vertices"][mesh["triangles"]]
    share = rng.choice([0, 0.5, 1e-15, 0.3], (len(corners), 1))
    targets = corners[:, 0] + share * (corners[:, 1] - corners[:, 0])
    for linear in bases(rng, 12):
        world = mesh_alone(unwelded(mesh) if split else mesh, linear, centre)
        for start in (0, 0.999999, 3):
            origins, aims = centre + start * targets @ linear.T, (1 - start) * targets @ linear.T
            hits = world.raycast(origins=origins, directions=aims)
            assert_small(hits.distances - norm(aims), 1e-12 + centre * 1e-14)


def test_ties_go_to_the_lower_triangle(rng):
    cubes = joined(*(block((x, y, 0), (x + 1, y + 1, 1)) for x in range(4) for y in range(4)))
    mesh = cubes | {"triangles": rng.permutation(np.tile(cubes["triangles"], (2, 1)))}
    targets = np.column_stack([np.indices((9, 9)).reshape(2, -1).T / 2, np.ones(81)])
    corners = mesh["vertices"][mesh["triangles"]]
    for slant in ([0.25, 0.5, 1], [1, -3, 7]):
        directions = -np.tile(slant, (81, 1))
        expected = crossings(corners, targets - directions, directions).argmin(axis=1)
        for linear in (np.eye(3), *bases(rng, 4)):
            origins = (targets - directions) @ linear.T
            hits = mesh_alone(mesh, linear).raycast(
                origins=origins, directions=directions @ linear.T
            )
            assert hits.triangles.tolist() == expected.tolist()


@pytest.mark.parametrize("name", SHAPES)
def test_nearest_points(rng, name):
    count = 150
    couples = Couples((SHAPES[name],) * 2, (bases(rng, count), bases(rng, count)))
    normals, solid = telling_normals(rng, couples), couples.solids[0]
    feet, gaps = solid.farthest(normals), rng.choice([0, 1e-7, 1e-3, 0.5, 4], count)
    world, homes = stocked_world(), lattice(count, 32)
    add(world, np.arange(count), SHAPES[name], couples.linears[0], homes)
    hits = [world.nearest(point=p).hits[0] for p in homes + feet + gaps[:, None] * normals]
    assert [hit.id for hit in hits] == list(range(count))
    assert_small([hit.distance for hit in hits] - gaps, 1e-10, "distance")
    assert_small(norm([hit.point for hit in hits] - homes - feet), 1e-6, "point")
