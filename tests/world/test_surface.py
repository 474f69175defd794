"""Whatever is exported is promised for good, so a change to it must be made on purpose."""

import hitgrid

EXPORTS = [
    *("World", "Limits", "pick_ray", "PickRay"),
    *("HitgridError", "ConflictError", "InvalidInputError", "LimitError", "NotFoundError"),
    *("Client", "AsyncClient", "RemoteWorld", "AsyncRemoteWorld"),
    *("AccessError", "NoReplyError", "StorageError", "UnavailableError"),
    *("GapEvent", "PickEvent", "TickEvent", "UpdateEvent"),
    *("Batched", "Walk", "Walked"),
    *("LookAtCamera", "MatrixCamera", "Mouse", "Viewport"),
    *("Move", "Object", "Patch", "Spawn", "Update"),
    *("Box", "Capsule", "Cylinder", "Hull", "Mesh", "Sphere"),
    *("WorldInfo", "Updated", "ObjectPage", "Poses", "Volumes", "Domains"),
    *("Ticked", "Collisions", "Contacts", "Clashes", "Checked"),
    *("MeshInfo", "MeshList", "MeshGeometry", "Imported"),
    *("Picked", "Hit", "RayHits", "Neighbours", "Neighbour", "Selected", "Overlaps", "Swept"),
    *("AllRayHits", "NearestHits", "OverlapHits", "SweepHits"),
    "Separation",
]
METHODS = [
    *("configure", "info", "objects", "update", "poses", "domains"),
    *("collisions", "nearest", "pick", "raycast", "tick"),
    *("delete_mesh", "get_mesh", "import_file", "meshes", "put_mesh"),
    *("on_pick", "on_tick", "overlap", "select", "sweep"),
    *("batch", "check"),
    "distance",
    *("nearest_many", "overlap_many", "sweep_many"),
]


def test_the_package_exports_just_these_and_each_is_documented():
    assert sorted(hitgrid.__all__) == sorted(EXPORTS)
    assert [name for name in EXPORTS if not getattr(hitgrid, name).__doc__] == []


def test_a_world_has_just_these_methods():
    assert [name for name in dir(hitgrid.World()) if not name.startswith("_")] == sorted(METHODS)


def test_typed_models_stand_in_for_dicts():
    world = hitgrid.World()
    ball = hitgrid.Object(id="ball", shape=hitgrid.Sphere(radius=1))
    move = hitgrid.Move(ids=["ball"], positions=[[0, 0, 5]])
    world.tick(update=hitgrid.Update(upsert=[ball], move=move))
    hit = world.pick(
        camera=hitgrid.LookAtCamera(position=(0, 0, 0), target=(0, 0, 1), fov_y=60),
        viewport=hitgrid.Viewport(width=2, height=2),
        mouse=hitgrid.Mouse(x=1, y=1),
    )
    assert (hit.id, hit.distance) == ("ball", 4)
