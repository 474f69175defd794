"""Crowds that wander over rough levels, under the eye of the oracle."""

from collections import Counter

import numpy as np
from oracle.levels import FRAMES, sheet
from oracle.meshes import block, joined, skin
from oracle.walking import UP, Cylinder, Judge, Polytope, Round
from scipy.spatial.transform import Rotation

from hitgrid import World

SIDE, SAMPLES = 16.0, 17
_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T


def _stairs(rng):
    rise, tread = rng.uniform(0.08, 0.42), rng.uniform(0.15, 0.5)
    if rng.random() < 0.5:
        return [block((k * tread, k * rise, 0), (6 * tread, (k + 1) * rise, 2)) for k in range(6)]
    return [block((k * tread, -1, 0), ((k + 1) * tread, (k + 1) * rise, 2)) for k in range(6)]


def _ramp(rng):
    corners = _CORNERS * [2.0, 2 * np.tan(np.radians(rng.choice([15, 30, 40, 55, 70]))), 2]
    corners[:, 1] *= _CORNERS[:, 0]
    return [skin(np.unique(corners, axis=0))]


def _funnel(rng):
    """Two thin walls that close in."""
    turn = Rotation.from_rotvec(UP * rng.uniform(0.05, 0.9))
    wall = block((0, -1, 0), (3, 2.5, 0.02))
    return [wall, skin(turn.apply(wall["vertices"]) - [0, 0, rng.uniform(0, 0.8)])]


def _roof(rng):
    slab = block((0, 0, 0), (3, 0.1, 2))["vertices"]
    return [
        skin(
            Rotation.from_rotvec([0, 0, rng.uniform(0, 1.2)]).apply(slab) + UP * rng.uniform(0.5, 2)
        )
    ]


def _rubble(rng):
    return [skin(rng.normal(0, 0.2, (7, 3)) + rng.uniform(0, 2, 3) * [1, 0, 1]) for _ in range(4)]


def _kerbs(rng):
    return [
        block((x, -1, 0), (x + rng.choice([0.02, 0.3, 0.9]), rng.uniform(0.02, 0.5), 2.5))
        for x in range(3)
    ]


def rough_level(rng):
    """Heights that are flat on one side and ever wilder towards the other, and convex solids."""
    wildness = np.clip(np.linspace(-0.5, 0.6, SAMPLES), 0, None)[:, None]
    heights, solids = rng.normal(0, 1, (SAMPLES, SAMPLES)) * wildness, []
    for build in (_stairs, _ramp, _funnel, _roof, _rubble, _kerbs) * 2 + (_stairs, _kerbs):
        turn, at = Rotation.from_rotvec(UP * rng.uniform(0, 7)), rng.uniform(-6, 5, 3) * [1, 0, 1]
        solids += [part | {"vertices": turn.apply(part["vertices"]) + at} for part in build(rng)]
    for edge in -SIDE / 2 - 1, SIDE / 2 - 0.5:
        solids += [
            block((edge, -5, -9), (edge + 1.5, 30, 9)),
            block((-9, -5, edge), (9, 30, edge + 1.5)),
        ]
    return heights, solids


def walker_kinds(rng):
    """By name: a shape, how it is turned and scaled, and the oracle's form of it."""
    level, tilted = Rotation.from_rotvec(UP * rng.uniform(0, 7)), Rotation.random(random_state=rng)
    capsule, even = {"type": "capsule", "radius": 0.35, "half_height": 0.55}, np.ones(3)
    half, gem, oval = (
        np.array([0.3, 0.8, 0.25]),
        rng.normal(0, 0.25, (8, 3)),
        np.array([1, 0.7, 0.6]),
    )
    box, gem = {"type": "box", "half_extents": half}, np.vstack((gem[:4], -gem[:4]))
    return {
        "capsule": (capsule, level, even, Round(0.35, 0.55, np.eye(3))),
        "sphere": ({"type": "sphere", "radius": 0.45}, tilted, even, Round(0.45, 0, np.eye(3))),
        "box": (box, level, even, Polytope(level.apply((2 * _CORNERS - 1) * half))),
        "cylinder": (
            {"type": "cylinder", "radius": 0.3, "half_height": 0.7},
            level,
            even,
            Cylinder(0.3, 0.7),
        ),
        "tilted hull": ({"type": "hull", "points": gem}, tilted, even, Polytope(tilted.apply(gem))),
        "tilted oval": (capsule, tilted, oval, Round(0.35, 0.55, tilted.as_matrix() * oval)),
    }


