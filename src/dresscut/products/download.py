"""Fetching a list's images, within limits, into a cache."""

from __future__ import annotations

import hashlib
import json
import math
import re
import threading
import time
from concurrent.futures import Future
from contextlib import closing, suppress
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from dresscut._util.files import file_digest, write_atomic
from dresscut.errors import DresscutError
from dresscut.photo import read_photo

if TYPE_CHECKING:
    import httpx

MAX_BYTES = 100 * 2**20
MAX_SECONDS = 60.0
MAX_WAIT = 60.0  # seconds for which a server's Retry-After is waited out

_SILENCE = 15.0  # seconds without a byte
_MOST_REQUESTS = 8
_PAUSES = (0.5, 2.0)  # before a busy server is asked again
_BUSY = (408, 429, 500, 502, 503, 504)
_GONE = (404, 410)
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}

_Answer = tuple[bytes, dict[str, str]] | None  # a file and its conditions, or None if it is unchanged

_resting: dict[str, float] = {}  # by host, the time on the monotonic clock until which it asked to be left alone


class Gone(DresscutError):
    """The server says that there is no picture at a URL. `digest` is that of the copy which was cached, if one was."""

    digest: str | None = None


class _Busy(DresscutError):
    """A failure that may pass."""


def download(url: str, folder: Path | None = None) -> Path:
    """The cached file of a URL. Only a whole, readable photo enters the cache.

    At a file's first use on each `day`, the server is asked whether it has changed. If that fails, the copy serves,
    unless the answer is that the picture is `Gone`.
    """
    if folder is None:
        folder = user_cache_path("dresscut", appauthor=False) / "downloads"
    digest = hashlib.sha256(url.encode(errors="replace")).hexdigest()
    path = folder / digest[:2] / digest[2:32]
    if not path.is_file():
        _store(url, path, {})
    elif day(path.stat().st_mtime) != day():
        conditions = {}
        with suppress(OSError, ValueError):
            conditions = json.loads(path.with_suffix(".json").read_bytes())
        try:
            _store(url, path, conditions)
        except Gone as gone:
            with suppress(OSError):  # another thread has met it too
                gone.digest = file_digest(path)
            path.unlink(missing_ok=True)
            path.with_suffix(".json").unlink(missing_ok=True)
            raise
        except DresscutError:
            pass
    return path


def day(seconds: float | None = None) -> str:
    """The date in UTC, now or at a time."""
    return time.strftime("%Y-%m-%d", time.gmtime(time.time() if seconds is None else seconds))


def _store(url: str, path: Path, conditions: dict[str, str]) -> None:
    """Beside the file go the headers with which to ask whether it has changed."""
    if (answer := _fetch_patiently(url, conditions)) is None:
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


def _fetch_patiently(url: str, conditions: dict[str, str]) -> _Answer:
    for pause in _PAUSES:
        _wait_for_host(url)
        with suppress(_Busy):
            return _fetch_in_time(url, conditions)
        if _rest_left(url) < pause:
            time.sleep(pause)
    _wait_for_host(url)
    return _fetch_in_time(url, conditions)


def _wait_for_host(url: str) -> None:
    """A Retry-After holds for all of a host's pictures."""
    if (seconds := _rest_left(url)) > MAX_WAIT:
        raise DresscutError(f"cannot download {url}: the server asks to wait {seconds:.0f} seconds; run again later")
    time.sleep(max(seconds, 0))


def _rest_left(url: str) -> float:
    return _resting.get(_host(url), -math.inf) - time.monotonic()


def _host(url: str) -> str:
    return url.partition("//")[2].partition("/")[0].lower()


def _retry_after(response: httpx.Response) -> float:
    """The header gives seconds, or a date on the server's own clock."""
    text = response.headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", text):
        return float(text)
    with suppress(ValueError, OverflowError):
        then, now = parsedate_tz(text), parsedate_tz(response.headers.get("Date", ""))
        if then:
            return mktime_tz(then) - (mktime_tz(now) if now else time.time())
    return 0.0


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
    request = _client().build_request("GET", url, headers=conditions)
    for _ in range(_MOST_REQUESTS):  # redirects are followed here, since httpx would read their bodies without limit
        with closing(_client().send(request, stream=True)) as response:
            if response.is_success:
                found = {ask: response.headers[name] for name, ask in _CONDITIONS.items() if name in response.headers}
                return _body(response, given_up), found
        if conditions and response.status_code == 304:
            return None
        if response.next_request is None:
            raise _refusal(url, response)
        request = response.next_request
    raise ValueError("it redirects too often")


def _refusal(url: str, response: httpx.Response) -> DresscutError:
    kind = Gone if response.status_code in _GONE else _Busy if response.status_code in _BUSY else DresscutError
    if kind is _Busy and (seconds := _retry_after(response)) > max(_rest_left(url), 0):
        _resting[_host(url)] = time.monotonic() + seconds
    return kind(f"cannot download {url}: the server answered {response.status_code} {response.reason_phrase}")


def _body(response: httpx.Response, given_up: threading.Event) -> bytes:
    body, promised = bytearray(), int(response.headers.get("content-length", 0))
    for chunk in response.iter_bytes():
        body += chunk
        if max(len(body), promised) > MAX_BYTES or given_up.is_set():
            raise ValueError(f"it is over the limit of {MAX_BYTES / 2**20:g} MiB")
    return bytes(body)
