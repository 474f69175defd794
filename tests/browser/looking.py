"""Finds things in the viewer's picture by their pixels, as a person does."""

import io
from time import monotonic

import numpy as np
from PIL import Image
from scipy.ndimage import binary_erosion

MARKUP = '<img src="x" onerror="throw 1"> **b** [a](http://example.com) &amp; 🐬'
GREEN, BLUE, MAGENTA, RED = (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 0, 0)


def visit(page, url):
    page.goto(url)
    page.get_by_role("alert").get_by_role("button").click()  # it warns of software WebGL


def canvas_of(page):
    """The part of the page that the panel leaves to the picture."""
    return page.locator("canvas").first.bounding_box()


def picture_of(page):
    return np.array(Image.open(io.BytesIO(page.screenshot(clip=canvas_of(page)))), int)[..., :3]


def pixels_of(page, colour, inset=3):
    """The x and y of each pixel that is well within a patch of about this colour."""
    picture, lit = picture_of(page), np.array(colour, bool)
    patch = picture[..., lit].min(axis=-1) > 1.5 * picture[..., ~lit].max(axis=-1) + 20
    return np.argwhere(binary_erosion(patch, iterations=inset) if inset else patch)[:, ::-1] + 0.5


def until(condition):
    deadline = monotonic() + 120
    while not condition():
        assert monotonic() < deadline


def settled(page, colour):
    """Those pixels, once there are some and they have stopped moving."""
    before, deadline = None, monotonic() + 120
    while not (len(now := pixels_of(page, colour)) > 100 and np.array_equal(now, before)):
        assert monotonic() < deadline, f"no still patch of {colour}"
        before = now
    return now
