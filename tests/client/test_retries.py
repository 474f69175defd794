"""Through a proxy that loses replies, nothing is applied twice and no doubt is hidden."""

import json
import socket
from email.utils import formatdate
from time import time

import pytest

import hitgrid
from hitgrid.client import asynchronous, blocking

from .samples import CLICK, balls

PROBLEM = {"type": "about:blank", "status": 503, "detail": "the queue is full"}
BUSY = (503, {"Retry-After": "7"}, json.dumps(PROBLEM).encode())
SAIL = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that a client would have slept."""
    asked = []

    async def note(seconds):
        asked.append(seconds)

    monkeypatch.setattr(blocking, "sleep", asked.append)
    monkeypatch.setattr(asynchronous, "sleep", note)
    return asked


@pytest.fixture
def world(connect, proxy, name, direct):
    direct.update(upsert=balls(1, 2))
    return connect(proxy.url, retries=3).world(name)


def test_a_write_whose_replies_are_lost_is_applied_once(world, proxy, direct):
    proxy.faults += ["lose", 10, "bad gateway"]
    ticked = world.tick(if_version=2)
    assert (ticked.tick, ticked.began.tolist(), len(proxy.seen)) == (1, [[1, 2]], 4)
    proxy.faults += ["lose"]
    assert world.update(remove=[1]).version == direct.info().version == 4


def test_a_batch_is_as_safe_to_send_again_as_its_write(world, proxy, direct):
    for version, write in enumerate(({"tick": {}}, {"update": {"remove": [2]}}), 3):
        proxy.faults += ["lose", 10, "bad gateway"]
        written, picked = world.batch([write, {"pick": CLICK}]).results
        assert written.version == picked.version == direct.info().version == version
    proxy.faults += ["lose", "bad gateway"]
    assert world.batch([{"pick": CLICK}]).results[0].id == 1
    proxy.faults += ["lose", BUSY, BUSY, BUSY]
    with pytest.raises(hitgrid.NoReplyError, match="may or may not") as caught:
        world.batch([{"tick": {}}])
    assert world.tick(request_id=caught.value.request_id).tick == direct.info().tick == 2


def test_a_query_is_simply_asked_again(world, proxy):
    proxy.faults += ["lose", "bad gateway", 3]
    assert world.pick(**CLICK).id == 1


@pytest.mark.parametrize("fault", ["lose", "bad gateway", (503, {}, b"upstream reset")])
def test_what_carries_no_request_id_is_not_sent_again(world, connect, proxy, name, fault):
    for act in (
        lambda: world.configure(margin=1),
        lambda: world.put_mesh("sail", file=SAIL),
        lambda: world.delete_mesh("sail"),
        lambda: world.import_file(SAIL),
        lambda: world.pick(**CLICK, notify=True),
        lambda: connect(proxy.url).delete_world(name),
    ):
        proxy.faults[:], proxy.seen[:] = [fault], []
        with pytest.raises(hitgrid.NoReplyError, match="may or may not have been") as caught:
            act()
        assert (len(proxy.seen), caught.value.request_id) == (1, None)


def test_any_write_is_sent_again_after_a_refusal_and_as_late_as_asked(world, proxy, pauses):
    dated = (429, {"Retry-After": formatdate(time() + 25, usegmt=True)}, b"")
    proxy.faults += [BUSY, dated, (429, {"Retry-After": "soon"}, b"")]
    assert world.configure(margin=1).version == 3
    assert 7 < pauses[0] <= 7.1
    assert 10 < pauses[1] <= 25.2
    assert 0.2 <= pauses[2] <= 0.4


def test_retries_and_pauses_are_bounded(world, proxy, pauses):
    proxy.faults += [BUSY] * 4 + [(503, {"Retry-After": "3600"}, BUSY[2])]
    for requests in (4, 5):
        with pytest.raises(hitgrid.UnavailableError, match="the queue is full"):
            world.tick()
        assert (len(proxy.seen), len(pauses)) == (requests, 3)


def test_refusals_after_a_loss_do_not_pass_for_not_applied(world, proxy, direct):
    proxy.faults += ["lose", BUSY, BUSY, BUSY]
    with pytest.raises(hitgrid.NoReplyError) as caught:
        world.tick()
    assert world.tick(request_id=caught.value.request_id).tick == direct.info().tick == 1


def test_a_failure_after_a_loss_does_not_pass_for_not_applied_either(world, proxy):
    proxy.faults += ["lose", (403, {}, b"")]
    with pytest.raises(hitgrid.NoReplyError) as caught:
        world.tick()
    assert isinstance(caught.value.__cause__, hitgrid.AccessError)


def test_a_silent_server_times_out(connect, proxy, name):
    proxy.faults += ["stall"] * 2
    with pytest.raises(hitgrid.NoReplyError, match=r"(?i)time"):
        connect(proxy.url, timeout=0.2, retries=1).world(name).info()


def test_no_server_is_unavailable_and_a_password_is_not_repeated(connect, pauses):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(hitgrid.UnavailableError, match=f"cannot connect to http://{address}"):
            connect(f"http://me:secret@{address}", retries=2).world("a").configure()
    assert len(pauses) == 2


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ((200, {}, b"<html>"), hitgrid.NoReplyError),
        ((200, {}, b""), hitgrid.NoReplyError),
        ((404, {}, b'{"detail": "Not Found"}'), hitgrid.HitgridError),
        ((302, {"Location": "/login"}, b""), hitgrid.HitgridError),
        ((401, {}, b"[]"), hitgrid.AccessError),
        ((413, {}, b""), hitgrid.LimitError),
    ],
)
def test_another_programs_answer_is_not_taken_for_hitgrids(world, proxy, answer, kind):
    proxy.faults.append(answer)
    with pytest.raises(kind, match="hitgrid") as caught:
        world.info()
    assert not isinstance(caught.value, hitgrid.NotFoundError)
    assert len(proxy.seen) == 1
