"""Fractions of `at_tick`, against a second world that is posed by hand."""

import os
from copy import deepcopy

import numpy as np
import pytest
from oracle.between import POSE, lineage, posed

import hitgrid
from hitgrid import jit
from hitgrid.domains.small_worlds import MOST_SLOTS
from hitgrid.world.state.state import State

from .clutter import (
    GROUPS,
    SHAPES,
    any_object,
    any_pose,
    assert_alike,
    many_questions,
    one_of,
    stocked,
)
from .examples import pick_centre, sphere, world_of

SPREAD = 7
VOLUMES = ("exact", "exact", "exact", "aabb", "obb", "sphere", "hull")
VIEW = {
    "camera": {"position": [0, 3, -25], "target": [0, 0, 0], "fov_y": 30},
    "viewport": {"width": 100, "height": 100},
}


class Film:
    """A forest of objects that changes at random, and how it stood after each tick."""

    def __init__(self, seed, objects, ballast=0):
        self.rng, self.objects, self.frames = np.random.default_rng(seed), {}, [None]
        self.world, self.jumped = stocked(history=5), set()
        far = np.outer(np.arange(ballast), [3, 0, 0]) + np.array([0, 1e4, 0])
        self.world.update(
            spawn=[{"shape": SHAPES[0], "ids": 1000 + np.arange(ballast), "positions": far}]
        )
        for key in range(objects):
            self.put(key)
        self.tick()

    def some(self, share):
        return [key for key in self.objects if self.rng.random() < share]

    def any_parent(self, key):
        others = [other for other in self.objects if key not in lineage(self.objects, other)]
        return one_of(self.rng, others) if others and self.rng.random() < 0.5 else None

    def put(self, key):
        parent = self.any_parent(key)
        fields = any_object(self.rng, SPREAD if parent is None else 2, VOLUMES)
        self.objects[key] = fields | {"parent": parent}
        self.world.update(upsert=[self.objects[key] | {"id": key}])
        self.jumped.add(key)

    def new_pose(self, key):
        """A small step, a part of another pose, or the whole of one."""
        old, rng = self.objects[key], self.rng
        by_matrix = "matrix" in old or rng.random() < 0.1
        pose = any_pose(rng, SPREAD if old["parent"] is None else 2, by_matrix=by_matrix)
        if by_matrix:
            self.objects[key] = {name: old[name] for name in old.keys() - POSE}
        elif rng.random() < 0.7:
            name = one_of(rng, list(pose))
            pose = {name: rng.normal(old[name], one_of(rng, [0.01, 0.15])).tolist()}
        return pose

    def patch(self, key, fields, **options):
        self.objects[key] |= fields
        self.world.update(patch=[{"id": key} | fields | options])

    def change(self, share):
        for key in self.some(share):
            self.patch(key, self.new_pose(key))
        for key in self.some(0.03):
            self.patch(key, self.new_pose(key), teleport=True)
            self.jumped.add(key)
        for key in self.some(0.03):
            if (parent := self.any_parent(key)) != self.objects[key]["parent"]:
                self.patch(key, {"parent": parent})
                self.jumped.add(key)
        for key in self.some(0.1):
            self.patch(
                key, {"group": one_of(self.rng, GROUPS), "shape": one_of(self.rng, SHAPES[:4])}
            )
        gone, before = set(self.some(0.02)), self.objects
        self.world.update(remove=list(gone))
        self.objects = {key: before[key] for key in before if gone.isdisjoint(lineage(before, key))}
        for key in self.rng.integers(len(before) + 5, size=2).tolist():
            self.put(key)

    def tick(self):
        self.world.tick()
        self.frames.append((deepcopy(self.objects), self.jumped))
        self.jumped = set()

    def by_hand(self, instant):
        (start, _), (end, jumped) = self.frames[int(instant)], self.frames[int(np.ceil(instant))]
        return stocked(posed(start, end, jumped, instant % 1))


