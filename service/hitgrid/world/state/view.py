"""A world at one moment, as queries see it. It never changes, so any number can share it."""

from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Array, Keys, Slots
from hitgrid.domains.grid import Grid
from hitgrid.domains.intervals import STILL, Interval
from hitgrid.domains.scene import Scene
from hitgrid.geometry.bodies import Bodies
from hitgrid.trials.posing import Trial


class Moment(NamedTuple):
    """What is kept of a tick beside its columns."""

    version: int
    grids: list[Grid]


class Columns(NamedTuple):
    """As in a `Scene`, and likewise the objects' `data`, which kernels never see."""

    bodies: Bodies
    patched: Slots
    patches: Bodies
    data: Array
    data_patches: Array

    def text_at(self, slot: int) -> bytes | None:
        """An object's `data`, as JSON."""
        if len(self.patched) and slot in self.patched:
            return self.data_patches.item(self.patched.searchsorted(slot)) or None
        return self.data.item(slot) or None


class View:
    """It keeps alive all that its scene has the address of."""

    def __init__(
        self,
        moment: Moment,
        columns: Columns,
        keys: Keys,
        *,
        for_rays: bool,
        interval: Interval = STILL,
    ) -> None:
        (self.version, self.grids), self.columns = moment, columns
        self._occupancies = [grid.occupancy for grid in self.grids] if for_rays else []
        cells = np.array([grid.cells.address for grid in self.grids], np.int64)
        occupancies = np.array([each.address for each in self._occupancies], np.int64)
        self.scene = Scene(
            columns.bodies, keys, cells, occupancies, columns.patched, columns.patches, interval
        )
        self.is_plain = not (len(columns.patched) or len(interval.movers))
        """Whether every object is just as the scene's `bodies` has it."""
        self.last_trial: tuple[object, Slots, Trial] | None = None
        """A cache for `check`: the ids that it was last given, their slots, and their trial."""
