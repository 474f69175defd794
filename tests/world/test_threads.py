"""A world large enough for kernels to split their work gives the same bits on any thread count."""

import os

import numpy as np
import pytest
from oracle.model import Model

import hitgrid
from hitgrid import jit

from .twin import check_pairs

COUNT, SIDE = 30_000, 90
SHAPES = [{"type": "sphere", "radius": 0.7}, {"type": "box", "half_extents": [0.3, 0.5, 0.8]}]


@pytest.fixture(scope="module")
def history():
    """Updates: all are spawned, then drift twice, then jump."""
    rng = np.random.default_rng(0)
    ids, start = rng.permutation(COUNT), rng.uniform(0, SIDE, (COUNT, 3))
    turns = rng.normal(size=(COUNT, 4))
    spawn = [
        {"shape": SHAPES[k % 2], "static": k == 2}
        | {"ids": ids[k::3], "positions": start[k::3], "rotations": turns[k::3]}
        for k in range(3)
    ]
    drifts = start + rng.normal(0, 0.03, (2, COUNT, 3)).cumsum(axis=0)
    moves = [{"move": {"ids": ids, "positions": p}} for p in (*drifts, rng.permutation(start))]
    return [{"spawn": spawn}, *moves]


def answers(history, threads, domain_size=None):
    jit.set_threads(threads)
    try:
        world = hitgrid.World(domain_size=domain_size)
        ticks = [world.tick(update=update) for update in history]
        origins, targets = np.random.default_rng(1).uniform(0, SIDE, (2, 20_000, 3))
        hits = world.raycast(origins=origins, directions=targets - origins)
    finally:
        jit.set_threads(os.cpu_count())
    return {name: [getattr(t, name) for t in ticks] for name in ("pairs", "began", "ended")} | {
        "hits": [hits.ids, hits.distances, hits.points, hits.normals]
    }


@pytest.fixture(scope="module")
def on_one_thread(history):
    return answers(history, 1)


@pytest.mark.parametrize(("threads", "domain_size"), [(2, None), (3, 0.7), (7, 5)])
def test_answers_do_not_depend_on_threads_or_domains(history, on_one_thread, threads, domain_size):
    np.testing.assert_equal(answers(history, threads, domain_size), on_one_thread)


def test_a_slab_of_the_large_world_agrees_with_the_oracle(history, on_one_thread):
    model = Model()
    for update, pairs in zip(history, on_one_thread["pairs"], strict=True):
        model.update(**update)
        slab = {key: body for key, body in model.bodies.items() if body.position[0] < 2}
        assert len(check_pairs(pairs[np.isin(pairs, list(slab)).all(axis=1)], slab)) > 20


def test_a_large_batch_of_rays_equals_its_parts(history):
    world = hitgrid.World()
    world.update(**history[0])
    origins, directions = np.random.default_rng(2).uniform(-SIDE, 2 * SIDE, (2, 10_000, 3))
    whole = world.raycast(origins=origins, directions=directions - origins)
    assert (whole.ids >= 0).sum() > 1000
    for rows in np.split(np.arange(len(origins)), 20):
        part = world.raycast(origins=origins[rows], directions=(directions - origins)[rows])
        np.testing.assert_equal((part.ids, part.points), (whole.ids[rows], whole.points[rows]))
