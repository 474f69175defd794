"""How many cores this process can really keep busy."""

import os
from contextlib import suppress
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
# A container's own quota and its period, under version 2 of Linux's control groups, and version 1.
_QUOTA_FILES = ("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")


def usable_cores() -> int:
    """Those that it may run on, or fewer if a container's quota would pause it for using them."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for names in _QUOTA_FILES:
        with suppress(OSError):
            quota, period = " ".join((_CGROUP / name).read_text("ascii") for name in names).split()
            if quota.isdecimal():  # else it is "max" or -1
                cores = min(cores or 1, int(quota) // int(period))
    return cores or 1
