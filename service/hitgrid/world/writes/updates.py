"""Applies an update. A fault may be raised half way: the transaction undoes the rest."""

from collections.abc import Sequence
from itertools import chain, compress

import numpy as np

from hitgrid.arrays import Array, Slots
from hitgrid.schema.columns import IdList
from hitgrid.schema.objects import SPAWN_COLUMNS, Move, Object, Patch, Spawn, Update
from hitgrid.schema.replies import Updated
from hitgrid.world.state.fields import FIELDS, GEOMETRIC, Writer, refuse_matrix_objects
from hitgrid.world.state.id_table import UNKNOWN
from hitgrid.world.state.lookups import find_distinct, find_existing, ids_in_rows
from hitgrid.world.state.redo import Named
from hitgrid.world.state.state import State
from hitgrid.world.writes.following import follow
from hitgrid.world.writes.hierarchy import Parenting, remove
from hitgrid.world.writes.walking import walk

_MOVE_COLUMNS = {
    "positions": "position",
    "rotations": "rotation",
    "velocities": "velocity",
    "matrices": "matrix",
}
_FILTERS = {"static", "layer", "mask", "group"}


def update(state: State, request: Update) -> Updated:
    """The `update` operation."""
    apply_update(state, request, "")
    walked = walk(state, request, "") if request.walk else None
    follow(state)
    return Updated(state.facts.version, state.facts.objects, walked=walked)


def apply_update(state: State, request: Update, within: str) -> None:
    """Apply the five parts in order. `within` is the update's own path in the body."""
    skip, parenting = request.missing == "skip", Parenting(state)
    if request.remove is not None:
        slots, _ = find_distinct(state, request.remove, f"{within}remove[{{}}]")
        remove(state, slots)
    if request.upsert:
        slots = upsert(state, request.upsert, f"{within}upsert")
        parents = [row.parent for row in request.upsert]
        parenting.name(slots, parents, f"{within}upsert[{{}}].parent")
    if request.spawn:
        _spawn(state, parenting, request.spawn, f"{within}spawn")
    if request.patch:
        _patch(state, parenting, request.patch, f"{within}patch", skip=skip)
    parenting.settle()
    if state.open.teleported:  # a sweep starts from here
        follow(state)
    if request.move is not None:
        _move(state, request.move, f"{within}move", skip=skip)
    follow(state)


def _claim(state: State, ids: IdList, path: str) -> tuple[Array, bool]:
    """Living slots for these ids, and whether any of them held something that is worth saving."""
    slots, absent = find_distinct(state, ids, path)
    state.facts.objects += absent
    state.limits.check("max_objects", state.facts.objects, "objects")
    unknown = np.flatnonzero(slots == UNKNOWN)
    slots[unknown] = state.new_slots(ids_in_rows(ids, unknown))
    state.open.redo.append(
        Named(slots if absent == len(slots) else slots[~state.table["alive"][slots]])
    )
    state.table.write("alive", slots, True)
    state.changed(slots, replaced=True)
    save = len(unknown) < len(slots)
    if state.has_parents:
        state.set_parents(slots, 0, save=save)
    return slots, save


def upsert(state: State, rows: Sequence[Object], where: str) -> Slots:
    """Create or replace whole objects, as yet with no parents. Returns their slots."""
    slots, save = _claim(state, [row.id for row in rows], f"{where}[{{}}].id")
    writer = Writer(state, slots, where, save=save)
    for field in FIELDS:
        writer.set(field, [getattr(row, field) for row in rows])
    writer.teleport()
    writer.refit()
    return slots


def _spawn(state: State, parenting: Parenting, batches: Sequence[Spawn], where: str) -> None:
    columns = [batch.ids for batch in batches]
    ids: IdList
    if any(isinstance(column, list) for column in columns):
        ids = list(chain(*(c if isinstance(c, list) else c.tolist() for c in columns)))
    else:
        ids = np.concatenate(columns)
    all_slots, save = _claim(state, ids, f"{where}[0].ids[{{}}]" if len(batches) == 1 else where)
    ends = np.cumsum([len(column) for column in columns])
    for at, (batch, slots) in enumerate(zip(batches, np.split(all_slots, ends[:-1]), strict=True)):
        own = {field: getattr(batch, column) for column, field in SPAWN_COLUMNS.items()}
        writer = Writer(state, slots, f"{where}[{at}]", save=save)
        for field in FIELDS:
            writer.set(field, [getattr(batch, field)] if own.get(field) is None else own[field])
        writer.teleport()
        writer.refit()
        if batch.parents is None:
            parenting.name(slots, [batch.parent], f"{where}[{at}].parent")
        else:
            parenting.name(slots, batch.parents, f"{where}[{at}].parents[{{}}]")


def _patch(
    state: State, parenting: Parenting, rows: Sequence[Patch], where: str, *, skip: bool
) -> None:
    slots, kept = find_existing(state, [row.id for row in rows], f"{where}[{{}}].id", skip=skip)
    rows = rows if kept is None else [rows[at] for at in kept.tolist()]
    named: dict[str, list[int]] = {}
    for at, row in enumerate(rows):
        for field in row.model_fields_set:
            if (field != "matrix" or row.matrix) and (field != "teleport" or row.teleport):
                named.setdefault(field, []).append(at)

    def slots_naming(*fields: str) -> Slots:
        return slots[sorted({at for field in fields for at in named.get(field, ())})]

    if asking := named.pop("parent", None):
        parents = [rows[at].parent for at in asking]
        is_new = parenting.are_new(slots[asking], parents)
        named["parent"] = list(compress(asking, is_new))
        given_rows = np.array(named["parent"], np.int64) if kept is None else kept[named["parent"]]
        path = f"{where}[{{}}].parent"
        parenting.name(slots[named["parent"]], list(compress(parents, is_new)), path, given_rows)
    for field in filter(named.__contains__, FIELDS):
        if field in ("rotation", "scale"):
            refuse_matrix_objects(state, slots[named[field]], f"{where}.{field}")
        values = [getattr(rows[at], field) for at in named[field]]
        Writer(state, slots[named[field]], where).change(field, values)
    if "teleport" in named or "parent" in named:
        Writer(state, slots_naming("teleport", "parent"), where).teleport()
    if GEOMETRIC & named.keys():
        Writer(state, slots_naming(*GEOMETRIC), where).refit()
    state.changed(slots, replaced=False)
    state.changed(slots_naming("shape", "volume", "scale", *_FILTERS), replaced=True)


def _move(state: State, move: Move, where: str, *, skip: bool) -> None:
    slots, kept = find_existing(state, move.ids, f"{where}.ids[{{}}]", skip=skip)
    if move.rotations is not None:
        refuse_matrix_objects(state, slots, f"{where}.rotations")
    writer = Writer(state, slots, where)
    for column, field in _MOVE_COLUMNS.items():
        if (values := getattr(move, column)) is not None:
            writer.change(field, values if kept is None else values[kept])
    if move.teleport:
        writer.teleport()
    if move.rotations is not None or move.matrices is not None:
        writer.refit()
    state.changed(slots, replaced=False)
