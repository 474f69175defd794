"""The header of a PLY file, which says how its body is laid out."""

import re
from typing import NamedTuple

import numpy as np

from hitgrid.formats.scene import refusal
from hitgrid.formats.text import decode, quote

_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {
    "char": "i1", "int8": "i1", "uchar": "u1", "uint8": "u1",
    "short": "i2", "int16": "i2", "ushort": "u2", "uint16": "u2",
    "int": "i4", "int32": "i4", "uint": "u4", "uint32": "u4", "int64": "i8", "uint64": "u8",
    "half": "f2", "float16": "f2", "float": "f4", "float32": "f4", "double": "f8", "float64": "f8",
}  # fmt: skip
_END = re.compile(rb"[\r\n][ \t]*+end_header[ \t]*+(\r\n|\r|\n|\Z)", re.IGNORECASE)


class Property(NamedTuple):
    """A number or, if it has a `length` type, a list of numbers."""

    name: str
    item: np.dtype
    length: np.dtype | None = None


class Element(NamedTuple):
    """A table of records."""

    name: str
    records: int
    properties: list[Property]


class Header(NamedTuple):
    """The elements in the order stored, and where they start."""

    is_ascii: bool
    elements: list[Element]
    size: int
    lines: int


def read_header(data: bytes) -> Header:
    """The file's header. In an ASCII file, every type is given as a double."""
    end = _END.search(data)
    if not end:
        raise refusal("the PLY header is cut short: it has no 'end_header'")
    lines = data[: end.start()].splitlines()
    order: str | None = None
    elements: list[Element] = []
    for line in lines:
        match decode(line).lower().split():
            case ["format", name, *_] if name in _BYTE_ORDERS:
                order = _BYTE_ORDERS[name]
            case ["element", name, count] if re.fullmatch("[0-9]{1,18}", count):
                elements.append(Element(name, int(count), []))
            case ["property", "list", length, item, name, *_] if order and elements:
                elements[-1].properties.append(
                    Property(name, _type(item, order), _type(length, order))
                )
            case ["property", item, name, *_] if order and elements:
                elements[-1].properties.append(Property(name, _type(item, order)))
            case ["format" | "element" | "property", *_]:
                raise refusal(f"the PLY header has a line that cannot be read: {quote(line)}")
    # Where lines end in CR alone, a line feed after the last is the first byte of the body.
    overshoot = end[1] == b"\r\n" and b"\n" not in data[: end.start() + 1]
    return Header(order == "=", elements, end.end() - overshoot, len(lines) + 1)


def _type(name: str, order: str) -> np.dtype:
    if name not in _TYPES:
        raise refusal(f"the PLY header has a property of the unknown type {name[:40]!r}")
    return np.dtype(np.float64 if order == "=" else order + _TYPES[name])
