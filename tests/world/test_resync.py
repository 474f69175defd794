"""When `collisions` can stand for a tick's pairs, as the page on events says."""

import numpy as np

import hitgrid

from .examples import box, sphere, world_of


def as_set(pairs):
    return set(map(tuple, pairs.tolist()))


def test_collisions_at_a_ticks_version_are_a_base_for_later_changes():
    rng, world, events, ids = np.random.default_rng(0), hitgrid.World(margin=0.1), [], range(60)
    world.on_tick(events.append)
    world.update(upsert=[sphere(key, velocity=rng.normal(size=3)) for key in ids])
    replies, readings = [], []
    for _ in range(8):
        world.update(move={"ids": list(ids), "positions": rng.uniform(-5, 5, (60, 3))})
        readings.append(world.collisions())
        replies.append(world.tick(dt=1))
        readings.append(world.collisions())
    usable = [found for found in readings if found.version in {event.version for event in events}]
    assert len(usable) == 8
    for found in usable:
        pairs = as_set(found.pairs)
        for event in events:
            if event.version > found.version:
                pairs = pairs - as_set(event.ended) | as_set(event.began)
        assert pairs == as_set(replies[-1].pairs) != set()


def test_a_pair_that_was_only_crossed_is_missing_from_collisions():
    world = world_of(sphere(1, (-9, 0, 0), fast=True, velocity=[18, 0, 0]), box(2))
    ticked, found = world.tick(dt=1), world.collisions()
    assert found.version == ticked.version
    assert as_set(ticked.pairs) - as_set(found.pairs) == {(1, 2)}
    assert as_set(world.tick(dt=1).ended) == {(1, 2)}
