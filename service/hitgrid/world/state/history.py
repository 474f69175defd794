"""The world as it stood after recent ticks.

A frame keeps that tick's grids, which never change, and the old values of what was written until
the next tick.
"""

from collections import deque
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import islice

from hitgrid.arrays import Doubles, Keys
from hitgrid.errors import InvalidInputError
from hitgrid.geometry.models import ShapeModel
from hitgrid.jit import refuse_if_brief, uncounted
from hitgrid.world.state.lookback import SEEN, SHORT_COLUMN, Lookback
from hitgrid.world.state.table import Table
from hitgrid.world.state.undo import Undo
from hitgrid.world.state.view import Moment, View

_BYTES_A_FRAME = 1024
_FEW_FRAMES = 16


@dataclass
class Frame:
    """One past tick."""

    tick: int
    moment: Moment
    models: dict[int, ShapeModel]  # kept alive for the addresses in old rows
    earlier_bytes: int  # of all frames that there ever were before it
    earlier_pinned: int
    undo: Undo = field(default_factory=Undo)
    pinned: int = 0  # the bytes of slots that are not freed for its sake
    grid_bytes: int = 0  # of those that the next tick has no use for
    model_bytes: int = 0  # likewise

    @property
    def nbytes(self) -> int:
        """About how much memory it takes, beyond what later frames and the present do."""
        return _BYTES_A_FRAME + self.grid_bytes + self.model_bytes + self.undo.nbytes


class History:
    """Frames of consecutive ticks, oldest first. A call that is cut short can be made again."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._frames: deque[Frame] = deque()
        self._models: dict[int, ShapeModel] = {}  # the catalogue's, at the last write
        self._lookback = Lookback(table)
        self._most_bytes = 0

    @property
    def nbytes(self) -> int:
        """About how much memory it takes."""
        return self._frame_bytes + self._lookback.nbytes

    @property
    def oldest_tick(self) -> int | None:
        """The first that is kept, if any is."""
        return self._frames[0].tick if self._frames else None

    @property
    def _frame_bytes(self) -> int:
        if not self._frames:
            return 0
        return (
            self._frames[-1].earlier_bytes + self._frames[-1].nbytes - self._frames[0].earlier_bytes
        )

    @property
    def _pinned_bytes(self) -> int:
        first, last = self._frames[0], self._frames[-1]
        return last.earlier_pinned + last.pinned - first.earlier_pinned

    def pin(self, nbytes: int) -> None:
        """Count, against the limit, slots that are held for as long as the latest tick is."""
        if self._frames:
            self._frames[-1].pinned += nbytes

    def record(self, undo: Undo, models: dict[int, ShapeModel]) -> None:
        """Take in what a write overwrote, and which models the present still holds."""
        self._lookback.note(undo.names)
        if self._frames:
            last = self._frames[-1]
            last.undo.extend(undo, self._table.columns, only=SEEN)
            if models is not self._models:
                gone = last.models.keys() - models.keys()
                last.model_bytes = sum(last.models[address].nbytes for address in gone)
                self._models = models

    def mark(self, tick: int, moment: Moment, models: dict[int, ShapeModel]) -> None:
        """Start the frame of a tick that has just ended."""
        earlier = 0, 0
        if self._frames:
            if (last := self._frames[-1]).tick == tick:
                return
            gone = (grid for grid in last.moment.grids if grid not in moment.grids)
            last.grid_bytes = sum(grid.nbytes for grid in gone)
            earlier = last.earlier_bytes + last.nbytes, last.earlier_pinned + last.pinned
        self._frames.append(Frame(tick, moment, models, *earlier))

    def trim(self, ticks: int, most_bytes: int) -> None:
        """Keep the latest tick and so many before it, as far as memory allows."""
        self._most_bytes = most_bytes
        while self._frames and (
            len(self._frames) > ticks + bool(ticks)
            or self._frame_bytes + self._pinned_bytes > most_bytes
        ):
            self._lookback.forget(self._frames[0].tick)
            self._frames.popleft()
        if not self._frames:
            self._models = {}
        self._trim_lookback()

    def _trim_lookback(self) -> None:
        """It gets what room the frames leave, so that looking back never costs a tick."""
        self._lookback.trim(self._most_bytes - self._frame_bytes)

    def model_at(self, address: int) -> ShapeModel:
        """One that some kept tick has."""
        return next(frame.models[address] for frame in self._frames if address in frame.models)

    def moment_at(self, version: int) -> Moment | None:
        """The latest tick's, if that made this version."""
        latest = self._frames[-1].moment if self._frames else None
        return latest if latest and latest.version == version else None

    def view(self, instant: float, keys: Keys, *, for_rays: bool, is_counted: bool) -> View:
        """A past tick, or the time until the next for a fraction. Calls come one at a time."""
        tick = int(instant)
        kind = {"between": tick != instant, "for_rays": for_rays}
        if view := self._lookback.kept_view(tick, keys, **kind):
            return view
        if not self._keeps(instant):
            raise self._refusal(instant, "")
        frames = list(islice(self._frames, tick - self._frames[0].tick, None))
        undos = [frame.undo for frame in frames]
        is_quick = len(self._table) <= SHORT_COLUMN and len(undos) <= _FEW_FRAMES
        if not is_quick:
            refuse_if_brief()
        with nullcontext() if is_quick or is_counted else uncounted():
            view = self._lookback.view(tick, frames[0].moment, undos, keys, **kind)
        self._trim_lookback()
        return view

    def check_all(self, instants: Doubles, first: float, last: float) -> None:
        """Refuse the first row that is not kept. All are if `first` and `last` are."""
        if not (self._keeps(first) and self._keeps(last)):
            row = list(map(self._keeps, instants.tolist())).index(False)
            raise self._refusal(instants.item(row), f"row {row}: ")

    def _keeps(self, instant: float) -> bool:
        return bool(self._frames) and self._frames[0].tick <= instant <= self._frames[-1].tick

    def _refusal(self, instant: float, row: str) -> InvalidInputError:
        message = "no tick is kept yet; the next one is, if the world's `history` is set"
        if frames := self._frames:
            tick = str(instant).removesuffix(".0")
            message = f"tick {tick} is not kept; ticks {frames[0].tick} to {frames[-1].tick} are"
        return InvalidInputError.at("at_tick", row + message)
