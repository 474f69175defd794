"""`hitgrid serve`."""

from typing import Any

from hitgrid.cli.settings import Settings, load, load_limits, with_flags
from hitgrid.hosting.capacity import Capacity
from hitgrid.limits import Limits


@with_flags(Settings, Limits, Capacity)
def serve(**flags: Any) -> None:
    """Serve worlds over HTTP. Every option is also a variable, such as HITGRID_PORT."""
    settings = load(Settings, **flags)
    limits, capacity = load_limits(Limits, **flags), load_limits(Capacity, **flags)

    from hitgrid.cli.server import run  # noqa: PLC0415 - `--help` should not wait for numba

    run(settings, limits, capacity)
