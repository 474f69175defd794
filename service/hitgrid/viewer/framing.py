"""Where the stage stands, and the cameras on it."""

import json
import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import get_args

import numpy as np
from viser import CameraHandle, ClientHandle

from hitgrid.arrays import Array
from hitgrid.schema.methods import Methods
from hitgrid.viewer.looks import Figure
from hitgrid.viewer.readout import WARNING, Readout
from hitgrid.viewer.roster import Id
from hitgrid.viewer.stage import RADIUS, Bounds, Stage, Up
from hitgrid.viewer.window import Window

_BORDER = 1.07  # a framed ball leaves a little room about it
_SURROUNDINGS = 3  # times the size of a small part, beyond which its partner is not framed whole


class Framing:
    """Frames the first model, each that replaces it, and what the user asks for.

    `home` stands for the whole world, and is seen from the window's initial camera.
    """

    def __init__(
        self, window: Window, world: Methods, limit: int, up: Up, home: Stage | None
    ) -> None:
        self._window, self._world, self._limit, self._home = window, world, limit, home
        self.stage = home or Stage(np.zeros(3), RADIUS, up)
        self._whole = home
        self._model: Mapping[Id, Figure] = {}
        self._missing = ""
        self.wanted: str | None = None
        """What to frame next: an id as it was typed, or nothing for the whole world."""
        with window.gui.add_folder("Camera", expand_by_default=False):
            self._up = window.gui.add_dropdown(
                "Up", get_args(Up), initial_value=up, visible=home is None
            )
            self._subject = window.gui.add_text("Id", "", hint="Leave it empty for the whole world")
            frame = window.gui.add_button("Frame")
            self._note = Readout(window.gui, "frame", WARNING)
        frame.on_click(lambda _: self._want(self._subject.value))
        self._up.on_update(lambda _: self._want(""))
        self._subject.on_update(lambda _: self._miss(""))
        window.on_client_connect(self._welcome)

    def bounds(self, ids: Collection[Id] | None = None) -> Bounds | None:
        """Of the drawn objects that have these ids, or of all."""
        boxes = self._boxes(ids)
        return Bounds.around(*boxes) if len(boxes[0]) else None

    def notice_model(self, figures: Mapping[Id, Figure]) -> Bounds | None:
        """If most of the last model has gone: the new one's bounds. It is framed, if elsewhere."""
        kept = sum(figures.get(key) is figure for key, figure in self._model.items())
        if not figures or 0 < len(self._model) <= 2 * kept or not (bounds := self.bounds()):
            return None
        self._model, stage = figures, Stage.around(bounds, self._up.value)
        if not (self._home or (self._whole and self._whole.resembles(stage))):
            self._whole = stage
            self._show(stage, turn=True)
        return bounds

    def follow(self, drawn: Collection[Id]) -> None:
        """Frame what is wanted."""
        subject, self.wanted = self.wanted, None
        if self._missing and _named(self._missing, drawn):
            self._miss("")
        if subject == "":
            self._miss("")
            self.frame_whole(turn=True)
        elif subject:
            bounds = self.bounds(_named(subject, drawn))
            self._miss("" if bounds else subject)
            if bounds:
                self._show(Stage.around(bounds, self._up.value), turn=False)

    def frame_whole(self, *, turn: bool) -> None:
        """With `turn`, cameras go back to the first view; without, they keep their direction."""
        if self._home:
            self._show(self._home, turn=True)
        elif bounds := self.bounds():
            self._whole = Stage.around(bounds, self._up.value)
            self._show(self._whole, turn=turn)

    def frame_pair(self, pair: Collection[Id]) -> None:
        """Both, unless one dwarfs the other: then the smaller, and what is around it."""
        centres, halves = self._boxes(pair)
        if len(centres):
            sizes = np.linalg.norm(halves, axis=1)
            both = Bounds((centres - halves).min(axis=0), (centres + halves).max(axis=0))
            stage = Stage.around(both, self._up.value)
            if 0 < (near := _SURROUNDINGS * float(sizes.min())) < stage.radius:
                stage = Stage(centres[sizes.argmin()], near, stage.up)
            self._show(stage, turn=False)

    def _boxes(self, ids: Collection[Id] | None) -> tuple[Array, Array]:
        poses = self._world.poses(limit=self._limit, volumes=True)
        if poses.volumes is None:
            return np.empty((0, 3)), np.empty((0, 3))
        rows = [row for row, key in enumerate(poses.ids.tolist()) if ids is None or key in ids]
        return poses.volumes.centres[rows], poses.volumes.half_extents[rows]

    def _want(self, subject: str) -> None:
        self.wanted = subject

    def _miss(self, subject: str) -> None:
        self._missing = subject
        self._note.say(subject and f"Nothing to frame among the drawn objects: {subject}")

    def _show(self, stage: Stage, *, turn: bool) -> None:
        self.stage = stage
        for client in self._window.get_clients().values():
            camera = client.camera
            self._aim(camera, self._window.initial_camera.position if turn else _offset(camera))

    def _aim(self, camera: CameraHandle, offset: Array) -> None:
        if self.stage is not self._home:
            offset = offset * self._distance(camera.aspect) / np.linalg.norm(offset)
        with camera.client.atomic():
            camera.position, camera.look_at = offset, np.zeros(3)

    async def _welcome(self, client: ClientHandle) -> None:
        """A page that is opened or reloaded shows the whole world, unless another is watching."""
        if self._home:
            return
        if len(self._window.get_clients()) == 1:
            self._want("")
        initial, aspect = self._window.initial_camera.position, client.camera.aspect

        @client.camera.on_update
        async def _keep_framed(camera: CameraHandle) -> None:
            """A new page gets its panel and its initial camera after it has reported a camera."""
            nonlocal aspect
            before, aspect = aspect, camera.aspect
            was_fitted = math.isclose(
                math.hypot(*camera.position), self._distance(before), rel_tol=1e-3
            )
            is_due = np.allclose(camera.position, initial) or (was_fitted and aspect != before)
            if is_due and np.allclose(camera.look_at, 0, atol=1e-4):
                self._aim(camera, camera.position)

    def _distance(self, aspect: float) -> float:
        """From which the stage fits both the picture's height and its width."""
        slope = math.tan(self._window.initial_camera.fov / 2) * min(aspect or 1, 1)
        return _BORDER * RADIUS / math.sin(math.atan(slope))


def _offset(camera: CameraHandle) -> Array:
    return camera.position - camera.look_at


def _named(subject: str, ids: Collection[Id]) -> list[Id]:
    """The id that the text stands for: as the panel shows it, or else bare."""
    meanings: list[Id] = [subject, subject.strip()]
    with suppress(ValueError, RecursionError):
        if type(parsed := json.loads(subject)) in (int, str):
            meanings.insert(0, parsed)
    return [key for key in meanings if key in ids][:1]