def single_questions(rng):
    def place():
        return rng.uniform(-SPREAD, SPREAD, 3)

    shape = one_of(rng, SHAPES[:5])
    cut = VIEW | {"clip_planes": [[0.2, 0.1, 1, 0]], "caps": True}
    lasso = cut | {"polygon": [[20, 20], [80, 30], [50, 50], [70, 80], [25, 70]]}
    return [
        ("pick", cut | {"mouse": {"x": 50, "y": 50}, "max_hits": 4}),
        *[("select", lasso | {"mode": mode}) for mode in ("touching", "enclosed", "visible")],
        ("pick", VIEW | {"mouse": {"x": 50, "y": 50}, "radius": 9, "max_hits": 4}),
        ("select", VIEW | {"rect": {"x": 30, "y": 30, "width": 30, "height": 40}}),
        ("overlap", {"shape": shape, "position": place(), "scale": [3, 3, 3], "contacts": True}),
        ("sweep", {"shape": shape, "position": 3 * (at := place()), "translation": -6 * at}),
        ("nearest", {"point": place(), "k": 4}),
        ("nearest", {"point": 9 * place()}),
    ]


def compare(film, instant):
    twin, rng, found = film.by_hand(instant), film.rng, 0
    many = many_questions(rng, 60, SPREAD)
    for name, fields in [*single_questions(rng), *((k, a | b) for k, (a, b) in many.items())]:
        filters = one_of(rng, [{}, {"mask": 2}, {"exclude_group": one_of(rng, GROUPS)}])
        reply = getattr(film.world, name)(**fields, **filters, at_tick=instant)
        expected = getattr(twin, name)(**fields, **filters)
        if name == "overlap":  # where several ways out are as short, rounding chooses
            assert_alike(reply.ids, expected.ids)
            is_exact = (expected.contacts.exact & reply.contacts.exact) == 1
            assert_alike(reply.contacts.depths[is_exact], expected.contacts.depths[is_exact], 1e-4)
        elif "sweep" in name:  # and likewise among the points of a flat contact
            parts = ("ids", "times") if name in many else ("id", "time")
            assert_alike(*([getattr(it, part) for part in parts] for it in (reply, expected)))
        elif "radius" in fields:  # where a ray grazes, a pose's rounding counts by its square root
            assert_alike(reply, expected, 1e-6)
        else:
            assert_alike(reply, expected, 1e-4 if "nearest" in name else 1e-8)
        found += name in many and np.count_nonzero(reply.ids >= 0)
    assert found > 80


@pytest.mark.parametrize(
    ("seed", "small", "ballast", "share"),
    [(0, MOST_SLOTS, 0, 0.6), (1, 0, 0, 0.9), (2, 0, 1500, 0.1)],
)
def test_every_query_in_a_random_forest(monkeypatch, seed, small, ballast, share):
    monkeypatch.setattr(State, "most_slots_if_small", small)
    film = Film(seed, 60, ballast)
    for tick in range(1, 4):
        film.change(share)
        compare(film, max(tick - 0.6, 1))  # some of this was worked out before that change
        film.tick()
        compare(film, tick + film.rng.random())
    compare(film, 2)
    compare(film, 1.99)


@pytest.mark.parametrize("threads", [1, 3])
def test_each_row_has_its_own_instant_and_group(threads):
    film, rows = Film(1, 40), 900
    for _ in range(3):
        film.change(0.7)
        film.tick()
    instants = film.rng.choice([1, 1.25, 1.5, 1.5, 1.75, 3, 3.9, 4], rows)
    groups = film.rng.choice(GROUPS, rows)
    jit.set_threads(threads)
    try:
        for name, (fields, columns) in many_questions(film.rng, rows, SPREAD).items():
            ask = getattr(film.world, name)
            reply = ask(**fields, **columns, at_tick=instants, exclude_group=groups)
            for instant, group in set(zip(instants.tolist(), groups.tolist(), strict=True)):
                own = np.flatnonzero((instants == instant) & (groups == group))
                part = {key: column[own] for key, column in columns.items()}
                expected = ask(**fields, **part, at_tick=instant, exclude_group=group)
                assert_rows_alike(reply, own, expected)
    finally:
        jit.set_threads(os.cpu_count())


