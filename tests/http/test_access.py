"""Keys, origins and host names; and what a server tells of its requests."""

import json
import re

import msgspec
import pytest
from prometheus_client.parser import text_string_to_metric_families

from hitgrid.schema.operations import OPERATIONS, PICK, UPDATE

FULL, READ = "full-0123456789", "read-9876543210"
GAME = "https://game.example"
SEA = "/v1/worlds/sea"
QUERIES = {"pick", "select", "raycast", "overlap", "sweep", "nearest", "batch"}
QUERIES |= {"sweep_many", "overlap_many", "nearest_many"}


@pytest.fixture(scope="module")
def guarded(serve):
    origins = ("--cors-origin", "HTTPS://Game.example:443/", "--cors-origin", "http://a.example:81")
    flags = ("--log-format", "json", "--access-log", "--allowed-host", "api.example", *origins)
    with serve(*flags, HITGRID_API_KEY=f"{FULL}\n", HITGRID_READ_KEY=READ) as server:
        with server.client(FULL) as http:
            http.post(f"{SEA}/update", json=UPDATE.example).raise_for_status()
        yield server
    assert not re.search(f"{FULL}|{READ}|Traceback", server.log.read_text())


@pytest.fixture(scope="module")
def owner(guarded):
    with guarded.client(FULL) as http:
        yield http


@pytest.fixture(scope="module")
def reader(guarded):
    with guarded.client(READ) as http:
        yield http


@pytest.fixture(scope="module")
def stranger(guarded):
    with guarded.client() as http:
        yield http


def test_each_route_opens_to_its_keys_only(owner, reader, stranger):
    before = owner.get(SEA).json()
    for path, methods in stranger.get("/openapi.json").json()["paths"].items():
        url = path.format(world="sea", name="sail")
        for method, described in methods.items():
            name = described["operationId"]
            if path in ("/healthz", "/readyz"):
                assert stranger.get(url).status_code == 200
                continue
            refusal = stranger.request(method, url)
            assert refusal.status_code == 401, name
            assert refusal.headers["www-authenticate"].startswith("Bearer")
            body = OPERATIONS[name].example if name in QUERIES else None
            reply = reader.request(method, url, json=body)
            assert reply.status_code == (200 if name in QUERIES else 403), name
    assert owner.get(SEA).json() == before


@pytest.mark.parametrize(
    "value",
    ["Bearer", f"Bearer {FULL[:-1]}", f"Bearer {FULL}0", f"Basic {FULL}", FULL, b"Bearer \xff"],
)
def test_a_wrong_key(stranger, value):
    assert stranger.get(SEA, headers={"Authorization": value}).status_code == 401


def test_the_scheme_has_no_case(stranger):
    assert stranger.get(SEA, headers={"Authorization": f"bEARER  {FULL}"}).status_code == 200


@pytest.mark.parametrize(("key", "status"), [("wrong", b"401"), (READ, b"403")])
def test_the_key_is_checked_before_the_body_is_asked_for(guarded, key, status):
    head = f"POST {SEA}/update HTTP/1.1\r\nAuthorization: Bearer {key}\r\nContent-Length: 99999\r\n"
    with guarded.connect(f"{head}Expect: 100-continue\r\n\r\n".encode()) as connection:
        assert connection.recv(99).split()[1] == status


NOTIFYING = json.dumps(PICK.example | {"notify": True})


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (NOTIFYING, "json"),
        (NOTIFYING.replace("notify", "n\\u006ftify"), "json"),
        (NOTIFYING.replace('"notify"', '"notify": false, "notify"'), "json"),
        (NOTIFYING.encode("utf-16"), "json"),
        (NOTIFYING.encode("utf-8-sig"), "x-www-form-urlencoded"),
        (NOTIFYING + " " * 200_000, "json"),
        (msgspec.msgpack.encode(json.loads(NOTIFYING)), "msgpack"),
    ],
    ids=["plain", "escaped", "twice", "utf-16", "bom", "large", "msgpack"],
)
def test_the_read_key_cannot_notify(owner, reader, body, kind):
    options = {"content": body, "headers": {"Content-Type": f"application/{kind}"}}
    assert reader.post(f"{SEA}/pick", **options).status_code == 403
    assert owner.post(f"{SEA}/pick", **options).json()["id"] == "dolphin"


