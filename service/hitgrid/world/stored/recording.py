"""Writes a world's records: what the present write has changed, or all that there is."""

from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Addresses, Array, Slots
from hitgrid.domains.candidates import NO_PAIRS, NO_SLOTS
from hitgrid.geometry.bodies import NO_MODEL
from hitgrid.geometry.models import HullModel, MeshModel
from hitgrid.limits import MAX_ID
from hitgrid.schema.wire import Format, encode
from hitgrid.world.state.facts import Facts
from hitgrid.world.state.idempotency import Receipt, weight_of
from hitgrid.world.state.persistent_maps import changes_between
from hitgrid.world.state.redo import Copied, Drifted, Named, Paired, Redo, Wrote
from hitgrid.world.state.state import State
from hitgrid.world.state.table import OF_CHILDREN, UNTIL_THE_TICK
from hitgrid.world.stored import records
from hitgrid.world.stored.meshes import record_of
from hitgrid.world.stored.records import STORED_COLUMNS, STORED_TEXTS, pack, pack_shared, pack_slots

_LARGEST_STORED_REPLY = 256 << 10
# About what loading takes. These only time snapshots.
_SECONDS_A_RECORD, _SECONDS_A_STEP, _SECONDS_A_BYTE = 1e-5, 5e-6, 1e-9
_SECONDS_A_SLOT = {records.Copy: 5e-9, records.Drift: 5e-8}


class Recorded(NamedTuple):
    """A record, and about how long it takes to load."""

    data: bytes
    seconds: float


def change(state: State, receipt: Receipt | None) -> Recorded:
    """What the open transaction has done. That of a world's first write is a snapshot too."""
    transaction = state.transaction
    assert transaction is not None
    before = transaction.before if transaction.before.version else None
    return _record(state, before, transaction.redo, {}, receipt)


def snapshot(state: State, receipt: Receipt | None = None) -> Recorded:
    """The whole world, as it will be if an open transaction stands."""
    table, slots = state.table, state.slots_that_matter()
    living = slots[table["alive"][slots]]
    redo: Redo = [Named(slots)]
    children = living[table["parent"][living] != 0] if state.has_parents else NO_SLOTS
    for name in (*STORED_COLUMNS, "model"):
        if name != "origin" and not table.is_blank(name):
            having = children if name in OF_CHILDREN else living
            redo.append(Wrote(name, having, table[name].take(having, axis=0)))
    for name in (*STORED_TEXTS, "ignore"):
        if not table.is_blank(name) and len(having := living[table[name][living].astype(bool)]):
            redo.append(Wrote(name, having, table[name][having]))
    redo.append(Copied("position", "origin", None))
    if not state.is_ticking:
        dirty = living[table["dirty"][living]]
        moved = dirty[(table["origin"][dirty] != table["position"][dirty]).any(axis=1)]
        redo.append(Wrote("origin", moved, table["origin"][moved]))
    redo.append(Paired(state.facts.pairs, NO_PAIRS))
    return _record(
        state, None, redo, state.idempotency.versions, receipt or state.idempotency.latest
    )


def _record(
    state: State,
    before: Facts | None,
    redo: Redo,
    requests: dict[str, int],
    receipt: Receipt | None,
) -> Recorded:
    if state.is_ticking:
        redo = [it for it in redo if not (isinstance(it, Wrote) and it.column in UNTIL_THE_TICK)]
    facts, steps = state.facts, _steps(state, redo)
    meshes = changes_between(before.meshes if before else {}, facts.meshes)
    is_configured = before is None or before.settings is not facts.settings
    data = records.encode_change(
        records.Change(
            version=facts.version,
            tick=facts.tick,
            slots=facts.used_slots,
            has_string_ids=state.ids.names is not None,
            epoch=None if before else facts.epoch,
            settings=dict(facts.settings) if is_configured else None,
            meshes={name: model and record_of(model) for name, model in meshes.items()},
            imports=changes_between(before.imports if before else {}, facts.imports),
            steps=steps,
            requests_kept=len(state.idempotency.versions),
            requests={**requests, receipt.request_id: receipt.version} if receipt else {**requests},
            reply=receipt and _reply(receipt),
        )
    )
    passes = sum(_SECONDS_A_SLOT.get(type(step), 0) for step in steps) * facts.used_slots
    seconds = _SECONDS_A_RECORD + _SECONDS_A_STEP * len(redo) + _SECONDS_A_BYTE * len(data)
    return Recorded(data, seconds + passes)