def assert_rows_alike(reply, own, expected):
    rows = np.isin(reply.rows, own) if hasattr(reply, "rows") else own
    for name in expected.__dataclass_fields__:
        column, wanted = getattr(reply, name), getattr(expected, name)
        if wanted is None:
            assert column is None
        elif name == "hits":
            assert_rows_alike(column, own, wanted)
        else:
            np.testing.assert_array_equal(column[rows], own[wanted] if name == "rows" else wanted)


def test_a_fraction_has_the_version_and_the_data_of_the_tick_before():
    world = world_of(sphere(1, (0, 0, 5), data="then"), history=2)
    first = world.tick()
    world.tick(update={"patch": [{"id": 1, "position": [0, 0, 9], "data": "now"}]})
    hit = pick_centre(world, at_tick=1.25)
    assert (hit.distance, hit.data, hit.version) == (5, "then", first.version)


def test_a_small_world_looks_back_without_leaving_the_event_loop():
    world = world_of(sphere(1, (0, 0, 5), velocity=(0, 0, 4)), history=3)
    for _ in range(3):
        world.tick(dt=1)
    shots = {"origins": [[0, 0, 0]], "directions": [[0, 0, 1]] * 2, "at_tick": [2.5, 1.25]}
    hits = jit.Budget(is_brief=True).run(lambda: world.raycast(**shots))
    assert hits.distances.tolist() == [14, 9]


def test_a_teleport_that_is_undone_leaves_no_mark():
    world = world_of(sphere(1, (0, 0, 5), velocity=(0, 0, 4)), history=2)
    world.tick()
    with pytest.raises(hitgrid.InvalidInputError):
        world.update(patch=[{"id": 1, "teleport": True}], move={"ids": ["none"]})
    world.tick(dt=1)
    assert pick_centre(world, at_tick=1.5).distance == 6


@pytest.mark.parametrize("shape", SHAPES[:5], ids=lambda shape: shape["type"])
def test_a_scale_may_pass_through_zero(shape):
    world = stocked([{"id": 1, "shape": shape, "position": [0.2, 0, 5]}], history=1)
    world.tick()
    world.tick(update={"patch": [{"id": 1, "scale": [1, 1, -1]}]})
    ray = world.raycast(origins=[[0.4, 0.3, 0]], directions=[[0, 0, 1]], at_tick=1.5)
    near = world.nearest_many(points=[[0.4, 0.3, 0]], at_tick=1.5)
    assert [*ray.distances, *near.distances] == pytest.approx([5, 5])


@pytest.mark.parametrize(
    ("at_tick", "words"),
    [
        (1.5, "^at_tick: tick 1.5 is not kept; ticks 2 to 3 are"),
        (3.5, "^at_tick: tick 3.5 is not kept"),
        ([2, 2.5, 3.01], "^at_tick: row 2: tick 3.01 is not kept; ticks 2 to 3 are"),
        ([2, 1, 1e300], "^at_tick: row 1: tick 1 is not kept"),
        ([2, np.nan, 2], "^at_tick: row 1: must be finite"),
        ([2, 2], "at_tick has 2 rows, but points has 3"),
        (True, "^at_tick: row 0 holds something other than a number"),
    ],
)
def test_an_instant_that_is_not_kept_is_refused_by_its_row(at_tick, words):
    world = world_of(sphere(1, (0, 0, 5)), history=1)
    for _ in range(3):
        world.tick()
    with pytest.raises(hitgrid.InvalidInputError, match=words):
        world.nearest_many(points=np.zeros((3, 3)), at_tick=at_tick)
