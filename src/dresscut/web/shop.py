"""The service's catalogue. One that an earlier release made is rebuilt in the background, while the service cuts."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator

from fastapi import HTTPException

from dresscut._util.cores import SHARE
from dresscut.catalog import Catalog
from dresscut.web.settings import Settings

_log = logging.getLogger("uvicorn.error")


class Shop:
    """Opens the catalogue that the settings name, if any. One that can never be used stops the start."""

    def __init__(self, settings: Settings) -> None:
        path = settings.catalog
        self._catalog = None if path is None else Catalog(path, settings.model, create=False, upgrade=False)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._rebuild, args=[self._catalog], daemon=True)
        if self._catalog is not None and self._catalog.outdated():
            _log.warning("%s was made by another release; suggestions start once it is rebuilt", path)
            self._thread.start()
        elif self._catalog is not None:
            self._catalog.load()

    @property
    def present(self) -> bool:
        """Whether there is a catalogue, ready or not."""
        return self._catalog is not None

    @property
    def rebuilding(self) -> int | None:
        """The percentage that is done while the catalogue is being rebuilt."""
        if self._catalog is None or not self._thread.is_alive():
            return None
        done, total = self._catalog.progress or (0, 0)
        return 100 * done // max(1, total)

    def catalog(self) -> Catalog:
        """The catalogue, or the error that a client gets in its place."""
        if self._catalog is None:
            raise HTTPException(404, "this service has no catalogue; start it with --catalog")
        if (done := self.rebuilding) is not None:
            raise HTTPException(503, f"the catalogue is being rebuilt: {done}% done", {"Retry-After": "10"})
        return self._catalog

    def stop(self) -> None:
        """End a rebuild after its present photo. The next start goes on from there."""
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()

    def _rebuild(self, catalog: Catalog) -> None:
        def until_stopped(work: Callable, photos: Iterable) -> Iterator:
            for photo in photos:
                if self._stopping.is_set():
                    raise InterruptedError
                yield work(photo)

        try:
            with SHARE.task():
                for id in catalog.rebuild(until_stopped):
                    _log.warning("%r: this model finds no garment in one of its photos", id)
            catalog.load()
            _log.warning("%s is rebuilt", catalog.store.path)
        except InterruptedError:
            pass
        except Exception as error:  # nothing above this thread would report it
            _log.error("the catalogue could not be rebuilt: %s", error)
