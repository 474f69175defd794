"""What counts as a pair, and how ticks report it."""

import math

import pytest

from .examples import box, pairs_of, sphere, world_of

ROOT_2 = math.sqrt(2)
EIGHTH = math.tan(math.pi / 8)  # a quaternion (EIGHTH * axis, 1) turns by 45 degrees

# Each gives two objects that are `gap` apart.
CONTACTS = {
    "spheres": lambda gap: (sphere(1), sphere(2, (2 + gap, 0, 0))),
    "sphere on a face": lambda gap: (box(1), sphere(2, (0.5, 2 + gap, 0))),
    "sphere on an edge": lambda gap: (box(1), sphere(2, (4, 5, 0), 5 - gap)),
    "sphere on a corner": lambda gap: (box(1), sphere(2, (2, 3, 3), 3 - gap)),
    "faces": lambda gap: (box(1), box(2, (0.5, 0.5, 2 + gap))),
    "corners": lambda gap: (box(1), box(2, [2 + gap / math.sqrt(3)] * 3)),
    "crossed edges": lambda gap: (
        box(1, rotation=(EIGHTH, 0, 0, 1)),
        box(2, (0, 2 * ROOT_2 + gap, 0), rotation=(0, 0, EIGHTH, 1)),
    ),
}


@pytest.mark.parametrize("margin", [0, 0.25])
@pytest.mark.parametrize("contact", CONTACTS)
def test_touching_counts_and_a_hair_more_does_not(contact, margin):
    assert pairs_of(*CONTACTS[contact](margin), margin=margin) == [[1, 2]]
    assert pairs_of(*CONTACTS[contact](margin + 2e-8), margin=margin) == []


@pytest.mark.parametrize("outer", [sphere, box])
@pytest.mark.parametrize("inner", [sphere, box])
def test_an_object_wholly_inside_another_collides(outer, inner):
    assert pairs_of(outer(1, scale=[1000] * 3), inner(2, (300, 0, 0))) == [[1, 2]]


@pytest.mark.parametrize(
    ("first", "second", "collide"),
    [
        ({"static": True}, {}, True),
        ({"static": True}, {"static": True}, False),
        ({"group": 0}, {"group": 0}, False),
        ({"group": 0}, {}, True),
        ({"group": -1}, {"group": 1}, True),
        ({"layer": 2, "mask": 4}, {"layer": 4, "mask": 2}, True),
        ({"layer": 2, "mask": 4}, {"layer": 4, "mask": 1}, False),
        ({"pickable": False}, {}, True),
    ],
)
def test_filters(first, second, collide):
    assert bool(pairs_of(sphere(1, **first), sphere(2, **second))) == collide


def test_pairs_put_integers_before_strings():
    assert pairs_of(sphere("10"), sphere(10), sphere(9)) == [[9, 10], [9, "10"], [10, "10"]]


@pytest.mark.parametrize(
    "update",
    [
        {"remove": ["b"]},
        {"remove": ["b"], "upsert": [sphere("c", (50, 0, 0))]},
        {"patch": [{"id": "b", "mask": 0}]},
        {"move": {"ids": ["b"], "positions": [[5, 0, 0]]}},
    ],
)
def test_a_pair_ends_whatever_the_cause(update):
    world = world_of(sphere("a"), sphere("b"))
    assert world.tick().began.tolist() == [["a", "b"]]
    world.update(**update)
    ticked = world.tick(report="changes")
    assert (ticked.pairs, ticked.began.tolist(), ticked.ended.tolist()) == (None, [], [["a", "b"]])


@pytest.mark.parametrize("key", [2, "b"])
def test_an_object_removed_and_put_back_between_ticks_keeps_its_pairs(key):
    world = world_of(sphere(1), sphere(key))
    world.tick()
    world.update(remove=[key])
    world.update(upsert=[sphere("other", (50, 0, 0)), box(key)])
    ticked = world.tick()
    assert (ticked.pairs.tolist(), len(ticked.began), len(ticked.ended)) == ([[1, key]], 0, 0)


def test_a_tick_applies_its_update_then_velocity_then_finds_pairs():
    world = world_of(sphere(1), sphere(2, (50, 0, 0)))
    move = {"ids": [2], "positions": [[10, 0, 0]], "velocities": [[-18, 0, 0]]}
    assert world.tick(update={"move": move}, dt=0.5).pairs.tolist() == [[1, 2]]
    assert world.objects(id=[2]).objects[0].position == (1, 0, 0)


def test_a_caller_who_edits_a_reply_does_not_change_the_next():
    world = world_of(sphere(1), sphere(2))
    pairs = world.tick().pairs
    if pairs.flags.writeable:
        pairs[:] = 7
    ticked = world.tick()
    assert (ticked.pairs.tolist(), len(ticked.began), len(ticked.ended)) == ([[1, 2]], 0, 0)
