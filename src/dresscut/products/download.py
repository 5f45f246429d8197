"""Fetching a list's images, within limits, into a cache."""

from __future__ import annotations

import hashlib
import json
import os
import threading
import time
from concurrent.futures import Future
from contextlib import closing, suppress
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
_MOST_REQUESTS = 8
_PAUSES = (0.5, 2.0)  # before a busy server is asked again
_BUSY = (429, 502, 503, 504)
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}

_Answer = tuple[bytes, dict[str, str]] | None  # a file and its conditions, or None if it is unchanged


def download(url: str, folder: Path | None = None) -> Path:
    """The cached file of a URL. Only a whole, readable photo enters the cache.

    At a file's first use on each `day`, the server is asked whether it has changed. If that fails, the copy serves.
    """
    if folder is None:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dresscut" / "downloads"
    digest = hashlib.sha256(url.encode(errors="replace")).hexdigest()
    path = folder / digest[:2] / digest[2:32]
    if not path.is_file():
        _store(url, path, {})
    elif day(path.stat().st_mtime) != day():
        conditions = {}
        with suppress(OSError, ValueError):
            conditions = json.loads(path.with_suffix(".json").read_bytes())
        with suppress(DresscutError):
            _store(url, path, conditions)
    return path


def day(seconds: float | None = None) -> str:
    """The date in UTC, now or at a time."""
    return time.strftime("%Y-%m-%d", time.gmtime(time.time() if seconds is None else seconds))


def _store(url: str, path: Path, conditions: dict[str, str]) -> None:
    """Beside the file go the headers with which to ask whether it has changed."""
    if (answer := _fetch_in_time(url, conditions)) is None:
        path.touch()
        return
    data, conditions = answer
    read_photo(data, url)
    write_atomic(path, data)
    write_atomic(path.with_suffix(".json"), json.dumps(conditions).encode())


@cache
def _client() -> httpx.Client:
    import httpx

    return httpx.Client(headers={"User-Agent": "dresscut"}, timeout=_SILENCE)


def _fetch_in_time(url: str, conditions: dict[str, str]) -> _Answer:
    """HTTP clients time each read and not the whole, so the fetch has a thread that can be left behind."""
    import httpx

    outcome: Future[_Answer] = Future()
    given_up = threading.Event()

    def fetch() -> None:
        try:
            outcome.set_result(_fetch(url, conditions, given_up))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=fetch, daemon=True).start()
    try:
        return outcome.result(MAX_SECONDS)
    except TimeoutError:
        raise DresscutError(f"cannot download {url}: it took over {MAX_SECONDS:g} seconds") from None
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise DresscutError(f"cannot download {url}: {str(error) or type(error).__name__}") from error
    finally:
        given_up.set()


def _fetch(url: str, conditions: dict[str, str], given_up: threading.Event) -> _Answer:
    request, pauses = _client().build_request("GET", url, headers=conditions), list(_PAUSES)
    for _ in range(_MOST_REQUESTS):  # redirects are followed here, since httpx would read their bodies without limit
        with closing(_client().send(request, stream=True)) as response:
            if response.is_success:
                found = {ask: response.headers[name] for name, ask in _CONDITIONS.items() if name in response.headers}
                return _body(response, given_up), found
        if conditions and response.status_code == 304:
            return None
        if response.next_request is not None:
            request = response.next_request
        elif response.status_code not in _BUSY or not pauses or given_up.wait(pauses.pop(0)):
            raise ValueError(f"the server answered {response.status_code} {response.reason_phrase}")
    raise ValueError("it redirects too often")


def _body(response: httpx.Response, given_up: threading.Event) -> bytes:
    body, promised = bytearray(), int(response.headers.get("content-length", 0))
    for chunk in response.iter_bytes():
        body += chunk
        if max(len(body), promised) > MAX_BYTES or given_up.is_set():
            raise ValueError(f"it is over the limit of {MAX_BYTES / 2**20:g} MiB")
    return bytes(body)
