"""How much a request or a world may hold."""

from dataclasses import dataclass, fields

from hitgrid.errors import FieldError, LimitError

# Products of several lengths must neither overflow nor vanish in a double.
MAX_LENGTH = 1e12
MIN_LENGTH = 1e-24

MAX_ID = 2**53 - 1  # the last integer that a JavaScript client can hold
MAX_ID_CHARACTERS = 256
MAX_DATA_BYTES = 4096
MAX_DATA_DEPTH = 64


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The bounds on one world. A server reads each from `HITGRID_` plus its name in capitals."""

    max_objects: int = 5_000_000
    max_triangles: int = 10_000_000
    max_rays: int = 1_000_000
    max_pairs: int = 10_000_000
    max_history: int = 1024
    max_history_bytes: int = 1 << 30
    max_coordinate: float = MAX_LENGTH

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


NO_LIMITS = Limits(**{field.name: MAX_ID for field in fields(Limits)})
