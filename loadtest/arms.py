"""A motion planner's scene: an arm in random configurations, among a table and 49 boxes."""

import json
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import trimesh
from scenes import Array
from scipy.spatial.transform import Rotation


class Arm(NamedTuple):
    """A chain whose joints turn about z. Link 0 is the fixed base, so it is part of no set."""

    meshes: list[trimesh.Trimesh]
    origins: Array
    """Each later link's frame in the one before it, at an angle of 0."""
    limits: Array
    """Each joint's least and greatest angle. Links past the last joint are rigid."""
    self_pairs: list[tuple[int, int]]
    """The links that are tested against each other."""


class Sets(NamedTuple):
    """The same configurations, in the form that each engine takes."""

    angles: Array
    positions: Array
    quaternions: Array
    turns: Array


class Box(NamedTuple):
    half_extents: Array
    position: Array
    rotation: Rotation


def generated() -> Arm:
    """Seven joints and a tool. Each link has a waist, so it is not its own hull."""
    heights = np.cumsum([0, 0.15, 0.19, 0.19, 0.19, 0.18, 0.18, 0.1, 0.06, 0.1])
    frames, meshes = np.tile(np.eye(4), (9, 1, 1)), []
    frames[:, 2, 3] = heights[:-1]
    frames[2:7:2, :3, :3] = Rotation.from_euler("x", 90, degrees=True).as_matrix()
    along, width = np.linspace(0, 1, 9), np.array([0, 0.9, 1, 0.8, 0.7, 0.8, 1, 0.9, 0])
    for link, radius in enumerate(np.linspace(0.08, 0.04, 9)):
        levels = np.interp(along, [1 / 8, 7 / 8], heights[link : link + 2])
        upright = trimesh.creation.revolve(np.column_stack((radius * width, levels)), sections=20)
        meshes.append(upright.apply_transform(np.linalg.inv(frames[link])))
    limits = np.outer([3, 1.9, 3, 2.5, 3, 2.1, 3], [-1, 1])
    apart = [(a, b) for a, b in combinations(range(9), 2) if b - a > 3]
    return Arm(meshes, np.linalg.inv(frames[:-1]) @ frames[1:], limits, apart)


def read(folder: Path) -> Arm:
    arm = json.loads((folder / "arm.json").read_text("utf-8"))
    origins = [*(joint["origin"] for joint in arm["joints"]), arm["hand"]]
    return Arm(
        [trimesh.load_mesh(folder / f"{link}.stl") for link in arm["links"]],
        np.reshape(origins, (-1, 4, 4)).transpose(0, 2, 1),
        np.array([(joint["low"], joint["high"]) for joint in arm["joints"]]),
        [tuple(sorted(pair)) for pair in arm["self_pairs"]],
    )


def random_sets(arm: Arm, count: int) -> Sets:
    rng = np.random.default_rng(0)
    angles = np.column_stack([rng.uniform(low, high, count) for low, high in arm.limits])
    frames = np.tile(np.eye(4), (count, len(arm.meshes), 1, 1))
    for joint, column in enumerate(angles.T):
        frames[:, joint + 1, :3, :3] = Rotation.from_rotvec(np.outer(column, [0, 0, 1])).as_matrix()
    for link, origin in enumerate(arm.origins):
        frames[:, link + 1] = frames[:, link] @ origin @ frames[:, link + 1]
    positions, turns = frames[:, 1:, :3, 3].copy(), frames[:, 1:, :3, :3].copy()
    quaternions = Rotation.from_matrix(turns.reshape(-1, 3, 3)).as_quat().reshape(count, -1, 4)
    return Sets(angles, positions, quaternions, turns)


def clutter() -> list[Box]:
    """The table first. No box is so near the base that every set would meet it."""
    rng = np.random.default_rng([0, 1])
    boxes = [Box(np.array([1, 1, 0.02]), np.array([0, 0, -0.03]), Rotation.identity())]
    while len(boxes) < 50:
        position = rng.uniform([-0.9, -0.9, 0], [0.9, 0.9, 1.1])
        if np.hypot(*position[:2]) > 0.45:
            rotation = Rotation.random(random_state=rng)
            boxes.append(Box(rng.uniform(0.02, 0.07, 3), position, rotation))
    return boxes
