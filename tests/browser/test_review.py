"""Reviewing a model in a real browser."""

import json
import threading
from contextlib import contextmanager, suppress
from queue import SimpleQueue

import numpy as np
import pytest
import trimesh
from looking import (
    BLUE,
    GREEN,
    MAGENTA,
    MARKUP,
    RED,
    canvas_of,
    picture_of,
    pixels_of,
    settled,
    until,
    visit,
)
from playwright.sync_api import expect
from world.examples import box, sphere, world_of

from hitgrid.viewer.studio import watch

HUT = {  # with z up
    "slab": [[0, 0, 0], [6, 4, 0.2]],
    "wall": [[0, 3, 0.2], [6, 3.6, 3]],
    "roof": [[0, 0, 3], [6, 4, 3.2]],
    MARKUP: [[1, 2.5, 2], [1.5, 4, 2.5]],
    "post": [[3, 1, 0.15], [3.4, 1.4, 3]],
}
PATIENT = {"timeout": 300_000}  # a first pick compiles


def pixel_of(page, point):
    """In the first view of the hut, which has 50 degrees and a little room about it."""
    width, height = canvas_of(page)["width"], canvas_of(page)["height"]
    half = np.array([3, 2, 1.6])
    back = np.array([5, -10.5, 5]) / np.linalg.norm([5, 10.5, 5])
    right = np.cross((0, 0, 1), back) / np.hypot(*back[:2])
    eye = half + back * 1.07 * np.linalg.norm(half) / np.sin(np.radians(25))
    x, y, z = np.array([right, np.cross(back, right), back]) @ (point - eye)
    scale = height / 2 / np.tan(np.radians(25)) / -z
    return np.array([width / 2 + x * scale, height / 2 - y * scale])


def is_drawn(page, point):
    x, y = pixel_of(page, point).astype(int)
    return picture_of(page)[y, x].max() > 70  # the backdrop is darker


def reads(page, **facts):
    for name, fact in facts.items():
        expect(page.locator("#" + name.replace("_", "-"))).to_have_text(fact, **PATIENT)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_it_opens_a_file_cuts_it_snaps_measures_and_steps_through_clashes(serve, page, tmp_path):
    parts = {name: trimesh.creation.box(bounds=bounds) for name, bounds in HUT.items()}
    trimesh.Scene(parts).export(file := tmp_path / "hut.glb")
    with serve(str(file), "--port", "0", "--up", "z", command="view") as viewer:
        page.set_viewport_size({"width": 900, "height": 520})
        visit(page, viewer.wait_for(r"Viewer: (\S+)\n")[1])
        reads(page, clashes="2 clashes deeper than 0.001")
        until(lambda: is_drawn(page, (0.3, 0.3, 3.2)))
        assert len(pixels_of(page, RED)) == 0

        page.get_by_label("Across").first.click()
        page.get_by_role("option", name="z").click()
        until(lambda: not is_drawn(page, (0.3, 0.3, 3.2)) and is_drawn(page, (4.5, 3.3, 1.6)))
        page.mouse.click(*pixel_of(page, (4.5, 3.3, 1.6)))
        reads(page, pick_id='"wall"')
        assert page.text_content("#pick-point").endswith(", 1.600")

        page.get_by_role("checkbox", name="Measure").click()
        reads(page, pick="Click on two points.")
        page.mouse.click(*pixel_of(page, (0, 0, 0)) + np.array([-3, 3]))
        reads(page, pick_snap="vertex")
        assert json.loads(f"[{page.text_content('#pick-point')}]") == [0, 0, 0]
        page.mouse.click(*pixel_of(page, (6, 0, 0)) + np.array([2, 3]))
        reads(page, pick_distance="6.0000", pick_offset="6.000, 0.000, 0.000")

        page.get_by_label("Across").first.click()
        page.get_by_role("option", name="none").first.click()
        press(page, "Next")
        reads(page, clash_orange=json.dumps(MARKUP, ensure_ascii=False), clash_blue='"wall"')
        assert float(page.text_content("#clash-depth")) == pytest.approx(0.3, rel=0.02)
        assert page.locator("img[src=x], a[href*=example]").count() == 0
        page.keyboard.press("n")
        reads(page, clash_orange='"post"', clash_blue='"slab"', clash_depth="0.05")

        def orange():
            red, _, blue = picture_of(page).T
            return np.argwhere(red > blue + 60)

        # The post stands upright, and its top is seen through the roof, which a click passes.
        until(lambda: len(post := orange()) > 500 and np.ptp(post[:, 1]) > 3 * np.ptp(post[:, 0]))
        page.mouse.click(*np.quantile(orange(), (0.5, 0.03), axis=0).diagonal())
        reads(page, pick_id='"post"')
        page.get_by_role("button", name="1. (0.").click()
        reads(page, clash_blue='"wall"')
        page.get_by_label("Go to").first.fill("slab")
        page.get_by_role("option", name="post / slab").click()
        reads(page, clash_blue='"slab"')
        press(page, "All")
        reads(page, clash="")
    assert len(viewer.log.read_text().splitlines()) == 1


