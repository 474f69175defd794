"""The base of all requests, and the single values that they are made of."""

import math
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Self

import numpy as np
import orjson
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    WithJsonSchema,
)

from hitgrid.errors import FieldError, InvalidInputError
from hitgrid.limits import (
    MAX_DATA_BYTES,
    MAX_DATA_DEPTH,
    MAX_ID,
    MAX_ID_CHARACTERS,
    MAX_IGNORED,
    MAX_LENGTH,
    MIN_LENGTH,
)

ALL_LAYERS = 2**32 - 1
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,127}$"
_ERRORS_SHOWN = 5
_ALREADY_PLAIN = frozenset({bool, int})
_UNION_TAGS = {"sphere", "box", "capsule", "cylinder", "hull", "mesh", "look-at", "matrices"}
# Where pydantic speaks of Python's types and its own workings. Its context fills the braces.
_MESSAGES = {
    "extra_forbidden": "unknown field",
    "tuple_type": "must be a list of numbers",
    "too_short": "must have {min_length} numbers, not {actual_length}",
    "too_long": "must have {max_length} numbers, not {actual_length}",
    "model_type": "must be an object of named fields",
    "model_attributes_type": "must be an object of named fields",
    "union_tag_not_found": "needs a {discriminator}",
    "union_tag_invalid": "{discriminator} must be one of {expected_tags}",
}


class RequestModel(BaseModel):
    """Part of a request. A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    @classmethod
    def parse(cls, fields: Any) -> Self:
        """Validate `fields`, or raise an error that names the first few faults."""
        try:
            parsed: Self = cls.__pydantic_validator__.validate_python(fields)
        except ValidationError as error:
            raise refusal(error) from None
        return parsed


def refusal(error: ValidationError) -> InvalidInputError:
    """Pydantic's error as hitgrid's."""
    found = error.errors(include_url=False, include_input=False)[:_ERRORS_SHOWN]
    # A list's length counts only its sound items, so it says nothing beside a faulty one.
    parents = {fault["loc"][:-1] for fault in found if fault["loc"]}
    faults = [_describe(fault) for fault in found if fault["loc"] not in parents]
    detail = "; ".join(f"{field}: {message}" for field, message in faults)
    return InvalidInputError(detail, faults)


def _describe(fault: Mapping[str, Any]) -> FieldError:
    path, parent = "", None
    for step in fault["loc"]:
        if isinstance(step, int):
            path += f"[{step}]"
        elif not (parent in ("shape", "camera") and step in _UNION_TAGS):
            path += f".{step[:64]}"
        parent = step
    message = fault["msg"].removeprefix("Value error, ")[:300]
    if fault["type"] in _MESSAGES:
        message = _MESSAGES[fault["type"]].format_map(fault.get("ctx", {}))
    elif fault["type"] == "missing" and isinstance(parent, int):
        message = "is missing: the list has too few numbers"
    elif fault["type"] in ("less_than_equal", "greater_than_equal"):
        [bound] = fault["ctx"].values()
        side = "most" if fault["type"] == "less_than_equal" else "least"
        message = f"must be at {side} {str(bound).removesuffix('.0')}, which is the limit"
    return FieldError(_encodable(path.removeprefix(".") or "body"), _encodable(message))


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _plain(value: Any) -> Any:
    """A numpy scalar as Python's own, and 3.0 as 3: JSON does not tell those apart."""
    if type(value) in _ALREADY_PLAIN:
        return value
    if isinstance(value, np.generic):
        value = value.item()
    return int(value) if isinstance(value, float) and value.is_integer() else value


class UrlId(str):
    """An id from a URL's query, where digits name the integer id if the world has it."""

    __slots__ = ()


def check_id(value: Any) -> int | str:
    """The id as a plain `int` or `str`."""
    if type(value) is not int:
        value = _plain(value)
    if type(value) is int and 0 <= value <= MAX_ID:
        return value
    if isinstance(value, str) and 0 < len(value) <= MAX_ID_CHARACTERS:
        if not value.isascii() and _encodable(value) != value:
            raise ValueError("an id must be valid Unicode, with no lone surrogate")
        return value
    raise ValueError(
        "an id is an integer from 0 to 2^53 - 1, "
        f"or a string of 1 to {MAX_ID_CHARACTERS} characters"
    )


def _check_ignored(ids: Any) -> list[Any]:
    """Counted before any is read."""
    if isinstance(ids, np.ndarray):
        ids = ids.tolist()
    if not isinstance(ids, Collection) or isinstance(ids, str | bytes | bytearray | Mapping):
        raise ValueError("must be a list of ids")
    if len(ids) > MAX_IGNORED:
        raise ValueError(f"has {len(ids):,} ids; the limit is {MAX_IGNORED}")
    return list(ids)


def _check_json(value: Any) -> Any:
    """A private copy of `value`, which must come back from JSON as it went in."""
    if value is None:
        return None
    try:
        text = orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)
    except TypeError as error:
        raise ValueError(f"must be JSON ({error})") from None
    if len(text) > MAX_DATA_BYTES:
        raise ValueError(f"takes {len(text):,} bytes as JSON; the limit is {MAX_DATA_BYTES:,}")
    _check_members(value, MAX_DATA_DEPTH)
    return orjson.loads(text)


def fits_as_data(value: Any) -> bool:
    """Whether an object's `data` may be this."""
    try:
        _check_json(value)
    except ValueError:
        return False
    return True


