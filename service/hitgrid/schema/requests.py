"""What each operation is asked. `Update` stands with the objects that it carries."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from hitgrid.schema.camera import Camera, Click, Rect, Viewport
from hitgrid.schema.columns import Directions, Distances, Ids, Vectors
from hitgrid.schema.fields import (
    Bits,
    Count,
    Distance,
    Flag,
    Id,
    Json,
    Length,
    PositiveCount,
    RequestModel,
    Rotation,
    Vector,
    at_most,
)
from hitgrid.schema.objects import Guarded, Posed, Update
from hitgrid.schema.shapes import Shape

Reach = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=0)]
MaxContacts = Annotated[PositiveCount, at_most(8)]


class Nothing(RequestModel):
    """A request with no fields."""


class Settings(RequestModel):
    """A world's settings. Those that are left out stay as they are."""

    domain_size: Length | None = None
    """The side of a domain; null chooses it from the objects. It changes speed, never answers."""
    picking_enabled: Flag = True
    """False makes every pick a miss."""
    margin: Distance = 0.0
    """Objects collide when their distance is at most this."""
    history: Count = 0
    """How many ticks back `at_tick` can reach."""
    persist: Flag = True
    """Whether a server stores the world."""


class Tick(Guarded):
    """One step: apply the update, move by velocity, find the pairs."""

    update: Update | None = None
    dt: Distance = 0.0
    """Seconds to move objects by their velocity."""
    contacts: Flag = False
    max_contacts: MaxContacts = 1
    """Above 1, a pair with a mesh has a contact for each surface that it meets."""
    report: Literal["all", "changes"] = "all"
    """`changes` leaves `pairs` out."""


class ObjectsQuery(RequestModel):
    """A page of objects in id order, or the ones named."""

    limit: Annotated[PositiveCount, at_most(100_000)] = 1000
    after: Id | None = None
    """The `next` of the page before."""
    id: Ids | None = None
    """Only these objects; unknown ones are left out."""


class PosesQuery(RequestModel):
    """The objects' matrices, in id order."""

    volumes: Flag = False
    """Their bounding volumes too."""
    limit: PositiveCount | None = None
    """Only this many, those with the lowest ids."""


class DomainsQuery(RequestModel):
    """The occupied domains, fullest first."""

    limit: PositiveCount = 10_000


class CollisionsQuery(RequestModel):
    """The pairs at the present poses."""

    contacts: Flag = False
    max_contacts: MaxContacts = 1
    """Above 1, a pair with a mesh has a contact for each surface that it meets."""
    margin: Distance | None = None
    """In place of the world's."""
    id: Ids | None = None
    """Only pairs with one of these objects."""
    static: Flag = False
    """Pairs of two static objects too."""
    between: tuple[Bits, Bits] | None = None
    """Only pairs where one's `layer` meets the first mask, and the other's the second."""
    tolerance: Length | None = None
    """Only pairs that clash: one reaches more than this into the other."""

    @model_validator(mode="after")
    def _margin_or_tolerance(self) -> Self:
        if self.margin is not None and self.tolerance is not None:
            raise ValueError("give either margin or tolerance, not both")
        return self


class Filtered(RequestModel):
    """A query that can pass over some objects."""

    mask: Bits | None = None
    """Only objects whose `layer` meets this."""
    exclude: Ids | None = None


class RayOptions(Filtered):
    """How rays meet objects."""

    inside: Literal["skip", "exit"] = "skip"
    """A shape, other than a mesh, that holds the ray's start is ignored or hit on the way out."""
    backfaces: Flag = True
    """False: a triangle is hit only from the side where it winds anticlockwise."""
    at_tick: Count | None = None
    """Answer as the world stood after this tick."""


class Pick(RayOptions, Click):
    """The nearest pickable object under the mouse."""

    radius: Annotated[float, Field(strict=True, ge=0, le=32)] = 0.0
    """With nothing under the mouse, look this many pixels around it."""
    max_hits: Annotated[PositiveCount, at_most(10_000)] = 1
    """Above 1, the reply lists `hits`."""
    notify: Flag = False
    """Make a hit a `pick` event."""
    tag: Json = None
    """Any JSON up to 4 KiB, which the event carries."""


def _as_column(value: Any) -> Any:
    return [value] if isinstance(value, (int, float, np.number)) else value


_REACH = {"type": "number", "minimum": 0}
Reaches = Annotated[
    Distances,
    BeforeValidator(_as_column),
    WithJsonSchema({"anyOf": [_REACH, {"type": "array", "items": _REACH}]}),
]


class Raycast(RayOptions):
    """The nearest hit of each ray."""

    origins: Vectors
    directions: Directions
    """Of any length but zero."""
    max_distance: Reaches | None = None
    """One for all rays, or one for each."""
    pickable_only: Flag = False

    @model_validator(mode="after")
    def _columns_agree(self) -> Self:
        rays = len(self.origins)
        if len(self.directions) != rays:
            raise ValueError(f"directions has {len(self.directions)} rows, but origins has {rays}")
        if self.max_distance is not None and len(self.max_distance) not in (1, rays):
            rows = len(self.max_distance)
            raise ValueError(f"max_distance has {rows} rows, but origins has {rays}")
        return self


class Nearest(Filtered):
    """The objects whose surface or inside is nearest to a point."""

    point: Vector
    k: Annotated[PositiveCount, at_most(100_000)] = 1
    max_distance: Reach | None = None


class Select(Filtered):
    """The pickable objects in a dragged rectangle."""

    camera: Camera
    viewport: Viewport
    rect: Rect
    mode: Literal["touching", "enclosed"] = "touching"


class Probe(Filtered, Posed):
    """A query by a posed shape that is not part of the world."""

    shape: Shape


class Overlap(Probe):
    """The objects that a shape touches."""

    margin: Distance = 0.0
    contacts: Flag = False
    max_contacts: MaxContacts = 1
    """Above 1, a mesh has a contact for each surface that the shape meets."""


class Sweep(Probe):
    """The first object that a shape meets as it moves in a straight line."""

    translation: Vector
    end_rotation: Rotation | None = None
    """The shape turns to this on its way: about its position, steadily, and the short way."""
