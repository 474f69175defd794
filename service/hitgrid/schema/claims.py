"""What a token says of its holder."""

from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field

from hitgrid.schema.fields import ALL_LAYERS, Bits, Name, RequestModel
from hitgrid.schema.operations import PICK, QUERIES

ALGORITHM = "HS256"
NOTIFY = "notify"
OPENABLE = (*QUERIES, NOTIFY)


def _openable(name: str) -> str:
    if name not in OPENABLE:
        raise ValueError(f"must be one of {', '.join(OPENABLE)}")
    return name


class Claims(RequestModel):
    """A token's own claims. Any others, which libraries add unasked, are passed over."""

    model_config = ConfigDict(extra="ignore")

    exp: Annotated[float, Field(strict=True, allow_inf_nan=False)]
    """When it expires, in seconds since 1970."""
    world: Name
    ops: list[Annotated[str, AfterValidator(_openable)]] = Field(default=[PICK.name])
    mask: Bits = ALL_LAYERS
    """It sees only objects whose `layer` meets this."""
    sub: Annotated[str, Field(strict=True, max_length=256)] | None = None
    """The `subject` of the pick events that it causes."""
