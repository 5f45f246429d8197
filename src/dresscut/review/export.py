"""Accepted and mended photos as a label folder, to train, teach and evaluate with."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from dresscut._image.encoding import encode
from dresscut._util.cores import usable_cores
from dresscut._util.files import portable_name
from dresscut._util.owned import OwnedFolder
from dresscut.batch.decisions import ACCEPTED, MENDED, Decision
from dresscut.batch.ledger import Entry, fingerprint, source_of
from dresscut.batch.rework import options_of, source_photo
from dresscut.correction import unpack
from dresscut.errors import DresscutError
from dresscut.formats.writers import safe_name
from dresscut.names import CLASSES
from dresscut.parallel import thread_map
from dresscut.photo import has_photo_suffix
from dresscut.review.folder import ReviewFolder, as_published
from dresscut.review.tables import Cells, cells_of, keep_cells, write_tables

_CLASSES = "classes.txt"
_TAG = 10  # hex digits at the end of an id, which come from the photo's content and so outlast its name


class _Labelled(NamedTuple):
    """A photo's file, its label map with the names of the ids, and what the tables say of it."""

    name: PurePosixPath
    data: bytes
    labels: np.ndarray
    classes: list[str]
    cells: Cells


@dataclass
class Exported:
    """How many photos were written, for each that was left out why, and other remarks."""

    count: int = 0
    skipped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def export_labels(folder: str | os.PathLike[str], target: str | os.PathLike[str]) -> Exported:
    """Write the accepted and mended photos of an output folder, with their label maps, to the folder `target`.

    It may hold other exports. A photo whose verdict has been taken back leaves it, and edited files stay.
    """
    review, out, exported = ReviewFolder(folder), OwnedFolder(target), Exported()
    chosen, withdrawn = _by_photo(review)
    earlier = {name: _tag_in(name) for name in _exported_names(out)}
    for name in earlier:
        if earlier[name] in withdrawn:
            out.delete(name)
    if not chosen:
        _write_tables(out)
        raise DresscutError(f"no photo in {os.fspath(folder)} is accepted or mended")
    if not out.is_free(_CLASSES):
        raise DresscutError(f"{out.folder / _CLASSES} is not from an earlier export; name another folder")
    listed = out.folder / _CLASSES
    classes = (listed.read_text("utf-8").splitlines() if listed.exists() else []) or [*CLASSES]
    images = {tag: name for name, tag in earlier.items() if name.startswith("images/")}

    def read(tag: str) -> _Labelled | DresscutError:
        try:
            return _labelled(review, *chosen[tag])
        except DresscutError as error:
            return error

    for tag, found in zip(chosen, thread_map(read, chosen, usable_cores()), strict=True):
        try:
            if isinstance(found, DresscutError):
                raise found
            image = images.get(tag) or portable_name(f"images/{_plain(found.name.stem)}-{tag}{found.name.suffix}")
            classes += [label for label in found.classes if label not in classes]
            labels = np.array([*map(classes.index, found.classes)], np.uint8)[found.labels]
            out.write(_CLASSES, "".join(f"{label}\n" for label in classes).encode())
            out.write(f"labels/{PurePosixPath(image).stem}.png", encode(labels))
            keep_cells(out, tag, found.cells)
            out.write(image, found.data)
            exported.count += 1
        except DresscutError as error:
            exported.skipped.append(f"{chosen[tag][0].record['photo']}: {error}")
    exported.notes = _write_tables(out)
    return exported


def _write_tables(out: OwnedFolder) -> list[str]:
    images = (name for name in _exported_names(out) if name.startswith("images/"))
    return [*write_tables(out, {PurePosixPath(name).stem: _tag_in(name) for name in images})]


def _plain(stem: str) -> str:
    """An id is also a cell of the tables, which a spreadsheet must not take for a formula."""
    return re.sub(r"^[-=+@\s]", "_", safe_name(stem))


def _by_photo(review: ReviewFolder) -> tuple[dict[str, tuple[Entry, Decision]], set[str]]:
    """What to export by its photo's tag, and the tags whose verdicts were taken back. A mend outranks an acceptance."""
    chosen, withdrawn = {}, set()
    for entry in review.ledger.entries(sorted(review.decisions.ids())):
        decision, tag = review.decisions.get(entry.id, entry.digest), fingerprint(entry.digest)[:_TAG]
        if decision.verdict not in (ACCEPTED, MENDED):
            withdrawn.add(tag)
        elif entry.record and (decision.mended or tag not in chosen):
            chosen[tag] = entry, decision
    return chosen, withdrawn - chosen.keys()


def _labelled(review: ReviewFolder, entry: Entry, decision: Decision) -> _Labelled:
    if not decision.pinned:
        raise DresscutError("it was accepted when no masks were stored with it; cut it again, and accept it again")
    content, packed = source_photo(review.folder, entry), review.decisions.packed(entry.id, decision.pinned)
    options = options_of(review.folder, entry)
    result = as_published(unpack(packed, content), options, decision)
    name = PurePosixPath(source_of(entry.key).partition("?")[0])
    if has_photo_suffix(name):
        data = content if isinstance(content, bytes) else Path(content).read_bytes()
    else:
        name, data = PurePosixPath("photo.png"), encode(result.photo.rgb)
    classes = [" ".join(label.split()) for label in result.classes]
    return _Labelled(name, data, result.labels, classes, cells_of(result, options.expect, decision.verdict))


def _exported_names(out: OwnedFolder) -> Iterator[str]:
    names = (f"{below}/{path.name}" for below in ("images", "labels") for path in (out.folder / below).glob("*"))
    return filter(out.has_written, names)


def _tag_in(name: str) -> str:
    return PurePosixPath(name).stem[-_TAG:]
