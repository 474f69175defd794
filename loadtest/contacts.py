"""What a contact with a mesh costs, and how many are exact."""

from time import process_time

import numpy as np

import hitgrid

COUNT = 300
SHAPES = {
    "capsule": {"shape": {"type": "capsule", "radius": 0.35, "half_height": 0.55}},
    "box": {"shape": {"type": "box", "half_extents": [0.5, 0.5, 0.5]}},
    "mesh of a box": {"shape": {"type": "mesh", "mesh": "crate"}},
}


def hills(spacing):
    side = round(16 / spacing) + 1
    x, z = np.indices((side, side)) * spacing
    heights = 0.3 * np.sin(2 * x) * np.cos(3 * z)
    return {"heights": heights.ravel(), "size": (side, side), "spacing": (spacing,) * 2, "base": -9}


def timed(world):
    """The contacts, and the microseconds of processor time that each took."""
    world.collisions(contacts=True)
    start = process_time()
    found = world.collisions(contacts=True)
    return found, 1e6 * (process_time() - start) / len(found.pairs)


def main():
    for spacing in (1.0, 0.1):
        for name, fields in SHAPES.items():
            world, rng, ids = hitgrid.World(), np.random.default_rng(0), np.arange(COUNT) + 1
            world.put_mesh("land", heightfield=hills(spacing))
            world.put_mesh(
                "crate", heightfield=hills(16) | {"spacing": (1, 1), "heights": [1] * 4, "base": 0}
            )
            positions = rng.uniform([2, 0, 2], [14, 0, 14], (COUNT, 3))
            poses = {"positions": positions, "rotations": rng.normal(size=(COUNT, 4))}
            world.update(
                upsert=[{"id": 0, "shape": {"type": "mesh", "mesh": "land"}}],
                spawn=[fields | poses | {"ids": ids, "group": 1}],
            )
            deep, deep_cost = timed(world)
            pushes = deep.contacts.normals * deep.contacts.depths[:, None]
            positions[deep.pairs[:, 1] - 1] += pushes - [0, 0.02, 0]
            world.update(move={"ids": ids, "positions": positions})
            shallow, cost = timed(world)
            print(
                f"{name}, on triangles of {spacing}: "
                f"sunk by 0.02, {cost:.0f} µs and {shallow.contacts.exact.mean():.0%} exact; "
                f"half buried, {deep_cost:.0f} µs and {deep.contacts.exact.mean():.0%}"
            )


if __name__ == "__main__":
    main()
