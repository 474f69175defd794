"""`sweep` with an `end_rotation`."""

from itertools import product

import numpy as np
import pytest
from oracle.levels import FRAMES, sheet
from oracle.meshes import block, joined
from oracle.model import Body
from oracle.solids import nearest_point
from oracle.turning import first_sampled_touch, gap_at, orientation
from scipy.optimize import brentq
from scipy.spatial.transform import Rotation

import hitgrid

from .examples import sphere, world_of
from .scenes import ALL_KINDS
from .turns import about, any_way, stocked_world, way_of

HALF = np.array([0.4, 0.3, 0.2])
CRATES = {
    "box": {"type": "box", "half_extents": HALF},
    "hull": {"type": "hull", "points": block(-HALF, HALF)["vertices"]},
    "mesh": {"type": "mesh", "mesh": "crate"},
}
WHEEL = {"type": "cylinder", "radius": 0.3, "half_height": 0.3}
PILL = {"type": "capsule", "radius": 0.1, "half_height": 0.2}


def check_sweep(rng, kinds, place):
    """Returns the time of the stop, or 0 for two that touch at the start."""
    own, end = any_way(rng, kinds[0], place)
    own["volume"] = "exact"
    way, world = way_of(own, end, place), stocked_world()
    other, _ = any_way(rng, kinds[1], place + way.at(0.7).centre, spread=0.4)
    ways = way, way_of(other, {}, place)
    if gap_at(*ways, 0) < 1e-4:
        return 0
    world.update(upsert=[{"id": 1} | other])
    hit = world.sweep(
        **{name: value for name, value in own.items() if name != "volume"},
        translation=ways[0].travel,
        end_rotation=orientation(Body(own["shape"]).changed(**end)).as_quat(),
    )
    time = np.inf if hit.id is None else hit.time
    assert first_sampled_touch(*ways, 0, min(time - 1e-6, 1)) == np.inf
    for way in ways if hit.id else ():
        assert nearest_point(way.at(time), hit.point - place)[0] <= 1e-4 * way.size
    return time


def test_every_pairing_agrees_with_dense_sampling():
    rng, pairings = np.random.default_rng(0), enumerate(product(ALL_KINDS, repeat=2))
    times = np.array([check_sweep(rng, kinds, np.full(3, n % 2 * 1e7)) for n, kinds in pairings])
    assert np.count_nonzero((times > 0) & (times <= 1)) >= 5
    assert np.count_nonzero(times > 1) >= 5


def test_a_shape_that_only_turns_meets_the_first_of_very_many():
    angles = np.radians(np.linspace(80, 30, 600))
    world = world_of(*(sphere(n, (np.cos(a), np.sin(a), 0), 0.01) for n, a in enumerate(angles)))
    bat = {"shape": {"type": "box", "half_extents": [2, 0.01, 0.01]}, "translation": [0, 0, 0]}
    hit = world.sweep(**bat, end_rotation=about("z", 90))
    assert (hit.id, 90 * hit.time) == (599, pytest.approx(30 - np.degrees(np.arcsin(0.02))))
    assert world.sweep(**bat, end_rotation=about("z", -90)).id is None


class Yard:
    """Flush tiles under y = 0, and a wall from x = 3, all turned and moved together."""

    def __init__(self, is_mesh, is_askew):
        self.turn = Rotation.from_rotvec(np.multiply([0.3, -1.1, 0.7], is_askew))
        self.place, self.world = np.multiply([4e3, -2e3, 1e3], is_askew), hitgrid.World()
        self.world.put_mesh("crate", **block(-HALF, HALF))
        centres = [(x, -0.5, z) for x in np.arange(-1.5, 4) for z in (-0.5, 0.5)] + [(3.5, 0.5, 0)]
        tiles = [block(np.subtract(centre, 0.5), np.add(centre, 0.5)) for centre in centres]
        self.world.put_mesh("yard", **joined(*tiles))
        tile = {"type": "box", "half_extents": [0.5] * 3}
        parts = (
            [({"type": "mesh", "mesh": "yard"}, (0, 0, 0))]
            if is_mesh
            else [(tile, c) for c in centres]
        )
        self.world.update(
            upsert=[
                {"id": n, "shape": shape} | self._pose(at) for n, (shape, at) in enumerate(parts)
            ]
        )

    def _pose(self, position, rotation=(0, 0, 0, 1)):
        turn = self.turn * Rotation.from_quat(rotation)
        return {"position": self.place + self.turn.apply(position), "rotation": turn.as_quat()}

    def stop(self, shape, position, way, spin, rotation=(0, 0, 0, 1)):
        """The time and the normal, or None."""
        end = Rotation.from_rotvec(spin) * Rotation.from_quat(rotation)
        hit = self.world.sweep(
            shape=shape,
            **self._pose(position, rotation),
            translation=self.turn.apply(way),
            end_rotation=(self.turn * end).as_quat(),
        )
        return None if hit.id is None else [hit.time, *self.turn.inv().apply(hit.normal)]


