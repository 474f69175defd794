from hitgrid.geometry.vectors import ZERO
from hitgrid.jit import inline
@inline
def crossing_of(space, a, b, floor, slack):
    return False, ZERO
