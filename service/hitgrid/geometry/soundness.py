"""The limits on a pose, for those that no request has been checked for."""

from hitgrid.geometry.poses import Pose, basis_of
from hitgrid.geometry.vectors import (
    absolute,
    determinant,
    largest,
    lengths,
    max_abs,
    smallest,
    unit,
)
from hitgrid.jit import inline
from hitgrid.limits import MAX_LENGTH, MIN_LENGTH

REACH_PER_COORDINATE = 4  # for bounds, which leaves room for the diagonal of the largest shape
_FLATTEST = 1e-14  # as for a matrix that is given


@inline
def is_sound(pose: Pose, farthest: float) -> bool:
    """Whether a pose that was composed is one that could have been given."""
    x, y, z = basis = basis_of(pose)
    sizes = lengths(basis) if pose.has_matrix else absolute(pose.scale)
    is_flat = pose.has_matrix and abs(determinant((unit(x), unit(y), unit(z)))) <= _FLATTEST
    is_sized = smallest(sizes) >= MIN_LENGTH and largest(sizes) <= MAX_LENGTH
    return is_sized and not is_flat and max_abs(pose.position) <= farthest
