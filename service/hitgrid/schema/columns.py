"""Columns: one value or vector a row, as a list, a numpy array or packed bytes.

Whatever arrives leaves as a writable C-ordered array of one type, since any other layout would
make a kernel compile again in the middle of a request.
"""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from typing import Annotated, Any, ClassVar, NoReturn, Self, TypeGuard, cast
from weakref import WeakValueDictionary

import numpy as np
from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, WithJsonSchema
from pydantic_core import CoreSchema, core_schema

from hitgrid.arrays import Array
from hitgrid.limits import MAX_ID, MAX_ID_CHARACTERS, MAX_LENGTH, MIN_LENGTH
from hitgrid.schema.fields import ID_SCHEMA, affine_fault, check_id, column_major

_FEW_ROWS, _LONG_COLUMN = 8, 64
_MANY_NAMES = 1024
_SMALL_ARRAY = 4096
_FLOAT, _INTEGER = np.dtype(np.float64), np.dtype(np.int64)
_LARGEST_FLOAT = sys.float_info.max
_NUMBERS = (int, float, np.integer, np.floating)
_PLAIN_NUMBERS = frozenset({int, float})
_ROWS = frozenset({list, tuple, np.ndarray})
_NO_INTEGER = "must be an integer from 0 to 2^53 - 1"
PACKED_TYPES = ("<f4", "<f8", "<i4", "<u4", "<i8")


@dataclass(frozen=True, eq=False)
class Column:
    """Marks a field as a column, and says how it is read and described."""

    item: dict[str, Any]
    """The JSON schema of one element."""
    width: int | None = None
    """Elements in a row, or None where a row is a bare element."""
    read: Callable[[Any, int | None], Any] | None = None
    """Validates a request's column. A reply's column has none."""
    nullable: bool = False
    """Whether a row may be missing: null in JSON; -1, infinity or NaN in an array."""

    def __get_pydantic_core_schema__(self, _: Any, __: GetCoreSchemaHandler) -> CoreSchema:
        read, width = self.read or unpack, self.width
        return core_schema.no_info_plain_validator_function(lambda value: read(value, width))

    def __get_pydantic_json_schema__(self, _: CoreSchema, __: GetJsonSchemaHandler) -> Any:
        row = self.item
        if self.width:
            row = {"type": "array", "items": row, "minItems": self.width, "maxItems": self.width}
        return {
            "type": "array",
            "items": {"anyOf": [row, {"type": "null"}]} if self.nullable else row,
            "x-column": True,  # so a generated client knows what may be packed
        }


def unpack(packed: Any, width: int | None) -> Array:
    """The array in a packed column, without a copy."""
    if set(packed) != {"dtype", "data"} or not isinstance(packed["data"], bytes):
        raise ValueError('a packed column is {"dtype": ..., "data": bytes}, in MessagePack')
    if not isinstance(packed["dtype"], str) or packed["dtype"] not in PACKED_TYPES:
        raise ValueError(f"dtype must be one of {', '.join(PACKED_TYPES)}")
    row_bytes = np.dtype(packed["dtype"]).itemsize * (width or 1)
    if len(packed["data"]) % row_bytes:
        raise ValueError(f"{len(packed['data']):,} bytes are not whole rows of {row_bytes} bytes")
    flat = np.frombuffer(packed["data"], packed["dtype"])
    return flat.reshape(-1, width) if width else flat


def _is_number(kind: type) -> bool:
    return kind is not bool and issubclass(kind, _NUMBERS)


def _are_numbers(kinds: set[type]) -> bool:
    return kinds <= _PLAIN_NUMBERS or all(map(_is_number, kinds))


def _from_rows(rows: Sequence[Any], width: int | None) -> Array:
    """Checks types first: numpy would quietly read `true` and `"1"` as numbers."""
    flat: Any = rows
    if width:
        if not (_ROWS.issuperset(map(type, rows)) and set(map(len, rows)) <= {width}):
            fits = (type(row) in _ROWS and len(row) == width for row in rows)
            raise ValueError(f"row {list(fits).index(False)} must be a list of {width} numbers")
        flat = list(chain.from_iterable(rows))
    if not _are_numbers(set(map(type, flat))):
        at = [_is_number(type(element)) for element in flat].index(False)
        raise ValueError(f"row {at // (width or 1)} holds something other than a number")
    try:
        array = np.array(flat, np.float64)
    except OverflowError:
        raise ValueError(f"holds a number past the limit of {MAX_LENGTH:g}") from None
    return array.reshape(-1, width) if width else array


