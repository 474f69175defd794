"""Two players play the arena example, with real keys and a real mouse."""

import os
import shutil
from pathlib import Path
from time import monotonic

import httpx
import pytest
from playwright.sync_api import expect

ARENA = Path(__file__).parents[2] / "examples" / "arena"
WINDOW = {"width": 320, "height": 200}  # software rendering pays for each pixel
PATIENCE = {"timeout": 120_000}
FIRST, SECOND = "<b>Ada</b>", "Bo"
DECK, EYES = 3, 1.58
# The pixel at which a fighter's head is drawn, by three.js's own projection.
HEAD = """name => {
  const head = game.scene.getObjectByName(name)?.children[0];
  const ndc = head?.getWorldPosition(head.position.clone()).project(game.camera);
  return ndc && [(1 + ndc.x) * innerWidth / 2, (1 - ndc.y) * innerHeight / 2];
}"""


@pytest.fixture
def address(serve):
    """The game's. Its server starts hitgrid, and must take that along when it ends."""
    if not (shutil.which("node") and (ARENA / "node_modules" / "hitgrid" / "dist").is_dir()):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("found no Node.js, or not the arena's packages: run `make typescript`")
    with serve(launcher=["node", ARENA / "server" / "main.js", "--port=0", "--"]) as game:
        try:
            yield game.wait_for(r"Play at (\S+)")[1]
        finally:
            game.process.terminate()
            status = game.process.wait(60)
        assert status == 0, game.log.read_text()
        with pytest.raises(httpx.ConnectError):
            httpx.get(game.url, trust_env=False)


def join(page, address, name):
    page.set_viewport_size(WINDOW)
    page.goto(address)
    page.evaluate("async () => { window.game = await import('/main.js') }")
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("#health")).to_have_text("100", **PATIENCE)


def hover_over(page, name):
    """Follows the head with the mouse until hitgrid names it, as the camera may be moving yet."""
    deadline = monotonic() + PATIENCE["timeout"] / 1000
    while not (named := page.locator("#hover").text_content()).startswith(f"{name} · head"):
        assert monotonic() < deadline, f"the hover says {named!r}"
        page.mouse.move(*page.wait_for_function(HEAD, arg=name).json_value())


def test_two_players(address, page):
    with page.expect_request(lambda request: request.url.endswith("/pick")) as asked:
        join(page, address, FIRST)
    pick = asked.value
    token = pick.header_value("Authorization")
    update = pick.url.replace("/pick", "/update")
    refused = httpx.post(update, json={}, headers={"Authorization": token}, trust_env=False)
    assert refused.status_code == 403

    # Straight ahead are the stairs, and at their top a parapet with the sentry behind it.
    page.keyboard.down("w")
    page.wait_for_function("game.camera.position.z < 2.82")
    page.keyboard.up("w")
    assert page.evaluate("game.camera.position.y") == pytest.approx(DECK + EYES, abs=0.03)
    hover_over(page, "Sentry")

    other = page.context.new_page()
    join(other, address, SECOND)
    hover_over(other, FIRST)
    other.close()

    page.keyboard.press("f")
    expect(page.locator("#feed li").first).to_have_text(f"{FIRST} headshot Sentry", **PATIENCE)
    expect(page.locator("#scores .me td")).to_have_text([FIRST, "1"], **PATIENCE)
    expect(page.locator("#scores")).not_to_contain_text(SECOND, **PATIENCE)
