"""Plans a robot arm's way out of a crate, past a scanned plant, and onto a shelf.

python examples/arm_planner.py                          # prints what it finds
python examples/arm_planner.py http://127.0.0.1:8000    # on a server, and plays it in the viewer

The planner is RRT-Connect, grown by many branches at once. `check` tests poses, not the way between
them. But no point of the arm travels more than STEP from one tested pose to the next, so a margin
of half a step more than the clearance keeps the clearance all the way.
"""

import subprocess
import sys
import time
from contextlib import suppress
from itertools import cycle, pairwise

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

import hitgrid

CLEARANCE, STEP = 0.02, 0.02  # metres
BRANCHES, ROUNDS = 16, 200

LINKS = ["turret", "upper arm", "elbow", "forearm", "wrist", "hand"]
LENGTHS = np.array([0.3, 0.45, 0.25, 0.2, 0.14, 0.1])
RADII = np.array([0.075, 0.06, 0.05, 0.042, 0.035, 0.03])
AXES = np.array([[0, 1, 0], [0, 0, 1]])[[0, 1, 1, 0, 1, 0]]  # a joint twists, or bends
LIMITS = np.radians([150, 110, 160, 170, 130, 170])
REACHES = np.cumsum(LENGTHS[::-1])[::-1] + RADII  # no point beyond a joint is farther from it
IN_THE_CRATE, ON_THE_SHELF = np.radians([[90, 46, 72, 0, 62, 0], [-90, 23, 75, 0, -8, 90]])


def box(name, x, y, z, color):
    low, high = np.transpose([x, y, z])
    shape = hitgrid.Box(half_extents=((high - low) / 2).tolist())
    place = ((low + high) / 2).tolist()
    return hitgrid.Object(id=name, shape=shape, position=place, static=True, data={"color": color})


def furnish(world):
    wood, steel = "#c89f6b", "#8795a8"
    clutter = [
        box("table", (-1, 0.6), (-0.08, 0), (-1.05, 1.05), "#d9dde3"),
        box("pot", (-0.7, -0.5), (0, 0.22), (-0.1, 0.1), "#b5654a"),
        box("post", (-0.42, -0.36), (0, 1.2), (-0.48, -0.42), steel),
    ]
    for n, side in enumerate((-0.18, 0.16)):
        clutter += [
            box(f"crate side {n}", (side, side + 0.02), (0, 0.26), (0.56, 0.88), wood),
            box(f"crate end {n}", (-0.18, 0.18), (0, 0.26), (side + 0.72, side + 0.74), wood),
        ]
    for n, x in enumerate((-0.28, 0.26)):
        clutter.append(box(f"upright {n}", (x, x + 0.02), (0, 0.84), (-1, -0.66), steel))
    for n, y in enumerate((0.2, 0.5, 0.82)):
        clutter.append(box(f"shelf {n}", (-0.26, 0.26), (y, y + 0.02), (-1, -0.66), steel))

    rng = np.random.default_rng(0)
    tips, share = rng.normal([0, 0.65, 0], 0.13, (40, 1, 3)), rng.random((40, 500, 1))
    leaves = tips * share ** [2, 0.8, 2] + rng.normal(0, 0.006, (40, 500, 3)) + [-0.6, 0.22, 0]
    world.put_mesh("scan", vertices=leaves.reshape(-1, 3), radius=0.004)
    plant = {"id": "plant", "shape": hitgrid.Mesh(mesh="scan"), "data": {"color": "#4caf50"}}
    world.update(upsert=[*clutter, plant | {"static": True}])


def add_arm(world):
    """Each link ignores only what it is mounted on, so the arm can collide with itself."""
    for n, (link, mount) in enumerate(zip(LINKS, ["table", *LINKS[:-1]], strict=True)):
        shape = hitgrid.Capsule(radius=RADII[n], half_height=LENGTHS[n] / 2)
        data = {"color": "#3d4654" if n % 2 else "#f28c28"}
        world.update(upsert=[hitgrid.Object(id=link, shape=shape, ignore=[mount], data=data)])


def poses(angles):
    """For n rows of joint angles, the links' centres (n, 6, 3) and quaternions (n, 6, 4)."""
    joint, turn, centres, turns = 0, Rotation.identity(), [], []
    for axis, length, column in zip(AXES, LENGTHS, np.transpose(angles), strict=True):
        turn = turn * Rotation.from_rotvec(np.outer(column, axis))
        link = turn.apply([0, length, 0])
        centres.append(joint + link / 2)
        turns.append(turn.as_quat())
        joint = joint + link
    return {"positions": np.stack(centres, axis=1), "rotations": np.stack(turns, axis=1)}


