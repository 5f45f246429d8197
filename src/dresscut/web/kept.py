"""Results held in memory so that they can be mended.

A client sends all of its edits with every request, so undo needs no state here, and a client whose result has
expired only has to open the photo again. The state after each edit is cached as runs, so an edit is computed once.
"""

import hashlib
import secrets
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from cachetools import TTLCache
from fastapi import HTTPException

from dresscut.correction.packing import runs
from dresscut.correction.patches import revised
from dresscut.result import Region, Segmentation
from dresscut.web.mending import Mending, Trail
from dresscut.web.requests import Edit
from dresscut.web.settings import MEGABYTE

_OVERHEAD = 50_000  # bytes charged for an entry's Python objects, so that tiny photos fill the cache too
_POINT = 150  # bytes for a point of a stroke


class Upload(NamedTuple):
    """A photo's name and result, the class that it was said to show, and whether a person has mended it.

    version: for a result of a folder under review, which is named by its key, the one that was opened.
    """

    name: str
    result: Segmentation
    expect: str | None
    mended: bool = False
    version: str = ""


class _Step(NamedTuple):
    ids: np.ndarray
    lengths: np.ndarray
    regions: tuple[Region, ...]
    trail: Trail


class KeptResults:
    """At most `most_bytes` of results, each until `seconds` after its last use. The least recently used go first."""

    def __init__(self, most_bytes: int, seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._cache: TTLCache = TTLCache(most_bytes, seconds, clock, lambda entry: entry[1])
        self._lock = threading.Lock()

    def keep(self, upload: Upload) -> str:
        """Hold an upload, and return its id, which cannot be guessed."""
        result = upload.result
        parts = [
            result.region_map,
            *vars(result.photo).values(),
            *(part for one in result.feature_maps for part in one),
        ]
        size = _OVERHEAD + sum(part.nbytes for part in parts if isinstance(part, np.ndarray))
        if size > self._cache.maxsize:
            limit = self._cache.maxsize / MEGABYTE
            raise HTTPException(413, f"the photo is too large to keep in the service's cache of {limit:g} MB")
        id = secrets.token_urlsafe(16)
        with self._lock:
            self._cache[id, None] = upload, size
        return id

    def upload(self, id: str) -> Upload:
        """An upload as it was kept."""
        with self._lock:
            if (entry := self._cache.get((id, None))) is None:
                raise HTTPException(404, "that result has expired or never existed; upload the photo again")
            self._cache[id, None] = entry
        return entry[0]

    def edited(self, id: str, edits: Sequence[Edit] = ()) -> Upload:
        """An upload with its result as it is after some edits."""
        upload = self.upload(id)
        return upload._replace(result=self.mending(id, edits).result, mended=upload.mended or bool(edits))

    def mending(self, id: str, edits: Sequence[Edit] = ()) -> Mending:
        """The state of an upload after some edits."""
        original, digests = self.upload(id).result, _digests(edits)
        digest, state = self.recall(id, "latest") or (b"", Mending(original))
        for done in range(len(edits), -1, -1):
            if digest == digests[done]:
                break
            if not done:
                state = Mending(original)
            elif step := self.recall(id, digests[done]):
                region_map = np.repeat(step.ids, step.lengths).reshape(original.region_map.shape)
                state = Mending(revised(original, region_map, step.regions), step.trail)
                break
        for count in range(done, len(edits)):
            state = state.after(edits[count])
            step = _Step(*runs(state.result.region_map), state.result.regions, state.trail)
            points = len(getattr(edits[count], "points", ()))
            self.note(id, digests[count + 1], step, step.ids.nbytes + step.lengths.nbytes + _POINT * points)
        self.note(id, "latest", (digests[-1], state), state.result.region_map.nbytes if edits else 0)
        return state

    def note(self, id: str, name: Hashable, value: object, size: int) -> None:
        """Hold something that was made of an upload, if that is still here and there is room for both."""
        with self._lock:
            self._cache.pop((id, name), None)
            # The upload is used last, so that nothing which holds on to its photo outlives it.
            if (entry := self._cache.get((id, None))) and entry[1] + size + _OVERHEAD <= self._cache.maxsize:
                self._cache[id, name] = value, size + _OVERHEAD
                self._cache[id, None] = entry

    def recall(self, id: str, name: Hashable) -> Any:
        """What `note` was given, or None."""
        with self._lock:
            return self._cache.get((id, name), (None,))[0]

    def forget(self, id: str) -> None:
        """Drop an upload and all that was made of it."""
        with self._lock:
            for key in [key for key in self._cache if key[0] == id]:
                self._cache.pop(key, None)

    def expire(self) -> None:
        """Free what has timed out. Without this, it would stay in memory until the next upload."""
        with self._lock:
            self._cache.expire()


def edits_digest(edits: Sequence[Edit]) -> bytes:
    """A short name for a list of edits."""
    return _digests(edits)[-1]


def _digests(edits: Sequence[Edit]) -> list[bytes]:
    """A name for each start of a list of edits, from the empty one to the whole."""
    digests = [b""]
    for edit in edits:
        digests.append(hashlib.sha256(digests[-1] + edit.model_dump_json().encode()).digest())
    return digests
