"""Seeded scenes as plain arrays, so that every contender is given the same."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

FILL = 0.05  # the share of its cube that a swarm occupies
JITTER = 0.05  # the standard deviation of a step of `walk`, along each axis


class Spheres(NamedTuple):
    """A sphere's id is its row."""

    centres: Floats
    radii: Floats


def swarm(count: int, seed: int = 0) -> Spheres:
    """Similar spheres, spread evenly through a cube."""
    rng = np.random.default_rng(seed)
    radii = rng.uniform(0.5, 1.0, count)
    side = np.cbrt((4 / 3 * np.pi * radii**3).sum() / FILL)
    return Spheres(rng.uniform(0, side, (count, 3)), radii)


def walk(centres: Floats, seed: int = 0) -> Iterator[Floats]:
    """Endless small steps, as in a game."""
    rng = np.random.default_rng([seed, 2])
    while True:
        centres = centres + rng.normal(0, JITTER, centres.shape)
        yield centres


def shuffle(centres: Floats, seed: int = 0) -> Iterator[Floats]:
    """Endless steps in which all swap places, so that nothing from the last step helps."""
    rng = np.random.default_rng([seed, 4])
    while True:
        yield rng.permutation(centres)
