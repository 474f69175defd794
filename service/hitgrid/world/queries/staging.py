"""Gives exact tests a table that has some objects as they were, at a tick or between two."""

import threading
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Slots
from hitgrid.domains.gathering import FIRST_ROOM, MOST_IF_BRIEF
from hitgrid.domains.outlooks import Workspace, fill_stage
from hitgrid.geometry.bodies import Bodies
from hitgrid.jit import refuse_if_brief, zeros
from hitgrid.world.state.table import COLUMNS
from hitgrid.world.state.view import View


def _new_workspace(rows: int) -> Workspace:
    stage = Bodies.of({name: zeros(rows, COLUMNS[name]) for name in Bodies._fields})
    return Workspace(np.empty(rows, np.int64), stage, np.arange(rows))


class _Thread(threading.local):
    def __init__(self) -> None:
        self.workspace = _new_workspace(FIRST_ROOM)


_thread = _Thread()


def workspace_for(rows: int) -> Workspace:
    """This thread's, or a new one if that has too few rows."""
    if rows <= FIRST_ROOM:
        return _thread.workspace
    if rows > MOST_IF_BRIEF:
        refuse_if_brief()
    return _new_workspace(rows)


def fraction_of(instant: float | None) -> float:
    return instant % 1 if instant else 0.0


class Staged(NamedTuple):
    """Some objects, as rows of a table. It holds until this thread stages any others."""

    bodies: Bodies
    rows: Slots
    slots: Slots | None  # of the table's rows; None where it is the world's own

    @classmethod
    def of(cls, view: View, instant: float | None, slots: Slots) -> "Staged":
        """As they are at an instant of the view's, in the same order."""
        if view.is_plain:
            return cls(view.scene.bodies, slots, None)
        stage = workspace_for(len(slots)).stage
        fill_stage(view.scene, slots, fraction_of(instant), stage)
        return cls(stage, np.arange(len(slots)), slots)

    def slots_of(self, rows: Slots) -> Slots:
        """Whose some rows are."""
        return rows if self.slots is None else self.slots.take(rows)

    def slot_of(self, row: int) -> int:
        """Whose one row is."""
        return row if self.slots is None else self.slots.item(row)
