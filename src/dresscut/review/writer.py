"""Writing a folder's files in the background, so that no verdict waits for them."""

import threading
import time

from dresscut.batch.storage import Busy
from dresscut.errors import DresscutError
from dresscut.review.folder import ReviewFolder

_PAUSE = 1.0  # seconds between two tries while a run holds the folder
_QUICK = 0.5  # seconds; shared files that take no longer follow every decision
_REST, _LONGEST_REST = 10, 120.0  # otherwise they wait so many times as long as they took, and at most these seconds


class Writer:
    """A photo's own files follow its decision at once. One writing of the shared files serves all made until then.

    `notes` are the remarks of the last such writing, and of what has been written since.
    """

    def __init__(self, folder: ReviewFolder) -> None:
        self.notes: list[str] = []
        self._folder, self._change = folder, threading.Condition()
        self._thread: threading.Thread | None = None
        self._wanted = self._owing = self._closing = False  # owing: the shared files lag behind
        self._rested = 0.0

    @property
    def active(self) -> bool:
        """Whether it is writing, or waiting for its turn to."""
        return self._thread is not None

    def wake(self) -> None:
        """Have the files written soon."""
        with self._change:
            self._wanted = True
            self._change.notify()
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="dresscut-writer", daemon=True)
                self._thread.start()

    def close(self) -> None:
        """Finish, unless a run holds the folder and will do that."""
        with self._change:
            self._closing, thread = True, self._thread
            self._change.notify()
        if thread:
            thread.join()

    def _work(self) -> None:
        early: list[str] = []
        while self._take():
            try:
                self.notes = early = [*dict.fromkeys([*early, *self._folder.write(shared=False)])]
                self._owing = not self._closing and time.monotonic() < self._rested
                if not self._owing:
                    self.notes, early = [*dict.fromkeys([*early, *self._write_shared()])], []
            except Busy:
                self.notes = ["dresscut cut is running here; decisions are stored, and reach the files when it ends"]
                with self._change:
                    self._owing, self._wanted = False, not self._change.wait_for(lambda: self._closing, _PAUSE)
            except Exception as error:  # the decisions are stored, and the next one tries again
                cause = error if isinstance(error, DresscutError | OSError) else repr(error)
                self.notes, self._owing = [f"decisions are stored, but the files could not be written: {cause}"], False

    def _write_shared(self) -> list[str]:
        began = time.monotonic()
        notes = self._folder.write()
        if (took := time.monotonic() - began) > _QUICK:
            self._rested = time.monotonic() + min(_REST * took, _LONGEST_REST)
        return notes

    def _take(self) -> bool:
        with self._change:
            if self._owing:
                self._change.wait_for(lambda: self._wanted or self._closing, self._rested - time.monotonic())
            wanted, self._wanted = self._wanted or self._owing, False
            self._thread = self._thread if wanted else None
            return wanted
