"""viser's server, kept to this machine and to its own page."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from urllib.parse import urlsplit

import viser
from viser.infra import WebsockClientConnection

from hitgrid.viewer.stage import EYE

_HOST = "127.0.0.1"
_POLICY_VIOLATION = 1008
_PANEL_PIXELS = 340


class Window(viser.ViserServer):
    """Serves the page, empty and unlit, on the first free port from the one given."""

    def __init__(self, port: int) -> None:
        super().__init__(host=_HOST, port=port, verbose=False)
        self._websock_server.on_client_connect(self._turn_strangers_away)
        self.gui.configure_theme(
            dark_mode=True, show_logo=False, show_share_button=False, brand_color=(40, 160, 200)
        )
        self.gui.main_panel.dock_right()  # floating, it would hide a part of what is framed
        self.gui.main_panel.set_width(_PANEL_PIXELS)
        self.scene.set_up_direction("+y")
        self.scene.configure_default_lights(enabled=False)
        self.scene.configure_environment_map(None)
        camera = self.initial_camera
        camera.position, camera.look_at, camera.up = EYE, (0, 0, 0), (0, 1, 0)
        camera.fov, camera.near, camera.far = math.radians(50), 0.02, 10_000

    @property
    def url(self) -> str:
        """Where the page is."""
        return f"http://{_HOST}:{self.get_port()}"

    def request_share_url(self, verbose: bool = True) -> None:
        """Never opens viser's public tunnel, which a page can ask for even without the button."""

    async def _turn_strangers_away(self, client: WebsockClientConnection) -> None:
        """A browser lets any site open a WebSocket to loopback, and so see what the key sees."""
        socket = self._websock_server._live_connections[client.client_id]
        headers = socket.request.headers if socket.request else {}
        origin = urlsplit(headers.get("Origin", ""))
        if origin.hostname not in (_HOST, "localhost") or origin.netloc != headers.get("Host"):
            await socket.close(_POLICY_VIOLATION, "only the viewer's own page may connect")


@contextmanager
def open_window(port: int) -> Iterator[Window]:
    """A window, without the banners that viser prints as it starts and stops."""
    with redirect_stdout(io.StringIO()):
        window = Window(port)
    try:
        yield window
    finally:
        with redirect_stdout(io.StringIO()):
            window.stop()
