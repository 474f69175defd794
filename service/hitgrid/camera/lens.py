"""Picking's second step: the ray through a point of the projection plane, in view space."""

import math

from hitgrid.camera.vectors import Vector, combine, cross, divide, dot
from hitgrid.errors import InvalidInputError
from hitgrid.schema.camera import LookAtCamera, MatrixCamera

ViewRay = tuple[Vector, Vector, float, float]
"""A point on the near plane and a direction; then, in lengths of that direction, how far the
point is from the camera and from the far plane, which may be infinitely far."""

Plane = tuple[Vector, float]
"""The points `p` with `dot(normal, p) + constant == 0`."""

_ROUNDING = 1e-14


def half_window(camera: LookAtCamera, aspect: float) -> tuple[float, float]:
    """Half the width and the height of what is seen; with perspective, at a distance of one."""
    if angle := camera.fov_y or camera.fov_x:
        half = math.tan(math.radians(angle) / 2.0)
    else:
        half = (camera.ortho_height or camera.ortho_width or 0.0) / 2.0
    return (half * aspect, half) if camera.fov_y or camera.ortho_height else (half, half / aspect)


def look_at_ray(camera: LookAtCamera, aspect: float, x: float, y: float) -> ViewRay:
    """The ray in a view space whose axes are right, up and forward."""
    (half_x, half_y), near, far = half_window(camera, aspect), camera.near, camera.far
    x, y, depth = x * half_x, y * half_y, math.inf if far is None else far - near
    if camera.fov_y or camera.fov_x:
        return (x * near, y * near, near), (x, y, 1.0), near, depth
    return (x, y, near), (0.0, 0.0, 1.0), near, depth


def projected_ray(camera: MatrixCamera, x: float, y: float) -> ViewRay:
    """The ray on which the planes of constant NDC x and y meet.

    Planes come straight from the projection's rows (Gribb and Hartmann, 2001), so no point is
    unprojected from the far plane, which may lie at infinity.
    """
    projection, (near_z, far_z) = camera.projection, camera.depth_range
    side, side_constant = _plane(projection, 0, x)
    level, level_constant = _plane(projection, 1, y if camera.ndc_y == "up" else -y)
    near, near_constant = _plane(projection, 2, near_z)
    along = cross(side, level)
    slope = dot(along, near)
    length = math.hypot(*along)
    if abs(slope) <= _ROUNDING * length * math.hypot(*near):
        raise InvalidInputError.at(
            "camera.projection",
            "gives no finite ray: it must be invertible, and depth_range must start with the "
            "NDC z of its near plane",
        )
    constants = side_constant, level_constant, near_constant
    start = divide(combine((cross(level, near), cross(near, side), along), constants), -slope)
    w = _clip_w(projection, start)
    rise = (far_z - near_z) * w
    direction = divide(along, length if (slope > 0.0) == (rise > 0.0) else -length)
    approach = dot(_plane(projection, 2, far_z)[0], direction)
    # A far plane at infinity is never approached; one "beyond" infinity lies behind the start.
    depth = rise / approach if approach and (approach > 0) == (rise > 0) else math.inf
    return start, direction, _offset(projection, start, direction), depth


def _plane(matrix: tuple[float, ...], row: int, value: float) -> Plane:
    """Where the NDC coordinate of this row has this value."""
    x, y, z, w = matrix[row::4]
    normal = x - value * matrix[3], y - value * matrix[7], z - value * matrix[11]
    return normal, w - value * matrix[15]


def _clip_w(projection: tuple[float, ...], point: Vector) -> float:
    """Zero at a point of the near plane exactly when the projection is singular."""
    x, y, z = projection[3] * point[0], projection[7] * point[1], projection[11] * point[2]
    w = x + y + z + projection[15]
    if not abs(w) > _ROUNDING * (abs(x) + abs(y) + abs(z)):
        raise InvalidInputError.at("camera.projection", "must be invertible")
    return w


def _offset(projection: tuple[float, ...], start: Vector, direction: Vector) -> float:
    """How far along the ray `start` lies from the camera's position or plane."""
    depth_axis = projection[2], projection[6], projection[10]
    if not (projection[3] or projection[7] or projection[11]) and depth_axis.count(0) == 2:
        # Sheared parallel rays, as in a cabinet drawing, leave the camera's plane at a slant.
        axis = 0 if depth_axis[0] else 1 if depth_axis[1] else 2
        return start[axis] / direction[axis]
    return dot(start, direction)
