"""One write: what it takes to undo it, to store it, and to finish it once it stands."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from hitgrid.arrays import Array
from hitgrid.world.state.facts import Facts
from hitgrid.world.state.redo import Redo
from hitgrid.world.state.undo import Undo


@dataclass(slots=True)
class Transaction:
    """Each change is noted here before it is made, so a write may be cut short anywhere.

    Setting `stands` is the commit. Until the state has rolled the transaction back or forward, it
    answers nothing else. Both can themselves be cut short, and are then begun again.
    """

    before: Facts
    columns: dict[str, Array]
    """The table's, which are put back if it grew."""
    had_string_ids: bool
    models: int
    """How many the catalogue held."""
    stands: bool = False
    ignore_lists: tuple[int, int, int] | None = None
    """Their `extent`, if the write has set any."""
    undo: Undo = field(default_factory=Undo)
    redo: Redo = field(default_factory=list)
    new_slots: list[Array] = field(default_factory=list)
    removed: list[Array] = field(default_factory=list)
    touched: list[Array] = field(default_factory=list)
    """The slots that the index was told of."""
    followed: int = 0
    """How many of those the children have followed."""
    teleported: list[Array] = field(default_factory=list)
    """The slots whose descendants have yet to be teleported too."""
    follow_up: deque[Callable[[], object]] = field(default_factory=deque)
    """Work that cannot be undone, and so waits for the commit. Each does no harm if redone."""
