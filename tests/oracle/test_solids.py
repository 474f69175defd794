"""The oracle's own geometry, against closed forms and a general solver."""

import numpy as np
import pytest
from scipy.optimize import lsq_linear

from .forms import Ball, Box, Hull
from .meshes import block
from .solids import distance, nearest_point


def test_box_distances_agree_with_bounded_least_squares():
    rng = np.random.default_rng(0)
    gaps = []
    for _ in range(100):
        a, b = (Box(rng.normal(0, 2, 3), rng.normal(size=(3, 3))) for _ in "ab")
        fit = lsq_linear(np.hstack([a.axes, b.axes]), b.centre - a.centre, (-1, 1), "bvls")
        gaps.append(distance(a, b))
        assert gaps[-1] == pytest.approx(np.linalg.norm(fit.fun), abs=1e-9)
        corners = Hull(b.centre, b.axes, block(-1, 1)["vertices"])
        assert distance(a, corners) == pytest.approx(gaps[-1], abs=1e-12)
    assert 20 < np.count_nonzero(np.array(gaps) > 1e-9) < 80


def test_a_ball_beside_the_edge_of_a_box():
    box, ball = Box(np.zeros(3), np.eye(3)), Ball(np.array([4.0, 5, 0]), 2 * np.eye(3))
    assert distance(box, ball) == pytest.approx(3)
    assert nearest_point(box, ball.centre)[1] == pytest.approx([1, 1, 0])
    assert nearest_point(ball, np.array([4.0, 0, 0]))[1] == pytest.approx([4, 3, 0])


@pytest.mark.parametrize(("kind", "half_chord"), [(Ball, 2.4), (Box, 3)])
def test_spans_of_a_stretched_solid(kind, half_chord):
    solid = kind(np.array([0.0, 0, 10]), np.diag([1.0, 2, 3]))
    enter, leave = solid.span(np.array([[0.6, 0, 0], [1.1, 0, 0]]), np.array([[0.0, 0, 1]] * 2))
    assert (enter[0], leave[0]) == pytest.approx((10 - half_chord, 10 + half_chord))
    assert enter[1] > leave[1]
