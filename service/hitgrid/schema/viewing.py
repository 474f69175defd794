"""What a viewer adds to its questions: section planes, lassos, and features to snap to."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from hitgrid.limits import MIN_LENGTH
from hitgrid.schema.fields import Flag, Number, RequestModel

MAX_CLIP_PLANES = 8
MAX_POLYGON_POINTS = 4096


def _counted(noun: str, least: int, most: int) -> tuple[Any, Any]:
    """Bounds the length of a list whose items are not numbers."""

    def check(items: Any) -> Any:
        items = items.tolist() if isinstance(items, np.ndarray) else items
        if isinstance(items, list | tuple) and not least <= len(items) <= most:
            raise ValueError(f"must have {least} to {most:,} {noun}, not {len(items):,}")
        return items

    return Field(min_length=least, max_length=most, fail_fast=True), BeforeValidator(check)


def _check_plane(plane: tuple[float, ...]) -> tuple[float, ...]:
    if math.hypot(*plane[:3]) < MIN_LENGTH:
        raise ValueError("a plane's normal, its first three numbers, must not be zero")
    return plane


Plane = Annotated[tuple[Number, Number, Number, Number], AfterValidator(_check_plane)]
Planes = Annotated[list[Plane], *_counted("planes", 0, MAX_CLIP_PLANES)]
Polygon = Annotated[list[tuple[Number, Number]], *_counted("points", 3, MAX_POLYGON_POINTS)]
Features = Annotated[list[Literal["vertex", "edge"]], *_counted("kinds", 0, 2)]


class Clipped(RequestModel):
    """A query that can look into a section."""

    clip_planes: Planes | None = None
    """Up to 8. Each `[a, b, c, d]` cuts away where `a*x + b*y + c*z + d < 0`."""
    caps: Flag = False
    """The face that a plane cuts through a solid is hit too."""
