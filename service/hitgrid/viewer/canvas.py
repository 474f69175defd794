"""Keeps viser's scene equal to the latest picture."""

from collections.abc import Hashable
from itertools import count

import numpy as np
from viser import BatchedMeshHandle, LabelHandle, LineSegmentsHandle, PointCloudHandle, SceneApi

from hitgrid.arrays import Array
from hitgrid.viewer.batches import Batch
from hitgrid.viewer.picture import Picture
from hitgrid.viewer.strokes import Pen

_PENS = {  # a colour, and a width in pixels
    "volumes": ((150, 255, 170), 1.0),
    "domains": ((130, 150, 200), 1.0),
    "contacts": ((255, 0, 255), 3.5),
    "edges": ((24, 30, 40), 1.0),
    "outlines": ((10, 12, 16), 2.0),
    "orange": ((255, 190, 120), 2.0),
    "blue": ((150, 205, 255), 2.0),
    "clash": ((255, 0, 255), 3.5),
    "picked": ((255, 235, 130), 1.5),
    "marks": ((255, 220, 0), 3.0),
    "measure": ((255, 220, 0), 3.0),
}
_HAIRLINE_PIXELS = 2.0
_DARKEST = 0.55  # the share of its light that a cloud loses at its foot
_SPECK = 0.0125  # the least radius of a point on the stage
_SRGB = np.arange(256) / 255
LINEAR = np.round(255 * ((_SRGB + 0.055) / 1.055) ** 2.4).astype(np.uint8)
"""For each sRGB byte, the linear light that viser takes for instances and for fog."""


class Canvas:
    """The scene's nodes. viser sends only those of their properties that change."""

    def __init__(self, scene: SceneApi) -> None:
        self._scene = scene
        self._names = (f"/objects/{number}" for number in count())
        self._batches: dict[Hashable, BatchedMeshHandle] = {}
        self._lines: dict[str, LineSegmentsHandle] = {}
        self._strokes: dict[Pen, PointCloudHandle | LineSegmentsHandle] = {}
        self._labels: dict[str, LabelHandle] = {}

    def show(self, picture: Picture | None) -> None:
        """Draw this, and nothing else."""
        self._show_batches(picture.surfaces.batches if picture else {})
        self._show_strokes(picture.strokes if picture else {})
        self._show_lines(picture.lines if picture else {})
        self._show_labels(picture.labels if picture else {})

    def _show_batches(self, batches: dict[Hashable, Batch]) -> None:
        for key in self._batches.keys() - batches.keys():
            self._batches.pop(key).remove()
        for key, batch in batches.items():
            node = self._batches.get(key)
            if node is not None and np.array_equal(node.faces, batch.surface.triangles):
                node.vertices = batch.surface.vertices
                node.batched_positions, node.batched_wxyzs = batch.positions, batch.wxyzs
                node.batched_scales = batch.scales
                node.batched_colors = LINEAR[batch.colours[:, :3]]
            else:
                self._batches[key] = self._add(node.name if node else next(self._names), batch)

    def _show_strokes(self, strokes: dict[Pen, Array]) -> None:
        for pen in self._strokes.keys() - strokes.keys():
            self._strokes.pop(pen).remove()
        for pen, ends in strokes.items():
            node = self._strokes.get(pen)
            if node is None:
                self._strokes[pen] = self._add_strokes(pen, ends)
            elif isinstance(node, PointCloudHandle):
                node.points, node.colors = ends[:, 0], _by_height(pen, ends[:, 0])
            else:
                node.points = ends

    def _show_labels(self, labels: dict[str, tuple[str, Array]]) -> None:
        for name in self._labels.keys() - labels.keys():
            self._labels.pop(name).remove()
        for name, (text, position) in labels.items():
            if name not in self._labels:
                self._labels[name] = self._scene.add_label(
                    f"/{name} label", text, anchor="bottom-left", font_screen_scale=1.2
                )
            self._labels[name].text, self._labels[name].position = text, position

    def _show_lines(self, lines: dict[str, Array]) -> None:
        for name, (colour, width) in _PENS.items():
            if not len(segments := lines.get(name, np.empty(0))):
                if name in self._lines:
                    self._lines.pop(name).remove()
            elif name in self._lines:
                self._lines[name].points = segments
            else:
                self._lines[name] = self._scene.add_line_segments(
                    f"/{name}", segments, colour, thickness=width, thickness_units="screen"
                )

    def _add_strokes(self, pen: Pen, ends: Array) -> PointCloudHandle | LineSegmentsHandle:
        if pen.ends == 2:
            return self._scene.add_line_segments(
                next(self._names),
                ends,
                np.array(pen.colour, np.uint8),
                thickness=2 * pen.radius or _HAIRLINE_PIXELS,
                thickness_units="world" if pen.radius else "screen",
            )
        return self._scene.add_point_cloud(
            next(self._names),
            ends[:, 0],
            _by_height(pen, ends[:, 0]),
            point_size=pen.radius or _SPECK,  # which viser draws as a radius
            point_shape="circle",
            precision="float32",
        )

    def _add(self, name: str, batch: Batch) -> BatchedMeshHandle:
        return self._scene.add_batched_meshes_simple(
            name,
            *batch.surface,
            batch.wxyzs,
            batch.positions,
            batched_scales=batch.scales,
            batched_colors=LINEAR[batch.colours[:, :3]],
            opacity=float(batch.colours[0, 3]) / 255,
            lod="off",  # a simplified outline would disagree with the pick
            side="double",
        )


def _by_height(pen: Pen, points: Array) -> Array:
    """Points are not lit, so a cloud of one colour would show no form. Lower ones are darker."""
    rises = points[:, 1] - points[:, 1].max()
    return np.outer(1 - _DARKEST * rises / (rises.min() or 1), pen.colour).astype(np.uint8)
