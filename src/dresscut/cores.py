"""How much of the machine this process may use, and how its photos share that."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def usable_cores() -> int:
    """The cores that this process may run on, or its container's CPU quota if that is less."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
    except (OSError, ValueError):  # no control group, or a quota of "max"
        return cores
    return min(cores, math.ceil(quota / period))


class Share:
    """Gives a lone photo every core, and photos side by side one each. `limit`, if it is set, overrides that."""

    def __init__(self) -> None:
        self.limit: int | None = None
        self._busy: set[int] = set()

    @contextmanager
    def task(self) -> Iterator[None]:
        """Count this thread as busy with a photo, or a part of one. It may be counted already."""
        added = {threading.get_ident()} - self._busy
        self._busy.update(added)
        try:
            yield
        finally:
            self._busy.difference_update(added)

    def threads(self) -> int:
        """How many threads one of them should use now."""
        cores = usable_cores()
        return self.limit or (cores if 2 * len(self._busy) <= cores else 1)


SHARE = Share()
