"""The three.js example finds, under real clicks, what three.js's own Raycaster finds."""

import math
import re

import msgspec
import numpy as np
import pytest
from playwright.sync_api import expect

RADIUS = 8  # of the example's picks
CRATE, CORNER = "crate 9", [0.8, 0.8, -0.8]
# From the event's offset in the canvas: not the way in which the example finds it.
RAYCASTER = """async () => {
  const [THREE, { camera, objects }] = await Promise.all([import("three"), import("./scene.js")]);
  const canvas = document.querySelector("canvas");
  canvas.addEventListener("click", ({ offsetX, offsetY }) => {
    const [x, y] = [offsetX / canvas.clientWidth, offsetY / canvas.clientHeight];
    const raycaster = new THREE.Raycaster();
    raycaster.setFromCamera(new THREE.Vector2(2 * x - 1, 1 - 2 * y), camera);
    const [hit] = raycaster.intersectObjects(objects.filter(({ isMesh }) => isMesh), false);
    window.expected = hit && [hit.object.name, hit.faceIndex, hit.distance, ...hit.point];
  });
}"""
# Where a point of an object, or else of the scene, is in the scene and in the window.
LOCATE = """async ([point, name]) => {
  const [THREE, { camera, scene }] = await Promise.all([import("three"), import("./scene.js")]);
  const place = (scene.getObjectByName(name) ?? scene).localToWorld(new THREE.Vector3(...point));
  const { x, y } = place.clone().project(camera);
  const { left, top, width, height } = document.querySelector("canvas").getBoundingClientRect();
  return [[...place], [left + width * (1 + x) / 2, top + height * (1 - y) / 2]];
}"""


@pytest.fixture(scope="module")
def address(serve, repository):
    """The page's, with a server of its own that lets it call."""
    with serve("--cors-origin", repository) as service:
        service.wait_for("Ready")
        yield f"{repository}/examples/three/?port={service.url.rpartition(':')[2]}"


def open_example(page, address, section):
    page.goto(address)
    page.get_by_text("Click two points").wait_for()
    page.get_by_label("Section").fill(str(section))


def locate(page, point, name=None):
    return page.evaluate(LOCATE, [point, name])


def expect_output(page, text):
    expect(page.locator("output")).to_contain_text(text, timeout=60_000)


def marked(page, name):
    """The pixels of one of the polygons over the picture, once it has any."""
    points = page.wait_for_selector(f"#{name}[points*=',']", state="attached").get_attribute(
        "points"
    )
    return np.array(re.split("[ ,]", points), float).reshape(-1, 2)


def click(page, x, y):
    """The reply to the click there, or to the hover before it, which asks the same."""

    def is_its_reply(reply):
        body = reply.request.post_data_buffer
        return body and msgspec.msgpack.decode(body).get("mouse") == {"x": x, "y": y}

    with page.expect_response(is_its_reply) as replied:
        page.mouse.click(x, y)
    return msgspec.msgpack.decode(replied.value.body())


def drag(page, start, *path):
    page.mouse.move(*start)
    page.mouse.down()
    for pixel in path:
        page.mouse.move(*pixel)
    page.mouse.up()


def checked_click(page, x, y):
    """The id of the mesh that both find there."""
    picked, expected = click(page, x, y), page.evaluate("window.expected")
    if expected:
        assert [picked["id"], picked["triangle"]] == expected[:2]
        assert [picked["distance"], *picked["point"]] == pytest.approx(expected[2:], abs=1e-6)
    elif picked["id"]:
        beside = math.dist(locate(page, picked["point"])[1], (x, y))
        assert beside < RADIUS + 1e-6
        assert beside > 1e-6 or picked["id"] in ("scan", "wire")
    expect_output(page, (picked.get("snap") or picked)["id"] or "nothing")
    return expected and expected[0]


@pytest.mark.parametrize("pixel_ratio", [1, 2])
def test_picks_agree_with_the_raycaster(browser, address, pixel_ratio):
    window = {"viewport": {"width": 480, "height": 360}, "device_scale_factor": pixel_ratio}
    with browser.new_context(**window) as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        open_example(page, address, section=4)  # which cuts nothing
        page.evaluate(RAYCASTER)
        assert page.evaluate("document.querySelector('canvas').width") == 432 * pixel_ratio
        spots = np.random.default_rng(pixel_ratio).integers((90, 120), (390, 280), (16, 2)).tolist()
        before = [checked_click(page, *spot) for spot in spots]
        drag(page, (240, 200), (270, 215))
        after = [checked_click(page, *spot) for spot in spots]
    assert before != after
    assert None in before + after
    assert len(set(before + after)) > 6


def test_it_snaps_measures_cuts_and_lassos(page, address):
    open_example(page, address, section=4)
    corner, at_corner = locate(page, CORNER, CRATE)
    bend, at_bend = locate(page, [0, 5, -1], "wire")

    page.mouse.move(*np.add(at_corner, 3))
    assert marked(page, "snap") == pytest.approx(np.array([at_corner]), abs=1e-3)
    page.mouse.click(*np.add(at_corner, 3))
    expect_output(page, f"vertex of {CRATE}")
    page.mouse.click(*np.add(at_bend, 3))
    expect_output(page, f"vertex of wire, {math.dist(corner, bend):.3f} from the last click")
    assert marked(page, "ruler") == pytest.approx(np.array([at_corner, at_bend]), abs=1e-3)
    page.mouse.click(*locate(page, [0, -4.6, 2], "scan")[1])
    expect_output(page, "vertex of scan")

    middle, (x, y) = locate(page, [0, 0, 0], CRATE)
    page.get_by_label("Section").fill(f"{middle[2]:.1f}")
    assert click(page, round(x), round(y))["point"][2] == pytest.approx(round(middle[2], 1))
    expect_output(page, f"cut face of {CRATE}")

    triangle = (x - 10, y - 10), (x + 10, y - 10), (x, y + 10)
    page.keyboard.down("Shift")
    drag(page, *triangle)
    expect(page.locator("output")).to_have_text(CRATE, timeout=60_000)
    page.get_by_label("Section").fill("-4")  # which leaves none of it
    drag(page, *triangle)
    expect_output(page, "nothing")
