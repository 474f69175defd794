"""What a planner asks: whether poses would collide, and how far apart objects are."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Self

import numpy as np
from pydantic import ValidationInfo, field_validator, model_validator

from hitgrid.arrays import Array
from hitgrid.schema import fields
from hitgrid.schema.columns import Column, IdList, Ids, Matrices, Rotations, Vectors
from hitgrid.schema.fields import ID_SCHEMA, Flag, RequestModel
from hitgrid.schema.replies import OPTIONAL, NumberOrNullColumn, Point
from hitgrid.schema.requests import Reach, Single


class Check(RequestModel):
    """Many sets of poses for the same objects. Columns have a row for each id, set after set."""

    ids: Ids
    positions: Vectors | None = None
    rotations: Rotations | None = None
    matrices: Matrices | None = None
    """In place of `positions` and `rotations`."""
    margin: fields.Distance | None = None
    """In place of the world's."""
    distances: Flag = False
    """The reply adds each set's least gap."""
    max_distance: Reach | None = None
    """A greater gap than this is missing."""

    @property
    def first_column(self) -> str:
        """The name of the first column of poses that was given."""
        if self.matrices is not None:
            return "matrices"
        return "rotations" if self.positions is None else "positions"

    @property
    def sets(self) -> int:
        """How many sets of poses it has."""
        return len(getattr(self, self.first_column)) // len(self.ids)

    @field_validator("ids")
    @classmethod
    def _has_ids(cls, ids: IdList) -> IdList:
        if not len(ids):
            raise ValueError("must name at least one object")
        return ids

    @field_validator("positions", "rotations", "matrices", mode="before")
    @classmethod
    def _set_after_set(cls, column: Any, info: ValidationInfo) -> Any:
        """An array with an axis for the sets and one for the ids, as rows."""
        if not hasattr(column, "__array__"):
            return column
        array = np.asarray(column)
        row_axes = 2 if info.field_name == "matrices" and array.shape[-2:] == (4, 4) else 1
        if array.ndim != 2 + row_axes:
            return column
        sets, size, *row_shape = array.shape
        if "ids" in info.data and size != (count := len(info.data["ids"])):
            raise ValueError(f"has the shape {array.shape}: sets of {size}, but ids has {count}")
        return array.reshape(sets * size, *row_shape)

    @model_validator(mode="after")
    def _has_poses(self) -> Self:
        if (self.matrices is None) == (self.positions is None and self.rotations is None):
            raise ValueError("give either matrices, or positions or rotations or both")
        name, size = self.first_column, len(self.ids)
        if (rows := len(getattr(self, name))) % size:
            raise ValueError(f"{name} has {rows} rows, which is not a multiple of the {size} ids")
        if self.rotations is not None and len(self.rotations) != rows:
            raise ValueError(f"rotations has {len(self.rotations)} rows, but {name} has {rows}")
        if self.max_distance is not None and not self.distances:
            raise ValueError("max_distance needs distances")
        return self


@dataclass(slots=True, eq=False)
class Checked:
    """A row for each set."""

    pairs: Annotated[Array, Column(ID_SCHEMA, 2, nullable=True)]
    """The first pair, in id order, that would collide. Missing if the set is free."""
    distances: NumberOrNullColumn | None = field(default=None, metadata=OPTIONAL)
    """The least gap of any pair that the filters allow: 0 if they touch."""


class Distance(Single):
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
