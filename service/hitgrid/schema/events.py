"""What a world announces: on its event stream, and to the library's callbacks."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from hitgrid.schema.replies import OPTIONAL, PairColumn, Picked


@dataclass(slots=True)
class UpdateEvent:
    """Any write but a tick."""

    type: ClassVar[str] = "update"
    version: int


@dataclass(slots=True, eq=False)
class TickEvent:
    """A tick, by how its pairs differ from the last one's."""

    type: ClassVar[str] = "tick"
    tick: int
    version: int
    began: PairColumn
    ended: PairColumn


@dataclass(slots=True, kw_only=True)
class PickEvent(Picked):
    """A pick that hit and asked to `notify`, with its caller's `tag`."""

    type: ClassVar[str] = "pick"
    tag: Any
    subject: str | None = field(default=None, metadata=OPTIONAL)
    """The `sub` of the token that it was made with."""


@dataclass(slots=True)
class GapEvent:
    """Events were missed. Whatever a reader has built up from them is out of date."""

    type: ClassVar[str] = "gap"


Event = UpdateEvent | TickEvent | PickEvent | GapEvent
EVENT_TYPES: dict[str, type[Event]] = {
    kind.type: kind for kind in (UpdateEvent, TickEvent, PickEvent, GapEvent)
}

START_HEADER = "Hitgrid-Start-Id"
"""The header of a new stream that gives the id to resume from, should it break before any event."""
