"""Writing to the panel. All text goes through `escape`."""

import json
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from html import escape
from typing import Any

from viser import GuiApi, GuiInputHandle

_BLOCK = (
    '<div id="{}" style="padding: 0 .75em {}em; font-size: .8em; line-height: 1.6;'
    ' max-height: 16em; overflow: auto; overflow-wrap: anywhere; color: {}">{}</div>'
)
_FACT = (
    '<div style="display: flex"><span style="flex: 0 0 5em; opacity: .6">{1}</span>'
    '<span id="{0}-{1}" style="white-space: pre-wrap">{2}</span></div>'
)
_PATIENCE_SECONDS = 2.0
WARNING = "#ffc94d"


class Readout:
    """A block of text, whose element has `name` as its id."""

    def __init__(self, gui: GuiApi, name: str, colour: str = "inherit") -> None:
        self._name, self._colour, self._html = name, colour, gui.add_html("")

    def say(self, *lines: str) -> None:
        """With no lines, it takes no room."""
        self._show("<br>".join(map(escape, lines)))

    def list(self, facts: Mapping[str, str]) -> None:
        """A row for each fact."""
        self._show("".join(_FACT.format(self._name, key, escape(facts[key])) for key in facts))

    @contextmanager
    def if_slow(self, line: str) -> Iterator[None]:
        """Say this, should the block take long."""
        timer = threading.Timer(_PATIENCE_SECONDS, self.say, [line])
        try:
            timer.start()  # it waits, so Ctrl+C often lands here
            yield
        finally:
            timer.cancel()
            if timer.is_alive():
                timer.join()

    def _show(self, html: str) -> None:
        self._html.content = _BLOCK.format(self._name, 0.5 * bool(html), self._colour, html)


def assign(control: GuiInputHandle[Any], value: object) -> None:
    """Set a control, in every browser."""
    control.value = value  # type: ignore[misc]  # mypy misses viser's setter


def as_json(value: Any) -> str:
    """How ids and data are shown, since it tells 7 from "7"."""
    return json.dumps(value, ensure_ascii=False)


def decimals(scale: float) -> int:
    """The places that give four digits of a number this large."""
    return max(0, 3 - int(f"{scale or 1:e}".partition("e")[2]))


def numbers(values: Iterable[float], scale: float) -> str:
    """With about as many places as can be told apart at this scale."""
    return ", ".join(f"{value:z.{decimals(scale)}f}" for value in values)
