"""Makes a new state out of an image, or out of a state that has become mostly empty slots."""

from dataclasses import replace

import numpy as np

from hitgrid.arrays import Slots, Vectors
from hitgrid.geometry.bodies import NO_MODEL
from hitgrid.geometry.models import MeshModel
from hitgrid.limits import Limits
from hitgrid.schema.requests import Settings
from hitgrid.world.state.catalogue import Catalogue
from hitgrid.world.state.facts import Brought, Facts, bytes_of_imports
from hitgrid.world.state.fields import fit_bounds
from hitgrid.world.state.ids import FREE, Ids
from hitgrid.world.state.ignore_lists import IgnoreLists
from hitgrid.world.state.state import Contents, State
from hitgrid.world.state.table import COLUMNS, UNTIL_THE_TICK, Table
from hitgrid.world.step.ordering import in_order
from hitgrid.world.stored import records
from hitgrid.world.stored.image import Image
from hitgrid.world.stored.meshes import model_of
from hitgrid.world.stored.records import unpack

_SPARE_SLOTS = 4096
_SPARE_RATIO = 4


def restored(name: str, limits: Limits, image: Image) -> State:
    """Works out, once, all that is derived. It uses the image up, and applies no limit."""
    living, pairs, catalogue = np.flatnonzero(image["alive"]), image.pairs, Catalogue()
    meshes = {name: model_of(name, mesh) for name, mesh in image.meshes.items()}
    for model in meshes.values():
        catalogue.add(model)
    _find_addresses(image, living, meshes, catalogue)
    ids = _ids(image, np.concatenate((living, pairs.ravel())))
    data_bytes = _drop_dead_texts(image, living)
    for column in map(image.columns.get, UNTIL_THE_TICK):
        if column is not None:  # a tick clears only the rows that it sees
            column[column.reshape(len(column), -1).any(axis=1) & ~image["alive"]] = 0
    list_numbers = image.columns.pop("ignore", None)
    table = Table(image.capacity, {n: array for n, array in image.columns.items() if n in COLUMNS})
    ignore_lists = IgnoreLists()
    if list_numbers is not None:
        used, places = np.unique(list_numbers[living], return_inverse=True)
        lists = [image.ignore_lists[number] for number in used.tolist()]
        table.write("ignore", living, ignore_lists.add(lists, ids, table)[places])
    imports = {prefix: Brought(*brought) for prefix, brought in image.imports.items()}
    facts = Facts(
        Settings.model_construct(**image.settings),
        image.epoch,
        in_order(pairs, ids.keys) if len(pairs) else pairs,
        version=image.version,
        tick=image.tick,
        objects=len(living),
        used_slots=image.slots,
        data_bytes=data_bytes,
        meshes=meshes,
        imports=imports,
        import_bytes=bytes_of_imports(imports),
    )
    contents = Contents(facts, table, ids, catalogue, ignore_lists, image.idempotency)
    state = State(name, limits, contents)
    fit_bounds(state, living)
    return state


def _points(data: memoryview) -> Vectors:
    return unpack(data, records.POINT).astype(np.float64)


def _find_addresses(
    image: Image, living: Slots, meshes: dict[str, MeshModel], catalogue: Catalogue
) -> None:
    """Only the hulls of living objects are built."""
    numbers = image.columns.pop("model", None)
    if numbers is None or not any(image.models):
        return
    addresses = np.full(len(image.models), NO_MODEL, np.int64)
    for number in np.unique(numbers[living]).tolist():
        match image.models[number]:
            case str(name):
                addresses[number] = meshes[name].address
            case records.Hull(points):
                addresses[number] = catalogue.hull(_points(points)).address
    image["model"][living] = addresses[numbers[living]]


def _ids(image: Image, slots: Slots) -> Ids:
    keys, names = np.full(image.capacity, FREE, np.int64), None
    keys[slots] = image["integer_id"][slots]
    if image.has_string_ids:
        names, named = np.empty(image.capacity, object), slots[keys[slots] == records.STRING_ID]
        names[named] = image["string_id"][named]
    return Ids(keys, names)


def _drop_dead_texts(image: Image, living: Slots) -> int:
    """Returns the size of those that are left."""
    column = image.columns.pop("data", None)
    if column is None or not (texts := column[living]).any():
        return 0
    image["data"][living] = texts
    return sum(map(len, filter(None, texts)))


def is_sparse(state: State) -> bool:
    """Whether `repacked` pays. A history holds on to the numbers of slots, so it rules that out."""
    facts = state.facts
    needed = facts.objects + 2 * len(facts.pairs)
    return facts.used_slots > _SPARE_SLOTS + _SPARE_RATIO * needed and not facts.settings.history


def repacked(state: State) -> State:
    """The same world in as few slots as it needs. The old state is left as it is."""
    slots, old, names = np.append(0, state.slots_that_matter()), state.table, state.ids.names
    columns = {name: old[name].take(slots, axis=0) for name in COLUMNS if not old.is_blank(name)}
    if "parent" in columns:
        columns["parent"][:] = slots.searchsorted(columns["parent"] * columns["alive"])
    ids = Ids(state.ids.keys[slots], None if names is None else names[slots])
    pairs = slots.searchsorted(state.facts.pairs).astype(np.int32)
    facts = replace(state.facts, pairs=pairs, used_slots=len(slots))
    table = Table(len(slots), columns)
    contents = Contents(facts, table, ids, state.catalogue, state.ignore_lists, state.idempotency)
    return State(state.name, state.limits, contents)
