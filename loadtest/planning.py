"""Times `check` on a robot arm among clutter, beside FCL, MuJoCo and coal, and over HTTP.

    python loadtest/planning.py                     # a generated arm
    python loadtest/planning.py FOLDER --only exact hulls

The folder has an STL for each link, and an arm.json with `links` (their names, from the base),
`joints` (each with `low`, `high` and an `origin`), `hand` (the last link's origin) and `self_pairs`
(the links to test against each other, by number). An origin is 16 numbers, column after column.
"""

import argparse
import os
import sys
from functools import partial
from itertools import repeat
from pathlib import Path

import arms
import numpy as np
from peers import planners
from servers import serving
from timing import Contender, race

import hitgrid
from hitgrid import jit

CORES = os.cpu_count() or 1
VOXEL = 0.01  # the octree's, and the diameter of the cloud's balls
ROUNDING = 0.001  # the share of sets on which engines with the same shapes may disagree
NEAR_MISSES = 0.03  # and with voxels in place of balls


def with_boxes(world):
    boxes = [
        hitgrid.Object(
            id=1000 + number,
            shape=hitgrid.Box(half_extents=half.tolist()),
            position=position.tolist(),
            rotation=rotation.as_quat().tolist(),
            static=True,
        )
        for number, (half, position, rotation) in enumerate(arms.clutter())
    ]
    world.update(upsert=boxes)
    return world


def depth_image(side=490, height=2.6):
    """The 240,100 points that a camera above the table sees, with a millimetre of noise."""
    across = np.linspace(-0.99, 0.99, side)
    rays = np.stack(np.meshgrid(across, across, -height), axis=-1).reshape(-1, 3)
    eyes = np.tile([0, 0, height], (len(rays), 1))
    points = with_boxes(hitgrid.World()).raycast(origins=eyes, directions=rays).points
    return points + np.random.default_rng(0).normal(0, 0.001, points.shape)


def checker(world, arm, volume="exact", *, distances=False):
    """Adds the arm. The call gives each set's least gap, or else whether it collides."""
    links = range(len(arm.meshes))
    for link, mesh in enumerate(arm.meshes):
        world.put_mesh(
            f"link{link}", vertices=np.array(mesh.vertices), triangles=np.array(mesh.faces)
        )
        ignored = [other for other in links[link + 1 :] if (link, other) not in arm.self_pairs]
        shape = hitgrid.Mesh(mesh=f"link{link}")
        world.update(upsert=[{"id": link, "shape": shape, "volume": volume, "ignore": ignored}])

    def step(sets):
        poses = {"positions": sets.positions, "rotations": sets.quaternions}
        checked = world.check(ids=list(links[1:]), **poses, distances=distances)
        return checked.distances if distances else checked.pairs[:, 0] >= 0

    return step


def compare(row, sets, ours, peer, set_up, allowed=ROUNDING):
    """Prints a row: hitgrid on every core and on one, and the peer, which uses one."""
    contenders = {
        threads: Contender(ours, repeat(sets), partial(jit.set_threads, threads))
        for threads in (1, CORES)
    }
    try:
        contenders[peer] = Contender(set_up(), repeat(sets))
    except ImportError as error:
        print(f"{row}: {peer} is left out: {error}", file=sys.stderr)
    timings = race(contenders, steps=1)
    mine, alone = timings[CORES], timings[1]
    if not np.array_equal(mine.answers, alone.answers):
        raise SystemExit(f"{row}: the answers depend on the thread count")
    line = (
        f"{row:10}{mine.milliseconds:8.1f} ms on {CORES} threads{alone.milliseconds:8.1f} ms on 1"
    )
    if theirs := timings.get(peer):
        differing = np.mean(~np.isclose(mine.answers, theirs.answers, rtol=0, atol=1e-4))
        if differing > allowed:
            raise SystemExit(f"{row}: hitgrid and {peer} disagree on {differing:.2%}")
        ratios = [theirs.milliseconds / each.milliseconds for each in (mine, alone)]
        line += (
            f"{theirs.milliseconds:9.1f} ms for {peer}: {ratios[0]:.2f} and {ratios[1]:.2f} times "
            f"as fast; {differing:.2%} differ"
        )
    print(line, flush=True)


def exact(arm, sets):
    ours = checker(with_boxes(hitgrid.World()), arm)
    compare("exact", sets, ours, "FCL", lambda: planners.Fcl(arm, arms.clutter()).collides)


def distances(arm, sets):
    ours = checker(with_boxes(hitgrid.World()), arm, distances=True)
    compare("distances", sets, ours, "FCL", lambda: planners.Fcl(arm, arms.clutter()).clearances)


def hulls(arm, sets):
    ours = checker(with_boxes(hitgrid.World()), arm, "hull")
    compare("hulls", sets, ours, "MuJoCo", partial(planners.mujoco_hulls, arm, arms.clutter()))


def cloud(arm, sets):
    world, points = hitgrid.World(), depth_image()
    world.put_mesh("scan", vertices=points, radius=VOXEL / 2)
    world.update(upsert=[{"id": 1000, "shape": hitgrid.Mesh(mesh="scan"), "static": True}])
    octree = partial(planners.coal_octree, arm, points, VOXEL)
    compare("cloud", sets, checker(world, arm), "coal", octree, NEAR_MISSES)


def http(arm, sets):
    with serving() as port, hitgrid.Client(f"http://127.0.0.1:{port}") as client:
        worlds = {"here": hitgrid.World(), "there": client.world("cell")}
        contenders = {
            name: Contender(checker(with_boxes(world), arm), repeat(sets))
            for name, world in worlds.items()
        }
        here, there = race(contenders, steps=20).values()
    if not np.array_equal(here.answers, there.answers):
        raise SystemExit("http: the server and the library disagree")
    print(
        f"{'http':10}{there.milliseconds:8.1f} ms by the client{here.milliseconds:8.1f} ms in "
        f"process: {there.milliseconds / here.milliseconds:.2f} times the cost"
    )


def main():
    rows = {row.__name__: row for row in (exact, distances, hulls, cloud, http)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--only", nargs="+", choices=rows, default=rows, help="the rows to run")
    parser.add_argument("--sets", type=int, default=10_000)
    options = parser.parse_args()
    arm = arms.read(options.folder) if options.folder else arms.generated()
    sets = arms.random_sets(arm, options.sets)
    for row in options.only:
        rows[row](arm, sets)


if __name__ == "__main__":
    main()
