"""Short spellings for the objects and requests of worked examples."""

import hitgrid

VIEW = {
    "camera": {"position": [0, 0, 0], "target": [0, 0, 10], "fov_y": 60},
    "viewport": {"width": 800, "height": 600},
}


def sphere(key, position=(0, 0, 0), radius=1, **fields):
    return {"id": key, "shape": {"type": "sphere", "radius": radius}, "position": position} | fields


def box(key, position=(0, 0, 0), half_extents=(1, 1, 1), **fields):
    shape = {"type": "box", "half_extents": half_extents}
    return {"id": key, "shape": shape, "position": position} | fields


def world_of(*objects, **settings):
    world = hitgrid.World(**settings)
    world.update(upsert=list(objects))
    return world


def pairs_of(*objects, **settings):
    return world_of(*objects, **settings).tick().pairs.tolist()


def cast(world, origin=(0, 0, 0), direction=(0, 0, 1), **options):
    """The id and the distance of one ray's hit, or None."""
    hits = world.raycast(origins=[origin], directions=[direction], **options)
    distance = float(hits.distances[0])
    return None if distance == float("inf") else (hits.ids.tolist()[0], round(distance, 9))


def pick_centre(world, **options):
    """A pick from the origin along +z."""
    return world.pick(**VIEW, mouse={"x": 400, "y": 300}, **options)
