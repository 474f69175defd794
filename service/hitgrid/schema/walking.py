"""The part of an update that moves characters, and its reply."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from hitgrid.arrays import Array
from hitgrid.limits import MIN_LENGTH
from hitgrid.schema.columns import NUMBER, Column, Ids, Vectors
from hitgrid.schema.fields import ALL_LAYERS, ID_SCHEMA, Bits, Distance, RequestModel, Vector
from hitgrid.schema.inputs import IdsLike, RowsLike, VectorLike


def _check_up(up: tuple[float, ...]) -> tuple[float, ...]:
    if math.hypot(*up) < MIN_LENGTH:
        raise ValueError("must not be zero")
    return up


class Walk(RequestModel):
    """Characters, each moved as far as it can go."""

    ids: Ids
    """Convex objects with no parent."""
    translations: Vectors
    """Where each wants to go, gravity included."""
    up: Annotated[Vector, AfterValidator(_check_up)] = (0.0, 1.0, 0.0)
    skin: Distance = 0.01
    """The gap that is kept to everything."""
    max_slope: Annotated[float, Field(strict=True, allow_inf_nan=False, ge=0, le=90)] = 45.0
    """Degrees. What is steeper is a wall: it is not climbed, and is not ground."""
    step_height: Distance = 0.0
    """A grounded walker climbs a ledge up to this high."""
    snap: Distance = 0.0
    """A grounded walker that is not moving up follows ground that falls away by this much."""
    mask: Bits = ALL_LAYERS
    """Only objects whose `layer` meets this can block."""

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            ids: IdsLike,
            translations: RowsLike,
            up: VectorLike = ...,
            skin: float = ...,
            max_slope: float = ...,
            step_height: float = ...,
            snap: float = ...,
            mask: int = ...,
        ) -> None: ...

    @model_validator(mode="after")
    def _columns_agree(self) -> Self:
        if (rows := len(self.translations)) != len(self.ids):
            raise ValueError(f"translations has {rows} rows, but ids has {len(self.ids)}")
        return self


@dataclass(slots=True, eq=False)
class Walked:
    """A row for each walker."""

    positions: Annotated[Array, Column(NUMBER, 3, nullable=True)]
    """Missing only for an id that was skipped."""
    ground_ids: Annotated[Array, Column(ID_SCHEMA, nullable=True)]
    """Missing in the air."""
    ground_normals: Annotated[Array, Column(NUMBER, 3, nullable=True)]
    blocked_ids: Annotated[Array, Column(ID_SCHEMA, nullable=True)]
    """The last wall or ceiling that it met."""
    blocked_normals: Annotated[Array, Column(NUMBER, 3, nullable=True)]
