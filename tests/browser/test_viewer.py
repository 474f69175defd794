"""`hitgrid view` in a real browser. Objects are found by their pixels, as a person finds them."""

import json

import numpy as np
import pytest
from looking import BLUE, GREEN, MAGENTA, MARKUP, RED, pixels_of, settled, visit

FAR = np.array([3e9, -1e9, 2e9])
WEDGE = {"type": "hull", "points": [[0, 0, 0], [30, 0, 0], [0, 20, 0], [0, 0, 20]]}
OBJECTS = [
    {
        "id": MARKUP,
        "shape": WEDGE,
        "position": (FAR - (5, 0, 0)).tolist(),
        "scale": [-1, 1.5, 1],
        "data": {"color": "#00c000", "note": MARKUP},
    },
    {
        "id": 7,
        "shape": {"type": "cylinder", "radius": 7, "half_height": 10},
        "matrix": [1, 0, 0, 0, 0.9, 1, 0, 0, 0, 0, 1, 0, *FAR + np.array([18, 5, 5]), 1],
        "data": {"color": "#0000ff"},
    },
    {
        "id": "7",
        "shape": {"type": "capsule", "radius": 6, "half_height": 8},
        "position": (FAR - (0, 18, -10)).tolist(),
        "rotation": [0, 0, 1, 1.3],
        "data": {"color": "#ff00ff"},
    },
]


def click(page, pixel, expected):
    page.mouse.click(*pixel)
    page.wait_for_function(
        "id => document.getElementById('pick-id')?.textContent === id",
        arg=json.dumps(expected, ensure_ascii=False),
    )


def click_on_each_tip(page):
    """Clicks take turns between the objects, so that no answer can be a stale one."""
    patches = [settled(page, colour) for colour in (GREEN, BLUE, MAGENTA)]
    for tip in (np.argmin, np.argmax):
        for thing, patch in zip(OBJECTS, patches, strict=True):
            click(page, patch[tip(patch[:, 0])], thing["id"])
    return patches[0].mean(axis=0)


@pytest.fixture
def shown(serve, server, room, page):
    room.call("POST", "/update", {"upsert": OBJECTS})
    with serve(room.name, "--url", server.url, "--port", "0", command="view") as viewer:
        page.set_viewport_size({"width": 1100, "height": 480})
        visit(page, viewer.wait_for(r"Viewer: (\S+)\n")[1])
        page.get_by_text("3 objects, tick 0").wait_for()
        yield
    assert len(viewer.log.read_text().splitlines()) == 1


@pytest.mark.usefixtures("shown")
def test_clicks_meet_what_is_drawn_before_and_after_an_orbit(page, room):
    before = click_on_each_tip(page)
    click(page, (60, 400), None)
    page.mouse.move(200, 300)
    page.mouse.down()
    page.mouse.move(150, 270, steps=3)
    page.mouse.up()
    assert np.linalg.norm(click_on_each_tip(page) - before) > 10

    click(page, np.median(settled(page, GREEN), axis=0), MARKUP)
    assert json.loads(page.text_content("#pick-data")) == OBJECTS[0]["data"]
    assert page.locator("#pick img, #pick a, #pick strong").count() == 0
    info = room.call("GET")
    assert (info["tick"], info["version"]) == (0, 1)

    assert len(pixels_of(page, RED)) == 0
    room.call("POST", "/update", {"patch": [{"id": "7", "position": (FAR - (22, 0, 0)).tolist()}]})
    page.get_by_text("1 colliding pair").wait_for()
    settled(page, RED)
    assert (len(pixels_of(page, GREEN)), len(pixels_of(page, BLUE)) > 100) == (0, True)
