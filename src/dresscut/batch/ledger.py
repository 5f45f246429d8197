"""What an output folder remembers: an entry for each photo, and a manifest of the files that they share.

An entry lists the files that it is about to write before it writes them, and is marked finished after. So however a
run ends, the next knows which files are ours to replace, and which photos are left to do. Each entry is a file of its
own, written by whichever machine cuts the photo.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from dresscut._util.owned import ENTRIES, MANIFEST
from dresscut.batch.holdings import ANY_SIZE, PARTS, Holdings
from dresscut.batch.storage import Folder, RemoteFolder, write
from dresscut.errors import DresscutError
from dresscut.parallel import thread_map

VERSION = 2

_ENTRY_NAME = re.compile(rf"{re.escape(ENTRIES)}/([0-9a-f]{{2}})/([0-9a-f]{{22}})\.entry")
_T = TypeVar("_T")
_R = TypeVar("_R")


@dataclass
class Entry(Holdings):
    """One photo's state. One with an empty key holds only files, which wait for the next photo of their stem.

    id: what names the entry's own file and the photo's hidden ones. It stays the same when the photo is renamed.
    key: what tells the photo from all others. origin: the folder, list or file through which it was last reached.
    wanted, stem: its outputs' name by the template, and the name that it got.
    stamp, digest: the file's size and times, and its content's hash.
    recipe: a hash of the model and of the options that affect every format.
    look: the same of those that affect only cut-outs.
    options: `Options.record` of the options that give all its files; empty if version 1 made some of them.
    recorded: the formats that `record` speaks of, which are those of the run that last cut the photo.
    pinned: the hash of the packed result that its files were made of in the network's place, by a decision.
    withheld: the formats whose files it lacks, since it was rejected.
    stamps: those of its files when they were last known to be as we wrote them.
    listed: False once its origin no longer has it.
    unknown: the fields that a later release added, which are written back as they are.
    """

    id: str
    key: str
    origin: str
    wanted: str
    stem: str
    stamp: str = ""
    digest: str = ""
    recipe: str = ""
    look: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    record: dict[str, Any] = field(default_factory=dict)
    recorded: list[str] = field(default_factory=list)
    doubt: float = 0.0
    pinned: str = ""
    withheld: list[str] = field(default_factory=list)
    finished: bool = False
    listed: bool = True
    stamps: dict[str, str] = field(default_factory=dict)
    unknown: dict[str, Any] = field(default_factory=dict)


@dataclass
class Manifest:
    """The holdings of each file that belongs to no one photo, such as results.jsonl. `unknown` is as in `Entry`."""

    shared: dict[str, Holdings] = field(default_factory=dict)
    unknown: dict[str, Any] = field(default_factory=dict)

    def names(self) -> set[str]:
        """The names of the shared files and of their spares."""
        return set(self.shared).union(*(holdings.names() for holdings in self.shared.values()))


def fingerprint(*values: object) -> str:
    """A short hash of plain values."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]


def private_name(id: str, kind: str, below: str = PARTS) -> str:
    """The name of a hidden file of the photo whose entry has this id."""
    return f"{below}/{id[:2]}/{id[2:]}.{kind}"


def source_of(key: str) -> str:
    """Where the photo with this key is, in the form that `Folder.path_to` gives and `Folder.locate` takes."""
    return key.partition("\0")[0]


