"""Times `collisions(tolerance=...)` on a building, and IfcOpenShell's clash detection beside it.

    python loadtest/clashes.py                      # a generated building
    python loadtest/clashes.py model.obj --ifc architecture.ifc electrical.ifc

The IFC files should hold the same parts as the model, and need `pip install "ifcopenshell>=0.9"`.
Reading the files and building the trees are not timed, on either side.
"""

import argparse
from itertools import product, repeat
from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation
from timing import Contender, race

import hitgrid

ROOMS, STOREYS, ROOM, HEIGHT, WALL = 4, 3, 4.0, 3.0, 0.2


def _convex(points):
    return points, ConvexHull(points).simplices


def _block(low, high):
    return _convex(np.array(list(product(*zip(low, high, strict=True))), float))


def _pipe(y, z):
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    ring = np.column_stack((np.cos(angles), np.sin(angles))) * 0.03 + (y, z)
    return _convex(np.array([(x, *point) for x in (-1, ROOMS * ROOM + 1) for point in ring]))


def _parts():
    """Each is a list of shells. Walls stand on slabs and doors fit; pipes and sockets clash."""
    for z in np.arange(STOREYS) * HEIGHT:
        top = z + HEIGHT - WALL
        yield [_block((0, 0, z - WALL), (ROOMS * ROOM, ROOMS * ROOM, z))]
        for y in np.arange(ROOMS) * ROOM:
            yield [_pipe(y + 1, top - 0.3)]
            for x in np.arange(ROOMS) * ROOM:
                yield [_block((x, y, z), (x + WALL, y + ROOM, top))]
                yield [
                    _block((x + WALL, y, z), (x + 1, y + WALL, top)),
                    _block((x + 1, y, z + 2), (x + 2, y + WALL, top)),
                    _block((x + 2, y, z), (x + ROOM, y + WALL, top)),
                ]
                yield [_block((x + 1, y + 0.05, z), (x + 2, y + 0.1, z + 2))]
                yield [_block((x + 0.17, y + 2, z + 0.3), (x + 0.21, y + 2.1, z + 0.4))]


def generated(turn):
    """The building, with the turn applied to its vertices, as an exporter would."""
    world = hitgrid.World()
    for number, shells in enumerate(_parts()):
        starts = np.cumsum([0] + [len(points) for points, _ in shells])
        vertices = turn.apply(np.vstack([points for points, _ in shells]))
        triangles = np.vstack([faces + at for (_, faces), at in zip(shells, starts, strict=False)])
        world.put_mesh(f"part{number}", vertices=vertices, triangles=triangles, weld=True)
        world.update(upsert=[{"id": number, "shape": {"type": "mesh", "mesh": f"part{number}"}}])
    return world


def imported(path):
    world = hitgrid.World()
    world.import_file(path.read_bytes(), weld=True)
    return world


def ours(world, tolerance):
    return Contender(lambda _: len(world.collisions(tolerance=tolerance).pairs), repeat(None))


def ifc_tree(paths):
    """The tree, its parts, and their files, without which the parts are not valid."""
    import ifcopenshell.geom

    tree = ifcopenshell.geom.tree(backend="opencascade.trianglebvh")
    files, parts = list(map(ifcopenshell.open, paths)), []
    for file in files:
        voids = ["IfcOpeningElement", "IfcSpace"]
        for shape in ifcopenshell.geom.iterator(ifcopenshell.geom.settings(), file, exclude=voids):
            tree.add_element(shape)
            parts.append(file.by_id(shape.id))
    return tree, parts, files


def ifcopenshell(paths, tolerance):
    tree, parts, files = ifc_tree(paths)
    return Contender(
        lambda _: len(tree.clash_intersection_many(parts, parts, tolerance)), repeat(files)
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model", nargs="?", type=Path)
    parser.add_argument("--ifc", nargs="+", default=[], metavar="FILE")
    parser.add_argument("--tolerance", type=float, default=0.004)
    options = parser.parse_args()
    if options.model:
        worlds = {"hitgrid": imported(options.model)}
    else:
        turns = {"upright": Rotation.identity(), "turned": Rotation.from_rotvec([0.3, 0.5, 0.7])}
        worlds = {f"hitgrid, {name}": generated(turn) for name, turn in turns.items()}
    contenders = {name: ours(world, options.tolerance) for name, world in worlds.items()}
    if options.ifc:
        contenders["IfcOpenShell"] = ifcopenshell(options.ifc, options.tolerance)
    for name, (milliseconds, counts) in race(contenders, steps=3).items():
        print(f"{name:20}{milliseconds:8.1f} ms{counts[-1]:6} clashes")


if __name__ == "__main__":
    main()
