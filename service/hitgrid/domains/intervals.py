"""The time from one tick to the next: which objects move in it, and how each is posed meanwhile."""

import numpy as np

from hitgrid.arrays import Array, Bases, Flags, Integers, Owners, Quaternions, Slots, Vectors
from hitgrid.domains.filters import place_of
from hitgrid.geometry.bodies import Bodies
from hitgrid.geometry.poses import Pose, PoseColumns, basis_of, composed, interpolated, load_pose
from hitgrid.geometry.vectors import determinant, load
from hitgrid.jit import Struct, inline, kernel, linked, metered, wide

_JUST_BEFORE = 1 - 2.0**-30


class Links(Struct):
    """The columns that say how an object gets from one tick's pose to the next's."""

    jumped: Integers
    parent: Owners
    local_position: Vectors
    local_rotation: Quaternions
    local_scale: Vectors
    local_has_matrix: Flags
    local_matrix: Bases

    @classmethod
    def of(cls, columns: dict[str, Array]) -> "Links":
        return cls(*map(columns.__getitem__, cls._fields))


class Stance(Struct):
    """The columns as they were at one tick. They are patched as a `Scene`'s are."""

    bodies: Bodies
    links: Links
    patched: Slots
    patches: Bodies
    link_patches: Links


class Interval(Struct):
    movers: Slots  # sorted; all others stay as they are at the start
    start: Stance
    end: Stance


@inline
def rows_of(stance: Stance, slot: int) -> tuple[Bodies, Links, int]:
    row = place_of(slot, stance.patched)
    if row < 0:
        return stance.bodies, stance.links, slot
    return stance.patches, stance.link_patches, row


@inline
def pose_columns(bodies: Bodies) -> PoseColumns:
    return bodies.position, bodies.rotation, bodies.scale, bodies.has_matrix, bodies.matrix


@linked
def link_of(stance: Stance, slot: int) -> tuple[Pose, int]:
    """An object's pose in its parent's frame, and that parent; or in the world's, and zero."""
    bodies, links, row = rows_of(stance, slot)
    if not links.parent[row]:
        return load_pose(pose_columns(bodies), row), 0
    local = (
        links.local_position,
        links.local_rotation,
        links.local_scale,
        links.local_has_matrix,
        links.local_matrix,
    )
    return load_pose(local, row), wide(links.parent[row])


@linked
def _link_between(interval: Interval, slot: int, fraction: float) -> tuple[Pose, int]:
    (start, parent), (end, _) = link_of(interval.start, slot), link_of(interval.end, slot)
    pose = interpolated(start, end, fraction)
    if determinant(basis_of(pose)) == 0:  # a scale that changes sign; no test takes a flat basis
        pose = interpolated(start, end, fraction * _JUST_BEFORE)
    return pose, parent


@inline
def pose_between(interval: Interval, slot: int, fraction: float) -> Pose:
    """A mover's pose in the world."""
    pose, above = _link_between(interval, slot, fraction)
    while above:
        outer, above = _link_between(interval, above, fraction)
        pose = composed(outer, pose)
    return pose


@inline
def _lasts(start: Stance, end: Stance, slot: int) -> bool:
    """Whether an object is there at both ticks, and has made no jump between them."""
    bodies, links, row = rows_of(start, slot)
    later_bodies, later_links, later_row = rows_of(end, slot)
    is_in_both = bodies.alive[row] and later_bodies.alive[later_row]
    return bool(is_in_both and links.jumped[row] == later_links.jumped[later_row])


@inline
def _is_mover(start: Stance, end: Stance, slot: int) -> bool:
    """Ancestors last if it does, since their jumps and removals are its own too."""
    if not _lasts(start, end, slot):
        return False
    (bodies, _, row), (later, _, later_row) = rows_of(start, slot), rows_of(end, slot)
    if load(bodies.position, row) != load(later.position, later_row):
        return True
    while slot:
        pose, parent = link_of(start, slot)
        if pose != link_of(end, slot)[0]:
            return True
        slot = parent
    return False


@kernel
def _keep_movers(start: Stance, end: Stance, slots: Slots) -> int:
    count = work = 0
    for slot in slots:
        slots[count], work = slot, metered(work, 50)
        count += _is_mover(start, end, slot)
    return count


def movers_among(start: Stance, end: Stance, slots: Slots) -> Slots:
    """Those that glide from one stance to the other. It overwrites its argument."""
    return slots[: _keep_movers(start, end, slots)].copy()


def _stillness() -> Interval:
    def with_no_rows(kind: type[Struct]) -> dict[str, Array]:
        return {name: np.empty((0, *of[1]), of[0]) for name, of in kind._fields.items() if of}

    bodies, links = Bodies.of(with_no_rows(Bodies)), Links.of(with_no_rows(Links))
    stance = Stance(bodies, links, nobody := np.empty(0, np.int64), bodies, links)
    return Interval(nobody, stance, stance)


STILL = _stillness()
"""For the present, and for a whole tick."""
