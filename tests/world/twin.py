"""A world and the oracle's model, given the same requests. Every answer is checked."""

from collections import Counter

import numpy as np
import pytest
from oracle import queries
from oracle.forms import Mesh
from oracle.model import Model, id_order, pair_order

import hitgrid


def as_pairs(column):
    return [tuple(pair) for pair in column.tolist()]


def check_pairs(column, bodies, **options):
    pairs = as_pairs(column)
    required, allowed = queries.pairs(bodies, **options)
    assert not required - set(pairs), "pairs were missed"
    assert not set(pairs) - allowed, "pairs were made up"
    assert pairs == sorted(set(pairs), key=pair_order)
    return set(pairs)


def _slack(solid, start, distance):
    return 1e-9 * solid.size + 1e-12 * distance + 4 * queries.rounding(solid.centre, start)


def _check_hit(solid, origin, direction, expected, distance, point, normal, triangle):
    slack, unit = _slack(solid, origin, expected), direction / np.linalg.norm(direction)
    assert abs(distance - expected) <= slack
    assert abs(point - (origin + expected * unit)).max() <= slack
    assert abs(normal @ normal - 1) < 1e-9
    assert normal @ unit <= 1e-9
    # The plane through the point only touches the solid. At an edge, several normals do that.
    height = normal @ (point - solid.centre)
    if isinstance(solid, Mesh):
        assert abs(solid.corners[triangle] @ normal - height).max() <= slack
    else:
        assert min(solid.support(normal) - height, solid.support(-normal) + height, key=abs) == (
            pytest.approx(0, abs=slack)
        )


class Twin:
    def __init__(self, margin=0.0, **settings):
        self.world = hitgrid.World(margin=margin, **settings)
        self.model = Model()
        self.bodies = self.model.bodies
        self.margin = margin
        self.last_pairs = set()
        self.seen = Counter()
        """What was compared, so that a test can tell that its scene was not idle."""

    def configure(self, **settings):
        self.world.configure(**settings)
        self.margin = settings.get("margin", self.margin)

    def put_mesh(self, name, **mesh):
        self.model.put_mesh(name, **mesh)
        self.world.put_mesh(name, **mesh)

    def update(self, **update):
        self.model.update(**update)
        assert self.world.update(**update).objects == len(self.bodies)

    def tick(self, **request):
        self.model.tick(**request)
        ticked = self.world.tick(**request)
        pairs = check_pairs(ticked.pairs, self.bodies, margin=self.margin)
        assert as_pairs(ticked.began) == sorted(pairs - self.last_pairs, key=pair_order)
        assert as_pairs(ticked.ended) == sorted(self.last_pairs - pairs, key=pair_order)
        self.last_pairs = pairs
        self.seen.update(began=len(ticked.began), ended=len(ticked.ended))

    def collisions(self, **options):
        found = self.world.collisions(**options).pairs
        self.seen["pairs"] += len(
            check_pairs(found, self.bodies, **{"margin": self.margin} | options)
        )

    def raycast(self, origins, directions, **options):
        hits = self.world.raycast(origins=origins, directions=directions, **options)
        table = queries.ray_distances(self.bodies, origins, directions, **options)
        nearest = np.min([np.full(len(origins), np.inf), *table.values()], axis=0)
        for ray, (key, expected) in enumerate(zip(hits.ids.tolist(), nearest, strict=True)):
            hit = hits.distances[ray], hits.points[ray], hits.normals[ray]
            if expected == np.inf:
                assert key in (-1, None), f"ray {ray} hit nothing"
                assert hit[0] == np.inf
                assert np.isnan(hit[1:]).all()
                continue
            assert key in table, f"ray {ray} missed at {expected}"
            solid = self.bodies[key].solid
            assert table[key][ray] - expected <= _slack(solid, origins[ray], expected), ray
            _check_hit(
                solid, origins[ray], directions[ray], table[key][ray], *hit, hits.triangles[ray]
            )
            self.seen["hits"] += 1

    def nearest(self, point, k=1, **options):
        hits = self.world.nearest(point=point, k=k, **options).hits
        table = queries.point_distances(self.bodies, point, **options)
        best = list(table)[:k]
        assert len({hit.id for hit in hits}) == len(hits) == len(best)
        assert hits == sorted(hits, key=lambda hit: (hit.distance, id_order(hit.id)))
        for hit, key in zip(hits, best, strict=True):
            distance, closest = table[hit.id]
            slack = _slack(self.bodies[hit.id].solid, point, distance)
            # Rounding may swap two that are equally far, but not two that hold the point.
            assert hit.id == key or 0 < distance <= table[key][0] + slack
            assert hit.distance == pytest.approx(distance, abs=slack)
            if not (solid := self.bodies[hit.id].solid).core:
                slack += 1e-6 * (solid.size + distance)  # the oracle's own error
            assert hit.point == pytest.approx(tuple(closest), abs=slack)
        self.seen["neighbours"] += len(hits)