@contextmanager
def showing(page, world):
    """A viewer in this process. Its frames stall while the lock that is given is held."""
    stall, ended, addresses = threading.Lock(), threading.Event(), SimpleQueue()

    def before_frame():
        with stall:
            if ended.is_set():
                raise InterruptedError

    def run():
        with suppress(InterruptedError):
            watch(world, port=0, announce=addresses.put, before_frame=before_frame)

    (thread := threading.Thread(target=run)).start()
    try:
        visit(page, addresses.get(timeout=120))
        yield stall
    finally:
        ended.set()
        thread.join()


def test_models_come_and_go_in_a_narrow_window(page):
    def is_framed(colour):
        """Whole, and in the middle of what the panel leaves."""
        patch, width = pixels_of(page, colour, inset=0), canvas_of(page)["width"]
        left, right = (patch[:, 0].min(), patch[:, 0].max()) if len(patch) else (0, 0)
        return 0 < left < 0.3 * width and 0.7 * width < right < width - 1

    world = world_of(*(box(n, (2 * n, 0, 0), data={"color": "#00c000"}) for n in range(6)))
    page.set_viewport_size({"width": 780, "height": 700})
    with showing(page, world) as stall:
        until(lambda: is_framed(GREEN))  # and not red, though every part touches another
        assert canvas_of(page)["width"] <= page.locator("#status").bounding_box()["x"]
        page.mouse.click(*np.median(settled(page, GREEN), axis=0))
        page.locator("#pick-id").wait_for()

        white = {"data": {"color": "#ffffff"}}
        with stall:
            page.get_by_text("Waiting for the world").wait_for()
            fish = [sphere(key, (500 + x, 0, 0), 5, **white) for key, x in (("a", 0), ("b", 9))]
            ball = sphere("7", (530, 0, 0), 5, data={"color": "#0000ff"})
            world.update(remove=np.arange(6), upsert=[*fish, ball])
        reads(page, notice="", pick="Click on something.")
        settled(page, BLUE)

        page.get_by_role("checkbox", name="Contacts").click()
        page.get_by_text("Magenta pins are contacts").wait_for()
        until(lambda: len(pixels_of(page, MAGENTA, inset=0)) > 10)
        page.get_by_role("checkbox", name="Collisions").click()
        page.get_by_text("Red objects touch").wait_for()

        page.get_by_text("Camera", exact=True).click()
        page.get_by_role("textbox").last.fill('"7"')
        press(page, "Frame")
        until(lambda: is_framed(BLUE))

        world.update(remove=["a"], patch=[{"id": "b", "position": [0, 9000, 0]}])
        world.update(patch=[{"id": "7", "position": [0, 9001, 0], "scale": [3, 3, 3]}])
        page.get_by_role("checkbox", name="Collisions").click()
        page.get_by_role("checkbox", name="Contacts").click()
        reads(page, status="2 objects, tick 0")
        until(lambda: len(pixels_of(page, BLUE)) == 0)  # what merely moves is not chased
        visit(page, page.url)
        until(lambda: is_framed(BLUE))
