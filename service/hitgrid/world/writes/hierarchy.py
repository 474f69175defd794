"""Parents: who has which, and what goes with a removed one."""

from typing import NamedTuple, NoReturn

import numpy as np

from hitgrid.arrays import Array, Integers, Slots
from hitgrid.errors import InvalidInputError
from hitgrid.limits import MAX_DEPTH
from hitgrid.schema.columns import IdList
from hitgrid.world.state.state import State
from hitgrid.world.state.table import LOCAL_POSE, POSE

Parents = Array | list[int | str | None]
_PENDING = -1  # in the column `parent`, until the whole update is known


class _Claim(NamedTuple):
    """Objects that have named a parent, which may yet be created."""

    slots: Slots
    parents: IdList  # one for each, or one for all
    rows: Integers
    path: str  # with a {} for a row


class Parenting:
    """The parents that one update names. They are judged together, once all objects exist."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._claims: list[_Claim] = []

    def name(self, slots: Slots, parents: Parents, path: str, rows: Integers | None = None) -> None:
        """Give objects a parent each, or one for all, or None. They keep their local poses."""
        if isinstance(parents, list) and parents.count(None) == len(parents):
            self._release(slots)
            return
        table, rows = self._state.table, np.arange(len(slots)) if rows is None else rows
        ids = [id for id in parents if id is not None] if isinstance(parents, list) else parents
        if len(ids) < len(parents):
            is_named = np.array([parent is not None for parent in parents])
            self._release(slots[~is_named])
            slots, rows = slots[is_named], rows[is_named]
        _copy_poses(self._state, POSE, LOCAL_POSE, slots[table["parent"][slots] == 0])
        table.write("parent", slots, _PENDING)
        self._claims.append(_Claim(slots, ids, rows, path))

    def are_new(self, slots: Slots, parents: list[int | str | None]) -> list[bool]:
        """For each object, whether a parent is another than it has."""
        one, olds = self._state.ids.one, self._state.table["parent"][slots].tolist()
        return [
            old == _PENDING or new != (one(old) if old else None)
            for old, new in zip(olds, parents, strict=True)
        ]

    def _release(self, slots: Slots) -> None:
        state = self._state
        if state.has_parents and len(slots := slots[state.table["parent"][slots] != 0]):
            state.changed(slots, replaced=False)
            _copy_poses(state, LOCAL_POSE, POSE, slots)
            state.set_parents(slots, 0)

    def settle(self) -> None:
        """Find the parents, and refuse what is no forest."""
        if not self._claims:
            return
        state, table = self._state, self._state.table
        claims = [self._resolved(claim) for claim in reversed(self._claims)]
        slots, children = np.concatenate([claim.slots for claim in claims]), state.children
        if slot := children.first_too_deep(slots) or children.first_too_deep(
            children.families(slots)
        ):
            self._refuse_ancestry(_ancestry(table["parent"], slot), claims)

    def _resolved(self, claim: _Claim) -> _Claim:
        """Write the parents that no later claim has replaced. Returns the claim to those."""
        state, table, (slots, ids, rows, path) = self._state, self._state.table, claim
        parents, stands = np.resize(state.ids.find(ids), len(slots)), table["parent"][slots] < 0
        if (unknown := stands & ~table["alive"][parents]).any():
            at = int(unknown.argmax())
            id = (ids if isinstance(ids, list) else ids.tolist())[at % len(ids)]
            raise InvalidInputError.at(path.format(rows[at]), f"no object has id {id!r}")
        state.set_parents(slots := slots[stands], parents[stands])
        return _Claim(slots, [], rows[stands], path)

    def _refuse_ancestry(self, line: list[int], claims: list[_Claim]) -> NoReturn:
        """Blame a row that made a link of the cycle, or else of the line."""
        one, is_cycle = self._state.ids.one, line[-1] != 0
        if is_cycle:
            line = line[line.index(line[-1]) :]
        claim, at = next(
            (claim, int(is_link.argmax()))
            for claim in claims
            if (is_link := np.isin(claim.slots, line)).any()
        )
        message = (
            f"object {one(claim.slots[at])!r} would be its own ancestor, in a cycle"
            if is_cycle
            else f"object {one(line[0])!r} would have a depth of {len(line) - 2:,} ancestors; "
            f"the limit is {MAX_DEPTH}"
        )
        raise InvalidInputError.at(claim.path.format(claim.rows[at]), message)


def _ancestry(parents: Array, slot: int) -> list[int]:
    """A slot and those above it, up to zero or to the first that comes again."""
    line = {0: None}
    while slot not in line:
        line[slot], slot = None, parents.item(slot)
    return [*list(line)[1:], slot]


def _copy_poses(
    state: State, sources: tuple[str, ...], targets: tuple[str, ...], slots: Slots
) -> None:
    table = state.table
    for source, target in zip(sources, targets, strict=True):
        # A matrix comes last, and means nothing without the flag before it.
        own = slots[table[targets[-2]][slots]] if source == sources[-1] else slots
        table.write(target, own, table[source].take(own, axis=0))


def remove(state: State, slots: Slots) -> None:
    """Remove those of some objects that are alive, and the descendants of all."""
    if state.has_parents:
        roots = slots[state.table["parent"][slots] == 0]
        slots = np.concatenate((roots, state.children.families(slots)))
    state.kill(slots[state.table["alive"][slots]])
