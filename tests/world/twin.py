"""A world and the oracle's model, given the same requests. Every answer is checked."""

from collections import Counter

import numpy as np
import pytest
from oracle import queries
from oracle.forms import Mesh
from oracle.model import Body, Model, id_order, pair_order
from oracle.motion import least_distance, shifted
from oracle.outlines import check_outline
from oracle.solids import distance as gap_between
from oracle.solids import nearest_point
from oracle.views import encloses

import hitgrid
from hitgrid.domains.small_worlds import MOST_SLOTS
from hitgrid.schema.wire import Format, encode


def as_pairs(column):
    return [tuple(pair) for pair in column.tolist()]


def check_pairs(column, bodies, swept=((), ()), **options):
    pairs = as_pairs(column)
    required, allowed = queries.pairs(bodies, **options)
    assert not required.union(swept[0]) - set(pairs), "pairs were missed"
    assert not set(pairs) - allowed.union(swept[1]), "pairs were made up"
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


def _check_ids(column, required, allowed):
    ids = column.tolist()
    assert required <= set(ids) <= allowed
    assert ids == sorted(set(ids), key=id_order)


def _check_contact(a, b, point, normal, depth):
    slack = 1e-6 * (a.size + b.size) + 4 * queries.rounding(a.centre, b.centre)
    assert normal @ normal == pytest.approx(1)
    if gap := gap_between(a, b):
        assert depth == pytest.approx(-gap, abs=slack)
        for solid, side in ((a, 0.5), (b, -0.5)):
            assert nearest_point(solid, point + side * depth * normal)[0] <= 10 * slack
    if not isinstance(a, Mesh) and not isinstance(b, Mesh):
        overlap = a.support(normal) + b.support(-normal) - normal @ (b.centre - a.centre)
        assert depth == pytest.approx(overlap, abs=slack)


def _check_first_touch(a, b, travel, time, margin=0.0):
    """`b` moves by `travel`. It is within the margin at that time, and was not just before."""
    slack = 1e-8 * (a.size + b.size) + 4 * queries.rounding(a.centre, b.centre, travel)
    assert 0 <= time <= 1
    assert gap_between(a, shifted(b, time * travel)) <= margin + slack
    if (earlier := time - 1e3 * slack / max(np.linalg.norm(travel), slack)) > 0:
        assert least_distance(a, b, earlier * travel) > margin


class BothWays:
    """A world with grids, and one that does without while it is small. They must agree."""

    def __init__(self, **settings):
        self.worlds = hitgrid.World(**settings), hitgrid.World(**settings)
        for world, slots in zip(self.worlds, (0, MOST_SLOTS), strict=True):
            world._engine.state.most_slots_if_small = slots
            world._engine.state.facts.epoch = "epoch"

    def __getattr__(self, name):
        def ask_both(*values, **fields):
            gridded, small = (getattr(world, name)(*values, **fields) for world in self.worlds)
            if name != "domains":
                assert encode(small, Format.JSON) == encode(gridded, Format.JSON)
            if name == "tick":
                for world in self.worlds:
                    world._engine.state.validate()
            return gridded

        return ask_both


