"""The library's face of a world."""

import logging
from collections import deque
from collections.abc import Callable
from typing import Any

from hitgrid.limits import Limits
from hitgrid.schema.events import Event, PickEvent, TickEvent
from hitgrid.schema.fields import Model
from hitgrid.schema.methods import Methods
from hitgrid.schema.operations import Operation, Reply
from hitgrid.schema.requests import Settings
from hitgrid.world.engine import Engine
from hitgrid.world.settings import configure

_log = logging.getLogger("hitgrid")


class World(Methods):
    """Objects to pick, query and collide, in memory. It is safe to share between threads.

    Further keywords are its settings, as `configure` takes them.
    """

    def __init__(
        self, name: str = "world", *, limits: Limits | None = None, **settings: Any
    ) -> None:
        self._engine = Engine(name, limits or Limits())
        configure(self._engine.state, Settings.parse(settings))
        self._callbacks: dict[object, tuple[type[Event], Callable[[Any], object]]] = {}
        self._unheard: deque[Event] = deque()  # guarded by the engine's lock

    def on_pick(self, callback: Callable[[PickEvent], object]) -> Callable[[], object]:
        """Call back when a pick with `notify=True` hits. Returns a function that ends this."""
        return self._subscribe(PickEvent, callback)

    def on_tick(self, callback: Callable[[TickEvent], object]) -> Callable[[], object]:
        """Call back after each tick. Returns a function that ends this."""
        return self._subscribe(TickEvent, callback)

    def _subscribe(
        self, kind: type[Event], callback: Callable[[Any], object]
    ) -> Callable[[], object]:
        token = object()
        self._callbacks[token] = kind, callback
        self._engine.observer = self._announce
        return lambda: self._callbacks.pop(token, None)

    def _announce(self, event: Event) -> None:
        """An event that a callback causes waits until all have heard the one before it."""
        self._unheard.append(event)
        if len(self._unheard) > 1:
            return
        try:
            while self._unheard:
                self._call_back(self._unheard[0])
                self._unheard.popleft()
        finally:
            self._unheard.clear()  # after an interrupt

    def _call_back(self, event: Event) -> None:
        for token, (kind, callback) in self._callbacks.copy().items():
            if isinstance(event, kind) and token in self._callbacks:
                try:
                    callback(event)
                except Exception:  # noqa: BLE001 - the write stands, so its reply must get through
                    _log.exception("a %s callback failed", event.type)

    def _perform(self, operation: Operation[Reply], request: Model) -> Reply:
        return self._engine.perform(operation, request)