def _reply(receipt: Receipt) -> tuple[str, bytes] | None:
    _, _, operation, reply = receipt
    if weight_of(reply) > _LARGEST_STORED_REPLY:
        return None
    return operation, reply if isinstance(reply, bytes) else encode(reply, Format.MSGPACK)


def _steps(state: State, redo: Redo) -> list[records.Step]:
    steps: list[records.Step] = []
    slots, packed = None, pack_slots(NO_SLOTS)
    for done in redo:
        if isinstance(done, Wrote | Named | Copied) and done.slots is not None:
            if not len(done.slots):
                continue
            if done.slots is not slots:
                slots, packed = done.slots, pack_slots(done.slots)
        match done:
            case Wrote(name, _, values) if name in STORED_COLUMNS:
                _open_columns(steps, packed)[name] = pack_shared(values, STORED_COLUMNS[name])
            case Wrote(name, _, values):
                steps.append(_references(state, packed, name, values))
            case Named():
                steps.append(_ids(state, packed, done.slots))
            case Copied(source, target, where):
                steps.append(records.Copy(None if where is None else packed, source, target))
            case Drifted(dt):
                steps.append(records.Drift(dt))
            case Paired(began, ended):
                steps.append(records.SetPairs(pack(began, records.PAIR), pack(ended, records.PAIR)))
    return steps


def _open_columns(steps: list[records.Step], packed: records.PackedSlots) -> dict[str, memoryview]:
    """Those of the last step if it sets the same slots, or else of a new one."""
    last = steps[-1] if steps else None
    if not (isinstance(last, records.SetColumns) and last.slots is packed):
        steps.append(last := records.SetColumns(packed, {}))
    return last.columns


def _ids(state: State, packed: records.PackedSlots, slots: Slots) -> records.SetIds:
    keys, strings = state.ids.keys.take(slots), []
    if state.ids.names is not None:
        is_string = keys > MAX_ID
        keys[is_string], strings = records.STRING_ID, state.ids.names[slots[is_string]].tolist()
    return records.SetIds(packed, pack(keys, records.INTEGER), strings)


def _references(
    state: State, packed: records.PackedSlots, column: str, values: Array
) -> records.Step:
    """For a column that only points to what it holds."""
    if column == "model":
        return _models(state, packed, values)
    if column == "ignore":
        distinct, numbers = _numbered(values)
        return records.SetIgnore(packed, list(map(state.ignore_lists.at, distinct)), numbers)
    return records.SetTexts(packed, column, values.tolist())


def _numbered(addresses: Addresses) -> tuple[list[int], memoryview]:
    """The distinct ones, and the place of each among those."""
    distinct = np.unique(addresses)
    ranks, last_uses = distinct.searchsorted(addresses), np.empty(len(distinct), np.int64)
    last_uses[ranks.ravel()] = np.arange(ranks.size)
    order = last_uses.argsort()  # so that a record does not depend on where things lie in memory
    return distinct[order].tolist(), pack_shared(order.argsort()[ranks], records.NUMBER)


def _models(state: State, packed: records.PackedSlots, addresses: Addresses) -> records.SetModels:
    """A mesh goes by its name, since its objects follow the name."""
    distinct, numbers = _numbered(addresses)
    models: list[records.Hull | str | None] = []
    for address in distinct:
        model = None if address == NO_MODEL else state.catalogue.models[address]
        if isinstance(model, HullModel):
            models.append(records.Hull(pack(model.points, records.POINT)))
        else:
            models.append(model.name if isinstance(model, MeshModel) else None)
    return records.SetModels(packed, models, numbers)
