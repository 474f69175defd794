"""Several calls in one request, and their results."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from types import GenericAlias
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self

from pydantic import Field, PlainValidator, TypeAdapter, field_validator

from hitgrid.errors import ConflictError, FieldError, HitgridError, InvalidInputError
from hitgrid.limits import Limits
from hitgrid.schema.fields import RequestModel
from hitgrid.schema.planning import Check
from hitgrid.schema.requests import Many, Select

if TYPE_CHECKING:
    from hitgrid.schema.operations import Operation

MAX_CALLS = 1024

BATCHABLE: dict[str, "Operation[Any]"] = {}
"""The operations that a call may name. The table of operations, which has `batch`, fills it."""


class Call(NamedTuple):
    """One operation of a batch. It holds the name, so that it can come from another process."""

    name: str
    request: RequestModel

    @property
    def operation(self) -> "Operation[Any]":
        """The one that it names."""
        return BATCHABLE[self.name]

    @property
    def rays(self) -> int:
        """Its rays, or the rows or the sets that count as such."""
        if isinstance(self.request, Check):
            return self.request.sets
        return self.request.rows if isinstance(self.request, Many) else 0

    def path(self, index: int) -> str:
        """How an error names it, at this place in its batch."""
        return f"calls[{index}].{self.name}"

    def blame(self, error: HitgridError) -> None:
        """Have the error of a batch's write name the call, unless the fault is the server's."""
        if not isinstance(error, InvalidInputError | ConflictError):
            return
        path, faults = self.path(0), error.errors
        names_field = faults and error.detail.startswith(f"{faults[0].field}: ")
        error.detail = f"{path}{'.' if names_field else ': '}{error.detail}"
        error.errors = [FieldError(f"{path}.{field}", message) for field, message in faults]
        error.args = (error.detail,)


def _read_call(value: Any) -> Call:
    if not (isinstance(value, dict) and len(value) == 1):
        raise ValueError('a call is an object with one field, such as {"raycast": {...}}')
    [name] = value
    if name not in BATCHABLE:
        raise ValueError(f"a batch takes only {', '.join(BATCHABLE)}; not {name!r:.64}")
    return Call(name, _validator(name)(value)[name])


@cache
def _validator(name: str) -> Callable[[Any], dict[str, RequestModel]]:
    """Of the whole call, so that a fault's path has the operation's name in it."""
    whole: Any = GenericAlias(dict, (str, BATCHABLE[name].request))
    return TypeAdapter(whole).validator.validate_python


class Batch(RequestModel):
    """Queries, perhaps after an update or a tick. No other write comes between them."""

    calls: Annotated[list[Annotated[Call, PlainValidator(_read_call)]], Field(fail_fast=True)]
    """Each names one operation, and holds its request. Only the first may be a write."""

    @field_validator("calls", mode="before")
    @classmethod
    def _within_limit(cls, calls: Any) -> Any:
        if isinstance(calls, list | tuple) and len(calls) > MAX_CALLS:
            raise ValueError(f"{len(calls):,} calls are past the limit of {MAX_CALLS:,}")
        return calls

    @property
    def write(self) -> Call | None:
        """The first call, if it changes the world."""
        return self.calls[0] if self.calls and self.calls[0].operation.writes else None

    def checked(self, limits: Limits) -> Self:
        """Refuse calls that are each well formed, but cannot stand together."""
        rays = pixels = 0
        for index, call in enumerate(self.calls):
            if index and call.operation.writes:
                raise InvalidInputError.at(call.path(index), "only the first call may be a write")
            if vars(call.request).get("notify"):
                message = "a pick in a batch cannot notify; send it alone"
                raise InvalidInputError.at(f"{call.path(index)}.notify", message)
            if (rays := rays + call.rays) > limits.max_rays:
                subject = f"the batch's {rays:,} rays and rows so far are"
                raise limits.exceeded("max_rays", call.path(index), subject)
            pixels += call.request.pixels if isinstance(call.request, Select) else 0
            if pixels > limits.max_pixels:
                subject = f"the batch's {pixels:,} pixels so far are"
                raise limits.exceeded("max_pixels", call.path(index), subject)
        return self


@dataclass(slots=True, eq=False)
class Batched:
    """A result for each call: its own reply, or the error of a query that failed."""

    results: list[Any]
