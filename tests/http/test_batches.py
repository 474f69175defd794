"""A batch over HTTP: its bytes, its world, its events and what is stored."""

import json

import jsonschema_rs
import msgspec
import pytest
from rooms import Room
from test_events import listening

from hitgrid.schema.operations import PICK, QUERIES, RAYCAST, UPDATE

CALLS = [{"update": UPDATE.example}, {"pick": PICK.example}]
TEXT, PACKED = json.dumps({"calls": CALLS}), msgspec.msgpack.encode({"calls": CALLS})
FAILING = {"raycast": RAYCAST.example | {"at_tick": 7}}


@pytest.mark.parametrize("codec", [msgspec.json, msgspec.msgpack], ids=["json", "msgpack"])
def test_each_result_is_what_its_own_route_replies(room, http, codec):
    kind = f"application/{codec.__name__.rpartition('.')[2]}"

    def post(room, name, body):
        headers = {"Content-Type": kind, "Accept": kind}
        reply = room.send("POST", f"/{name}", content=codec.encode(body), headers=headers)
        return codec.decode(reply.content) if reply.is_success else {"error": reply.json()}

    calls = [CALLS[0], FAILING, *({name: query.example} for name, query in QUERIES.items())]
    twin = Room(http)
    expected = [post(twin, *next(iter(call.items()))) for call in calls]
    twin.send("DELETE")
    assert [at for at, result in enumerate(expected) if "error" in result] == [1]
    assert post(room, "batch", {"calls": calls}) == {"results": expected}


def test_the_schema_says_what_calls_and_results_are(room, http):
    components = http.get("/openapi.json").json()["components"]

    def fits(model, value):
        schema = {"$ref": f"#/components/schemas/{model}", "components": components}
        return jsonschema_rs.is_valid(schema, value)

    body = {"calls": [*CALLS, FAILING, {"collisions": {"static": True}}]}
    assert fits("Batch", body)
    assert fits("Batched", room.call("POST", "/batch", body))
    for call in ({}, {"info": {}}, {"pick": {}}, CALLS[0] | CALLS[1]):
        assert not fits("Batch", {"calls": [call]})
    assert not fits("Batched", {"results": [{"error": "text"}]})


def test_only_an_update_that_succeeds_creates_the_world(room):
    for calls, status in [
        (CALLS[1:], 404),
        ([{"tick": {}}], 404),
        ([{"update": {"patch": [{"id": 1}]}}], 422),
        ([CALLS[0], {"pick": {}}], 422),
    ]:
        assert room.send("POST", "/batch", json={"calls": calls}).status_code == status
        assert room.send("GET").status_code == 404
    for body, cause in [(f"// note\n{TEXT}", "not valid JSON"), (f'{{"dt": 1, {TEXT[1:]}', "dt: ")]:
        refusal = room.send("POST", "/batch", content=body)
        assert (refusal.status_code, cause in refusal.text) == (422, True)
    room.call("POST", "/batch", {"calls": CALLS})
    assert room.call("GET")["objects"] == 1


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (json.dumps({"calls": CALLS}, indent=8).replace("\n", "\r\n"), "json"),
        (TEXT.replace("update", "upd\\u0061te").replace("calls", "c\\u0061lls"), "json"),
        (TEXT.encode("utf-16"), "json"),
        (TEXT.encode("utf-8-sig"), "x-www-form-urlencoded"),
        (TEXT + " " * 2**20, "json"),
        (PACKED, "msgpack"),
        (b"\xde\0\1\xd9\5calls\xdd\0\0\0\2\xdf\0\0\0\1\xda\0\6" + PACKED[10:], "msgpack"),
    ],
    ids=["indented", "escaped", "utf-16", "bom", "large", "msgpack", "long headers"],
)
def test_a_write_is_known_however_it_is_spelt(room, body, kind):
    reply = room.send(
        "POST", "/batch", content=body, headers={"Content-Type": f"application/{kind}"}
    )
    assert reply.json()["results"][1]["id"] == "dolphin"


def test_a_body_that_begins_as_one_batch_and_ends_as_another_is_refused(room):
    room.call("PUT")
    asks, ticks = '"calls": [{"collisions": {}}]', '"calls": [{"tick": {}}]'
    for body in (f"{{{asks}, {ticks}}}", f"{{{ticks}, {asks}}}"):
        refusal = room.send("POST", "/batch", content=body)
        assert (refusal.status_code, "given once" in refusal.text) == (422, True)
    assert room.call("GET")["version"] == 1


def test_the_events_are_those_of_the_write_alone(room):
    room.call("PUT")
    with listening(room) as (events, _):
        for calls in (CALLS, CALLS[1:], *[[{"tick": {"request_id": "once"}}, FAILING]] * 2):
            room.call("POST", "/batch", {"calls": calls})
        room.send("DELETE")
        assert [event[1:] for event in events] == [
            ("update", {"version": 2}),
            ("tick", {"tick": 1, "version": 3, "began": [], "ended": []}),
        ]
