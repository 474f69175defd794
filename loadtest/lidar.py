"""Scans by a spinning lidar inside a building whose z is up."""

from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from clashes import generated, imported
from peers import engines
from scenes import Array
from scipy.spatial.transform import Rotation
from selecting import as_one_mesh
from timing import WARM_UP

import hitgrid

CHANNELS, COLUMNS, FIELD_OF_VIEW = 64, 1024, np.radians(45)
PLACES = WARM_UP  # so that a peer has converted every scan before it is timed


def building(model: Path | None = None) -> hitgrid.World:
    """An object for each part."""
    return imported(model) if model else generated(Rotation.identity())


def embree(world: hitgrid.World):
    """It is given all parts as one mesh, which is its best case."""
    return engines.embree(as_one_mesh(world))


def _directions() -> Array:
    up = FIELD_OF_VIEW * np.linspace(0.5, -0.5, CHANNELS).repeat(COLUMNS)
    around = np.tile(np.linspace(0, 2 * np.pi, COLUMNS, endpoint=False), CHANNELS)
    return np.column_stack((np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)))


def scans(world: hitgrid.World) -> Iterator[tuple[Array, Array]]:
    """An origin and its directions, from each of a few seeded places in turn."""
    vertices, directions = as_one_mesh(world)["vertices"], _directions()
    low, high = vertices.min(axis=0), vertices.max(axis=0)

    def is_in_a_room(origin: Array) -> bool:
        distances = world.raycast(origins=origin, directions=directions[::61]).distances
        return np.isfinite(distances).mean() > 0.9 and np.median(distances) > (high - low)[2] / 8

    tried = np.random.default_rng(0).uniform(low, high, (1000, 1, 3))
    origins = list(islice(filter(is_in_a_room, tried), PLACES))
    if len(origins) < PLACES:
        raise SystemExit("lidar: found no room in the model to scan from")
    return cycle([(origin, directions) for origin in origins])
