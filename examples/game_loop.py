"""A game server's loop, with bullets that cannot tunnel and shots judged as the player saw them.

python examples/game_loop.py [URL]
"""

import os
import secrets
import sys

import numpy as np

import hitgrid

TICK_SECONDS = 1 / 20
LAG_TICKS = 4  # the sniper sees the world 200 ms late
PLAYER = hitgrid.Capsule(radius=0.4, half_height=0.5)
BULLET_SPEED = 400  # 20 m a tick, at a wall 10 cm thick
PLACES = {"gunner": [0, 1, 0], "camper": [0, 1, 50], "hider": [-10, 1, 50], "sniper": [20, 1, 0]}
RUNNER_START, RUNNER_SPEED = [14, 1, 30], 6


def set_up(world):
    """Four players who stand, one who runs, and a wall in front of the hider."""
    world.configure(history=20, persist=False)
    players = [
        hitgrid.Object(id=name, shape=PLAYER, position=place, group=group)
        for group, (name, place) in enumerate(PLACES.items())
    ]
    runner = hitgrid.Object(
        id="runner", shape=PLAYER, position=RUNNER_START, velocity=[RUNNER_SPEED, 0, 0]
    )
    slab = hitgrid.Box(half_extents=[2, 2, 0.05])
    wall = hitgrid.Object(id="wall", shape=slab, position=[-9, 1, 45], static=True)
    world.tick(update={"upsert": [*players, runner, wall]})


def bullet(number, shooter, target):
    """Bullets have integer ids. One shares its shooter's group, and so never hits them."""
    start = np.array(PLACES[shooter])
    aim = PLACES[target] - start
    return hitgrid.Object(
        id=number,
        shape=hitgrid.Sphere(radius=0.01),
        position=start,
        velocity=aim * BULLET_SPEED / np.linalg.norm(aim),
        fast=True,
        group=list(PLACES).index(shooter),
    )


def first_hits(ticked):
    """What each bullet met first. A tick lists all that it crossed, with the time of each."""
    hits = {}
    for row in np.argsort(ticked.contacts.times):
        first, second = ticked.began[row].tolist()  # integers sort first
        if isinstance(first, int) and isinstance(second, str):
            hits.setdefault(first, second)
    return hits


def snipe(world, seen_tick):
    """Fire at where the runner was drawn, and judge that both now and as it was seen."""
    seen = np.add(RUNNER_START, [RUNNER_SPEED * TICK_SECONDS * (seen_tick - 1), 0, 0])
    shot = {"origins": [PLACES["sniper"]], "directions": [seen - PLACES["sniper"]]}
    for judged, at_tick in (("now", None), (f"at tick {seen_tick}", seen_tick)):
        hits = world.raycast(**shot, exclude=["sniper"], at_tick=at_tick)
        print(f"the sniper's shot, judged {judged}, hits {hits.ids[0] or 'nothing'}")


def play(world):
    """A real server would wait for its clock between ticks."""
    set_up(world)
    fired = {2: [bullet(1, "gunner", "camper")], 3: [bullet(2, "gunner", "hider")]}
    hits = {}
    for tick in range(2, 13):
        update = {"remove": list(hits), "upsert": fired.get(tick, [])}
        hits = first_hits(
            world.tick(update=update, dt=TICK_SECONDS, contacts=True, report="changes")
        )
        for number, victim in hits.items():
            print(f"tick {tick}: bullet {number} hits {victim}")
    snipe(world, tick - LAG_TICKS)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        name = f"game-{secrets.token_hex(4)}"
        with hitgrid.Client(sys.argv[1], key=os.environ.get("HITGRID_API_KEY")) as client:
            play(client.world(name))
            client.delete_world(name)
    else:
        play(hitgrid.World())
