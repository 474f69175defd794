"""What is timed: a scene, its inputs, who takes part, and how their answers are compared."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import contenders
import numpy as np
import scenes


@dataclass(frozen=True)
class Workload:
    """`ours` and each of `peers` take the scene, and return the call to time on each input."""

    scene: Callable[[], Any]
    inputs: Callable[[Any], Iterator[Any]]
    ours: Callable[[Any], contenders.Step]
    peers: dict[str, Callable[[Any], contenders.Step]]
    agree: Callable[[Any, Any], bool]
    steps: int


def _same_pairs(ours: Any, theirs: Any) -> bool:
    theirs = np.sort(theirs, axis=1)
    return np.array_equal(ours, theirs[np.lexsort(theirs.T[::-1])])


def _ticks(count: int, motion: Callable[[scenes.Floats], Iterator[scenes.Floats]]) -> Workload:
    return Workload(
        scene=partial(scenes.swarm, count),
        inputs=lambda scene: motion(scene.centres),
        ours=contenders.hitgrid_pairs,
        peers={"cKDTree": contenders.ckdtree_pairs},
        agree=_same_pairs,
        steps=30,
    )


def _clicks(_: object) -> Iterator[dict[str, float]]:
    rng, viewport = np.random.default_rng(0), contenders.VIEWPORT
    while True:
        yield {"x": rng.uniform(0, viewport["width"]), "y": rng.uniform(0, viewport["height"])}


def _picks(count: int) -> Workload:
    return Workload(
        scene=partial(scenes.swarm, count),
        inputs=_clicks,
        ours=contenders.hitgrid_pick,
        peers={"numpy": contenders.numpy_pick},
        agree=lambda ours, theirs: ours == theirs,
        steps=2000,
    )


WORKLOADS = {
    "tick-100k-shuffled": _ticks(100_000, scenes.shuffle),
    "tick-100k-walking": _ticks(100_000, scenes.walk),
    "pick-100k": _picks(100_000),
}
