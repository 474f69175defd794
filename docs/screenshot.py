"""Takes docs/demo.jpg: `python docs/screenshot.py`, with the `test` extra and Chromium."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from hitgrid import Client
from hitgrid.demo.water import EYE, FOV_DEGREES, HOME

WIDTH, HEIGHT = 1600, 900
STEPS = 42
DEMO = [sys.executable, "-m", "hitgrid", "demo", "--paused", "--port", "0", "--viewer-port", "0"]
FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
]


def address(demo, label):
    return next(line for line in demo.stdout if line.startswith(label)).split()[1]


def pixel_of(point):
    ahead = (HOME.centre - EYE) / np.linalg.norm(HOME.centre - EYE)
    x, y, depth = np.array([(1, 0, 0), np.cross((1, 0, 0), ahead), ahead]) @ (point - EYE)
    scale = HEIGHT / 2 / np.tan(np.radians(FOV_DEGREES / 2)) / depth
    return WIDTH / 2 + x * scale, HEIGHT / 2 - y * scale


def shoot(page, world):
    """Click on a dolphin, and step until its bubbles have risen."""
    page.get_by_text("tick 0").wait_for()
    page.get_by_role("alert").get_by_role("button").click()  # the warning of software WebGL
    page.mouse.click(*pixel_of(np.array(world.objects(id=["Echo"]).objects[0].position)))
    page.locator("#pick-id", has_text="Echo").wait_for()
    page.get_by_role("button", name="Step").evaluate(
        "async (button, steps) => { while (steps--) { button.click();"
        " await new Promise(done => setTimeout(done, 100)) } }",
        STEPS,
    )
    page.get_by_text(f"tick {STEPS}").wait_for()
    page.wait_for_timeout(2000)
    page.screenshot(path=Path(__file__).with_name("demo.jpg"), quality=88)


with subprocess.Popen(DEMO, stdout=subprocess.PIPE, text=True) as demo:
    try:
        with Client(address(demo, "Service:")) as client, sync_playwright() as playwright:
            chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
            browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
            page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
            page.set_default_timeout(300_000)
            page.goto(address(demo, "Viewer:") + "/?fixedDpr=1")
            shoot(page, client.world("aquarium"))
    finally:
        demo.terminate()
