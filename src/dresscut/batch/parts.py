"""The photos' shares of a file such as coco.json, which are kept so that it can be written without the photos."""

import json
from collections.abc import Iterator, Sequence
from typing import IO, Any, NamedTuple

from dresscut.batch.holdings import Mark
from dresscut.batch.ledger import Entry, Ledger, private_name, source_of
from dresscut.batch.storage import Content
from dresscut.errors import DresscutError
from dresscut.formats.writers import FORMATS, Finisher


class Part(NamedTuple):
    """A hidden file, the marks that it may have, and where its photo is now."""

    name: str
    marks: tuple[Mark, ...]
    source: str


def parts_of(entry: Entry, format: str) -> list[Part]:
    """An entry's part for a format, if it has one. A photo that has failed since keeps its earlier one."""
    if not FORMATS[format].part or (name := private_name(entry.id, format)) not in entry.files.get(format, ()):
        return []
    return [Part(name, (entry.files[format][name], *entry.pending.get(name, ())), source_of(entry.key))]


def write_from_parts(
    ledger: Ledger, finish: Finisher, parts: Sequence[Part], classes: Sequence[str], file: IO[bytes]
) -> None:
    """Write a shared file. Damaged parts are removed, which makes the next run cut their photos again."""
    damaged: list[str] = []
    unproven: list[str] = []  # the part being used, if it is from a version-1 record, which has only its size

    def read() -> Iterator[Any]:
        for part, data in zip(parts, ledger.each(ledger.folder.read, (part.name for part in parts)), strict=True):
            if data is None:
                continue
            content = Content.of(data)
            if content.digest in part.marks or content.size in part.marks:
                unproven[:] = [] if content.digest in part.marks else [part.name]
                share = json.loads(data)
                # These name the photo, which may have been renamed.
                if part.name.endswith(".coco") and not share.get("copied"):
                    share["image"]["file_name"] = part.source
                elif part.name.endswith(".cvat") and "photo" in share:
                    share["photo"] = part.source
                yield share
            else:
                damaged.append(part.name)

    try:
        finish(file, read, classes)
    except (AttributeError, LookupError, TypeError, ValueError):
        if not unproven:
            raise
        damaged += unproven
    for name in damaged:
        ledger.folder.delete(name)
    if damaged:
        raise DresscutError(f"{ledger.folder.place}/{damaged[0]} was damaged; the same command cuts its photo again")
