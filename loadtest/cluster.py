"""What a cluster costs and gains, with all of it on this machine: `python loadtest/cluster.py`."""

import os
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

import bodies
import numpy as np
import ours
import scenes
from servers import Link, serving

sys.path.append(str(Path(__file__).parents[1]))
from tests.cluster.rig import Cluster, running_postgres

SWARM = scenes.swarm(100_000)
ROOM, ROOMS, CALLERS, SECONDS = scenes.swarm(1000), 16, 8, 8
_JIFFIES = os.sysconf("SC_CLK_TCK")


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


def _cpu_seconds(gateway: int, hosts: list[int]) -> np.ndarray:
    """Those of a gateway so far, and of its hosts."""
    page = Link(gateway).send("GET", "/metrics")
    own = float(re.search(rb"\nprocess_cpu_seconds_total (.*)", page)[1])
    stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in hosts]
    return np.array([own, sum(int(each[11]) + int(each[12]) for each in stats) / _JIFFIES])


def tick_rate(port: int, label: str, cluster: Cluster | None = None) -> None:
    """New stored rooms, in which everything moves, ticked as fast as they answer."""
    link, ticks = Link(port), bodies.round_trip(ROOM, 16)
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

    hosts = [pid for node in cluster.nodes for pid in node.hosts()] if cluster else []
    before, start = _cpu_seconds(port, hosts), perf_counter()
    with ThreadPoolExecutor(CALLERS) as pool:
        total = sum(pool.map(call, range(CALLERS)))
    rate = total / (perf_counter() - start)
    server, host = 1000 * (_cpu_seconds(port, hosts) - before) / total
    print(f"ticks, {label}: {rate:,.0f}/s; CPU a tick: server {server:.2f} ms, host {host:.2f} ms")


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
        gateway = cluster.enter_context(serving(HITGRID_THREADS="1", **cluster.variables))
        with serving(HITGRID_THREADS="1") as alone:
            pick_latency(alone, gateway)
            tick_rate(alone, "one process")
        tick_rate(gateway, "one host", cluster)
        cluster.add_node()
        cluster.wait_for_hosts(2)
        link = Link(gateway)
        sleep(1)  # for the gateway to hear of the second
        for number in range(ROOMS + 1):  # as many as the first has, so that the next are shared out
            link.send("PUT", f"/v1/worlds/ballast-{number}")
        tick_rate(gateway, "two hosts", cluster)
        for victim in ("actor", "node"):
            cluster.wait_for_hosts(2)
            recovery(cluster, gateway, victim)


if __name__ == "__main__":
    main()
