"""The list of clashes. They are sought on a thread of their own, since that can take minutes."""

import math
import threading
from functools import partial
from time import monotonic
from typing import NamedTuple, cast

from viser import GuiApi

from hitgrid.errors import HitgridError, InvalidInputError
from hitgrid.limits import MAX_LENGTH, MIN_LENGTH
from hitgrid.schema.methods import Methods
from hitgrid.schema.replies import Clashes, Point
from hitgrid.viewer.readout import Readout, as_json, assign, numbers
from hitgrid.viewer.roster import Id

MOST_LISTED = 1000
_ROWS = 5
_NAME_CHARACTERS = 11  # of each id in a row
_REST_SECONDS = 1.0  # at least, before a world that has changed is searched again
_NONE_CHOSEN = "none"
_CHOSEN_ROW, _OTHER_ROW = (200, 110, 30), (52, 58, 68)


class Clash(NamedTuple):
    """Two open meshes that cross have NaN for a depth."""

    pair: tuple[Id, Id]
    depth: float
    point: Point

    @property
    def how_deep(self) -> str:
        """In a word."""
        return "crossing" if math.isnan(self.depth) else f"{self.depth:.3g}"


class ClashList:
    """Deepest first. The choice stays with its pair for as long as that clashes."""

    def __init__(self, gui: GuiApi, world: Methods, tolerance: float | None, *, on: bool) -> None:
        self._world = world
        self.chosen: Clash | None = None
        self._clashes: list[Clash] = []
        self._asked: tuple[float, object] | None = None  # a tolerance, and a state of the world
        self._search: threading.Thread | None = None
        self._rested = 0.0
        self._lock = threading.RLock()
        self._suggested = ""
        with gui.add_folder("Clashes", expand_by_default=on):
            self._on = gui.add_checkbox("List clashes", initial_value=on)
            self._tolerance = gui.add_text("Tolerance", str(tolerance or ""))
            self._note = Readout(gui, "clashes")
            self._steps = gui.add_button_group("Step", ("Previous", "Next", "All"), visible=False)
            self._rows = [gui.add_button("", visible=False) for _ in range(_ROWS)]
            self._menu = gui.add_dropdown("Go to", [_NONE_CHOSEN], visible=False)
            self._facts = Readout(gui, "clash")
        for row, button in enumerate(self._rows):
            button.on_click(partial(self._choose_row, row))
        self._steps.on_click(lambda _: self._step(self._steps.value))
        # Only a browser's updates have a client; the others are echoes of `_show`.
        self._menu.on_update(lambda event: self._choose_from_menu() if event.client else None)
        for label, key in (("Next", "N"), ("Previous", "P")):
            command = gui.add_command(f"{label} clash", hotkey=key)  # type: ignore[arg-type]
            command.on_trigger(partial(self._step, label))

    def suggest_tolerance(self, size: float) -> None:
        """For a world this wide, unless the user has chosen one."""
        if self._tolerance.value == self._suggested:
            tolerance = max(10.0 ** math.floor(math.log10(size) - 3.5), MIN_LENGTH)
            self._suggested = f"{tolerance:g}"
            assign(self._tolerance, self._suggested)

    def follow(self, state: object) -> None:
        """Start a search, if the tolerance or this state of the world calls for one."""
        with self._lock:
            tolerance = _length(self._tolerance.value) if self._on.value else None
            if tolerance is None:
                self._asked = None
                refusal = f"The tolerance must be a number from {MIN_LENGTH:g} to {MAX_LENGTH:g}."
                self._list([], refusal if self._on.value else "")
                return
            is_new = self._asked is None or self._asked[0] != tolerance
            if is_new:
                self._note.say("Looking for clashes ...")
            is_due = is_new or (self._asked != (tolerance, state) and monotonic() > self._rested)
            if is_due and not (self._search and self._search.is_alive()):
                self._asked = tolerance, state
                self._search = threading.Thread(target=self._seek, args=[tolerance], daemon=True)
                self._search.start()

    def forget(self) -> None:
        """The world has gone."""
        with self._lock:
            self._asked = None
            self._list([], "")

    def _seek(self, tolerance: float) -> None:
        started, may_pass = monotonic(), False
        try:
            clashes, summary = _deepest(self._world, tolerance)
        except HitgridError as error:
            clashes, summary = [], f"Clashes are not listed: {error.detail}"
            may_pass = not isinstance(error, InvalidInputError)
        with self._lock:
            # So that a world which keeps changing has time for its owner.
            self._rested = monotonic() + min(max(monotonic() - started, _REST_SECONDS), 10)
            if self._asked and self._asked[0] == tolerance:
                self._list(clashes, summary)
                if may_pass:
                    self._asked = tolerance, None

    def _list(self, clashes: list[Clash], summary: str) -> None:
        self._note.say(summary)
        if clashes or self._clashes:
            self._clashes, pair = clashes, self.chosen and self.chosen.pair
            self._menu.options = [_NONE_CHOSEN, *map(_title, range(len(clashes)), clashes)]
            self._show(next((n for n, clash in enumerate(clashes) if clash.pair == pair), None))

    @property
    def _place(self) -> int | None:
        return self._clashes.index(self.chosen) if self.chosen else None

    @property
    def _top(self) -> int:
        """The place of the first row."""
        return (self._place or 0) // _ROWS * _ROWS

    def _choose_row(self, row: int, _: object) -> None:
        with self._lock:
            if (place := self._top + row) < len(self._clashes):
                self._show(place)

    def _choose_from_menu(self) -> None:
        with self._lock:
            titles = self._menu.options[1:]
            self._show(titles.index(self._menu.value) if self._menu.value in titles else None)

    def _step(self, way: str, _: object = None) -> None:
        with self._lock:
            place, count = self._place, len(self._clashes)
            if way == "All" or not count:
                self._show(None)
            elif way == "Next":
                self._show(0 if place is None else (place + 1) % count)
            else:
                self._show(((place or 0) - 1) % count)

    def _show(self, chosen: int | None) -> None:
        self.chosen = clash = None if chosen is None else self._clashes[chosen]
        self._steps.visible = self._menu.visible = bool(self._clashes)
        assign(self._menu, self._menu.options[0 if chosen is None else chosen + 1])
        for place, button in enumerate(self._rows, self._top):
            button.visible = place < len(self._clashes)
            if button.visible:
                button.label = _title(place, self._clashes[place], _NAME_CHARACTERS)
                button.color = _CHOSEN_ROW if place == chosen else _OTHER_ROW
        self._facts.list(_facts(clash) if clash else {})


