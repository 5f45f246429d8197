"""How much of the machine this process may use, and how its photos share that."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from dresscut._util.held import Held

# The files that give a quota and its period, in version 2 and version 1 of control groups.
_CGROUP = Path("/sys/fs/cgroup")
_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


def usable_cores() -> int:
    """The cores that this process may run on, or its container's CPU quota if that is less."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # no such control group, or a quota of "max"
            quota, period = (int(word) for name in names for word in (_CGROUP / name).read_text().split())
            return min(cores, math.ceil(quota / period)) if quota > 0 else cores
    return cores


@cache
def _blas() -> Any:
    import numpy  # noqa: F401  (a controller knows only the libraries that are loaded)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


# After each product, OpenBLAS's threads spin on cores that other processes need, and only a variable that is set before
# NumPy loads can stop them. A photo's products are too small to be worth that.
_ONE_BLAS_THREAD = Held(lambda: _blas().limit(limits=1))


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
            with _ONE_BLAS_THREAD:
                yield
        finally:
            self._busy.difference_update(added)

    def threads(self) -> int:
        """How many threads one of them should use now."""
        cores = usable_cores()
        return self.limit or (cores if 2 * len(self._busy) <= cores else 1)


SHARE = Share()
