"""A height field as a closed mesh, wound outwards: its top, four walls and a bottom.

The grid says which faces lie together, so there is no tree to search for and no topology to find.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Array, Vectors
from hitgrid.geometry.meshes.bvh import FACE

_COARSENING = 4  # of each ring of the bottom, against the one around it


class Surface(NamedTuple):
    """The samples are the first vertices."""

    vertices: Vectors
    faces: Array
    codes: list[Array]
    """For each side of the solid, the ascending Morton codes of its run of `faces`."""


class _Ring(NamedTuple):
    """A loop of points around a rectangle, from its lowest corner and along x first."""

    places: Array  # in cells
    stages: Array  # the number of the rectangle's side, plus the share of it that is behind


def solid_under(heights: Array, spacing: tuple[float, float], base: float) -> Surface:
    """`heights` has a row for each x."""
    nx, nz = heights.shape
    rings = _rings(nx - 1, nz - 1)
    below = np.concatenate([ring.places for ring in rings])
    vertices = np.empty((nx * nz + len(below), 3))
    samples = vertices[: nx * nz].reshape(nx, nz, 3)
    samples[..., 0], samples[..., 2] = np.ix_(np.arange(nx), np.arange(nz))
    vertices[nx * nz :, ::2] = below
    vertices[:, ::2] *= spacing
    samples[..., 1], vertices[nx * nz :, 1] = heights, base

    walls, bottom = _walls_and_bottom(rings, nx, nz)
    cells, codes = _morton_order((nx - 1, nz - 1), spacing)
    count = 2 * len(cells)
    faces = np.zeros(count + len(walls) + len(bottom), FACE)
    top, rest = faces[:count].reshape(-1, 2), faces[count:]
    first = cells + cells // (nz - 1)  # each cell's sample (i, j)
    for half, steps in enumerate(((0, 1, nz), (nz, 1, nz + 1))):
        top["number"][:, half] = 2 * cells + half
        for corner, step in enumerate(steps):
            top["corners"][:, half, corner] = first + step
    rest["corners"], rest["number"] = np.vstack((walls, bottom)), np.arange(count, len(faces))
    strips = (*[2 * (nx - 1), 2 * (nz - 1)] * 2, len(bottom))
    return Surface(
        vertices, faces, [(2 * codes[:, None] + (0, 1)).ravel(), *map(np.arange, strips)]
    )


def count_triangles(nx: int, nz: int) -> int:
    """Of the solid under so many samples. As on any sphere, it is twice the vertices, less 4."""
    return 2 * (nx * nz + sum(len(ring.places) for ring in _rings(nx - 1, nz - 1))) - 4


def _morton_order(counts: tuple[int, int], spacing: tuple[float, float]) -> tuple[Array, Array]:
    """The cells in that order, and their codes. Each bit doubles a block's shorter side."""
    bits = sorted(
        (spacing[axis] * 2**bit, axis, bit)
        for axis in range(2)
        for bit in range((counts[axis] - 1).bit_length())
    )
    shares = [np.zeros(count, np.int64) for count in counts]
    for place, (_, axis, bit) in enumerate(bits):
        shares[axis] |= (np.arange(counts[axis]) >> bit & 1) << place
    codes = np.add.outer(*shares).ravel()
    cells = codes.argsort()
    return cells, codes[cells]


def _rings(width: int, depth: int) -> list[_Ring]:
    """The bottom's outline has a point under each sample of the rim. Coarser rings lie within it.

    That keeps its triangles stout, where those of a fan would all have overlapping boxes.
    """
    rings, inset, step = [], 0, 1
    while 2 * inset < min(width, depth):
        x, z = width - inset, depth - inset
        corners = np.array([(inset, inset, 0), (x, inset, 1), (x, z, 2), (inset, z, 3)], float)
        sides = [
            np.linspace(start, end, math.ceil(abs(end - start)[:2].max() / step), endpoint=False)
            for start, end in pairwise([*corners, np.array((inset, inset, 4))])
        ]
        points = np.concatenate(sides)
        rings.append(_Ring(points[:, :2].round(), points[:, 2]))
        step *= _COARSENING
        inset += step // 2
    return rings


def _walls_and_bottom(rings: list[_Ring], nx: int, nz: int) -> tuple[Array, Array]:
    """Their triangles. The rings' points are numbered on from the samples."""
    starts = np.cumsum([nx * nz, *(len(ring.places) for ring in rings)])
    rim = rings[0].places.astype(np.int64) @ (nz, 1)
    rows = [rim, *(np.arange(start, stop) for start, stop in pairwise(starts))]
    loops = [
        (np.r_[loop, loop[0]], np.r_[ring.stages, 4])
        for loop, ring in zip(rows, [rings[0], *rings], strict=True)
    ]
    walls, *bands = (_strip(*outer, *inner) for outer, inner in pairwise(loops))
    # The last ring is narrow. One strip fills it, from a corner to the opposite one.
    last, half = rows[-1], len(rows[-1]) // 2
    left, right, steps = last[1:half], last[:half:-1], np.arange(half - 1)
    tips = [(last[0], left[0], right[0]), (left[-1], last[half], right[-1])]
    return walls, np.vstack((*bands, _strip(left, steps, right, steps), tips))


def _strip(left: Array, left_stages: Array, right: Array, right_stages: Array) -> Array:
    """The triangles between two paths. Each steps along the path whose next point comes first."""
    order = np.r_[left_stages[1:], right_stages[1:]].argsort(kind="stable")
    on_left = order < len(left) - 1
    at_left = on_left.cumsum() - on_left
    at_right = np.arange(len(order)) - at_left
    return np.column_stack((left[at_left], np.r_[left[1:], right[1:]][order], right[at_right]))
