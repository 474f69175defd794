"""Objects against the planes of a convex region."""

from hitgrid.geometry.bodies import Bodies, body_at, centre_from, height, slack_between
from hitgrid.geometry.vectors import Array, absolute, dot, load
from hitgrid.jit import kernel

OUTSIDE, ENCLOSED, ASTRIDE = range(3)


@kernel
def classify(bodies: Bodies, region: int, planes: Array, slots: Array, places: Array) -> None:
    """`ENCLOSED` is exact. An object that is `ASTRIDE` a plane may yet miss the region."""
    origin = load(bodies.position, region)
    for row, slot in enumerate(slots):
        centre, extent = centre_from(bodies, slot, origin), load(bodies.extent, slot)
        slack, place = slack_between(bodies, region, slot), ENCLOSED
        for plane in range(len(planes)):
            normal, level = load(planes, plane), planes[plane, 3] + slack
            rise, half = dot(centre, normal), dot(extent, absolute(normal))
            if rise - half > level:
                place = OUTSIDE
                break
            if place == ENCLOSED and rise + half > level:
                place = (
                    ENCLOSED if height(body_at(bodies, slot, origin), normal) <= level else ASTRIDE
                )
        places[row] = place
