"""Load tests over loopback. Each is bounded in time. `picks` needs wrk on the PATH."""

import argparse
import csv
import json
import multiprocessing
import shutil
import subprocess
import sys
import tempfile
from itertools import cycle
from pathlib import Path
from statistics import fmean
from time import monotonic, perf_counter, sleep

import bodies
import numpy as np
import ours
import scenes
from servers import STOCK, Link, cpu_seconds, running, serving
from timing import Contender, race

HERE = Path(__file__).parent
SWARM = scenes.swarm(100_000)
VIEW = bodies.view_of(SWARM)
WRK_SECONDS = 2


def _wrk(port: int, process: Path, path: str) -> list[float]:
    """The rate, two waits, the errors, and the server's processor time for a request."""
    body = json.dumps(VIEW)[:-1] + ', "mouse": {"x": %d, "y": %d}}'
    command = [
        "wrk",
        "-t1",
        "-c16",
        f"-d{WRK_SECONDS}s",
        f"-s{HERE / 'clicks.lua'}",
        f"http://127.0.0.1:{port}{path}",
    ]
    before = cpu_seconds(process)
    output = subprocess.run([*command, "--", body], capture_output=True, text=True, check=True)
    figures = list(map(float, output.stdout.splitlines()[-1].split()))
    return [*figures, 1e6 * (cpu_seconds(process) - before) / (figures[0] * WRK_SECONDS)]


def picks() -> None:
    """The peak rate of picks among 100,000 objects, beside a route that does nothing."""
    if not shutil.which("wrk"):
        print("picks: left out, as wrk is not installed")
        return
    with running() as server, running(STOCK) as stock:
        path = Link(server[0]).create("swarm", ours.spawns(SWARM))
        runs = [(_wrk(*server, f"{path}/pick"), _wrk(*stock, "/pick")) for _ in range(10)]
    own, other = np.mean(runs, axis=0)
    for name, (rate, p50, p99, errors, cpu) in (("hitgrid", own), ("stock", other)):
        waits = f"p50 {p50:.2f} ms, p99 {p99:.2f} ms"
        print(f"picks, {name}: {rate:,.0f}/s, {waits}, {errors:g} errors, CPU {cpu:.0f} µs")
    print(f"picks: {own[0] / other[0]:.2f} times the stock route, {other[4] / own[4]:.2f} by CPU")


def big_ticks() -> None:
    """A tick of 100,000 movers, beside the same in process and an echo of the same bytes."""
    with serving() as port, serving(STOCK) as stock:

        def posting(port: int, path: str) -> Contender:
            links = []  # a new one each round, as a server hangs up on one that idles
            return Contender(
                lambda body: links[-1].send("POST", path, body),
                bodies.ticks(SWARM),
                lambda: links.append(Link(port)),
            )

        contenders = {"in process": Contender(ours.ticks(SWARM), scenes.walk(SWARM.centres))}
        contenders["echo"] = posting(stock, "/echo")
        for persist in (False, True):
            path = Link(port).create(f"w{persist}", ours.spawns(SWARM), persist=persist)
            contenders[f"persist {persist}".lower()] = posting(port, f"{path}/tick")
        timings = race(contenders, 40)
    print("big ticks:", ", ".join(f"{name} {ms:.1f} ms" for name, (ms, _) in timings.items()))
    stored, unstored = (timings[f"persist {each}"].milliseconds for each in ("true", "false"))
    print(f"big ticks: stored, {stored / unstored:.2f} times as long")


def _run_rooms(count: int) -> dict[str, dict]:
    with serving() as port, tempfile.TemporaryDirectory() as folder:
        flags = f"--headless -u{count} -r100 -t18s --host=http://127.0.0.1:{port}"
        command = [sys.executable, "-m", "locust", *flags.split(), f"--csv={folder}/run"]
        subprocess.run([*command, "-f", HERE / "locustfile.py"], capture_output=True, check=False)
        with Path(folder, "run_stats.csv").open() as file:
            return {row["Name"]: row for row in csv.DictReader(file)}


def rooms() -> None:
    """More and more rooms of 200 movers, until they no longer get their ten ticks a second."""
    for count in range(100, 501, 50):
        stats = _run_rooms(count)
        rate, errors = (
            float(stats["/tick"]["Requests/s"]),
            int(stats["Aggregated"]["Failure Count"]),
        )
        waits = (
            f"{name} p50 {stats[name]['50%']} p99 {stats[name]['99%']} ms"
            for name in ("/tick", "/pick")
        )
        print(
            f"{count} rooms: {rate:,.0f} ticks/s, {', '.join(waits)}, {errors} errors", flush=True
        )
        if errors or rate < 0.95 * 10 * count:
            break


def _tick_a_million(port: int, started, stop) -> None:
    scene, link = scenes.swarm(1_000_000), Link(port)
    path, ticks = link.create("million", ours.spawns(scene)), bodies.round_trip(scene, 6)
    deadline = monotonic() + 120
    for turn, body in enumerate(cycle(ticks)):
        link.send("POST", f"{path}/tick", body)
        if turn == 3:
            started.set()
        if stop.is_set() or monotonic() > deadline:
            return


def _pick_waits(link: Link, path: str) -> list[float]:
    waits, rng = [], np.random.default_rng(0)
    for body in bodies.clicks(SWARM, rng.uniform(0, 1080, (3000, 2))):
        start = perf_counter()
        link.send("POST", f"{path}/pick", body)
        waits.append(1000 * (perf_counter() - start))
        sleep(0.002)
    return [fmean(waits[20:]), *np.percentile(waits[20:], (50, 99))]


def isolation() -> None:
    """Picks in one world while another ticks a million objects on one kernel thread."""
    started, stop = multiprocessing.Event(), multiprocessing.Event()
    with serving(HITGRID_THREADS="1") as port:
        path = (link := Link(port)).create("swarm", ours.spawns(SWARM))
        idle = _pick_waits(link, path)
        (
            ticker := multiprocessing.Process(target=_tick_a_million, args=(port, started, stop))
        ).start()
        started.wait(120)
        busy = _pick_waits(Link(port), path)
        stop.set()
        ticker.join()
    for name, (mean, p50, p99) in (("idle", idle), ("busy", busy)):
        print(f"isolation, {name}: mean {mean:.2f} ms, p50 {p50:.2f} ms, p99 {p99:.2f} ms")


def starts() -> None:
    """From launch until ready: with an empty cache of kernels, then with that cache."""
    with tempfile.TemporaryDirectory() as cache:
        for name in ("first", "cached", "cached"):
            start = perf_counter()
            with serving(HITGRID_CACHE_DIR=cache):
                print(f"{name} start: {perf_counter() - start:.1f} s", flush=True)


if __name__ == "__main__":
    tests = {test.__name__: test for test in (picks, big_ticks, rooms, isolation, starts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=tests, default=list(tests))
    for name in parser.parse_args().only:
        tests[name]()
