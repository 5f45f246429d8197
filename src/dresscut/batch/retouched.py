"""Noticing the outputs that a person has changed, without reading those that are untouched."""

from collections.abc import Callable

from dresscut.batch.holdings import PARTS, is_cut_short
from dresscut.batch.ledger import Entry
from dresscut.batch.storage import Folder, LocalFolder, file_stamp

Sizes = Callable[[str], int | None]


def output_stamp(folder: Folder, name: str, size: Sizes) -> str:
    """Changes when an output does. In a store it is the size, which alone is known without a request for each."""
    return file_stamp(f"{folder.place}/{name}") if isinstance(folder, LocalFolder) else str(size(name))


def find_retouched(folder: Folder, entry: Entry, size: Sizes) -> tuple[list[str], dict[str, str]]:
    """An entry's files that are not as we wrote them, and its `stamps` as they now should be."""
    retouched, stamps = [name for name in entry.edited if size(name) is not None], {}
    for name, mark in (file for files in entry.files.values() for file in files.items()):
        if name.startswith(f"{PARTS}/") or name in entry.pending:
            continue
        if (stamp := output_stamp(folder, name, size)) == entry.stamps.get(name):
            stamps[name] = stamp
        elif (now := size(name)) is None or is_cut_short(name, now) or now == mark:  # version 1 has only the size
            continue
        elif (content := folder.content(name)) and content.digest == mark:
            stamps[name] = stamp
        else:
            retouched.append(name)
    return retouched, stamps
