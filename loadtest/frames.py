"""A game's whole frame in one request, beside Rapier in process; and how many rooms that makes.

For Rapier, name a folder in which `npm install @dimforge/rapier3d-compat` has been run.
"""

import argparse
import asyncio
import json
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median
from time import monotonic

import arena
import msgspec
import numpy as np
from servers import Link, cpu_seconds, pack, running

SCENE = arena.scene()
PLAYERS = np.arange(len(SCENE["spawns"]))
MAP, BODY, HIT_BOX = 1, 2, 4
LEVEL, TERRAIN, FIRST_HIT_BOX = 100, 101, 1000
WARM_UP, ROUNDS = 100, 5
ZONES = {
    "shape": {"type": "box", "half_extents": [2, 2, 2]},
    "positions": np.array(arena.ZONES, float),
    "mask": BODY,
}


def open_room(link, name, *, persist):
    path, side = f"/v1/worlds/{name}", arena.SAMPLES
    land = {"heights": arena.heights().ravel(), "size": [side, side], "spacing": [1, 1]}
    link.send("PUT", path, pack({"persist": persist, "history": 8}))
    link.send("PUT", f"{path}/meshes/level", pack(SCENE["level"]))
    link.send("PUT", f"{path}/meshes/terrain", pack({"heightfield": land}))
    objects = [
        {"id": key, "shape": {"type": "mesh", "mesh": mesh}, "position": at, "static": True}
        for key, mesh, at in ((LEVEL, "level", [0, 0, 0]), (TERRAIN, "terrain", arena.TERRAIN_AT))
    ]
    for player, at in enumerate(SCENE["spawns"]):
        body = {"id": player, "shape": arena.CAPSULE, "position": at, "group": player}
        objects.append(body | {"layer": BODY, "mask": MAP})
        for part, (shape, offset) in enumerate(arena.HIT_BOXES):
            box = {"id": FIRST_HIT_BOX + 10 * player + part, "shape": shape, "position": offset}
            objects.append(box | {"parent": player, "group": player, "layer": HIT_BOX, "mask": 0})
    link.send("POST", f"{path}/update", pack({"upsert": objects}))
    return path


def column(packed, *row):
    return np.frombuffer(packed["data"], packed["dtype"]).reshape(-1, *row)


