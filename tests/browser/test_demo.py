"""`hitgrid demo`, as a newcomer meets it."""

import signal
import socket
import sys
from contextlib import contextmanager
from time import monotonic, sleep

import httpx
import pytest
from looking import canvas_of
from manual import run_curl_session

import hitgrid

PORTS = ("--port", "0", "--viewer-port", "0")


@pytest.fixture(scope="module")
def start(serve, tmp_path_factory):
    @contextmanager
    def started(*flags):
        folder = tmp_path_factory.mktemp("temporary")
        variables = {"TMPDIR": str(folder), "HITGRID_API_KEY": "meant for another server"}
        variables |= {"all_proxy": "socks5://127.0.0.1:9", "no_proxy": ""}  # never for loopback
        with serve(*flags, command="demo", **variables) as demo:
            demo.folder = folder
            yield demo

    return started


def address(demo, label):
    return demo.wait_for(rf"{label}: +(\S+) ")[1]


def until(condition):
    deadline = monotonic() + 60
    while not condition():
        assert monotonic() < deadline
        sleep(0.05)


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", httpx.URL(url).port)) == 0


def try_out(page, operation):
    """The reply to an example of `/docs`."""
    route = page.locator(f".opblock[id$='-{operation}']")
    route.click()
    route.get_by_role("button", name="Try it out").click()
    route.get_by_role("button", name="Execute").click()
    return route.locator(".live-responses-table .highlight-code").text_content()


def test_a_click_on_a_dolphin_releases_bubbles_and_the_clock_steps(start, page):
    with start(*PORTS, "--paused") as demo, hitgrid.Client(address(demo, "Service")) as client:
        world = client.world("aquarium")
        client.delete_world("aquarium")
        world.update(upsert=[{"id": "stray", "shape": {"type": "sphere", "radius": 1}}])
        until(lambda: world.info().objects > 500)  # stocked again, though paused
        # Software WebGL takes seconds to draw the whole reef, and only a dolphin matters here.
        world.update(remove=[key for key in world.poses().ids if not key.startswith("Echo")])
        page.goto(address(demo, "Viewer") + "/?fixedDpr=0.25")
        page.get_by_text("4 objects, tick 0").wait_for()
        page.get_by_role("button", name="Step").click()
        page.get_by_text("4 objects, tick 1").wait_for()

        page.mouse.click(canvas_of(page)["width"] / 2 - 70, 295)
        page.locator("#pick-id", has_text='"Echo"').wait_for()
        page.get_by_label("Paused").click()
        until(lambda: world.info().objects > 10)
        bubble, echo = world.objects(limit=1).objects[0], world.objects(id=["Echo"]).objects[0]
        assert bubble.shape.type == "sphere"
        assert bubble.velocity[1] > 0
        assert bubble.position[1] > echo.position[1]

        page.get_by_label("Paused").click()
        page.goto(address(demo, "Service") + "/docs")
        assert '"objects": 1' in try_out(page, "update")
        assert '"id": "dolphin"' in try_out(page, "pick")
        page.locator("[id$='-events']").click()
        page.get_by_text("waits for ever").wait_for()

    # The demo has now been killed outright, which its server must not outlive.
    until(lambda: not is_listening(address(demo, "Service")))
    assert list(demo.folder.iterdir()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_it_serves_the_readme_survives_its_user_and_ends_on_ctrl_c(start):
    with start(*PORTS) as demo, hitgrid.Client(url := address(demo, "Service")) as client:
        printed, shown = run_curl_session(url)
        assert printed == shown
        client.delete_world("aquarium")
        until(lambda: any(world.tick > 2 and world.objects > 500 for world in client.worlds()))
        assert is_listening(url)
        assert list(demo.folder.iterdir())

        demo.process.send_signal(signal.SIGINT)
        assert demo.process.wait(30) == 0
        assert not is_listening(url)
        assert list(demo.folder.iterdir()) == []
        assert len(demo.log.read_text().partition("Service:")[2].splitlines()) == 3


def test_a_port_that_is_taken_is_one_line(start, server):
    with start("--port", str(httpx.URL(server.url).port)) as demo:
        assert demo.process.wait(120) == 1
    [line] = demo.log.read_text().splitlines()
    assert line.startswith("hitgrid: cannot listen")
    assert line.endswith("choose another --port")
    assert list(demo.folder.iterdir()) == []
