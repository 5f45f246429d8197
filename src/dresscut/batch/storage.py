"""Folders on this machine and in object stores, behind one small interface. Names inside them use forward slashes."""

import hashlib
import mimetypes
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple

from dresscut._util.files import atomic_file
from dresscut._util.owned import STATE
from dresscut.errors import DresscutError, require_extra


class Busy(DresscutError):
    """Another run holds the folder's lock."""


class Content(NamedTuple):
    """A file's size and SHA-256."""

    size: int
    digest: str

    @classmethod
    def of(cls, data: bytes) -> "Content":
        return cls(len(data), hashlib.sha256(data).hexdigest())

    @classmethod
    def of_file(cls, file: Any) -> "Content":
        """That of a binary file which is open at its start."""
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        return cls(file.tell(), digest)


_NO_PLAIN_FILE = Content(-2, "a link or a folder")


def file_stamp(path: str) -> str:
    """Changes whenever a regular file does. For anything else it is never the same twice."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    if not stat.S_ISREG(status.st_mode):
        return os.urandom(8).hex()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def is_remote(place: str) -> bool:
    """Whether a place is a URL such as s3://bucket/key."""
    return re.match(r"[a-zA-Z][a-zA-Z0-9+]+://", place) is not None


def spelled(place: str | os.PathLike[str]) -> str:
    """A path or URL as text, with file:// taken off."""
    return os.fspath(place).removeprefix("file://")


class LocalFolder:
    """A folder on a local or shared file system."""

    def __init__(self, path: str) -> None:
        self.place = os.path.realpath(path)
        self._scratch = Path(self.place, STATE, "partial")

    def read(self, name: str) -> bytes | None:
        """A file's bytes, or None if there is none."""
        try:
            with open(os.path.join(self.place, name), "rb") as file:
                return file.read()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None

    def size(self, name: str) -> int | None:
        """The size of whatever has this name, or None if nothing does."""
        try:
            return os.lstat(os.path.join(self.place, name)).st_size
        except (FileNotFoundError, NotADirectoryError):
            return None

    def content(self, name: str) -> Content | None:
        """What has this name, or None if nothing does."""
        try:
            if not stat.S_ISREG(os.lstat(path := os.path.join(self.place, name)).st_mode):
                return _NO_PLAIN_FILE
            with open(path, "rb") as file:
                return Content.of_file(file)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def names(self, below: str) -> Iterator[str]:
        """Every file below a name."""
        for folder, _, names in os.walk(os.path.join(self.place, below)):
            inner = Path(folder).relative_to(self.place).as_posix()
            yield from (f"{inner}/{name}" for name in names)

    def create(self, name: str) -> AbstractContextManager[IO[bytes]]:
        """A file to write, which appears whole or not at all."""
        return atomic_file(Path(self.place, name), self._scratch, sync=False)

    def append(self, name: str, data: bytes) -> None:
        """Add to a file, wholly or not at all."""
        path, size = os.path.join(self.place, name), self.size(name) or 0
        try:
            with open(path, "ab") as file:
                file.write(data)
        except OSError:
            with suppress(OSError):
                os.truncate(path, size)
            raise

    def move(self, name: str, target: str) -> None:
        """Give a file a name that is free."""
        Path(self.place, target).parent.mkdir(parents=True, exist_ok=True)
        Path(self.place, name).rename(Path(self.place, target))

    def delete(self, name: str) -> None:
        """Remove a file if it is there."""
        Path(self.place, name).unlink(missing_ok=True)

    def path_to(self, source: str) -> str:
        """How a file in this folder refers to a photo: relative where it can, so that both may move together."""
        with suppress(ValueError):  # another drive
            return source if is_remote(source) else Path(os.path.relpath(source, self.place)).as_posix()
        return source

    def locate(self, reference: str) -> str:
        """The inverse of `path_to`."""
        return reference if is_remote(reference) else os.path.normpath(os.path.join(self.place, reference))

    @contextmanager
    def claimed(self, briefly: bool = False) -> Iterator[None]:
        """Keep other runs out, and clear away the half-written files of one that was killed.

        briefly: a run that starts meanwhile waits for its turn, and is not refused.
        """
        from filelock import FileLock, Timeout

        if os.path.lexists(self.place) and not os.path.isdir(self.place):
            raise DresscutError(f"the output folder {self.place} is a file")
        self._scratch.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as held, FileLock(self._scratch.with_name("gate")) as gate:
            try:
                held.enter_context(FileLock(self._scratch.with_name("lock")).acquire(blocking=False))
            except Timeout:
                raise Busy(f"another run is writing to {self.place}") from None
            with suppress(FileNotFoundError):
                shutil.rmtree(self._scratch)
            self._scratch.mkdir()
            if not briefly:
                gate.release()
            try:
                yield
            finally:
                held.close()  # before the gate opens


