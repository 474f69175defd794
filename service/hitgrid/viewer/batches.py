"""Sorts objects into the few batches that a browser can draw quickly.

An instance has only a rotation and positive scales. So a mirrored object is an instance of the
mirrored figure, and a sheared one has its corners worked out here, as have the rarest figures
and those that the section plane cuts.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from hitgrid.arrays import Array
from hitgrid.viewer.cutting import cap, cut_surface, heights
from hitgrid.viewer.looks import Figure
from hitgrid.viewer.surfaces import Surface, joined

MOST_TRIANGLES = 10_000_000
_MOST_FIGURES = 100
_COST_OF_BAKING = 10  # each such triangle is sent again whenever its batch moves
_CAP_SHADE = (0.55, 0.55, 0.55, 1)
_MIRROR = np.array([-1, 1, 1])


class Cast(NamedTuple):
    """A row for each object: its figure, at `positions + bases @ vertex`, in sRGB with alpha."""

    figures: list[Figure]
    bases: Array
    positions: Array
    colours: Array
    solids: list[bool]

    def place(self, row: int, points: Array) -> Array:
        """Points of an object's figure, on the stage."""
        placed: Array = points.reshape(-1, 3) @ self.bases[row].T + self.positions[row]
        return placed.reshape(points.shape)


class Batch(NamedTuple):
    """Instances of one surface."""

    surface: Surface
    positions: Array
    wxyzs: Array
    scales: Array
    colours: Array


class Sorted(NamedTuple):
    """Batches, under keys that last from frame to frame."""

    batches: dict[Hashable, Batch]
    fitted: int
    """How many objects were within the limit."""
    outlines: Array
    """The segments along which they were cut."""


def sort_into_batches(cast: Cast, plane: Array | None) -> Sorted:
    """What the plane leaves of the surfaces, with a cap on each solid that it cuts."""
    scales = np.linalg.norm(cast.bases, axis=1)
    axes = cast.bases / scales[:, None]
    is_square = (abs(axes.mT @ axes - np.eye(3)) < 1e-4).all(axis=(1, 2)).tolist()
    is_mirrored = (np.linalg.det(axes) < 0).tolist()
    common = dict(Counter(cast.figures).most_common(_MOST_FIGURES))
    alphas = cast.colours[:, 3].tolist()
    instanced: dict[tuple[Figure, bool, int], list[int]] = defaultdict(list)
    baked: dict[bytes, list[Surface]] = defaultdict(list)
    outlines = [np.empty((0, 2, 3))]
    lowest, highest = _reach(cast, plane)
    cost = fitted = 0
    for row, figure in enumerate(cast.figures):
        is_instance = is_square[row] and figure in common
        cost += len(figure.surface.triangles) * (1 if is_instance else _COST_OF_BAKING)
        if row and cost > MOST_TRIANGLES:
            break
        fitted += 1
        if highest[row] < 0 or not len(figure.surface.triangles):
            continue
        if is_instance and lowest[row] >= 0:
            instanced[figure, is_mirrored[row], alphas[row]].append(row)
            continue
        surface = Surface(cast.place(row, figure.surface.vertices), figure.surface.triangles)
        if plane is not None and lowest[row] < 0:
            surface, outline = cut_surface(surface, plane)
            outlines.append(outline)
            if cast.solids[row]:
                shade = (cast.colours[row] * _CAP_SHADE).astype(np.uint8)
                baked[shade.tobytes()].append(cap(outline, plane))
        baked[cast.colours[row].tobytes()].append(surface)

    batches: dict[Hashable, Batch] = {
        colour: _baked(parts, colour)
        for colour, parts in baked.items()
        if any(len(part.triangles) for part in parts)
    }
    for key, rows in instanced.items():
        surface, turns = key[0].surface, axes[rows]
        if key[1]:
            surface, turns = Surface(surface.vertices * _MIRROR, surface.triangles), turns * _MIRROR
        wxyzs = Rotation.from_matrix(turns).as_quat(scalar_first=True)
        batches[key] = Batch(surface, cast.positions[rows], wxyzs, scales[rows], cast.colours[rows])
    return Sorted(batches, fitted, np.concatenate(outlines))


def _reach(cast: Cast, plane: Array | None) -> tuple[list[float], list[float]]:
    """The least and the greatest height of each object's box above the plane."""
    if plane is None:
        return [0.0] * len(cast.figures), [0.0] * len(cast.figures)
    halves = np.reshape([figure.half for figure in cast.figures], (-1, 3))
    middles, reaches = heights(cast.positions, plane), (abs(plane[:3] @ cast.bases) * halves).sum(1)
    return (middles - reaches).tolist(), (middles + reaches).tolist()


def _baked(parts: list[Surface], colour: bytes) -> Batch:
    """Surfaces of one colour, as a single instance."""
    at_rest = np.zeros((1, 3)), np.eye(1, 4), np.ones((1, 3))
    return Batch(joined(*parts), *at_rest, np.frombuffer(colour, np.uint8)[None])
