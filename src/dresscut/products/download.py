"""Fetching a list's images, within limits, into a cache."""

from __future__ import annotations

import hashlib
import os
import threading
from concurrent.futures import Future
from contextlib import closing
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


def download(url: str, folder: Path | None = None) -> Path:
    """The cached file of a URL, fetched unless it is there. Only a whole, readable photo enters the cache."""
    if folder is None:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dresscut" / "downloads"
    digest = hashlib.sha256(url.encode(errors="replace")).hexdigest()
    path = folder / digest[:2] / digest[2:32]
    if not path.is_file():
        data = _fetch_in_time(url)
        read_photo(data, url)
        write_atomic(path, data)
    return path


@cache
def _client() -> httpx.Client:
    import httpx

    return httpx.Client(headers={"User-Agent": "dresscut"}, timeout=_SILENCE)


def _fetch_in_time(url: str) -> bytes:
    """HTTP clients time each read and not the whole, so the fetch has a thread that can be left behind."""
    import httpx

    outcome: Future[bytes] = Future()
    given_up = threading.Event()

    def fetch() -> None:
        try:
            outcome.set_result(_fetch(url, given_up))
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


def _fetch(url: str, given_up: threading.Event) -> bytes:
    request, pauses = _client().build_request("GET", url), list(_PAUSES)
    for _ in range(_MOST_REQUESTS):  # redirects are followed here, since httpx would read their bodies without limit
        with closing(_client().send(request, stream=True)) as response:
            if response.is_success:
                return _body(response, given_up)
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
