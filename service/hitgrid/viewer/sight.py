"""One reading of a world: all that a frame needs from the server."""

from dataclasses import dataclass, field

import numpy as np

from hitgrid.errors import LimitError
from hitgrid.schema.methods import Methods
from hitgrid.schema.replies import Collisions, Domains, Poses
from hitgrid.viewer import outlines
from hitgrid.viewer.batches import Cast
from hitgrid.viewer.layers import Layers
from hitgrid.viewer.looks import Figure, Look
from hitgrid.viewer.roster import Id, Roster
from hitgrid.viewer.stage import Stage

_COLLIDING = np.array([255, 60, 45])
_TINT = 0.8
_SEE_THROUGH = 70  # a contact lies inside its objects


@dataclass
class Sight:
    """The objects up to a limit, and what was asked for beside them."""

    poses: Poses
    looks: list[Look | None]
    collisions: Collisions | None = None
    domains: Domains | None = None
    notes: list[str] = field(default_factory=list)
    """What the user should know beside the picture."""

    @property
    def figures(self) -> dict[Id, Figure]:
        """Of the objects whose looks are known."""
        looks = zip(self.poses.ids.tolist(), self.looks, strict=True)
        return {key: look.figure for key, look in looks if look}

    @property
    def paired(self) -> set[Id]:
        """The objects that collide."""
        return set(self.collisions.pairs.ravel().tolist() if self.collisions else ())

    def cast(self, stage: Stage, layers: Layers) -> tuple[list[Id], Cast]:
        """The objects whose looks are known, on a stage, with those that collide marked."""
        rows = [row for row, look in enumerate(self.looks) if look]
        looks, ids = list(filter(None, self.looks)), self.poses.ids[rows].tolist()
        bases, positions = outlines.split(self.poses.matrices[rows])
        bases = stage.basis @ bases * np.reshape([look.size for look in looks], (-1, 1, 3))
        centres = np.reshape([look.figure.centre for look in looks], (-1, 3, 1))
        colours = np.array(bytearray().join(look.colour for look in looks)).reshape(-1, 4)
        paired = self.paired
        collides = np.array([key in paired for key in ids], bool)
        if layers.collisions:
            colours[collides, :3] = _TINT * _COLLIDING + (1 - _TINT) * colours[collides, :3]
        if layers.contacts:
            colours[collides, 3] = _SEE_THROUGH
        positions = stage.place(positions) + (bases @ centres)[..., 0]
        figures, solids = [look.figure for look in looks], [look.is_solid for look in looks]
        return ids, Cast(figures, bases, positions, colours, solids)


def take_sight(world: Methods, roster: Roster, layers: Layers, limit: int) -> Sight:
    """Read a world, with nothing but queries."""
    poses = world.poses(limit=limit, volumes=layers.volumes != "none")
    sight = Sight(poses, roster.looks_of(poses.ids.tolist()))
    if layers.collisions or layers.contacts:
        try:
            sight.collisions = world.collisions(contacts=layers.contacts)
        except LimitError as error:
            sight.notes.append(f"Collisions are not shown: {error.detail}")
        else:
            pairs = len(sight.collisions.pairs)
            sight.notes.append(f"{pairs:,} colliding pair{'s' * (pairs != 1)}")
            if layers.collisions and pairs:
                sight.notes.append("Red objects touch or overlap another")
            if layers.contacts and pairs:
                part = f"the first {limit:,} " if pairs > limit else ""
                sight.notes.append(f"Magenta pins are {part}contacts")
    if layers.domains:
        sight.domains = domains = world.domains(limit=limit)
        part = f", showing the {limit:,} fullest" if domains.occupied > limit else ""
        sight.notes.append(f"{domains.occupied:,} occupied domains{part}")
    return sight
