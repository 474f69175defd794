"""Times a clearance list and `distance` on a building, beside IfcOpenShell and python-fcl.

    python loadtest/distances.py                    # a generated building
    python loadtest/distances.py model.obj --ifc architecture.ifc electrical.ifc

The files are as for clashes.py. Reading them and building the trees are not timed, on any side.
"""

import argparse
from itertools import repeat
from pathlib import Path

import fcl
import numpy as np
from clashes import generated, ifc_tree, imported
from scipy.spatial.transform import Rotation
from timing import Contender, race

import hitgrid

PAIRS, CROWD = 200, 100_000


def clearance_lists(world, paths, margin):
    def ours(contacts):
        return len(world.collisions(margin=margin, contacts=contacts).pairs)

    contenders = {
        "hitgrid": Contender(ours, repeat(False)),
        "hitgrid, with contacts": Contender(ours, repeat(True)),
    }
    if paths:
        tree, parts, files = ifc_tree(paths)
        for name, check_all in ("first find", False), ("least gap", True):
            contenders[f"IfcOpenShell, {name}"] = Contender(
                lambda given: len(tree.clash_clearance_many(parts, parts, margin, given[0])),
                repeat((check_all, files)),
            )
    for name, (milliseconds, counts) in race(contenders, steps=2).items():
        print(f"{name:28}{milliseconds:8.1f} ms{counts[-1]:6} pairs")


def fcl_object(world, part):
    mesh, model = world.get_mesh(part.shape.mesh), fcl.BVHModel()
    model.beginModel(len(mesh.vertices), len(mesh.triangles))
    model.addSubModel(mesh.vertices, mesh.triangles)
    model.endModel()
    turn = Rotation.from_quat(part.rotation).as_matrix()
    return fcl.CollisionObject(model, fcl.Transform(turn, np.array(part.position)))


def two_parts(world):
    """FCL sees only surfaces, so the sums differ if one part is inside another."""
    theirs = {part.id: fcl_object(world, part) for part in world.objects(limit=1000).objects}
    rng, ids = np.random.default_rng(0), list(theirs)
    pairs = [[ids[row] for row in rng.choice(len(ids), 2, replace=False)] for _ in range(PAIRS)]
    measures = {
        "hitgrid": lambda a, b: world.distance(a=[a], b=[b]).distance,
        "python-fcl": lambda a, b: max(fcl.distance(theirs[a], theirs[b]), 0),
    }
    contenders = {
        name: Contender(lambda measure: sum(measure(*pair) for pair in pairs), repeat(measure))
        for name, measure in measures.items()
    }
    for name, (milliseconds, sums) in race(contenders, steps=3).items():
        print(f"{name:28}{1000 * milliseconds / PAIRS:8.1f} µs a pair, {sums[-1]:.6f} in all")


def long_lists():
    world, ids = hitgrid.World(), np.arange(2 * CROWD)
    places = np.random.default_rng(0).uniform(0, 1000, (len(ids), 3))
    world.update(spawn=[{"shape": hitgrid.Sphere(radius=0.01), "ids": ids, "positions": places}])
    lists = {
        "against as many": {"b": ids[CROWD:]},
        "against themselves": {"b": ids[:CROWD]},
        "against the rest": {},
    }
    contenders = {
        name: Contender(lambda b: world.distance(a=ids[:CROWD], **b), repeat(fields))
        for name, fields in lists.items()
    }
    for name, (milliseconds, _) in race(contenders, steps=1).items():
        print(f"{name:28}{milliseconds:8.1f} ms")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model", nargs="?", type=Path)
    parser.add_argument("--ifc", nargs="+", default=[], metavar="FILE")
    parser.add_argument("--margin", type=float, default=0.05)
    options = parser.parse_args()
    world = imported(options.model) if options.model else generated(Rotation.identity())
    print(f"Every pair within {options.margin}")
    clearance_lists(world, options.ifc, options.margin)
    print("\nThe distance of two parts")
    two_parts(world)
    print(f"\n{CROWD:,} spheres")
    long_lists()


if __name__ == "__main__":
    main()