def _deepest(world: Methods, tolerance: float) -> tuple[list[Clash], str]:
    found = world.collisions(tolerance=tolerance, static=True)
    columns, total = cast("Clashes", found.clashes), len(found.pairs)
    order = (-columns.depths).argsort(kind="stable")[:MOST_LISTED]
    rows = (column[order].tolist() for column in (found.pairs, columns.depths, columns.points))
    clashes = [Clash(tuple(pair), depth, tuple(at)) for pair, depth, at in zip(*rows, strict=True)]
    part = f"The deepest {MOST_LISTED:,} of " if total > MOST_LISTED else ""
    return clashes, f"{part}{total:,} clash{'es' * (total != 1)} deeper than {tolerance:g}"


def _length(text: str) -> float | None:
    try:
        return length if MIN_LENGTH <= (length := float(text)) <= MAX_LENGTH else None
    except ValueError:
        return None


def _title(place: int, clash: Clash, most: int = 256) -> str:
    """A long id keeps its end, where the parts of one model differ."""
    names = (name if len(name) <= most else f"…{name[1 - most :]}" for name in map(str, clash.pair))
    return f"{place + 1}. ({clash.how_deep}) {' / '.join(names)}"


def _facts(clash: Clash) -> dict[str, str]:
    first, second = map(as_json, clash.pair)
    point = numbers(clash.point, 10 * clash.depth if clash.depth > 0 else 1)
    return {"orange": first, "blue": second, "depth": clash.how_deep, "point": point}
