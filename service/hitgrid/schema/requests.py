"""What each operation is asked. `Update` stands with the objects that it carries."""

from math import ceil, floor
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from hitgrid.schema.camera import Camera, Click, Rect, Viewport
from hitgrid.schema.columns import (
    Directions,
    Groups,
    Ids,
    Instants,
    Reaches,
    Rotations,
    Scales,
    Vectors,
)
from hitgrid.schema.fields import (
    Bits,
    Count,
    Distance,
    Flag,
    Group,
    Id,
    Instant,
    Json,
    Length,
    PositiveCount,
    RequestModel,
    Rotation,
    Scale,
    Vector,
    at_most,
)
from hitgrid.schema.objects import Guarded, Posed, Update
from hitgrid.schema.shapes import Shape
from hitgrid.schema.viewing import Clipped, Features, Polygon

Reach = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=0)]
MaxContacts = Annotated[PositiveCount, at_most(8)]
MaxHits = Annotated[PositiveCount, at_most(10_000)]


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


class Single(Filtered):
    """A query that asks one question."""

    exclude_group: Group | None = None
    """Objects of this `group` are not seen."""
    at_tick: Instant | None = None
    """Answer as the world stood after this tick, or a fraction of the way to the next."""


class Many(Filtered):
    """A query that asks a question for each row of its columns."""

    exclude_group: Groups | None = None
    """Objects of this `group` are not seen. One for all rows, or one for each."""
    at_tick: Instants | None = None
    """Answer as after this tick, which may be a fraction. One for all rows, or one for each."""

    _one_for_each: ClassVar[tuple[str, ...]]
    """Columns. The first says how many rows there are."""
    _one_or_each: ClassVar[tuple[str, ...]] = ("exclude_group", "at_tick")

    @property
    def rows(self) -> int:
        """How many questions it asks."""
        return len(getattr(self, self._one_for_each[0]))

    @model_validator(mode="after")
    def _columns_agree(self) -> Self:
        (first, *others), rows = self._one_for_each, self.rows
        for name in (*others, *self._one_or_each):
            column = getattr(self, name)
            if column is None or len(column) == rows or (len(column) == 1 and name not in others):
                continue
            raise ValueError(f"{name} has {len(column)} rows, but {first} has {rows}")
        return self


class RayOptions(RequestModel):
    """How rays meet objects."""

    inside: Literal["skip", "exit"] = "skip"
    """A shape, other than a mesh, that holds the ray's start is ignored or hit on the way out."""
    backfaces: Flag = True
    """False: a triangle is hit only from the side where it winds anticlockwise."""


class Pick(Clipped, RayOptions, Single, Click):
    """The nearest pickable object under the mouse."""

    radius: Annotated[float, Field(strict=True, ge=0, le=32)] = 0.0
    """With nothing under the mouse, take the nearest outline within this many pixels."""
    snap: Features | None = None
    """The reply adds `snap`: the nearest visible one of these within `radius`."""
    crease_angle: Annotated[float, Field(strict=True, ge=0, le=180)] = 30.0
    """Faces that turn by more than so many degrees have an edge to snap to between them."""
    max_hits: MaxHits = 1
    """Above 1, the reply lists `hits`."""
    notify: Flag = False
    """Make a hit a `pick` event."""
    tag: Json = None
    """Any JSON up to 4 KiB, which the event carries."""

    @model_validator(mode="after")
    def _snaps_within_a_radius(self) -> Self:
        if self.snap and not self.radius:
            raise ValueError("snap needs a radius above 0")
        return self


class Raycast(Clipped, RayOptions, Many):
    """The nearest hit of each ray."""

    origins: Vectors
    """One row for all rays, or one for each."""
    directions: Directions
    """Of any length but zero."""
    max_distance: Reaches | None = None
    """One for all rays, or one for each."""
    max_hits: MaxHits = 1
    """Above 1, the reply lists `hits`: up to this many for each ray."""
    pickable_only: Flag = False

    _one_for_each = ("directions",)
    _one_or_each = ("origins", "max_distance", *Many._one_or_each)


class Nearest(Single):
    """The objects whose surface or inside is nearest to a point."""

    point: Vector
    k: Annotated[PositiveCount, at_most(100_000)] = 1
    max_distance: Reach | None = None


class Select(Clipped, Single):
    """The pickable objects in a dragged rectangle or a lasso."""

    camera: Camera
    viewport: Viewport
    rect: Rect | None = None
    polygon: Polygon | None = None
    """In place of `rect`: a lasso of `[x, y]` pixels, filled by the even-odd rule."""
    mode: Literal["touching", "enclosed", "visible"] = "touching"
    """`visible` gives what a pick at the middle of some pixel in the area would give."""

    @model_validator(mode="after")
    def _has_one_area(self) -> Self:
        if (self.rect is None) == (self.polygon is None):
            raise ValueError("give either rect or polygon")
        return self

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """The area's least x and y in the viewport, then its greatest. They may have crossed."""
        if rect := self.rect:
            xs, ys = [rect.x, rect.x + rect.width], [rect.y, rect.y + rect.height]
        else:
            xs, ys = map(list, zip(*self.polygon or (), strict=True))
        view = self.viewport
        right, bottom = min(max(xs), view.x + view.width), min(max(ys), view.y + view.height)
        return max(min(xs), view.x), max(min(ys), view.y), right, bottom

    @property
    def pixel_middles(self) -> tuple[float, float, float, float]:
        """The same, of the middles of pixels within those bounds."""
        left, top, right, bottom = (bound - 0.5 for bound in self.bounds)
        return ceil(left) + 0.5, ceil(top) + 0.5, floor(right) + 0.5, floor(bottom) + 0.5

    @property
    def pixels(self) -> int:
        """How many count against `max_pixels`."""
        if self.mode != "visible":
            return 0
        left, top, right, bottom = self.pixel_middles
        return max(round(right - left) + 1, 0) * max(round(bottom - top) + 1, 0)


class Probe(Single, Posed):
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


class SweepMany(Many):
    """The first object that a shape meets on each of many straight lines."""

    shape: Shape
    scale: Scale = (1.0, 1.0, 1.0)
    positions: Vectors
    rotations: Rotations | None = None
    translations: Vectors

    _one_for_each = ("positions", "rotations", "translations")


class OverlapMany(Many):
    """The objects that a shape touches in each of many poses."""

    shape: Shape
    margin: Distance = 0.0
    positions: Vectors
    rotations: Rotations | None = None
    scales: Scales | None = None

    _one_for_each = ("positions", "rotations", "scales")


class NearestMany(Many):
    """The object that is nearest to each point."""

    points: Vectors
    max_distance: Reaches | None = None
    """One for all points, or one for each."""
    signed: Flag = False
    """A point in a solid gets minus its depth, in the solid that it is deepest in."""

    _one_for_each = ("points",)
    _one_or_each = ("max_distance", *Many._one_or_each)
