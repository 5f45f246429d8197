"""Results held in memory so that they can be corrected.

A client sends all of its edits with every request, so undo needs no state here, and a client whose result has
expired only has to upload the photo again. The state after each edit is cached, so an edit is computed once.
"""

import secrets
import threading
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from cachetools import TTLCache
from fastapi import HTTPException

from dresscut.correction import Click, rename
from dresscut.correction.edits import apply_click, revised, with_new_garment
from dresscut.errors import DresscutError
from dresscut.result import Garment, Region, Segmentation
from dresscut.web.schemas import Edit, NewEdit, RenameEdit
from dresscut.web.settings import MEGABYTE

_OVERHEAD = 50_000  # bytes charged for an entry's Python objects, so that tiny photos fill the cache too


class Upload(NamedTuple):
    """A photo's name and result, and the class that it was said to show."""

    name: str
    result: Segmentation
    expect: str | None


class _State(NamedTuple):
    region_map: np.ndarray
    regions: tuple[Region, ...]
    clicks: tuple[tuple[int, Click], ...]


class KeptResults:
    """At most `most_bytes` of results, each until `seconds` after its last use. The least recently used go first."""

    def __init__(self, most_bytes: int, seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._cache: TTLCache = TTLCache(most_bytes, seconds, clock, _size)
        self._lock = threading.Lock()

    def keep(self, upload: Upload) -> str:
        """Hold an upload, and return its id, which cannot be guessed."""
        if _size(upload) > self._cache.maxsize:
            limit = self._cache.maxsize / MEGABYTE
            raise HTTPException(413, f"the photo is too large to keep in the service's cache of {limit:g} MB")
        id = secrets.token_urlsafe(16)
        with self._lock:
            self._cache[id, ()] = upload
        return id

    def edited(self, id: str, edits: Sequence[Edit] = ()) -> Upload:
        """An upload with its result as it is after some edits."""
        edits = tuple(edits)
        with self._lock:
            if (upload := self._cache.get((id, ()))) is None:
                raise HTTPException(404, "that result has expired or never existed; upload the photo again")
            self._cache[id, ()] = upload
            done = next((n for n in range(len(edits), 0, -1) if (id, edits[:n]) in self._cache), 0)
            state = self._cache.get((id, edits[:done])) if done else None
        result, clicks = upload.result, state.clicks if state else ()
        if state:
            result = revised(result, state.region_map, state.regions)
        for count in range(done if state else 0, len(edits)):
            result, clicks = _apply(result, clicks, edits[count])
            state = _State(result.region_map, result.regions, clicks)
            with self._lock:
                # Reading the upload makes it the last to go, and it may have been forgotten meanwhile.
                if self._cache.get((id, ())) and _size(state) + _size(upload) <= self._cache.maxsize:
                    self._cache[id, edits[: count + 1]] = state
        return upload._replace(result=result)

    def forget(self, id: str) -> None:
        """Drop an upload and its edits."""
        with self._lock:
            for key in [key for key in self._cache if key[0] == id]:
                self._cache.pop(key, None)

    def expire(self) -> None:
        """Free what has timed out. Without this, it would stay in memory until the next upload."""
        with self._lock:
            self._cache.expire()


def garment_with_id(result: Segmentation, id: int) -> Garment:
    """The garment that the API knows by this number."""
    for garment in result.garments:
        if garment.ids == (id,):
            return garment
    raise DresscutError(f"the result has no garment with id {id}")


def _apply(
    result: Segmentation, clicks: tuple[tuple[int, Click], ...], edit: Edit
) -> tuple[Segmentation, tuple[tuple[int, Click], ...]]:
    if isinstance(edit, RenameEdit):
        return rename(result, garment_with_id(result, edit.garment), edit.label), clicks
    click = Click(edit.x, edit.y, edit.action != "remove")
    if isinstance(edit, NewEdit):
        result, region = with_new_garment(result, edit.label, [click])
    else:
        (region,) = garment_with_id(result, edit.garment).ids
    earlier = [other for owner, other in clicks if owner == region]
    return apply_click(result, region, click, earlier), (*clicks, (region, click))


def _size(entry: Upload | _State) -> int:
    if isinstance(entry, _State):
        return _OVERHEAD + entry.region_map.nbytes
    result = entry.result
    parts = [result.region_map, *vars(result.photo).values(), *(part for view in result.views for part in view)]
    return _OVERHEAD + sum(part.nbytes for part in parts if isinstance(part, np.ndarray))
