"""Where the time of ticks goes, summed over all the worlds of this process."""

import threading

_PHASES = "update", "index", "continuous", "pairs", "reply"
_seconds, _lock = [0.0] * len(_PHASES), threading.Lock()


def add_tick(*ends: float) -> None:
    """Count a tick by when it started, and when each phase ended."""
    with _lock:
        for phase in range(len(_PHASES)):
            _seconds[phase] += ends[phase + 1] - ends[phase]


def tick_phase_seconds() -> dict[str, float]:
    """The totals.

    `index` brings the grids up to date. `pairs` is the rest of the broad phase, the narrow phase
    and the sorting, which take turns batch by batch. `reply` finds changes and contacts.
    """
    return dict(zip(_PHASES, _seconds, strict=True))