def _as_array(value: Any, width: int | None) -> Array:
    if isinstance(value, dict):
        return unpack(value, width)
    if isinstance(value, (list, tuple, range)):
        return _from_rows(value, width)
    if not hasattr(value, "__array__"):
        raise ValueError("must be a list, with one entry a row")
    array = np.asarray(value)
    row_shape = (width,) if width else ()
    if array.shape == (0,):
        return np.empty((0, *row_shape))
    if array.ndim == 0 or array.shape[1:] != row_shape:
        raise ValueError(
            f"must have the shape (n,{f' {width}' if width else ''}), not {array.shape}"
        )
    if array.dtype.kind not in "iuf":
        raise ValueError(f"must hold numbers, not {array.dtype}")
    return array


def _is_normal(value: Any, width: int | None, dtype: np.dtype[Any]) -> TypeGuard[Array]:
    """Whether it is already what a kernel takes, as the arrays of a game's loop usually are."""
    return (
        type(value) is np.ndarray
        and value.dtype is dtype
        and value.flags.carray
        and (value.ndim == 2 and value.shape[1] == width if width else value.ndim == 1)
    )


def _normalised(array: Array, dtype: np.dtype[Any]) -> Array:
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.carray else array.copy()


def _floats(value: Any, width: int | None) -> Array:
    if _is_normal(value, width, _FLOAT):
        return value
    return _normalised(_as_array(value, width), _FLOAT)


def _refuse(faulty: Array | np.bool_, reason: str) -> None:
    if np.count_nonzero(faulty):
        raise ValueError(f"row {np.argwhere(faulty)[0, 0]}: {reason}")


def _within(array: Array, low: float, high: float, reason: str) -> Array:
    if not (size := array.size):
        return array
    if size <= _SMALL_ARRAY:  # min and max are faster for each element, but slow to start
        least, most = array.item(array.argmin()), array.item(array.argmax())
    else:
        least, most = array.min(), array.max()
    if not (low <= least and most <= high):  # either way a NaN is found, and fails
        _refuse(~((array >= low) & (array <= high)), reason)
    return array


def _numbers(value: Any, width: int | None) -> Array:
    array = _floats(value, width)
    if len(array) <= _FEW_ROWS and math.hypot(*array.ravel().tolist()) <= MAX_LENGTH:
        return array
    return _within(array, -MAX_LENGTH, MAX_LENGTH, "must be finite, and within the limit of ±1e12")


def _nonzero_rows(value: Any, width: int | None) -> Array:
    array = _numbers(value, width)
    if len(array) <= _FEW_ROWS and all(map(any, array.tolist())):
        return array
    _refuse(reduce(np.logical_and, (array == 0).T), "must not be zero")  # `all` is slow on rows
    return array


def _scales(value: Any, width: int | None) -> Array:
    array = _numbers(value, width)
    _refuse(abs(array) < MIN_LENGTH, f"a scale must not be zero, or within {MIN_LENGTH:g} of it")
    return array


def _column_major_rows(value: Any) -> Any:
    """Arrays of shape (4, 4), stacked or in a list, as rows of 16."""
    if isinstance(value, list | tuple):
        if np.ndarray in set(map(type, value)):
            return [column_major(row) for row in value]
    elif hasattr(value, "__array__") and (array := np.asarray(value)).shape[1:] == (4, 4):
        return array.transpose(0, 2, 1).reshape(-1, 16)
    return value


def _matrices(value: Any, width: int | None) -> Array:
    array = _numbers(_column_major_rows(value), width)
    if fault := affine_fault(array):
        raise ValueError(f"row {fault[0]}: {fault[1]}")
    return array


def _distances(value: Any, width: int | None) -> Array:
    return _within(_floats(value, width), 0, _LARGEST_FLOAT, "must be finite, and not negative")


def _integers(value: Any, width: int | None, least: int = 0, reason: str = _NO_INTEGER) -> Array:
    array = _as_array(value, width)
    if array.dtype.kind != "i":  # checked first, since the cast would wrap around
        array = _within(array.astype(np.float64), least, MAX_ID, reason)
        _refuse(array != np.floor(array), reason)
        return _normalised(array, _INTEGER)
    return _within(_normalised(array, _INTEGER), least, MAX_ID, reason)


def _groups(value: Any, width: int | None) -> Array:
    return _integers(value, width, -MAX_ID, "must be an integer within ±(2^53 - 1)")


def _one_or_each(item: dict[str, Any], read: Callable[[Any, None], Array]) -> tuple[Any, ...]:
    """The marks of a column for which one number may stand. It is then held as one row."""

    def read_either(value: Any, _: int | None) -> Array:
        return read([value] if isinstance(value, (int, float, np.generic)) else value, None)

    either = {"anyOf": [item, {"type": "array", "items": item, "x-column": True}]}
    return Column(item, None, read_either), WithJsonSchema(either)


