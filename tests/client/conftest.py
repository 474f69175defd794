"""Both clients behind one blocking face, and a proxy that fails on cue."""

import asyncio
import inspect
import threading
import uuid
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

import hitgrid

SPECIAL = {"close": "aclose", "__next__": "__anext__"}


class Awaited:
    """An object of the async client, each of whose calls is run to its end."""

    def __init__(self, inner, runner):
        self._inner, self._runner = inner, runner

    def __getattr__(self, name):
        def call(*values, **fields):
            result = getattr(self._inner, SPECIAL.get(name, name))(*values, **fields)
            if name == "events":
                return Awaited(self._runner.run(result.__aenter__()), self._runner)
            if name == "world":
                return Awaited(result, self._runner)
            assert inspect.iscoroutine(result)
            return self._runner.run(result)

        return call

    def __next__(self):
        try:
            return self.__getattr__("__next__")()
        except StopAsyncIteration:
            raise StopIteration from None


@pytest.fixture
def open_client():
    """Makes a client of the named class."""
    with ExitStack() as stack:
        runner = stack.enter_context(asyncio.Runner())

        def opened(kind, url, **options):
            client = getattr(hitgrid, kind)(url, **options)
            client = client if kind == "Client" else Awaited(client, runner)
            stack.callback(client.close)
            return client

        yield opened


@pytest.fixture(params=["Client", "AsyncClient"])
def connect(request, open_client):
    return lambda url, **options: open_client(request.param, url, **options)


@pytest.fixture
def name():
    return uuid.uuid4().hex


@pytest.fixture
def direct(open_client, server, name):
    """The test's world, made, and reached with nothing in between."""
    world = open_client("Client", server.url).world(name)
    world.configure(persist=False)
    return world


class Relay(BaseHTTPRequestHandler):
    """Each request takes the next of the server's `faults`, and passes once there are none.

    "lose" applies it and hangs up, "stall" applies it and says nothing, "bad gateway" applies it
    and answers 502. A number cuts the reply's body after so many bytes. A tuple of status, headers
    and body is the answer, with nothing passed on.
    """

    def relay(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        proxy.seen.append(self.headers)
        fault = proxy.faults.pop(0) if proxy.faults else None
        if isinstance(fault, tuple):
            return self.answer(*fault)
        sent = {"content": body, "headers": dict(self.headers)}
        upstream = proxy.upstream.stream(self.command, self.path, **sent)
        with suppress(OSError, httpx.HTTPError), upstream as reply:
            if fault == "stall":
                self.rfile.read()
            elif fault == "bad gateway":
                self.answer(502, {}, b"<h1>Bad Gateway</h1>")
            elif fault != "lose":
                self.pass_on(reply, 1 << 60 if fault is None else fault)
        return None

    do_GET = do_POST = do_PUT = do_DELETE = relay  # noqa: N815

    def pass_on(self, reply, room):
        headers = {key: text for key, text in reply.headers.items() if key != "transfer-encoding"}
        self.answer(reply.status_code, headers, b"")
        for chunk in reply.iter_raw():
            self.wfile.write(chunk[:room])
            if (room := room - len(chunk)) <= 0:
                break

    def answer(self, status, headers, body):
        self.send_response_only(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy(server):
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as proxy, server.client() as upstream:
        proxy.upstream, proxy.faults, proxy.seen = upstream, [], []
        proxy.url = f"http://127.0.0.1:{proxy.server_port}"
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        yield proxy
        proxy.shutdown()
