"""How much a request or a world may hold."""

from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from hitgrid.errors import FieldError, InvalidInputError, LimitError

# Products of several lengths must neither overflow nor vanish in a double.
MAX_LENGTH = 1e12
MIN_LENGTH = 1e-24

MAX_ID = 2**53 - 1  # the last integer that a JavaScript client can hold
MAX_ID_CHARACTERS = 256
MAX_DATA_BYTES = 4096
MAX_DATA_DEPTH = 64
MAX_DEPTH = 64  # the ancestors of one object
MAX_IGNORED = 256  # the ids in one object's `ignore`

# Beyond these, indices overflow and tests are no longer exact.
_CEILINGS: dict[str, Any] = {"max_objects": 50_000_000, "max_coordinate": MAX_LENGTH}


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The bounds on one world. A server reads each from `HITGRID_` plus its name in capitals."""

    max_objects: int = 5_000_000
    max_triangles: int = 10_000_000
    max_rays: int = 1_000_000
    max_pixels: int = 16_000_000
    max_pairs: int = 10_000_000
    max_history: int = 1024
    max_history_bytes: int = 1 << 30
    max_coordinate: float = MAX_LENGTH

    def __post_init__(self) -> None:
        for limit in fields(self):
            value, most = getattr(self, limit.name), _CEILINGS.get(limit.name, MAX_ID)
            kind, noun = (Integral, "an integer") if limit.type is int else (Real, "a number")
            is_number = isinstance(value, kind) and not isinstance(value, bool)
            if not (is_number and 0 < value <= most):
                raise InvalidInputError.at(limit.name, f"must be {noun} above 0, up to {most:,.0f}")

    def check(self, limit: str, amount: float, field: str) -> None:
        """Refuse an `amount` that is past the named limit."""
        if amount > getattr(self, limit):
            raise self.exceeded(limit, field, f"{amount:,.15g} is")

    def exceeded(self, limit: str, field: str, subject: str) -> LimitError:
        """The error which says that `subject` past the named limit, and how to raise it."""
        message = (
            f"{subject} past the limit of {getattr(self, limit):,.15g} "
            f"({limit}, set by HITGRID_{limit.upper()})"
        )
        return LimitError(f"{field}: {message}", [FieldError(field, message)])


NO_LIMITS = Limits(**{field.name: MAX_ID for field in fields(Limits)} | _CEILINGS)
