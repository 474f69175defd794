"""The operations as methods, shared by the in-process world and the clients.

`performs` gives each its body. Tests hold the keywords and their defaults to the requests.
"""

# mypy: disable-error-code="empty-body"
from __future__ import annotations  # so that help() shows the types by their short names

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from hitgrid.errors import InvalidInputError
from hitgrid.schema import operations
from hitgrid.schema.batches import Batched
from hitgrid.schema.camera import LookAtCamera, MatrixCamera, Mouse, Viewport
from hitgrid.schema.inputs import (
    Fields,
    FileLike,
    IdLike,
    IdsLike,
    MatrixLike,
    RowsLike,
    VectorLike,
)
from hitgrid.schema.objects import Move, Object, Patch, Spawn, Update
from hitgrid.schema.planning import Checked, Separation
from hitgrid.schema.replies import (
    Collisions,
    Domains,
    Imported,
    MeshGeometry,
    MeshInfo,
    MeshList,
    NearestHits,
    Neighbours,
    ObjectPage,
    OverlapHits,
    Overlaps,
    Picked,
    Poses,
    RayHits,
    Selected,
    SweepHits,
    Swept,
    Ticked,
    Updated,
    WorldInfo,
)
from hitgrid.schema.shapes import Shape
from hitgrid.schema.signatures import Awaited, Blocking, performs
from hitgrid.schema.walking import Walk


class _Unchanged:
    def __repr__(self) -> str:
        return "<unchanged>"


UNCHANGED: Any = _Unchanged()


def _without_unchanged(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not UNCHANGED}


def _with_file_read(fields: dict[str, Any]) -> dict[str, Any]:
    """Here and not in a validator, so that nothing which a server runs can open a path."""
    if not isinstance(path := fields.get("file"), PathLike):
        return fields
    try:
        return fields | {"file": Path(path).read_bytes()}
    except (OSError, ValueError) as error:
        raise InvalidInputError.at("file", f"cannot be read: {error}") from error


