"""Random requests whose numbers are valid, but as small, large or degenerate as they may be."""

import numpy as np
from scipy.spatial.transform import Rotation

LEAST, MOST = 1e-24, 1e12
_EXPONENTS = (-323, -300, -200, -162, -155, -100, -60, -48, -24, -20, -12, -6, 0, 0, 0, 3, 6, 12)
_TETRAHEDRON = np.array([[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]])


class Extremes:
    """Most numbers of one instance share a scale, so that its objects and queries do meet."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.scale = self.any_size()
        self.home = self.one_of(0, 0, self.any_size()) * self.rng.uniform(-1, 1, 3)

    def one_of(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def some_of(self, **makers):
        return {name: make() for name, make in makers.items() if self.rng.random() < 0.3}

    def flag(self):
        return self.one_of(False, True)

    def any_size(self):
        return min(10.0 ** self.one_of(*_EXPONENTS) * self.one_of(1, self.rng.uniform(1, 9)), MOST)

    def size(self):
        return self.one_of(self.scale, self.scale, self.any_size())

    def length(self):
        return max(self.size(), LEAST)

    def distance(self):
        return self.one_of(0.0, self.size())

    def lengths(self):
        return [self.length() for _ in range(3)]

    def vectors(self, count):
        sizes = self.one_of(self.size(), np.array([self.distance() for _ in range(3)]))
        lattice = self.rng.integers(-2, 3, (count, 3)) / 2
        return sizes * self.one_of(lattice, self.rng.uniform(-1, 1, (count, 3)))

    def vector(self):
        return self.vectors(1)[0].tolist()

    def places(self, count):
        return np.clip(self.home + self.vectors(count), -MOST, MOST)

    def place(self):
        return self.places(1)[0].tolist()

    def rotation(self):
        if self.flag():
            return [*self.vector(), self.length()]
        return self.rng.normal(size=4).tolist()

    def turn(self):
        return Rotation.from_quat(self.rotation()).as_matrix()

    def scales(self):
        factor = max(self.any_size(), LEAST)
        return self.one_of([factor] * 3, [1, -1, factor], self.lengths())

    def matrix(self):
        matrix = np.eye(4)
        shear = np.eye(3) + np.triu(self.rng.normal(size=(3, 3)), 1) * self.one_of(0, 1, 1e4)
        matrix[:3, :3], matrix[3, :3] = np.c_[self.scales()] * shear @ self.turn(), self.place()
        return np.clip(matrix, -MOST, MOST).ravel().tolist()

    def points(self):
        """A cloud that may be flat, a line or a point, or within a hair of one."""
        count = self.one_of(1, 2, 3, 4, 4, 5, 8, 30, 200)
        cloud = self.one_of(
            self.rng.uniform(-1, 1, (count, 3)), self.rng.integers(-1, 2, (count, 3)) / 2
        )
        thin = (1, 1, 1, 0, 1e-300, 1e-160, 1e-16, 10 ** self.rng.uniform(-15, -11), 1e-9, 1e-5)
        cloud = cloud * [self.one_of(*thin) for _ in range(3)]
        cloud += self.one_of(0, 0, 1e-16, 1e-14) * self.rng.normal(size=cloud.shape)
        cloud = self.size() * cloud @ self.one_of(np.eye(3), self.turn())
        return np.clip(cloud + self.one_of(0, 0, self.vectors(1)), -MOST, MOST)

    def mesh(self):
        """Closed shells, or a soup."""
        vertices = np.vstack([self.points() for _ in range(self.one_of(1, 1, 3))])
        corners = self.rng.integers(len(vertices), size=(self.one_of(1, 3, 12), 4))
        shells = corners[:, _TETRAHEDRON].reshape(-1, 3)
        return {"vertices": vertices, "triangles": self.one_of(shells, corners[:, :3])}

    def cloud_or_lines(self):
        vertices, triangles = self.mesh().values()
        lines = self.one_of({}, {"segments": triangles[:, :2]})
        return {"vertices": vertices, "radius": self.distance()} | lines

    def shape(self):
        return self.one_of(
            lambda: {"type": "sphere", "radius": self.length()},
            lambda: {"type": "box", "half_extents": self.lengths()},
            lambda: {"type": "capsule", "radius": self.length(), "half_height": self.distance()},
            lambda: {"type": "cylinder", "radius": self.length(), "half_height": self.length()},
            lambda: {"type": "hull", "points": self.points()},
            lambda: {"type": "hull", "points": self.points()},
            lambda: {"type": "mesh", "mesh": "model", "solid": self.flag()},
        )()

    def pose(self):
        if self.rng.random() < 0.15:
            return {"matrix": self.matrix()}
        return {"position": self.place()} | self.some_of(rotation=self.rotation, scale=self.scales)

    def traits(self):
        return self.some_of(
            volume=lambda: self.one_of("sphere", "aabb", "obb", "hull"),
            static=self.flag,
            fast=lambda: True,
            velocity=self.vector,
            sweep_rotation=self.flag,
        )

    def ids(self, count):
        return self.rng.choice(200, count, replace=False).tolist()

    def view(self):
        lens = self.one_of(
            {"fov_y": self.one_of(1e-9, 60, 180 - 1e-13)}, {"ortho_height": self.length()}
        )
        camera = {"position": self.place(), "target": self.place()} | lens
        camera |= self.some_of(near=self.distance, far=self.size)
        side = self.one_of(100, 100, self.length())
        return {"camera": camera, "viewport": {"width": side, "height": self.one_of(100, side)}}

    def configure(self):
        return self.some_of(domain_size=self.length, margin=self.distance, history=lambda: 2)

    def update(self):
        count = self.one_of(2, 12, 40, 130)
        ids, whole = self.ids(count), {"shape": self.shape()} | self.traits()
        moves = self.some_of(velocities=lambda: self.vectors(count), teleport=self.flag)
        return {"missing": "skip"} | self.one_of(
            {"upsert": [{"id": ids[0]} | whole | self.pose()]},
            {"upsert": [{"id": ids[0]} | whole | self.pose()]},
            {"spawn": [{"ids": ids, "positions": self.places(count)} | whole]},
            {"patch": [{"id": key} | self.pose() | self.traits() for key in ids[:5]]},
            {"move": {"ids": ids, "positions": self.places(count)} | moves},
            {"remove": ids},
            {"patch": [{"id": ids[0], "parent": ids[1]}]},
            {"walk": {"ids": ids[:8], "translations": self.vectors(len(ids[:8]))} | self.gait()},
        )

    def gait(self):
        return self.some_of(skin=self.distance, step_height=self.distance, snap=self.distance)

    def tick(self):
        return self.some_of(
            update=self.update, dt=self.size, contacts=self.flag, max_contacts=lambda: 3
        )

    def collisions(self):
        reach = self.one_of({}, {"margin": self.distance()}, {"tolerance": self.length()})
        return reach | self.some_of(contacts=self.flag, static=self.flag, id=lambda: self.ids(20))

    def pick(self):
        view = self.view()
        width, height = view["viewport"].values()
        options = self.some_of(radius=lambda: self.one_of(1e-300, 2), max_hits=lambda: 3)
        return view | {"mouse": {"x": width / 2, "y": height / 2}} | options

    def select(self):
        view = self.view()
        width, height = (side * self.one_of(1, 1, 0, 1e-300) for side in view["viewport"].values())
        rect = {"x": 0, "y": 0, "width": width, "height": height}
        area = self.one_of({"rect": rect}, {"polygon": [[0, 0], [width, 0], [0, height]]})
        cut = self.some_of(clip_planes=lambda: [[1, 2, 3, 0]], caps=lambda: True)
        return view | area | cut | {"mode": self.one_of("touching", "enclosed", "visible")}

    def raycast(self):
        origins = self.places(8)
        ways = self.one_of(self.vectors(8), self.places(8) / 2 - origins / 2)
        ways[~ways.any(axis=1), 0] = self.size()
        return {"origins": origins, "directions": ways} | self.some_of(
            max_distance=self.size, inside=lambda: "exit", backfaces=self.flag
        )

    def nearest(self):
        reach = self.some_of(max_distance=lambda: self.one_of(self.distance(), 1e308))
        return {"point": self.place(), "k": self.one_of(1, 3, 1000)} | reach

    def overlap(self):
        options = self.some_of(margin=self.size, contacts=lambda: True, max_contacts=lambda: 3)
        return {"shape": self.shape()} | self.pose() | options

    def sweep(self):
        turn = self.some_of(end_rotation=self.rotation)
        return {"shape": self.shape(), "translation": self.vector()} | self.pose() | turn

    def sweep_many(self):
        return {"shape": self.shape(), "positions": self.places(3), "translations": self.vectors(3)}

    def overlap_many(self):
        return {"shape": self.shape(), "positions": self.places(3)} | self.some_of(margin=self.size)

    def nearest_many(self):
        return {"points": self.places(3), "signed": self.flag()}

    def check(self):
        poses = self.one_of(
            {"positions": self.places(3)},
            {"positions": self.places(1), "rotations": [self.rotation()]},
            {"matrices": [self.matrix(), self.matrix()]},
        )
        options = self.some_of(margin=self.distance, distances=lambda: True)
        return {"ids": self.ids(1)} | poses | options

    def put_mesh(self):
        mesh = self.one_of(self.mesh, self.mesh, self.cloud_or_lines)()
        return {"name": "model"} | mesh | self.some_of(weld=self.flag)

    def import_file(self):
        mesh = self.mesh()
        lines = [f"v {x!r} {y!r} {z!r}" for x, y, z in mesh["vertices"].tolist()]
        lines += [f"f {a} {b} {c}" for a, b, c in (mesh["triangles"] + 1).tolist()]
        face = self.rng.integers(len(mesh["vertices"]), size=7) + 1
        lines.append("f " + " ".join(map(str, face)))
        return {"file": "\n".join([*lines, ""]).encode()} | self.some_of(matrix=self.matrix)

    def requests(self, count):
        """The names of operations, each with its fields."""
        makers = (self.configure, self.collisions, self.pick, self.select, self.raycast)
        makers += (self.nearest, self.overlap, self.sweep, self.put_mesh, self.import_file)
        makers += (self.update, self.update, self.update, self.tick, self.tick, self.check)
        makers += (self.sweep_many, self.overlap_many, self.nearest_many)
        listings = {"poses": {"volumes": True}, "get_mesh": {"name": "model"}}
        listings |= {"domains": {}, "objects": {}, "meshes": {}, "info": {}}
        yield "put_mesh", self.put_mesh()
        for _ in range(count):
            maker = self.one_of(*makers)
            yield maker.__name__, maker()
        yield from listings.items()
        yield "batch", {"calls": [{"overlap": {"shape": {"type": "sphere", "radius": 1}}}]}
        yield "delete_mesh", {"name": "model"}
