"""Requests and replies as bytes. All of it follows from their declarations."""

import dataclasses
import json
import re
from collections.abc import Callable, Mapping
from enum import StrEnum
from functools import cache
from types import NoneType
from typing import Any, NamedTuple, get_args, get_type_hints

import msgspec
import numpy as np
import orjson

from hitgrid.arrays import Array
from hitgrid.errors import HitgridError, InvalidInputError
from hitgrid.schema.batches import Call
from hitgrid.schema.columns import PACKED_TYPES, Column
from hitgrid.schema.fields import NAME_PATTERN, RequestModel
from hitgrid.schema.operations import Operation
from hitgrid.schema.problems import problem_of
from hitgrid.schema.query import read_query, write_query
from hitgrid.schema.replies import OPTIONAL, PRESENCE_OF

WORLDS = "/v1/worlds"
FILE = "file"
"""A request's field of this name is the raw body; its other fields are then in the query."""

_FILE_OPTIONS = ("weld", "radius")
_NAME = re.compile(NAME_PATTERN)
_LONGEST_QUERY = 4000  # proxies begin to refuse URLs at twice this
_AS_THEY_ARE = frozenset({NoneType, bool, int, float, str, bytes, tuple, dict})


class Format(StrEnum):
    """A way to write a body, by its media type."""

    JSON = "application/json"
    MSGPACK = "application/msgpack"


class Payload(NamedTuple):
    """A request as it arrived: plain data, which can be handed to another process."""

    body: bytes = b""
    query: bytes = b""
    path: Mapping[str, str] | None = None
    """The request's fields that stand in the operation's path."""
    body_format: Format = Format.JSON
    reply_format: Format = Format.JSON


def check_name(world: object) -> None:
    """Refuse a name that no world can have."""
    if not (isinstance(world, str) and _NAME.fullmatch(world)):
        raise InvalidInputError.at(
            "world", "a name is 1 to 128 of A-Z a-z 0-9 _ . - and starts with a letter or a digit"
        )


def takes_query(operation: Operation[Any]) -> bool:
    """Whether the operation's fields stand in the query rather than in the body."""
    file = operation.request.model_fields.get(FILE)
    return operation.method in ("GET", "DELETE") or (file is not None and file.is_required())


def options_of_file(operation: Operation[Any]) -> list[str]:
    """Where the body may be a file in place of fields, those that the query can then hold."""
    fields = operation.request.model_fields
    return [name for name in _FILE_OPTIONS if FILE in fields and name in fields]


def write_request(operation: Operation[Any], request: RequestModel) -> Payload:
    """The payload from which `read_request` gets this request back."""
    in_path = {name for name in request.model_fields_set if f"{{{name}}}" in operation.path}
    path = {name: getattr(request, name) for name in in_path}
    fields = {name: getattr(request, name) for name in request.model_fields_set - in_path}
    if takes_query(operation):
        file = fields.pop(FILE, None)
        query = write_query(operation.request, fields)
        # Ids that a URL cannot hold go in a body, which the server reads of a GET too.
        if query is not None and (file is not None or len(query) <= _LONGEST_QUERY):
            return Payload(file or b"", query, path, Format.MSGPACK, Format.MSGPACK)
    body = encode({name: _document(item, _packed) for name, item in fields.items()}, Format.MSGPACK)
    return Payload(body, b"", path, Format.MSGPACK, Format.MSGPACK)


def read_request(operation: Operation[Any], payload: Payload) -> RequestModel:
    """The validated request in a payload."""
    fields = _body_fields(operation, payload)
    if payload.query:
        found = read_query(operation.request, payload.query)
        if not takes_query(operation) and (stray := found.keys() - options_of_file(operation)):
            name = min(stray)[:64]
            raise InvalidInputError.at(name, "this route takes its fields in the body, not the URL")
        fields = _joined(fields, found)
    if payload.path:
        fields = _joined(fields, payload.path)
    return operation.request.parse(fields)


def _joined(fields: dict[str, Any], more: Mapping[str, Any]) -> dict[str, Any]:
    if twice := fields.keys() & more.keys():
        raise InvalidInputError.at(min(twice), "may be given only once")
    return {**fields, **more}


def _body_fields(operation: Operation[Any], payload: Payload) -> dict[str, Any]:
    if not _takes_file(operation.request):
        return decode(payload.body, payload.body_format)
    if not takes_query(operation):
        # Files are known by content, and a glTF file is JSON too; but it always has an asset.
        try:
            fields = decode(payload.body, payload.body_format)
        except InvalidInputError:
            return {FILE: payload.body}
        if "asset" not in fields:
            return fields
    return {FILE: payload.body}


@cache
def _takes_file(request: type[RequestModel]) -> bool:
    return FILE in request.model_fields


def decode(body: bytes, body_format: Format) -> dict[str, Any]:
    """The fields of a body, unvalidated. An empty body has none."""
    if not body or (body_format is Format.JSON and body.isspace()):
        return {}
    try:
        fields = _from_json(body) if body_format is Format.JSON else _from_msgpack(body)
    except RecursionError:
        raise InvalidInputError.at("body", "is nested too deeply") from None
    if not isinstance(fields, dict):
        raise InvalidInputError.at("body", "must be an object of named fields")
    return fields


