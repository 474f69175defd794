"""All that one frame draws, worked out from a reading of the world and the state of the tools."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Array
from hitgrid.viewer import outlines, strokes
from hitgrid.viewer.batches import Cast, Sorted, sort_into_batches
from hitgrid.viewer.clashes import Clash
from hitgrid.viewer.cutting import cut_strokes
from hitgrid.viewer.layers import Layers
from hitgrid.viewer.pointer import Mark, length_between
from hitgrid.viewer.roster import Id
from hitgrid.viewer.section import Plane
from hitgrid.viewer.sight import Sight
from hitgrid.viewer.stage import Stage

_PIN = 0.04  # of the stage's radius
_CLEARANCE = 0.01  # on the stage, or the box about a box would be lost in its edges
_FADED = (150, 165, 190, 22)
_PAIR = {"orange": (255, 140, 40, 255), "blue": (60, 160, 255, 255)}
_SEE_THROUGH = 110  # the larger of a pair, which may hide the other


class Tools(NamedTuple):
    """What the user has chosen. The picture changes only with this, or with the world."""

    stage: Stage
    layers: Layers
    plane: Plane | None
    clash: Clash | None
    marks: tuple[Mark, ...]


@dataclass
class Picture:
    """On the stage. `lines` go by the name of their pen, and `labels` by what they label."""

    surfaces: Sorted
    strokes: dict[strokes.Pen, Array]
    notes: list[str]
    lines: dict[str, Array] = field(default_factory=dict)
    labels: dict[str, tuple[str, Array]] = field(default_factory=dict)


def compose(sight: Sight, tools: Tools, limit: int) -> Picture:
    """`limit` is the most contacts to draw."""
    stage, clash = tools.stage, tools.clash
    ids, cast = sight.cast(stage, tools.layers)
    plane = stage.place_plane(np.array(tools.plane)) if tools.plane else None
    pair = _single_out(clash, ids, cast) if clash else {}
    surfaces = sort_into_batches(cast, plane)
    picture = Picture(surfaces, *strokes.sort_into_pens(cast, plane))
    picture.lines = {
        name: stage.place(ends) for name, ends in _overlays(sight, tools, limit).items()
    }
    if clash:
        picture.lines |= {name: strokes.edges(cast, [row], plane) for name, row in pair.items()}
        picture.labels["clash"] = clash.how_deep, stage.place(np.array(clash.point))
    else:
        picture.lines["outlines"] = surfaces.outlines
        if tools.layers.edges:
            picture.lines["edges"] = strokes.edges(cast, range(surfaces.fitted), plane)
    if tools.marks:
        _add_marks(picture, tools.marks, stage)
        if (key := tools.marks[-1].id) in ids:
            row = ids.index(key)
            bases = cast.bases[[row]]
            halves = cast.figures[row].half + _CLEARANCE / np.linalg.norm(bases, axis=1)
            box = outlines.boxes(bases * halves, cast.positions[[row]])
            picture.lines["picked"] = cut_strokes(box, plane)
    return picture


def _single_out(clash: Clash, ids: list[Id], cast: Cast) -> dict[str, int]:
    """Colour the pair, and fade the rest. Gives the pair's rows, by the names of their colours."""
    rows = {name: ids.index(key) for name, key in zip(_PAIR, clash.pair, strict=True) if key in ids}
    cast.colours[:] = _FADED
    for name, row in rows.items():
        cast.colours[row] = _PAIR[name]
    if rows:
        sizes = {
            row: np.linalg.norm(cast.bases[row] * cast.figures[row].half) for row in rows.values()
        }
        cast.colours[max(sizes, key=sizes.__getitem__), 3] = _SEE_THROUGH
    return rows


def _overlays(sight: Sight, tools: Tools, limit: int) -> dict[str, Array]:
    lines, pin = {}, _PIN * tools.stage.radius
    if sight.poses.volumes:
        lines["volumes"] = outlines.of_volumes(sight.poses.volumes, tools.layers.volumes)
    if sight.domains:
        lines["domains"] = outlines.of_domains(sight.domains)
    if sight.collisions and (contacts := sight.collisions.contacts):
        lines["contacts"] = outlines.pins(contacts.points[:limit], contacts.normals[:limit], pin)
    if tools.clash:
        lines["clash"] = outlines.pins(np.array([tools.clash.point]), np.zeros((1, 3)), 2 * pin)
    return lines


def _add_marks(picture: Picture, marks: tuple[Mark, ...], stage: Stage) -> None:
    """A pin that stays where each click was, and the line between two."""
    points, normals = np.array([(mark.point, mark.normal) for mark in marks]).swapaxes(0, 1)
    picture.lines["marks"] = stage.place(outlines.pins(points, normals, _PIN * stage.radius))
    if len(marks) == 2:
        picture.lines["measure"] = stage.place(points)[None]
        picture.labels["mark"] = length_between(*marks), stage.place(points).mean(axis=0)
    elif marks[0].snap:
        picture.labels["mark"] = marks[0].snap, stage.place(points[0])
