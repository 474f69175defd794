"""In a process of its own, since other tests would load what the warm-up missed."""

import subprocess
import sys
from pathlib import Path

from numba import types

from .conftest import compiled_forms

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


def is_named(kind):
    is_tuple = isinstance(kind, types.BaseTuple)
    return isinstance(kind, types.BaseNamedTuple) or (is_tuple and any(map(is_named, kind)))


def test_no_kernel_returns_a_named_tuple():
    """Building one runs Python, and a signal that is handled there crashes the process."""
    results = {
        name: [form.return_type for form in forms] for name, forms in compiled_forms().items()
    }
    assert any(isinstance(kind, types.BaseTuple) for kinds in results.values() for kind in kinds)
    assert [name for name, kinds in results.items() if any(map(is_named, kinds))] == []
