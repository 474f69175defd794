"""Ticks that sweep turns, against dense sampling."""

from itertools import combinations, combinations_with_replacement

import numpy as np
import pytest
from oracle.forms import norm, unit
from oracle.meshes import torus
from oracle.solids import nearest_point
from oracle.turning import first_sampled_touch, gap_at
from scipy.spatial.transform import Rotation

import hitgrid
from hitgrid.schema.wire import Format, encode
from hitgrid.world.state.state import State

from .examples import box, sphere, world_of
from .scenes import ALL_KINDS
from .turns import about, any_way, matrix_of, stocked_world, way_of

SWEPT = {"fast": True, "sweep_rotation": True}
BAT = box(1, half_extents=(1, 0.03, 0.03), **SWEPT)
BALL = sphere(2, (0.8 * np.cos(np.pi / 6), 0.4, 0), 0.04)
MET_AT = (30 - np.degrees(np.arcsin(0.07 / 0.8))) / 60


@pytest.fixture(params=["small", "gridded"])
def _either_size(request, monkeypatch):
    monkeypatch.setattr(State, "most_slots_if_small", 512 if request.param == "small" else 0)


def swing(degrees=60, **more):
    return {"move": {"ids": [1], "rotations": [about("z", degrees)]} | more}


def check_pair(rng, kinds, place, margin):
    """Returns the time at which the two first touch."""
    first, second = rng.permutation(kinds).tolist()
    moves = [any_way(rng, first, place)]
    moves.append(any_way(rng, second, place + way_of(*moves[0], place).at(0.8).centre, spread=0.5))
    world, leader = stocked_world(margin=margin), rng.integers(2)
    world.update(upsert=[{"id": n} | moves[n][0] | (SWEPT if n == leader else {}) for n in (0, 1)])
    ticked = world.tick(update={"patch": [{"id": n} | moves[n][1] for n in (0, 1)]}, contacts=True)
    ways, found = [way_of(*move, place) for move in moves], ticked.contacts
    time = found.times[0] if len(ticked.pairs) else np.inf
    assert first_sampled_touch(*ways, margin, min(time - 1e-6, 1)) == np.inf
    close = 1e-4 * min(way.size for way in ways)
    if time <= 1:
        assert gap_at(*ways, time) <= margin + close
    if 0 < time <= 1:
        assert abs(found.depths[0] + margin) <= close
        for way, side in zip(ways, (-1, 1), strict=True):
            on_it = found.points[0] - place + side * margin / 2 * found.normals[0]
            assert nearest_point(way.at(time), on_it)[0] <= close
    return time


@pytest.mark.parametrize(("place", "margin"), [(0.0, 0.0), (1e7, 0.05)])
def test_every_pairing_agrees_with_dense_sampling(place, margin):
    rng, kinds = np.random.default_rng(int(place)), combinations_with_replacement(ALL_KINDS, 2)
    times = np.array([check_pair(rng, pair, np.full(3, place), margin) for pair in kinds])
    assert np.count_nonzero((times > 0) & (times <= 1)) >= 4
    assert np.count_nonzero(times > 1) >= 4


def test_a_crowd_has_the_pairs_that_its_members_have_two_at_a_time():
    rng = np.random.default_rng(3)
    moves = [any_way(rng, kind, rng.normal(0, 1.5, 3)) for kind in ALL_KINDS * 6]
    traits = [SWEPT, {}, {"fast": True}, SWEPT, {"sweep_rotation": True}] * 8

    def pairs_among(ids, **settings):
        world.configure(**settings)
        world.update(remove=range(36), upsert=[{"id": n} | moves[n][0] | traits[n] for n in ids])
        return world.tick(update={"patch": [{"id": n} | moves[n][1] for n in ids]}).pairs.tolist()

    world = stocked_world()
    expected = [list(two) for two in combinations(range(36), 2) if pairs_among(two)]
    for domain_size in (None, 0.3, 40):
        assert pairs_among(range(36), domain_size=domain_size) == expected
    assert len(expected) > len(world.collisions().pairs) + 5


def test_a_fine_mesh_that_turns_meets_each_ball_when_a_fine_sampling_does():
    rng, world, ids = np.random.default_rng(4), hitgrid.World(), np.arange(2, 202)
    world.put_mesh("ring", **torus(2, 0.1, 200, 40))
    centres = unit(rng.normal(size=(200, 3))) * rng.uniform(1.8, 2.2, (200, 1))
    world.update(
        upsert=[{"id": 1, "shape": {"type": "mesh", "mesh": "ring"}} | SWEPT],
        spawn=[{"shape": BALL["shape"], "ids": ids, "positions": centres, "static": True}],
    )
    ticked = world.tick(update=swing(170), contacts=True)
    found = np.full(200, np.inf)
    found[ticked.pairs[:, 1] - 2] = ticked.contacts.times
    times = np.linspace(0, 1, 2001)
    turns = Rotation.from_euler("z", 170 * times[:, None], degrees=True).as_matrix()
    x, y, z = np.einsum("tji,bj->ibt", turns, centres)
    gaps = np.hypot(np.hypot(x, z) - 2, y) - 0.14
    soonest, latest = (np.where(gaps < gap, times, np.inf).min(axis=1) for gap in (2e-3, -2e-3))
    assert ((soonest - 1e-3 <= found) & (found <= latest)).all()
    assert 80 < len(ticked.pairs) < 180


