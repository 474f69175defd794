"""The viewer's own cutting, against closed forms and against trimesh."""

import numpy as np
import pytest
import trimesh
from oracle.forms import unit

from hitgrid.viewer import surfaces
from hitgrid.viewer.cutting import cap, cut_strokes, cut_surface, heights
from hitgrid.viewer.surfaces import Surface, joined

LEVEL = np.array([0.0, 0, -1, 0.25])


def surface_of(mesh):
    return Surface(np.array(mesh.vertices), np.array(mesh.faces))


def cube(size, at=(0, 0, 0)):
    return surface_of(trimesh.creation.box([size] * 3).apply_translation(at))


def area(surface):
    return trimesh.triangles.area(surface.vertices[surface.triangles]).sum()


def cap_area(surface, plane=LEVEL):
    return area(cap(cut_surface(surface, plane).outline, plane))


@pytest.mark.parametrize("seed", range(20))
def test_a_cut_ring_and_its_cap_close_again(seed):
    rng, ring = np.random.default_rng(seed), trimesh.creation.torus(2, 0.8, 12, 8)
    normal, offset = unit(rng.normal(size=3)), rng.uniform(-0.7, 0.7)
    plane = np.append(normal, offset)
    kept, outline = cut_surface(surface_of(ring), plane)
    theirs = trimesh.intersections.slice_faces_plane(
        ring.vertices, ring.faces, normal, -offset * normal
    )
    assert area(kept) == pytest.approx(area(Surface(*theirs[:2])))
    assert heights(kept.vertices[kept.triangles], plane).min() > -1e-12
    # The areas of a closed surface's faces, as vectors, add up to nothing.
    opening = trimesh.triangles.cross(kept.vertices[kept.triangles]).sum(axis=0) @ normal / 2
    assert area(cap(outline, plane)) == pytest.approx(opening)


def test_caps_of_cavities_overlaps_cracks_and_careless_winding():
    cavity = Surface(cube(1).vertices, cube(1).triangles[:, ::-1])
    assert cap_area(joined(cube(2), cavity)) == pytest.approx(3)
    assert cap_area(joined(cube(2), cube(2, (1, 1, 0)))) == pytest.approx(7)
    assert cap_area(surfaces.hull(surfaces.CUBE_CORNERS)) == pytest.approx(4)
    corners = cube(2).vertices[cube(2).triangles]
    cracked = surfaces.loose(corners + np.random.default_rng(0).normal(0, 1e-7, corners.shape))
    assert cap_area(cracked) == pytest.approx(4, abs=1e-4)


@pytest.mark.parametrize(("offset", "left"), [(-1.5, 0), (-1, 4), (1, 24), (2, 24)])
def test_a_plane_on_a_face_or_beside_the_solid(offset, left):
    plane = np.array([0.0, 0, -1, offset])
    assert area(cut_surface(cube(2), plane).kept) == pytest.approx(left)
    assert cap_area(cube(2), plane) == pytest.approx(4 * (offset == -1))


def test_points_and_segments_are_cut():
    up = np.array([0.0, 0, 1])
    segments = np.array([[0, 1], [1, -1], [2, 3], [-2, -3]])[..., None] * up
    assert cut_strokes(segments, LEVEL)[..., 2].tolist() == [[0, 0.25], [0.25, -1], [-2, -3]]
    assert cut_strokes(segments[:, :1], LEVEL)[..., 2].tolist() == [[0], [-2]]


def test_edges_are_borders_and_creases():
    assert len(surfaces.edges(surfaces.hull(surfaces.CUBE_CORNERS))) == 12
    assert len(surfaces.edges(surfaces.cylinder())) == 40
    assert len(surfaces.edges(Surface(np.eye(3), np.array([[0, 1, 2]])))) == 3
