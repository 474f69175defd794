"""Every operation on a world, declared once. Routes and library methods follow from these."""

from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any, Generic, TypeVar

from hitgrid.schema import batches, meshes, planning, replies, requests
from hitgrid.schema.fields import RequestModel
from hitgrid.schema.objects import Update

Reply = TypeVar("Reply")


class Effect(Enum):
    """What an operation does to a world, which also decides who may call it."""

    QUERY = auto()
    """Answers a question about a place."""
    LIST = auto()
    """Tells of what the world holds, as no guest may ask."""
    WRITE = auto()
    """Changes a world that exists."""
    CREATE = auto()
    """Changes a world, and makes it first if need be."""


WRITING = (Effect.WRITE, Effect.CREATE)


@dataclass(frozen=True, eq=False)
class Operation(Generic[Reply]):
    """One thing that can be asked of a world."""

    name: str
    """The library's method."""
    method: str
    path: str
    """Below `/v1/worlds/{world}`. A `{field}` in it is that field of the request."""
    effect: Effect
    request: type[RequestModel]
    reply: type[Reply]
    summary: str
    example: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def writes(self) -> bool:
        """Whether it raises the world's version."""
        return self.effect in WRITING

    @property
    def is_query(self) -> bool:
        """Whether it asks about a place, which is what the read key and tokens may do."""
        return self.effect is Effect.QUERY and self is not BATCH


_BALL = {"type": "sphere", "radius": 1.5}
_VIEW = {
    "camera": {"position": [0, 0, 0], "target": [0, 0, 10], "fov_y": 60},
    "viewport": {"width": 800, "height": 600},
}

