"""Rays are checked forwards: points along them must project back onto the mouse."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from hitgrid.camera import pick_ray
from hitgrid.errors import InvalidInputError

VIEWPORT = {"width": 800, "height": 600}
CENTRE = {"x": 400, "y": 300}
AHEAD = {"position": [0, 0, 0], "target": [0, 0, -1]}
NEAR, FAR = 0.5, 40.0

FRUSTUM = np.array(
    [
        [1.2, 0, 0, 0],
        [0, 1.6, 0, 0],
        [0, 0, (FAR + NEAR) / (NEAR - FAR), 2 * FAR * NEAR / (NEAR - FAR)],
        [0, 0, -1, 0],
    ]
)
BOX = np.array([[0.1, 0, 0, 0.2], [0, 0.3, 0, 0], [0, 0, -0.05, -0.5], [0, 0, 0, 1]])
Y_FORWARD = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def with_row(matrix, row, values):
    changed = matrix.copy()
    changed[row] = values
    return changed


def matrix_camera(projection, depth_range=(-1, 1), view=None):
    view = np.eye(4) if view is None else view
    flat = {"view": view.T.ravel().tolist(), "projection": projection.T.ravel().tolist()}
    return flat | {"depth_range": depth_range}


PROJECTIONS = {
    "perspective": (FRUSTUM, (-1, 1), True),
    "negated": (-FRUSTUM, (-1, 1), True),
    "off-centre": (with_row(FRUSTUM, 0, [1.2, 0, 0.7, 0]), (-1, 1), True),
    "oblique near plane": (with_row(FRUSTUM, 2, [0.02, 0.01, -1.1, -3]), (-1, 1), True),
    "y-forward": (FRUSTUM @ Y_FORWARD, (-1, 1), True),
    "reversed": (with_row(FRUSTUM, 2, [0, 0, 0.01, 0.5]), (1, 0), True),
    "infinite": (with_row(FRUSTUM, 2, [0, 0, -1, -1]), (-1, 1), False),
    "beyond infinite": (with_row(FRUSTUM, 2, [0, 0, 2e-7 - 1, -1]), (-1, 1), False),
    "reversed infinite": (with_row(FRUSTUM, 2, [0, 0, 0, 0.5]), (1, 0), False),
    "orthographic": (BOX, (-1, 1), True),
    "cabinet": (with_row(BOX, 0, [0.1, 0, 0.05, 0]), (0, 1), True),
}


@pytest.mark.parametrize("name", PROJECTIONS)
def test_the_ray_projects_onto_the_mouse_from_near_to_far(name):
    projection, depth_range, has_far_plane = PROJECTIONS[name]
    random = np.random.default_rng(1)
    for _ in range(30):
        view = np.eye(4)
        view[:3, :3] = Rotation.from_quat(random.normal(size=4)).as_matrix() * random.uniform(
            0.2, 5
        )
        view[:3, 3] = random.uniform(-50, 50, 3)
        x, y = random.uniform(-1, 1, 2)
        mouse = {"x": 400 + 400 * x, "y": 300 - 300 * y}
        ray = pick_ray(matrix_camera(projection, depth_range, view), VIEWPORT, mouse)

        steps = np.array([0, ray.max_distance or 1e9, -ray.offset])
        points = np.add(ray.origin, np.outer(steps, ray.direction))
        start, end, eye = np.c_[points, np.ones(3)] @ view.T
        assert (ray.max_distance is not None) == has_far_plane
        assert math.hypot(*ray.direction) == pytest.approx(1)
        for point, depth in zip((start, end), depth_range, strict=True):
            clip = projection @ point
            assert clip[:3] / clip[3] == pytest.approx([x, y, depth], abs=1e-6)
        at_camera = eye[2] if projection[3, 3] else math.hypot(*eye[:3])
        assert at_camera == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("lens", "origin", "direction"),
    [
        ({"fov_y": 90}, (0, 0, 0), (4 / 3, 1, -1)),
        ({"fov_x": 90, "near": 2}, (2, 1.5, -2), (1, 0.75, -1)),
        ({"fov_x": 90, "handedness": "left"}, (0, 0, 0), (-1, 0.75, -1)),
        ({"fov_x": 90, "up": [3, 0, 1]}, (0, 0, 0), (0.75, -1, -1)),
        ({"ortho_height": 6, "near": -5}, (4, 3, 5), (0, 0, -1)),
        ({"ortho_width": 4}, (2, 1.5, 0), (0, 0, -1)),
    ],
)
def test_look_at_ray_through_the_top_right_corner(lens, origin, direction):
    ray = pick_ray(AHEAD | lens | {"far": 10}, VIEWPORT, {"x": 800, "y": 0})
    near, slant = lens.get("near", 0), math.hypot(*direction)
    assert ray.origin == pytest.approx(origin)
    assert ray.direction == pytest.approx(np.divide(direction, slant))
    assert (ray.offset, ray.max_distance) == pytest.approx((near * slant, (10 - near) * slant))


def test_viewport_corner_origin_and_ndc_y():
    camera = matrix_camera(FRUSTUM)
    expected = pick_ray(camera, VIEWPORT, {"x": 100, "y": 50})
    moved = VIEWPORT | {"x": 30, "y": 20, "origin": "bottom-left"}
    assert pick_ray(camera, moved, {"x": 130, "y": 570}).direction == pytest.approx(expected[1])
    flipped = matrix_camera(with_row(FRUSTUM, 1, -FRUSTUM[1])) | {"ndc_y": "down"}
    assert pick_ray(flipped, VIEWPORT, {"x": 100, "y": 50}).direction == pytest.approx(expected[1])
    assert pick_ray(camera, moved, {"x": 29, "y": 300}) is None
    assert pick_ray(camera, moved, {"x": 400, "y": 620.5}) is None


def test_direction_is_unchanged_far_from_the_origin():
    view = np.eye(4)
    view[:3, 3] = 1e11
    mouse = {"x": 123.4, "y": 56.7}
    here = pick_ray(matrix_camera(FRUSTUM), VIEWPORT, mouse)
    assert pick_ray(matrix_camera(FRUSTUM, view=view), VIEWPORT, mouse)[1:] == here[1:]


@pytest.mark.parametrize(
    ("camera", "field"),
    [
        (AHEAD | {"fov_y": 60, "up": [0, 0, 2]}, "camera.up"),
        (AHEAD | {"fov_y": 60, "up": [0, 0, 0]}, "camera.up"),
        (AHEAD | {"fov_y": 60, "target": [0, 0, 0]}, "camera.target"),
        (matrix_camera(np.zeros((4, 4))), "camera.projection"),
        (matrix_camera(with_row(FRUSTUM, 1, FRUSTUM[0])), "camera.projection"),
        (matrix_camera(with_row(FRUSTUM, 2, [0, 0, -3, 0])), "camera.projection"),
        (matrix_camera(with_row(BOX, 3, 0)), "camera.projection"),
        (matrix_camera(PROJECTIONS["reversed infinite"][0], (0, 1)), "camera.projection"),
        (matrix_camera(with_row(BOX, 0, [1e-30, 0, 0, 0.5])), "camera"),
    ],
)
def test_a_camera_that_gives_no_ray_is_refused(camera, field):
    with pytest.raises(InvalidInputError) as refusal:
        pick_ray(camera, VIEWPORT, CENTRE)
    assert refusal.value.errors[0].field == field
