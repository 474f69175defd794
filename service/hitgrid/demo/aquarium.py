"""The game: it stocks a world, ticks it, and hears of clicks through the events stream."""

import threading
from contextlib import suppress
from itertools import count
from queue import SimpleQueue
from typing import Any

import numpy as np

from hitgrid.client.blocking import EventStream, RemoteWorld
from hitgrid.demo import models, reef
from hitgrid.demo.animals import DOLPHINS, KINDS, POD, Poses, School
from hitgrid.errors import HitgridError, InvalidInputError, NotFoundError
from hitgrid.schema.events import PickEvent

_BREATH_SECONDS = 1.2  # with a bubble each tick
_BUBBLE_SECONDS = 6.0
_SETTLING_STEPS = 45  # fish start at random, and need a moment to make room for each other


class Aquarium:
    """Time passes only in `step`."""

    def __init__(self, world: RemoteWorld, dt: float) -> None:
        self._world, self._dt, self._seconds = world, dt, 0.0
        self._rng = np.random.default_rng(1)
        self._schools = [School(kind, self._rng) for kind in KINDS]
        self._clicked: SimpleQueue[Any] = SimpleQueue()
        self._breaths: dict[str, float] = {}  # when each dolphin stops blowing
        self._bubbles: dict[int, float] = {}  # when each bursts
        self._bubble_ids = count()
        for _ in range(_SETTLING_STEPS):
            self._swim()
        self._stock()

    def keep_stocked(self) -> None:
        """Stock the world again if it was deleted, even if a request has since made a new one."""
        with suppress(NotFoundError):
            if self._world.info().epoch == self._epoch:
                return
        with suppress(NotFoundError, InvalidInputError):  # deleted again, with half its meshes
            self._stock()

    def step(self) -> None:
        """One tick. Whoever is trying the API may have removed a fish, or the whole world."""
        update = {"remove": self._burst(), "upsert": self._blow(), "move": self._swim()}
        try:
            ticked = self._world.tick(
                update=update | {"missing": "skip"}, dt=self._dt, report="changes"
            )
        except NotFoundError:
            return
        for touched in self._bubbles.keys() & ticked.began.ravel().tolist():
            self._bubbles[touched] = 0

    def close(self) -> None:
        """Stop listening, before the client is closed."""
        self._events.close()

    def _stock(self) -> None:
        world, rng = self._world, np.random.default_rng(4)
        self._epoch = world.configure(persist=False).epoch
        animals = models.dolphin, models.belly, models.eyes, models.flukes, models.fish
        for name, mesh in (reef.meshes(rng) | {make.__name__: make() for make in animals}).items():
            world.put_mesh(name, **mesh._asdict())
        world.update(
            upsert=[part for dolphin in DOLPHINS for part in dolphin.upserts()],
            spawn=[*reef.spawns(rng), *(school.spawn() for school in self._schools)],
            move=self._swim(),
        )
        self._events = world.events(["pick"])
        threading.Thread(target=self._listen, args=[self._events], daemon=True).start()

    def _listen(self, events: EventStream) -> None:
        with events, suppress(HitgridError):  # the world or the server has gone; `step` will see
            for event in events:
                if isinstance(event, PickEvent) and isinstance(event.data, dict):
                    self._clicked.put(event.data.get("dolphin"))

    def _swim(self) -> dict[str, Any]:
        self._seconds += self._dt
        moved = [dolphin.poses(self._seconds) for dolphin in DOLPHINS]
        dangers = np.concatenate([dolphin.spine(self._seconds) for dolphin in DOLPHINS])
        moved += [school.swim(self._seconds, self._dt, dangers) for school in self._schools]
        return dict(zip(Poses._fields, map(np.concatenate, zip(*moved, strict=True)), strict=True))

    def _burst(self) -> list[int]:
        burst = [key for key, end in self._bubbles.items() if end <= self._seconds]
        for key in burst:
            del self._bubbles[key]
        return burst

    def _blow(self) -> list[dict[str, Any]]:
        while not self._clicked.empty():
            self._breaths[str(self._clicked.get())] = self._seconds + _BREATH_SECONDS
        return [
            self._bubble(dolphin.blowhole(self._seconds))
            for dolphin in DOLPHINS
            if self._breaths.get(dolphin.name, 0) > self._seconds
        ]

    def _bubble(self, position: Any) -> dict[str, Any]:
        """The server moves it, by its velocity."""
        key, radius = next(self._bubble_ids), 0.04 + 0.14 * self._rng.random() ** 2
        self._bubbles[key] = self._seconds + _BUBBLE_SECONDS
        return {
            "id": key,
            "shape": {"type": "sphere", "radius": radius},
            "position": position.tolist(),
            "velocity": self._rng.normal((0, 1.2 + 5 * radius, 0), 0.22).tolist(),
            "group": POD,
            "data": {"color": "#c8f4ff80"},
        }
