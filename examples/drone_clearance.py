"""Checks a fleet's flight plan: who comes too close to another drone or to a mast, and when.

python examples/drone_clearance.py
"""

import sys

import numpy as np

import hitgrid

CLEARANCE = 1.0  # metres of air that each drone needs around it
DRONE_RADIUS = 0.25
MAST = hitgrid.Object(
    id="mast",
    shape=hitgrid.Cylinder(radius=0.5, half_height=40),
    position=[-55, 40, 17],
    static=True,
)


def flight_plan(drones=400, seconds=10):
    """Each drone's place at each second: a grid that takes off, and spreads as it climbs."""
    number, side = np.arange(drones), round(drones**0.5)
    grid = np.column_stack([4 * (number % side) - 40, np.full(drones, 2), 4 * (number // side) + 9])
    sky = grid * [1.5, 1, 1] + [0, 30, 0]
    sky[:, 1] += 0.5 * (number // side)
    sky[[57, 58]] = sky[[58, 57]]  # a slip in the plan: two drones have each other's places
    return np.linspace(grid, sky, seconds + 1)


def breaches(plan):
    """The first moment at which each pair is within the clearance, earliest first.

    The drones are swept from one waypoint to the next, so nothing between two is missed.
    """
    world, ids = hitgrid.World(margin=CLEARANCE), np.arange(plan.shape[1])
    fleet = hitgrid.Spawn(
        shape=hitgrid.Sphere(radius=DRONE_RADIUS), ids=ids, positions=plan[0], fast=True
    )
    world.update(upsert=[MAST], spawn=[fleet])
    found = {}
    for second, places in enumerate(plan):
        ticked = world.tick(update={"move": {"ids": ids, "positions": places}}, contacts=True)
        shares = np.nan_to_num(ticked.contacts.times)  # a pair that did not move has no time
        for pair, share in zip(ticked.pairs.tolist(), shares.tolist(), strict=True):
            found.setdefault(tuple(pair), max(0, second - 1 + share))
    return dict(sorted(found.items(), key=lambda breach: breach[1]))


if __name__ == "__main__":
    too_close = breaches(flight_plan())
    for (drone, other), moment in too_close.items():
        print(f"{moment:5.2f} s: drone {drone} is within {CLEARANCE:g} m of {other}")
    sys.exit(1 if too_close else 0)