class TextIds(list[Any]):
    """A long column of string ids, also as one UTF-8 text in which a zero byte follows each."""

    text: Array
    """With spare bytes after it, so that a whole word can be read anywhere."""
    ends: Array
    _in_use: ClassVar[WeakValueDictionary[tuple[int, str], Any]] = WeakValueDictionary()

    @classmethod
    def of(cls, ids: Sequence[Any]) -> Self | None:
        """None unless all are plainly valid strings.

        A game sends the same ids with every tick, and gets the column that its world still holds.
        So requests share it, and it cannot be changed.
        """
        if not ids or not isinstance(ids[0], str):
            return None
        if (held := cls._in_use.get((len(ids), ids[0]))) == ids:
            return cast("Self", held)
        try:
            text = np.frombuffer(bytearray("\0".join(ids), "utf-8") + bytes(8), np.uint8)
        except (TypeError, UnicodeEncodeError):
            return None
        ends = np.flatnonzero(text[:-7] == 0)
        lengths = np.diff(ends, prepend=-1) - 1
        if len(ends) != len(ids) or not 0 < lengths.min() <= lengths.max() <= MAX_ID_CHARACTERS:
            return None
        column = cls(ids)
        column.text, column.ends = text, ends
        cls._in_use[len(ids), ids[0]] = column
        return column

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (list(self),), vars(self)  # the usual way would `extend` it

    def _refuse_change(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("a request's ids cannot be changed; make a list of them")

    append = extend = insert = remove = pop = clear = sort = reverse = _refuse_change
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse_change


def _ids(value: Any, width: int | None) -> Array | list[int | str]:
    """An array where all are integers, and otherwise a list."""
    if _is_normal(value, width, _INTEGER):
        return _within(value, 0, MAX_ID, _NO_INTEGER)
    if hasattr(value, "__array__") and (array := np.asarray(value)).dtype.kind in "OUT":
        value = array.tolist()
    if not isinstance(value, (list, tuple)) or not value:
        return _integers(value, width)
    if len(value) >= _LONG_COLUMN and (text_ids := TextIds.of(value)):
        return text_ids if len(value) >= _MANY_NAMES else list(value)
    ids, kinds = list(value), set(map(type, value))
    if kinds == {int} and min(ids) >= 0 and max(ids) <= MAX_ID:
        return np.array(ids, _INTEGER)
    if _are_numbers(kinds):
        return _integers(ids, width)
    for row, element in enumerate(ids):
        try:
            ids[row] = check_id(element)
        except ValueError as error:
            raise ValueError(f"row {row}: {error}") from None
    return ids


def _ids_or_nulls(value: Any, width: int | None) -> Array | list[Any]:
    """A missing row is null, or -1 in an array, as in a reply. Either leaves as None."""
    if isinstance(value, dict) or hasattr(value, "__array__"):
        array = unpack(value, width) if isinstance(value, dict) else np.asarray(value)
        if array.dtype.kind == "O" or (array.dtype.kind == "i" and (array == -1).any()):
            value = np.where(array == -1, np.array(None), array).tolist()
    if not isinstance(value, (list, tuple)) or all(row is not None for row in value):
        return _ids(value, width)
    ids = _ids([0 if row is None else row for row in value], width)
    checked = ids if isinstance(ids, list) else ids.tolist()
    return [None if row is None else sound for row, sound in zip(value, checked, strict=True)]


NUMBER = {"type": "number"}
INDEX = {"type": "integer", "minimum": 0}
_BOUNDED = NUMBER | {"minimum": -MAX_LENGTH, "maximum": MAX_LENGTH}
_GROUP = {"type": "integer", "minimum": -MAX_ID, "maximum": MAX_ID}

IdList = Array | list[int | str]
Ids = Annotated[IdList, Column(ID_SCHEMA, None, _ids)]
IdsOrNulls = Annotated[
    Array | list[int | str | None], Column(ID_SCHEMA, None, _ids_or_nulls, nullable=True)
]
Numbers = Annotated[Array, Column(_BOUNDED, None, _numbers)]
Vectors = Annotated[Array, Column(_BOUNDED, 3, _numbers)]
Directions = Annotated[Array, Column(_BOUNDED, 3, _nonzero_rows)]
Rotations = Annotated[Array, Column(_BOUNDED, 4, _nonzero_rows)]
Scales = Annotated[Array, Column(_BOUNDED, 3, _scales)]
Matrices = Annotated[Array, Column(_BOUNDED, 16, _matrices)]
Reaches = Annotated[Array, *_one_or_each(NUMBER | {"minimum": 0}, _distances)]
Instants = Annotated[Array, *_one_or_each(NUMBER | {"minimum": 0}, _distances)]
Groups = Annotated[Array, *_one_or_each(_GROUP, _groups)]
Triangles = Annotated[Array, Column(INDEX, 3, _integers)]
Segments = Annotated[Array, Column(INDEX, 2, _integers)]
