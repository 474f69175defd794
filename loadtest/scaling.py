"""What a second thread gains a tick, and the share of a tick that no number of threads could gain.

That share is sampled: while one thread ticks, another keeps asking if it is in a parallel pass.
"""

import threading
from functools import partial
from itertools import islice

import numpy as np
from timing import Contender, race
from workloads import WORKLOADS

from hitgrid import jit
from hitgrid.jit.team import is_in_a_pass

BETWEEN_TICKS, TICKING, DONE = range(3)
MANY_CORES = 16


@jit.kernel
def _sample(phase, counts):
    while True:
        is_parallel = is_in_a_pass()  # an atomic load, so the phase too is read anew
        if phase[0] == DONE:
            return
        counts[int(is_parallel)] += phase[0] == TICKING


def serial_share(step, inputs) -> float:
    phase, counts = np.zeros(64, np.int64), np.zeros(64, np.int64)  # cache lines apart
    jit.set_threads(1)
    _sample(phase + DONE, counts)
    sampler = threading.Thread(target=_sample, args=(phase, counts))
    sampler.start()
    try:
        for given in inputs:
            phase[0] = TICKING
            step(given)
            phase[0] = BETWEEN_TICKS
    finally:
        phase[0] = DONE
        sampler.join()
    return counts[0] / counts.sum()


def report(name: str) -> None:
    workload = WORKLOADS[name]
    scene = workload.scene()
    contenders = {
        threads: Contender(
            workload.ours(scene), workload.inputs(scene), partial(jit.set_threads, threads)
        )
        for threads in (1, 2, 64)
    }
    one, two, many = (timing.milliseconds for timing in race(contenders, workload.steps).values())
    step, inputs, _ = contenders[1]
    serial = serial_share(step, islice(inputs, 2 * workload.steps))
    bound = 1 / (serial + (1 - serial) / MANY_CORES)
    figures = f"{one:7.2f} ms | {one / two:4.2f} | {one / many:4.2f} | {serial:5.1%} | {bound:4.1f}"
    print(f"| {name:<14} | {figures} |", flush=True)


if __name__ == "__main__":
    print(f"| workload | 1 thread | gain on 2 | on 64 | serial | bound on {MANY_CORES} cores |")
    for name in "swarm-10k", "swarm-100k", "swarm-1M", "shuffled-100k":
        report(name)
