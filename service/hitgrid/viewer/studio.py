"""Any world, in plain light."""

from collections.abc import Callable

import numpy as np
from viser import SceneApi

from hitgrid.schema.methods import Methods
from hitgrid.viewer import DRAWN_OBJECTS, PAGE_PORT
from hitgrid.viewer.stage import Up
from hitgrid.viewer.viewer import Viewer
from hitgrid.viewer.window import open_window


def watch(
    world: Methods,
    name: str = "hitgrid",
    port: int = PAGE_PORT,
    announce: Callable[[str], object] = print,
    *,
    limit: int = DRAWN_OBJECTS,
    up: Up = "y",
    review: bool = False,
    tolerance: float | None = None,
    before_frame: Callable[[], object] = lambda: None,
) -> None:
    """Show a `World` or a `RemoteWorld` until interrupted. `announce` is given the page's address.

    `before_frame` is called up to 30 times a second, and may move things.
    """
    with open_window(port) as window:
        _light(window.scene)
        viewer = Viewer(window, world, name, limit=limit, up=up, review=review, tolerance=tolerance)
        announce(window.url)
        viewer.run(before_frame)


def _light(scene: SceneApi) -> None:
    scene.add_light_hemisphere(
        "/sky", ground_color=(110, 115, 130), intensity=1.5, position=(0, 1, 0)
    )
    scene.add_light_directional("/key", intensity=1.8, position=(2, 4, 3))
    scene.add_light_directional("/rim", intensity=0.7, position=(-3, 1, -2))
    shades = np.linspace((44, 52, 66), (16, 19, 26), 64).astype(np.uint8)
    scene.set_background_image(shades[:, None], "png")
