"""The TypeScript client, as packed and installed, in Node.js and in Chromium.

`make test-typescript` runs this file, whose name keeps it out of `make test-browser`.
"""

import json
import os
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from time import time

import jwt
import pytest
from manual import DEFAULT_URL, ROOT, blocks

import hitgrid

CLIENT = ROOT / "clients" / "typescript"
PAGES = {"manual": ROOT / "docs" / "typescript.md", "readme": CLIENT / "README.md"}
KEY, SECRET = "a key for the tests", "a secret of thirty-two bytes or more"
IN_A_PAGE = """async ({ url, key, token }) => {
  const { Client } = await import("./node_modules/hitgrid/dist/browser.js");
  const world = new Client(url, { key }).world("page");
  const guest = new Client(url, { key: async () => token }).world("page");
  const shape = { type: "sphere", radius: 1 };
  const positions = Float32Array.of(0, 0, 0, 1, 0, 0, 9, 0, 0);
  await world.update({ spawn: [{ shape, ids: [7, "7", 2 ** 53 - 1], positions }] });
  const events = await world.events({ types: ["tick"] });
  await world.tick();
  const raycast = { origins: Float32Array.of(9, 0, -3), directions: Float32Array.of(0, 0, 1) };
  const { results: [hits] } = await guest.batch({ calls: [{ raycast }] });
  return {
    began: (await events.next()).value.began,
    hit: [...hits.ids, ...hits.distances],
    listed: (await world.objects({ id: ["7"] })).objects.map(({ id }) => id),
    refusal: await guest.tick().catch(({ name, status }) => [name, status]),
    aborted: await world.info({}, { signal: AbortSignal.abort() }).catch(({ name }) => name),
  };
}"""


def run(*command, cwd, **variables):
    done = subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A new project, which has only the package from `npm pack`."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "package.json").write_text('{"type": "module"}')
    (folder / "index.html").write_text("<!doctype html><link rel=icon href=data:,>")
    packed = run("npm", "pack", "--ignore-scripts", "--json", CLIENT, cwd=folder)
    archive = json.loads(packed)[0]["filename"]
    run("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", archive, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def origin(project):
    handler = partial(SimpleHTTPRequestHandler, directory=project)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as files:
        threading.Thread(target=files.serve_forever, args=[0.05]).start()
        yield f"http://127.0.0.1:{files.server_port}"
        files.shutdown()


@pytest.fixture(scope="module")
def service(serve, origin):
    """It starts while the tests are compiled."""
    flags = ("--cors-origin", origin, "--max-rays", "1000")
    with serve(*flags, HITGRID_API_KEY=KEY, HITGRID_TOKEN_SECRET=SECRET) as running:
        yield running
    assert "Traceback" not in running.log.read_text()


@pytest.fixture(scope="module")
def node(project, service):
    """Runs the tests or the pages' examples, once they compile against the installed types."""
    shutil.copytree(CLIENT / "test", project, dirs_exist_ok=True)
    for name, page in PAGES.items():
        code = "\n".join(blocks(page, "ts").values())
        code = code.replace(f'"{DEFAULT_URL}")', f'"{DEFAULT_URL}", {{ key: "{KEY}" }})')
        (project / f"{name}.ts").write_text(code.replace(DEFAULT_URL, service.url), "utf-8")
    tools = CLIENT / "node_modules"
    run(tools / ".bin" / "tsc", "--typeRoots", tools / "@types", cwd=project)
    service.wait_for("Ready")
    return partial(run, "node", cwd=project, HITGRID_URL=service.url, HITGRID_API_KEY=KEY)


@pytest.mark.parametrize("name", sorted(path.stem for path in CLIENT.glob("test/*.test.ts")))
def test_in_node(node, name):
    node(f"{name}.js")


@pytest.mark.parametrize("name", PAGES)
def test_the_examples_print_what_they_say(node, name):
    code = "".join(blocks(PAGES[name], "ts").values())
    said = [line.partition("; // ")[2] for line in code.splitlines() if "console.log(" in line]
    as_json = "data:text/javascript,console.log=(x)=>console.info(JSON.stringify(x))"
    printed = node("--import", as_json, f"{name}.js").splitlines()
    assert said
    assert list(map(json.loads, printed)) == list(map(json.loads, said))


def test_in_chromium(page, origin, service):
    token = jwt.encode({"exp": time() + 600, "world": "page", "ops": ["raycast"]}, SECRET)
    service.wait_for("Ready")
    page.goto(origin)
    assert page.evaluate(IN_A_PAGE, {"url": service.url, "key": KEY, "token": token}) == {
        "began": [[7, "7"]],
        "hit": [2**53 - 1, 2],
        "listed": ["7"],
        "refusal": ["AccessError", 403],
        "aborted": "AbortError",
    }


def test_the_package_has_the_release_number():
    assert json.loads((CLIENT / "package.json").read_text())["version"] == hitgrid.__version__
