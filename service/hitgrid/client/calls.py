"""What is sent for each thing that a client can ask, and how its reply is read."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic

import httpx

from hitgrid.errors import NoReplyError
from hitgrid.schema.batches import Batch
from hitgrid.schema.decoding import read_message, read_results
from hitgrid.schema.fields import RequestModel
from hitgrid.schema.objects import Guarded
from hitgrid.schema.operations import Operation, Reply
from hitgrid.schema.replies import WorldInfo, WorldList
from hitgrid.schema.requests import Pick, Tick
from hitgrid.schema.wire import WORLDS, Format, check_name, write_request

_read_worlds = partial(read_message, WorldList)


@dataclass(slots=True)
class Call(Generic[Reply]):
    """One request, the same in every attempt."""

    method: str
    target: str
    read: Callable[[httpx.Response], Reply]
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    acts: bool = False
    """Whether it changes or announces anything."""
    request_id: str | None = None
    stream_timeout: httpx.Timeout | None = None
    """Set where the reply is a stream, which `read` gets still open."""

    def request(self, http: httpx.Client | httpx.AsyncClient) -> httpx.Request:
        """The call as that client sends it."""
        timeout = self.stream_timeout or http.timeout
        return http.build_request(
            self.method, self.target, content=self.body, headers=self.headers, timeout=timeout
        )


def world_path(name: str) -> str:
    """Where the named world is."""
    check_name(name)
    return f"{WORLDS}/{name}"


def list_worlds() -> Call[list[WorldInfo]]:
    """`GET /v1/worlds`."""
    return Call("GET", WORLDS, lambda response: _read(_read_worlds, None, response).worlds)


def list_damaged_worlds() -> Call[list[str]]:
    """`GET /v1/worlds`, for its other list."""
    return Call("GET", WORLDS, lambda response: _read(_read_worlds, None, response).damaged)


def delete_world(name: str) -> Call[None]:
    """`DELETE /v1/worlds/{world}`."""
    return Call("DELETE", world_path(name), lambda _: None, acts=True)


def perform(path: str, operation: Operation[Reply], request: RequestModel) -> Call[Reply]:
    """An operation on the world at `path`. A write that can carry a `request_id` is given one."""
    read: Callable[[bytes, Format], Any] = partial(read_message, operation.reply)
    acts = operation.writes or (isinstance(request, Pick) and request.notify)
    if isinstance(request, Batch):
        read, acts, request_id = partial(read_results, request), request.write is not None, None
        if write := request.write:
            guarded, request_id = _with_request_id(write.request)
            calls = [write._replace(request=guarded), *request.calls[1:]]
            request = request.model_copy(update={"calls": calls})
    else:
        request, request_id = _with_request_id(request)
    payload = write_request(operation, request)
    target = path + operation.path.format_map(payload.path or {})
    return Call(
        operation.method,
        f"{target}?{payload.query.decode()}" if payload.query else target,
        partial(_read, read, request_id),
        payload.body,
        {"Content-Type": payload.body_format} if payload.body else {},
        acts=acts,
        request_id=request_id,
    )


def _with_request_id(request: RequestModel) -> tuple[RequestModel, str | None]:
    request_id = _request_id_in(request)
    if request_id is None and isinstance(request, Guarded):
        request_id = secrets.token_urlsafe(16)
        request = request.model_copy(update={"request_id": request_id})
    return request, request_id


def _request_id_in(request: Any) -> str | None:
    if isinstance(request, Tick) and request.request_id is None:
        request = request.update
    return request.request_id if isinstance(request, Guarded) else None


def _read(
    read: Callable[[bytes, Format], Reply], request_id: str | None, response: httpx.Response
) -> Reply:
    try:
        return read(response.content, Format.MSGPACK)
    except (ValueError, TypeError, LookupError) as error:
        message = "the reply is not one that this client can read; is the URL a hitgrid server's?"
        raise NoReplyError(message, request_id=request_id) from error
