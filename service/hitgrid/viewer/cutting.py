"""Cuts surfaces and lines by a plane, since viser has no clipping planes.

A plane is `[a, b, c, d]`, as in `clip_planes`. A triangle that crosses it keeps one corner or two,
and leaves a segment on it. A solid's segments bound its cut face, which is filled as a scan
converter would: in strips between the heights at which segments end. That needs no loops, so
holes, islands and hairline cracks take no care.
"""

from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Array
from hitgrid.viewer.surfaces import Surface, joined, loose

_MOST_CROSSINGS = 2_000_000  # of a segment and a strip, in one cut face
_CRACKS = 0.01  # the share of a cut face's height at which its outline may fail to close


class Cut(NamedTuple):
    """What is left of a surface, and the segments along which it was cut."""

    kept: Surface
    outline: Array


def heights(points: Array, plane: Array) -> Array:
    """Negative where the plane cuts away."""
    # Not a matrix product, which may round two copies of one vertex differently.
    return np.asarray((points * plane[:3]).sum(axis=-1) + plane[3])


def cut_surface(surface: Surface, plane: Array) -> Cut:
    """The outline runs the way that the triangles wind."""
    stays = (heights(surface.vertices, plane) >= 0)[surface.triangles]
    counts = stays.sum(axis=1)

    def corners(count: int) -> Array:
        """Of the triangles that keep so many, from the corner that is alone on its side."""
        alone = (stays[counts == count] == (count == 1)).argmax(axis=1)
        order = (alone[:, None] + np.arange(3)) % 3
        turned = np.take_along_axis(surface.triangles[counts == count], order, axis=1)
        return np.asarray(surface.vertices[turned].swapaxes(0, 1))

    (a, b, c), (p, q, r) = corners(1), corners(2)
    ab, ac = _crossing(a, b, plane), _crossing(a, c, plane)
    qp, rp = _crossing(q, p, plane), _crossing(r, p, plane)
    pieces = [np.stack(piece, axis=1) for piece in ((a, ab, ac), (q, r, rp), (q, rp, qp))]
    whole = Surface(surface.vertices, surface.triangles[counts == 3])
    outline = np.concatenate((np.stack((ab, ac), axis=1), np.stack((rp, qp), axis=1)))
    return Cut(joined(whole, loose(np.concatenate(pieces))), outline)


def cut_strokes(strokes: Array, plane: Array | None) -> Array:
    """What is left of points or of segments, given as (stroke, end, axis)."""
    if plane is None:
        return strokes
    stays = heights(strokes, plane) >= 0
    kept, stays = strokes[stays.any(axis=1)], stays[stays.any(axis=1)]
    rows, ends = np.nonzero(~stays)
    kept[rows, ends] = _crossing(kept[rows, 1 - ends], kept[rows, ends], plane)
    return np.asarray(kept)


def cap(outline: Array, plane: Array) -> Surface:
    """The face inside a solid's outline. It is empty if that is too intricate."""
    across = np.linalg.svd(plane[None, :3])[2][1:]
    x, y = np.moveaxis(outline @ across.T, -1, 0)
    levels = np.unique(y)
    first, last = np.searchsorted(levels, np.sort(y, axis=1)).T
    spans = (last - first) * ((last - first).sum() <= _MOST_CROSSINGS)
    segments = np.repeat(np.arange(len(outline)), spans)
    strips = np.arange(len(segments)) - np.repeat(spans.cumsum() - spans - first, spans)
    rises = np.diff(y[segments])
    shares = (levels[strips[:, None] + (0, 1)] - y[segments, :1]) / rises
    order = np.lexsort((x[segments, 0] + shares.mean(axis=1) * np.diff(x[segments])[:, 0], strips))
    starts, steps = outline[segments, :1], np.diff(outline[segments], axis=1)
    sides = (starts + shares[..., None] * steps)[order]
    left = np.flatnonzero(_is_inside(strips[order], np.sign(rises[order, 0]), np.diff(levels)))
    quads = np.concatenate((sides[left], sides[left + 1, ::-1]), axis=1)
    return loose(quads[:, [0, 1, 2, 0, 2, 3]])


def _is_inside(strips: Array, turns: Array, widths: Array) -> Array:
    """Between each crossing and the next: by winding, or by parity if triangles wind at random."""
    totals = turns.cumsum()
    windings = totals - (totals - turns)[np.searchsorted(strips, strips)]
    unbalanced = np.bincount(strips, turns, len(widths)) != 0
    if widths[unbalanced].sum() > _CRACKS * widths.sum():
        windings %= 2
    return np.asarray((windings[:-1] != 0) & (strips[:-1] == strips[1:]))


def _crossing(kept: Array, lost: Array, plane: Array) -> Array:
    above, below = heights(kept, plane), heights(lost, plane)
    return np.asarray(kept + (above / (above - below))[:, None] * (lost - kept))
