"""Flagged lanes come first by other code on each kind of CPU. Each that can run here is tried."""

import os
import subprocess
import sys

import pytest
from llvmlite import binding

PROGRAM = """
import numba, numpy as np
from hitgrid import jit

@jit.inline
def compress(flags, values, out):
    jit.put_lanes(out, 0, jit.flagged_first(jit.lanes_at(flags, 0) != 0, jit.lanes_at(values, 0)))

run = numba.njit(lambda *given: compress(*given))
rng = np.random.default_rng(0)
for values in rng.integers(-2**62, 2**62, 8), rng.normal(size=8):
    for bits in range(256):
        run(flags := bits >> np.arange(8) & 1, values, out := np.empty_like(values))
        assert out[: flags.sum()].tolist() == values[flags == 1].tolist()
"""


@pytest.mark.parametrize("feature", [None, "avx2", "avx512f"])
def test_flagged_lanes_come_first_in_their_order(feature):
    if feature and not binding.get_host_cpu_features().get(feature):
        pytest.skip(f"this CPU has no {feature}")
    cpu = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": f"+{feature}" if feature else ""}
    subprocess.run([sys.executable, "-c", PROGRAM], env=os.environ | cpu, check=True)
