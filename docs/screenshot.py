"""Takes the pictures of the viewer: `python docs/screenshot.py [demo] [review] [arm]`.

It needs the `test` extra and Chromium.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import trimesh
from playwright.sync_api import sync_playwright

from hitgrid import Client
from hitgrid.demo.water import EYE, FOV_DEGREES, HOME
from hitgrid.viewer import stage

WIDTH, HEIGHT = 1600, 900
STEPS = 42
FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
]


@contextmanager
def running(*arguments, program=("-m", "hitgrid")):
    """The command, as a function that gives the address which it prints after a label."""
    words = [sys.executable, *program, *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(words, **pipes) as command:

        def address(label):
            line = next(row for row in command.stdout if label in row)
            return re.search(r"http://[\d.:]+", line)[0]

        try:
            yield address
        finally:
            command.send_signal(signal.SIGINT)


def visit(page, url, text):
    page.goto(url + "/?fixedDpr=1")
    page.get_by_text(text).wait_for()
    page.get_by_role("alert").get_by_role("button").click()  # the warning of software WebGL


def click(page, point, eye, target, fov_degrees):
    """On a point, in a view with y up."""
    ahead = (target - eye) / np.linalg.norm(target - eye)
    right = np.cross(ahead, (0, 1, 0)) / np.hypot(*ahead[::2])
    x, y, depth = np.array([right, np.cross(right, ahead), ahead]) @ (np.array(point) - eye)
    scale = HEIGHT / 2 / np.tan(np.radians(fov_degrees / 2)) / depth
    width = page.locator("canvas").first.bounding_box()["width"]
    page.mouse.click(width / 2 + x * scale, HEIGHT / 2 - y * scale)


def save(page, name):
    page.wait_for_timeout(3000)
    page.screenshot(path=Path(__file__).with_name(name), quality=85)


def demo(page):
    """Click on a dolphin, and step until its bubbles have risen."""
    with (
        running("demo", "--paused", "--port", "0", "--viewer-port", "0") as address,
        Client(address("Service:")) as client,
    ):
        visit(page, address("Viewer:"), "tick 0")
        [echo] = client.world("aquarium").objects(id=["Echo"]).objects
        click(page, echo.position, np.array(EYE), HOME.centre, FOV_DEGREES)
        page.locator("#pick-id", has_text="Echo").wait_for()
        page.get_by_role("button", name="Step").evaluate(
            "async (button, steps) => { while (steps--) { button.click();"
            " await new Promise(done => setTimeout(done, 100)) } }",
            STEPS,
        )
        page.get_by_text(f"tick {STEPS}").wait_for()
        save(page, "demo.jpg")


def house():
    """Two storeys, in metres, with services that were drawn by someone else."""

    def block(*boxes):
        return trimesh.util.concatenate(
            trimesh.creation.box(bounds=np.reshape(box, (3, 2)).T) for box in boxes
        )

    def pipe(radius, *ends):
        return trimesh.creation.cylinder(radius, segment=ends, sections=20)

    def pierced(z, y):
        """A long wall with three windows."""
        piers = ((x, x + 1.5, y + 0.9, y + 2.2, *z) for x in (0, 3.5, 7, 10.5))
        return block((0, 12, y, y + 0.9, *z), (0, 12, y + 2.2, y + 2.8, *z), *piers)

    parts = {"roof": block((0, 12, 6, 6.3, 0, 8)), "ground": block((0, 12, -0.3, 0, 0, 8))}
    parts["floor"] = block((0, 12, 2.8, 3.2, 1.6, 8), (0, 6, 2.8, 3.2, 0, 1.6))
    parts["stair"] = block(*((11.6 - n / 3, 11.7, n / 5, n / 5 + 0.2, 0.3, 1.6) for n in range(16)))
    for storey, y in enumerate((0, 3.2)):
        parts[f"north {storey}"] = pierced((0, 0.3), y)
        parts[f"south {storey}"] = pierced((7.7, 8), y)
        parts[f"west {storey}"] = block((0, 0.3, y, y + 2.8, 0.3, 7.7))
        parts[f"east {storey}"] = block((11.7, 12, y, y + 2.8, 0.3, 7.7))
        parts[f"partition {storey}"] = block((4.5, 4.75, y, y + 2.8, 2, 7.7))
        parts[f"column {storey}"] = pipe(0.22, (8.5, y, 4), (8.5, y + 2.8, 4))
        parts[f"table {storey}"] = block(
            (1.2, 3.4, y + 0.7, y + 0.78, 2.5, 3.7), (2.1, 2.5, y, y + 0.7, 2.9, 3.3)
        )
    parts["duct"] = block((2.5, 7, 1.9, 2.4, 4.3, 4.9))
    parts["drain"] = pipe(0.08, (6, 0, 2.4), (6, 6, 2.4))
    parts["water main"] = pipe(0.05, (0.3, 5.6, 4.1), (11.7, 5.6, 4.1))
    return trimesh.Scene(parts)


def review(page):
    """Cut a house open and measure it; then look at a clash."""
    page.set_viewport_size({"width": 1300, "height": HEIGHT})
    model = house()
    reach = 1.07 * np.linalg.norm(model.extents) / 2 / np.sin(np.radians(25))
    centre = model.bounds.mean(axis=0)
    view = centre + reach * np.array(stage.EYE) / np.linalg.norm(stage.EYE), centre, 50

    def cut(across):
        page.get_by_label("Across").first.click()
        page.get_by_role("option", name=across).first.click()

    with tempfile.TemporaryDirectory() as folder:
        model.export(file := Path(folder, "house.glb"))
        with running("view", str(file), "--port", "0") as address:
            visit(page, address("Viewer:"), "clashes deeper")
            cut("z")
            page.get_by_label("Measure").click()
            page.get_by_text("Click on two points").wait_for()
            click(page, (4.75, 3.2, 2), *view)
            page.locator("#pick-id").wait_for()
            click(page, (10.5, 4.1, 0.3), *view)
            page.locator("#pick-distance").wait_for()
            save(page, "section.jpg")
            cut("none")
            page.get_by_role("button", name="Next").click()
            page.locator("#clash-depth").wait_for()
            save(page, "clash.jpg")


def arm(page):
    """The planner's example, as it plays its path."""
    page.set_viewport_size({"width": 1300, "height": HEIGHT})
    example = [Path(__file__).parents[1] / "examples/arm_planner.py"]
    with (
        tempfile.TemporaryDirectory() as folder,
        running("serve", "--port", "0", "--data-dir", folder) as service,
        running(service("Listening on"), program=example) as address,
    ):
        visit(page, address("Viewer:"), "colliding pairs")
        save(page, "arm.jpg")


with sync_playwright() as playwright:
    chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
    for scene in sys.argv[1:] or ("demo", "review", "arm"):
        with browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}) as page:
            page.set_default_timeout(300_000)
            {"demo": demo, "review": review, "arm": arm}[scene](page)
