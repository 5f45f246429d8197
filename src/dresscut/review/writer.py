"""Writing a folder's files in the background, so that no verdict waits for them."""

import threading

from dresscut.batch.storage import Busy
from dresscut.errors import DresscutError
from dresscut.review.folder import ReviewFolder

_PAUSE = 1.0  # seconds between two tries while a run holds the folder


class Writer:
    """One `write` at a time serves all decisions made until then. `notes` are the last one's remarks."""

    def __init__(self, folder: ReviewFolder) -> None:
        self.notes: list[str] = []
        self._folder, self._lock, self._closing = folder, threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None
        self._wanted = False

    @property
    def active(self) -> bool:
        """Whether it is writing, or waiting for its turn to."""
        return self._thread is not None

    def wake(self) -> None:
        """Have the files written soon."""
        with self._lock:
            self._wanted = True
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="dresscut-writer", daemon=True)
                self._thread.start()

    def close(self) -> None:
        """Finish, unless a run holds the folder and will do that."""
        self._closing.set()
        if thread := self._thread:
            thread.join()

    def _work(self) -> None:
        while self._take():
            try:
                self.notes = self._folder.write()
            except Busy:
                self.notes = ["dresscut cut is running here; decisions are stored, and reach the files when it ends"]
                if not self._closing.wait(_PAUSE):
                    self._wanted = True
            except Exception as error:  # the decisions are stored, and the next one tries again
                cause = error if isinstance(error, DresscutError | OSError) else repr(error)
                self.notes = [f"decisions are stored, but the files could not be written: {cause}"]

    def _take(self) -> bool:
        with self._lock:
            wanted, self._wanted = self._wanted, False
            self._thread = self._thread if wanted else None
            return wanted
