"""What delimited text and a workbook's sheets have in common."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, Protocol

Changes = Mapping[int, Mapping[int, str] | None]
"""New texts by row number and column index. None in place of a row's changes takes the row out."""


class Header(NamedTuple):
    """The row that names the columns. Rows are numbered from 1, as in a spreadsheet."""

    number: int
    cells: list[str]


class Grid(Protocol):
    """Rows of text cells. Without a `header`, the rows are good only for finding one."""

    sheet: str | None
    encoding: str

    def records(self, header: Header | None = None) -> Iterator[list[str] | None]:
        """Every row's cells from the top, or None for a row whose quotation mark is not closed."""

    def edited(self, header: Header, changes: Changes) -> bytes:
        """The whole file with some cells that were filled changed, and all else as it is."""


class Number(str):
    """A cell that its file stores as a number, so that a point in it is a decimal mark."""
