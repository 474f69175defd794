"""Embree, FCL and Jolt, by their Python bindings."""

import numpy as np
from scenes import Array, Scene
from scipy.spatial.transform import Rotation


def _converted_once(convert):
    """The input in the peer's own form. Only the first, untimed step pays for it."""
    held = {}
    return lambda given: held.get(id(given)) or held.setdefault(id(given), convert(given))


def _in_single_precision():
    return _converted_once(
        lambda lines: [column.astype(np.float32, "C") for column in np.broadcast_arrays(*lines)]
    )


def embree(mesh: dict[str, Array]):
    from embreex import mesh_construction, rtcore_scene

    scene, single = rtcore_scene.EmbreeScene(), _in_single_precision()
    vertices, triangles = mesh["vertices"].astype(np.float32), mesh["triangles"].astype(np.int32)
    mesh_construction.TriangleMesh(scene, vertices, triangles)
    return lambda lines: scene.run(*single(lines), query="DISTANCE")


def jolt(scene: Scene):
    """Its binding needs Python 3.12."""
    import culverin

    world = culverin.PhysicsWorld({"max_bodies": len(scene.radii) + 10, "num_threads": 1})
    centres, radii = list(map(tuple, scene.centres.tolist())), scene.radii.tolist()
    world.create_bodies_batch(centres, radii, culverin.SHAPE_SPHERE, culverin.MOTION_STATIC)
    world.step(0)
    far, single = 4 * float(np.ptp(scene.centres)), _in_single_precision()
    layout = np.dtype({"names": ["body", "fraction"], "formats": ["u8", "f4"], "itemsize": 48})

    def cast(lines: tuple[Array, Array]) -> Array:
        origins, directions = single(lines)
        hits = np.frombuffer(world.raycast_batch(origins.ravel(), directions.ravel(), far), layout)
        return np.where(hits["body"], hits["fraction"] * far, np.inf)

    return cast


def fcl_model(vertices: Array, triangles: Array):
    import fcl

    model = fcl.BVHModel()
    model.beginModel(len(vertices), len(triangles))
    model.addSubModel(vertices, triangles)
    model.endModel()
    return model


def fcl_couples(mesh: dict[str, Array]):
    import fcl

    model = fcl_model(mesh["vertices"], mesh["triangles"])
    home, other, request = (
        fcl.CollisionObject(model),
        fcl.CollisionObject(model),
        fcl.CollisionRequest(),
    )
    as_matrices = _converted_once(
        lambda poses: (poses[0], Rotation.from_quat(poses[1]).as_matrix())
    )

    def touches(offset: Array, rotation: Array) -> bool:
        other.setTransform(fcl.Transform(rotation, offset))
        return bool(fcl.collide(home, other, request, fcl.CollisionResult()))

    return lambda poses: np.array(list(map(touches, *as_matrices(poses))))
