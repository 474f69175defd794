"""What all instances of one hull or mesh share, and the record that the kernels find it by."""

import copy
import threading
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from hitgrid.arrays import Array, Vectors
from hitgrid.geometry.bodies import MODEL
from hitgrid.geometry.bounds import bounding_ball
from hitgrid.geometry.convex.hulls import Hull, convex_hull, oriented_box
from hitgrid.geometry.convex.simplex import triangle_normal
from hitgrid.geometry.meshes.bvh import FACE, build_tree, corners_of, renumber
from hitgrid.geometry.meshes.bvh8 import widen
from hitgrid.geometry.meshes.cavities import mark_cavities
from hitgrid.geometry.meshes.containment import SHELL, bound_shells
from hitgrid.geometry.meshes.height_fields import solid_under
from hitgrid.geometry.meshes.morton_bvh import morton_tree
from hitgrid.geometry.meshes.pairs import FEW_BESIDE_A_CLOUD
from hitgrid.geometry.meshes.topology import analyse
from hitgrid.geometry.meshes.welding import weld
from hitgrid.geometry.vectors import length
from hitgrid.jit import WIDTH, kernel, span_of

RECORD_BYTES = 2048
"""About what a model takes beside its arrays."""
_SMALL_SOUP = 6 * FEW_BESIDE_A_CLOUD  # vertices; a larger mesh is not tried as its hull


class Aid(NamedTuple):
    """What only some queries need of a model."""

    holder: object  # of the memory
    address: int
    nbytes: int


class ShapeModel:
    """Owns the arrays that its record points to, so it must outlive every use of its address."""

    def __init__(self, points: Vectors, radius: float = 0.0) -> None:
        self._record = np.zeros(1, MODEL)
        self._arrays: dict[str, Array] = {}
        self._aids: dict[str, Aid] = {}  # a mesh's named copies share this, and the lock
        self._aid_lock = threading.Lock()
        self._hull: Hull | None = None
        self._has_volumes = False
        self.address = span_of(self._record)[0]
        self._record["radius"] = self.radius = radius
        self.low, self.high = points.min(axis=0) - radius, points.max(axis=0) + radius
        self.centre = tuple(((self.low + self.high) / 2).tolist())
        self._record["centre"] = self.centre
        self._record["half"] = np.maximum(self.high - self.centre, self.centre - self.low)
        self._attach(corners=points)  # as good as the hull's corners, only slower

    @property
    def nbytes(self) -> int:
        """About how much memory it takes."""
        arrays = {id(array): array.nbytes for array in self._arrays.values()}
        aids = sum(aid.nbytes for aid in self._aids.copy().values())  # another world may add one
        return RECORD_BYTES + sum(arrays.values()) + aids

    def array(self, name: str) -> Array:
        """The one that a field of its record points to."""
        return self._arrays[name]

    def attach_aid(self, name: str, build: Callable[[], Aid]) -> None:
        """Point a field of its record at an aid, which is built once. Queries may be running."""
        with self._aid_lock:
            if name not in self._aids:
                self._aids[name] = build()
        self._record[name] = self._aids[name].address

    def _find_hull(self) -> Hull:
        if self._hull is None:
            self._hull = convex_hull(self._arrays["corners"])
            self._hull.planes[:, 3] += self.radius
        self._attach(corners=self._hull.corners, planes=self._hull.planes)
        return self._hull

    def fit_volumes(self) -> None:
        """Work out the bounding volumes, if that has not been done."""
        if not self._has_volumes:
            record, hull = self._record[0], self._find_hull()
            record["ball_centre"], record["ball_radius"] = bounding_ball(hull.corners, self.centre)
            record["obb_centre"], record["obb_axes"], record["obb_half"] = oriented_box(hull)
            record["ball_radius"] += self.radius
            record["obb_half"] += self.radius
            self._has_volumes = True

    def _attach(self, **arrays: Array) -> None:
        """An array that is replaced is let go of only once the record has left it."""
        for name, array in arrays.items():
            self._record[name] = span_of(array)
        self._arrays |= arrays


class HullModel(ShapeModel):
    """The convex hull of some points."""

    def __init__(self, points: Vectors) -> None:
        self.points = points.copy()
        super().__init__(self.points)
        self.planes = self._find_hull().planes


class PointsModel(ShapeModel):
    """A hull for a query's own shape. No ray meets it, so its faces need not be found."""

    def __init__(self, points: Vectors) -> None:
        super().__init__(points.copy())


