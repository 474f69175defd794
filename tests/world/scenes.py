"""Layouts that are hard on a spatial index, and random requests within them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from oracle.meshes import STOCK
from oracle.views import View
from scipy.spatial.transform import Rotation

from .twin import Twin


def _cube(side, centre=0.0):
    return lambda rng: centre + rng.uniform(-side / 2, side / 2, 3)


def _between(low, high):
    return lambda rng: float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _either(*draws):
    return lambda rng: draws[rng.integers(len(draws))](rng)


@dataclass(frozen=True)
class Scene:
    position: Callable = lambda rng: rng.uniform(-6, 6, 3)
    size: Callable = lambda rng: rng.uniform(0.3, 1.4)
    proportions: Callable = lambda rng: rng.uniform(0.4, 1, 3)
    aligned: bool = False
    """Nothing is turned or scaled, and rays run along the axes: contacts are exact."""
    distorted: bool = False
    """With ellipsoids and sheared boxes."""
    kinds: tuple = ("sphere", "box")
    volumes: tuple = ()
    fast: float = 0.0
    """The share of objects that are swept."""
    ignoring: float = 0.0
    """The share of writes of an object that set its `ignore`."""


ALL_KINDS = ("sphere", "box", "capsule", "cylinder", "hull", "mesh")


SCENES = {
    "even": Scene(),
    "sizes from 1e-3 to 1e4": Scene(
        position=lambda rng: rng.normal(size=3) * _between(1e-3, 3e4)(rng),
        size=_between(1e-3, 1e4),
    ),
    "1e7 from the origin": Scene(_cube(12, np.array([1e7, -1e7, 1e7]))),
    "domain borders": Scene(
        position=lambda rng: rng.integers(-4, 5, 3).astype(float),
        size=lambda rng: float(rng.choice([0.5, 1])),
        proportions=lambda rng: rng.choice([1.0, 2.0], 3),
        aligned=True,
    ),
    "islands 1e9 apart": Scene(_either(_cube(8), _cube(8, 1e9), _cube(8, np.array([-1e9, 0, 0])))),
    "long thin boxes": Scene(
        position=_cube(16), proportions=lambda rng: rng.permutation([30, 0.2, 0.02])
    ),
    "cluster in a sparse world": Scene(
        _either(_cube(0.3, 7.0), _cube(3000)), size=_between(0.01, 0.05)
    ),
    "flat": Scene(lambda rng: rng.uniform(-10, 10, 3) * (1, 0, 1)),
}

IDS = {
    "dense": lambda rng: int(rng.integers(400)),
    "sparse": lambda rng: int(rng.integers(2**53)),
    "strings": lambda rng: "".join(rng.choice(list("019Zaé\uffee🐬"), rng.integers(1, 5))),
}
IDS["mixed"] = _either(*IDS.values())


class Play:
    """Makes seeded random requests of a twin. Each public method is one kind of request."""

    def __init__(self, scene, seed, ids="dense", **settings):
        self.scene, self.draw_id = scene, IDS[ids]
        self.rng = np.random.default_rng(seed)
        self.twin = Twin(**settings)
        if "mesh" in scene.kinds:
            for name in STOCK:
                self.twin.put_mesh(name, **STOCK[name])

    def _chance(self, probability):
        return bool(self.rng.random() < probability)

    def _one_of(self, options):
        return options[self.rng.integers(len(options))]

    def _some_of(self, fields, probability):
        return {name: value for name, value in fields.items() if self._chance(probability)}

    def _any_ids(self, count):
        return list(dict.fromkeys(self.draw_id(self.rng) for _ in range(count)))

    def _held_ids(self, count):
        held = list(self.twin.bodies)
        return [held[row] for row in self.rng.permutation(len(held))[:count]]

    def _shape(self, kind=None):
        size = self.scene.size(self.rng)
        kind = kind or self._one_of(self.scene.kinds)
        if kind == "sphere":
            return {"type": kind, "radius": size}
        if kind == "mesh":
            return {"type": kind, "mesh": self._one_of(list(STOCK)), "solid": self._chance(0.8)}
        half = size * self.scene.proportions(self.rng)
        if kind == "box":
            return {"type": kind, "half_extents": half.tolist()}
        if kind == "hull":
            points = half * self.rng.uniform(-1, 1, (self._one_of([3, 4, 12]), 3))
            return {"type": kind, "points": points.tolist()}
        return {"type": kind, "radius": half[0], "half_height": half[1]}

    def _rotation(self):
        unturned = self.scene.aligned or self._chance(0.2)
        return [0, 0, 0, 1] if unturned else self.rng.normal(size=4).tolist()

    def _scale(self, shape):
        per_axis = shape["type"] == "box" or self.scene.distorted
        stretch = 1 if self.scene.aligned else self.rng.uniform(0.5, 1.5, 3 if per_axis else 1)
        return (stretch * self.rng.choice([1.0, 1.0, -1.0], 3)).tolist()

    def _matrix(self, shape):
        matrix = np.eye(4)
        matrix[:3, :3] = Rotation.from_quat(self._rotation()).as_matrix() * self._scale(shape)
        if self.scene.distorted:
            matrix[:3, 0] += self.rng.normal() * matrix[:3, 1]
        matrix[:3, 3] = self.scene.position(self.rng)
        return matrix.T.ravel().tolist()

    def _pose(self, shape):
        if self._chance(0.25):
            return {"matrix": self._matrix(shape)}
        position = self.scene.position(self.rng).tolist()
        return {"position": position, "rotation": self._rotation(), "scale": self._scale(shape)}

    def _step(self, size):
        if self.scene.aligned:
            return self.rng.integers(-1, 2, 3) / 2
        return self.rng.normal(0, size, 3)

    def _traits(self):
        traits = {
            "static": self._chance(0.7),
            "pickable": self._chance(0.3),
            "layer": self._one_of([0, 1, 2, 3, 2**31, 2**31 + 1]),
            "mask": self._one_of([1, 2, 3, 2**31, 2**32 - 1]),
            "group": self._one_of([None, 0, -1, 2**40]),
            "velocity": self._step(self.scene.size(self.rng)).tolist(),
        }
        if self.scene.volumes:
            traits["volume"] = self._one_of(self.scene.volumes)
        traits = self._some_of(traits, 0.25)
        if self.scene.ignoring and self._chance(self.scene.ignoring):
            listed = self._held_ids(20) + self._any_ids(20)
            traits["ignore"] = self._one_of([None, [], listed[:1], listed, listed])
        return traits | {"fast": self._chance(self.scene.fast)} if self.scene.fast else traits

    def _filters(self):
        return self._some_of(
            {"mask": self._one_of([1, 2**31 + 2]), "exclude": self._held_ids(9)}, 0.3
        )

    def _near_something(self, spread):
        for key in self._held_ids(1):
            solid = self.twin.bodies[key].solid
            return solid.centre + solid.axes @ self.rng.normal(0, spread, 3)
        return self.scene.position(self.rng)

    # Parts of an update.

    def spawn(self, count=8, **traits):
        shape, ids = self._shape(), self._any_ids(count)
        columns = {
            "positions": np.array([self.scene.position(self.rng) for _ in ids]),
            "rotations": [self._rotation() for _ in ids],
            "scales": [self._scale(shape) for _ in ids],
        }
        return {"spawn": [{"shape": shape, "ids": ids} | columns | self._traits() | traits]}

    def upsert(self, count=5):
        shapes = {key: self._shape() for key in self._any_ids(count) + self._held_ids(2)}
        rows = [
            {"id": key, "shape": s} | self._pose(s) | self._traits() for key, s in shapes.items()
        ]
        return {"upsert": rows}

    def remove(self, count=12):
        return {"remove": list(dict.fromkeys(self._held_ids(count) + self._any_ids(1)))}

    def patch(self):
        rows = []
        for key in self._held_ids(8):
            body = self.twin.bodies[key]
            fields = {"shape": self._shape(body.shape["type"])}
            if body.basis is None:
                fields |= self._pose(body.shape)
            rows.append({"id": key} | self._some_of(fields, 0.4) | self._traits())
        return {"patch": rows}

    def drift(self, count=1000, share=0.05):
        """Steps so small that cached bounds and pairs usually, but not always, still hold."""
        ids = self._held_ids(count)
        solids = [self.twin.bodies[key].solid for key in ids]
        positions = [s.centre + self._step(share * abs(s.axes).max()) for s in solids]
        return {"move": {"ids": ids, "positions": positions}}

    def turn(self):
        ids = [key for key in self._held_ids(20) if self.twin.bodies[key].basis is None]
        return {"move": {"ids": ids, "rotations": [self._rotation() for _ in ids]}}

    def jump(self):
        ids = self._held_ids(self._one_of([1, 5, 1000]))
        positions = [self.scene.position(self.rng) for _ in ids]
        return {"move": {"ids": ids, "positions": positions, "teleport": self._chance(0.5)}}

    def charge(self):
        """Each object goes at another, and as far again beyond it."""
        ids = self._held_ids(1000)
        positions = [2 * self._near_something(0.7) - self.twin.bodies[k].solid.centre for k in ids]
        return {"move": {"ids": ids, "positions": positions}}

    def repose(self):
        ids = self._held_ids(4)
        matrices = [self._matrix(self.twin.bodies[key].shape) for key in ids]
        return {"move": {"ids": ids, "matrices": matrices}}

    def several_parts(self):
        return self.remove() | self.upsert() | self.spawn() | self.jump() | {"missing": "skip"}

    def any_update(self):
        membership = [self.spawn, self.upsert, self.remove, self.several_parts]
        changes = [self.patch, self.patch, self.drift, self.turn, self.jump, self.repose]
        return self._one_of(membership + changes)()

    # Requests.

    def populate(self, count=60):
        self.twin.update(**self.upsert(count))

    def replace_mesh(self):
        self.twin.put_mesh(self._one_of(list(STOCK)), **self._one_of(list(STOCK.values())))

    def cast_rays(self, count=24):
        if self.scene.aligned:
            directions = np.vstack([np.eye(3), -np.eye(3)])[self.rng.integers(6, size=count)]
            # Along borders and faces, but never starting on a surface.
            origins = self.rng.integers(-10, 11, (count, 3)) / 2 - 0.3 * directions
        else:
            origins = np.array([self._near_something(self._one_of([0.5, 9])) for _ in range(count)])
            directions = np.array([self._near_something(0.6) for _ in range(count)]) - origins
        options = {
            "inside": "exit",
            "pickable_only": True,
            "max_distance": np.linalg.norm(directions, axis=1) * self.rng.uniform(0, 3, count),
        }
        self.twin.raycast(origins, directions, **self._some_of(options, 0.3), **self._filters())

    def find_nearest(self):
        point = self._near_something(self._one_of([0.5, 3, 1000]))
        reach = self._some_of({"max_distance": 5.1 * self.scene.size(self.rng)}, 0.3)
        self.twin.nearest(point, self._one_of([1, 4, 500]), **reach, **self._filters())

    def find_collisions(self):
        options = {
            "margin": self._one_of([0, 0.5, 2]) * self.scene.size(self.rng),
            "id": self._held_ids(6),
            "static": True,
            "between": self._one_of([(1, 2), (1, 1), (2**31, 3)]),
        }
        self.twin.collisions(**self._some_of(options, 0.4))

    def _probe(self):
        shape = self._shape()
        return {"shape": shape} | self._pose(shape)

    def find_overlaps(self):
        margin = self._one_of([0, 0.5, 2]) * self.scene.size(self.rng)
        self.twin.overlap(self._probe(), margin, **self._filters())

    def sweep_shape(self):
        probe = self._probe()
        start = probe["matrix"][12:15] if "matrix" in probe else probe["position"]
        way = (self._near_something(1) - start) * self._one_of([0.3, 1, 50])
        self.twin.sweep(probe, way, **self._filters())

    def _view(self):
        """One that looks into the scene, and its camera in either form."""
        is_flat, target = self._chance(0.4), self._near_something(1)
        view = View(
            position=target + self.rng.normal(0, 6, 3),
            target=target,
            lens={"ortho_height": 12.0} if is_flat else {"fov_y": self._one_of([20, 70, 170])},
            near=self._one_of([-3 if is_flat else 0.01, 0, 4]),
            far=self._one_of([None, 11, 1e9]),
            viewport={"x": 30, "y": 10, "width": 200, "height": 150}
            | {"origin": self._one_of(["top-left", "bottom-left"])},
        )
        return view, view.matrices if view.has_matrices and self._chance(0.6) else view.look_at

    def drag(self):
        (x, y), far_corner = self.rng.uniform((-40, -40), (300, 210), (2, 2))
        width, height = (far_corner - (x, y)) * (self.rng.random(2) < 0.85)
        rect = {"x": x, "y": y, "width": width, "height": height}
        self.twin.select(*self._view(), rect, **self._filters())

    def click(self):
        """Mostly near the middle of the view, where what it looks at is."""
        x, y = np.add((130, 85), self.rng.uniform((-100, -75), (100, 75)) * self.rng.random() ** 2)
        options = self._one_of([0, 3, 9]), self._one_of([1, 2, 2, 50, 50])
        self.twin.pick(*self._view(), {"x": x, "y": y}, *options, **self._filters())

    def run(self, steps):
        """Queries come between a write and its tick too, where a stale index would show."""
        for _ in range(steps):
            if self._chance(0.5):
                self.twin.update(**self.any_update())
            else:
                self.twin.tick(update=self.any_update(), dt=self._one_of([0, 0.125, 1]))
            self._one_of([self.cast_rays, self.find_nearest, self.find_collisions])()
