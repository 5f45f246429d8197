"""Describing a catalogue's stored pictures again, with another model."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator

from dresscut.catalog.describer import Describer
from dresscut.catalog.store import Store, StoreError
from dresscut.parallel import Run
from dresscut.photo import UnreadablePhoto

_SECONDS_BETWEEN_LINES = 15

# Python prints warnings on standard error unless the program has set up logging of its own.
_log = logging.getLogger("dresscut")


class Rebuild:
    """Each photo is stored as it is done, so it may be stopped at any time. Other threads may read `progress`."""

    def __init__(self, store: Store, describer: Describer) -> None:
        self._store, self._describer = store, describer
        self.progress: tuple[int, int] | None = None

    def check_classes(self) -> None:
        """Raise an error if products have a taught class that the model lacks."""
        if lacking := [kind for kind in self._store.kinds() if kind not in self._describer.garment_classes]:
            raise StoreError(
                f"{self._store.path} has products of the taught class {', '.join(map(repr, lacking))}; "
                "to rebuild it, give that class's file with --model"
            )

    def __call__(self, run: Run = map) -> list[str]:
        """Rebuild, and return the ids of the products in one of whose pictures the model found nothing."""
        store, descriptor = self._store, self._describer.descriptor
        self.check_classes()
        store.migrate()

        def redo(photo: int) -> str | None:
            if (stored := store.picture(photo)) is None:
                return None
            product, picture = stored
            try:
                description = self._describer.again(picture, product.kind)
            except UnreadablePhoto:
                description = None
            if description is None:
                return product.id
            store.put_description(photo, descriptor, description)
            return None

        missed, done, done_until = set(), 0, 0
        try:
            while not store.switch(descriptor, done_until):  # photos may arrive meanwhile
                photos = store.lacking(descriptor, done_until)
                self.progress = done, (total := done + len(photos))
                for id in run(redo, photos):
                    missed.add(id)
                    self.progress = (done := done + 1), total
                done_until = max(photos, default=done_until)
        finally:
            self.progress = None
        return sorted(id for id in missed if id is not None)

    def with_messages(self, run: Run = map) -> None:
        """Rebuild without having been asked to, so say why, and how far it has come."""

        def reporting(work: Callable, photos: Iterable) -> Iterator:
            said = time.monotonic()
            for outcome in run(work, photos):
                yield outcome
                if self.progress and time.monotonic() - said > _SECONDS_BETWEEN_LINES:
                    _log.warning("%d/%d photos", *self.progress)
                    said = time.monotonic()

        path, count = self._store.path, len(self._store.lacking(self._describer.descriptor))
        _log.warning("%s was made by another release; rebuilding it from %d stored photos", path, count)
        for id in self(reporting):
            _log.warning("%r: this model finds no garment in one of its photos", id)
        _log.warning("%s is rebuilt", path)
