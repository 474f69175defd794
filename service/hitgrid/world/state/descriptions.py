"""What both a write and a query say of a world or a mesh."""

from hitgrid.errors import NotFoundError
from hitgrid.geometry.models import MeshModel
from hitgrid.geometry.round_models import RoundModel
from hitgrid.schema.replies import MeshInfo, WorldInfo
from hitgrid.schema.requests import Nothing
from hitgrid.world.state.state import State


def info(state: State, _: Nothing | None = None) -> WorldInfo:
    """The `info` operation."""
    facts = state.facts
    return WorldInfo(
        state.name, facts.objects, facts.tick, facts.version, facts.epoch, **vars(facts.settings)
    )


def mesh_named(state: State, name: str) -> MeshModel:
    if name not in state.facts.meshes:
        raise NotFoundError(f"there is no mesh named {name!r}")
    return state.facts.meshes[name]


def mesh_info(model: MeshModel) -> MeshInfo:
    bounds = tuple(model.low.tolist()), tuple(model.high.tolist())
    info = MeshInfo(
        model.name,
        model.vertex_count,
        model.triangle_count,
        bounds,
        model.area,
        model.closed,
        open_edges=model.open_edges,
    )
    if isinstance(model, RoundModel):
        info.segments = None if model.segments is None else len(model.segments)
        info.radius = model.radius
    return info
