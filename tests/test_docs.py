"""The manual's examples run as written."""

import json
import shutil
import subprocess

import pytest
from manual import DEFAULT_URL, PAGES, README, blocks


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def world_names(http):
    return {world["name"] for world in http.get("/v1/worlds").json()["worlds"]}


@pytest.fixture
def url(server, http):
    """The shared server's. Pages may name their worlds alike, so new ones are removed after."""
    before = world_names(http)
    yield server.url
    for name in world_names(http) - before:
        http.delete(f"/v1/worlds/{name}").raise_for_status()


@each([page for page in PAGES if blocks(page, "python")])
def test_the_python_examples(page, url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    namespace = {"__name__": "__main__"}
    for line, code in blocks(page, "python").items():
        padded = "\n" * (line - 1) + code.replace(DEFAULT_URL, url)  # so a failure shows its line
        exec(compile(padded, page, "exec"), namespace)


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("sh")), reason="needs curl and sh")
def test_the_curl_session(url):
    [session] = blocks(README, "console").values()
    exchanges = session.strip().removeprefix("$ ").split("\n\n$ ")
    assert len(exchanges) == 3
    for exchange in exchanges:
        command, shown = exchange.replace(DEFAULT_URL, url).rsplit("\n", 1)
        printed = subprocess.check_output(["sh", "-c", command], timeout=60)
        assert json.loads(printed) == json.loads(shown)
