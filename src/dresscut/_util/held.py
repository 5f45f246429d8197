"""Changing a library's global setting for the length of our calls only."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Any


class Held:
    """One context for all threads: the first to come enters what `make` gives, and the last to go leaves it."""

    def __init__(self, make: Callable[[], AbstractContextManager]) -> None:
        self._make, self._stack = make, ExitStack()
        self._lock, self._users, self._value = threading.Lock(), 0, None

    def __enter__(self) -> Any:
        with self._lock:
            if not self._users:
                self._value = self._stack.enter_context(self._make())
            self._users += 1
            return self._value

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._stack.close()
