"""Writing into a user's folder without ever replacing a person's work, and recognising our own outputs.

A folder remembers the hash of each file that we wrote there. A file that is not byte for byte one of those is
somebody's work. `dresscut cut` keeps the same promise with the records of `batch/ledger.py`.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path, PurePath
from typing import Any

from dresscut._util.files import atomic_file, file_digest, write_atomic
from dresscut.errors import DresscutError

STATE = ".dresscut"
"""The hidden folder in which an output folder remembers what was written to it."""
EARLIER = f"{STATE}/earlier"
"""Where files go that are probably ours, but for which there is no hash to prove it."""
ENTRIES, MANIFEST = f"{STATE}/photos", f"{STATE}/folder.json"

_HASHES = f"{STATE}/written"


def numbered(name: str) -> Iterator[str]:
    """a.png, a-2.png, a-3.png and so on."""
    base, suffix = os.path.splitext(name)
    yield name
    yield from (f"{base}-{number}{suffix}" for number in count(2))


def spare_names(name: str) -> Iterator[str]:
    """Where a result goes if a person's work has its name: a.new.png, a.new-2.png and so on."""
    base, suffix = os.path.splitext(name)
    yield f"{base}.new{suffix}"
    yield from (f"{base}.new-{number}{suffix}" for number in count(2))


def kept_note(kept: object, new: object | None) -> str:
    """What a command says of a file that it has left alone. `new` is where the result went, if there is a new one."""
    return f"kept {kept}, which is not as dresscut wrote it" + (f"; the new result is {new}" if new else "")


class OwnedFolder:
    """A local folder to write to. Names are paths below it. Threads and processes may write different names at once."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)

    def is_free(self, name: str | PurePath) -> bool:
        """Whether writing there would lose nothing: no file has the name, or an empty one, or one as we wrote it."""
        path = self.folder / name
        if path.is_symlink() or not path.is_file():
            return not os.path.lexists(path)
        return path.stat().st_size == 0 or file_digest(path) in self._hashes(name)

    def has_written(self, name: str | PurePath) -> bool:
        """Whether we have written a file of this name, whatever has become of it."""
        return os.path.exists(self._record(name))

    def write(self, name: str | PurePath, data: bytes) -> None:
        """Write a file in one step, or raise an error that names the person's file which is in the way."""
        if not self._try_write(name, data):
            raise DresscutError(f"{self.folder / name} is not as dresscut wrote it, so it stays; move it away")

    def write_or_beside(self, name: str | PurePath, data: bytes) -> Path:
        """Write a file under its name, or under a spare one if a person's file is in the way. Returns its path."""
        names = spare_names(os.fspath(name))
        while not self._try_write(name, data):
            name = next(names)
        return self.folder / name

    def delete(self, name: str | PurePath) -> bool:
        """Remove a file unless it is a person's. Returns whether it is gone."""
        if free := self.is_free(name):
            (self.folder / name).unlink(missing_ok=True)
            self._record(name).unlink(missing_ok=True)
        return free

    def move_to_earlier(self, name: str | PurePath) -> Path:
        """Move a file to `.dresscut/earlier`, and return its new path."""
        paths = (self.folder / EARLIER / other for other in numbered(os.fspath(name)))
        target = next(path for path in paths if not os.path.lexists(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        return (self.folder / name).rename(target)

    def _try_write(self, name: str | PurePath, data: bytes) -> bool:
        path, digest = self.folder / name, hashlib.sha256(data).hexdigest()
        present = file_digest(path) if path.is_file() else None
        if present != digest and not self.is_free(name):
            return False
        # Both hashes are stored first, so that after a kill the file is known, whether it is the old one or the new.
        with atomic_file(self._record(name), sync=False) as record:
            record.write(f"{present or digest}\n{digest}\n".encode())
        if present != digest:
            write_atomic(path, data)
        return True

    def _record(self, name: str | PurePath) -> Path:
        return self.folder / _HASHES / hashlib.sha256(os.fsencode(PurePath(name).as_posix())).hexdigest()[:32]

    def _hashes(self, name: str | PurePath) -> list[str]:
        return self._record(name).read_text("latin-1").split() if self.has_written(name) else []


def write_owned(path: str | os.PathLike[str], data: bytes) -> Path:
    """`OwnedFolder.write_or_beside` for a lone file."""
    return OwnedFolder(Path(path).parent).write_or_beside(Path(path).name, data)


class Outputs:
    """`path in Outputs()` tells whether any command wrote the file, even if it has been retouched since.

    top: heed only the records of this folder and those below it. Each folder's records are read once.
    """

    def __init__(self, top: str | os.PathLike[str] | None = None) -> None:
        self._top = None if top is None else Path(os.path.abspath(top))
        self._names = cache(_names_from_cut)

    def __contains__(self, path: str | os.PathLike[str]) -> bool:
        path = Path(os.path.abspath(path))
        for folder in path.parents:
            if (names := self._names(folder)) is not None:
                name = path.relative_to(folder).as_posix()
                if name in names or OwnedFolder(folder).has_written(name):
                    return True
            if folder == self._top:
                break
        return False


def _names_from_cut(folder: Path) -> set[str] | None:
    """The files that the records of `cut` name, in any version, or None if nothing was ever written to the folder."""
    if not os.path.isdir(folder / STATE):
        return None
    names: set[str] = set()
    for path in [folder / MANIFEST, *(folder / ENTRIES).glob("*/*.entry")]:
        with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):  # absent or damaged
            record: dict[str, Any] = json.loads(path.read_bytes())
            groups = record["files"].values() if isinstance(record["files"], dict) else [record["files"]]
            names.update(*groups, record.get("pending", ()), record.get("edited", ()))
    return names
