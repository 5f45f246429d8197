"""Keeping two runs from writing to one folder at once."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from dresscut._util.owned import STATE
from dresscut.batch.storage import Folder, LocalFolder, RemoteFolder, write
from dresscut.errors import DresscutError

RENEWAL = 3.0  # seconds between two renewals of a lease
EXPIRY = 30.0  # seconds without one, after which its run counts as dead

_LEASES = f"{STATE}/leases"


@contextmanager
def locked(folder: Folder, note: Callable[[str], None]) -> Iterator[Callable[[], None]]:
    """Inside, no other run writes to the folder. The value raises an error if that has ceased to be true."""
    if isinstance(folder, LocalFolder):
        with folder.claimed():
            yield lambda: None
    else:
        with _Lease(folder, note).held() as confirm:
            yield confirm


class _Lease:
    """A store has no lock that ends with its process, so a run keeps rewriting an object to show that it lives.

    Leases are numbered and the highest one counts. Taking over is then the creation of the next, which the store
    grants to only one of several runs. No two machines' clocks are compared.
    """

    def __init__(self, folder: RemoteFolder, note: Callable[[str], None]) -> None:
        self._folder, self._note, self._token = folder, note, os.urandom(16).hex().encode()
        self._busy = f"another run is writing to {folder.place}"
        self._number, self._renewed, self._lost = 0, 0.0, False
        self._renewing, self._done = threading.Lock(), threading.Event()

    @contextmanager
    def held(self) -> Iterator[Callable[[], None]]:
        dead = self._wait()
        self._number, self._renewed = max(dead, default=0) + 1, time.time()
        if not self._folder.create_new(self._name(), self._token):
            raise DresscutError(self._busy)
        keeper = threading.Thread(target=self._keep, daemon=True)
        keeper.start()
        try:
            for number in dead:
                self._folder.delete(f"{_LEASES}/{number}")
            yield self._confirm
        finally:
            self._done.set()
            keeper.join()
            with suppress(OSError):  # then it expires
                if self._is_mine():
                    self._folder.delete(self._name())

    def _wait(self) -> dict[int, str]:
        """The leases of dead runs, once none is alive."""
        first = leases = self._leases()
        deadline = time.monotonic() + EXPIRY
        if first:
            self._note(f"{self._folder.place} is locked; waiting up to {EXPIRY:g} s to see whether that run is alive")
        while leases and time.monotonic() < deadline:
            time.sleep(RENEWAL / 3)
            if (leases := self._leases()) and leases != first:
                raise DresscutError(self._busy)
        return leases

    def _keep(self) -> None:
        while not self._done.wait(RENEWAL):
            with suppress(OSError):  # the next try may get through
                self._renew()

    def _renew(self) -> None:
        with self._renewing:
            began = time.time()
            self._lost = self._lost or not self._is_mine()
            if not self._lost:
                write(self._folder, self._name(), self._token + f" {began}".encode())
                self._renewed = began

    def _confirm(self) -> None:
        if time.time() - self._renewed > EXPIRY / 2:  # the machine has slept, or the store is out of reach
            self._renew()
        if self._lost:
            raise DresscutError(f"another run has taken over {self._folder.place}")

    def _is_mine(self) -> bool:
        highest = max(self._leases(), default=0)
        return highest == self._number and (self._folder.read(self._name()) or b"").startswith(self._token)

    def _leases(self) -> dict[int, str]:
        names = {name.rpartition("/")[2]: stamp for name, (_, stamp) in self._folder.stamps(_LEASES).items()}
        return {int(name): stamp for name, stamp in names.items() if name.isdecimal()}

    def _name(self) -> str:
        return f"{_LEASES}/{self._number}"