def steps(start, end, step=STEP):
    """Angles from start to end, between which no point of the arm travels more than `step`."""
    return np.linspace(start, end, 2 + int(abs(end - start) @ REACHES / step))


def along(path, step=STEP):
    legs = [steps(start, end, step)[1:] for start, end in pairwise(path)]
    return np.vstack([path[0], *legs])


def advance(world, starts, ends):
    """How far the arm gets from each start straight towards its end, by one call for all."""
    ways = list(map(steps, starts, ends))
    checked = world.check(ids=LINKS, **poses(np.vstack(ways)), margin=CLEARANCE + STEP / 2)
    free = np.split(np.equal(checked.pairs[:, 0], None), np.cumsum([len(way) for way in ways]))
    lasts = [np.cumprod(run[1:]).sum() for run in free[:-1]]  # the steps before the first collision
    return np.array([way[last] for way, last in zip(ways, lasts, strict=True)])


def grow(world, tree, targets):
    """Adds a branch towards each target. A tree is a list of paths from its root."""
    tips = np.array([path[-1] for path in tree])
    nearest = cdist(targets, tips, "cityblock", w=REACHES).argmin(axis=1)
    reached = advance(world, tips[nearest], targets)
    tree += [[*tree[n], tip] for n, tip in zip(nearest, reached, strict=True)]
    return reached


def connect(world, start, goal):
    """Two trees take turns: one explores, and the other reaches for its new tips."""
    rng, outward, homeward = np.random.default_rng(0), [[start]], [[goal]]
    for one, other in [(outward, homeward), (homeward, outward)] * ROUNDS:
        tips = grow(world, one, rng.uniform(-LIMITS, LIMITS, (BRANCHES, len(LINKS))))
        met = (grow(world, other, tips) == tips).all(axis=1)
        if met.any():
            branch = met.argmax() - BRANCHES  # counted from the end, it is the same in both trees
            return np.array(outward[branch] + homeward[branch][-2::-1])
    raise SystemExit("found no path")


def shorten(world, path):
    """Goes straight to the farthest point of the path that it can, and on from there."""
    ahead, short = along(path, 10 * STEP)[1:], [path[0]]
    while len(ahead):
        in_sight = (advance(world, [short[-1]] * len(ahead), ahead) == ahead).all(axis=1)
        farthest = max(np.flatnonzero(in_sight), default=0)
        short.append(ahead[farthest])
        ahead = ahead[farthest + 1 :]
    return np.array(short)


def plan(world):
    furnish(world)
    add_arm(world)
    direct = world.check(ids=LINKS, **poses(steps(IN_THE_CRATE, ON_THE_SHELF)))
    print("In the direct way:", ", ".join(sorted(set(direct.pairs.flat) - {None, *LINKS})))
    path = connect(world, IN_THE_CRATE, ON_THE_SHELF)
    for _ in range(4):
        path = shorten(world, path)[::-1]  # from each end in turn
    print(f"A way round, in degrees:\n{np.degrees(path).round().astype(int)}")
    gaps = world.check(ids=LINKS, **poses(along(path)), distances=True).distances
    print(f"The least gap at any of its steps is {1000 * gaps.min():.0f} mm")
    return path


def play(world, path):
    """Draws the hand's trail, and moves the arm to and fro until Ctrl+C."""
    positions, rotations = poses(along(path)).values()
    segments = np.arange(len(positions) - 1)[:, None] + [0, 1]
    world.put_mesh("trail", vertices=positions[:, -1], segments=segments, radius=0.004)
    trail = {"id": "trail", "shape": hitgrid.Mesh(mesh="trail"), "data": {"color": "#2979ff"}}
    world.update(upsert=[trail | {"mask": 0}])
    eased = (1 - np.cos(np.linspace(0, 2 * np.pi, 400))) / 2
    for at in cycle(np.rint(eased * (len(positions) - 1)).astype(int)):
        world.update(move={"ids": LINKS, "positions": positions[at], "rotations": rotations[at]})
        time.sleep(1 / 40)


def show(url):
    with hitgrid.Client(url) as client:
        world = client.world("arm")
        world.configure(persist=False)
        path = plan(world)
        viewer = subprocess.Popen([sys.executable, "-m", "hitgrid", "view", "arm", "--url", url])
        try:
            play(world, path)
        finally:
            viewer.terminate()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        if sys.argv[1:]:
            show(sys.argv[1])
        else:
            plan(hitgrid.World())
