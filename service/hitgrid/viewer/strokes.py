"""Sorts clouds, lines and the edges of surfaces into what a browser draws with one pen."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Array
from hitgrid.viewer.batches import Cast
from hitgrid.viewer.cutting import cut_strokes
from hitgrid.viewer.looks import MOST_STROKES, Strokes

_MOST_EDGES = 200_000
_MOST_EDGED_TRIANGLES = 1_000_000
_FINEST = 0.0125  # a radius on the stage, which is about a pixel in a framed view
_NOUNS = {1: "points", 2: "segments"}
_BACKDROP = np.array([30, 36, 46])


class Pen(NamedTuple):
    """For strokes of one end, which are points, or of two. At radius 0 they are hairlines."""

    ends: int
    colour: tuple[int, ...]
    radius: float


def sort_into_pens(cast: Cast, plane: Array | None) -> tuple[dict[Pen, Array], list[str]]:
    """The clouds and lines, as (stroke, end, axis), and a note if they had to be thinned."""
    drawn: dict[Pen, list[Array]] = defaultdict(list)
    notes = []
    for ends, most in MOST_STROKES.items():
        figures = {
            row: figure
            for row, figure in enumerate(cast.figures)
            if isinstance(figure, Strokes) and figure.sample.shape[1] == ends
        }
        total = sum(figure.total for figure in figures.values())
        if total > most:
            notes.append(f"Showing {most:,} of {total:,} {_NOUNS[ends]}")
        for row, figure in figures.items():
            # viser gives these no opacity. So they take the backdrop's colour, and clouds thin out.
            opacity = cast.colours[row, 3] / 255
            colour = (_BACKDROP + (cast.colours[row, :3] - _BACKDROP) * opacity).astype(int)
            count = min(figure.total, figure.total * most / total) * (opacity if ends == 1 else 1)
            sample = figure.sample[: math.ceil(count)]
            radius = figure.radius * abs(np.linalg.det(cast.bases[row])) ** (1 / 3)
            pen = Pen(ends, tuple(colour.tolist()), float(f"{radius:.1e}") * (radius > _FINEST))
            drawn[pen].append(cut_strokes(cast.place(row, sample), plane))
    pens = {pen: np.concatenate(parts) for pen, parts in drawn.items()}
    return {pen: strokes for pen, strokes in pens.items() if len(strokes)}, notes


def edges(cast: Cast, rows: Iterable[int], plane: Array | None) -> Array:
    """The borders and creases of these objects, as far as the limits go."""
    found, edges_left, triangles_left = [np.empty((0, 2, 3))], _MOST_EDGES, _MOST_EDGED_TRIANGLES
    for row in rows:
        figure = cast.figures[row]
        if 0 < len(figure.surface.triangles) <= triangles_left:
            triangles_left -= len(figure.surface.triangles)
            found.append(cast.place(row, figure.edges[:edges_left]))
            edges_left -= len(found[-1])
    return cut_strokes(np.concatenate(found), plane)