class RemoteFolder:
    """A prefix in a store that fsspec reaches and whose uploads are atomic, as S3's are."""

    def __init__(self, url: str) -> None:
        self._settings: dict[str, Any] = {"use_listings_cache": False}
        self._is_s3 = url.startswith(("s3://", "s3a://"))
        if self._is_s3:
            require_extra("ray", "s3fs")
            self._settings["max_concurrency"] = 1  # or each read first asks for the size, to split the transfer
        self.place = url.rstrip("/")

    def read(self, name: str) -> bytes | None:
        """A file's bytes, or None if there is none."""
        with suppress(FileNotFoundError), self._store(name) as (store, path):
            return store.cat_file(path)
        return None

    def size(self, name: str) -> int | None:
        """A file's size, or None. It is mostly absent, and s3fs's `info` would then pay for a listing as well."""
        data = self.read(name)
        return None if data is None else len(data)

    def content(self, name: str) -> Content | None:
        """What has this name, or None if nothing does."""
        with tempfile.TemporaryDirectory() as folder, suppress(FileNotFoundError):
            with self._store(name) as (store, path):
                store.get_file(path, local := os.path.join(folder, "download"))
            with open(local, "rb") as file:
                return Content.of_file(file)
        return None

    def stamps(self, below: str = "") -> dict[str, tuple[int, str]]:
        """Every file below a name, with its size and a text that changes when it does. A file is itself named ""."""
        with self._store("") as (_, root), self._store(below) as (store, path):
            return {
                name[len(root) + 1 :]: (details["size"], str(details.get("ETag") or sorted(details.items())))
                for name, details in sorted(store.find(path, detail=True).items())
                if details["type"] == "file"
            }

    def names(self, below: str) -> Iterator[str]:
        """Every file below a name."""
        return iter(self.stamps(below))

    @contextmanager
    def create(self, name: str) -> Iterator[IO[bytes]]:
        """A file to write, which appears whole or not at all."""
        with tempfile.TemporaryDirectory() as folder:
            suffix = os.path.splitext(name)[1]  # from which other stores' clients take the type
            with open(local := os.path.join(folder, f"upload{suffix}"), "wb") as file:
                yield file
            with self._store(name) as (store, path):
                store.put_file(local, path, **({"ContentType": _media_type(suffix)} if self._is_s3 else {}))

    def create_new(self, name: str, data: bytes) -> bool:
        """Write a file unless there is one. Of several who try at once, the store lets one succeed."""
        with self._store(name) as (store, path), suppress(FileExistsError):
            store.pipe_file(path, data, mode="create")
            return True
        return False

    def move(self, name: str, target: str) -> None:
        """Give a file a name that is free."""
        with self._store(name) as (store, path):
            store.cp_file(path, path.removesuffix(name) + target)
            store.rm_file(path)

    def delete(self, name: str) -> None:
        """Remove a file if it is there."""
        with suppress(FileNotFoundError), self._store(name) as (store, path):
            store.rm_file(path)

    def path_to(self, source: str) -> str:
        """How a file in this folder refers to a photo."""
        return source

    def locate(self, reference: str) -> str:
        """The inverse of `path_to`."""
        return reference

    @contextmanager
    def _store(self, name: str) -> Iterator[tuple[Any, str]]:
        import fsspec

        place = f"{self.place}/{name}".rstrip("/")
        try:
            store, root = fsspec.url_to_fs(self.place, **self._settings)
            yield store, f"{root}/{name}".rstrip("/")
        except FileNotFoundError as error:
            raise FileNotFoundError(f"{place}: {error}") from error
        except Exception as error:  # each store's client has errors of its own
            raise ConnectionError(f"{place}: {' '.join(str(error).split())}") from error


@cache
def _media_type(suffix: str) -> str:
    """By Python's own table, since the system's may lack WebP or be wrong."""
    types = mimetypes.MimeTypes()
    types.add_type("application/jsonl", ".jsonl")
    types.add_type("application/yaml", ".yaml")
    return types.guess_type(f"file{suffix}", strict=False)[0] or "application/octet-stream"


Folder = LocalFolder | RemoteFolder


def folder_at(place: str) -> Folder:
    """The folder at a path or URL."""
    return RemoteFolder(place) if is_remote(place) else LocalFolder(place)


def download_cache(folder: Folder) -> Path | None:
    """Where an output folder's downloads are kept by default."""
    return Path(folder.place, STATE, "downloads") if isinstance(folder, LocalFolder) else None


def write(folder: Folder, name: str, data: bytes) -> None:
    """Replace a file in one step."""
    with folder.create(name) as file:
        file.write(data)
