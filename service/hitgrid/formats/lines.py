"""Polylines as segments, and vertices as the points of a cloud."""

import numpy as np

from hitgrid.formats.scene import POINT, Floats, Integers, check_indices


def segments(corners: Integers, sizes: Integers, *, closed: bool = False) -> Integers:
    """Polylines, given as consecutive runs of corners, as segments in the same order."""
    sizes = sizes[sizes > 0]
    lasts = np.cumsum(sizes) - 1
    following, is_drawn = np.roll(corners, -1), np.ones(len(corners), bool)
    following[lasts] = corners[lasts - sizes + 1]
    is_drawn[lasts] = closed & (sizes > 1)
    return np.stack([corners[is_drawn], following[is_drawn]], 1)


def line_strip(corners: Integers, restart: int, *, closed: bool) -> Integers:
    """The segments of polylines that are separated by `restart`."""
    breaks = np.flatnonzero(corners == restart)
    sizes = np.diff(breaks, prepend=-1, append=len(corners)) - 1
    return segments(np.delete(corners, breaks), sizes, closed=closed)


def points(vertices: Floats, corners: Integers) -> Integers:
    """The corners as points, but for the NaN or infinity that a scanner writes for no return."""
    faces = corners[:, None]
    check_indices(faces, len(vertices), POINT)
    if len(faces) < len(vertices):  # many small parts must not each pay for a large pool
        return faces[np.isfinite(vertices[corners]).all(axis=1)]
    is_finite = np.isfinite(vertices)
    return faces if is_finite.all() else faces[is_finite.all(axis=1)[corners]]
