"""The part of an update that moves characters, and its reply."""

from dataclasses import dataclass
from typing import Annotated

from hitgrid.arrays import Array
from hitgrid.schema.columns import NUMBER, Column, Ids, Vectors
from hitgrid.schema.fields import ALL_LAYERS, ID_SCHEMA, Bits, Distance, RequestModel, Vector


class Walk(RequestModel):
    """Characters, each moved as far as it can go."""

    ids: Ids
    translations: Vectors
    up: Vector = (0.0, 1.0, 0.0)
    skin: Distance = 0.01
    max_slope: Distance = 45.0
    step_height: Distance = 0.0
    snap: Distance = 0.0
    mask: Bits = ALL_LAYERS


@dataclass(slots=True, eq=False)
class Walked:
    """A row for each walker."""

    positions: Annotated[Array, Column(NUMBER, 3)]
    ground_ids: Annotated[Array, Column(ID_SCHEMA, nullable=True)]
    ground_normals: Annotated[Array, Column(NUMBER, 3, nullable=True)]
    blocked_ids: Annotated[Array, Column(ID_SCHEMA, nullable=True)]
    blocked_normals: Annotated[Array, Column(NUMBER, 3, nullable=True)]
