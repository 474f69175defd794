"""Replies and events read back into their declared types: the reverse of `wire.encode`."""

import dataclasses
from collections.abc import Callable
from functools import cache, partial
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from hitgrid.arrays import Array
from hitgrid.schema.batches import Batch, Batched
from hitgrid.schema.columns import Column, unpack
from hitgrid.schema.fields import RequestModel
from hitgrid.schema.problems import error_of
from hitgrid.schema.wire import Format, decode, presence_flags

Message = TypeVar("Message")
Reader = Callable[[Any], Any]


def read_message(kind: type[Message], body: bytes, body_format: Format) -> Message:
    """The reply or event in a body. Fields that a later server adds are passed over.

    In JSON, as events are, the only columns may be ids.
    """
    hint: Any = kind
    message: Message = _reader(hint, body_format)(decode(body, body_format))
    return message


def read_results(batch: Batch, body: bytes, body_format: Format) -> Batched:
    """The reply to a batch, whose calls say what type each result has."""
    kinds: list[Any] = [call.operation.reply for call in batch.calls]
    readers = (_reader(kind, body_format) for kind in kinds)
    results = zip(readers, decode(body, body_format)["results"], strict=True)
    return Batched(
        [error_of(sent["error"]) if "error" in sent else read(sent) for read, sent in results]
    )


@cache
def _reader(hint: Any, body_format: Format) -> Reader:
    origin, inner = get_origin(hint), get_args(hint)
    if origin is Annotated:
        column = next((mark for mark in inner if isinstance(mark, Column)), None)
        return partial(_column, column, body_format) if column else _reader(inner[0], body_format)
    if origin in (Union, UnionType):
        choices = [choice for choice in inner if choice is not NoneType]
        read = _reader(choices[0], body_format) if len(choices) == 1 else _as_it_is
        return lambda value: None if value is None else read(value)
    if origin in (list, tuple):  # a reply's tuples are of one type throughout
        read = _reader(inner[0], body_format)
        return origin if read is _as_it_is else lambda items: origin(map(read, items))
    if isinstance(hint, type) and issubclass(hint, RequestModel):
        return hint.parse
    return _record_reader(hint, body_format) if dataclasses.is_dataclass(hint) else _as_it_is


def _as_it_is(value: Any) -> Any:
    return value


def _record_reader(kind: Any, body_format: Format) -> Reader:
    hints = get_type_hints(kind, include_extras=True)
    readers = {
        field.name: _reader(hints[field.name], body_format) for field in dataclasses.fields(kind)
    }
    flags = presence_flags(kind)
    return lambda sent: kind(
        **{name: read(sent[name]) for name, read in readers.items() if name in sent},
        **{flag: name in sent for flag, name in flags},
    )


def _column(column: Column, body_format: Format, sent: Any) -> Array:
    if isinstance(sent, dict):
        return unpack(sent, column.width).copy()  # writable, as the library's are
    if column.nullable and column.width:
        sent = [row or [None] * column.width for row in sent]
    ids = np.array(sent, object).reshape((-1, column.width) if column.width else -1)
    # MessagePack would have packed the ids of a world that holds only integers. JSON cannot tell.
    if body_format is Format.JSON and set(map(type, ids.flat)) <= {int}:
        return ids.astype(np.int64)
    return ids
