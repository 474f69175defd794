"""The aquarium and its viewer, on one clock."""

import threading
from collections.abc import Callable
from contextlib import closing

from viser import GuiApi

from hitgrid.client import Client
from hitgrid.demo.aquarium import Aquarium
from hitgrid.demo.water import HOME, fill_with_water
from hitgrid.viewer.readout import assign
from hitgrid.viewer.viewer import FRAME_SECONDS, Viewer
from hitgrid.viewer.window import open_window

WORLD = "aquarium"


class _Clock:
    """The controls that say whether the next frame has a tick."""

    def __init__(self, gui: GuiApi, *, paused: bool) -> None:
        self._steps = threading.Semaphore(0)
        with gui.add_folder("Clock"):
            self._paused = gui.add_checkbox("Paused", initial_value=paused)
            gui.add_button("Step").on_click(lambda _: self._step())

    def _step(self) -> None:
        assign(self._paused, value=True)
        self._steps.release()

    def is_due(self) -> bool:
        return self._steps.acquire(blocking=False) or not self._paused.value


def run_show(url: str, port: int, announce: Callable[[str], None], *, paused: bool) -> None:
    """Run on the server at `url` until interrupted. `announce` is given the page's address."""
    with Client(url) as client, open_window(port) as window:
        world = client.world(WORLD)
        aquarium = Aquarium(world, FRAME_SECONDS)
        fill_with_water(window)
        viewer = Viewer(window, world, WORLD, home=HOME, notify=True)
        clock = _Clock(window.gui, paused=paused)

        def before_frame() -> None:
            aquarium.keep_stocked()
            if clock.is_due():
                aquarium.step()

        with closing(aquarium):
            announce(window.url)
            viewer.run(before_frame)