def _from_json(body: bytes) -> Any:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        pass
    # The standard parser also takes a BOM and UTF-16, which PowerShell sends. It lets NaN and
    # lone surrogates through as well, so that validation can name the field that holds them.
    try:
        return json.loads(body)
    except UnicodeDecodeError as error:
        message = (
            f"is not UTF-8 or UTF-16 text, at byte {error.start}; "
            f"MessagePack needs Content-Type: {Format.MSGPACK}"
        )
    except ValueError as error:
        message = f"is not valid JSON: {error}"
    raise InvalidInputError.at("body", message)


def _from_msgpack(body: bytes) -> Any:
    try:
        return msgspec.msgpack.decode(body)
    except (msgspec.DecodeError, ValueError, TypeError, OverflowError) as error:
        raise InvalidInputError.at("body", f"is not valid MessagePack: {error}") from None


def encode(message: Any, body_format: Format) -> bytes:
    """A reply, or a request with the fields that were set, as a body."""
    if body_format is Format.JSON:
        return orjson.dumps(_document(message, _listed), option=orjson.OPT_SERIALIZE_NUMPY)
    return msgspec.msgpack.encode(_document(message, _packed), enc_hook=_builtin)


def join_results(results: list[bytes], body_format: Format) -> bytes:
    """A batch's reply, of results that are encoded already."""
    if body_format is Format.JSON:
        return b'{"results":[%b]}' % b",".join(results)
    return msgspec.msgpack.encode({"results": list(map(msgspec.Raw, results))})


def _document(value: Any, write: Callable[[Array, bool], Any], *, nullable: bool = False) -> Any:
    """`value` as dicts and lists, with each column as `write` gives it."""
    if isinstance(value, np.ndarray):
        return _listed_ids(value, nullable) if value.dtype.hasobject else write(value, nullable)
    if isinstance(value, list):
        return [item if type(item) in _AS_THEY_ARE else _document(item, write) for item in value]
    if isinstance(value, RequestModel):
        # A shape's `type` has a default, yet nothing else tells the shapes apart.
        sent = value.model_fields_set | {"type"}
        return {name: _document(item, write) for name, item in vars(value).items() if name in sent}
    kind: type = type(value)
    if not dataclasses.is_dataclass(kind):
        if kind is Call:
            return {value.name: _document(value.request, write)}
        return {"error": problem_of(value)} if isinstance(value, HitgridError) else value
    document = {}
    for name, is_optional, has_nulls in _layout(kind):
        item = getattr(value, name)
        if type(item) not in _AS_THEY_ARE:
            document[name] = _document(item, write, nullable=has_nulls)
        elif item is not None or not is_optional:
            document[name] = item
    for flag, name in presence_flags(kind):
        if getattr(value, flag):
            document.setdefault(name, None)
    return document


@cache
def presence_flags(reply: type) -> list[tuple[str, str]]:
    """Each flag that is marked `PRESENCE_OF`, and the field that it speaks of."""
    marks = ((field.name, field.metadata.get(PRESENCE_OF)) for field in dataclasses.fields(reply))
    return [(flag, name) for flag, name in marks if name]


@cache
def _layout(reply: type) -> list[tuple[str, bool, bool]]:
    """Each field's name, whether it is left out when None, and whether its rows may be null."""
    hints = get_type_hints(reply, include_extras=True)
    return [
        (field.name, field.metadata == OPTIONAL, _has_nulls(hints[field.name]))
        for field in dataclasses.fields(reply)
        if PRESENCE_OF not in field.metadata
    ]


def _has_nulls(hint: Any) -> bool:
    return hint.nullable if isinstance(hint, Column) else any(map(_has_nulls, get_args(hint)))


def _listed_ids(column: Array, nullable: bool) -> Any:
    """A missing pair is one null, as a missing row of numbers is."""
    rows = column.tolist()
    return (
        [None if row[0] is None else row for row in rows] if nullable and column.ndim > 1 else rows
    )


def _listed(column: Array, nullable: bool) -> Any:
    if nullable:
        missing = ~np.isfinite(column) if column.dtype.kind == "f" else column < 0
        if missing.any():
            rows = column.tolist()
            for row in np.flatnonzero(missing.reshape(len(column), -1).any(axis=1)).tolist():
                rows[row] = None
            return rows
    return np.ascontiguousarray(column)


def _packed(column: Array, _nullable: bool) -> Any:
    dtype = column.dtype.str
    if dtype not in PACKED_TYPES:
        dtype = "<f8" if column.dtype.kind == "f" else "<i8"
    return {"dtype": dtype, "data": np.ascontiguousarray(column, dtype).ravel().view("u1").data}


def _builtin(value: Any) -> Any:
    """What msgspec does not write by itself: numpy's scalars, and subclasses of `str`."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, str):
        return str(value)
    raise TypeError(f"a {type(value).__name__} cannot be written as MessagePack")
