"""What an output folder remembers: an entry for each photo, and which shared files are its own.

A photo's entry lists the files that it is about to write before it writes them, and is marked finished after. So
however a run ends, the next knows which files are ours to replace, and which photos are left to do. Each entry is a
file of its own, written by whichever machine cuts the photo.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from dresscut.batch.storage import STATE, Folder, RemoteFolder, write
from dresscut.errors import DresscutError
from dresscut.parallel import thread_map

VERSION = 1

_ENTRIES, _MANIFEST = f"{STATE}/photos", f"{STATE}/folder.json"
_T = TypeVar("_T")
_R = TypeVar("_R")


@dataclass
class Entry:
    """One photo's state.

    key: what tells the photo from all others. origin: the folder, list or file through which it was last reached.
    wanted, stem: its outputs' name by the template, and the name that it got.
    stamp, digest: the file's size and times, and its content's hash.
    recipe: a hash of the model and of the options that affect every format.
    look: the same of those that affect only cut-outs.
    files: the files that it owns, with their sizes, by format.
    listed: False once its origin no longer has it.
    """

    key: str
    origin: str
    wanted: str
    stem: str
    stamp: str = ""
    digest: str = ""
    recipe: str = ""
    look: str = ""
    files: dict[str, dict[str, int]] = field(default_factory=dict)
    record: dict[str, Any] = field(default_factory=dict)
    doubt: float = 0.0
    finished: bool = False
    listed: bool = True

    def names(self) -> set[str]:
        """The names of all its files."""
        return {name for files in self.files.values() for name in files}


def fingerprint(*values: object) -> str:
    """A short hash of plain values."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]


def private_name(key: str, kind: str, below: str = f"{STATE}/parts") -> str:
    """The name of a hidden file of one photo."""
    digest = fingerprint(key)
    return f"{below}/{digest[:2]}/{digest[2:]}.{kind}"


class Ledger:
    """The state of one output folder."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder

    def entry(self, key: str) -> Entry | None:
        """A photo's entry, if it has one."""
        return self._load(private_name(key, "entry", _ENTRIES))

    def entries(self, keys: Iterable[str] | None = None) -> Iterator[Entry]:
        """The entries of some photos, or of all."""
        found = self.each(self._load, self.folder.sizes(_ENTRIES)) if keys is None else self.each(self.entry, keys)
        return filter(None, found)

    def save(self, entry: Entry) -> None:
        """Replace a photo's entry."""
        write(self.folder, private_name(entry.key, "entry", _ENTRIES), json.dumps(vars(entry)).encode())

    def shared_files(self) -> set[str]:
        """The files that belong to no one photo, such as results.jsonl."""
        try:
            manifest = json.loads(self.folder.read(_MANIFEST) or json.dumps({"version": VERSION, "files": []}))
            version, files = manifest["version"], set(manifest["files"])
        except (ValueError, KeyError, TypeError) as error:
            raise DresscutError(f"{self.folder.place}/{_MANIFEST} is damaged; choose another output folder") from error
        if version != VERSION:
            raise DresscutError(f"{self.folder.place} was written by a later dresscut; choose another output folder")
        return files

    def outputs(self) -> set[str]:
        """The names of all files that runs have written here."""
        return self.shared_files() | {name for entry in self.entries() for name in entry.names()}

    def discard(self, names: Iterable[str]) -> None:
        """Delete some of an entry's files; never one outside the folder, whatever an edited entry says."""
        for name in names:
            if not os.path.isabs(name) and ".." not in Path(name).parts:
                self.folder.delete(name)

    def claim(self, names: Iterable[str]) -> None:
        """Make some shared files ours, unless somebody else's file has one of the names."""
        ours = self.shared_files()
        if new := set(names) - ours:
            for name in sorted(new):
                if self.folder.size(name) is not None:
                    raise DresscutError(f"{self.folder.place}/{name} is not from an earlier run here; move it away")
            write(self.folder, _MANIFEST, json.dumps({"version": VERSION, "files": sorted(ours | new)}).encode())

    def each(self, read: Callable[[_T], _R], items: Iterable[_T]) -> Iterator[_R]:
        """`map`, with many requests under way at once where the folder is remote."""
        return thread_map(read, items, 16) if isinstance(self.folder, RemoteFolder) else map(read, items)

    def _load(self, name: str) -> Entry | None:
        try:
            return Entry(**json.loads(self.folder.read(name) or ""))
        except (ValueError, TypeError):  # absent, or emptied by a power cut
            return None
