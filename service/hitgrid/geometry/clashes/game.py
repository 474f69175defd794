"""The weights that make a mean of several functions least at a cell's worst corner.

That is a matrix game between corners and functions. The simplex method solves it, on a condensed
tableau, and its dual gives weights for the corners too.
"""

import math
from typing import Annotated

import numpy as np

from hitgrid.arrays import Array, Doubles, Rows
from hitgrid.geometry.clashes.cells import MOST_CORNERS
from hitgrid.geometry.vectors import greater, lesser
from hitgrid.jit import inline, linked, scratch

MOST_FUNCTIONS = 24
Values = Annotated[Array, Rows(np.float64, (MOST_CORNERS,))]
"""A row for each function, and a column for each corner."""

_MOST_PIVOTS = 64
_NOISE = 1e-13
_new_tableau = scratch(np.float64, MOST_FUNCTIONS + 1, MOST_CORNERS + 1)
_new_labels = scratch(np.int64, MOST_CORNERS)


@linked
def solve(values: Values, out_weights: Doubles, out_shares: Doubles) -> float:
    """Weigh the functions and the corners. Returns the greatest of the corners' weighted means.

    That is worked out afresh from the weights, so it is a true bound even if they are not the best.
    """
    functions, corners = len(out_weights), len(out_shares)
    tableau, outer, inner = _new_tableau(), _new_labels(), _new_labels()
    _set_up(values, functions, corners, tableau)
    for row in range(functions):
        outer[row] = row
    for column in range(corners):
        inner[column] = ~column
    for _ in range(_MOST_PIVOTS):
        row, column = _choose_pivot(tableau, functions, corners)
        if column < 0:
            break
        _pivot(tableau, functions, corners, row, column)
        outer[row], inner[column] = inner[column], outer[row]
    out_weights[:], out_shares[:] = 0.0, 0.0
    for row in range(functions):
        if outer[row] < 0:
            out_shares[~outer[row]] = greater(tableau[row, corners], 0.0)
    for column in range(corners):
        if inner[column] >= 0:
            out_weights[inner[column]] = greater(tableau[functions, column], 0.0)
    _normalise(out_weights)
    _normalise(out_shares)
    bound = -math.inf
    for column in range(corners):
        mean = 0.0
        for row in range(functions):
            mean += out_weights[row] * values[row, column]
        bound = greater(bound, mean)
    return bound


@inline
def _set_up(values: Values, functions: int, corners: int, out_tableau: Array) -> None:
    """Maximise the sum of the weights, with no corner's sum above 1, for values from 1 to 2."""
    low, high = math.inf, -math.inf
    for row in range(functions):
        for column in range(corners):
            low, high = lesser(low, values[row, column]), greater(high, values[row, column])
    scale = 1 / greater(high - low, 1e-300)
    for row in range(functions):
        for column in range(corners):
            out_tableau[row, column] = 1 + (values[row, column] - low) * scale
        out_tableau[row, corners] = -1.0
    out_tableau[functions, :corners] = 1.0
    out_tableau[functions, corners] = 0.0


@inline
def _choose_pivot(tableau: Array, functions: int, corners: int) -> tuple[int, int]:
    """The column is negative at the optimum."""
    row, column, least = 0, -1, math.inf
    for other in range(1, functions):
        row = other if tableau[other, corners] < tableau[row, corners] else row
    if tableau[row, corners] < -_NOISE:
        for other in range(corners):
            rate = tableau[row, other]
            if rate > _NOISE and tableau[functions, other] < least * rate:
                column, least = other, tableau[functions, other] / rate
    return row, column


@inline
def _pivot(tableau: Array, functions: int, corners: int, row: int, column: int) -> None:
    scale = 1 / tableau[row, column]
    for other in range(functions + 1):
        if other != row:
            factor = tableau[other, column] * scale
            for at in range(corners + 1):
                tableau[other, at] -= factor * tableau[row, at]
            tableau[other, column] = factor
    for at in range(corners + 1):
        tableau[row, at] *= -scale
    tableau[row, column] = scale


@inline
def _normalise(weights: Doubles) -> None:
    total = 0.0
    for weight in weights:
        total += weight
    for at in range(len(weights)):
        weights[at] = weights[at] / total if total > 0 else 1 / len(weights)
