"""The cone about a pick's mouse, as the rows from which a kernel makes its `Cone`."""

import math
import sys

import numpy as np

from hitgrid.camera import Screen
from hitgrid.camera.screen import Form
from hitgrid.geometry.convex.halfspaces import Planes
from hitgrid.schema.requests import Pick


def cone_rows(screen: Screen, request: Pick) -> Planes:
    """Of the viewport's sides, it has those that are within the radius."""
    (origin, direction, _, _), viewport, mouse = screen.ray, request.viewport, request.mouse
    left, top = mouse.x - viewport.x, mouse.y - viewport.y
    sides = (
        (screen.x, 1.0, left),
        (screen.x, -1.0, viewport.width - left),
        (screen.y, 1.0, top),
        (screen.y, -1.0, viewport.height - top),
    )
    # A far plane at infinity has no normal.
    bounds = [plane for plane in screen.depth_planes if any(plane[:3])]
    for (a, b, c, _), sign, room in sides:
        if room <= request.radius:
            i, j, k, w = screen.w
            bounds.append((sign * a + room * i, sign * b + room * j, sign * c + room * k, room * w))
    cuts = [_about(plane, origin) for plane in request.clip_planes or ()]
    head = (*origin, len(bounds)), (*direction, 0.0), screen.x, screen.y, screen.w
    return np.array([*head, *map(_as_plane, bounds + cuts)])


def _about(plane: Form, origin: tuple[float, float, float]) -> Form:
    """What lies in the plane stays kept, however this rounds."""
    (a, b, c, d), (x, y, z) = plane, origin
    rounding = 4 * sys.float_info.epsilon * (abs(a * x) + abs(b * y) + abs(c * z) + abs(d))
    return a, b, c, a * x + b * y + c * z + d + rounding


def _as_plane(form: Form) -> Form:
    a, b, c, d = form
    size = math.hypot(a, b, c)
    return a / size, b / size, c / size, -d / size
