"""Tokens: what they open, and what they cannot learn."""

import base64
import hmac
import json
import os
import subprocess
import sys
from pathlib import Path
from time import sleep, time

import pytest
from heavy import mesh_in_a_ball
from rooms import Room
from test_events import listening

import hitgrid
from hitgrid.errors import InvalidInputError
from hitgrid.schema.operations import PICK, QUERIES, RAYCAST
from hitgrid.server.settings import Settings, load

FULL, READ, SECRET = "full-0123456789", "read-9876543210", "sécret-0123456789-0123456789-012"
GAME = "https://game.example"
BALL = {"type": "sphere", "radius": 1.5}
SAIL = {"vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0]], "triangles": [[0, 1, 2]]}


def signed(claims, secret=SECRET, algorithm="HS256"):
    """By RFC 7515 alone, as a game's server in any language would."""

    def text(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    parts = b".".join(text(json.dumps(part).encode()) for part in ({"alg": algorithm}, claims))
    digest = {"HS256": "sha256", "HS512": "sha512"}.get(algorithm)
    signature = hmac.digest(secret.encode(), parts, digest) if digest else b""
    return (parts + b"." + text(signature)).decode()


def token(room, **claims):
    return signed({"exp": time() + 600, "world": room.name} | claims)


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def ask(room, key, name="pick", body=PICK.example):
    return room.send("POST", f"/{name}", json=body, headers=bearer(key))


@pytest.fixture(scope="module")
def guarded(serve):
    variables = {"HITGRID_API_KEY": FULL, "HITGRID_READ_KEY": READ, "HITGRID_TOKEN_SECRET": SECRET}
    with serve("--access-log", "--cors-origin", GAME, **variables) as running:
        running.wait_for("Ready")
        yield running
    for word in ("Traceback", "cret-01", signed({}).partition(".")[0]):
        assert word not in running.log.read_text()


@pytest.fixture
def new_room(guarded):
    """Makes a world that has a dolphin, on layers 2 and 4."""
    rooms = []

    def made():
        rooms.append(room := Room(owner))
        dolphin = {"id": "dolphin", "shape": BALL, "position": [0, 0, 10], "layer": 6}
        room.call("PUT", "", {"history": 2})
        room.call("POST", "/update", {"upsert": [dolphin]})
        return room

    with guarded.client(FULL) as owner:
        yield made
        for room in rooms:
            room.send("DELETE")


@pytest.fixture
def room(new_room):
    return new_room()


def test_a_token_opens_its_ops_alone_or_in_a_batch_and_nothing_else(room):
    for claims in ({}, {"ops": []}, {"ops": ["raycast", "nearest_many"]}, {"ops": list(QUERIES)}):
        key = token(room, **claims)
        for name, query in QUERIES.items():
            status = 200 if name in claims.get("ops", ["pick"]) else 403
            assert ask(room, key, name, query.example).status_code == status
            reply = ask(room, key, "batch", {"calls": [{name: query.example}]})
            assert (reply.status_code, f"calls[0].{name}" in reply.text) == (status, status == 403)
    for path, methods in room.http.get("/openapi.json").json()["paths"].items():
        for method, described in methods.items():
            if described["operationId"] not in (*QUERIES, "batch", "health", "readiness"):
                url = path.format(world=room.name, name="sail")
                assert room.http.request(method, url, headers=bearer(key)).status_code == 403


@pytest.mark.parametrize("name", ["update", "tick", "collisions"])
def test_no_guests_batch_has_what_needs_the_full_key(room, name):
    for key in (READ, token(room, ops=list(QUERIES))):
        for before in ([], [{"pick": PICK.example}]):
            refusal = ask(room, key, "batch", {"calls": [*before, {name: {}}]})
            assert refusal.status_code == 403
            assert f"calls[{len(before)}].{name} needs HITGRID_API_KEY" in refusal.text
        twice = f'{{"calls": [], "calls": [{{"{name}": {{}}}}]}}'
        assert room.send("POST", "/batch", content=twice, headers=bearer(key)).status_code == 403
    assert room.call("GET")["version"] == 2


def test_every_other_world_gets_the_same_refusal(room, new_room):
    key, replies = token(room), set()
    for world in (new_room().name, "absent", room.name.upper() + "_", "-no-name-"):
        for method, route in [("POST", "/pick"), ("POST", "/batch"), ("GET", "/pick"), ("GET", "")]:
            reply = room.http.request(method, f"/v1/worlds/{world}{route}", headers=bearer(key))
            replies.add((reply.status_code, reply.json()["detail"]))
    assert replies == {(403, "the token is for another world")}


@pytest.mark.parametrize("claims", [{"mask": 2}, {}], ids=["a mask", "every bit"])
def test_a_world_answers_as_if_it_lacked_what_the_mask_hides(new_room, claims):
    room, twin = new_room(), new_room()
    hidden = [
        {"id": f"spy {layer}", "shape": BALL, "position": [0, 0.5, 8], "layer": layer}
        for layer in ((0, 1, 4) if claims else (0,))
    ]
    room.call("POST", "/tick", {"update": {"upsert": hidden}})
    twin.call("POST", "/tick")
    key = token(room, ops=list(QUERIES), **claims)
    for own in ({}, {"mask": None}, {"mask": 2**32 - 1}, {"at_tick": 1}, {"exclude": ["spy 0"]}):
        calls = [{name: query.example | own} for name, query in QUERIES.items()]
        expected = twin.call("POST", "/batch", {"calls": calls})
        assert all("dolphin" in str(result) for result in expected["results"])
        assert ask(room, key, "batch", {"calls": calls}).json() == expected
        for call, result in zip(calls, expected["results"], strict=True):
            [(name, body)] = call.items()
            assert ask(room, key, name, body).json() == result
            large = json.dumps(body).ljust(40_000)  # which is answered on a thread
            assert (
                room.send("POST", f"/{name}", content=large, headers=bearer(key)).json() == result
            )
    assert room.call("POST", "/pick", PICK.example)["id"].startswith("spy")


def test_a_requests_own_mask_narrows_the_tokens(room):
    key = token(room, mask=3)
    found = [ask(room, key, body=PICK.example | {"mask": mask}).json()["id"] for mask in (2, 1, 4)]
    assert found == ["dolphin", None, None]


def test_a_token_with_a_mask_cannot_tell_which_meshes_there_are(room):
    room.call("PUT", "/meshes/sail", SAIL)
    masked, whole = token(room, ops=["overlap"], mask=2), token(room, ops=["overlap"])
    sail, absent = ({"shape": {"type": "mesh", "mesh": name}} for name in ("sail", "absent"))
    for name, wrap in (("overlap", dict), ("batch", lambda body: {"calls": [{"overlap": body}]})):
        refusal, other = (ask(room, masked, name, wrap(body)) for body in (sail, absent))
        assert (refusal.status_code, refusal.text) == (403, other.text)
        assert ask(room, whole, name, wrap(sail)).status_code == 200


def test_a_pick_event_has_the_tokens_subject_which_no_caller_can_forge(guarded, room):
    click, key = PICK.example | {"notify": True}, token(room, ops=["pick", "notify"], sub="ana")
    with listening(room) as (events, _), hitgrid.Client(guarded.url, key=FULL) as client:
        with client.world(room.name).events() as stream:
            assert ask(room, token(room, sub="bo"), body=click).status_code == 403
            assert ask(room, key, "batch", {"calls": [{"pick": click}]}).status_code == 422
            for forger in (key, FULL):
                assert ask(room, forger, body=click | {"subject": "bo"}).status_code == 422
            for caller in (key, token(room, ops=["pick", "notify"], sub=None), FULL):
                ask(room, caller, body=click).raise_for_status()
            ask(room, key, body=click | {"max_hits": 99}).raise_for_status()  # on a thread
            assert [next(stream).subject for _ in range(4)] == ["ana", None, None, "ana"]
        assert ["subject" in next(events)[2] for _ in range(4)] == [True, False, False, True]


def test_a_token_that_is_not_valid_is_told_why(room):
    good = {"exp": time() + 600, "world": room.name}
    for key, words in [
        (token(room, exp=time() - 1), "expired"),
        (token(room, nbf=time() + 600), "not yet valid"),
        (signed(good, secret=READ), "Signature"),
        (signed(good, algorithm="none"), "HS256"),
        (signed(good, algorithm="HS512"), "HS256"),
        (signed({"world": room.name}), "exp: "),
        (signed({"exp": good["exp"]}), "world: "),
        (signed([]), "object"),
        *((token(room, exp=odd), "exp: ") for odd in ("9999999999", None, float("inf"))),
        *((token(room, mask=odd), "mask: ") for odd in (-1, 2**32, "1", None, True)),
        *((token(room, nbf=odd), "not valid") for odd in ([], float("inf"), "x")),
        (token(room, world=[room.name]), "world: "),
        (token(room, ops="pick"), "ops: "),
        (token(room, ops=["pick", "tick"]), "ops[1]: must be one of pick, "),
        (token(room, sub=7), "sub: "),
        (token(room, sub="\ud800"), "sub: "),
        ("a.b.c", "the token is not valid"),
        (SECRET[2:], "the key is not valid"),
    ]:
        refusal = ask(room, key)
        assert (refusal.status_code, words in refusal.json()["detail"]) == (401, True), refusal.text
        assert "invalid_token" in refusal.headers["www-authenticate"]
    assert ask(room, token(room, iat=time() + 5, iss="game", jti="1")).status_code == 200


def test_a_token_in_use_still_expires(room):
    key = token(room, exp=(end := time() + 1))
    assert ask(room, key).status_code == 200
    sleep(max(0, end - time()) + 0.01)
    assert ask(room, key).status_code == 401


def test_a_tokens_request_has_its_own_time_limit(room):
    _, query = mesh_in_a_ball(room)
    refusal = ask(room, token(room, ops=["overlap"]), "batch", {"calls": [{"overlap": query}] * 99})
    assert refusal.status_code == 422
    assert "0.25 s (max_token_seconds, set by HITGRID_MAX_TOKEN_SECONDS)" in refusal.text


def test_a_page_can_read_replies_and_refusals(room):
    replies = [room.send("OPTIONS", "/batch", headers={"Origin": GAME, "Authorization": ""})]
    for key in (token(room), token(room, exp=1), token(room, world="other")):
        headers = bearer(key) | {"Origin": GAME}
        replies.append(room.send("POST", "/pick", json=PICK.example, headers=headers))
    assert [reply.status_code for reply in replies] == [204, 200, 401, 403]
    assert {reply.headers["access-control-allow-origin"] for reply in replies} == {GAME}


def test_the_command_prints_a_token_that_a_client_can_use(guarded, room):
    def command(*words, secret=SECRET):
        variables = os.environ | {
            "PYTHONPATH": str(Path(hitgrid.__file__).parents[1]),
            "HITGRID_TOKEN_SECRET": secret,
        }
        line = [sys.executable, "-m", "hitgrid", "token", room.name, *words]
        return subprocess.run(line, env=variables, capture_output=True, text=True, check=False)

    with hitgrid.Client(
        guarded.url, key=command("--ops=raycast,pick", "--mask=4").stdout
    ) as client:
        world = client.world(room.name)
        assert world.raycast(**RAYCAST.example).ids.tolist() == ["dolphin"]
        assert world.pick(**PICK.example, mask=2).id is None
        with pytest.raises(hitgrid.AccessError, match='"nearest" in its ops'):
            world.nearest(point=[0, 0, 0])
    assert "HITGRID_TOKEN_SECRET: must be set" in command(secret="").stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ({"token_secret": "x" * 31, "api_key": FULL}, "32 bytes or more"),
        ({"token_secret": SECRET}, "needs HITGRID_API_KEY"),
        ({"token_secret": "x" * 32, "read_key": "x" * 32, "api_key": FULL}, "must differ"),
    ],
)
def test_a_secret_that_would_not_protect_is_refused(flags, words):
    with pytest.raises(InvalidInputError, match=f"^--token-secret: .*{words}"):
        load(Settings, **flags)


