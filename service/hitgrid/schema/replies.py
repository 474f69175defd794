"""What each operation answers. Columns are numpy arrays.

An id column holds `int64`, or Python objects in a world that has ever held a string id. Where
JSON has null, an array has -1 (ids and indices; None among objects), infinity (distances) or NaN.
"""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
from pydantic.json_schema import SkipJsonSchema

from hitgrid.arrays import Array
from hitgrid.schema.columns import INDEX, NUMBER, Column
from hitgrid.schema.fields import ID_SCHEMA
from hitgrid.schema.objects import Object
from hitgrid.schema.walking import Walked

Point = tuple[float, float, float]
IdColumn = Annotated[Array, Column(ID_SCHEMA)]
PairColumn = Annotated[Array, Column(ID_SCHEMA, 2)]
NumberColumn = Annotated[Array, Column(NUMBER)]
PointColumn = Annotated[Array, Column(NUMBER, 3)]
MatrixColumn = Annotated[Array, Column(NUMBER, 16)]
IndexColumn = Annotated[Array, Column(INDEX)]
SegmentColumn = Annotated[Array, Column(INDEX, 2)]
IdOrNullColumn = Annotated[Array, Column(ID_SCHEMA, nullable=True)]
NumberOrNullColumn = Annotated[Array, Column(NUMBER, nullable=True)]
PointOrNullColumn = Annotated[Array, Column(NUMBER, 3, nullable=True)]
IndexOrNullColumn = Annotated[Array, Column(INDEX, nullable=True)]

OPTIONAL = {"optional": True}
"""Marks a field that a body leaves out, rather than sends as null, when it is None."""
PRESENCE_OF = "presence of"
"""Marks a flag that is not sent itself: it says whether a body has some `OPTIONAL` field at all."""


@dataclass(slots=True)
class WorldInfo:
    """A world's counters and settings."""

    name: str
    objects: int
    tick: int
    version: int
    epoch: str
    domain_size: float | None
    picking_enabled: bool
    margin: float
    history: int
    persist: bool


@dataclass(slots=True)
class WorldList:
    """Every world, by name."""

    worlds: list[WorldInfo]
    damaged: list[str] = field(default_factory=list, kw_only=True)
    """Stored worlds that cannot be loaded. Each answers 507, until it is deleted or salvaged."""


@dataclass(slots=True)
class Updated:
    """The world after an update."""

    version: int
    objects: int
    walked: Walked | None = field(default=None, metadata=OPTIONAL, kw_only=True)


@dataclass(slots=True)
class ObjectPage:
    """Objects in id order, each fit to be upserted again."""

    objects: list[Object]
    next: int | str | None


@dataclass(slots=True, eq=False)
class Volumes:
    """A row for each object: three volumes, each of which holds what stands for it.

    A sphere of `radii` and an upright box of `half_extents` lie about `centres`. The matrix in
    `boxes` takes the cube from -1 to 1 to an oriented box.
    """

    centres: PointColumn
    radii: NumberColumn
    half_extents: PointColumn
    boxes: MatrixColumn


@dataclass(slots=True, eq=False)
class Poses:
    """A row for each object, in id order. `objects` also counts those past the limit."""

    version: int
    objects: int
    ids: IdColumn
    matrices: MatrixColumn
    volumes: Volumes | None = field(default=None, metadata=OPTIONAL)


@dataclass(slots=True, eq=False)
class Domains:
    """A row for each cube: its low corner, its side, and how many objects are entered in it.

    `occupied` also counts those past the limit.
    """

    version: int
    occupied: int
    corners: PointColumn
    sizes: NumberColumn
    counts: IndexColumn


@dataclass(slots=True, eq=False)
class Contacts:
    """A row for each pair. Moving its second object by depth * normal leaves it just touching."""

    points: PointColumn
    normals: PointColumn
    depths: NumberColumn
    times: NumberOrNullColumn
    exact: IndexColumn = field(default_factory=lambda: np.empty(0, np.int64), kw_only=True)
    """1 where the row is exact, and 0 where it is an estimate."""
    rows: IndexColumn | None = field(default=None, metadata=OPTIONAL, kw_only=True)
    """With `max_contacts` above 1: where each row's pair, or id, is in its list."""


@dataclass(slots=True, eq=False)
class Clashes:
    """A row for each pair: how deep one reaches into the other, and a point that deep."""

    depths: NumberOrNullColumn
    """Missing where two open meshes cross."""
    points: PointColumn


@dataclass(slots=True, eq=False, kw_only=True)
class Ticked:
    """The pairs that collide, and how they differ from the last tick's."""

    tick: int
    version: int
    pairs: PairColumn | None = field(default=None, metadata=OPTIONAL)
    began: PairColumn
    ended: PairColumn
    contacts: Contacts | None = field(default=None, metadata=OPTIONAL)
    walked: Walked | None = field(default=None, metadata=OPTIONAL)


@dataclass(slots=True, eq=False)
class Collisions:
    """The pairs that collide at the present poses."""

    version: int
    pairs: PairColumn
    contacts: Contacts | None = field(default=None, metadata=OPTIONAL)
    clashes: Clashes | None = field(default=None, metadata=OPTIONAL, kw_only=True)


