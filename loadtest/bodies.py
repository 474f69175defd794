"""The requests that the load tests send."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import ours
import scenes
from servers import pack


def view_of(scene: scenes.Scene) -> dict:
    """All of a pick but the mouse."""
    return {"camera": ours.camera_on(scene), "viewport": ours.VIEWPORT}


def clicks(scene: scenes.Scene, mice) -> list[bytes]:
    """A pick for each (x, y)."""
    view = view_of(scene)
    return [pack(view | {"mouse": {"x": x, "y": y}}) for x, y in np.asarray(mice).tolist()]


def ticks(scene: scenes.Scene) -> Iterator[bytes]:
    """Endless ticks, in each of which all take a small step."""
    ids = np.arange(scene.movers)
    for positions in scenes.walk(scene.centres):
        yield pack({"update": {"move": {"ids": ids, "positions": positions}}})


def round_trip(scene: scenes.Scene, steps: int) -> list[bytes]:
    """Some ticks and then the same backwards, so that repeating them makes no jump."""
    there = list(islice(ticks(scene), steps))
    return there + there[::-1]
