"""A few objects, and a strict way to compare results."""

from dataclasses import fields, is_dataclass

import numpy as np
from pydantic import BaseModel

BALL = {"type": "sphere", "radius": 1}
CLICK = {
    "camera": {"position": [0, 0, 0], "target": [0, 0, 10], "fov_y": 60},
    "viewport": {"width": 800, "height": 600},
    "mouse": {"x": 400, "y": 300},
}


def balls(*ids):
    """A row along the line of sight, in which each touches the next."""
    return [
        {"id": key, "shape": BALL, "position": [0, 0, 10 + 1.5 * at]} for at, key in enumerate(ids)
    ]


def spelt(value):
    """Plain data that is equal only where types, dtypes, shapes and values all are."""
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, repr(value.tolist())
    if isinstance(value, BaseModel):
        return type(value), {name: spelt(item) for name, item in value}
    if is_dataclass(value):
        names = [field.name for field in fields(value) if field.name != "epoch"]
        return type(value), {name: spelt(getattr(value, name)) for name in names}
    if isinstance(value, list | tuple):
        return type(value), [spelt(item) for item in value]
    return type(value), value