def test_what_a_mask_hides_is_not_snapped_to_and_covers_nothing(room):
    cube = {"type": "box", "half_extents": [1, 1, 1]}
    cubes = [
        {"id": layer, "shape": cube, "position": [0, 0, layer], "layer": layer} for layer in (1, 2)
    ]
    room.call("POST", "/update", {"upsert": cubes})
    click = {
        "camera": {"position": [1, 1, 5], "target": [1, 1, 0], "ortho_height": 10},
        "viewport": {"width": 100, "height": 100},
        "mouse": {"x": 51, "y": 51},
        "radius": 5,
        "snap": ["vertex"],
    }
    for mask, snap in (
        (3, {"kind": "vertex", "id": 2, "point": [1, 1, 3]}),
        (1, {"kind": "vertex", "id": 1, "point": [1, 1, 2]}),
        (8, None),
    ):
        reply = ask(room, token(room, mask=mask), body=click).json()
        assert reply["snap"] == snap
        calls = [{"pick": click}, {"pick": click | {"snap": None}}]
        asked, plain = ask(room, token(room, mask=mask), "batch", {"calls": calls}).json()[
            "results"
        ]
        assert asked == reply == plain | {"snap": snap}
        assert "snap" not in plain
        assert not any("snap" in name for name in reply.keys() - {"snap"})