class Twin:
    def __init__(self, margin=0.0, **settings):
        self.world = BothWays(margin=margin, **settings)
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

    def tick(self, contacts=False, **request):
        travels = self.model.tick(**request)
        ticked = self.world.tick(**request, contacts=contacts)
        swept = queries.swept_pairs(self.bodies, travels, self.margin)
        pairs = check_pairs(ticked.pairs, self.bodies, swept, margin=self.margin)
        if contacts:
            self._check_timed_contacts(as_pairs(ticked.pairs), ticked.contacts, travels)
        assert as_pairs(ticked.began) == sorted(pairs - self.last_pairs, key=pair_order)
        assert as_pairs(ticked.ended) == sorted(self.last_pairs - pairs, key=pair_order)
        self.last_pairs = pairs
        self.seen.update(began=len(ticked.began), ended=len(ticked.ended))

    def _check_timed_contacts(self, pairs, contacts, travels):
        swept = queries.swept_ids(self.bodies, travels)
        for row, (pair, time) in enumerate(zip(pairs, contacts.times, strict=True)):
            assert np.isnan(time) == swept.isdisjoint(pair)
            solids, ways = [self.bodies[key].solid for key in pair], [travels[key] for key in pair]
            if not np.isnan(time):
                starts = [shifted(s, -way) for s, way in zip(solids, ways, strict=True)]
                _check_first_touch(*starts, ways[1] - ways[0], time, self.margin)
                if time > 0 or gap_between(*solids) > self.margin:
                    solids = [shifted(s, time * way) for s, way in zip(starts, ways, strict=True)]
                self.seen["times"] += time > 0
            _check_contact(
                *solids, contacts.points[row], contacts.normals[row], contacts.depths[row]
            )

    def _solid_of(self, probe):
        return Body(probe["shape"], meshes=self.model.meshes).changed(**probe).solid

    def overlap(self, probe, margin, **filters):
        found = self.world.overlap(**probe, margin=margin, contacts=True, **filters)
        solid, contacts = self._solid_of(probe), found.contacts
        _check_ids(found.ids, *queries.touching(self.bodies, solid, margin, **filters))
        rows = found.ids.tolist(), contacts.points, contacts.normals, contacts.depths
        for key, *contact in zip(*rows, strict=True):
            _check_contact(solid, self.bodies[key].solid, *contact)
        self.seen["overlaps"] += len(found.ids)

    def sweep(self, probe, translation, mask=None, exclude=()):
        """What the shape touches at the start is left out: floors are tested by example."""
        solid = self._solid_of(probe)
        filters = {
            "mask": mask,
            "exclude": [*{*exclude, *queries.touching(self.bodies, solid, 1e-5)[1]}],
        }
        hit = self.world.sweep(**probe, translation=translation.tolist(), **filters)
        others = queries.passing(self.bodies, **filters)
        free = translation * (1 if hit.id is None else hit.time * (1 - 1e-5))
        assert all(least_distance(body.solid, solid, free, 0) > 0 for body in others.values())
        if hit.id is not None:
            other = others[hit.id].solid
            _check_first_touch(other, solid, translation, hit.time)
            point, normal = np.array(hit.point), np.array(hit.normal)
            _check_contact(other, shifted(solid, hit.time * translation), point, normal, hit.depth)
            assert nearest_point(other, point)[0] <= 1e-5 * (solid.size + other.size)
            assert (hit.depth, normal @ translation < 0) == (0, True)
        self.seen["free ways" if hit.id is None else "stops"] += 1

    def select(self, view, camera, rect, **filters):
        region = view.frustum(rect)
        request = {"camera": camera, "viewport": view.viewport, "rect": rect} | filters
        required, allowed, enclosed = set(), set(), set()
        if region:
            required, allowed = queries.touching(self.bodies, region, pickable_only=True, **filters)
            enclosed = {key for key in allowed if encloses(region, self.bodies[key].solid)}
        _check_ids(self.world.select(**request).ids, required, allowed)
        _check_ids(self.world.select(**request, mode="enclosed").ids, enclosed, enclosed)
        self.seen.update(enclosed=len(enclosed), astride=len(required - enclosed))

    def pick(self, view, camera, mouse, radius, max_hits, **filters):
        request = {"camera": camera, "viewport": view.viewport, "mouse": mouse} | filters
        picked = self.world.pick(**request, radius=radius, max_hits=max_hits)
        hits = picked.hits if max_hits > 1 else [picked] * (picked.id is not None)
        assert picked.id == (hits[0].id if hits else None)
        spot = mouse["x"], mouse["y"]
        origins, directions, offsets, reaches = view.rays([spot])
        table = queries.ray_distances(
            self.bodies, origins, directions, reaches, pickable_only=True, **filters
        )
        found = sorted(((along + offsets)[0], key) for key, along in table.items())
        expected = [(pytest.approx(at, abs=1e-8), key) for at, key in found if at < np.inf]
        if expected or not radius:
            assert [(hit.distance, hit.id) for hit in hits] == expected[:max_hits]
        else:
            seen = queries.passing(self.bodies, pickable_only=True, **filters)
            check_outline(
                view, {key: body.solid for key, body in seen.items()}, spot, radius, picked
            )
        self.seen.update({"forgiven": bool(hits and not expected), "further hits": len(hits) > 1})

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