class _Declared:
    """One method for each operation."""

    @performs(operations.CONFIGURE, _without_unchanged)
    def configure(
        self,
        *,
        domain_size: float | None = UNCHANGED,
        picking_enabled: bool = UNCHANGED,
        margin: float = UNCHANGED,
        history: int = UNCHANGED,
        persist: bool = UNCHANGED,
    ) -> WorldInfo:
        """Change the settings that are named."""

    @performs(operations.INFO)
    def info(self) -> WorldInfo:
        """Read the counters and settings."""

    @performs(operations.UPDATE)
    def update(
        self,
        *,
        remove: IdsLike | None = None,
        upsert: Iterable[Object | Fields] | None = None,
        spawn: Iterable[Spawn | Fields] | None = None,
        patch: Iterable[Patch | Fields] | None = None,
        move: Move | Fields | None = None,
        walk: Walk | Fields | None = None,
        missing: Literal["error", "skip"] = "error",
        if_version: int | None = None,
        request_id: str | None = None,
    ) -> Updated:
        """Create, change and remove objects, all or nothing."""

    @performs(operations.OBJECTS)
    def objects(
        self, *, limit: int = 1000, after: IdLike | None = None, id: IdsLike | None = None
    ) -> ObjectPage:
        """List objects in id order."""

    @performs(operations.POSES)
    def poses(self, *, volumes: bool = False, limit: int | None = None) -> Poses:
        """Read every object's matrix, for drawing."""

    @performs(operations.DOMAINS)
    def domains(self, *, limit: int = 10_000) -> Domains:
        """List the occupied domains, fullest first."""

    @performs(operations.TICK)
    def tick(
        self,
        *,
        update: Update | Fields | None = None,
        dt: float = 0.0,
        contacts: bool = False,
        max_contacts: int = 1,
        report: Literal["all", "changes"] = "all",
        if_version: int | None = None,
        request_id: str | None = None,
    ) -> Ticked:
        """Apply an update, move by velocity, and find the colliding pairs."""

    @performs(operations.COLLISIONS)
    def collisions(
        self,
        *,
        contacts: bool = False,
        max_contacts: int = 1,
        margin: float | None = None,
        id: IdsLike | None = None,
        static: bool = False,
        between: Sequence[int] | None = None,
        tolerance: float | None = None,
    ) -> Collisions:
        """Find the colliding pairs without ticking."""

    @performs(operations.PICK)
    def pick(
        self,
        *,
        camera: LookAtCamera | MatrixCamera | Fields,
        viewport: Viewport | Fields,
        mouse: Mouse | Fields,
        radius: float = 0.0,
        snap: Sequence[Literal["vertex", "edge"]] | None = None,
        crease_angle: float = 30.0,
        clip_planes: RowsLike | None = None,
        caps: bool = False,
        max_hits: int = 1,
        notify: bool = False,
        tag: Any = None,
        inside: Literal["skip", "exit"] = "skip",
        backfaces: bool = True,
        mask: int | None = None,
        exclude: IdsLike | None = None,
        exclude_group: int | None = None,
        at_tick: float | None = None,
    ) -> Picked:
        """Find the nearest pickable object under the mouse."""

    @performs(operations.RAYCAST)
    def raycast(
        self,
        *,
        origins: RowsLike,
        directions: RowsLike,
        max_distance: float | VectorLike | None = None,
        max_hits: int = 1,
        pickable_only: bool = False,
        clip_planes: RowsLike | None = None,
        caps: bool = False,
        inside: Literal["skip", "exit"] = "skip",
        backfaces: bool = True,
        mask: int | None = None,
        exclude: IdsLike | None = None,
        exclude_group: int | VectorLike | None = None,
        at_tick: float | VectorLike | None = None,
    ) -> RayHits:
        """Find the nearest hit of each ray."""

    @performs(operations.NEAREST)
    def nearest(
        self,
        *,
        point: VectorLike,
        k: int = 1,
        max_distance: float | None = None,
        mask: int | None = None,
        exclude: IdsLike | None = None,
        exclude_group: int | None = None,
        at_tick: float | None = None,
    ) -> Neighbours:
        """Find the objects nearest to a point."""

    @performs(operations.SELECT)
    def select(
        self,
        *,
        camera: LookAtCamera | MatrixCamera | Fields,
        viewport: Viewport | Fields,
        rect: Fields | None = None,
        polygon: RowsLike | None = None,
        mode: Literal["touching", "enclosed", "visible"] = "touching",
        clip_planes: RowsLike | None = None,
        caps: bool = False,
        mask: int | None = None,
        exclude: IdsLike | None = None,
        exclude_group: int | None = None,
        at_tick: float | None = None,
    ) -> Selected:
        """Find the pickable objects in a dragged rectangle or a lasso."""

    @performs(operations.OVERLAP)
    def overlap(
        self,
        *,
        shape: Shape | Fields,
        margin: float = 0.0,
        contacts: bool = False,
        max_contacts: int = 1,
        position: VectorLike = (0.0, 0.0, 0.0),
        rotation: VectorLike = (0.0, 0.0, 0.0, 1.0),
        scale: VectorLike = (1.0, 1.0, 1.0),
        matrix: MatrixLike | None = None,
        mask: int | None = None,
        exclude: IdsLike | None = None,
        exclude_group: int | None = None,
        at_tick: float | None = None,
    ) -> Overlaps:
        """Find the objects that a shape touches. A `matrix` replaces the rest of its pose."""

    @performs(operations.SWEEP)
    def sweep(
        self,
        *,
        shape: Shape | Fields,
        translation: VectorLike,
        end_rotation: VectorLike | None = None,
        position: VectorLike = (0.0, 0.0, 0.0),
        rotation: VectorLike = (0.0, 0.0, 0.0, 1.0),
        scale: VectorLike = (1.0, 1.0, 1.0),
        matrix: MatrixLike | None = None,
        mask: int | None = None,
        exclude: IdsLike | None = None,
        exclude_group: int | None = None,
        at_tick: float | None = None,
    ) -> Swept:
        """Find the first object in a moving shape's way. It is posed as in `overlap`."""

    @performs(operations.SWEEP_MANY)
    def sweep_many(
        self,
        *,
        shape: Shape | Fields,
        positions: RowsLike,
        translations: RowsLike,
        rotations: RowsLike | None = None,
        scale: VectorLike = (1.0, 1.0, 1.0),
        mask: int | None = None,
        exclude: IdsLike | None = None,
        exclude_group: int | VectorLike | None = None,
        at_tick: float | VectorLike | None = None,
    ) -> SweepHits:
        """Find the first object in a shape's way, for each of many moves."""

    @performs(operations.OVERLAP_MANY)
    def overlap_many(
        self,
        *,
        shape: Shape | Fields,
        positions: RowsLike,
        rotations: RowsLike | None = None,
        scales: RowsLike | None = None,
        margin: float = 0.0,
        mask: int | None = None,
        exclude: IdsLike | None = None,
        exclude_group: int | VectorLike | None = None,
        at_tick: float | VectorLike | None = None,
    ) -> OverlapHits:
        """Find the objects that a shape touches, in each of many poses."""

    @performs(operations.NEAREST_MANY)
    def nearest_many(
        self,
        *,
        points: RowsLike,
        max_distance: float | VectorLike | None = None,
        signed: bool = False,
        mask: int | None = None,
        exclude: IdsLike | None = None,
        exclude_group: int | VectorLike | None = None,
        at_tick: float | VectorLike | None = None,
    ) -> NearestHits:
        """Find the object that is nearest to each point."""

    @performs(operations.CHECK)
    def check(
        self,
        *,
        ids: IdsLike,
        positions: RowsLike | None = None,
        rotations: RowsLike | None = None,
        matrices: RowsLike | None = None,
        margin: float | None = None,
        distances: bool = False,
        max_distance: float | None = None,
    ) -> Checked:
        """Find which of many sets of poses would collide, and change nothing.

        For n sets of k objects, columns may have the shapes (n, k, 3), (n, k, 4) and (n, k, 16).
        """

    @performs(operations.DISTANCE)
    def distance(
        self,
        *,
        a: IdsLike,
        b: IdsLike | None = None,
        max_distance: float | None = None,
        mask: int | None = None,
        exclude: IdsLike | None = None,
        exclude_group: int | None = None,
        at_tick: float | None = None,
    ) -> Separation:
        """Find the nearest two objects, one from each list."""

    @performs(operations.PUT_MESH, _with_file_read)
    def put_mesh(
        self,
        name: str,
        *,
        vertices: RowsLike | None = None,
        triangles: RowsLike | None = None,
        segments: RowsLike | None = None,
        radius: float | None = None,
        file: FileLike | None = None,
        heightfield: Fields | None = None,
        weld: bool = False,
    ) -> MeshInfo:
        """Create or replace a mesh, from arrays, a height field, or a file's bytes or `Path`.

        With a `radius` it is a cloud of its vertices, or lines along its `segments`.
        """

    @performs(operations.MESHES)
    def meshes(self) -> MeshList:
        """List the meshes."""

    @performs(operations.GET_MESH)
    def get_mesh(self, name: str) -> MeshGeometry:
        """Read a mesh's vertices and triangles."""

    @performs(operations.DELETE_MESH)
    def delete_mesh(self, name: str) -> Updated:
        """Remove a mesh that no object uses."""

    @performs(operations.IMPORT_FILE, _with_file_read)
    def import_file(
        self,
        file: FileLike,
        *,
        prefix: str = "",
        static: bool = False,
        layer: int = 1,
        matrix: MatrixLike | None = None,
        weld: bool = False,
        radius: float | None = None,
    ) -> Imported:
        """Make an object of each part of a file, given as bytes or a `Path`."""

    @performs(operations.BATCH)
    def batch(self, calls: Sequence[Fields]) -> Batched:
        """Make calls such as `{"raycast": {...}}`, with no other write between them.

        The first may be an `update` or a `tick`. A query that fails has its error as its result.
        """


class Methods(_Declared, Blocking):
    """The methods, which return their replies."""


class AsyncMethods(_Declared, Awaited):
    """The methods, which are awaited."""
