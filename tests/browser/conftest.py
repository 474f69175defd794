"""A real Chromium with software WebGL, which reaches nothing but this machine."""

import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from manual import ROOT
from playwright.sync_api import sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome")
FLAGS = (
    *("--use-angle=swiftshader", "--enable-unsafe-swiftshader"),
    *("--disable-background-networking", "--disable-component-update", "--disable-quic"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
)
PATIENCE_MS = 120_000  # software WebGL, perhaps on a busy machine


@pytest.fixture(scope="session")
def chromium():
    """The browser's path: `CHROMIUM`, or else the first on PATH."""
    names = [os.environ["CHROMIUM"]] if os.environ.get("CHROMIUM") else NAMES
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    return give_up(f"found no {' or '.join(names)}: install Chromium, or set CHROMIUM to its path")


@pytest.fixture(scope="module")
def browser(chromium):
    """Not for the whole session: Playwright's event loop would be in the way of async tests."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture(scope="module")
def repository():
    """The origin of a server of its files, among which are three.js and the built client."""
    if not (ROOT / "examples" / "node_modules" / "hitgrid" / "dist").is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("found no client to load: run `npm install --prefix examples`")
    handler = partial(SimpleHTTPRequestHandler, directory=ROOT)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as files:
        threading.Thread(target=files.serve_forever, args=[0.05]).start()
        yield f"http://127.0.0.1:{files.server_port}"
        files.shutdown()


@pytest.fixture
def page(browser):
    """A fresh page. The test fails if a script throws, or asks another machine for anything."""
    faults = []

    def check(request):
        if urlsplit(request.url).hostname not in (None, "127.0.0.1", "localhost"):
            faults.append(f"asked for {request.url}")

    with browser.new_context(viewport={"width": 800, "height": 600}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("request", check)
        context.on("weberror", lambda thrown: faults.append(str(thrown.error)))
        yield context.new_page()
    assert faults == []
