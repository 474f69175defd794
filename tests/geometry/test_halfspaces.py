"""The shortest vector beyond some planes, against linear programming."""

import numpy as np
from scipy.optimize import linprog

from hitgrid.geometry.convex.halfspaces import NOWHERE, shortest_beyond
from hitgrid.jit import kernel


@kernel
def _shortest_beyond(planes):
    return shortest_beyond(planes, 1e-12)


def test_it_is_beyond_every_plane_or_there_is_no_room():
    rng, with_room = np.random.default_rng(0), 0
    for planes in rng.normal(size=(100, 7, 4)):
        planes[:, :3] /= np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
        point = _shortest_beyond(planes)
        has_room = linprog(np.zeros(3), -planes[:, :3], -planes[:, 3], bounds=(None, None)).success
        assert (point != NOWHERE) == has_room
        assert not has_room or (planes[:, :3] @ point >= planes[:, 3] - 1e-9).all()
        with_room += has_room
    assert 20 < with_room < 80
