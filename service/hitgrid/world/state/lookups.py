"""From the ids that a request names to their slots, or to an error that names the row."""

import numpy as np

from hitgrid.arrays import Array, Integers
from hitgrid.errors import InvalidInputError
from hitgrid.schema.columns import IdList
from hitgrid.world.state.id_table import UNKNOWN, survey
from hitgrid.world.state.state import State


def ids_in_rows(ids: IdList, rows: Integers) -> IdList:
    return [ids[row] for row in rows.tolist()] if isinstance(ids, list) else ids[rows]


def _quoted(ids: IdList, row: int) -> str:
    return repr(ids[row]) if isinstance(ids[row], str) else str(ids[row])


def _first_repeat(ids: IdList) -> int:
    if not isinstance(ids, list):
        ordered = np.sort(ids)
        if (ordered[1:] != ordered[:-1]).all():
            return -1
        ids = ids.tolist()
    first_rows: dict[int | str, int] = {}
    return next((row for row, id in enumerate(ids) if first_rows.setdefault(id, row) != row), -1)


def find_distinct(state: State, ids: IdList, path: str) -> tuple[Array, int]:
    """The slots of distinct ids, and how many of them name no object. `path` has a {} for a row."""
    slots = state.ids.find(ids)
    repeat, absent = survey(slots, state.table["alive"])
    if absent > 1 and repeat < 0:
        unknown = np.flatnonzero(slots == UNKNOWN)
        repeat = _first_repeat(ids_in_rows(ids, unknown))
        repeat = repeat if repeat < 0 else unknown[repeat]
    if repeat >= 0:
        raise InvalidInputError.at(path.format(repeat), f"id {_quoted(ids, repeat)} is named twice")
    return slots, absent


def find_all(state: State, ids: IdList, path: str, advice: str = "") -> Array:
    """The slots of distinct ids, which must all name objects."""
    slots, absent = find_distinct(state, ids, path)
    if absent:
        row = int(state.table["alive"][slots].argmin())
        message = f"no object has id {_quoted(ids, row)}{advice}"
        raise InvalidInputError.at(path.format(row), message)
    return slots


def find_existing(
    state: State, ids: IdList, path: str, *, skip: bool
) -> tuple[Array, Array | None]:
    """The slots of the ids that name objects, and which rows those are if not all."""
    if not skip:
        return find_all(state, ids, path, '; send "missing": "skip" to pass over such'), None
    slots, absent = find_distinct(state, ids, path)
    if not absent:
        return slots, None
    alive = state.table["alive"][slots]
    return slots[alive], np.flatnonzero(alive)
