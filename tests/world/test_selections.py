"""`select` with section planes, lassos and `visible`: against brute force, and by example."""

from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from oracle import queries
from oracle.meshes import block, torus
from oracle.sections import is_encircled, selected
from scipy.spatial.transform import Rotation

import hitgrid
from hitgrid.camera import ray_through
from hitgrid.camera.pixels import Optics, pixel_ray
from hitgrid.jit import kernel, set_threads
from hitgrid.jit.threads import thread_count
from hitgrid.schema.camera import Click

from .examples import VIEW, box, sphere, world_of
from .scenes import SCENES
from .sections import EVERY_SHAPE, SectionPlay, clouds_and_their_pieces

PLAN = {
    "camera": {"position": [50, -50, 100], "target": [50, -50, 0], "ortho_height": 100},
    "viewport": {"width": 100, "height": 100},
}
"""The point (x, -y, 0) is drawn at (x, y)."""
ALL = {"x": 0, "y": 0, "width": 100, "height": 100}
MODES = "touching", "enclosed", "visible"


def corners_of(rect):
    x, y, width, height = rect.values()
    return [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]


def in_each_mode(world, **request):
    return [world.select(**PLAN | request, mode=mode).ids.tolist() for mode in MODES]


def tile(key, x, y, half=2):
    return box(key, (x, -y, 0), (half, half, 1))


@pytest.mark.parametrize("seed", range(2))
def test_touching_and_enclosed_for_every_shape(seed):
    play, seen = SectionPlay(EVERY_SHAPE, seed), Counter()
    play.populate(20)
    for turn in range(12):
        (view, camera), filters = play.view(), play.filters()
        planes, polygon = play.planes() if turn % 3 else [], play.lasso()
        area = {"polygon": polygon}
        if turn % 3 == 1:
            rect = dict(zip(ALL, play.rng.uniform((0, 0, 80, 60), (90, 60, 190, 150)), strict=True))
            area, polygon = {"rect": rect}, corners_of(rect)
        request = {"camera": camera, "viewport": view.viewport, "clip_planes": planes} | area
        bodies = queries.passing(play.twin.bodies, pickable_only=True, **filters)
        solids = {key: body.solid for key, body in bodies.items()}
        touching, enclosed = selected(solids, view, polygon, planes)
        for mode, expected in (("touching", touching), ("enclosed", enclosed)):
            found = play.twin.world.select(**request, **filters, mode=mode)
            assert found.ids.tolist() == sorted(expected)
        seen.update(enclosed=len(enclosed), astride=len(touching - enclosed))
    assert min(seen.values()) > 5


