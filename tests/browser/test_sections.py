"""Clipped picks and selections agree with the pixels that three.js draws with the same planes."""

import json
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pytest

import hitgrid

PLANES = {
    "one plane": [[0.02, -0.03, -1, 0.1]],
    # The last faces away from the camera.
    "four planes": [[0.02, -0.03, -1, 0.1], [-1, 0.1, 0, 4.4], [0.1, -1, 0.1, 3], [1, 0.2, 0, 4.8]],
}
SOLIDS = {"sphere", "box", "capsule", "cylinder", "hull", "knot", "hollow", "cloud", "lines"}
# What is this near to a pixel's middle may be drawn there: WebGL may round a vertex to a sixteenth
# of a pixel, and round shapes are drawn with flat faces.
AROUND = list(product(np.linspace(-0.1, 0.1, 11).tolist(), repeat=2))
DEPTH_TOLERANCE = 0.02  # objects are about 2 across, and a pixel about 0.1
NOTHING = -1


class Case(NamedTuple):
    lens: str
    planes: str
    backfaces: bool
    caps: bool


# Every two of these choices meet in every way.
CASES = [
    Case(lens, list(PLANES)[(row + backfaces + caps) % 2], backfaces, caps)
    for row, lens in enumerate(["perspective", "orthographic"])
    for backfaces, caps in product([True, False], repeat=2)
]


@dataclass(eq=False)
class Picture:
    """Each array is by row from the top, and then by column."""

    ids: np.ndarray
    caps: np.ndarray
    depths: np.ndarray
    request: dict


@pytest.fixture(scope="module")
def call(browser, repository):
    """Calls a function of sections.js."""
    script = "async ([name, given]) => (await import('./sections.js'))[name](given)"
    with browser.new_page() as page:
        page.goto(f"{repository}/tests/browser/sections.html")
        yield lambda name, **given: json.loads(page.evaluate(script, [name, given]))


@pytest.fixture(scope="module")
def world(call):
    world, contents = hitgrid.World(), call("contents")
    for name, mesh in contents["meshes"].items():
        for column, width in {"vertices": 3, "triangles": 3, "segments": 2}.items():
            if column in mesh:
                mesh[column] = np.reshape(mesh[column], (-1, width))
        world.put_mesh(name, **mesh)
    world.update(upsert=contents["objects"])
    return world


@cache
def draw(call, case):
    drawn = call("picture", **case._asdict() | {"planes": PLANES[case.planes]})
    size = drawn["request"]["viewport"]
    pixels = np.reshape(drawn["pixels"], (size["height"], size["width"], 4))[::-1]
    request = drawn["request"] | {"caps": case.caps}
    return Picture(pixels[..., 0].astype(int) - 1, pixels[..., 1] == 1, pixels[..., 2], request)


@cache
def compare(world, picture, **options):
    """The pixels that differ from their picks, and the first of them that is on no outline."""
    request = picture.request | options
    to_depth = -np.reshape(request["camera"]["view"], (4, 4))[:, 2]

    def picks(row, column, offsets, **changes):
        mice = ({"x": column + 0.5 + right, "y": row + 0.5 + down} for right, down in offsets)
        return [world.pick(**request | changes, mouse=mouse) for mouse in mice]

    def agrees(row, column, offsets):
        hits = picks(row, column, offsets)
        if picture.ids[row, column] == NOTHING:
            return any(hit.id is None for hit in hits)
        label = picture.ids[row, column], picture.caps[row, column]
        depths = [to_depth @ (*hit.point, 1) for hit in hits if (hit.id, bool(hit.cap)) == label]
        low, high = min(depths, default=np.inf), max(depths, default=0)
        return low - DEPTH_TOLERANCE < picture.depths[row, column] < high + DEPTH_TOLERANCE

    def is_on_silhouette(row, column):
        """Of the whole object that is drawn. Seen edge-on, a face's depth and cut are unsure."""
        others = np.setdiff1d(world.poses().ids, picture.ids[row, column])
        hits = picks(row, column, AROUND, exclude=others, clip_planes=None)
        return len({hit.id for hit in hits}) > 1

    differing = [pixel for pixel in np.ndindex(picture.ids.shape) if not agrees(*pixel, [(0, 0)])]
    unexcused = (at for at in differing if not (agrees(*at, AROUND) or is_on_silhouette(*at)))
    return differing, next(unexcused, None)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_picks_agree_with_the_pixels(call, world, case):
    picture = draw(call, case)
    covered = np.count_nonzero(picture.ids != NOTHING)
    assert covered > 1000
    differing, unexcused = compare(world, picture, backfaces=case.backfaces)
    assert unexcused is None
    assert len(differing) < 0.02 * covered
    capped = {each.data for each in world.objects().objects if each.id in picture.ids[picture.caps]}
    assert capped == (SOLIDS if case.caps else set())


@pytest.mark.parametrize("wrong", [{"clip_planes": None}, {"caps": False}], ids=str)
def test_picks_without_the_planes_or_the_caps_do_not(call, world, wrong):
    picture = draw(call, CASES[0])
    differing, unexcused = compare(world, picture, **wrong)
    assert len(differing) > 500
    assert unexcused


@pytest.mark.parametrize("case", [case for case in CASES if case.backfaces], ids=str)
def test_a_visible_selection_has_what_is_drawn_in_its_area(call, world, case):
    picture = draw(call, case)
    rows, columns = np.indices(picture.ids.shape)
    is_clear = np.ones_like(picture.caps)
    for pixel in compare(world, picture, backfaces=True)[0]:
        is_clear[pixel] = False
    found = set()
    for x, y, reach in (
        np.random.default_rng(0).integers((0, 0, 2), (120, 90, 30), (20, 3)).tolist()
    ):
        across, down, far = abs(columns + 0.5 - x), abs(rows + 0.5 - y), reach + 0.5
        rect = {"x": x - reach, "y": y - reach, "width": 2 * reach, "height": 2 * reach}
        diamond = [[x - far, y], [x, y - far], [x + far, y], [x, y + far]]
        for area, within in (
            ({"rect": rect}, np.maximum(across, down) < reach),
            ({"polygon": diamond}, across + down < far),
        ):
            selected = set(world.select(**picture.request, **area, mode="visible").ids.tolist())
            # A pixel on an outline counts as its pick has it.
            mice = ({"x": c + 0.5, "y": r + 0.5} for r, c in np.argwhere(within & ~is_clear))
            on_outlines = {world.pick(**picture.request, mouse=mouse).id for mouse in mice}
            drawn = set(picture.ids[within & is_clear].tolist())
            assert selected == (drawn | on_outlines) - {NOTHING, None}, area
            found |= selected
    assert len(found) > 12
