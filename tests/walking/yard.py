"""One walker among a few things, written with Y up and then placed in any frame."""

from itertools import product
from typing import NamedTuple

import numpy as np
from oracle.levels import FRAMES, sheet
from oracle.meshes import block, joined, skin

from hitgrid import World

SKIN, GRAVITY = 0.01, 0.02
SHAPES = {  # each is 0.7 wide and 1.8 high
    "capsule": {"type": "capsule", "radius": 0.35, "half_height": 0.55},
    "box": {"type": "box", "half_extents": [0.35, 0.9, 0.35]},
    "cylinder": {"type": "cylinder", "radius": 0.35, "half_height": 0.9},
}
FLOOR = sheet(np.zeros((13, 13)), 2.0)


def ledge(height, start=1.0, end=11.0):
    return block((start, 0, -3), (end, height, 3))


def ramp(degrees, run=6.0, start=1.0):
    corners = (start, 0), (start + run, 0), (start + run, run * np.tan(np.radians(degrees)))
    return skin([(x, y, z) for (x, y), z in product(corners, (-3, 3))])


class Step(NamedTuple):
    feet: np.ndarray  # less the skin, so that they are at zero on the floor
    ground: np.ndarray | None
    wall: np.ndarray | None


class Yard:
    """The parts are one mesh."""

    def __init__(self, *parts, shape="capsule", frame="plain", feet=(0, 0, 0), **rules):
        self.frame, self.world = FRAMES[frame], World()
        rules = {"skin": SKIN, "step_height": 0, "snap": 0} | rules
        self.middle = np.array([0, 0.9 + rules["skin"], 0])
        lengths = {name: rules[name] * self.frame.scale for name in ("skin", "step_height", "snap")}
        self.rules = rules | lengths | {"up": self.frame.vector([0, 1, 0])}
        self.world.put_mesh("yard", **self.frame.baked(joined(*parts)))
        walker = {"id": 1, "shape": SHAPES[shape]} | self.frame.pose(self.middle + feet)
        self.world.update(upsert=[{"id": 0, "shape": {"type": "mesh", "mesh": "yard"}}, walker])

    def step(self, x=0.0, y=-GRAVITY, z=0.0):
        frame = self.frame
        walk = {"ids": [1], "translations": [frame.vector([x, y, z])]} | self.rules
        walked = self.world.update(walk=walk).walked
        centre = frame.direction_back(walked.positions[0] - frame.origin) / frame.scale
        normals = walked.ground_normals[0], walked.blocked_normals[0]
        met = (None if np.isnan(each[0]) else frame.direction_back(each) for each in normals)
        return Step(centre - self.middle, *met)

    def steps(self, count, *wish):
        return [self.step(*wish) for _ in range(count)]
