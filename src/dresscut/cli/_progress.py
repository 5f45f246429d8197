"""How a batch reports on standard error."""

import sys
import time
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from dresscut.batch import Watcher
from dresscut.cli._terminal import say

_SECONDS_BETWEEN_LINES = 15


class Reporter(Watcher):
    """A line for each failure, under a bar on a terminal, or between occasional lines of progress in a log."""

    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet
        self._bar: Any = None
        self._notes: Sequence[str] = ()
        self._count = self._done = 0
        self._started = self._said = time.monotonic()

    def start(self, count: int, notes: Sequence[str]) -> None:
        self._count, self._notes, self._started = count, notes, time.monotonic()
        if count > 1 and not self._quiet and sys.stderr.isatty():
            from rich import console, progress

            columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn(), "left"
            self._bar = progress.Progress(
                *columns, console=console.Console(stderr=True, soft_wrap=True), transient=True
            )
            self._task = self._bar.add_task("", total=count)
            self._bar.start()

    def advance(self, record: dict[str, Any] | None) -> None:
        self._done += 1
        if record and record["status"] == "failed":
            say(f"dresscut: {record['error']}")
        if self._bar:
            self._bar.advance(self._task)
        elif (
            not self._quiet
            and self._done < self._count
            and (now := time.monotonic()) - self._said > _SECONDS_BETWEEN_LINES
        ):
            left = timedelta(seconds=round((now - self._started) / self._done * (self._count - self._done)))
            say(f"{self._done}/{self._count} photos, {left} left")
            self._said = now

    def note(self, text: str) -> None:
        say(f"dresscut: {text}")

    def close(self) -> None:
        """Take the bar away, and give the notes where they will be seen."""
        if self._bar:
            self._bar.stop()
        for note in self._notes:
            say(note)
