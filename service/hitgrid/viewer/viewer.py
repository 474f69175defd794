"""Ties a world to a window: frames go one way, and clicks the other."""

from collections.abc import Callable, Mapping
from time import monotonic, sleep

from viser import SceneClickEvent

from hitgrid.errors import HitgridError
from hitgrid.schema.methods import Methods
from hitgrid.schema.replies import Point, WorldInfo
from hitgrid.viewer import DRAWN_OBJECTS
from hitgrid.viewer.canvas import Canvas
from hitgrid.viewer.clashes import ClashList
from hitgrid.viewer.framing import Framing
from hitgrid.viewer.layers import LayerControls
from hitgrid.viewer.looks import Figure
from hitgrid.viewer.picture import Tools, compose
from hitgrid.viewer.pointer import Pointer
from hitgrid.viewer.readout import WARNING, Readout, assign
from hitgrid.viewer.roster import Id, Roster
from hitgrid.viewer.section import Section
from hitgrid.viewer.sight import Sight, take_sight
from hitgrid.viewer.stage import Stage, Up
from hitgrid.viewer.window import Window

FRAME_SECONDS = 1 / 30
_LONGEST_PAUSE = 0.5
_WAITING = "Waiting for the world to answer. The picture may be out of date."


class Viewer:
    """Shows a world, and never writes to it. Every browser that is open on it shares its tools.

    With `review`, it opens with edges, snapping and the list of clashes.
    With `notify`, its picks are events.
    """

    def __init__(
        self,
        window: Window,
        world: Methods,
        name: str,
        *,
        limit: int = DRAWN_OBJECTS,
        up: Up = "y",
        home: Stage | None = None,
        notify: bool = False,
        review: bool = False,
        tolerance: float | None = None,
    ) -> None:
        self._window, self._world, self._limit = window, world, limit
        self._canvas, gui = Canvas(window.scene), window.gui
        gui.set_panel_label(name)
        self._status, self._notice = Readout(gui, "status"), Readout(gui, "notice", WARNING)
        self._section = Section(gui, self._marked)
        self._clashes = ClashList(gui, world, tolerance, on=review)
        self._pointer = Pointer(gui, world, snap=review, notify=notify)
        self._controls = LayerControls(gui, review=review)
        self._framing = Framing(window, world, limit, up, home)
        self._roster, self._epoch = Roster(world, limit), ""
        self._figures: Mapping[Id, Figure] = {}
        self._version: int | None = None  # of the world in the picture
        self._tools: Tools | None = None  # as they stand in the picture
        window.scene.on_click()(self._click)

    def run(self, before_frame: Callable[[], object] = lambda: None) -> None:
        """Draw frames until interrupted."""
        while True:
            started = monotonic()
            with self._notice.if_slow(_WAITING):
                before_frame()
                is_well = not self._window.get_clients() or self.refresh()
            self._notice.say()
            spent = monotonic() - started
            # Slow frames are spaced out, so that a big world's server has time for its owner.
            pause = spent if spent > 3 * FRAME_SECONDS else max(FRAME_SECONDS - spent, 0.001)
            sleep(min(pause, _LONGEST_PAUSE) if is_well else _LONGEST_PAUSE)

    def refresh(self) -> bool:
        """Bring the picture up to date. False if the world cannot be read, which the panel says."""
        try:
            self._follow(self._world.info())
        except HitgridError as error:
            self._version = None
            self._canvas.show(None)
            self._clashes.forget()
            self._pointer.forget()
            self._status.say(error.detail, "Trying again ...")
            return False
        return True

    def _follow(self, info: WorldInfo) -> None:
        if info.epoch != self._epoch:
            self._roster, self._epoch = Roster(self._world, self._limit), info.epoch
            self._version = None
        self._pointer.recover()
        has_changed = self._roster.review(info.version) or self._version != info.version
        if has_changed or self._framing.wanted is not None or self._tools != self._read_tools():
            self._draw(info)
        self._clashes.follow((info.epoch, info.version))

    def _read_tools(self) -> Tools:
        stage = self._framing.stage
        plane = self._section.follow(self._framing.bounds, stage)
        return Tools(stage, self._controls.layers, plane, self._clashes.chosen, self._pointer.marks)

    def _draw(self, info: WorldInfo) -> None:
        layers = self._controls.layers
        sight = take_sight(self._world, self._roster, layers, self._limit)
        self._figures = sight.figures
        if bounds := self._framing.notice_model(self._figures):
            self._section.forget()
            self._clashes.suggest_tolerance(bounds.diagonal)
            if layers.collisions and 2 * len(sight.paired) > sight.poses.objects:
                assign(self._controls.collisions, value=False)  # red would tell nothing
                self._draw(info)
                return
        self._pointer.follow(self._figures)
        clash, before = self._clashes.chosen, self._tools and self._tools.clash
        if before and not clash:
            self._framing.frame_whole(turn=False)
        self._framing.follow(self._figures)
        if clash and not (before and before.pair == clash.pair):
            self._framing.frame_pair(clash.pair)
            self._pointer.forget()
        tools = self._read_tools()._replace(layers=layers, clash=clash)
        picture = compose(sight, tools, self._limit)
        with self._window.atomic():
            self._canvas.show(picture)
        self._status.say(
            self._census(sight, picture.surfaces.fitted, info), *sight.notes, *picture.notes
        )
        self._version, self._tools = info.version, tools

    def _census(self, sight: Sight, fitted: int, info: WorldInfo) -> str:
        total = sight.poses.objects
        is_part = total > self._limit or fitted < len(self._figures)
        part = f"Showing the first {fitted:,} of " if is_part else ""
        return f"{part}{total:,} object{'s' * (total != 1)}, tick {info.tick:,}"

    def _marked(self) -> Point | None:
        """The chosen clash's point, or else the last click's."""
        marks = self._pointer.marks
        mark = self._clashes.chosen or (marks[-1] if marks else None)
        return mark.point if mark else None

    def _click(self, event: SceneClickEvent) -> None:
        """It meets what the picture shows: it passes through what is cut away or faded."""
        fields = self._framing.stage.click(event.client.camera, event.screen_pos)
        if self._tools and self._tools.plane:
            fields |= {"clip_planes": [self._tools.plane], "caps": True}
        if self._tools and (clash := self._tools.clash):
            fields["exclude"] = [key for key in self._figures if key not in clash.pair]
        self._pointer.click(fields)