def test_the_read_key_sends_only_picks_that_are_quick_to_check(owner, reader):
    largest = json.dumps(PICK.example).ljust(2**20)
    assert reader.post(f"{SEA}/pick", content=largest).status_code == 200
    refusal = reader.post(f"{SEA}/pick", content=largest + " ")
    assert refusal.status_code == 413
    assert "1,048,576 bytes" in refusal.json()["detail"]
    assert owner.post(f"{SEA}/pick", content=largest + " ").status_code == 200


def test_notify_in_the_url_or_false(reader):
    assert reader.post(f"{SEA}/pick?n%6Ftify=true", json=PICK.example).status_code == 403
    assert reader.post(f"{SEA}/pick", json=PICK.example | {"notify": False}).status_code == 200


def test_a_listed_origin_can_read_replies_and_refusals(reader, stranger):
    asking = {"Origin": GAME, "Access-Control-Request-Method": "POST"}
    preflight = stranger.options(f"{SEA}/pick", headers=asking)
    assert "authorization" in preflight.headers["access-control-allow-headers"]
    replies = [
        preflight,
        reader.post(f"{SEA}/pick", json=PICK.example, headers={"Origin": GAME}),
        stranger.get(SEA, headers={"Origin": GAME}),
        stranger.get("/healthz", headers={"Origin": GAME}),
    ]
    assert [reply.status_code for reply in replies] == [204, 200, 401, 200]
    assert {reply.headers["access-control-allow-origin"] for reply in replies} == {GAME}


@pytest.mark.parametrize(
    "origin", ["null", "http://game.example", f"{GAME}.other.example", "http://127.0.0.1:1"]
)
def test_a_foreign_origin_is_refused(owner, http, origin):
    for client in (owner, http):
        for method in ("PUT", "OPTIONS"):
            refusal = client.request(method, "/v1/worlds/planted", headers={"Origin": origin})
            assert refusal.status_code == 403
            assert "access-control-allow-origin" not in refusal.headers
        assert client.get("/v1/worlds/planted").status_code == 404


def test_the_servers_own_page_may_call(server, http):
    assert http.get("/v1/worlds", headers={"Origin": server.url}).status_code == 200


def test_host_names(http, owner):
    def status(client, host):
        return client.get("/v1/worlds", headers={"Host": host}).status_code

    for own in ("localhost", "LOCALHOST.:80", "game.localhost:1", "127.0.0.1", "[::1]:8000"):
        assert status(http, own) == 200
    for foreign in ("api.example", "localhost.example", "127.0.0.1.example:80", "a:b:localhost"):
        assert status(http, foreign) == 403
    assert (status(owner, "api.example:443"), status(owner, "other.example")) == (200, 403)


def test_the_docs_page_needs_no_key_and_no_other_server(stranger):
    links = re.findall(r'(?:src|href)="([^"]+)"', stranger.get("/docs").text)
    assert len(links) >= 2
    for link in links:
        assert link.startswith("/docs/")
        assert stranger.get(link).status_code == 200


def samples(http):
    families = text_string_to_metric_families(http.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_metrics_count_and_their_labels_are_not_the_users(owner):
    before = samples(owner)
    twin = {"upsert": [UPDATE.example["upsert"][0] | {"id": "twin"}]}
    for _ in range(3):
        owner.post(f"{SEA}/tick", json={"update": twin}).raise_for_status()
    for path in ("/planted", "/v1/worlds/planted", f"{SEA}/meshes/planted", f"{SEA}/planted"):
        assert owner.get(path).status_code == 404
    after = samples(owner)
    for counter in [
        ("hitgrid_requests_total", "tick", "200"),
        ("hitgrid_request_duration_seconds_count", "tick"),
    ]:
        assert after[counter] - before.get(counter, 0) == 3
    assert [after[f"hitgrid_{name}",] for name in ("worlds", "objects", "pairs")] == [1, 2, 1]
    assert "planted" not in repr(after)


def test_users_text_stays_text_in_the_log(guarded, stranger):
    stranger.get(f"/x%0A%1B%22%E2%80%A8y?key={FULL}")
    guarded.wait_for(r"u2028y.*\n")
    entries = [json.loads(line) for line in guarded.log.read_text().splitlines()]
    assert (entries[-1]["path"], entries[-1]["status"]) == ('/x\n\x1b"\u2028y', 401)
