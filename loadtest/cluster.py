"""What a cluster costs and gains, with all of it on this machine: `python loadtest/cluster.py`."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

import bodies
import frames
import numpy as np
import ours
import scenes
from servers import Link, cpu_seconds, running

sys.path.append(str(Path(__file__).parents[1]))
from tests.cluster.rig import Cluster, running_postgres

SWARM = scenes.swarm(100_000)
ROOM, ROOMS, CALLERS, SECONDS = scenes.swarm(1000), 16, 8, 8

Server = tuple[int, Path]
"""Its port, and its folder in /proc."""


def _clicks(count: int) -> list[bytes]:
    size = [ours.VIEWPORT["width"], ours.VIEWPORT["height"]]
    return bodies.clicks(SWARM, np.random.default_rng(0).uniform(0, size, (count, 2)))


def pick_latency(alone: int, gateway: int) -> None:
    """One caller sends the same clicks to each, in turns."""
    links = [Link(alone), Link(gateway)]
    [path] = {link.create("swarm", ours.spawns(SWARM)) for link in links}
    milliseconds = [[], []]
    for _ in range(10):
        for link, taken in zip(links, milliseconds, strict=True):
            for click in _clicks(300):
                start = perf_counter()
                link.send("POST", f"{path}/pick", click)
                taken.append(1000 * (perf_counter() - start))
    direct, through = map(median, milliseconds)
    print(f"median pick: {direct:.2f} ms from one process, {through:.2f} ms through a gateway")
    print(f"a gateway adds {through - direct:.2f} ms")


def _cpu_seconds(server: Server, cluster: Cluster | None) -> np.ndarray:
    """Those of a server or gateway so far, and of its hosts."""
    hosts = [pid for node in cluster.nodes for pid in node.hosts()] if cluster else []
    return np.array(
        [cpu_seconds(server[1]), sum(cpu_seconds(Path(f"/proc/{pid}")) for pid in hosts)]
    )


def frame_costs(gateway: Server, cluster: Cluster) -> None:
    """One caller plays the game of frames.py, a `batch` at a time."""
    link = Link(gateway[0])
    batches, _ = frames.play(link, path := frames.open_room(link, "played", persist=False))
    link.send("DELETE", path)
    for persist in (False, True):
        before = _cpu_seconds(gateway, cluster)
        for _ in range(frames.ROUNDS):
            path = frames.open_room(link, "timed", persist=persist)
            for batch in batches:
                link.send("POST", f"{path}/batch", batch)
            link.send("DELETE", path)
        spent = _cpu_seconds(gateway, cluster) - before
        own, host = 1000 * spent / (frames.ROUNDS * len(batches))
        costs = f"gateway {own:.2f} ms, host {host:.2f} ms"
        print(f"CPU a frame, persist {persist}: {costs}, a share of {own / host:.2f}")


def tick_rate(server: Server, label: str, cluster: Cluster | None = None) -> None:
    """New stored rooms, in which everything moves, ticked as fast as they answer."""
    link, ticks = Link(port := server[0]), bodies.round_trip(ROOM, 16)
    names = [f"{label.replace(' ', '-')}-{number}" for number in range(ROOMS)]
    paths = [link.create(name, ours.spawns(ROOM), persist=True) for name in names]

    def call(caller: int) -> int:
        own, done = Link(port), 0
        for body in cycle(ticks):
            for path in paths[caller::CALLERS]:
                own.send("POST", f"{path}/tick", body)
                done += 1
            if perf_counter() > start + SECONDS:
                break
        return done

    before, start = _cpu_seconds(server, cluster), perf_counter()
    with ThreadPoolExecutor(CALLERS) as pool:
        total = sum(pool.map(call, range(CALLERS)))
    rate = total / (perf_counter() - start)
    own, host = 1000 * (_cpu_seconds(server, cluster) - before) / total
    print(f"ticks, {label}: {rate:,.0f}/s; CPU a tick: server {own:.2f} ms, host {host:.2f} ms")


def recovery(cluster: Cluster, port: int, victim: str) -> None:
    """From a kill to the first answered pick, for a world that has been ticking."""
    link, node = Link(port), cluster.nodes[-1]
    for number in range(1000):
        link.send("PUT", f"/v1/worlds/{(name := f'{victim}-{number}')}")
        if cluster.node_of(name) is node:
            break
    path, [click] = link.create(name, ours.spawns(SWARM), persist=True), _clicks(1)
    for body in islice(bodies.ticks(SWARM), 20):
        link.send("POST", f"{path}/tick", body)
    expected, [host] = link.send("POST", f"{path}/pick", click), node.hosts()
    start = perf_counter()
    node.kill() if victim == "node" else os.kill(host, signal.SIGKILL)
    answer = None
    while answer is None and perf_counter() < start + 300:
        sleep(0.05)
        with suppress(OSError):
            answer = link.send("POST", f"{path}/pick", click)
    assert answer == expected
    print(f"recovery of 100,000 objects from a killed {victim}: {perf_counter() - start:.1f} s")


def main() -> None:
    with (
        running_postgres() as postgres,
        Cluster(postgres.new_database(), os.environ) as cluster,
    ):
        cluster.add_node()
        gateway = cluster.enter_context(running(HITGRID_THREADS="1", **cluster.variables))
        with running(HITGRID_THREADS="1") as alone:
            pick_latency(alone[0], gateway[0])
            tick_rate(alone, "one process")
        frame_costs(gateway, cluster)
        tick_rate(gateway, "one host", cluster)
        cluster.add_node()
        cluster.wait_for_hosts(2)
        link = Link(gateway[0])
        sleep(1)  # for the gateway to hear of the second
        for number in range(ROOMS + 1):  # as many as the first has, so that the next are shared out
            link.send("PUT", f"/v1/worlds/ballast-{number}")
        tick_rate(gateway, "two hosts", cluster)
        for victim in ("actor", "node"):
            cluster.wait_for_hosts(2)
            recovery(cluster, gateway[0], victim)


if __name__ == "__main__":
    main()