@pytest.fixture(params=product([False, True], repeat=2), ids=str)
def yard(request):
    return Yard(*request.param)


@pytest.mark.parametrize("sunk", [0, 1e-3, -1e-7])
def test_what_spins_or_rolls_along_a_floor_is_not_stopped(yard, sunk):
    start = [-1, 0.3 - sunk, 0.1]
    for shape in (*CRATES.values(), WHEEL, PILL):
        assert yard.stop(shape, start, [3, 0, 0], [0, 3, 0]) is None
    assert yard.stop(WHEEL, start, [3, 0, 0], [0, 0, -3], about("x", 90)) is None


@pytest.mark.parametrize("crate", CRATES)
def test_a_wall_stops_what_spins_along_a_floor(yard, crate):
    def gap(time):
        return 3 - 4 * time - HALF[::2] @ np.abs([np.cos(time), np.sin(time)])

    stop = yard.stop(CRATES[crate], [0, 0.3, 0], [4, 0, 0], [0, 1, 0])
    assert stop == pytest.approx([brentq(gap, 0, 1), -1, 0, 0], abs=1e-6)


@pytest.mark.parametrize("crate", CRATES)
@pytest.mark.parametrize("x", [0.5, 0.6, 1])
def test_what_tips_into_its_floor_is_stopped_at_once(yard, crate, x):
    stop = yard.stop(CRATES[crate], [x, 0.3, 0.1], [1, 0, 0], [0, 0, -0.5])
    assert stop[0] == 0
    assert stop[1:] == pytest.approx([0, 1, 0], abs=1e-6)


@pytest.mark.parametrize("crate", CRATES)
@pytest.mark.parametrize("way", [0, 2])
def test_what_lifts_and_comes_down_again_is_stopped_then(yard, crate, way):
    """It starts on an edge, and turns through lying flat until the next edge lands."""

    def reach(time):
        return HALF[:2] @ np.abs([np.sin(1.5 * time - 0.3), np.cos(1.5 * time - 0.3)])

    stop = yard.stop(
        CRATES[crate], [-0.3, reach(0), 0.1], [way, 0, 0], [0, 0, 1.5], about("z", -np.degrees(0.3))
    )
    assert stop == pytest.approx([0.4, 0, 1, 0], abs=1e-6)


@pytest.mark.parametrize("crate", CRATES)
def test_an_end_that_overhangs_may_dip_below_the_floor(yard, crate):
    assert yard.stop(CRATES[crate], [-2.2, 0.3, 0.5], [-0.3, 0, 0], [0, 0, 0.5]) is None
    assert yard.stop(CRATES[crate], [-2.2, 0.3, 0.5], [-0.3, 0, 0], [0, 0, -0.5])[0] == 0


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_rounding_makes_no_step_for_what_spins_on_a_fine_floor(frame):
    rng, world = np.random.default_rng(1), hitgrid.World()
    world.put_mesh("crate", **block(-HALF, HALF))
    world.put_mesh("floor", **frame.baked(sheet(np.zeros((41, 41)), 0.2)))
    world.update(upsert=[{"id": 1, "shape": {"type": "mesh", "mesh": "floor"}}])
    for shape in [*CRATES.values(), WHEEL, PILL] * 12:
        (x, z), way = rng.uniform(-1, 1, 2), rng.uniform(-2, 2, 3) * [1, 0, 1] * rng.integers(2)
        end = frame.turn * Rotation.from_rotvec([0, rng.uniform(-3, 3), 0])
        motion = {"translation": frame.vector(way), "end_rotation": end.as_quat()}
        assert world.sweep(shape=shape, **frame.pose([x, 0.3, z]), **motion).id is None


def test_a_buried_shape_turns_on_its_way_out_and_meets_the_rest_of_the_mesh():
    world = hitgrid.World()
    world.put_mesh("two", **joined(block(-2, 2), block((8, -2, -2), (12, 2, 2))))
    world.update(upsert=[{"id": 1, "shape": {"type": "mesh", "mesh": "two"}}])
    crate = {"shape": CRATES["box"], "position": [1, 0, 0], "end_rotation": about("x", 90)}
    assert 20 * world.sweep(**crate, translation=[20, 0, 0]).time == pytest.approx(6.6)
    assert world.sweep(**crate, translation=[-20, 0, 0]).time == 0
