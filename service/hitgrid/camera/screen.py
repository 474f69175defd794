"""The way back from the world to the window, as affine forms of a point's offset from an origin."""

import math
from typing import NamedTuple

from hitgrid.camera.frame import look_at_frame, view_frame
from hitgrid.camera.lens import half_window, look_at_ray, projected_ray
from hitgrid.camera.ray import PickRay, to_world
from hitgrid.camera.vectors import Vector, combine, dot
from hitgrid.camera.window import to_projection_plane
from hitgrid.schema.camera import Camera, LookAtCamera, MatrixCamera, Viewport

Form = tuple[float, float, float, float]
"""Its value at `(x, y, z)` is `a*x + b*y + c*z + d`."""


class Screen(NamedTuple):
    """A camera, about one window point. Forms take offsets from the origin of that point's ray."""

    ray: PickRay
    x: Form
    """Divided by `w`: how many pixels along the window's x a point is drawn from that one."""
    y: Form
    w: Form
    """Above zero for all that is seen."""
    depth_planes: list[Form]
    """Not below zero for all that is seen: the near plane, and the far one if there is one."""

    def pixels_to(self, offset: Vector) -> tuple[float, float]:
        """From the window point to where another point is drawn."""
        w = dot(self.w[:3], offset) + self.w[3]
        return dot(self.x[:3], offset) / w, dot(self.y[:3], offset) / w


def screen_about(camera: Camera, viewport: Viewport, x: float, y: float) -> Screen:
    """The forms are made from directions alone, so they are exact far from the world's origin."""
    x, y = to_projection_plane(viewport, x, y)
    across = viewport.width / 2
    down = -viewport.height / 2 if viewport.origin == "top-left" else viewport.height / 2
    if isinstance(camera, LookAtCamera):
        return _look_at_screen(camera, viewport.width / viewport.height, (x, y), (across, down))
    return _projected_screen(camera, (x, y), (across, down))


def _look_at_screen(
    camera: LookAtCamera, aspect: float, point: tuple[float, float], pixels: tuple[float, float]
) -> Screen:
    (x, y), (half_x, half_y), frame = point, half_window(camera, aspect), look_at_frame(camera)
    axes, (fx, fy, fz), converges = frame[0], frame[0][2], bool(camera.fov_y or camera.fov_x)
    planes: list[Form] = [(fx, fy, fz, 0.0)]
    if camera.far is not None:
        planes.append((-fx, -fy, -fz, camera.far - camera.near))
    return Screen(
        to_world(frame, look_at_ray(camera, aspect, x, y)),
        (*combine(axes, (pixels[0] / half_x, 0.0, -converges * pixels[0] * x)), 0.0),
        (*combine(axes, (0.0, pixels[1] / half_y, -converges * pixels[1] * y)), 0.0),
        (fx, fy, fz, camera.near) if converges else (0.0, 0.0, 0.0, 1.0),
        planes,
    )


def _projected_screen(
    camera: MatrixCamera, point: tuple[float, float], pixels: tuple[float, float]
) -> Screen:
    (x, y), (near_z, far_z), view_ray = point, camera.depth_range, projected_ray(camera, *point)
    view, projection, flip = camera.view, camera.projection, 1.0 if camera.ndc_y == "up" else -1.0
    rows = view[0:12:4], view[1:12:4], view[2:12:4]
    wx, wy, wz, w = projection[3::4]
    w += dot((wx, wy, wz), view_ray[0])
    sign = math.copysign(1.0, w)  # a projection and its negative draw the same

    def beyond(row: int, value: float, factor: float) -> Vector:
        """How fast a clip coordinate, less `value` times w, grows along the world's axes."""
        (a, b, c), scale = projection[row:12:4], sign * factor
        rates = (a - value * wx) * scale, (b - value * wy) * scale, (c - value * wz) * scale
        return combine(rows, rates)  # type: ignore[arg-type]

    onwards = math.copysign(1.0, far_z - near_z)
    return Screen(
        to_world(view_frame(camera), view_ray),
        (*beyond(0, x, pixels[0]), 0.0),
        (*beyond(1, flip * y, flip * pixels[1]), 0.0),
        (*beyond(3, 0.0, 1.0), abs(w)),
        [
            (*beyond(2, near_z, onwards), 0.0),
            (*beyond(2, far_z, -onwards), abs((far_z - near_z) * w)),
        ],
    )