def _check_members(value: Any, depth_left: int) -> None:
    if isinstance(value, float | np.floating | np.ndarray) and not np.isfinite(value).all():
        raise ValueError("must be JSON, which has no NaN or infinity")
    if isinstance(value, dict | list | tuple):
        if not depth_left:
            raise ValueError(f"is nested past the limit of {MAX_DATA_DEPTH} levels")
        for member in value.values() if isinstance(value, dict) else value:
            _check_members(member, depth_left - 1)


def _check_rotation(quaternion: tuple[float, ...]) -> tuple[float, ...]:
    if math.hypot(*quaternion) < MIN_LENGTH:
        raise ValueError("a quaternion must not be zero; no rotation is [0, 0, 0, 1]")
    return quaternion


def _check_scale(scale: tuple[float, ...]) -> tuple[float, ...]:
    if min(map(abs, scale)) < MIN_LENGTH:
        raise ValueError(f"a scale must not be zero, or within {MIN_LENGTH:g} of it")
    return scale


def affine_fault(matrices: np.ndarray) -> tuple[int, str] | None:
    """The first of these rows of 16 that is no invertible affine matrix, and why."""
    columns = matrices.reshape(-1, 4, 4)
    # An engine that inverts in single precision leaves a little noise in the last row.
    projective = (abs(columns[:, :, 3] - (0, 0, 0, 1)) > 1e-5).any(axis=1)
    if projective.any():
        row = int(projective.argmax())
        if not columns[row, 3, :3].any():
            return row, "looks transposed: the translation belongs in elements 12, 13 and 14"
        return row, "must be affine: elements 3, 7 and 11 are 0, and element 15 is 1"
    basis = columns[:, :3, :3]
    lengths = np.linalg.norm(basis, axis=2)
    flat = abs(np.linalg.det(basis)) <= 1e-14 * lengths.prod(axis=1)
    flat |= (lengths < MIN_LENGTH).any(axis=1)
    return (int(flat.argmax()), "must be invertible") if flat.any() else None


def _check_affine(matrix: tuple[float, ...]) -> tuple[float, ...]:
    a, b, c, p, d, e, f, q, g, h, i, r, _, _, _, s = matrix
    volume = abs(a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g))
    x, y, z = math.hypot(a, b, c), math.hypot(d, e, f), math.hypot(g, h, i)
    plainly_sound = not (p or q or r) and s == 1.0 and min(x, y, z) >= MIN_LENGTH
    # Every pick by matrices comes through here, so the usual case stays clear of numpy.
    if plainly_sound and volume > 1e-9 * (x * y * z):
        return matrix
    if fault := affine_fault(np.array(matrix)):
        raise ValueError(fault[1])
    return matrix


def column_major(matrix: Any) -> Any:
    """An array of shape (4, 4) is indexed by row and then column, as is usual in numpy."""
    if isinstance(matrix, np.ndarray) and matrix.shape == (4, 4):
        return np.asarray(matrix).ravel("F").tolist()
    return matrix


def at_most(limit: int) -> Any:
    """Narrows a count. After a validator, pydantic leaves the schema's `maximum` as it was."""

    def describe(schema: dict[str, Any]) -> None:
        schema["maximum"] = schema.pop("le", limit)

    return Field(le=limit, json_schema_extra=describe)


Number = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-MAX_LENGTH, le=MAX_LENGTH)]
Distance = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=0, le=MAX_LENGTH)]
Length = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=MIN_LENGTH, le=MAX_LENGTH)]
Flag = Annotated[bool, Field(strict=True), BeforeValidator(_plain)]
Count = Annotated[int, Field(strict=True, ge=0, le=MAX_ID), BeforeValidator(_plain)]
PositiveCount = Annotated[int, Field(strict=True, ge=1, le=MAX_ID), BeforeValidator(_plain)]
Bits = Annotated[int, Field(strict=True, ge=0, le=ALL_LAYERS), BeforeValidator(_plain)]
Group = Annotated[int, Field(strict=True, ge=-MAX_ID, le=MAX_ID), BeforeValidator(_plain)]
Instant = Annotated[
    float, Field(strict=True, allow_inf_nan=False, ge=0, le=MAX_ID), BeforeValidator(_plain)
]
"""A tick's number, or a fraction of the way from one to the next."""
Name = Annotated[str, Field(strict=True, pattern=NAME_PATTERN)]
Json = Annotated[Any, AfterValidator(_check_json)]

ID_SCHEMA = {
    "anyOf": [
        {"type": "integer", "minimum": 0, "maximum": MAX_ID},
        {"type": "string", "minLength": 1, "maxLength": MAX_ID_CHARACTERS},
    ]
}
Id = Annotated[int | str, PlainValidator(check_id), WithJsonSchema(ID_SCHEMA)]
Ignored = Annotated[
    list[Id], Field(max_length=MAX_IGNORED, fail_fast=True), BeforeValidator(_check_ignored)
]

Vector = tuple[Number, Number, Number]
Rotation = Annotated[tuple[Number, Number, Number, Number], AfterValidator(_check_rotation)]
Scale = Annotated[Vector, AfterValidator(_check_scale)]
Matrix = Annotated[
    tuple[Number, ...],
    Field(min_length=16, max_length=16, fail_fast=True),
    BeforeValidator(column_major),
]
Affine = Annotated[Matrix, AfterValidator(_check_affine)]
