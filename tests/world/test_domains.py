"""The `domains` operation, against plain counting."""

from collections import Counter

import numpy as np
import pytest

import hitgrid

from .examples import box, sphere, world_of

GRAIN = {"type": "sphere", "radius": 0.3}


@pytest.mark.parametrize("origin", [0, -1e9])
def test_counts_follow_moves_and_removals(origin):
    rng, ids, world = np.random.default_rng(0), np.arange(900), hitgrid.World(domain_size=2)

    def scattered(count):
        return origin + 2.0 * rng.integers(-3, 3, (count, 3))

    corners = scattered(900)
    world.tick(update={"spawn": [{"shape": GRAIN, "ids": ids, "positions": corners + 1}]})
    corners[:20] = scattered(20)
    world.update(move={"ids": ids[:20], "positions": corners[:20] + 1}, remove=ids[850:])

    found, expected = world.domains(), Counter(map(tuple, corners[:850].tolist()))
    assert dict(zip(map(tuple, found.corners.tolist()), found.counts, strict=True)) == expected
    assert set(found.sizes) == {2}
    few = world.domains(limit=5)
    assert few.counts.tolist() == [count for _, count in expected.most_common(5)]
    assert few.occupied == len(expected)


def test_a_giant_and_a_long_rod_are_covered_and_count_once():
    grains = [sphere(key, (3 * key, 900, 0), 0.5) for key in range(100)]
    rod = box("rod", half_extents=(200, 0.1, 0.1), rotation=(0, 0, 1, 1 + 2**0.5))
    found = world_of(*grains, rod, sphere("giant", (0, 0, 5000), 700, static=True)).domains()
    for point in [(0, 0, 5699), (0, -699, 5000), *((at, at, 0) for at in range(-140, 141, 7))]:
        offsets = (point - found.corners) / found.sizes[:, None]
        assert set(found.counts[((offsets >= 0) & (offsets <= 1)).all(axis=1)]) >= {1}
    assert found.sizes.max() > 100 * found.sizes.min()
    assert set(world_of(rod).domains().counts) == {1}


def test_objects_count_in_every_domain_that_they_reach():
    rng, world = np.random.default_rng(1), hitgrid.World(domain_size=2)
    corners = 2.0 * rng.integers(-20, 20, (3000, 3))
    for ids, static in ((np.arange(2000), False), (np.arange(2000, 3000), True)):
        spawn = {"shape": GRAIN, "ids": ids, "positions": corners[ids], "static": static}
        world.update(spawn=[spawn])
    around = corners[:, None] - 2 * np.array(list(np.ndindex(2, 2, 2)))
    found, expected = world.domains(limit=10**6), Counter(map(tuple, around.reshape(-1, 3)))
    assert dict(zip(map(tuple, found.corners), found.counts, strict=True)) == expected
    assert found.counts.tolist() == sorted(expected.values(), reverse=True)


def test_an_empty_world_has_none():
    found = hitgrid.World().domains()
    assert (found.occupied, found.corners.shape) == (0, (0, 3))
