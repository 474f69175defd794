"""Seeded random histories, with every answer held against the oracle's."""

import numpy as np
import pytest

from .scenes import ALL_KINDS, IDS, SCENES, Play, Scene

EVEN = SCENES["even"]


def assert_saw(play, *kinds):
    assert all(play.twin.seen[kind] for kind in kinds), play.twin.seen


def play_through(play, steps=24):
    play.populate()
    play.twin.tick()
    play.cast_rays()
    play.find_nearest()
    play.run(steps)
    assert_saw(play, "began", "ended", "hits", "neighbours")


@pytest.mark.parametrize(("seed", "domain_size"), [(0, None), (1, 0.01), (2, 1), (3, 64)])
@pytest.mark.parametrize("scene", SCENES)
def test_layouts_at_any_domain_size(scene, seed, domain_size):
    play_through(Play(SCENES[scene], seed, domain_size=domain_size))


@pytest.mark.parametrize(("centre", "distorted", "margin"), [(0, False, 0.2), (1e7, True, 0)])
def test_every_shape(centre, distorted, margin):
    scene = Scene(
        position=lambda rng: centre + rng.uniform(-4, 4, 3),
        distorted=distorted,
        kinds=ALL_KINDS,
        volumes=("exact", "aabb", "hull"),
    )
    play = Play(scene, 19, margin=margin)
    play.populate(30)
    for _ in range(4):
        play.run(3)
        play.replace_mesh()
        play.cast_rays(100)
        play.find_nearest()
    assert_saw(play, "began", "ended", "hits", "neighbours")


@pytest.mark.parametrize("ids", IDS)
def test_kinds_of_id(ids):
    play_through(Play(EVEN, 10, ids))


@pytest.mark.parametrize(("ids", "margin"), [("dense", 0), ("strings", 0.3), ("mixed", 0)])
def test_objects_that_ignore_others(ids, margin):
    scene = Scene(lambda rng: rng.uniform(-3, 3, 3), fast=0.05, ignoring=0.6)
    play = Play(scene, 21, ids, margin=margin, history=2 * bool(margin))
    few = [play.draw_id(play.rng) for _ in range(50)]  # so that ids go and come back
    play.draw_id = lambda rng: few[rng.integers(len(few))]
    play_through(play, 16)


def test_other_kinds_of_id_join_a_world_of_small_integers():
    play = Play(EVEN, 11)
    play.populate(40)
    for kind in ("dense", "sparse", "strings", "dense"):
        play.draw_id = IDS[kind]
        play.twin.tick(update=play.spawn())
        play.run(6)
    assert_saw(play, "began", "ended")


@pytest.mark.parametrize(
    ("scene", "margin"),
    [("even", 1e-3), ("even", 6), ("domain borders", 1), ("cluster in a sparse world", 900)],
)
def test_margins(scene, margin):
    play = Play(SCENES[scene], 12, margin=margin)
    play.populate(30)
    play.run(20)
    assert_saw(play, "began", "ended")


def test_settings_change_in_a_running_world():
    play = Play(EVEN, 13)
    play.populate(40)
    for margin, domain_size in [(0.5, None), (0.5, 0.1), (20, 0.1), (0, 30), (1, None), (0, None)]:
        play.twin.configure(margin=margin, domain_size=domain_size)
        play.twin.tick()
        play.run(2)
    assert_saw(play, "began", "ended")


@pytest.mark.parametrize("movers", [3, 1000])
@pytest.mark.parametrize("margin", [0, 0.3])
def test_small_drifts_add_up(movers, margin):
    play = Play(EVEN, 14, margin=margin)
    play.populate()
    for step in range(50):
        play.twin.tick(update=play.drift(movers), dt=0.03)
        if step % 5 == 0:
            play.cast_rays()
            play.find_nearest()
    assert_saw(play, "began", "ended", "hits")


def test_a_few_changes_at_a_time_in_a_large_still_world():
    play = Play(Scene(position=lambda rng: rng.uniform(0, 36, 3)), 15, "sparse")
    for static in (True, True, False):
        play.twin.update(**play.spawn(250, static=static, velocity=[0, 0, 0], layer=1, mask=1))
    for step in range(20):
        change = [play.patch, play.upsert, play.remove, play.turn][step % 4]
        play.twin.tick(update=change() | play.drift(5, share=0.5) | {"missing": "skip"})
        if step % 5 == 4:
            play.cast_rays(100)
            play.find_nearest()
    assert_saw(play, "began", "ended", "hits")


@pytest.mark.parametrize("domain_size", [None, 0.1])
def test_rays_at_ellipsoids_and_sheared_boxes(domain_size):
    play = Play(Scene(distorted=True), 16, domain_size=domain_size)
    play.populate()
    for _ in range(15):
        play.twin.update(**play.any_update())
        play.cast_rays()
    assert_saw(play, "hits")


@pytest.mark.parametrize("scene", ["even", "sizes from 1e-3 to 1e4", "long thin boxes"])
def test_options_of_collisions(scene):
    play = Play(SCENES[scene], 17, "mixed")
    play.populate()
    play.twin.tick()
    for _ in range(20):
        play.find_collisions()
    play.twin.tick()  # none of those may have touched what `began` is measured against
    assert_saw(play, "pairs")


def test_a_world_that_is_empty_at_first_and_again_later():
    play = Play(EVEN, 18)
    for _ in range(2):
        play.twin.tick(dt=1)
        play.twin.collisions()
        play.twin.raycast(np.zeros((3, 3)), np.eye(3))
        play.twin.nearest(np.zeros(3), k=3)
        play.populate()
        play.twin.tick()
        play.cast_rays()
        play.twin.update(remove=list(play.twin.bodies))
    assert_saw(play, "began", "ended", "hits")
