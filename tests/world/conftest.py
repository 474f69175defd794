"""No request may have to wait for the compiler, and even small worlds have grids."""

import sys

import pytest

from hitgrid.world import warm_up
from hitgrid.world.state.state import State


def compiled_forms():
    """The signatures that each kernel has been compiled for."""
    return {
        f"{name}.{kernel.__name__}": set(kernel.nopython_signatures)
        for name, module in list(sys.modules.items())
        if name.startswith("hitgrid.")
        for kernel in vars(module).values()
        if hasattr(kernel, "signatures")
        and kernel.__module__ == name
        and not kernel.targetoptions.get("no_cpython_wrapper")
    }


@pytest.fixture(scope="package", autouse=True)
def _nothing_compiles_after_the_warm_up():
    warm_up()
    warm = compiled_forms()
    yield
    assert [name for name, forms in compiled_forms().items() if forms != warm[name]] == []


@pytest.fixture(autouse=True)
def _grids_at_every_size(monkeypatch):
    """The oracle is too slow for large worlds. A `Twin` also keeps one that is left small."""
    monkeypatch.setattr(State, "most_slots_if_small", 0)
