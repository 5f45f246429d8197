"""How much of the machine this process may use."""

import math
import os
from pathlib import Path


def usable_cores() -> int:
    """The cores that this process may run on, or its container's CPU quota if that is less."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
    except (OSError, ValueError):  # no control group, or a quota of "max"
        return cores
    return min(cores, math.ceil(quota / period))
