"""The `walk` of an update."""

from hitgrid.schema.objects import Update
from hitgrid.schema.walking import Walked
from hitgrid.world.state.state import State


def walk(state: State, request: Update, within: str) -> Walked:
    """Move the walkers. `within` is the update's own path in the body."""
    raise NotImplementedError
