"""Suggestions as static files, which any web server can hand to a page."""

import hashlib
import html
import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from dresscut._image.encoding import encode
from dresscut._image.resample import shrink
from dresscut._util.files import atomic_file, file_digest, write_atomic
from dresscut._util.owned import EARLIER, STATE, OwnedFolder, kept_note
from dresscut.catalog.likeness import Query
from dresscut.errors import DresscutError
from dresscut.photo import UnreadablePhoto, find_photos, read_photo

FORMAT_VERSION = 1
THUMBNAILS = "thumbnails"
WIDGET = Path(__file__).with_name("widget.js")
EXAMPLE = Path(__file__).with_name("example.html")
EXAMPLE_PHOTOS = 3

_NAME_LENGTH = 24
_EXAMPLE_SIDE = 900
_ORIGINS = f"{STATE}/origins"  # for each photo's name, a hash of the folder that it last came from
_FIELDS = ["format", "photo", "status", "error", "width", "height", "garments"]
_DAMAGED = (AttributeError, OSError, ValueError, LookupError, TypeError, RecursionError)

Described = tuple[dict[str, Any], list[Query]]
"""A photo's record without matches, and a query for each of its garments."""


class InTheWay(DresscutError):
    """A person's file has the name of a photo's record."""


class Site:
    """A folder with `NAME.json` for the photo at each relative path `NAME`, their thumbnails, and the widget.

    Nothing that a person has put or changed there is replaced. `notes` has what the user should hear of that.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self._files = folder, OwnedFolder(folder)
        self.notes: list[str] = []

    def photos_in(self, folder: Path) -> list[Path]:
        """The photos of a folder, without the pictures of this site or of any other."""
        photos = find_photos(folder, [self.folder, self.folder / THUMBNAILS])
        return [photo for photo in photos if not is_thumbnail(photo)]

    def follow(self, folder: Path, names: Iterable[PurePath], whole: bool) -> None:
        """Note that some photos come from a folder. If they are the `whole` of it, withdraw those that have left it."""
        path, before = self.folder / _ORIGINS, {}
        with suppress(*_DAMAGED):
            before = {name: known for name, known in json.loads(path.read_bytes()).items() if self._is_ours(name)}
        origin = hashlib.sha256(os.fsencode(os.path.relpath(folder.resolve(), self.folder.resolve()))).hexdigest()[:16]
        origins = before | {name.as_posix(): origin for name in names}
        for name in [name for name in before if whole and origins[name] == origin and _is_gone(folder / name)]:
            if not self._files.delete(file := f"{name}.json"):
                self.notes.append(kept_note(self.folder / file, None))
            self._memo(PurePath(name)).unlink(missing_ok=True)
            del origins[name]
        if origins != before:
            write_atomic(path, json.dumps(origins).encode())

    def claim(self, name: PurePath) -> None:
        """Raise an error if a person's file is where a photo's record would go."""
        file = f"{name}.json"
        if self._files.is_free(file):
            return
        if self._files.has_written(file) or not _is_unhashed_record(self.folder / file, name):
            raise InTheWay(f"{self.folder / file} is not as dresscut wrote it, so it stays; move it away")

    def has_record(self, name: PurePath) -> bool:
        """Whether an earlier run has left a record for a photo."""
        return (self.folder / f"{name}.json").exists()

    def thumbnail_url(self, name: PurePath, jpeg: bytes) -> str:
        """Store a thumbnail under a name made from its bytes, and return its URL relative to a photo's JSON file."""
        file = f"{THUMBNAILS}/{hashlib.sha256(jpeg).hexdigest()[:_NAME_LENGTH]}.jpg"
        if not (self.folder / file).exists():
            self._files.write(file, jpeg)
        return "../" * (len(name.parts) - 1) + file

    def write(self, name: PurePath, record: dict[str, Any]) -> None:
        """Store one photo's record, after `claim`. It is public, so it names no folder above the photos' own."""
        file, data = f"{name}.json", json.dumps({"format": FORMAT_VERSION, "photo": name.as_posix(), **record}).encode()
        if not self._files.is_free(file):
            self.claim(name)
            self._files.move_to_earlier(file)
            if (note := f"an earlier release's records were moved to {self.folder / EARLIER}") not in self.notes:
                self.notes.append(note)
        if not self.has_record(name) or (self.folder / file).read_bytes() != data:
            self._files.write(file, data)

    def write_widget(self, examples: Sequence[tuple[PurePath, Path]]) -> None:
        """Store the widget, and a page that shows it on reduced copies of some photos, given with their names."""
        figures = []
        for number, (name, photo) in enumerate(examples, 1):
            with suppress(UnreadablePhoto):
                picture = encode(shrink(read_photo(photo).rgb, _EXAMPLE_SIDE), "jpeg", 85)
                copy = self._files.write_or_beside(f"{THUMBNAILS}/example-{number}.jpg", picture)
                source = html.escape(quote(os.fsencode(name.as_posix())))
                figures.append(
                    f'<figure><img src="{THUMBNAILS}/{copy.name}" data-dresscut="{source}.json" alt=""></figure>'
                )
        for number in range(len(examples), EXAMPLE_PHOTOS):
            self._files.delete(f"{THUMBNAILS}/example-{number + 1}.jpg")
        page = EXAMPLE.read_text("utf-8").replace("<!-- photos -->", "\n".join(figures) or "<p>Nothing is similar.</p>")
        for file, data in ((WIDGET.name, WIDGET.read_bytes()), (EXAMPLE.name, page.encode())):
            if (written := self._files.write_or_beside(file, data)).name != file:
                self.notes.append(kept_note(self.folder / file, written))

    def recall(self, name: PurePath, key: str) -> Described | None:
        """What `remember` was given for this photo, if its key was the same."""
        with suppress(*_DAMAGED):
            checksum, _, text = self._memo(name).read_bytes().partition(b"\n")
            if checksum == _checksum(key, text):
                record, queries = json.loads(text)
                return record, [Query(*query) for query in queries]
        return None

    def remember(self, name: PurePath, key: str, described: Described) -> None:
        """Keep a photo's description, so that a change of the catalogue alone does not need the network."""
        text = json.dumps(described).encode()
        with atomic_file(self._memo(name), sync=False) as file:
            file.write(_checksum(key, text) + b"\n" + text)

    def _is_ours(self, name: str) -> bool:
        return self._files.has_written(f"{name}.json")

    def _memo(self, name: PurePath) -> Path:
        return self.folder / STATE / "queries" / hashlib.sha256(os.fsencode(name.as_posix())).hexdigest()[:32]


def is_thumbnail(path: Path) -> bool:
    """Whether `suggest` wrote a picture, in any release. A product's thumbnail is named by its digest."""
    if path.parent.name != THUMBNAILS or not os.access(path, os.R_OK):
        return False
    recorded = OwnedFolder(path.parent.parent).has_written(f"{THUMBNAILS}/{path.name}")
    return recorded or file_digest(path)[:_NAME_LENGTH] == path.stem


def _is_gone(path: Path) -> bool:
    """A file in a folder that cannot be read may still be there."""
    try:
        path.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _checksum(key: str, text: bytes) -> bytes:
    return hashlib.sha256(key.encode() + text).hexdigest().encode()


def _is_unhashed_record(path: Path, name: PurePath) -> bool:
    """Whether a file is laid out exactly as a release that kept no hashes wrote it."""
    with suppress(*_DAMAGED):
        record = json.loads(data := path.read_bytes())
        return list(record) == _FIELDS and record["photo"] == name.as_posix() and json.dumps(record).encode() == data
    return False
