"""Labelled photos from a folder with images/, and beside it label maps, masks or tables."""

import math
import re
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from dresscut._util.boxes import Box
from dresscut._util.tables import Row, read_table
from dresscut.dataset.example import IGNORE, Example, plain_name
from dresscut.dataset.masks import read_label_map, read_mask
from dresscut.errors import DresscutError
from dresscut.names import CLASSES, JOINTS
from dresscut.photo import find_photos, has_photo_suffix

_FURTHEST = 1e6  # pixels, for a coordinate


def read_folder(path: Path, labels: str) -> list[Example]:
    """`labels` names the subfolder of label maps."""
    if not (images := _by_id(path / "images")):
        raise DresscutError(f"{path / 'images'} holds no photos")
    names = _read_classes(path / f"{labels.removesuffix('labels')}classes.txt")
    classes = tuple(dict.fromkeys(names))
    index, dresses = (_row_of_each(path / name, images) for name in ("index.csv", "dresses.csv"))
    joints, boxes = _read_joints(path / "joints.csv", images), _read_boxes(path / "boxes.csv", images)
    label_files, mask_files = _by_id(path / labels), _by_id(path / "masks")
    return [
        Example(
            id,
            image,
            subject=_words(index, id).get("subject"),
            tags=tuple(re.findall(r"[^\s,;|]+", _words(index, id).get("tags", ""))),
            classes=classes,
            joints=joints.get(id),
            labels=partial(_read_labels, label_files[id], names) if id in label_files else None,
            mask=partial(read_mask, mask_files[id]) if id in mask_files else None,
            checked=_words(index, id).get("checked"),
            boxes=tuple(boxes.get(id, ())),
            attributes=_words(dresses, id),
        )
        for id, image in images.items()
    ]


def _by_id(folder: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for file in find_photos(folder) if folder.is_dir() else ():
        if file == folder:
            raise DresscutError(f"{folder} cannot be listed")
        name = file.relative_to(folder).with_suffix("").as_posix()
        if files.setdefault(name, file) != file:
            raise DresscutError(f"{files[name]} and {file.name} have the same id; rename one")
    return files


def _read_classes(path: Path) -> tuple[str, ...]:
    """The name of each id in the label maps."""
    if not path.is_file():
        return CLASSES
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(path.read_bytes() or b" ", user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    names = tuple(plain_name(line) for line in text.splitlines() if line.strip())
    if not 0 < len(names) <= IGNORE:
        raise DresscutError(f"{path}: expected from 1 to {IGNORE} classes, one to a line, got {len(names)}")
    if odd := next((name for name in names if re.search(r"[\x00-\x1f]", name)), None):
        raise DresscutError(f"{path}: {odd[:40]!r} is not the name of a class; save the file as UTF-8 text")
    return names


def _read_labels(path: Path, names: tuple[str, ...]) -> np.ndarray:
    """Ids that share a name are one class."""
    ids, classes = read_label_map(path, len(names)), list(dict.fromkeys(names))
    if len(classes) == len(names):
        return ids
    return np.array([*map(classes.index, names), *[IGNORE] * (256 - len(names))], np.uint8)[ids]


def _rows(path: Path, ids: Collection[str]) -> Iterator[tuple[str, Row]]:
    """A table's rows, each with its photo's id. Those of photos that are not in the folder are passed over."""
    if not path.is_file():
        return
    spellings: dict[str, list[str]] = {}
    for id in ids:
        spellings.setdefault(_plain_id(id), []).append(id)
    stray, used = None, False
    for row in read_table(path, required=["id"]).rows:
        if row.problem:
            raise DresscutError(f"{path}, row {row.number}: {row.problem}")
        id = row.cells["id"]
        bare = id.rpartition(".")[0] if id not in ids and has_photo_suffix(id) else id
        photos = [bare] if bare in ids else spellings.get(_plain_id(bare), [])
        if len(photos) > 1:
            raise DresscutError(f"{path}, row {row.number}: the id {id!r} could be {' or '.join(photos)}")
        if photos:
            used = True
            yield photos[0], row
        else:
            stray = stray or id
    if stray and not used:
        raise DresscutError(f"{path}: no id, such as {stray[:80]!r}, is the name of a photo in images/")


def _plain_id(id: str) -> str:
    """What is left of an id after a spreadsheet has taken it for a number, or another system has spelled it."""
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", plain_name(id)).replace("\\", "/")


def _row_of_each(path: Path, ids: Collection[str]) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for id, row in _rows(path, ids):
        if rows.setdefault(id, row).cells != row.cells:
            raise DresscutError(f"{path}: rows {rows[id].number} and {row.number} differ, and are both for {id}")
    return rows


def _words(rows: dict[str, Row], id: str) -> dict[str, str]:
    """A photo's cells that are not empty, in lower case."""
    cells = rows[id].cells if id in rows else {}
    return {key: plain_name(value) for key, value in cells.items() if value and key != "id"}


def _read_joints(path: Path, ids: Collection[str]) -> dict[str, np.ndarray]:
    return {
        id: np.array([[_coordinate(path, row, f"{joint}_{axis}") for axis in "xy"] for joint in JOINTS])
        for id, row in _row_of_each(path, ids).items()
    }


def _read_boxes(path: Path, ids: Collection[str]) -> dict[str, list[tuple[str, Box]]]:
    boxes: dict[str, list[tuple[str, Box]]] = {}
    for id, row in _rows(path, ids):
        x0, y0, x1, y1 = (round(_coordinate(path, row, key)) for key in ("x0", "y0", "x1", "y1"))
        if x1 < x0 or y1 < y0:
            raise DresscutError(f"{path}, row {row.number}: the box ends before it starts")
        if name := plain_name(_cell(path, row, "class")):
            boxes.setdefault(id, []).append((name, (x0, y0, x1, y1)))
    return boxes


def _cell(path: Path, row: Row, column: str) -> str:
    if column not in row.cells:
        raise DresscutError(f"{path} has no column {column}")
    return row.cells[column]


def _coordinate(path: Path, row: Row, column: str) -> float:
    """A comma is a decimal mark, except before exactly three digits, where it may as well mark thousands."""
    text = _cell(path, row, column)
    try:
        value = float(re.sub(r",(?!\d{3}$)", ".", text))
    except ValueError:
        value = math.nan
    if not abs(value) < _FURTHEST:
        raise DresscutError(f"{path}, row {row.number}: {column} should be pixels, as in 1024.5, not {text[:40]!r}")
    return value
