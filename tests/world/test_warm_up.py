"""In a process of its own, since other tests would load what the warm-up missed."""

import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parents[1]
SCRIPT = f"""
import sys
sys.path[:0] = {[str(TESTS), str(TESTS.with_name("service"))]}
from world.conftest import compiled_forms, warm_up
warm_up()
kernels = compiled_forms()
print(len(kernels), *(name for name, forms in kernels.items() if not forms))
"""


def test_the_warm_up_reaches_every_kernel():
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True)
    kernels, *missed = printed.split()
    assert (int(kernels) > 40, missed) == (True, [])