class MeshModel(ShapeModel):
    """Faces in a tree: triangles, segments or points. Kernels see all kinds of it alike."""

    name: str
    original: "MeshModel"
    """Whose arrays it has. Only a model that `named` has made has this, or a name."""
    _vertices: Vectors
    faces: Array
    """As kernels see them. Several may be pieces of one triangle, and have its number."""
    triangle_count: int
    open_edges: int
    area: float
    closed: bool

    def named(self, name: str) -> Self:
        """A model with the same arrays, and an address of its own, which stands for the name."""
        model = copy.copy(self)
        model.name, model.original = name, self
        record, arrays = self._record.copy(), self._arrays | {"points": self._arrays["corners"]}
        vars(model).update(_record=record, _arrays=arrays)
        model.address = span_of(record)[0]
        return model

    @property
    def vertices(self) -> Vectors:
        """As they were given."""
        return self._vertices

    @property
    def vertex_count(self) -> int:
        """How many were given."""
        return len(self._vertices)

    @property
    def triangles(self) -> Array:
        """By their numbers, as rows of `vertices`."""
        triangles = np.empty((len(self.faces), 3), np.int64)
        triangles[self.faces["number"]] = self.faces["corners"]
        return triangles

    def _keep_vertices(self, vertices: Vectors, faces: Array, radius: float = 0.0) -> None:
        """Start the model, whose bounds are those of the vertices that some face has."""
        self._vertices, is_used = vertices.copy(), np.zeros(len(vertices), np.bool_)
        is_used[faces] = True
        super().__init__(self._vertices if is_used.all() else vertices[is_used], radius)

    def _attach_surface(
        self, vertices: Vectors, faces: Array, nodes: Array, shells: Array, *, closed: bool
    ) -> None:
        self._attach(vertices=vertices, faces=faces, nodes=nodes, shells=shells)
        self._record["closed"] = self.closed = closed
        self._record["face_corners"] = 3
        self.faces, self.area = faces, _area(vertices, faces)
        if closed:
            self._attach(shell_starts=np.empty((len(nodes), WIDTH), np.float32))
            bound_shells(self.address)


class TriangleMeshModel(MeshModel):
    """A mesh of any triangles. Their indices must be in range."""

    def __init__(self, vertices: Vectors, triangles: Array, *, is_welded: bool = False) -> None:
        self._keep_vertices(vertices, triangles)
        self.triangle_count, self.is_welded = len(triangles), is_welded
        given, numbers, tolerance = triangles, np.arange(len(triangles)), None
        if is_welded:
            self._arrays["given_triangles"] = triangles.astype(np.int32)
            pieces, numbers, tolerance = weld(self.vertices, triangles)
            triangles = pieces.astype(np.int64)
        topology = analyse(self.vertices, triangles, is_welded=is_welded)
        if len(vertices) <= _SMALL_SOUP:
            self._drop_repeated_corners(topology.firsts[given])
        binary, order = build_tree(self.vertices, triangles, self.centre)
        # Kernels get the vertices in the tree's order, so that those of a leaf lie together.
        corners = triangles.take(order, axis=0)
        self._vertex_rows, places = renumber(corners, len(vertices))
        packed = self.vertices.take(self._vertex_rows, axis=0)
        faces = np.empty(len(triangles), FACE)
        faces["corners"], faces["number"] = corners, numbers[order]
        faces["shell"] = topology.shells[order]
        shells = np.empty(len(topology.samples), SHELL)
        shells["vertex"], shells["sign"] = places[topology.samples], 1
        self._attach_surface(packed, faces, widen(binary), shells, closed=topology.closed)
        self.open_edges = topology.open_edges
        if self.closed and len(shells) > 1:
            mark_cavities(self.address, faces["shell"], tolerance)

    def _drop_repeated_corners(self, rows: Array) -> None:
        """An STL has each vertex about six times, and a search on the hull would visit them all."""
        distinct = np.flatnonzero(np.bincount(rows.ravel()))
        if len(distinct) < len(self._arrays["corners"]):
            self._arrays["given_vertices"] = self._vertices  # so that `nbytes` counts them still
            self._attach(corners=self._vertices.take(distinct, axis=0))

    @property
    def triangles(self) -> Array:
        """As they were given."""
        if self.is_welded:
            return self._arrays["given_triangles"].astype(np.int64)
        return self._vertex_rows[super().triangles].astype(np.int64)


class HeightFieldModel(MeshModel):
    """The solid between a grid of heights, with a row for each x, and a base below them."""

    def __init__(self, heights: Array, spacing: tuple[float, float], base: float) -> None:
        self.spacing, self.base = spacing, base
        self.size = len(heights), len(heights[0])
        self._vertices, faces, codes = solid_under(heights, spacing, base)
        self.heights = self.vertices[: heights.size, 1]  # a view
        self.triangle_count, self.open_edges = len(faces), 0
        super().__init__(self.vertices)
        nodes, shells = morton_tree(self.vertices, faces, codes, self.centre), np.zeros(1, SHELL)
        shells["sign"] = 1
        self._attach_surface(self.vertices, faces, nodes, shells, closed=True)


@kernel
def _area(vertices: Vectors, faces: Array) -> float:
    total = 0.0
    for row in range(len(faces)):
        a, b, c = corners_of(faces[row], vertices)
        total += length(triangle_normal(a, b, c))
    return total / 2
