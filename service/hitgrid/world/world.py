"""The library's face of a world."""

from typing import Any

from hitgrid.limits import Limits
from hitgrid.schema.fields import Model
from hitgrid.schema.methods import Methods
from hitgrid.schema.operations import Operation, Reply
from hitgrid.schema.requests import Settings
from hitgrid.world.engine import Engine
from hitgrid.world.settings import configure


class World(Methods):
    """Objects to pick, query and collide, in memory. It is safe to share between threads.

    Further keywords are its settings, as `configure` takes them.
    """

    def __init__(
        self, name: str = "world", *, limits: Limits | None = None, **settings: Any
    ) -> None:
        self._engine = Engine(name, limits or Limits())
        configure(self._engine.state, Settings.parse(settings))

    def _perform(self, operation: Operation[Reply], request: Model) -> Reply:
        return self._engine.perform(operation, request)