@pytest.mark.usefixtures("_either_size")
def test_a_bat_meets_a_ball_only_if_it_is_fast_and_asks_for_it():
    world = world_of(BAT, BALL)
    found = world.tick(update=swing(), contacts=True).contacts
    angle = np.radians(60 * MET_AT)
    normal = np.array([-np.sin(angle), np.cos(angle), 0])
    np.testing.assert_allclose(found.times, [MET_AT], atol=1e-9)
    np.testing.assert_allclose(found.normals, [normal], atol=1e-7)
    assert norm(found.points[0] + 0.04 * normal - BALL["position"]) < 1e-7
    assert world.tick().ended.tolist() == [[1, 2]]
    for field in SWEPT:
        assert not len(world_of(BAT | {field: False}, BALL).tick(update=swing()).pairs)


@pytest.mark.parametrize("sweep_rotation", [False, True])
def test_a_plank_that_rises_and_turns_clears_the_floor(sweep_rotation):
    plank = box(1, (0, 0.2, 0), (1, 0.05, 0.2), fast=True, sweep_rotation=sweep_rotation)
    world = world_of(plank, box(2, (0, -1, 0), (9, 1, 9)))
    assert len(world.tick(update=swing(90, positions=[[0, 2, 0]])).pairs) == (not sweep_rotation)


@pytest.mark.parametrize(("gap", "touches"), [(2e-4, False), (0, True)])
def test_a_wheel_spins_just_above_a_floor(gap, touches):
    wheel = {"id": 1, "shape": {"type": "cylinder", "radius": 1, "half_height": 0.2}} | SWEPT
    world = world_of(wheel | {"position": [-9, 0, 0]}, box(2, (0, 0, -2 - gap), (5, 5, 1)))
    move = {"ids": [1], "positions": [[9, 0, 0]], "rotations": [about("y", 179)]}
    assert len(world.tick(update={"move": move}).pairs) == touches


def test_only_the_short_turn_since_the_last_tick_or_teleport_is_swept():
    world = world_of(BAT, BALL)
    world.update(**swing())
    assert not len(world.tick(update=swing(10)).pairs)
    assert not len(world.tick(update=swing(330)).pairs)
    assert not len(world.tick(update=swing(teleport=True)).pairs)
    world.update(**swing(5))
    assert not len(world.tick(update={"upsert": [BAT]}).pairs)
    world.update(**swing())
    assert len(world.tick(update=swing(70)).pairs) == 1


def test_the_field_may_come_with_the_turn_or_after_it():
    plain, asks = BAT | {"sweep_rotation": False}, {"id": 1, "sweep_rotation": True}
    patch = [asks | {"rotation": about("z", 60)}]
    assert len(world_of(plain, BALL).tick(update={"patch": patch}).pairs) == 1
    world = world_of(plain, BALL)
    world.update(**swing())
    assert len(world.tick(update={"patch": [asks]}).pairs) == 1


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1), (1, -1, 1), (1, -1, -1), (-1, 1, -1)])
def test_a_matrix_takes_over_from_a_rotation_with_no_turn_of_its_own(scale):
    world = world_of(BAT | {"scale": scale}, BALL)
    world.update(**swing(20))
    matrix = matrix_of(Rotation.from_quat(about("z", 60)).as_matrix() * scale)
    ticked = world.tick(update={"move": {"ids": [1], "matrices": [matrix]}}, contacts=True)
    np.testing.assert_allclose(ticked.contacts.times, [MET_AT], atol=1e-9)


def test_a_failed_write_neither_loses_a_turn_nor_leaves_one():
    unknown = {"move": {"ids": [7], "positions": [[0, 0, 0]]}}
    world = world_of(BAT, BALL)
    world.update(**swing())
    with pytest.raises(hitgrid.InvalidInputError):
        world.tick(update={"patch": [{"id": 1, "teleport": True}]} | unknown)
    assert len(world.tick().pairs) == 1
    with pytest.raises(hitgrid.InvalidInputError):
        world.tick(update={"patch": [{"id": 1, "rotation": about("z", 0)}]} | unknown)
    assert not len(world.tick(update=swing(50)).pairs)


def test_the_field_is_listed_only_where_it_is_set():
    page = world_of(BAT, BALL).objects()
    assert [each.sweep_rotation for each in page.objects] == [True, False]
    assert encode(page, Format.JSON).count(b"sweep_rotation") == 1
