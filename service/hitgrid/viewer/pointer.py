"""Clicks: what they meet, what they snap to, and how far apart they are."""

import math
from collections.abc import Mapping
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from viser import GuiApi

from hitgrid.errors import HitgridError, InvalidInputError
from hitgrid.schema.methods import Methods
from hitgrid.schema.replies import Picked, Point
from hitgrid.viewer.looks import Figure
from hitgrid.viewer.readout import Readout, as_json, numbers
from hitgrid.viewer.roster import Id

_REACH_PIXELS = 10


class Mark(NamedTuple):
    """A click that met something. `figure` is what that was drawn as, if it was drawn."""

    id: Id
    figure: Figure | None
    point: Point
    normal: Point
    snap: str | None


class Pointer:
    """Keeps the last click, or the two ends of a measurement. With `notify`, picks are events."""

    def __init__(self, gui: GuiApi, world: Methods, *, snap: bool, notify: bool) -> None:
        self._world, self._notify = world, notify
        self._figures: Mapping[Id, Figure] = {}
        self._has_failed = False
        self.marks: tuple[Mark, ...] = ()
        with gui.add_folder("Pick"):
            self._snap = gui.add_checkbox("Snap", initial_value=snap)
            self._measure = gui.add_checkbox("Measure", initial_value=False)
            self._readout = Readout(gui, "pick")
        self._measure.on_update(lambda _: self.forget())
        self.forget()

    def forget(self) -> None:
        """Start again."""
        self.marks, self._has_failed = (), False
        self._readout.say("Click on two points." if self._measure.value else "Click on something.")

    def recover(self) -> None:
        """The world answers, so a click's error is no longer true."""
        if self._has_failed:
            self.forget()

    def follow(self, figures: Mapping[Id, Figure]) -> None:
        """Forget the marks, if one is on a part that has gone or has been replaced."""
        self._figures = figures
        if not all(map(self._stands, self.marks)):
            self.forget()

    def click(self, fields: dict[str, Any]) -> None:
        """Pick, with these fields."""
        if self._snap.value:
            fields = fields | {"snap": ["vertex", "edge"]}
        started = perf_counter()
        try:
            with self._readout.if_slow("Waiting for the pick ..."):
                picked = self._world.pick(**fields, radius=_REACH_PIXELS, notify=self._notify)
        except HitgridError as error:
            self._readout.say(error.detail)
            self.marks, self._has_failed = (), not isinstance(error, InvalidInputError)
            return
        seconds, facts = perf_counter() - started, {"id": as_json(picked.id)}
        is_second = self._measure.value and len(self.marks) == 1
        marks: tuple[Mark, ...] = self.marks if is_second else ()
        if mark := self._mark(picked):
            marks = (*marks, mark)
            facts |= _facts(picked, marks)
        self.marks, self._has_failed = marks, False
        self._readout.list(facts | {"time": f"{1000 * seconds:.1f} ms, there and back"})

    def _mark(self, picked: Picked) -> Mark | None:
        if picked.id is None or picked.point is None or picked.normal is None:
            return None
        point, kind = (picked.snap.point, picked.snap.kind) if picked.snap else (picked.point, None)
        return Mark(picked.id, self._figures.get(picked.id), point, picked.normal, kind)

    def _stands(self, mark: Mark) -> bool:
        if mark.figure:
            return self._figures.get(mark.id) is mark.figure
        return bool(self._world.objects(id=[mark.id]).objects)


def length_between(start: Mark, end: Mark) -> str:
    """To five digits."""
    length = math.dist(start.point, end.point)
    return numbers([length], length / 10)


def _facts(picked: Picked, marks: tuple[Mark, ...]) -> dict[str, str]:
    facts = {
        "data": as_json(picked.data),
        "point": numbers(marks[-1].point, (picked.distance or 1) / 10),
    }
    if snap := picked.snap:
        facts["snap"] = snap.kind if snap.id == picked.id else f"{snap.kind} of {as_json(snap.id)}"
    elif picked.cap:
        facts["on"] = "the cut face"
    if len(marks) == 2:
        offset = np.subtract(marks[1].point, marks[0].point)
        facts["distance"] = length_between(*marks)
        facts["offset"] = numbers(offset, math.hypot(*offset))
    return facts
