"""A world's named meshes."""

import numpy as np

from hitgrid.arrays import Array, Slots
from hitgrid.errors import ConflictError, InvalidInputError
from hitgrid.geometry.meshes.height_fields import count_triangles
from hitgrid.geometry.models import MeshModel, TriangleMeshModel
from hitgrid.geometry.round_models import RoundModel
from hitgrid.schema.meshes import HeightField, MeshName, PutMesh
from hitgrid.schema.replies import MeshInfo, Updated
from hitgrid.world.state.descriptions import mesh_info, mesh_named
from hitgrid.world.state.fields import Writer
from hitgrid.world.state.mesh_pool import cloud_or_lines, height_field, triangle_mesh
from hitgrid.world.state.persistent_maps import with_changes
from hitgrid.world.state.state import State


def build_mesh(state: State, request: PutMesh) -> MeshModel:
    """A model that the world holds on to, but does not yet know by its name."""
    field = request.heightfield
    model = _from_heights(state, request.name, field) if field else _from_arrays(state, request)
    state.catalogue.add(model)
    return model


def _from_heights(state: State, name: str, field: HeightField) -> MeshModel:
    if (count := count_triangles(*field.size)) > state.limits.max_triangles:
        raise state.limits.exceeded("max_triangles", "heightfield", f"its {count:,} triangles are")
    return height_field(name, field.heights.reshape(field.size), field.spacing, field.bottom)


def _from_arrays(state: State, request: PutMesh) -> MeshModel:
    name, vertices, segments = request.name, request.vertices, request.segments
    assert vertices is not None
    if request.radius is None:
        assert request.triangles is not None
        _check_faces(state, "triangles", request.triangles, len(vertices))
        return triangle_mesh(name, vertices, request.triangles, weld=request.weld)
    if segments is not None:
        _check_faces(state, "segments", segments, len(vertices))
    elif len(vertices):
        state.limits.check("max_triangles", len(vertices), "vertices")
    else:
        raise InvalidInputError.at("vertices", "a cloud needs at least one point")
    return cloud_or_lines(name, vertices, segments, float(request.radius))


def _check_faces(state: State, field: str, faces: Array, vertices: int) -> None:
    state.limits.check("max_triangles", len(faces), field)
    if not len(faces):
        raise InvalidInputError.at(field, f"a mesh needs at least one {field.removesuffix('s')}")
    if faces.max() >= vertices:
        row = int((faces >= vertices).any(axis=1).argmax())
        message = f"row {row} names vertex {faces[row].max()}, but there are {vertices}"
        raise InvalidInputError.at(field, f"{message}, counted from 0")


def users_of(state: State, model: MeshModel) -> Slots:
    """The slots of the objects that have this mesh."""
    return np.flatnonzero((state.table["model"] == model.address) & state.table["alive"])


def name_meshes(state: State, requests: list[PutMesh]) -> None:
    """Give the world these meshes. Objects that use one's name follow it."""
    named: dict[str, MeshModel] = {}
    for request in requests:
        model = build_mesh(state, request)
        if old := named.get(request.name) or state.facts.meshes.get(request.name):
            slots = users_of(state, old)
            state.table.write("model", slots, model.address)
            Writer(state, slots, "vertices").refit()
            state.changed(slots, replaced=True)
            state.catalogue.note_unused(old)
        named[request.name] = model
    state.facts.meshes = with_changes(state.facts.meshes, named)


def holds_already(state: State, request: PutMesh) -> bool:
    """Whether the world has this very geometry under this name."""
    model = state.facts.meshes.get(request.name)
    if isinstance(model, RoundModel):
        is_alike = model.radius == request.radius and _are_equal(model.segments, request.segments)
    elif isinstance(model, TriangleMeshModel):
        is_alike = model.is_welded == request.weld and _are_equal(
            model.triangles, request.triangles
        )
    else:
        return False
    return is_alike and _are_equal(model.vertices, request.vertices)


def _are_equal(a: Array | None, b: Array | None) -> bool:
    return a is b if a is None or b is None else np.array_equal(a, b)


def put_mesh(state: State, request: PutMesh) -> MeshInfo:
    """The `put_mesh` operation, once a file has been read into arrays."""
    name_meshes(state, [request])
    return mesh_info(state.facts.meshes[request.name])


def delete_mesh(state: State, request: MeshName) -> Updated:
    """The `delete_mesh` operation."""
    if len(slots := users_of(state, mesh_named(state, request.name))):
        example = state.ids.one(slots[0])
        raise ConflictError(
            f"mesh {request.name!r} is in use by {len(slots):,} object(s), such as {example!r}; "
            "remove them or give them another shape first"
        )
    drop_meshes(state, {request.name})
    return Updated(state.facts.version, state.facts.objects)


def drop_meshes(state: State, names: set[str]) -> None:
    """Forget meshes that no object uses."""
    facts = state.facts
    for name in names:
        state.catalogue.note_unused(facts.meshes[name])
    facts.meshes = with_changes(facts.meshes, dict.fromkeys(names))
