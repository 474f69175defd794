"""Time hitgrid beside its peers on the same inputs, and check that their answers agree."""

import argparse
import os
from collections.abc import Callable, Iterator
from itertools import islice
from statistics import fmean
from time import perf_counter
from typing import Any

from contenders import Step
from workloads import WORKLOADS, Workload

from hitgrid import jit

WARM_UP = 3  # steps that compile kernels and build indexes: checked, but not timed
ROW = "{:<20} {:>7} {:>12}   {:<10} {:>10} {:>8}"


def measure(
    workload: Workload, contender: Callable[[Any], Step], steps: int
) -> tuple[float, list[Any]]:
    """The mean milliseconds of a step, and every answer. Making the inputs is not timed."""
    scene = workload.scene()
    step = contender(scene)
    seconds, answers = [], []
    for given in islice(workload.inputs(scene), WARM_UP + steps):
        start = perf_counter()
        answer = step(given)
        seconds.append(perf_counter() - start)
        answers.append(answer)
    return 1000 * fmean(seconds[WARM_UP:]), answers


def compare(name: str, thread_counts: list[int], steps: int | None) -> Iterator[str]:
    """A row for each thread count and peer. A wrong answer ends the run."""
    workload = WORKLOADS[name]
    steps = steps or workload.steps
    peers = {peer: measure(workload, setup, steps) for peer, setup in workload.peers.items()}
    for threads in thread_counts:
        jit.set_threads(threads)
        ours, answers = measure(workload, workload.ours, steps)
        for peer, (theirs, expected) in peers.items():
            if not all(map(workload.agree, answers, expected)):
                raise SystemExit(f"{name}: hitgrid and {peer} disagree")
            ratio = f"{theirs / ours:.1f}x"
            yield ROW.format(name, threads, f"{ours:.3f}", peer, f"{theirs:.3f}", ratio)


def main() -> None:
    """Run the workloads that the command line names, or all."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--threads", nargs="+", type=int, default=sorted({1, os.cpu_count() or 1}))
    parser.add_argument("--steps", type=int, help="timed steps, in place of each workload's own")
    options = parser.parse_args()
    print(ROW.format("workload", "threads", "hitgrid ms", "peer", "peer ms", "ratio"))
    for name in options.only:
        for row in compare(name, options.threads, options.steps):
            print(row, flush=True)


if __name__ == "__main__":
    main()
