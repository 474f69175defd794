"""Seeded crowds on rough levels. `WALK_STEPS=100000` asks for more steps."""

import os

import numpy as np
import pytest

from hitgrid.jit import set_threads
from hitgrid.jit.threads import thread_count
from hitgrid.world.state.state import State

from .rough import Wandering

WALKERS, FRAMES = 25, 32
SEEDS = -(-int(os.environ.get("WALK_STEPS", "4800")) // (WALKERS * FRAMES))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_step_ends_inside_anything_beneath_the_ground_or_stuck(seed):
    faults, on_ground = Wandering(seed, WALKERS).tally(FRAMES)
    assert not faults
    assert on_ground > WALKERS * FRAMES / 4


def test_the_oracle_sees_each_fault():
    crowd = Wandering(0, WALKERS)
    *_, (before, wish, after, was_grounded, is_grounded) = crowd.steps(12)

    def faults(end):
        found = crowd.judge.faults(crowd.form, before, wish, end, was_grounded, is_grounded)
        return {name for name, rows in found.items() if rows.any()}

    assert faults(before) >= {"is slowed on an open way", "is stuck"}
    assert faults(after - [0, 1, 0]) >= {"overlaps", "is buried", "went through"}
    assert faults(after + np.array([0.1, 0.1, 0])) >= {"stands on air", "slid", "went backwards"}


def test_answers_depend_neither_on_threads_nor_on_grids(monkeypatch):
    def ends(threads, most_slots_if_small):
        set_threads(threads)
        monkeypatch.setattr(State, "most_slots_if_small", most_slots_if_small)
        return [after for _, _, after, _, _ in Wandering(1, 200).steps(6)]

    usual = thread_count()
    try:
        assert np.array_equal(ends(1, 512), ends(3, 0))
    finally:
        set_threads(usual)