CONFIGURE = Operation(
    "configure",
    "PUT",
    "",
    Effect.CREATE,
    requests.Settings,
    replies.WorldInfo,
    "Change the settings that are named",
    {"margin": 0.1},
)
INFO = Operation(
    "info",
    "GET",
    "",
    Effect.LIST,
    requests.Nothing,
    replies.WorldInfo,
    "Read the counters and settings",
)
UPDATE = Operation(
    "update",
    "POST",
    "/update",
    Effect.CREATE,
    Update,
    replies.Updated,
    "Create, change and remove objects, all or nothing",
    {"upsert": [{"id": "dolphin", "shape": _BALL, "position": [0, 0, 10]}]},
)
OBJECTS = Operation(
    "objects",
    "GET",
    "/objects",
    Effect.LIST,
    requests.ObjectsQuery,
    replies.ObjectPage,
    "List objects in id order",
)
POSES = Operation(
    "poses",
    "GET",
    "/poses",
    Effect.LIST,
    requests.PosesQuery,
    replies.Poses,
    "Read every object's matrix, for drawing",
    {"volumes": True},
)
DOMAINS = Operation(
    "domains",
    "GET",
    "/domains",
    Effect.LIST,
    requests.DomainsQuery,
    replies.Domains,
    "List the occupied domains, fullest first",
)
TICK = Operation(
    "tick",
    "POST",
    "/tick",
    Effect.WRITE,
    requests.Tick,
    replies.Ticked,
    "Apply an update, move by velocity, and find the colliding pairs",
    {"dt": 0.05},
)
COLLISIONS = Operation(
    "collisions",
    "GET",
    "/collisions",
    Effect.LIST,
    requests.CollisionsQuery,
    replies.Collisions,
    "Find the colliding pairs without ticking",
)
PICK = Operation(
    "pick",
    "POST",
    "/pick",
    Effect.QUERY,
    requests.Pick,
    replies.Picked,
    "Find the nearest pickable object under the mouse",
    _VIEW | {"mouse": {"x": 400, "y": 300}},
)
RAYCAST = Operation(
    "raycast",
    "POST",
    "/raycast",
    Effect.QUERY,
    requests.Raycast,
    replies.RayHits,
    "Find the nearest hit of each ray",
    {"origins": [[0, 0, 0]], "directions": [[0, 0, 1]]},
)
NEAREST = Operation(
    "nearest",
    "POST",
    "/nearest",
    Effect.QUERY,
    requests.Nearest,
    replies.Neighbours,
    "Find the objects nearest to a point",
    {"point": [0, 0, 0], "k": 3},
)
SELECT = Operation(
    "select",
    "POST",
    "/select",
    Effect.QUERY,
    requests.Select,
    replies.Selected,
    "Find the pickable objects in a dragged rectangle or a lasso",
    _VIEW | {"rect": {"x": 300, "y": 200, "width": 200, "height": 200}},
)
OVERLAP = Operation(
    "overlap",
    "POST",
    "/overlap",
    Effect.QUERY,
    requests.Overlap,
    replies.Overlaps,
    "Find the objects that a shape touches",
    {"shape": _BALL, "position": [0, 1, 9]},
)
SWEEP = Operation(
    "sweep",
    "POST",
    "/sweep",
    Effect.QUERY,
    requests.Sweep,
    replies.Swept,
    "Find the first object in the way of a moving shape",
    {"shape": _BALL, "translation": [0, 0, 20]},
)
SWEEP_MANY = Operation(
    "sweep_many",
    "POST",
    "/sweep_many",
    Effect.QUERY,
    requests.SweepMany,
    replies.SweepHits,
    "Find the first object in a shape's way, for each of many moves",
    {"shape": _BALL, "positions": [[0, 0, 0]], "translations": [[0, 0, 20]]},
)
OVERLAP_MANY = Operation(
    "overlap_many",
    "POST",
    "/overlap_many",
    Effect.QUERY,
    requests.OverlapMany,
    replies.OverlapHits,
    "Find the objects that a shape touches, in each of many poses",
    {"shape": _BALL, "positions": [[0, 1, 9], [0, 5, 9]]},
)
NEAREST_MANY = Operation(
    "nearest_many",
    "POST",
    "/nearest_many",
    Effect.QUERY,
    requests.NearestMany,
    replies.NearestHits,
    "Find the object that is nearest to each point",
    {"points": [[0, 0, 0], [0, 1, 10]], "signed": True},
)
CHECK = Operation(
    "check",
    "POST",
    "/check",
    Effect.LIST,
    planning.Check,
    planning.Checked,
    "Find which of many sets of poses would collide, and change nothing",
    {"ids": ["dolphin"], "positions": [[0, 0, 10], [5, 0, 10]], "distances": True},
)
DISTANCE = Operation(
    "distance",
    "POST",
    "/distance",
    Effect.LIST,
    planning.Distance,
    planning.Separation,
    "Find the nearest two objects, one from each list",
    {"a": ["dolphin"]},
)
PUT_MESH = Operation(
    "put_mesh",
    "PUT",
    "/meshes/{name}",
    Effect.CREATE,
    meshes.PutMesh,
    replies.MeshInfo,
    "Create or replace a mesh, from arrays, a height field or a file",
    {"name": "sail", "vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0]], "triangles": [[0, 1, 2]]},
)
MESHES = Operation(
    "meshes",
    "GET",
    "/meshes",
    Effect.LIST,
    requests.Nothing,
    replies.MeshList,
    "List the meshes",
)
GET_MESH = Operation(
    "get_mesh",
    "GET",
    "/meshes/{name}",
    Effect.LIST,
    meshes.MeshName,
    replies.MeshGeometry,
    "Read a mesh's vertices and triangles",
    {"name": "sail"},
)
DELETE_MESH = Operation(
    "delete_mesh",
    "DELETE",
    "/meshes/{name}",
    Effect.WRITE,
    meshes.MeshName,
    replies.Updated,
    "Remove a mesh that no object uses",
    {"name": "sail"},
)
IMPORT_FILE = Operation(
    "import_file",
    "POST",
    "/import",
    Effect.CREATE,
    meshes.Import,
    replies.Imported,
    "Make an object of each part of a file",
    {"file": b"o sail\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "prefix": "boat/"},
)
BATCH = Operation(
    "batch",
    "POST",
    "/batch",
    Effect.QUERY,  # unless it begins with a write: see `peeking.acting`
    batches.Batch,
    batches.Batched,
    "Ask several queries at once, perhaps after an update or a tick",
    {"calls": [{RAYCAST.name: RAYCAST.example}, {NEAREST.name: NEAREST.example}]},
)

OPERATIONS: dict[str, Operation[Any]] = {
    declared.name: declared for declared in list(vars().values()) if isinstance(declared, Operation)
}
QUERIES = {name: operation for name, operation in OPERATIONS.items() if operation.is_query}
batches.BATCHABLE.update(
    {each.name: each for each in (UPDATE, TICK, COLLISIONS, CHECK, DISTANCE)} | QUERIES
)
