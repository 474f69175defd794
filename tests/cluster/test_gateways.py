"""A whole cluster, as its callers see it. The tests share it, and leave it with two hosts."""

import ipaddress
import os
import re
import shutil
import signal
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Event
from time import sleep

import httpx
import pytest

from hitgrid.cli import app

from .rig import sql, until

BALL = {"type": "sphere", "radius": 1}


@pytest.fixture
def clients(cluster):
    """One for each gateway. Afterwards no world is left."""
    with ExitStack() as opened:
        yield (found := [opened.enter_context(each.client()) for each in cluster.gateways])
        for world in insist(found[0], "GET", "").json()["worlds"]:
            insist(found[0], "DELETE", f"/{world['name']}")


def insist(http, method, path, **body):
    """The first reply that is not a 503."""

    def attempt():
        reply = http.request(method, f"/v1/worlds{path}", json=body or None)
        assert reply.status_code != 503 or reply.headers["retry-after"]
        return reply.status_code != 503 and reply

    return until(attempt)


def world_on(cluster, node, http, **settings):
    """The name of a new world there."""

    def attempt():
        name = uuid.uuid4().hex
        assert insist(http, "PUT", f"/{name}", **settings).is_success
        return cluster.node_of(name) is node and name

    return until(attempt)


class Writer:
    """Each tick adds one object. It goes to each gateway in turn, and is resent only if safe."""

    def __init__(self, world, clients, *, has_ids):
        self.world, self._clients, self._has_ids = world, clients, has_ids
        self.acknowledged, self._in_doubt, self._requests = [], set(), 0

    def write(self):
        number = len(self.acknowledged) + len(self._in_doubt)
        tick = {"update": {"upsert": [{"id": number, "shape": BALL, "mask": 0}]}}
        tick |= {"request_id": str(number)} if self._has_ids else {}
        status = until(lambda: self._attempt(tick))
        assert status in ((200, 409) if self._has_ids else (200, 504))
        (self._in_doubt.add if status == 504 else self.acknowledged.append)(number)

    def _attempt(self, tick):
        self._requests += 1
        http = self._clients[self._requests % len(self._clients)]
        try:
            reply = http.post(f"/v1/worlds/{self.world}/tick", json=tick)
        except httpx.ConnectError:
            return None
        except httpx.TransportError:
            return None if self._has_ids else 504
        assert reply.status_code != 409 or "was applied" in reply.text
        is_resent = reply.status_code in ((503, 504) if self._has_ids else (503,))
        return None if is_resent else reply.status_code

    def check(self, http):
        info = insist(http, "GET", f"/{self.world}").json()
        rows = insist(http, "GET", f"/{self.world}/objects?limit=10000").json()["objects"]
        assert {row["id"] for row in rows} - self._in_doubt == set(self.acknowledged), "lost"
        assert (info["tick"], info["version"]) == (len(rows), len(rows) + 1), "doubled"


@contextmanager
def under_writes(cluster, clients):
    """Writes go to both nodes before, during and after the block, and must all count once."""
    writers = [
        Writer(world_on(cluster, node, clients[0]), clients, has_ids=has_ids)
        for node in (cluster.nodes[0], cluster.nodes[-1])
        for has_ids in (False, True)
    ]
    is_over = Event()

    def keep_writing(writer):
        while not is_over.wait(0.01):
            writer.write()

    def wait_for_progress():
        goals = [(writer, len(writer.acknowledged) + 10) for writer in writers]
        until(
            lambda: (
                any(each.done() for each in running)
                or all(len(writer.acknowledged) >= goal for writer, goal in goals)
            )
        )

    with ThreadPoolExecutor(len(writers)) as pool:
        running = [pool.submit(keep_writing, writer) for writer in writers]
        try:
            wait_for_progress()
            yield
            wait_for_progress()
        finally:
            is_over.set()
    for writing, writer in zip(running, writers, strict=True):
        writing.result()
        writer.check(clients[0])


def listening_addresses(pid):
    sockets = set()
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(OSError):
            sockets.add(str(link.readlink()))
    for table in Path(f"/proc/{pid}/net").glob("tcp*"):
        for row in map(str.split, table.read_text().splitlines()[1:]):
            if row[3] == "0A" and f"socket:[{row[9]}]" in sockets:
                words = bytes.fromhex(row[1].split(":")[0])
                packed = b"".join(words[at : at + 4][::-1] for at in range(0, len(words), 4))
                address = ipaddress.ip_address(packed)
                yield getattr(address, "ipv4_mapped", None) or address


def test_ray_keeps_to_loopback_and_runs_no_reporter(cluster):
    processes = cluster.nodes[0].processes() | cluster.nodes[-1].processes()
    pids = [*processes, *(gateway.process.pid for gateway in cluster.gateways)]
    addresses = [address for pid in pids for address in listening_addresses(pid)]
    assert len(addresses) > 5
    assert all(address.is_loopback for address in addresses)
    assert not any("dashboard.py" in command for command in processes.values())


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"RAY_AUTH_TOKEN": "", "RAY_AUTH_TOKEN_PATH": ""}, "set RAY_AUTH_TOKEN"),
        ({"RAY_AUTH_TOKEN": "mistyped"}, "token"),
    ],
)
def test_a_gateway_needs_the_token(cluster, serve, tmp_path, variables, cause):
    with serve(**cluster.variables | variables, HOME=str(tmp_path)) as gateway:
        assert gateway.process.wait(120) == 1
    last_line = gateway.log.read_text().splitlines()[-1]
    assert last_line.startswith("hitgrid: ")
    assert cause in last_line


