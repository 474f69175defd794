"""How much one host takes on."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Capacity:
    """The bounds on all worlds together. A server reads each as it does one of the `Limits`."""

    max_worlds: int = 10_000
    max_total_bytes: int = 8 << 30
    max_queued: int = 4096
    max_queued_per_world: int = 1024
