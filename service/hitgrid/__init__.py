"""Exact picking and collision for 3D worlds. What is exported here is the whole public surface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hitgrid.camera import PickRay, pick_ray
from hitgrid.errors import (
    AccessError,
    ConflictError,
    HitgridError,
    InvalidInputError,
    LimitError,
    NoReplyError,
    NotFoundError,
    StorageError,
    UnavailableError,
)
from hitgrid.limits import Limits
from hitgrid.schema.batches import Batched
from hitgrid.schema.camera import LookAtCamera, MatrixCamera, Mouse, Viewport
from hitgrid.schema.events import GapEvent, PickEvent, TickEvent, UpdateEvent
from hitgrid.schema.objects import Move, Object, Patch, Spawn, Update
from hitgrid.schema.planning import Checked, Separation
from hitgrid.schema.replies import (
    AllRayHits,
    Clashes,
    Collisions,
    Contacts,
    Domains,
    Hit,
    Imported,
    MeshGeometry,
    MeshInfo,
    MeshList,
    NearestHits,
    Neighbour,
    Neighbours,
    ObjectPage,
    OverlapHits,
    Overlaps,
    Picked,
    Poses,
    RayHits,
    Selected,
    Snap,
    SweepHits,
    Swept,
    Ticked,
    Updated,
    Volumes,
    WorldInfo,
)
from hitgrid.schema.shapes import Box, Capsule, Cylinder, Hull, Mesh, Sphere
from hitgrid.schema.walking import Walk, Walked
from hitgrid.version import VERSION

if TYPE_CHECKING:
    from hitgrid.client import AsyncClient, AsyncRemoteWorld, Client, RemoteWorld
    from hitgrid.world import World

__version__ = VERSION
__all__ = [
    "AccessError",
    "AllRayHits",
    "AsyncClient",
    "AsyncRemoteWorld",
    "Batched",
    "Box",
    "Capsule",
    "Checked",
    "Clashes",
    "Client",
    "Collisions",
    "ConflictError",
    "Contacts",
    "Cylinder",
    "Domains",
    "GapEvent",
    "Hit",
    "HitgridError",
    "Hull",
    "Imported",
    "InvalidInputError",
    "LimitError",
    "Limits",
    "LookAtCamera",
    "MatrixCamera",
    "Mesh",
    "MeshGeometry",
    "MeshInfo",
    "MeshList",
    "Mouse",
    "Move",
    "NearestHits",
    "Neighbour",
    "Neighbours",
    "NoReplyError",
    "NotFoundError",
    "Object",
    "ObjectPage",
    "OverlapHits",
    "Overlaps",
    "Patch",
    "PickEvent",
    "PickRay",
    "Picked",
    "Poses",
    "RayHits",
    "RemoteWorld",
    "Selected",
    "Separation",
    "Snap",
    "Spawn",
    "Sphere",
    "StorageError",
    "SweepHits",
    "Swept",
    "TickEvent",
    "Ticked",
    "UnavailableError",
    "Update",
    "UpdateEvent",
    "Updated",
    "Viewport",
    "Volumes",
    "Walk",
    "Walked",
    "World",
    "WorldInfo",
    "pick_ray",
]

# Loaded on first use, so that a program which needs no kernels does not wait for Numba.
_LAZY = {"World": "hitgrid.world"} | dict.fromkeys(
    ("AsyncClient", "AsyncRemoteWorld", "Client", "RemoteWorld"), "hitgrid.client"
)

if not TYPE_CHECKING:  # or a type checker would take any misspelt name for one of these

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'hitgrid' has no attribute {name!r}")
        return getattr(import_module(_LAZY[name]), name)