def test_clouds_and_lines_are_selected_as_their_pieces_are():
    play, seen = SectionPlay(EVERY_SHAPE, 2), Counter()
    whole, apart = clouds_and_their_pieces(play.rng)
    everything = PLAN | {"camera": PLAN["camera"] | {"ortho_height": 1000}, "rect": ALL}
    for turn in range(20):
        (view, camera), cut = play.view(), {"clip_planes": play.planes(), "caps": turn % 2 == 0}
        request = {"camera": camera, "viewport": view.viewport, "polygon": play.lasso()} | cut
        touching, enclosed, visible = map(set, in_each_mode(apart, **request))
        straying = set(apart.select(**everything, **cut).ids.tolist()) - enclosed
        owners = [{key // 100 for key in keys} for keys in (touching, straying, visible)]
        owners[1] = owners[0] - owners[1]
        assert in_each_mode(whole, **request) == list(map(sorted, owners))
        seen.update(dict(zip(MODES, map(len, owners), strict=True)))
    assert min(seen.values()) > 5


def picked_in(world, camera, viewport, polygon, **options):
    """By a pick at each pixel."""
    xs, ys = np.meshgrid(np.arange(260) + 0.5, np.arange(190) + 0.5)
    inside = is_encircled(polygon, xs, ys)
    clicks = [{"x": x, "y": y} for x, y in np.c_[xs[inside], ys[inside]].tolist()]
    ids = {world.pick(camera=camera, viewport=viewport, mouse=at, **options).id for at in clicks}
    return sorted(ids - {None})


SMALL_VIEWPORT = {"x": 100.25, "y": 65, "width": 50, "height": 37}
LAYOUTS = {
    "every shape": EVERY_SHAPE,
    "stand-ins": replace(EVERY_SHAPE, volumes=("aabb", "hull")),
    "meshes": replace(EVERY_SHAPE, kinds=("mesh",)),
    "far away": replace(EVERY_SHAPE, position=SCENES["1e7 from the origin"].position),
    "faces in common": replace(SCENES["domain borders"], kinds=("mesh", "box")),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_visible_is_what_picks_give(layout):
    play, count = SectionPlay(LAYOUTS[layout], 3), 0
    play.populate(150)
    for turn in range(9):
        view = play.view()[0]
        view = replace(view, viewport=view.viewport | SMALL_VIEWPORT)
        camera = view.matrices if turn % 2 and view.has_matrices else view.look_at
        request = {"camera": camera, "viewport": view.viewport} | play.filters()
        request |= {"clip_planes": play.planes(), "caps": turn % 3 == 1} if turn % 3 else {}
        polygon = (play.lasso() - (130, 85)) / 3.5 + (125, 83)
        found = play.twin.world.select(**request, polygon=polygon, mode="visible").ids.tolist()
        assert found == picked_in(play.twin.world.worlds[0], **request, polygon=polygon)
        count += len(found)
    assert count > 20


@pytest.mark.parametrize("depth_range", [(-1, 1), (1, -1)])
def test_visible_where_rounding_decides(depth_range):
    """Specks lie flush in a turned wall. Rays may also run from the far plane to the near one."""
    rng, world, turn = (
        np.random.default_rng(0),
        hitgrid.World(),
        Rotation.from_rotvec([0.1, 0.2, 0.3]),
    )
    for key in range(200):
        centre, half = ((0, 0), 9) if key == 100 else (rng.uniform(-4, 4, 2), 0.15)
        mesh = block((*np.subtract(centre, half), -1), (*np.add(centre, half), 0))
        world.put_mesh(f"m{key}", **mesh | {"vertices": turn.apply(mesh["vertices"]) - (0, 0, 10)})
        world.update(upsert=[{"id": key, "shape": {"type": "mesh", "mesh": f"m{key}"}}])
    projection = [2, 0, 0, 0, 0, 2, 0, 0, 0, 0, -21 / 19, -1, 0, 0, -40 / 19, 0]
    camera = {"view": np.eye(4).ravel(), "projection": projection, "depth_range": depth_range}
    request = {"camera": camera, "viewport": {"width": 50, "height": 50}}
    found = world.select(**request, rect=ALL, mode="visible").ids.tolist()
    assert found == picked_in(
        world, **request, polygon=corners_of(ALL | {"width": 50, "height": 50})
    )
    assert 50 < len(found) < 190


@kernel
def _pixel_ray(optics, x, y):
    return pixel_ray(optics, x, y)


def test_a_kernel_makes_the_same_rays_to_the_last_bit():
    play = SectionPlay(EVERY_SHAPE, 4)
    for _ in range(60):
        view, camera = play.view()
        if "projection" in camera:
            skew = play.rng.normal(0, 0.01, 16) * (np.arange(16) % 4 < 3)
            camera |= {
                "projection": camera["projection"] + skew,
                "ndc_y": play.rng.choice(["up", "down"]),
            }
        click = Click.parse(
            {"camera": camera, "viewport": view.viewport, "mouse": {"x": 0, "y": 0}}
        )
        optics = Optics.of(click.camera, click.viewport)
        for x, y in play.rng.uniform(30, 160, (30, 2)).tolist():
            origin, direction, reach, _ = ray_through(click.camera, click.viewport, x, y)
            assert _pixel_ray(optics, x, y) == (origin, direction, reach or np.inf)


def test_visible_is_the_same_at_every_thread_count():
    rng, world = np.random.default_rng(0), hitgrid.World()
    world.put_mesh("ring", **torus())
    rings = {"shape": {"type": "mesh", "mesh": "ring"}, "ids": np.arange(900)}
    rings |= {
        "positions": rng.normal((0, 0, 80), 12, (900, 3)),
        "rotations": rng.normal(size=(900, 4)),
    }
    world.update(spawn=[rings])
    pixels = product(np.arange(300, 500) + 0.5, np.arange(200, 400) + 0.5)
    rays = [hitgrid.pick_ray(**VIEW, mouse={"x": x, "y": y})[:2] for x, y in pixels]
    origins, directions = np.transpose(rays, (1, 0, 2))
    expected = set(world.raycast(origins=origins, directions=directions).ids.tolist()) - {-1}
    rect, threads = {"x": 300, "y": 200, "width": 200, "height": 200}, thread_count()
    try:
        for count in (1, 3):
            set_threads(count)
            assert set(world.select(**VIEW, rect=rect, mode="visible").ids.tolist()) == expected
    finally:
        set_threads(threads)
    assert 100 < len(expected) < 800


def test_a_lasso_with_a_hole():
    """The way in to the hole runs over object 2, and back."""
    world = world_of(tile(1, 50, 50), tile(2, 25, 25), tile(3, 12, 50), tile(4, 50, 50, 15))
    outer, inner = (
        corners_of({"x": at, "y": at, "w": side, "h": side}) for at, side in ((10, 80), (40, 20))
    )
    polygon = [*outer, outer[0], *inner, inner[0], (30, 30)]
    assert in_each_mode(world, polygon=polygon) == [[2, 3, 4], [2, 3], [2, 3, 4]]


@pytest.mark.parametrize("polygon", [[(0, 0), (100, 100), (30, 30)], [(50, 50)] * 3])
def test_a_lasso_of_no_area_only_touches(polygon):
    world = world_of(tile(1, 50, 50), tile(2, 20, 70))
    assert in_each_mode(world, polygon=polygon) == [[1], [], []]


def test_an_area_with_no_pixel_in_it():
    world = world_of(tile(1, 50, 50, 99))
    assert in_each_mode(world, rect={"x": 9.6, "y": 9, "width": 0.8, "height": 9}) == [[1], [], []]
    assert in_each_mode(world, polygon=[(101, 0), (200, 0), (150, 70)]) == [[], [], []]


@pytest.mark.parametrize("solid", [True, False])
def test_a_slice_of_a_mesh_is_filled_only_if_it_is_solid(solid):
    world = hitgrid.World()
    world.put_mesh("cube", **block((20, -80, -9), (80, -20, 9)))
    world.update(upsert=[{"id": 1, "shape": {"type": "mesh", "mesh": "cube", "solid": solid}}])
    cut = {"clip_planes": [[0, 0, 1, 1], [0, 0, -1, 1]], "caps": True}
    middle, found = {"x": 40, "y": 40, "width": 20, "height": 20}, [1] * solid
    assert in_each_mode(world, rect=middle, **cut) == [found, [], found]
    assert in_each_mode(world, polygon=corners_of(middle), **cut) == [found, [], found]
    around = [*corners_of(ALL), (0, 0), *corners_of(middle), (40, 40)]
    assert in_each_mode(world, polygon=around, **cut)[1] == ([] if solid else [1])


def test_only_what_is_kept_counts():
    world = world_of(tile(1, 50, 50, 30), sphere(2, (70, -50, 5)), tile(3, 52, 10))
    left = {"rect": ALL | {"width": 50}, "clip_planes": [[-1, 0, 0, 50]]}
    assert in_each_mode(world, **left) == [[1, 3], [1, 3], [1]]  # a face of 3 lies in the plane
    assert in_each_mode(world, rect=ALL, clip_planes=[[1, 0, 0, -200]]) == [[], [], []]


def test_the_limit_on_pixels():
    world = hitgrid.World(limits=hitgrid.Limits(max_pixels=5000))
    half = PLAN | {"rect": ALL | {"x": 50}, "mode": "visible"}
    assert len(world.batch([{"select": half}, {"select": PLAN | {"rect": ALL}}]).results) == 2
    with pytest.raises(hitgrid.LimitError, match=r"^polygon: 10,000 is past .*max_pixels"):
        world.select(**PLAN, polygon=corners_of(ALL), mode="visible")
    with pytest.raises(hitgrid.LimitError, match=r"^calls\[1\]\.select: .* 10,000 .*max_pixels"):
        world.batch([{"select": half}] * 2)
    screen = {"width": 4096, "height": 2160}
    whole = PLAN | {"viewport": screen, "rect": ALL | screen, "mode": "visible"}
    assert world_of(tile(1, 50, 50)).select(**whole).ids.tolist() == [1]
