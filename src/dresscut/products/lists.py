"""What a product list holds, once it is read."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

NO_IMAGE = "it has no image"
"""How a bad row's reason starts where nothing else is wrong with it."""

_MOST_NAMED = 100


@dataclass(frozen=True, slots=True)
class Product:
    """One entry of a list. `images` are paths or URLs as written there, the main one first; absent text is None.

    `group` is shared by the sizes and colours of one article if `variant` is true, and may otherwise be a department.
    `amount` is the price as a number. `rows` are all the spreadsheet's rows, or the feed's items, that went into it,
    and `row` is the first.
    """

    id: str
    images: tuple[str, ...]
    row: int
    group: str | None = None
    title: str | None = None
    link: str | None = None
    price: str | None = None
    in_stock: bool = True
    colour: str | None = None
    pattern: str | None = None
    age_group: str | None = None
    size: str | None = None
    category: str | None = None
    expect: str | None = None
    rows: tuple[int, ...] = ()
    amount: float | None = None
    variant: bool = False


class BadRow(NamedTuple):
    """A row that gave no product."""

    row: int
    reason: str
    id: str | None = None

    def __str__(self) -> str:
        return f"row {self.row}{f' ({_short(self.id)})' if self.id else ''}: {self.reason}"


@dataclass
class ProductList:
    """Each of the `rows_read`, which are those that are not empty, is in a product's `rows` or among the `bad_rows`.

    unmapped: the number of products in each category that gave no class.
    doubts: for each remark on prices, stock and links, the rows that it concerns.
    remarks: on the file as a whole.
    """

    path: Path
    products: list[Product] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)
    rows_read: int = 0
    unmapped: Counter[str] = field(default_factory=Counter)
    doubts: dict[str, list[int]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def notes(self, selling: bool = True) -> list[str]:
        """What the user should hear besides the bad rows, a line each. Without `selling`, the doubts are left out."""
        notes = list(self.remarks)
        if bad := len(self.bad_rows):
            notes.append(f"of {self.rows_read} rows, {self.rows_read - bad} used and {bad} reported")
        for doubt, rows in self.doubts.items() if selling else ():
            notes.append(f"{doubt} (row{'s' * (len(rows) > 1)} {_some([*map(str, rows)], 5)})")
        if self.unmapped:
            counts = [f"{_short(category)!r} ({count})" for category, count in self.unmapped.most_common()]
            notes.append(f"unmapped categories, which --categories can give a class: {_some(counts, _MOST_NAMED)}")
        return [f"{self.path}: {note}" for note in notes]


def _some(texts: list[str], most: int) -> str:
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")


def _short(text: str) -> str:
    return " ".join(text[:200].split())
