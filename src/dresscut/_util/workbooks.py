"""Excel workbooks."""

import io
import os
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from typing import Any

from dresscut._util.grids import Changes, Header, Number
from dresscut._util.markup import Element, document_bytes, elements, remove
from dresscut._util.packing import check_size
from dresscut.errors import DresscutError

_MOST_ROWS = 2**20  # Excel's own limit
_FORMULA_ORDER = "calcChain.xml"  # Excel makes it anew, and objects if it names a cell that has no formula
_PART_LISTS = {"[Content_Types].xml": "Types", "xl/_rels/workbook.xml.rels": "Relationships"}


def sheet_grids(path: str | os.PathLike[str], data: bytes) -> list["Worksheet"]:
    """A workbook's visible sheets."""
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions that it would not save
    with _reading(path):
        check_size(path, sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        return [Worksheet(path, data, sheet, sheet.title) for sheet in book if sheet.sheet_state == "visible"]


@contextmanager
def _reading(path: str | os.PathLike[str]) -> Iterator[None]:
    """openpyxl meets a damaged file with any kind of exception."""
    try:
        yield
    except DresscutError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:100] or type(error).__name__
        raise DresscutError(f"{path} is damaged, has a password or is not an Excel workbook: {cause}") from error


@dataclass
class Worksheet:
    """A `Grid` in a workbook. A formula's cell has the value that was last computed."""

    path: str | os.PathLike[str]
    data: bytes
    source: Any
    sheet: str | None
    encoding: str = "utf-8"

    def records(self, header: Header | None = None) -> Iterator[list[str] | None]:
        width = len(header.cells) if header else None  # what stands beside the table shifts no cell
        self.source.reset_dimensions()  # many generators state them wrongly
        with _reading(self.path):
            for count, row in enumerate(self.source.iter_rows()):
                if count == _MOST_ROWS:
                    raise ValueError("it has more rows than a sheet can hold")
                yield ["" if cell.value is None else _text(cell) for cell in row[:width]]

    def edited(self, header: Header, changes: Changes) -> bytes:
        """Only the sheet's XML is touched, since openpyxl would save no pictures, and formulas without their values."""
        result = io.BytesIO()
        with _reading(self.path), zipfile.ZipFile(io.BytesIO(self.data)) as old, zipfile.ZipFile(result, "w") as new:
            for part in old.infolist():
                data = old.read(part)
                if part.filename == self.source._worksheet_path:
                    (sheet,) = elements(self.path, data, ["worksheet"])
                    _edit(sheet, changes)
                    data = document_bytes(sheet)
                elif part.filename in _PART_LISTS:
                    (entries,) = elements(self.path, data, [_PART_LISTS[part.filename]])
                    entries[:] = [entry for entry in entries if _FORMULA_ORDER not in " ".join(entry.values())]
                    data = document_bytes(entries)
                if not part.filename.endswith(_FORMULA_ORDER):
                    new.writestr(copy(part), data)
        return result.getvalue()


def _text(cell: Any) -> str:
    """A value as text. A number has the decimals and the leading zeros that its cell shows."""
    value = cell.value
    if isinstance(value, str):
        from openpyxl.utils.escape import unescape

        return unescape(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace") if "_x" in value else value
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float):
        return str(value)
    if re.fullmatch("0+", style := cell.number_format) and isinstance(value, int):
        return str(value).zfill(len(style))
    if decimals := re.search(r"0\.(0{1,9})(?![0E])", style):
        return Number(f"{value:.{len(decimals[1])}f}")
    return str(value) if isinstance(value, int) else Number(f"{value:.15g}")


def _edit(sheet: Element, changes: Changes) -> None:
    from openpyxl.utils import coordinate_to_tuple, get_column_letter

    changed, orphaned, number = set(), set(), 0
    for row in sheet.iterfind("{*}sheetData/{*}row"):
        number, column = int(float(row.get("r", number + 1))), 0
        for cell in row.iterfind("{*}c") if number in changes else ():
            column = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else column + 1
            texts = changes[number]
            if (text := "" if texts is None else texts.get(column - 1)) is not None:
                changed.add(f"{get_column_letter(column)}{number}")
                orphaned |= {formula.get("si") for formula in cell.iterfind("{*}f[@si][@ref]")}
                _set_text(cell, text)
    for formula in sheet.findall("{*}sheetData/{*}row/{*}c/{*}f[@si]"):
        if formula.get("si") in orphaned:  # it was filled down from a cell that is now text, and keeps its value
            remove(formula)
    for links in sheet.findall("{*}hyperlinks"):
        links[:] = [link for link in links if link.get("ref") not in changed]
        if not len(links):
            remove(links)


def _set_text(cell: Element, text: str) -> None:
    """An inline string, which is never a formula. The cell keeps its place and its style."""
    kept = {name: value for name, value in cell.items() if name in ("r", "s")}
    cell.clear()
    cell.attrib.update(kept)
    if text:
        cell.set("t", "inlineStr")
        namespace = cell.tag.removesuffix("c")
        cell.append(cell.makeelement(f"{namespace}is"))
        cell[0].append(cell.makeelement(f"{namespace}t"))
        cell[0][0].text = text
