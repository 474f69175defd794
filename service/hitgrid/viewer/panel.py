"""The controls and read-outs beside the picture. All text goes through `escape`."""

import json
from html import escape
from typing import NamedTuple, get_args

from viser import GuiApi

from hitgrid.schema.replies import Picked
from hitgrid.viewer.outlines import VolumeKind

_BLOCK = (
    '<div id="{}" style="padding: 0 .75em .5em; font-size: .8em; line-height: 1.6;'
    ' max-height: 16em; overflow: auto; overflow-wrap: anywhere">{}</div>'
)


class Layers(NamedTuple):
    """What is shown beside the shapes."""

    collisions: bool
    contacts: bool
    volumes: VolumeKind
    domains: bool


class Panel:
    """Every browser that is open on the viewer shares it."""

    def __init__(self, gui: GuiApi, title: str) -> None:
        gui.set_panel_label(title)
        self._status = gui.add_html("")
        with gui.add_folder("Pick"):
            self._pick = gui.add_html("")
        with gui.add_folder("Show"):
            self._collisions = gui.add_checkbox("Collisions", initial_value=True)
            self._contacts = gui.add_checkbox("Contacts", initial_value=False)
            self._domains = gui.add_checkbox("Domains", initial_value=False)
            self._volumes = gui.add_dropdown("Volumes", get_args(VolumeKind))
        with gui.add_folder("Camera", expand_by_default=False):
            self.subject = gui.add_text("Id", "", hint="Leave it empty for the whole world")
            self.frame = gui.add_button("Frame")
        self.say_of_pick("Click on something.")

    @property
    def layers(self) -> Layers:
        """As the controls stand."""
        return Layers(
            self._collisions.value, self._contacts.value, self._volumes.value, self._domains.value
        )

    def say(self, *lines: str) -> None:
        """Tell of the world."""
        self._status.content = _BLOCK.format("status", "<br>".join(map(escape, lines)))

    def say_of_pick(self, line: str) -> None:
        """Tell of a click that has no hit to show."""
        self._pick.content = _BLOCK.format("pick", escape(line))

    def show_pick(self, picked: Picked, seconds: float) -> None:
        """Ids and data are shown as JSON, which tells 7 from "7"."""
        facts = {"id": json.dumps(picked.id, ensure_ascii=False)}
        if picked.point is not None:
            facts["data"] = json.dumps(picked.data, ensure_ascii=False)
            facts["point"] = ", ".join(_short(axis, picked.distance) for axis in picked.point)
        facts["time"] = f"{1000 * seconds:.1f} ms, there and back"
        rows = (
            f'<div style="display: flex"><span style="flex: 0 0 3.5em; opacity: .6">{name}</span>'
            f'<span id="pick-{name}" style="white-space: pre-wrap">{escape(fact)}</span></div>'
            for name, fact in facts.items()
        )
        self._pick.content = _BLOCK.format("pick", "".join(rows))


def _short(coordinate: float, distance: float | None) -> str:
    """With about as many places as a click from that distance can tell apart."""
    exponent = int(f"{distance or 1:e}".partition("e")[2])
    return f"{coordinate:.{max(0, 3 - exponent)}f}"
