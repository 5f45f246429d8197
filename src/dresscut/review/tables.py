"""The index.csv and joints.csv of an export. Each photo's cells are kept apart, so that several exports add up."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from dresscut._util.files import write_atomic
from dresscut._util.owned import STATE, OwnedFolder, kept_note
from dresscut.names import JOINTS
from dresscut.result import Segmentation

Cells = dict[str, str]

_COORDINATES = [f"{joint}_{axis}" for joint in JOINTS for axis in "xy"]
_TABLES = {"index.csv": ["subject", "tags", "verdict"], "joints.csv": _COORDINATES}
_TAG = re.compile(r"\w[\w-]*")  # one word, which a spreadsheet does not take for a formula


def cells_of(result: Segmentation, expect: str | None, verdict: str) -> Cells:
    """One photo's. A table has room for one person's joints, so a group has none."""
    shown = [*dict.fromkeys(garment.label for garment in result.garments)]
    tags = [*filter(_TAG.fullmatch, shown)]
    subject = expect if expect in tags else "" if result.labels.any() else "nothing"
    cells = {"subject": subject or "", "tags": " ".join(tags), "verdict": verdict}
    if len(result.people) == 1:
        cells |= {name: f"{value:.1f}" for name, value in zip(_COORDINATES, result.people[0].joints.flat, strict=True)}
    return cells


def keep_cells(out: OwnedFolder, tag: str, cells: Cells) -> None:
    """Store a photo's cells for `write_tables`."""
    write_atomic(_file(out, tag), json.dumps(cells).encode())


def write_tables(out: OwnedFolder, tags: Mapping[str, str]) -> Iterator[str]:
    """Write the tables for some photos, given by their ids. Yields a remark for each that a person has edited."""
    rows = []
    for id in sorted(tags):
        with suppress(OSError, ValueError, TypeError):  # the next export of that photo brings it back
            rows.append({**json.loads(_file(out, tags[id]).read_bytes()), "id": id})
    for name, columns in _TABLES.items():
        table = csv.DictWriter(text := io.StringIO(), ["id", *columns], extrasaction="ignore")
        table.writeheader()
        table.writerows(filled := [row for row in rows if columns[0] in row])
        if not filled:
            out.delete(name)
        elif (written := out.write_or_beside(name, text.getvalue().encode())).name != name:
            yield kept_note(out.folder / name, written)


def _file(out: OwnedFolder, tag: str) -> Path:
    return out.folder / STATE / "cells" / tag
