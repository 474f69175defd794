"""Where view space lies in the world."""

import math

from hitgrid.camera.vectors import Vector, combine, cross, divide, dot, subtract
from hitgrid.errors import InvalidInputError
from hitgrid.schema.camera import LookAtCamera, MatrixCamera

Frame = tuple[tuple[Vector, Vector, Vector], Vector]
"""View space's three axes and its origin, in world coordinates."""

_LEAST_SINE = 1e-12  # below this, rounding decides which way is right


def look_at_frame(camera: LookAtCamera) -> Frame:
    """The axes are right, up and forward, as the picture shows them."""
    sight = subtract(camera.target, camera.position)
    if not (distance := math.hypot(*sight)):
        raise InvalidInputError.at("camera.target", "must differ from the camera's position")
    forward = divide(sight, distance)
    side = cross(forward, camera.up)
    length = math.hypot(*side)
    if length <= _LEAST_SINE * math.hypot(*camera.up):
        raise InvalidInputError.at(
            "camera.up",
            "must be neither zero nor along the view direction: give the direction that is "
            "at the top of the picture",
        )
    right = divide(side, length)
    up = cross(right, forward)
    if camera.handedness == "left":
        right = divide(right, -1.0)
    return (right, up, forward), camera.position


def view_frame(camera: MatrixCamera) -> Frame:
    """The inverse of the view, which validation has found affine and invertible."""
    view = camera.view
    x, y, z = (view[0], view[4], view[8]), (view[1], view[5], view[9]), (view[2], view[6], view[10])
    first = cross(y, z)
    volume = dot(x, first)
    axes = divide(first, volume), divide(cross(z, x), volume), divide(cross(x, y), volume)
    return axes, combine(axes, (-view[12], -view[13], -view[14]))