class Ledger:
    """The state of one output folder."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder

    def entry(self, id: str) -> Entry | None:
        """An entry, unless it is absent or a power cut has left only a part of it."""
        name = private_name(id, "entry", ENTRIES)
        try:
            stored = json.loads(self.folder.read(name) or "")
        except (ValueError, RecursionError):
            return None
        return self._parsed(name, stored, lambda stored: _entry(id, stored), "delete it")

    def entries(self, ids: Iterable[str] | None = None) -> Iterator[Entry]:
        """Some entries, or all."""
        if ids is None:
            names = map(_ENTRY_NAME.fullmatch, self.folder.names(ENTRIES))
            ids = sorted(name[1] + name[2] for name in names if name)
        return filter(None, self.each(self.entry, ids))

    def save(self, entry: Entry) -> None:
        """Replace an entry."""
        stored = {**entry.unknown, "version": VERSION, **{name: getattr(entry, name) for name in _STORED}}
        write(self.folder, private_name(entry.id, "entry", ENTRIES), json.dumps(stored).encode())

    def forget(self, id: str) -> None:
        """Remove an entry."""
        self.folder.delete(private_name(id, "entry", ENTRIES))

    def manifest(self) -> Manifest:
        """The manifest, which is empty before the first run."""
        if not (data := self.folder.read(MANIFEST)):
            return Manifest()
        try:
            stored = json.loads(data)
        except (ValueError, RecursionError):
            stored = None
        return self._parsed(MANIFEST, stored, _manifest, "choose another output folder")

    def save_manifest(self, manifest: Manifest) -> None:
        """Replace the manifest. Its `files` is for readers that need only the names, as `owned.Outputs` does."""
        shared = {name: vars(holdings) for name, holdings in manifest.shared.items()}
        stored = {**manifest.unknown, "version": VERSION, "files": sorted(manifest.names()), "shared": shared}
        write(self.folder, MANIFEST, json.dumps(stored).encode())

    def outputs(self) -> set[str]:
        """The names of all files that runs have written here."""
        return self.manifest().names() | {name for entry in self.entries() for name in entry.names()}

    def each(self, work: Callable[[_T], _R], items: Iterable[_T]) -> Iterator[_R]:
        """`map`, with many requests under way at once where the folder is remote."""
        return thread_map(work, items, 16) if isinstance(self.folder, RemoteFolder) else map(work, items)

    def _parsed(self, name: str, stored: Any, parse: Callable[[dict[str, Any]], _T], remedy: str) -> _T:
        place = self.folder.place
        try:
            if (version := stored.setdefault("version", 1)) > VERSION:
                raise DresscutError(f"{place} was written by a later dresscut (format {version}); upgrade this one")
            return parse(stored)
        except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
            raise DresscutError(f"{place}/{name} is damaged; {remedy}") from error


_STORED = [stored.name for stored in fields(Entry) if stored.name not in ("id", "unknown")]
_TEXTS = [stored.name for stored in fields(Entry) if stored.type is str]


def _entry(id: str, stored: dict[str, Any]) -> Entry:
    if stored.pop("version") == 1 and "pending" in stored["files"]:  # of these it has not even the sizes
        stored["pending"] = {name: [] for name in stored["files"].pop("pending")}
    entry = Entry(id, **{name: stored.pop(name) for name in _STORED if name in stored}, unknown=stored)
    _require(all(isinstance(getattr(entry, name), str) for name in _TEXTS))
    _require(all(isinstance(value, dict) for value in (entry.options, entry.record, entry.stamps)))
    for formats in (entry.recorded, entry.withheld):
        _require(isinstance(formats, list) and all(isinstance(format, str) for format in formats))
    _require(not entry.stem or _is_inside(entry.stem))
    entry.doubt = float(entry.doubt)
    if entry.finished or entry.record:
        check_record(entry.record)
    _check(entry)
    return entry


def check_record(record: dict[str, Any]) -> None:
    """Raise a LookupError, TypeError or ValueError unless this can serve as a line of results.jsonl."""
    _require(record["status"] in ("ok", "nothing", "failed") and isinstance(record["photo"], str))
    _require(record["status"] != "failed" or isinstance(record["error"], str))
    _require(all(isinstance(record.get(name, []), list) for name in ("garments", "review", "ids")))
    _require(all(isinstance(reason, str) for reason in record.get("review", [])))
    _require(isinstance(record.get("kept", {}), dict))
    _require(all(isinstance(garment["label"], str) and 0 <= garment["score"] <= 1 for garment in record["garments"]))


def _manifest(stored: dict[str, Any]) -> Manifest:
    version, names = stored.pop("version"), stored.pop("files")
    if version == 1:
        _require(isinstance(names, list))
        shared = {name: Holdings(pending={name: [ANY_SIZE]}) for name in names}
    else:
        shared = {
            name: Holdings(files=held["files"], pending=held["pending"], edited=held["edited"])
            for name, held in stored.pop("shared").items()
        }
    for holdings in shared.values():
        _check(holdings)
    return Manifest(shared, stored)


def _check(holdings: Holdings) -> None:
    _require(all(isinstance(mark, str | int) for _, mark in holdings.marks()))
    _require(all(map(_is_inside, holdings.names())))


def _is_inside(name: str) -> bool:
    """Whether a name is that of a file below the folder, so that no edited record reaches one outside."""
    parts = os.fsencode(name).replace(os.sep.encode(), b"/").split(b"/")
    return not ("\0" in name or os.path.splitdrive(name)[0] or {b"", b".", b".."}.intersection(parts))


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("a field does not hold what it should")