@dataclass(slots=True)
class Hit:
    """Where a pick's ray meets an object. In a miss, every field is null."""

    id: int | str | None
    point: Point | None
    normal: Point | None
    distance: float | None
    triangle: int | None
    data: Any
    cap: bool | None = field(default=None, metadata=OPTIONAL, kw_only=True)
    """With `clip_planes`: whether the hit is on a cut face."""


@dataclass(slots=True)
class Snap:
    """A vertex, or the point of an edge that is nearest to the mouse on the screen."""

    kind: Literal["vertex", "edge"]
    id: int | str
    point: Point


@dataclass(slots=True)
class Picked(Hit):
    """The nearest hit, and those behind it if more were asked for."""

    version: int
    hits: list[Hit] | None = field(default=None, metadata=OPTIONAL)
    snap: Snap | None = field(default=None, metadata=OPTIONAL, kw_only=True)
    """If it was asked for. It is null with no feature in reach."""
    asked_to_snap: SkipJsonSchema[bool] = field(
        default=False, metadata={PRESENCE_OF: "snap"}, kw_only=True, repr=False, compare=False
    )


@dataclass(slots=True, eq=False)
class AllRayHits:
    """A row for each object on a ray: by `rows`, which says which ray, and then nearest first."""

    rows: IndexColumn
    ids: IdColumn
    distances: NumberColumn
    points: PointColumn
    normals: PointColumn
    triangles: IndexOrNullColumn
    caps: IndexColumn | None = field(default=None, metadata=OPTIONAL, kw_only=True)
    """With `clip_planes`: 1 where the hit is on a cut face."""


@dataclass(slots=True, eq=False)
class RayHits:
    """A row for each ray."""

    ids: IdOrNullColumn
    distances: NumberOrNullColumn
    points: PointOrNullColumn
    normals: PointOrNullColumn
    triangles: IndexOrNullColumn
    hits: AllRayHits | None = field(default=None, metadata=OPTIONAL, kw_only=True)
    caps: IndexColumn | None = field(default=None, metadata=OPTIONAL, kw_only=True)
    """With `clip_planes`: 1 where the hit is on a cut face."""


@dataclass(slots=True)
class Neighbour:
    """An object, and its point that is nearest to the one asked about."""

    id: int | str
    distance: float
    point: Point


@dataclass(slots=True)
class Neighbours:
    """Nearest first."""

    hits: list[Neighbour]


@dataclass(slots=True, eq=False)
class Selected:
    """The objects in the area, in id order."""

    ids: IdColumn


@dataclass(slots=True, eq=False)
class Overlaps:
    """The objects touched, in id order. In each contact, the query's shape is the first."""

    ids: IdColumn
    contacts: Contacts | None = field(default=None, metadata=OPTIONAL)


@dataclass(slots=True)
class Swept:
    """The first hit, with the normal facing against the motion. In a miss, every field is null."""

    id: int | str | None
    time: float | None
    point: Point | None
    normal: Point | None
    depth: float | None
    triangle: int | None = field(default=None, kw_only=True)


@dataclass(slots=True, eq=False)
class SweepHits:
    """A row for each sweep, as in `Swept`."""

    ids: IdOrNullColumn
    times: NumberOrNullColumn
    points: PointOrNullColumn
    normals: PointOrNullColumn
    depths: NumberOrNullColumn
    triangles: IndexOrNullColumn


@dataclass(slots=True, eq=False)
class OverlapHits:
    """A row for each object that a pose touches: by `rows`, which says which, and then by id."""

    rows: IndexColumn
    ids: IdColumn


@dataclass(slots=True, eq=False)
class NearestHits:
    """A row for each point: the nearest object, and that object's nearest point."""

    ids: IdOrNullColumn
    distances: NumberOrNullColumn
    points: PointOrNullColumn


@dataclass(slots=True)
class MeshInfo:
    """A mesh in figures."""

    name: str
    vertices: int
    triangles: int
    bounds: tuple[Point, Point]
    area: float
    closed: bool
    open_edges: int = field(default=0, kw_only=True)
    """How many edges lie on an odd number of triangles."""
    segments: int | None = field(default=None, metadata=OPTIONAL, kw_only=True)
    """Of lines."""
    radius: float | None = field(default=None, metadata=OPTIONAL, kw_only=True)
    """Of a cloud, or of lines."""


@dataclass(slots=True)
class MeshList:
    """A world's meshes, by name."""

    meshes: list[MeshInfo]


@dataclass(slots=True, eq=False)
class MeshGeometry:
    """A mesh as it was put, fit to be put again."""

    vertices: PointColumn
    triangles: Annotated[Array, Column(INDEX, 3)]
    """Empty for a cloud, or for lines."""
    segments: SegmentColumn | None = field(default=None, metadata=OPTIONAL, kw_only=True)
    radius: float | None = field(default=None, metadata=OPTIONAL, kw_only=True)


@dataclass(slots=True, eq=False)
class Imported:
    """The objects that a file brought, in file order."""

    ids: IdColumn
    version: int
