"""What is timed against peers: a scene, its inputs, who takes part, and how answers compare."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import repeat
from typing import Any

import lidar
import numpy as np
import ours
import scenes
from peers import engines, neighbours


@dataclass(frozen=True)
class Workload:
    """`ours` and each of `peers` take the scene, and return the call to time on each input."""

    scene: Callable[[], Any]
    inputs: Callable[[Any], Iterator[Any]]
    ours: Callable
    peers: dict[str, Callable]
    differing: Callable[[Any, Any], float]
    """The share of two answers that disagrees."""
    steps: int


def _warp(name):
    def set_up(scene):
        return getattr(import_module("peers.warp"), name)(scene)

    return set_up


def _pairs_differing(mine, theirs) -> float:
    mine, theirs = (np.sort(pairs).astype(np.int64) @ (1 << 32, 1) for pairs in (mine, theirs))
    return len(np.setxor1d(mine, theirs)) / len(mine)


def _distances_differing(mine, theirs) -> float:
    """The peers cast in single precision, whose error grows with the distance."""
    return 1 - np.isclose(np.minimum(theirs, 1e9), np.minimum(mine, 1e9), rtol=5e-4).mean()


def _ticks(scene, peers, motion=scenes.walk, steps=60) -> Workload:
    return Workload(
        scene, lambda s: motion(s.centres[: s.movers]), ours.ticks, peers, _pairs_differing, steps
    )


def _rays(scene, points, caster, peers) -> Workload:
    return Workload(
        scene,
        lambda s: repeat(scenes.rays(points(s), 100_000)),
        caster,
        peers,
        _distances_differing,
        5,
    )


_CACHED = {"vesin": partial(neighbours.vesin, skin=2.0)}
_AFRESH = {
    "vesin": partial(neighbours.vesin, skin=0.0),
    "Warp HashGrid": _warp("hash_grid"),
    "cKDTree": neighbours.kd_tree,
}
WORKLOADS = {
    "swarm-200": _ticks(partial(scenes.swarm, 200), {"cKDTree": neighbours.kd_tree}, steps=3000),
    "swarm-10k": _ticks(partial(scenes.swarm, 10_000), _CACHED, steps=300),
    "swarm-100k": _ticks(partial(scenes.swarm, 100_000), _CACHED),
    "swarm-1M": _ticks(partial(scenes.swarm, 1_000_000), _CACHED, steps=30),
    "shuffled-100k": _ticks(partial(scenes.swarm, 100_000), _AFRESH, scenes.shuffle, 15),
    "mixed-100k": _ticks(partial(scenes.mixed, 100_000), {"Warp Bvh": _warp("tree")}, steps=20),
    "crates-100k": _ticks(
        partial(scenes.crates, 100_000), {"Warp HashGrid": _warp("hash_grid")}, steps=30
    ),
    "city": _ticks(partial(scenes.city, 100_000), {"Warp Bvh": _warp("tree")}, steps=300),
    "rays-swarm": _rays(
        partial(scenes.swarm, 100_000),
        lambda scene: scene.centres,
        ours.rays_at_spheres,
        {"Warp Bvh": _warp("rays"), "Jolt": engines.jolt},
    ),
    "rays-mesh": _rays(
        partial(scenes.bumpy_ball, 7),
        lambda mesh: mesh["vertices"],
        ours.rays_at_mesh,
        {"Embree": engines.embree},
    ),
    "lidar": Workload(
        lidar.building,
        lidar.scans,
        ours.rays_in,
        {"Embree": lidar.embree},
        _distances_differing,
        5 * lidar.PLACES,
    ),
    "mesh-couples": Workload(
        partial(scenes.bumpy_ball, 5),
        lambda _: repeat(scenes.near_poses(1000)),
        ours.mesh_couples,
        {"FCL": engines.fcl_couples},
        lambda mine, theirs: (mine != theirs).mean(),
        10,
    ),
}
