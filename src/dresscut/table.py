"""CSV and TSV files as spreadsheets save them."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from dresscut.errors import DresscutError

MAX_BYTES = 2**30

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50  # lines
_LONGEST_CELL = 2**25  # product descriptions can hold whole pictures
_SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")


class Row(NamedTuple):
    """`number` is the row's in a spreadsheet. `cells` has every column, trimmed; if `problem` is set, distrust them."""

    number: int
    cells: dict[str, str]
    problem: str | None = None


class Table(NamedTuple):
    """`columns` are `column_key`s, and a repeated one ends in _2, _3 and so on. `rows` can be read once."""

    columns: list[str]
    rows: Iterator[Row]
    encoding: str


def column_key(heading: str) -> str:
    """A heading in lower case with underscores: "Image Src" and "g:image_src" both give "image_src"."""
    heading = re.sub(r"^g:|^.*\[(?=\w+\]$)", "", heading.strip().casefold())
    return "_".join(re.findall(r"[^\W_]+", heading))


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """A list's file, refused if it is past `MAX_BYTES`."""
    try:
        if os.path.getsize(path) > MAX_BYTES:
            raise DresscutError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB; split it")
        return Path(path).read_bytes()
    except OSError as error:
        raise DresscutError(f"cannot read {path}: {error.strerror}") from error


def read_table(
    path: str | os.PathLike[str],
    required: Sequence[str],
    alias: Callable[[str], str] = str,
    encoding: str | None = None,
) -> Table:
    """The rows below the first one that has the `required` columns, whatever the separator. Empty rows are left out.

    alias: turns a `column_key` into the name that it has in `required`.
    encoding: for a file that is not UTF-8, UTF-16 or Windows-1252.
    """
    from bs4.dammit import UnicodeDammit

    if Path(path).suffix.lower() in _SPREADSHEETS:
        raise DresscutError(f"{path} is a spreadsheet's own file; save it as CSV")
    decoded = UnicodeDammit(read_bytes(path), [encoding] if encoding else [], user_encodings=["utf-8", "windows-1252"])
    lines = io.StringIO(decoded.unicode_markup, newline="").readlines()
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))

    headers = []
    for separator in _SEPARATORS:
        for number, cells in enumerate(_records(lines[:_HEADER_WITHIN], separator), 1):
            keys = [column_key(cell) for cell in cells or ()]
            if set(required) <= {alias(key) for key in keys}:
                headers.append((sum(map(bool, keys)), -number, separator, keys))
    if not headers:
        first = next((line.strip() for line in lines if line.strip()), None)
        found = "the file is empty" if first is None else f"it starts with {first[:80]!r}"
        raise DresscutError(f"{path} needs a header row that names {' and '.join(required)}; {found}")
    _, number, separator, keys = max(headers)  # the widest, since a title above the header may be a column's name
    seen: Counter[str] = Counter()
    columns = []
    for key in keys:
        seen[key] += 1
        columns.append(key if seen[key] == 1 else f"{key}_{seen[key]}")
    records = islice(enumerate(_records(lines, separator), 1), -number, None)
    return Table(columns, _rows(records, keys, columns), decoded.original_encoding or "utf-8")


def _records(lines: list[str], separator: str) -> Iterator[list[str] | None]:
    """Each record's cells, or None for one whose quotation mark is never closed. Reading goes on at the next line."""
    start = 0
    while start < len(lines):
        reader = csv.reader(
            map(lines.__getitem__, range(start, len(lines))),
            delimiter=separator,
            skipinitialspace=True,
            strict=True,
        )
        done = 0
        try:
            for cells in reader:
                done = reader.line_num
                yield cells
            return
        except csv.Error:
            line = lines[start + done]
            whole = line.count('"') % 2 == 0 and len(line) < _LONGEST_CELL  # as in: "Luna" dress
            yield next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if whole else None
            start += done + 1


def _rows(records: Iterator[tuple[int, list[str] | None]], header: list[str], columns: list[str]) -> Iterator[Row]:
    for number, record in records:
        cells = [cell.strip() for cell in record or ()]
        problem = None
        if record is None:
            problem = "a quotation mark is not closed"
        elif not any(cells) or all(column_key(cell) == key for cell, key in zip(cells, header, strict=False)):
            continue
        elif any(cells[len(columns) :]):
            problem = f"it has {len(cells)} cells and the header {len(columns)}; quote cells that hold the separator"
        cells += [""] * (len(columns) - len(cells))
        yield Row(number, dict(zip(columns, cells, strict=False)), problem)
