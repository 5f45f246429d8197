"""Fetching a list's images, within limits, into a cache."""

from __future__ import annotations

import hashlib
import os
import time
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from dresscut.errors import DresscutError
from dresscut.files import write_atomic
from dresscut.photo import read_photo

if TYPE_CHECKING:
    import httpx

MAX_BYTES = 100 * 2**20
MAX_SECONDS = 60.0

_SILENCE = 15.0  # seconds without a byte
_ATTEMPTS = 3
_BUSY = (429, 502, 503, 504)


def download(url: str, folder: Path | None = None) -> Path:
    """The cached file of a URL, fetched unless it is there. Only a whole, readable photo enters the cache."""
    if folder is None:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dresscut" / "downloads"
    digest = hashlib.sha256(url.encode(errors="replace")).hexdigest()
    path = folder / digest[:2] / digest[2:32]
    if not path.is_file():
        data = _fetch(url)
        read_photo(data, url)
        write_atomic(path, data)
    return path


@cache
def _client() -> httpx.Client:
    import httpx

    return httpx.Client(follow_redirects=True, max_redirects=5, headers={"User-Agent": "dresscut"})


def _fetch(url: str) -> bytes:
    import httpx

    deadline = time.monotonic() + MAX_SECONDS
    try:
        for attempt in range(1, _ATTEMPTS + 1):
            with _client().stream("GET", url, timeout=min(_SILENCE, MAX_SECONDS)) as response:
                if response.is_success:
                    return _body(response, deadline)
            if response.status_code not in _BUSY or attempt == _ATTEMPTS or time.monotonic() > deadline:
                break
            time.sleep(attempt / 2)
        raise ValueError(f"the server answered {response.status_code} {response.reason_phrase}")
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise DresscutError(f"cannot download {url}: {error or type(error).__name__}") from error


def _body(response: httpx.Response, deadline: float) -> bytes:
    body, promised = bytearray(), int(response.headers.get("content-length", 0))
    for chunk in response.iter_bytes():
        body += chunk
        if max(len(body), promised) > MAX_BYTES:
            raise ValueError(f"it is over the limit of {MAX_BYTES / 2**20:g} MiB")
        if time.monotonic() > deadline:
            raise ValueError(f"it took over {MAX_SECONDS:g} seconds")
    return bytes(body)
