"""Files as requests: one becomes a mesh's arrays, or the objects of an import.

A file is read before the world is touched, and so without its lock.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from hitgrid.errors import InvalidInputError
from hitgrid.formats import SEGMENT, TRIANGLE, Mesh, Part, bake_scales, flatten, read_scene
from hitgrid.limits import MAX_ID_CHARACTERS, Limits
from hitgrid.schema.fields import RequestModel, fits_as_data
from hitgrid.schema.meshes import Import, PutMesh
from hitgrid.schema.objects import Object
from hitgrid.schema.replies import Imported
from hitgrid.world.state.facts import Brought, Facts, bytes_of_imports
from hitgrid.world.state.persistent_maps import with_changes
from hitgrid.world.state.state import State
from hitgrid.world.writes.following import follow
from hitgrid.world.writes.hierarchy import remove
from hitgrid.world.writes.meshes import drop_meshes, holds_already, name_meshes
from hitgrid.world.writes.updates import upsert

_ROOM_FOR_REPEATS = 10  # characters of an id that are left for "#2" and its like
_LONGEST_NAME = 512


class ImportedScene(RequestModel):
    """An import whose file has been read."""

    prefix: str
    meshes: list[PutMesh]
    objects: list[Object]


def without_file(request: RequestModel, limits: Limits) -> RequestModel:
    """The request that does the same as this one, but holds no file."""
    if type(request) is PutMesh and request.file is not None:
        scene = read_scene(request.file, limits, has_radius=request.radius is not None)
        return PutMesh.parse({"name": request.name} | _mesh_fields(flatten(scene, limits), request))
    return _read_import(request, limits) if type(request) is Import else request


def _mesh_fields(mesh: Mesh, request: PutMesh | Import) -> dict[str, Any]:
    """Only triangles are welded, and only the rest have a radius."""
    vertices, faces = mesh
    if faces.shape[1] == TRIANGLE:
        return {"vertices": vertices, "triangles": faces, "weld": request.weld}
    segments = {"segments": faces} if faces.shape[1] == SEGMENT else {}
    return {"vertices": vertices, "radius": request.radius} | segments


def _mesh_name(mesh: Mesh, request: Import) -> str:
    """Equal meshes get one name, whichever file they came in."""
    vertices, faces = mesh
    is_surface = faces.shape[1] == TRIANGLE
    digest = hashlib.sha256(b"" if is_surface else b"%d %a " % (faces.shape[1], request.radius))
    for data in (b"%d " % len(vertices), vertices.data, faces.data):
        digest.update(data)
    return f"import-{digest.hexdigest()[:24]}{'-welded' * (request.weld and is_surface)}"


def _read_import(request: Import, limits: Limits) -> ImportedScene:
    scene = read_scene(request.file, limits, has_radius=request.radius is not None)
    if request.radius is not None:
        scene = bake_scales(scene, limits)
    names = [_mesh_name(mesh, request) for mesh in scene.meshes]
    meshes = [
        PutMesh(name=name, **_mesh_fields(mesh, request))
        for name, mesh in dict(zip(names, scene.meshes, strict=True)).items()
    ]
    placement = np.reshape(request.matrix, (4, 4)).T if request.matrix else np.eye(4)
    objects = []
    for id, part in zip(_ids(request.prefix, scene.parts), scene.parts, strict=True):
        fields = {
            "id": id,
            "shape": {"type": "mesh", "mesh": names[part.mesh]},
            "matrix": (placement @ part.matrix).T.ravel().tolist(),
            "static": request.static,
            "layer": request.layer,
            "data": _data(part),
        }
        try:
            objects.append(Object.parse(fields))
        except InvalidInputError as error:
            raise InvalidInputError.at("file", f"part {id!r}: {error.detail}") from None
    return ImportedScene(prefix=request.prefix, meshes=meshes, objects=objects)


def _ids(prefix: str, parts: list[Part]) -> Iterator[str]:
    counts: Counter[str] = Counter()
    taken: set[str] = set()
    for part in parts:
        id = base = (prefix + (part.name or "part"))[:MAX_ID_CHARACTERS]
        while id in taken:
            counts[base] += 1
            id = f"{base[: MAX_ID_CHARACTERS - _ROOM_FOR_REPEATS]}#{counts[base] + 1}"
        taken.add(id)
        yield id


def _data(part: Part) -> dict[str, Any]:
    name = part.name or part.mesh_name
    data: dict[str, Any] = {"name": name and name[:_LONGEST_NAME]}
    if part.node is not None:
        data["node"] = part.node
    if part.extras is None:
        return data
    if fits_as_data(whole := data | {"extras": part.extras}):
        return whole
    kept: dict[str, Any] = {}
    for key, value in part.extras.items() if isinstance(part.extras, dict) else ():
        if fits_as_data(data | {"extras": kept | {key: value}}):
            kept[key] = value
    return data | {"extras": kept} if kept else data


def _note(facts: Facts, prefix: str, brought: Brought) -> None:
    """Prefixes can overlap. An id belongs to the import that brought it last."""
    imports, prefix_of, taken = facts.imports, facts.prefix_of, set(brought.ids)
    if prefix_of is None:
        prefix_of = {id: owner for owner, (ids, _) in imports.items() for id in ids}
    owners = dict.fromkeys(map(prefix_of.get, brought.ids))
    before = {
        name: imports[name] for name in (*owners, prefix) if name is not None and name in imports
    }
    after = {
        name: old._replace(ids=[id for id in old.ids if id not in taken])
        for name, old in before.items()
    }
    left_behind = dict.fromkeys(after[prefix].ids if prefix in after else ())
    after[prefix] = brought
    facts.prefix_of = with_changes(prefix_of, left_behind | dict.fromkeys(taken, prefix))
    facts.imports = with_changes(imports, after)
    facts.import_bytes += bytes_of_imports(after) - bytes_of_imports(before)


def _drop_unused(state: State, names: set[str]) -> None:
    meshes, table = state.facts.meshes, state.table
    if name_at := {meshes[name].address: name for name in names if name in meshes}:
        addresses = np.array(list(name_at))
        unused = addresses[~np.isin(addresses, table["model"][table["alive"]])]
        drop_meshes(state, {name_at[address] for address in unused.tolist()})


def import_scene(state: State, request: ImportedScene) -> Imported:
    """The `import_file` operation."""
    facts, table = state.facts, state.table
    earlier = facts.imports.get(request.prefix, Brought([], []))
    old_slots = state.ids.find(list(earlier.ids))
    state.kill(old_slots := old_slots[table["alive"][old_slots]])
    name_meshes(state, [mesh for mesh in request.meshes if not holds_already(state, mesh)])
    slots = upsert(state, request.objects, "file")
    remove(state, old_slots[~table["alive"][old_slots]])  # the others were replaced
    follow(state)
    brought = Brought([row.id for row in request.objects], [mesh.name for mesh in request.meshes])
    _drop_unused(state, set(earlier.meshes).difference(brought.meshes))
    _note(facts, request.prefix, brought)
    return Imported(state.ids.of(slots), facts.version)
