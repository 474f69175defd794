"""The three.js example finds, under real clicks, what three.js's own Raycaster finds."""

import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import msgspec
import numpy as np
import pytest
from playwright.sync_api import expect

EXAMPLES = Path(__file__).parents[2] / "examples"
# From the event's offset in the canvas: not the way in which the example finds it.
RAYCASTER = """async () => {
  const [THREE, { camera, meshes }] = await Promise.all([import("three"), import("./scene.js")]);
  const canvas = document.querySelector("canvas");
  canvas.addEventListener("click", ({ offsetX, offsetY }) => {
    const [x, y] = [offsetX / canvas.clientWidth, offsetY / canvas.clientHeight];
    const raycaster = new THREE.Raycaster();
    raycaster.setFromCamera(new THREE.Vector2(2 * x - 1, 1 - 2 * y), camera);
    const [hit] = raycaster.intersectObjects(meshes);
    window.expected = hit && [hit.object.name, hit.faceIndex, hit.distance, ...hit.point];
  });
}"""


@pytest.fixture(scope="module")
def address(serve):
    """The page's, with a server of its own that lets it call."""
    if not (EXAMPLES / "node_modules" / "hitgrid" / "dist").is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("found no client to load: run `npm install --prefix examples`")
    handler = partial(SimpleHTTPRequestHandler, directory=EXAMPLES)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as files:
        origin = f"http://127.0.0.1:{files.server_port}"
        with serve("--cors-origin", origin) as service:
            service.wait_for("Ready")
            threading.Thread(target=files.serve_forever, args=[0.05]).start()
            yield f"{origin}/three/?port={service.url.rpartition(':')[2]}"
            files.shutdown()


def click(page, x, y):
    """The id that both find there."""
    with page.expect_response(lambda reply: reply.request.method == "POST") as replied:
        page.mouse.click(x, y)
    picked, expected = (
        msgspec.msgpack.decode(replied.value.body()),
        page.evaluate("window.expected"),
    )
    if expected is None:
        assert picked["id"] is None
    else:
        assert [picked["id"], picked["triangle"]] == expected[:2]
        assert [picked["distance"], *picked["point"]] == pytest.approx(expected[2:], abs=1e-6)
    expect(page.locator("output")).to_contain_text(picked["id"] or "nothing", timeout=60_000)
    return picked["id"]


@pytest.mark.parametrize("pixel_ratio", [1, 2])
def test_picks_agree_with_the_raycaster(browser, address, pixel_ratio):
    window = {"viewport": {"width": 480, "height": 360}, "device_scale_factor": pixel_ratio}
    with browser.new_context(**window) as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.goto(address)
        page.get_by_text("Click a shape").wait_for()
        page.evaluate(RAYCASTER)
        assert page.evaluate("document.querySelector('canvas').width") == 432 * pixel_ratio
        spots = np.random.default_rng(pixel_ratio).integers((70, 110), (410, 300), (16, 2)).tolist()
        before = [click(page, *spot) for spot in spots]
        with page.expect_response(lambda reply: reply.request.method == "POST"):
            page.mouse.down()  # a drag ends in a click too
            page.mouse.move(spots[-1][0] + 30, spots[-1][1] + 15)
            page.mouse.up()
        after = [click(page, *spot) for spot in spots]
    assert before != after
    assert None in before + after
    assert len(set(before + after)) > 6
