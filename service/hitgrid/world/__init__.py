"""One world in memory: its objects, and every operation on them. No I/O happens here."""

from hitgrid.world.engine import Engine, Write
from hitgrid.world.warmup import warm_up
from hitgrid.world.world import World

__all__ = ["Engine", "World", "Write", "warm_up"]