class Wandering:
    """The seed decides the level, how it is built, where it stands, the walkers and the rules."""

    def __init__(self, seed, count):
        self.rng = rng = np.random.default_rng(seed)
        self.frame = list(FRAMES.values())[(seed + seed // 12) % len(FRAMES)]
        self.kind, (shape, turn, scale, self.form) = list(walker_kinds(rng).items())[seed % 6]
        self.rules = {
            "skin": float(rng.choice([0.01, 0.01, 0.002, 0.04])),
            "max_slope": float(rng.choice([35, 45, 50, 60])),
            "step_height": float(rng.choice([0, 0.2, 0.35, 0.35, 0.5])),
            "snap": float(rng.choice([0, 0.35])),
        }
        self.world, self.ids = World(), np.arange(count)
        self._build(*rough_level(rng), how=rng.integers(3))
        spots = rng.uniform((-7, 0.5, -7), (7, 4, 7), (8 * count, 3))
        is_free = self.judge.gaps(self.form, spots) > self.rules["skin"]
        self.at = spots[is_free & ~self.judge.is_buried(spots)][:count]
        pose = self.frame.pose(self.at, turn)
        crowd = {"shape": shape, "ids": self.ids, "group": 1, "positions": pose.pop("position")}
        self.world.update(spawn=[crowd | pose | {"scale": scale * self.frame.scale}])

    def _build(self, heights, solids, how):
        """As one mesh; or as a height field, with a mesh or a hull for each solid."""
        frame, ground = self.frame, sheet(heights, SIDE / (SAMPLES - 1))
        solids = [frame.baked(solid) for solid in solids]
        if how == 0:
            ground = frame.baked(ground)
            self._put("level", {}, **joined(ground, *solids))
        else:
            field = {"heights": heights.ravel(), "size": heights.shape, "spacing": [1, 1]}
            self._put("land", frame.pose([-SIDE / 2, 0, -SIDE / 2]), heightfield=field)
            ground = ground | {"vertices": frame.point(ground["vertices"])}
        for number, solid in enumerate(solids if how else ()):
            if how == 1:
                self._put(f"solid{number}", {}, **solid)
            else:
                hull = {"type": "hull", "points": solid["vertices"]}
                self.world.update(upsert=[{"id": f"solid{number}", "shape": hull}])
        ground, *solids = (
            self.local(mesh["vertices"])[mesh["triangles"]] for mesh in (ground, *solids)
        )
        self.judge = Judge(ground, solids, self.rules)

    def _put(self, name, pose, **mesh):
        self.world.put_mesh(name, **mesh)
        self.world.update(upsert=[{"id": name, "shape": {"type": "mesh", "mesh": name}} | pose])

    def local(self, points):
        return self.frame.direction_back(points - self.frame.origin) / self.frame.scale

    def walk(self, wishes):
        lengths = {
            name: self.rules[name] * self.frame.scale for name in ("skin", "step_height", "snap")
        }
        way = {
            "ids": self.ids,
            "translations": self.frame.vector(wishes),
            "up": self.frame.vector(UP),
        }
        return self.world.update(walk=way | self.rules | lengths).walked

    def steps(self, count):
        """Yields what the judge needs of each. Walkers creep, run, dash, stand and jump."""
        rng, size = self.rng, len(self.ids)
        fall, grounded = np.full(size, 0.5), np.zeros(size, bool)
        for step in range(count):
            if step % 16 == 0:
                yaws = rng.uniform(0, 7, size)
                speeds = rng.choice([0, 0.01, 0.05, 0.2, 0.2, 0.2, 0.4, 1.5], size)
            fall = np.where(grounded, np.where(rng.random(size) < 0.03, -0.3, 0), fall) + 0.022
            wishes = np.column_stack((speeds * np.sin(yaws), -fall, speeds * np.cos(yaws)))
            walked = self.walk(wishes)
            after, is_grounded = (
                self.local(walked.positions),
                ~np.isnan(walked.ground_normals[:, 0]),
            )
            yield self.at, wishes, after, grounded, is_grounded
            self.at, grounded = after, is_grounded

    def tally(self, count):
        """How often each fault was seen, and how many steps ended on the ground."""
        faults, on_ground = Counter(), 0
        for step in self.steps(count):
            faults.update(
                {
                    name: int(rows.sum())
                    for name, rows in self.judge.faults(self.form, *step).items()
                }
            )
            on_ground += step[-1].sum()
        return +faults, on_ground