def shots(past, fired):
    """`past` has the positions after each tick so far. The frame's own tick is the next."""
    by, target, ago = np.transpose(fired)
    by, target, when = by.astype(int), target.astype(int), np.maximum(len(past) - ago, 1)
    rows = np.minimum([when // 1, when // 1 + 1], len(past) - 1).astype(int)
    early, late = (np.array([past[t][k] for t, k in zip(r, target, strict=True)]) for r in rows)
    origins = past[-1][by] + [0, 0.7, 0]
    chests = early + (late - early) * (when % 1)[:, None] + [0, 0.3, 0]
    rays = {"origins": origins, "directions": chests - origins, "max_distance": 200}
    return rays | {"mask": MAP | HIT_BOX, "exclude_group": by, "at_tick": when}


def play(link, path):
    """The body of each frame, and the mean counts after the warm-up."""
    past, fall, grounded = [np.array(SCENE["spawns"])], np.zeros(len(PLAYERS)), False
    bodies, counts = [], []
    for yaws, fired in zip(np.array(SCENE["yaws"]), SCENE["shots"], strict=True):
        fall = np.where(grounded, 0, fall) + arena.GRAVITY * arena.DT
        wishes = np.column_stack((arena.SPEED * np.sin(yaws), -fall, arena.SPEED * np.cos(yaws)))
        turns = np.column_stack((0 * yaws, np.sin(yaws / 2), 0 * yaws, np.cos(yaws / 2)))
        update = {
            "move": {"ids": PLAYERS, "rotations": turns},
            "walk": {"ids": PLAYERS, "translations": wishes * arena.DT} | arena.WALK,
        }
        tick = {"update": update, "report": "changes"}
        calls = [{"tick": tick}, {"overlap_many": ZONES}, {"raycast": shots(past, fired)}]
        bodies.append(pack({"calls": calls}))
        reply = msgspec.msgpack.decode(link.send("POST", f"{path}/batch", bodies[-1]))
        ticked, zones, rays = reply["results"]
        past.append(column(ticked["walked"]["positions"], 3))
        grounded, hits = column(ticked["walked"]["ground_ids"]) >= 0, column(rays["ids"])
        counts.append(((hits >= FIRST_HIT_BOX).sum(), len(column(zones["ids"])), grounded.sum()))
    means = np.mean(counts[WARM_UP:], axis=0).tolist()
    return bodies, dict(zip(("hits", "in_zones", "grounded"), means, strict=True))


def frame_milliseconds(link, process, bodies, *, persist):
    path = open_room(link, "timed", persist=persist)
    for frame, body in enumerate(bodies):
        if frame == WARM_UP:
            before = cpu_seconds(process)
        link.send("POST", f"{path}/batch", body)
    spent = cpu_seconds(process) - before
    link.send("DELETE", path)
    return 1000 * spent / (len(bodies) - WARM_UP)


def rapier(folder):
    with tempfile.NamedTemporaryFile("w", suffix=".json") as scene:
        json.dump(SCENE, scene)
        scene.flush()
        command = ["node", Path(__file__).resolve().parent / "peers/rapier.mjs", scene.name]
        return json.loads(
            subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
        )


def frames(port, process, bodies, counts, folder):
    times, peer = {"not stored": [], "stored": [], "Rapier": []}, None
    for _ in range(ROUNDS):
        for name in ("not stored", "stored"):
            persist = name == "stored"
            times[name].append(frame_milliseconds(Link(port), process, bodies, persist=persist))
        if folder:
            times["Rapier"].append((peer := rapier(folder)).pop("ms"))
    for name, each in times.items():
        if each:
            print(f"a frame, {name}: {median(each):.2f} ms ({min(each):.2f} to {max(each):.2f})")
    print(f"means of a frame: hitgrid {counts}, Rapier {peer}")


async def paced(port, path, bodies, start):
    """How long after its time each frame of one room was answered."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    head = f"POST {path}/batch HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/msgpack"
    head, delays = f"{head}\r\nAccept: application/msgpack\r\nContent-Length: ".encode(), []
    for frame, body in enumerate(bodies):
        await asyncio.sleep((due := start + frame * arena.DT) - monotonic())
        writer.write(b"%s%d\r\n\r\n%s" % (head, len(body), body))
        headers = await reader.readuntil(b"\r\n\r\n")
        assert headers.startswith(b"HTTP/1.1 200"), headers
        await reader.readexactly(int(headers.split(b"content-length:")[1].split()[0]))
        delays.append(monotonic() - due)
    writer.close()
    return delays[len(delays) // 4 :]


async def all_paced(port, paths, bodies):
    starts = monotonic() + 0.2 + np.arange(len(paths)) * arena.DT / len(paths)
    rooms = (paced(port, path, bodies, start) for path, start in zip(paths, starts, strict=True))
    return await asyncio.gather(*rooms)


def rooms(port, bodies, *, persist):
    """Adds rooms until over one frame in a hundred is answered after the next is due."""
    for count in range(4, 200, 2):
        link = Link(port)
        paths = [open_room(link, f"room{k}", persist=persist) for k in range(count)]
        late = np.quantile(asyncio.run(all_paced(port, paths, bodies[:120])), 0.99)
        print(f"{count} rooms at 30 Hz, persist {persist}: p99 {1000 * late:.1f} ms")
        link = Link(port)
        for path in paths:
            link.send("DELETE", path)
        if late > arena.DT:
            return


def memory(port, process, bodies):
    link, resident = Link(port), []
    for room in range(50):
        path = open_room(link, f"kept{room}", persist=True)
        for body in bodies[:20]:
            link.send("POST", f"{path}/batch", body)
        resident.append(int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE"))
    print(f"fifty rooms take {(resident[-1] - resident[0]) / 1e6:.0f} MB more than one")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rapier", metavar="FOLDER")
    parser.add_argument("--only", choices=["frames", "rooms", "memory"])
    options = parser.parse_args()
    with running() as (port, process):
        link = Link(port)
        bodies, counts = play(link, path := open_room(link, "played", persist=False))
        link.send("DELETE", path)
        if options.only in (None, "memory"):
            memory(port, process, bodies)
        if options.only in (None, "frames"):
            frames(port, process, bodies, counts, options.rapier)
        if options.only in (None, "rooms"):
            rooms(port, bodies, persist=False)
            rooms(port, bodies, persist=True)


if __name__ == "__main__":
    main()
