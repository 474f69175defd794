"""`ray_through`, for kernels that cast through many pixels.

Where two faces lie in one plane, the last bit of a ray decides which is picked. So this takes the
same steps in the same order, and a test holds the two to the same bits.
"""

import math
from typing import Annotated

import numpy as np

from hitgrid.arrays import Array, Rows, Vectors
from hitgrid.camera.frame import look_at_frame, view_frame
from hitgrid.camera.lens import half_window
from hitgrid.geometry.vectors import (
    Vec,
    add,
    along,
    apply,
    as_basis,
    cross,
    dot,
    load,
    max_abs,
    quotient,
    splat,
    times,
)
from hitgrid.jit import Struct, inline, linked
from hitgrid.schema.camera import Camera, LookAtCamera, Viewport

_Matrix = Annotated[Array, Rows(np.float64, (4,))]
_NO_MATRIX = np.empty((0, 4))


class Optics(Struct):
    """A camera and its viewport."""

    viewport: tuple[float, float, float, float]  # x, y, width and height
    frame: Vectors  # the axes of view space, and its origin
    projection: _Matrix  # by rows; a look-at camera has none
    halves: tuple[float, float]  # from the projection plane to view space, or to NDC
    depths: tuple[float, float]  # of the near and the far plane, in view space or NDC
    converges: bool  # of a look-at camera

    @classmethod
    def of(cls, camera: Camera, viewport: Viewport) -> "Optics":
        """The camera must be one that gives rays."""
        window = viewport.x, viewport.y, viewport.width, viewport.height
        flip = -1.0 if viewport.origin == "top-left" else 1.0
        if isinstance(camera, LookAtCamera):
            (x, y), frame = half_window(camera, window[2] / window[3]), look_at_frame(camera)
            depths = camera.near, math.inf if camera.far is None else camera.far
            converges = bool(camera.fov_y or camera.fov_x)
            return cls(window, np.vstack(frame), _NO_MATRIX, (x, flip * y), depths, converges)
        rows = np.reshape(camera.projection, (4, 4)).T.copy()
        halves = 1.0, flip if camera.ndc_y == "up" else -flip
        return cls(window, np.vstack(view_frame(camera)), rows, halves, camera.depth_range, False)


@linked
def pixel_ray(optics: Optics, x: float, y: float) -> tuple[Vec, Vec, float]:
    """A `PickRay`'s origin and direction, and its reach, which may be infinite."""
    (left, top, width, height), (near, far) = optics.viewport, optics.depths
    x = (2.0 * (x - left) / width - 1.0) * optics.halves[0]
    y = (2.0 * (y - top) / height - 1.0) * optics.halves[1]
    if len(optics.projection):
        start, way, depth = _projected_ray(optics.projection, x, y, near, far)
    elif optics.converges:
        start, way, depth = (x * near, y * near, near), (x, y, 1.0), far - near
    else:
        start, way, depth = (x, y, near), (0.0, 0.0, 1.0), far - near
    axes = as_basis(optics.frame)
    origin, way = add(load(optics.frame, 3), apply(axes, start)), apply(axes, way)
    size = _hypot(way)
    return origin, quotient(way, splat(size)), depth * size


@inline
def _plane(matrix: _Matrix, row: int, value: float) -> tuple[Vec, float]:
    return along(load(matrix, row), load(matrix, 3), -value), matrix[row, 3] - value * matrix[3, 3]


@inline
def _projected_ray(
    matrix: _Matrix, x: float, y: float, near_z: float, far_z: float
) -> tuple[Vec, Vec, float]:
    side, level, near = _plane(matrix, 0, x), _plane(matrix, 1, y), _plane(matrix, 2, near_z)
    line = cross(side[0], level[0])
    slope, size = dot(line, near[0]), _hypot(line)
    axes = cross(level[0], near[0]), cross(near[0], side[0]), line
    start = quotient(apply(axes, (side[1], level[1], near[1])), splat(-slope))
    rise = (far_z - near_z) * (dot(load(matrix, 3), start) + matrix[3, 3])
    way = quotient(line, splat(size if (slope > 0.0) == (rise > 0.0) else -size))
    approach = dot(_plane(matrix, 2, far_z)[0], way)
    return start, way, rise / approach if approach and (approach > 0) == (rise > 0) else math.inf


@inline
def _squared(value: float) -> tuple[float, float]:
    """Rounded, and what the rounding lost (Dekker, 1971)."""
    spread = value * (2.0**27 + 1)
    high = spread - (spread - value)
    low, square = value - high, value * value
    return square, (high * high - square) + 2 * high * low + low * low


@inline
def _hypot(v: Vec) -> float:
    """A length that is rounded only once, as Python's is."""
    scale, total, lost = 2.0**600 if max_abs(v) < 1e-100 else 1.0, 0.0, 0.0
    for part in times(v, scale):
        square, error = _squared(part)
        grown = total + square
        added = grown - total
        total, lost = grown, lost + error + ((total - (grown - added)) + (square - added))
    root = math.sqrt(total)
    square, error = _squared(root)
    return (root + ((total - square) + (lost - error)) / (2 * root)) / scale
