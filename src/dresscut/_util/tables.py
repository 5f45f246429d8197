"""Tables as people save them: delimited text or a workbook, with the header somewhere near the top."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from dresscut._util.delimited import text_grids
from dresscut._util.grids import Changes, Grid, Header
from dresscut._util.packing import file_type, pack, unpack
from dresscut._util.workbooks import sheet_grids
from dresscut.errors import DresscutError

WORKBOOKS = (".xlsx", ".xlsm")
UNREAD = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "save it as CSV or .xlsx"),
    **dict.fromkeys((".zip", ".bz2"), "unpack it"),
}

_HEADER_WITHIN = 100  # rows
_MOST_COLUMNS = 2**14  # as in Excel
_LONGEST_HEADING = 200


class Record(NamedTuple):
    """A row as it is written. `cells` may be fewer than their `keys`; if `problem` is set, distrust them."""

    number: int
    keys: tuple[str, ...]
    cells: list[str]
    problem: str | None = None


class Row(NamedTuple):
    """A row with every column's trimmed cell by its key. A repeated key ends in _2, _3 and so on."""

    number: int
    cells: dict[str, str]
    problem: str | None = None


@dataclass
class Table:
    """`keys` are the columns' `column_key`s. `other_sheets` also have the required columns, and are not read."""

    path: str | os.PathLike[str]
    grid: Grid
    header: Header
    keys: tuple[str, ...]
    other_sheets: list[str]

    def records(self) -> Iterator[Record]:
        """The rows below the header, without empty ones and repeats of the header."""
        width, names = len(self.keys), [cell.strip() for cell in self.header.cells]
        for number, cells in islice(enumerate(self.grid.records(self.header), 1), self.header.number, None):
            if cells is None:
                yield Record(number, self.keys, [], "a quotation mark is not closed")
            elif len(cells) > width and "".join(cells[width:]).strip():
                problem = f"it has {len(cells)} cells and the header {width}; quote cells that hold the separator"
                yield Record(number, self.keys, cells, problem)
            elif any(map(str.strip, cells)) and not all(
                cell.strip("\ufeff ") == name for cell, name in zip(cells, names, strict=False)
            ):
                yield Record(number, self.keys, cells)

    @property
    def rows(self) -> Iterator[Row]:
        """The same rows, with their cells by name."""
        seen: Counter[str] = Counter()
        empty = {}
        for key in self.keys:
            seen[key] += 1
            empty[key if seen[key] == 1 else f"{key}_{seen[key]}"] = ""
        for number, _, cells, problem in self.records():
            yield Row(number, empty | dict(zip(empty, map(str.strip, cells), strict=False)), problem)

    def edited(self, changes: Changes) -> bytes:
        """The file with some cells changed, and all else as it is."""
        return pack(self.path, self.grid.edited(self.header, changes))


def column_key(heading: str) -> str:
    """A heading in lower case with underscores: "Image Src" and "g:image_src" both give "image_src"."""
    heading = unicodedata.normalize("NFKC", heading.strip()[:_LONGEST_HEADING])
    heading = re.sub(r"^[gG]:|^.*\[(?![A-Z]{3}\])(?=\w[\w ]*\]$)", "", heading)  # "Bild [image_link]", not "[EUR]"
    return "_".join(re.findall(r"[^\W_]+", heading.casefold()))


def read_table(
    path: str | os.PathLike[str],
    required: Sequence[str],
    alias: Callable[[str], str | None] = str,
    encoding: str | None = None,
) -> Table:
    """The table whose header has the `required` columns, whatever its separator or sheet.

    alias: turns a `column_key` into the name that it has in `required`, or None if the column means nothing.
    encoding: for text that is not UTF-8, UTF-16 or Windows-1252.
    """
    if (kind := file_type(path)) in UNREAD:
        raise DresscutError(f"{path}: {kind} files are not read; {UNREAD[kind]}")
    if not (data := unpack(path)):
        raise DresscutError(f"{path} is empty")
    grids: Sequence[Grid] = sheet_grids(path, data) if kind in WORKBOOKS else text_grids(path, data, encoding)
    found, start = [], ""
    for grid in grids:
        for number, cells in enumerate(islice(grid.records(), _HEADER_WITHIN), 1):
            start = start or " ".join(cells or ()).strip()[:80]
            if cells and len(cells) <= _MOST_COLUMNS:
                keys = tuple(map(column_key, cells))
                if set(required) <= (names := {alias(key) for key in keys if key} - {None}):
                    found.append((len(names), Table(path, grid, Header(number, cells), keys, [])))
    if not found:
        seen = f"it starts with {start!r}" if start else "it is empty"
        raise DresscutError(f"{path} needs a header row that names {' and '.join(required)}; {seen}")
    _, table = max(found, key=lambda pair: pair[0])  # the fullest, since a title or a cell may be a column's name
    sheets = dict.fromkeys(other.grid.sheet for _, other in found)
    table.other_sheets = [sheet for sheet in sheets if sheet and sheet != table.grid.sheet]
    return table
