"""Clouds and lines: meshes whose faces are points or segments, each grown by a radius."""

import numpy as np

from hitgrid.arrays import Array, Vectors
from hitgrid.geometry.meshes.bvh import FACE, build_tree
from hitgrid.geometry.meshes.bvh8 import widen
from hitgrid.geometry.meshes.kd_order import kd_order
from hitgrid.geometry.meshes.morton_bvh import LEAF_CODES, morton_tree
from hitgrid.geometry.models import MeshModel


class RoundModel(MeshModel):
    """Each piece is solid by itself. Together they enclose nothing, so there are no shells."""

    triangle_count = open_edges = 0
    area, closed = 0.0, False
    segments: Array | None = None
    """As they were given. A cloud has none."""

    @property
    def triangles(self) -> Array:
        """It has none."""
        return np.empty((0, 3), np.int64)

    def _attach_pieces(self, vertices: Vectors, faces: Array, nodes: Array, corners: int) -> None:
        self._attach(vertices=vertices, faces=faces, nodes=nodes)
        self._record["face_corners"], self.faces = corners, faces


class CloudModel(RoundModel):
    """A ball about each of one or more points, which it holds only once, in its tree's order."""

    def __init__(self, vertices: Vectors, radius: float) -> None:
        points, numbers = kd_order(vertices, LEAF_CODES)
        super().__init__(points, radius)
        rows, faces = np.arange(len(points), dtype=np.int32), np.zeros(len(points), FACE)
        faces["corners"], faces["number"] = rows[:, None], numbers
        nodes = morton_tree(points, faces, [rows], self.centre, radius)
        self._attach_pieces(points, faces, nodes, 1)

    @property
    def vertices(self) -> Vectors:
        """As they were given."""
        vertices = np.empty_like(self._arrays["vertices"])
        vertices[self.faces["number"]] = self._arrays["vertices"]
        return vertices

    @property
    def vertex_count(self) -> int:
        """One for each face."""
        return len(self.faces)


class LinesModel(RoundModel):
    """A capsule along each of one or more segments. Their indices must be in range."""

    def __init__(self, vertices: Vectors, segments: Array, radius: float) -> None:
        self._keep_vertices(vertices, segments, radius)
        self.segments = self._arrays["segments"] = segments.astype(np.int32)
        corners = segments.take((0, 1, 1), axis=1)
        binary, order = build_tree(self.vertices, corners, self.centre, radius)
        faces = np.zeros(len(segments), FACE)
        faces["corners"], faces["number"] = corners.take(order, axis=0), order
        self._attach_pieces(self.vertices, faces, widen(binary), 2)
