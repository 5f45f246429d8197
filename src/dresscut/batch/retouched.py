"""Noticing the outputs that a person has changed, without reading those that are untouched."""

import hashlib
from collections.abc import Callable

from dresscut.batch.holdings import PARTS, is_cut_short
from dresscut.batch.ledger import Entry
from dresscut.batch.storage import Folder, LocalFolder, file_stamp

Sizes = Callable[[str], int | None]


class Inventory:
    """The sizes and stamps of a folder's files. Those in a store come from one request for its list."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self._listed = None if isinstance(folder, LocalFolder) else folder.stamps()

    def size(self, name: str) -> int | None:
        """None if there is no such file."""
        return self.folder.size(name) if self._listed is None else self._listed.get(name, (None, ""))[0]

    def stamp(self, name: str) -> str:
        """Changes when the file does."""
        if self._listed is None:
            return file_stamp(f"{self.folder.place}/{name}")
        return self._listed.get(name, (0, ""))[1]


def written_stamp(folder: Folder, name: str, data: bytes) -> str:
    """The stamp of a file that has just been written.

    S3's ETag is mostly the MD5. Where it is not, the next run reads the file once, and keeps the ETag that it finds.
    """
    if isinstance(folder, LocalFolder):
        return file_stamp(f"{folder.place}/{name}")
    return f'"{hashlib.md5(data, usedforsecurity=False).hexdigest()}"'


def find_retouched(files: Inventory, entry: Entry) -> tuple[list[str], dict[str, str]]:
    """An entry's files that are not as we wrote them, and its `stamps` as they now should be."""
    folder, size = files.folder, files.size
    retouched, stamps = [name for name in entry.edited if size(name) is not None], {}
    for name, mark in (file for held in entry.files.values() for file in held.items()):
        if name.startswith(f"{PARTS}/") or name in entry.pending:
            continue
        if (stamp := files.stamp(name)) == entry.stamps.get(name):
            stamps[name] = stamp
        elif (now := size(name)) is None or is_cut_short(name, now) or now == mark:  # version 1 has only the size
            continue
        elif (content := folder.content(name)) and content.digest == mark:
            stamps[name] = stamp
        else:
            retouched.append(name)
    return retouched, stamps
