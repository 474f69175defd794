"""The manual's examples run as written, and its links lead somewhere."""

import re

import pytest
from manual import DEFAULT_URL, FENCE, PAGES, README, blocks, run_curl_session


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


def test_the_curl_session(url):
    printed, shown = run_curl_session(url)
    assert len(shown) == 3
    assert printed == shown


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """Each relative link's file and anchor."""
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


@each(PAGES)
def test_links_resolve(page):
    broken = [
        (file.name, anchor)
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


def test_the_readme_leads_to_every_page():
    assert set(PAGES) - {file for file, _ in links(README)} <= {README}
