"""Folders on this machine and in object stores, behind one small interface. Names inside them use forward slashes."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from dresscut.errors import DresscutError, require_extra
from dresscut.files import atomic_file

STATE = ".dresscut"
"""The hidden folder in which an output folder remembers its runs."""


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
            return Path(self.place, name).read_bytes()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None

    def size(self, name: str) -> int | None:
        """The size of whatever has this name, or None if nothing does."""
        try:
            return os.lstat(os.path.join(self.place, name)).st_size
        except (FileNotFoundError, NotADirectoryError):
            return None

    def sizes(self, below: str = "") -> dict[str, int]:
        """Every file below a name, with its size."""
        return {
            Path(folder, name).relative_to(self.place).as_posix(): os.lstat(os.path.join(folder, name)).st_size
            for folder, _, names in os.walk(os.path.join(self.place, below))
            for name in names
        }

    def create(self, name: str) -> AbstractContextManager[IO[bytes]]:
        """A file to write, which appears whole or not at all."""
        return atomic_file(Path(self.place, name), self._scratch, sync=False)

    def append(self, name: str, data: bytes) -> None:
        """Add to a file."""
        with open(os.path.join(self.place, name), "ab") as file:
            file.write(data)

    def delete(self, name: str) -> None:
        """Remove a file if it is there."""
        Path(self.place, name).unlink(missing_ok=True)

    def path_to(self, source: str) -> str:
        """How a file in this folder refers to a photo: relative where it can, so that both may move together."""
        with suppress(ValueError):  # another drive
            return source if is_remote(source) else Path(os.path.relpath(source, self.place)).as_posix()
        return source

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs out, and clear away the half-written files of one that was killed."""
        from filelock import FileLock, Timeout

        if os.path.lexists(self.place) and not os.path.isdir(self.place):
            raise DresscutError(f"the output folder {self.place} is a file")
        self._scratch.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._scratch.with_name("lock")).acquire(blocking=False)
        except Timeout:
            raise DresscutError(f"another run is writing to {self.place}") from None
        with lock:
            shutil.rmtree(self._scratch)
            self._scratch.mkdir()
            yield


class RemoteFolder:
    """A prefix in a store that fsspec reaches and whose uploads are atomic, as S3's are."""

    def __init__(self, url: str) -> None:
        self._settings: dict[str, Any] = {"use_listings_cache": False}
        if url.startswith(("s3://", "s3a://")):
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

    def stamps(self, below: str = "") -> dict[str, tuple[int, str]]:
        """Every file below a name, with its size and a text that changes when it does. A file is itself named ""."""
        with self._store("") as (_, root), self._store(below) as (store, path):
            return {
                name[len(root) + 1 :]: (details["size"], str(details.get("ETag") or sorted(details.items())))
                for name, details in sorted(store.find(path, detail=True).items())
                if details["type"] == "file"
            }

    def sizes(self, below: str = "") -> dict[str, int]:
        """Every file below a name, with its size."""
        return {name: size for name, (size, _) in self.stamps(below).items()}

    @contextmanager
    def create(self, name: str) -> Iterator[IO[bytes]]:
        """A file to write, which appears whole or not at all."""
        with tempfile.TemporaryDirectory() as folder:
            with open(local := os.path.join(folder, "upload"), "wb") as file:
                yield file
            with self._store(name) as (store, path):
                store.put_file(local, path)

    def append(self, name: str, data: bytes) -> None:
        """Nothing: objects cannot grow, and the file is written whole at the end of the run."""

    def delete(self, name: str) -> None:
        """Remove a file if it is there."""
        with suppress(FileNotFoundError), self._store(name) as (store, path):
            store.rm_file(path)

    def path_to(self, source: str) -> str:
        """How a file in this folder refers to a photo."""
        return source

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Nothing: object stores have no lock that ends with its process."""
        yield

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


Folder = LocalFolder | RemoteFolder


def folder_at(place: str) -> Folder:
    """The folder at a path or URL."""
    return RemoteFolder(place) if is_remote(place) else LocalFolder(place)


def write(folder: Folder, name: str, data: bytes) -> None:
    """Replace a file in one step."""
    with folder.create(name) as file:
        file.write(data)
