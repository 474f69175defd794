"""The `walk` of an update."""

import math

import numpy as np

from hitgrid.arrays import Array, Flags, Slots
from hitgrid.errors import FieldError, InvalidInputError, LimitError
from hitgrid.geometry.bodies import MESH
from hitgrid.schema.objects import Update
from hitgrid.schema.walking import Walk, Walked
from hitgrid.walking.crowds import MOST_NEARBY, CrowdedError, Ends, walk_all
from hitgrid.walking.walkers import Course
from hitgrid.world.state.fields import Writer
from hitgrid.world.state.lookups import find_existing
from hitgrid.world.state.state import State

_SLOPE_ROUNDING = 1e-5  # radians: a ramp that is built at `max_slope` is ground
_LEAST_RISE = 1e-3  # an upright wall is never ground


def walk(state: State, request: Update, within: str) -> Walked:
    """Move the walkers. `within` is the update's own path in the body."""
    asked, where = request.walk, f"{within}walk"
    assert asked is not None
    slots, kept = find_existing(
        state, asked.ids, f"{where}.ids[{{}}]", skip=request.missing == "skip"
    )
    rows = np.arange(len(slots)) if kept is None else kept

    def refuse(faulty: Flags, reason: str) -> None:
        if np.count_nonzero(faulty):
            at = faulty.argmax()
            message = f"object {state.ids.one(slots[at])!r} {reason}"
            raise InvalidInputError.at(f"{where}.ids[{rows[at]}]", message)

    refuse(state.table["form"].take(slots) == MESH, "is a mesh; a walker must be convex")
    refuse(state.table["parent"].take(slots) != 0, "has a parent; a walker must have none")
    try:
        ends = _ends_of(state, asked, slots, asked.translations.take(rows, axis=0))
    except CrowdedError as error:
        field = f"{where}.ids[{rows[error.row]}]"
        message = f"more than the limit of {MOST_NEARBY:,} triangles or objects are around it"
        raise LimitError(f"{field}: {message}", [FieldError(field, message)]) from None
    state.limits.check("max_coordinate", abs(ends.positions).max(initial=0), where)
    Writer(state, slots, where).set("position", ends.positions.copy())  # the reply is the caller's
    state.changed(slots, replaced=False)
    if kept is not None:
        ends = Ends(*(_spread(column, kept, len(asked.ids)) for column in ends))
    return Walked(
        ends.positions,
        state.ids.of(ends.ground_slots),
        ends.ground_normals,
        state.ids.of(ends.wall_slots),
        ends.wall_normals,
    )


def _ends_of(state: State, asked: Walk, slots: Slots, translations: Array) -> Ends:
    grids, size = state.moment().grids, math.hypot(*asked.up)
    course = Course(
        state.table.bodies,
        state.ids.keys,
        state.table["parent"],
        np.array([grid.cells.address for grid in grids], np.int64),
        (asked.up[0] / size, asked.up[1] / size, asked.up[2] / size),
        asked.skin,
        max(math.cos(math.radians(asked.max_slope) + _SLOPE_ROUNDING), _LEAST_RISE),
        asked.step_height,
        asked.snap,
        asked.mask,
    )
    return walk_all(course, slots, translations)


def _spread(column: Array, rows: Array, count: int) -> Array:
    """With missing rows for the ids that were skipped."""
    whole = np.full((count, *column.shape[1:]), -1 if column.ndim == 1 else np.nan, column.dtype)
    whole[rows] = column
    return whole
