"""Objects, and the update that creates, changes and removes them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypedDict, Unpack

from pydantic import Field, ValidationInfo, model_validator

from hitgrid.schema.columns import Ids, IdsOrNulls, Matrices, Rotations, Scales, Vectors
from hitgrid.schema.fields import (
    ALL_LAYERS,
    Affine,
    Bits,
    Count,
    Flag,
    Group,
    Id,
    Ignored,
    Json,
    RequestModel,
    Rotation,
    Scale,
    Vector,
)
from hitgrid.schema.inputs import Fields, IdLike, IdsLike, MatrixLike, RowsLike, VectorLike
from hitgrid.schema.matrices import pose_of
from hitgrid.schema.shapes import Shape, Volume
from hitgrid.schema.walking import Walk

ABSENT: Any = None
"""The default of a field that may be left out, but may not be null."""
_POSE = {"position", "rotation", "scale"}


class Posed(RequestModel):
    """A pose: scale, then rotation, then position; or one matrix."""

    position: Vector = (0.0, 0.0, 0.0)
    rotation: Rotation = (0.0, 0.0, 0.0, 1.0)
    """A quaternion `[x, y, z, w]` of any length but zero."""
    scale: Scale = (1.0, 1.0, 1.0)
    """For each axis; negative mirrors."""
    matrix: Affine | None = None
    """In place of the other three. Element `4 * column + row`: translation is at 12, 13, 14."""

    @model_validator(mode="after")
    def _one_kind_of_pose(self) -> Self:
        if self.matrix and (both := self.model_fields_set & _POSE):
            raise ValueError(f"give either matrix or {' and '.join(sorted(both))}, not both")
        return self


class Traits(Posed):
    """All that an object has beside its id and its shape."""

    parent: Id | None = None
    """The object in whose frame the pose and the velocity are. It takes this one with it."""
    volume: Volume = "exact"
    """What stands for the object in every test: its shape, or a bounding volume."""
    pickable: Flag = True
    """False: `pick` and `select` look through it."""
    static: Flag = False
    """Two static objects are never a pair."""
    layer: Bits = 1
    mask: Bits = ALL_LAYERS
    """A pair counts when each one's `layer` meets the other's `mask`."""
    group: Group | None = None
    """Members of one group are never a pair."""
    ignore: Ignored | None = None
    """Up to 256 ids, which need not exist. Two objects are no pair if either lists the other."""
    velocity: Vector = (0.0, 0.0, 0.0)
    """A tick moves the object by `velocity * dt`."""
    fast: Flag = False
    """Swept from its position at the last tick, so that it cannot tunnel."""
    sweep_rotation: Flag = False
    """With `fast`: its turn since the last tick is swept too, and so is that of all it meets."""
    data: Json = None
    """Any JSON up to 4 KiB, which `pick` returns."""


class TraitKeywords(TypedDict, total=False):
    """What a caller may give for the fields of `Traits`."""

    position: VectorLike
    rotation: VectorLike
    scale: VectorLike
    matrix: MatrixLike | None
    parent: IdLike | None
    volume: Volume
    pickable: bool
    static: bool
    layer: int
    mask: int
    group: int | None
    ignore: IdsLike | None
    velocity: VectorLike
    fast: bool
    sweep_rotation: bool
    data: Any


class Object(Traits):
    """A whole object."""

    id: Id
    shape: Shape

    if TYPE_CHECKING:

        def __init__(
            self, *, id: IdLike, shape: Shape | Fields, **traits: Unpack[TraitKeywords]
        ) -> None: ...

    @classmethod
    def model_construct(cls, _fields_set: set[str] | None = None, **values: Any) -> Self:
        """An object of fields that are known to be valid."""
        return super().model_construct(_fields_set, **values)._showing_matrix()

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy, which shows the pose of its own matrix and not of the original's."""
        copy = super().model_copy(update=update, deep=deep)
        for name in _POSE - copy.model_fields_set:
            vars(copy)[name] = Posed.model_fields[name].default
        return copy._showing_matrix()

    @model_validator(mode="after")
    def _showing_matrix_if_alone(self, info: ValidationInfo) -> Self:
        # The rows of an update are read only by the world, and this would double their cost.
        return self if info.field_name else self._showing_matrix()

    def _showing_matrix(self) -> Self:
        """Have the pose's three parts agree with a matrix. They stay unset, so are never sent."""
        if self.matrix:
            pose = pose_of(self.matrix)
            vars(self).update({name: pose[name] for name in _POSE - self.model_fields_set})
        return self


