"""How an object is drawn: which figure, how large, in what colour."""

import re
import zlib
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from hitgrid.arrays import Array
from hitgrid.schema.methods import Methods
from hitgrid.schema.objects import Object
from hitgrid.schema.replies import MeshGeometry, MeshInfo, Point
from hitgrid.schema.shapes import Box, Capsule, Cylinder, Hull, Mesh, Shape, Sphere
from hitgrid.viewer import surfaces
from hitgrid.viewer.surfaces import Surface

MOST_STROKES = {1: 1_000_000, 2: 200_000}
"""How many points, and how many segments, are drawn in all."""
_COLOR = re.compile(r"#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?")
# No red or orange, which is for what collides.
_PALETTE = ("#5b9fe0", "#58bfb0", "#9a8fe0", "#8cc06a", "#c9c27a", "#a5b4c4", "#6fc4e4")


class Figure:
    """A surface that objects share, brought to the origin so that float32 can hold it."""

    def __init__(self, surface: Surface) -> None:
        low, high = surface.vertices.min(axis=0), surface.vertices.max(axis=0)
        self.centre, self.half = (low + high) / 2, (high - low) / 2
        self.surface = Surface(surface.vertices - self.centre, surface.triangles)

    @cached_property
    def edges(self) -> Array:
        """Its borders and creases."""
        return surfaces.edges(self.surface)


class Strokes(Figure):
    """A cloud, or lines. Its `sample` is (stroke, end, axis), in random order, for thinning."""

    def __init__(self, mesh: MeshGeometry) -> None:
        super().__init__(Surface(mesh.vertices, mesh.triangles))
        ends = np.arange(len(mesh.vertices))[:, None] if mesh.segments is None else mesh.segments
        self.total, self.radius = len(ends), mesh.radius or 0.0
        count = min(self.total, MOST_STROKES[ends.shape[1]])
        rows = np.random.default_rng(0).choice(self.total, count, replace=False)
        self.sample = self.surface.vertices[ends[rows]]
        self.surface = surfaces.loose(np.empty(0))
        self.half = self.half + self.radius


class Look(NamedTuple):
    """A figure, its scale along each axis, and its colour as four sRGB bytes with alpha."""

    figure: Figure
    size: Point
    colour: bytes
    is_solid: bool


class Wardrobe:
    """Makes looks, and keeps each figure for as long as a look has it."""

    def __init__(self, world: Methods) -> None:
        self._world = world
        self._figures: WeakValueDictionary[Hashable, Figure] = WeakValueDictionary()
        self._meshes: dict[str, MeshInfo] = {}

    def drop_replaced_meshes(self) -> None:
        """Have the next looks fetch again each mesh whose counts, bounds or area have changed."""
        before, self._meshes = self._meshes, {m.name: m for m in self._world.meshes().meshes}
        for name, info in before.items():
            if info != self._meshes.get(name):
                self._figures.pop(("mesh", name), None)

    def look_of(self, thing: Object) -> Look:
        """Its colour is `data.color`, or else one that goes by its shape."""
        shape = thing.shape
        colour = thing.data.get("color") if isinstance(thing.data, dict) else None
        if not (isinstance(colour, str) and _COLOR.fullmatch(colour)):
            name = shape.mesh if isinstance(shape, Mesh) else shape.type
            colour = _PALETTE[zlib.crc32(name.encode()) % len(_PALETTE)]
        detail, make, size = self._recipe(shape)
        if (figure := self._figures.get((shape.type, detail))) is None:
            figure = self._figures[shape.type, detail] = make()
        return Look(figure, size, bytes.fromhex(colour[1:].ljust(8, "f")), self._is_solid(shape))

    def _is_solid(self, shape: Shape) -> bool:
        if not isinstance(shape, Mesh):
            return True
        return shape.solid and shape.mesh in self._meshes and self._meshes[shape.mesh].closed

    def _recipe(self, shape: Shape) -> tuple[Hashable, Callable[[], Figure], Point]:
        """What tells its figure from others of the type, how to make that, and its scale."""
        match shape:
            case Sphere(radius=r):
                return None, lambda: Figure(surfaces.capsule(0)), (r, r, r)
            case Box(half_extents=half):
                return None, lambda: Figure(surfaces.hull(surfaces.CUBE_CORNERS)), half
            case Capsule(radius=r, half_height=h):
                return h / r, lambda: Figure(surfaces.capsule(h / r)), (r, r, r)
            case Cylinder(radius=r, half_height=h):
                return None, lambda: Figure(surfaces.cylinder()), (r, h, r)
            case Hull(points=points):
                return points.tobytes(), lambda: Figure(surfaces.hull(points)), (1, 1, 1)
            case Mesh(mesh=name):
                return name, lambda: self._fetch(name), (1, 1, 1)

    def _fetch(self, name: str) -> Figure:
        mesh = self._world.get_mesh(name)
        if mesh.radius is not None:
            return Strokes(mesh)
        return Figure(surfaces.shaded(Surface(mesh.vertices, mesh.triangles)))
