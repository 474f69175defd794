"""Time hitgrid beside its peers on the same inputs, and check that their answers agree."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from timing import Contender, race
from workloads import WORKLOADS

from hitgrid import jit

CORES = os.cpu_count() or 1
ROUNDING = 0.01  # peers in single precision get a few answers wrong
ROW = "| {:<14} | {:<14} | {:>9} | {:>10} | {:>6} | {:>10} | {:>6} | {:>7} |"


def compare(name: str) -> Iterator[dict]:
    """A row for each peer. A wrong answer ends the run."""
    workload = WORKLOADS[name]
    scene, contenders = workload.scene(), {}
    for threads in {CORES, 1}:
        prepare = partial(jit.set_threads, threads)
        contenders[threads] = Contender(workload.ours(scene), workload.inputs(scene), prepare)
    for peer, set_up in workload.peers.items():
        try:
            contenders[peer] = Contender(set_up(scene), workload.inputs(scene))
        except ImportError as error:
            print(f"{name}: {peer} is left out: {error}", file=sys.stderr)
    timings = race(contenders, workload.steps)
    mine, alone = timings[CORES], timings[1]
    if any(map(workload.differing, mine.answers, alone.answers)):
        raise SystemExit(f"{name}: the answers depend on the thread count")
    for peer in filter(timings.__contains__, workload.peers):
        differing = max(map(workload.differing, mine.answers, timings[peer].answers))
        if differing > ROUNDING:
            raise SystemExit(f"{name}: hitgrid and {peer} disagree on {differing:.1%}")
        times = {"peer": timings[peer], "all": mine, "one": alone}
        row = {"workload": name, "name": peer, "differing": float(differing)}
        yield row | {key: timing.milliseconds for key, timing in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--save", type=Path, help="also write the rows as JSON, for chart.py")
    parser.add_argument("--model", type=Path, help="a building's file, for lidar to scan")
    options, rows = parser.parse_args(), []
    scan = WORKLOADS["lidar"]
    WORKLOADS["lidar"] = replace(scan, scene=partial(scan.scene, options.model))
    print(
        ROW.format(
            "workload",
            "peer",
            "peer ms",
            f"{CORES} threads",
            "ratio",
            "1 thread",
            "ratio",
            "differ",
        )
    )
    for name in options.only:
        for row in compare(name):
            figures = [f"{row['peer']:.2f}"]
            for key in ("all", "one"):
                figures += f"{row[key]:.2f}", f"{row['peer'] / row[key]:.1f}"
            print(ROW.format(name, row["name"], *figures, f"{row['differing']:.3%}"), flush=True)
            rows.append(row)
    if options.save:
        options.save.write_text(json.dumps(rows))


if __name__ == "__main__":
    main()