class Patch(Traits):
    """Changes to one object. Fields that are left out stay as they are."""

    id: Id
    shape: Shape = ABSENT
    teleport: Flag = False
    """True: the move is not swept."""

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            id: IdLike,
            shape: Shape | Fields = ...,
            teleport: bool = ...,
            **traits: Unpack[TraitKeywords],
        ) -> None: ...


def _check_lengths(part: "Spawn | Move", *columns: str) -> None:
    fields = vars(part)
    rows = len(fields["ids"])
    for name in columns:
        if (column := fields[name]) is not None and len(column) != rows:
            raise ValueError(f"{name} has {len(column)} rows, but ids has {rows}")


SPAWN_COLUMNS = {
    "positions": "position",
    "rotations": "rotation",
    "scales": "scale",
    "velocities": "velocity",
    "parents": "parent",
}


class Spawn(Traits):
    """Many objects of one shape. A column gives each its own value of a shared field."""

    shape: Shape
    ids: Ids
    positions: Vectors | None = None
    rotations: Rotations | None = None
    scales: Scales | None = None
    velocities: Vectors | None = None
    parents: IdsOrNulls | None = None

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            shape: Shape | Fields,
            ids: IdsLike,
            positions: RowsLike | None = ...,
            rotations: RowsLike | None = ...,
            scales: RowsLike | None = ...,
            velocities: RowsLike | None = ...,
            parents: Sequence[IdLike | None] | IdsLike | None = ...,
            **traits: Unpack[TraitKeywords],
        ) -> None: ...

    @model_validator(mode="after")
    def _columns_agree(self) -> Self:
        _check_lengths(self, *SPAWN_COLUMNS)
        for column, shared in SPAWN_COLUMNS.items():
            if getattr(self, column) is None:
                continue
            if shared in self.model_fields_set:
                raise ValueError(f"give either {shared} or {column}, not both")
            if self.matrix and shared in _POSE:
                raise ValueError(f"give either matrix or {column}, not both")
        return self


class Move(RequestModel):
    """New poses or velocities for objects that exist."""

    ids: Ids
    positions: Vectors | None = None
    rotations: Rotations | None = None
    velocities: Vectors | None = None
    matrices: Matrices | None = None
    """In place of `positions` and `rotations`."""
    teleport: Flag = False
    """True: the move is not swept."""

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            ids: IdsLike,
            positions: RowsLike | None = ...,
            rotations: RowsLike | None = ...,
            velocities: RowsLike | None = ...,
            matrices: RowsLike | None = ...,
            teleport: bool = ...,
        ) -> None: ...

    @model_validator(mode="after")
    def _columns_agree(self) -> Self:
        _check_lengths(self, "positions", "rotations", "velocities", "matrices")
        if self.matrices is not None and not (self.positions is None and self.rotations is None):
            raise ValueError("give either matrices or positions and rotations, not both")
        return self


class Guarded(RequestModel):
    """A write that is safe to send again."""

    if_version: Count | None = None
    """Refuse with 409 unless the world is at this version."""
    request_id: Annotated[str, Field(strict=True, min_length=1, max_length=256)] | None = None
    """A repeat of a recent one is not applied again, and gets the first reply."""


class Update(Guarded):
    """Changes to a world, applied in the order of these fields, all or nothing."""

    remove: Ids | None = None
    upsert: Annotated[list[Object], Field(fail_fast=True)] | None = None
    spawn: Annotated[list[Spawn], Field(fail_fast=True)] | None = None
    patch: Annotated[list[Patch], Field(fail_fast=True)] | None = None
    move: Move | None = None
    walk: Walk | None = None
    missing: Literal["error", "skip"] = "error"
    """What to do when `patch` or `move` names an id that the world does not hold."""

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            remove: IdsLike | None = ...,
            upsert: Iterable[Object | Fields] | None = ...,
            spawn: Iterable[Spawn | Fields] | None = ...,
            patch: Iterable[Patch | Fields] | None = ...,
            move: Move | Fields | None = ...,
            walk: Walk | Fields | None = ...,
            missing: Literal["error", "skip"] = ...,
            if_version: int | None = ...,
            request_id: str | None = ...,
        ) -> None: ...
