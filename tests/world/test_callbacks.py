"""`on_pick` and `on_tick`."""

import pytest

from .examples import pick_centre, sphere, world_of


@pytest.fixture
def world():
    return world_of(sphere(1, (0, 0, 5), data="one"), sphere(2, (0, 0, 6)))


def test_only_a_hit_that_asks_to_notify_is_heard(world):
    heard = []
    stop = world.on_pick(heard.append)
    pick_centre(world)
    pick_centre(world, notify=True, mask=0)
    world.tick()
    hit = pick_centre(world, notify=True, tag={"player": 3})
    stop()
    stop()
    pick_centre(world, notify=True)
    assert [(e.id, e.data, e.point, e.tag) for e in heard] == [(1, "one", hit.point, {"player": 3})]


def test_each_tick_is_heard_once(world):
    heard = []
    world.on_tick(lambda e: heard.append((e.tick, e.version, e.began.tolist(), e.ended.tolist())))
    for _ in range(2):
        world.tick(request_id="first")
    world.update(remove=[2])
    world.tick(report="changes")
    assert heard == [(1, 2, [[1, 2]], []), (2, 4, [], [[1, 2]])]


def test_a_failing_callback_is_logged_and_stops_nothing(world, caplog):
    heard = []
    world.on_tick(lambda _: 1 / 0)
    world.on_tick(heard.append)
    assert world.tick().tick == len(heard) == 1
    assert "ZeroDivisionError" in caplog.text


def test_events_stay_in_order_when_a_callback_writes(world):
    heard = []
    world.on_tick(lambda event: event.tick < 3 and world.tick(update={"remove": [2]}))
    world.on_tick(lambda event: heard.append(event.tick))
    assert world.tick().began.tolist() == [[1, 2]]
    assert heard == [1, 2, 3]


def test_a_callback_that_another_has_ended_is_not_called(world):
    heard = []
    world.on_tick(lambda _: stops.pop()())
    stops = [world.on_tick(heard.append)]
    world.tick()
    assert (stops, heard) == ([], [])
