"""Objects between two ticks, posed by scipy. Each is a dict of its fields, by id."""

import numpy as np
from scipy.linalg import polar
from scipy.spatial.transform import Rotation, Slerp

POSE = ("position", "rotation", "scale", "matrix")


def _affine(basis, position):
    return np.vstack((np.column_stack((basis, position)), [0, 0, 0, 1]))


def _matrix(fields):
    if "matrix" in fields:
        return np.reshape(fields["matrix"], (4, 4)).T
    basis = Rotation.from_quat(fields["rotation"]).as_matrix() * fields["scale"]
    return _affine(basis, fields["position"])


def _parts(fields, by_polar):
    """A rotation, the stretch that comes before it, and a position."""
    matrix = _matrix(fields)
    basis = matrix[:3, :3]
    if by_polar:
        turn = polar(basis * [np.sign(np.linalg.det(basis)), 1, 1])[0]
    else:
        turn = Rotation.from_quat(fields["rotation"]).as_matrix()
    return turn, turn.T @ basis, matrix[:3, 3]


def _blend(start, end, fraction):
    by_polar = "matrix" in start or "matrix" in end
    turns, stretches, positions = zip(_parts(start, by_polar), _parts(end, by_polar), strict=True)
    turn = Slerp([0, 1], Rotation.from_matrix(turns))(fraction).as_matrix()
    stretch, position = (a + fraction * (b - a) for a, b in (stretches, positions))
    return _affine(turn @ stretch, position)


def lineage(objects, key):
    """An id, and those of its ancestors."""
    return [] if key is None else [key, *lineage(objects, objects[key].get("parent"))]


def posed(start, end, jumped, fraction):
    """The objects of `start`, with no parents. `jumped` were teleported or replaced meanwhile."""
    flat = []
    for key, fields in start.items():
        line, matrix = lineage(start, key), np.eye(4)
        glides = all(link in end and link not in jumped for link in line)
        for link in line:
            own = _blend(start[link], end[link], fraction) if glides else _matrix(start[link])
            matrix = own @ matrix
        rest = {name: value for name, value in fields.items() if name not in (*POSE, "parent")}
        flat.append(rest | {"id": key, "matrix": matrix.T.ravel().tolist()})
    return flat
