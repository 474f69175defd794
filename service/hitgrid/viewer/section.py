"""The controls of the section plane."""

from collections.abc import Callable

import numpy as np
from viser import GuiApi

from hitgrid.schema.replies import Point
from hitgrid.viewer.readout import assign, decimals
from hitgrid.viewer.stage import Bounds, Stage

Plane = tuple[float, ...]
_AXES = ("x", "y", "z")
_OFF = "none"


class Section:
    """One plane, across an axis of the world. `marked` gives the point of interest, if any."""

    def __init__(self, gui: GuiApi, marked: Callable[[], Point | None]) -> None:
        self._marked = marked
        self._ranged: str | None = None  # the axis that the slider spans
        with gui.add_folder("Section"):
            self._axis = gui.add_dropdown("Across", (_OFF, *_AXES))
            self._at = gui.add_slider("At", 0.0, 1.0, 0.001, 0.5, visible=False)
            self._flip = gui.add_checkbox("Flip", initial_value=False, visible=False)
            self._through = gui.add_button("Through the mark", visible=False)
        self._through.on_click(lambda _: self._move_to_mark())

    def forget(self) -> None:
        """Have the slider span the world afresh."""
        self._ranged = None

    def follow(self, bounds: Callable[[], Bounds | None], stage: Stage) -> Plane | None:
        """The plane as `clip_planes` takes it. A new one halves the world, and opens to the eye."""
        name = self._axis.value
        self._at.visible = self._flip.visible = self._through.visible = name != _OFF
        self._through.disabled = self._marked() is None
        if name == _OFF:
            return None
        axis = _AXES.index(name)
        if name != self._ranged and (found := bounds()):
            self._span(float(found.low[axis]), float(found.high[axis]))
            self._ranged = name
        sign = np.sign(stage.towards_eye[axis]) * (1 if self._flip.value else -1)
        return tuple((sign * np.r_[np.eye(3)[axis], -self._at.value]).tolist())

    def _span(self, low: float, high: float) -> None:
        places = decimals(high - low)
        slider, step = self._at, 10.0**-places
        slider.precision, slider.step = places, step
        slider.min, slider.max = round(low - step, places), round(high + step, places)
        assign(slider, round((low + high) / 2, places))

    def _move_to_mark(self) -> None:
        if (point := self._marked()) and self._ranged:
            assign(self._at, point[_AXES.index(self._ranged)])
