"""FCL, MuJoCo and coal, asked whether each of an arm's configurations collides.

Each is given its poses in its own form, and FCL and coal stop at a set's first collision.
"""

from itertools import combinations

import numpy as np
from arms import Arm, Box, Sets
from scenes import Array
from scipy.spatial.transform import Rotation

from peers.engines import fcl_model


def _spheres(arm: Arm, sets: Sets) -> tuple[Array, Array]:
    """The links' bounding spheres: centres in each set, and radii. They spare most exact tests."""
    centres = np.array([mesh.bounds.mean(axis=0) for mesh in arm.meshes])
    reaches = [mesh.vertices - centre for mesh, centre in zip(arm.meshes, centres, strict=True)]
    moved = sets.positions + np.einsum("nkij,kj->nki", sets.turns, centres[1:])
    radii = np.array([np.linalg.norm(reach, axis=1).max() for reach in reaches])
    return np.insert(moved, 0, centres[0], axis=1), radii


def _self_gaps(arm: Arm, sets: Sets) -> Array:
    (centres, radii), (a, b) = _spheres(arm, sets), np.transpose(arm.self_pairs)
    return np.linalg.norm(centres[:, a] - centres[:, b], axis=2) - radii[a] - radii[b]


def _box_gaps(arm: Arm, sets: Sets, boxes: list[Box]) -> Array:
    """From the sphere of each moving link to each box, box after box."""
    (centres, radii), gaps = _spheres(arm, sets), []
    for half, position, rotation in boxes:
        outside = np.abs((centres[:, 1:] - position) @ rotation.as_matrix()) - half
        gaps.append(np.linalg.norm(np.maximum(outside, 0), axis=2) - radii[1:])
    return np.hstack(gaps)


class Fcl:
    def __init__(self, arm: Arm, boxes: list[Box]):
        import fcl

        self.fcl, self.arm, self.boxes = fcl, arm, boxes
        links = [fcl.CollisionObject(fcl_model(mesh.vertices, mesh.faces)) for mesh in arm.meshes]
        obstacles = [
            fcl.CollisionObject(fcl.Box(*2 * half), fcl.Transform(rotation.as_matrix(), position))
            for half, position, rotation in boxes
        ]
        self.links, self.self_pairs = links[1:], [(links[a], links[b]) for a, b in arm.self_pairs]
        self.pairs = self.self_pairs + [(link, box) for box in obstacles for link in self.links]
        self.moving, self.fixed = (fcl.DynamicAABBTreeCollisionManager() for _ in range(2))
        for manager, objects in (self.moving, self.links), (self.fixed, obstacles):
            manager.registerObjects(objects)
            manager.setup()

    def collides(self, sets: Sets) -> Array:
        """By a broad phase for the boxes, and another for the links."""
        fcl, request, answers = self.fcl, self.fcl.CollisionRequest(), []
        for gaps in self._posed(sets, _self_gaps(self.arm, sets).tolist()):
            self.moving.update()
            found = fcl.CollisionData(request)
            self.fixed.collide(self.moving, found, fcl.defaultCollisionCallback)
            near = (pair for pair, gap in zip(self.self_pairs, gaps, strict=True) if gap <= 0)
            answers.append(
                found.result.is_collision or any(fcl.collide(*pair, request) for pair in near)
            )
        return np.array(answers, bool)

    def clearances(self, sets: Sets) -> Array:
        """Pairs in the order of their spheres' gaps, which is quicker than FCL's broad phase."""
        request, answers = self.fcl.DistanceRequest(), []
        bounds = np.hstack((_self_gaps(self.arm, sets), _box_gaps(self.arm, sets, self.boxes)))
        for gaps in self._posed(sets, bounds):
            least = np.inf
            for pair in gaps.argsort():
                if least <= max(gaps[pair], 0):
                    break
                least = min(least, self.fcl.distance(*self.pairs[pair], request))
            answers.append(least)
        return np.maximum(answers, 0)

    def _posed(self, sets: Sets, rows):
        """Puts the arm in each set, and yields that set's row."""
        transform, quaternions = self.fcl.Transform, sets.quaternions[..., [3, 0, 1, 2]]
        for turns, positions, row in zip(quaternions, sets.positions, rows, strict=True):
            for link, turn, position in zip(self.links, turns, positions, strict=True):
                link.setTransform(transform(turn, position))
            yield row


def mujoco_hulls(arm: Arm, boxes: list[Box]):
    """Kinematics and collision only, with one contact for a pair. A mesh collides as its hull."""
    import mujoco

    spec, kinds = mujoco.MjSpec(), mujoco.mjtGeom
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_MULTICCD
    for half, position, rotation in boxes:
        pose = {"pos": position, "quat": rotation.as_quat(scalar_first=True)}
        spec.worldbody.add_geom(type=kinds.mjGEOM_BOX, size=half, **pose)
    body = spec.worldbody
    for link, (mesh, origin) in enumerate(zip(arm.meshes, [np.eye(4), *arm.origins], strict=True)):
        turn = Rotation.from_matrix(origin[:3, :3]).as_quat(scalar_first=True)
        body = body.add_body(name=str(link), pos=origin[:3, 3], quat=turn)
        spec.add_mesh(name=str(link), uservert=mesh.vertices.ravel())
        body.add_geom(type=kinds.mjGEOM_MESH, meshname=str(link))
        if 0 < link <= len(arm.limits):
            body.add_joint(axis=[0, 0, 1])
    for a, b in set(combinations(range(len(arm.meshes)), 2)) - set(arm.self_pairs):
        spec.add_exclude(bodyname1=str(a), bodyname2=str(b))
    model = spec.compile()
    data = mujoco.MjData(model)
    joints = data.qpos

    def collides(angles: Array) -> bool:
        joints[:] = angles
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        return data.ncon > 0

    return lambda sets: np.array(list(map(collides, sets.angles)))


def coal_octree(arm: Arm, points: Array, voxel: float):
    """The links' exact meshes against the voxels that hold a point. The tip is tried first."""
    import coal

    models = [coal.BVHModelOBBRSS() for _ in arm.meshes]
    for model, mesh in zip(models, arm.meshes, strict=True):
        model.beginModel(len(mesh.faces), len(mesh.vertices))
        model.addVertices(np.array(mesh.vertices))
        model.addTriangles(np.array(mesh.faces))
        model.endModel()
    octree, home = coal.makeOctree(points, voxel), coal.Transform3s()
    request, result = coal.CollisionRequest(), coal.CollisionResult()
    request.enable_contact, request.distance_upper_bound = False, 0
    scans = [
        (coal.ComputeCollision(octree, models[b]), 0, b) for b in range(len(models) - 1, 0, -1)
    ]
    selves = [(coal.ComputeCollision(models[a], models[b]), a, b) for a, b in arm.self_pairs]

    def collides(turns: Array, positions: Array, gaps: list[float]) -> bool:
        poses = [home, *map(coal.Transform3s, turns, positions)]
        near = [pair for pair, gap in zip(selves, gaps, strict=True) if gap <= 0]
        result.clear()
        return any(test(poses[a], poses[b], request, result) for test, a, b in scans + near)

    def step(sets: Sets, _kept_alive=(octree, models)) -> Array:
        gaps = _self_gaps(arm, sets).tolist()
        return np.array(list(map(collides, sets.turns, sets.positions, gaps)))

    return step