def test_two_gateways_that_race_to_create_a_world_meet_in_one(cluster, clients):
    def write(number):
        path = f"/v1/worlds/race{number // 8}"
        return clients[number % 2].put(path, json={"persist": number >= 40}).json()["version"]

    with ThreadPoolExecutor(8) as pool:
        versions = list(pool.map(write, range(80)))
    assert [sorted(versions[at : at + 8]) for at in range(0, 80, 8)] == [list(range(1, 9))] * 10
    assert {cluster.node_of(f"race{number}") for number in range(10)} == set(cluster.nodes)
    assert "hitgrid_worlds 10.0" in clients[1].get("/metrics").text


def test_a_world_that_was_never_made_or_is_gone_has_no_place(cluster, clients):
    assert clients[0].put("/v1/worlds/refused", json={"margin": -1}).status_code == 422
    clients[0].put("/v1/worlds/deleted")
    clients[1].delete("/v1/worlds/deleted")
    assert clients[0].get("/v1/worlds/deleted").status_code == 404
    assert sql(cluster.store, "SELECT world FROM hitgrid.placements") == []


def test_copied_worlds_are_listed_before_anyone_has_asked_for_them(cluster, clients, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "storage/data/format-1", tmp_path / "data")
    app(["copy", str(folder), cluster.store], standalone_mode=False)
    stored = sql(cluster.store, "SELECT name, version FROM hitgrid.worlds ORDER BY name")
    listed = clients[0].get("/v1/worlds").json()["worlds"]
    assert [(world["name"], world["version"]) for world in listed] == stored != []


def test_a_killed_actor(cluster, clients):
    node = cluster.nodes[-1]
    fleeting = world_on(cluster, node, clients[0], persist=False)
    with under_writes(cluster, clients):
        [host] = node.hosts()
        os.kill(host, signal.SIGKILL)
    assert insist(clients[1], "GET", f"/{fleeting}").status_code == 404
    cluster.wait_for_hosts(2)
    assert node.hosts() not in ([], [host])


def test_a_killed_node_and_a_new_one_that_takes_new_worlds(cluster, clients):
    with under_writes(cluster, clients):
        cluster.nodes[-1].kill()
    node = cluster.add_node()
    cluster.wait_for_hosts(2)
    assert world_on(cluster, node, clients[0])


def test_a_frozen_node_that_wakes_has_no_say(cluster, clients):
    node = cluster.nodes[-1]
    world = world_on(cluster, node, clients[0])
    node.signal(signal.SIGSTOP)
    with ThreadPoolExecutor(1) as pool:
        held = pool.submit(clients[0].put, f"/v1/worlds/{world}", json={"margin": 1})
        until(lambda: sql(cluster.store, "SELECT count(*) FROM hitgrid.hosts") == [(1,)])
        assert insist(clients[1], "PUT", f"/{world}", margin=2).json()["version"] == 2
        held.result()  # or the host might yet refuse it, which would make it a 503
        node.signal(signal.SIGCONT)
        while node.hosts():
            assert insist(clients[0], "GET", f"/{world}").json()["margin"] == 2
            sleep(0.05)
    assert held.result().status_code == 504
    assert sql(cluster.store, "SELECT version FROM hitgrid.worlds WHERE name = %s", world) == [(2,)]
    node.kill()
    cluster.add_node()
    cluster.wait_for_hosts(2)


@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM"])  # Windows has no SIGKILL to collect
def test_a_gateway_that_ends_leaves_the_worlds_running(cluster, clients, serve, name):
    ending = signal.Signals[name]
    with serve(**cluster.variables, HITGRID_MAX_OBJECTS="1") as doomed, doomed.client() as http:
        doomed.wait_for("keeps its version and limits")
        fleeting = world_on(cluster, cluster.nodes[-1], http, persist=False)
        with under_writes(cluster, [*clients, http]):
            doomed.process.send_signal(ending)
            assert doomed.process.wait(60) == (0 if ending == signal.SIGTERM else -ending)
    assert clients[0].get(f"/v1/worlds/{fleeting}").is_success
    assert not re.search("sesame|SIGTERM|Traceback", doomed.log.read_text())


def test_a_crashed_database(cluster, clients, postgres):
    fleeting = world_on(cluster, cluster.nodes[-1], clients[0], persist=False)
    with under_writes(cluster, clients):
        postgres.crash()
        try:
            until(lambda: clients[0].get(f"/v1/worlds/{fleeting}").status_code == 503)
            until(lambda: clients[0].get("/readyz").status_code == 503)
        finally:
            postgres.start()
    assert insist(clients[0], "GET", f"/{fleeting}").is_success
    until(lambda: clients[0].get("/readyz").is_success)
