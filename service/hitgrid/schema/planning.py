"""What a planner asks: whether poses would collide, and how far apart objects are."""

from dataclasses import dataclass, field
from typing import Annotated, Self

from pydantic import model_validator

from hitgrid.arrays import Array
from hitgrid.schema.columns import Column, Ids, Matrices, Rotations, Vectors
from hitgrid.schema.fields import ID_SCHEMA, Distance, Flag, RequestModel
from hitgrid.schema.replies import OPTIONAL, NumberOrNullColumn, Point
from hitgrid.schema.requests import Reach, Single


class Check(RequestModel):
    """Many sets of poses for the same objects. Columns have a row for each id, set after set."""

    ids: Ids
    positions: Vectors | None = None
    rotations: Rotations | None = None
    matrices: Matrices | None = None
    """In place of `positions` and `rotations`."""
    margin: Distance | None = None
    """In place of the world's."""
    distances: Flag = False
    """The reply adds each set's least gap."""
    max_distance: Reach | None = None
    """A greater gap than this is missing."""

    @model_validator(mode="after")
    def _has_poses(self) -> Self:
        if (self.matrices is None) == (self.positions is None and self.rotations is None):
            raise ValueError("give either matrices, or positions or rotations or both")
        return self


@dataclass(slots=True, eq=False)
class Checked:
    """A row for each set."""

    pairs: Annotated[Array, Column(ID_SCHEMA, 2, nullable=True)]
    """The first pair, in id order, that would collide. Missing if the set is free."""
    distances: NumberOrNullColumn | None = field(default=None, metadata=OPTIONAL)
    """The least gap of any pair that the filters allow: 0 if they touch."""


class DistanceQuery(Single):
    """The nearest two different objects, one from each list, whatever their pair filters."""

    a: Ids
    b: Ids | None = None
    """By default, every object outside `a` that the filters let through."""
    max_distance: Reach | None = None


@dataclass(slots=True)
class Separation:
    """Two objects, and the nearest point of each. With nothing in reach, every field is null."""

    distance: float | None
    pair: tuple[int | str, int | str] | None
    points: tuple[Point, Point] | None
