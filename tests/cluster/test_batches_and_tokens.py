"""A gateway passes bodies on unparsed, yet must route a batch's write and hold a token's terms."""

from time import time

import jwt
import pytest

import hitgrid
from hitgrid.schema.operations import PICK

FULL, SECRET = "full-0123456789", "secret-0123456789-0123456789-012"
BALL = {"type": "sphere", "radius": 1}
BALLS = [{"id": n, "shape": BALL, "position": [0, 0, 5 * n], "layer": n} for n in (1, 2)]
CLICK = {"pick": PICK.example}


def test_a_batch_creates_its_world_and_is_applied_once(cluster):
    calls = [{"update": {"upsert": BALLS, "request_id": "once"}}, CLICK]
    calls.append({"pick": PICK.example | {"at_tick": 9}})
    first, second = (hitgrid.Client(gateway.url, retries=20) for gateway in cluster.gateways)
    with first, second:
        for call in (CLICK, {"tick": {}}):
            with pytest.raises(hitgrid.NotFoundError):
                first.world("batched").batch([call])
        for client in (first, second):
            updated, picked, failed = client.world("batched").batch(calls).results
            assert (updated.version, picked.id, type(failed)) == (1, 1, hitgrid.InvalidInputError)
        with pytest.raises(hitgrid.ConflictError, match=r"^calls\[0\]\.tick: if_version"):
            second.world("batched").batch([{"tick": {"if_version": 0}}])
        first.delete_world("batched")


def test_a_tokens_terms_reach_the_host(cluster, serve):
    claims = {"exp": time() + 900, "world": "own", "ops": ["pick", "notify"], "mask": 2, "sub": "a"}
    with serve(HITGRID_API_KEY=FULL, HITGRID_TOKEN_SECRET=SECRET, **cluster.variables) as gateway:
        gateway.wait_for("Ready")
        owner = hitgrid.Client(gateway.url, key=FULL, retries=20)
        with owner, hitgrid.Client(gateway.url, key=jwt.encode(claims, SECRET)) as page:
            owner.world("own").update(upsert=BALLS)
            with owner.world("own").events(["pick"]) as events:
                assert page.world("own").pick(**PICK.example, notify=True).id == 2
                assert next(events).subject == "a"
            assert page.world("own").batch([CLICK]).results[0].id == 2
            for world, call in (("other", CLICK), ("own", {"nearest": {"point": [0, 0, 0]}})):
                with pytest.raises(hitgrid.AccessError):
                    page.world(world).batch([call])
            owner.delete_world("own")
