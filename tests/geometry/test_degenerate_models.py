"""Any valid points give a hull, and any valid mesh a model: a stored world builds them anew."""

import numpy as np
import pytest
from extremes import Extremes
from oracle.forms import blend_nearest_zero, norm, unit

from hitgrid.geometry.bounds import bounding_ball
from hitgrid.geometry.convex.hulls import convex_hull, oriented_box
from hitgrid.geometry.models import HullModel, TriangleMeshModel

pytestmark = pytest.mark.filterwarnings("error")
CLOUDS = 150


class Lens:
    """Shows some points at a size of about one, with the rounding that their coordinates have."""

    def __init__(self, points):
        self.origin, self.size = points[0], np.ptp(points, axis=0).max() or 1.0
        self.slack = 1e-11 + 16 * np.spacing(abs(points).max()) / self.size

    def __call__(self, points):
        return (points - self.origin) / self.size


def check_hull(points, rng):
    hull, lens = convex_hull(points), Lens(points)
    seen, ways = lens(points), unit(rng.normal(size=(50, 3)))
    assert {*map(tuple, hull.corners)} <= {*map(tuple, points)}
    assert ((seen @ ways.T).max(axis=0) - (lens(hull.corners) @ ways.T).max(axis=0)).max() < 1e-11
    normals, offsets = hull.planes[:, :3], hull.planes[:, 3]
    assert abs(norm(normals) - 1).max() < 1e-12
    heights = (seen @ normals.T).max(axis=0)
    assert abs((offsets - normals @ lens.origin) / lens.size - heights).max() <= lens.slack
    # Beyond the points, and in their own plane or line, where a missing face would show.
    starts, ends = seen[rng.integers(len(seen), size=(2, 12))]
    for probe in (*(ends + (ends - starts) / 2), *(2 * ways[:4])):
        if norm(blend_nearest_zero(seen - probe) @ (seen - probe)) > 0.05:
            assert (normals @ probe > heights).any()


def check_volumes(points):
    hull, lens = convex_hull(points), Lens(points)
    centre, axes, half = oriented_box(hull)
    assert abs(axes @ axes.T - np.eye(3)).max() < 1e-9
    reaches = abs((lens(points) - lens(centre)) @ axes.T).max(axis=0)
    assert abs(reaches - half / lens.size).max() <= lens.slack
    centre, radius = bounding_ball(hull.corners, tuple(points.mean(axis=0).tolist()))
    assert abs(norm(lens(points) - lens(centre)).max() - radius / lens.size) <= lens.slack
    assert radius / lens.size <= 1.005 * 3**0.5 / 2 + lens.slack  # that of the cube around them


@pytest.mark.parametrize("batch", range(3))
def test_a_hull_and_its_volumes_fit_any_points(batch, rng):
    for seed in range(CLOUDS * batch, CLOUDS * (batch + 1)):
        points = Extremes(seed).points()
        check_hull(points, rng)
        check_volumes(points)


@pytest.mark.parametrize("size", [5e-324, 1e-310, 1e-300, 1e-162, 1e-155, 1e-100, 1e-50, 1, 1e12])
@pytest.mark.parametrize("dimensions", range(4))
def test_a_cube_a_square_a_segment_and_a_point_keep_their_corners_at_any_size(dimensions, size):
    corners = np.array(list(np.ndindex(2, 2, 2))) * (np.arange(3) < dimensions) * float(size)
    model = HullModel(corners)
    model.fit_volumes()
    assert {*map(tuple, convex_hull(corners).corners)} == {*map(tuple, corners)}
    assert len(model.planes) == 6
    assert np.array_equal(model.planes[:, 3], (corners @ model.planes[:, :3].T).max(axis=0))


def test_any_mesh_gives_a_model():
    for seed in range(CLOUDS):
        vertices, triangles = Extremes(seed).mesh().values()
        model = TriangleMeshModel(vertices, triangles)
        model.fit_volumes()
        a, b, c = vertices[triangles].transpose(1, 0, 2)
        size = np.ptp(vertices, axis=0).max()
        expected = norm(np.cross(b - a, c - a)).sum() / 2
        assert model.area == pytest.approx(expected, abs=1e-13 * size**2 + 1e-150)
        assert np.array_equal(model.triangles, triangles)
