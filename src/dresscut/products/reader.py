"""One reader for every kind of product list."""

import codecs
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from dresscut.errors import DresscutError
from dresscut.products.categories import Categories, CategoryTable
from dresscut.products.columns import Fields, field_of, first, gather, is_available, price_of, split_images
from dresscut.products.feed import feed_items
from dresscut.products.images import reference_parts
from dresscut.products.shopify import shopify_products
from dresscut.table import read_table

_FEEDS = (".xml", ".rss", ".atom")
_TABLES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xls", ".ods")

_Entry = tuple[int, Fields, str | None]  # a row's number, its fields and what is wrong with it


@dataclass(frozen=True)
class Product:
    """One entry of a list. `images` are paths or URLs as written there, the main one first; absent text is None.

    `group` is shared by the sizes and colours of one article. `row` is the spreadsheet's row, or the feed's item.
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
    size: str | None = None
    category: str | None = None
    expect: str | None = None


class BadRow(NamedTuple):
    """A row that gave no product."""

    row: int
    reason: str
    id: str | None = None

    def __str__(self) -> str:
        return f"row {self.row}{f' ({self.id})' if self.id else ''}: {self.reason}"


@dataclass
class ProductList:
    """`unmapped` counts the products of each category that gave no class."""

    path: Path
    products: list[Product] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)
    unmapped: Counter[str] = field(default_factory=Counter)
    guessed_encoding: str | None = None

    def notes(self) -> list[str]:
        """What the user should hear besides the bad rows, a line each."""
        notes = []
        if self.guessed_encoding:
            notes.append(f"{self.path} was read as {self.guessed_encoding}; if its text looks wrong, give --encoding")
        if self.unmapped:
            counts = ", ".join(f"{category!r} ({count})" for category, count in self.unmapped.most_common())
            notes.append(f"{self.path}: unmapped categories, which --categories can give a class: {counts}")
        return notes


def is_product_list(path: str | os.PathLike[str]) -> bool:
    """Whether a file's extension is that of a table or a feed."""
    return Path(path).suffix.lower() in _FEEDS + _TABLES


def read_products(
    path: str | os.PathLike[str],
    categories: CategoryTable = None,
    *,
    by_colour: bool = False,
    shop_url: str | None = None,
    encoding: str | None = None,
) -> ProductList:
    """Read a Shopify CSV, a Google Merchant TSV or XML feed, or a plain CSV with an image column.

    categories: the user's own table; see `Categories`.
    by_colour: give each colour of a Shopify product that has its own photo the id `handle/colour`.
    shop_url: the shop's address, from which a Shopify export's links are made.
    """
    found, table = ProductList(Path(path)), Categories(categories)
    products: dict[str, Product] = {}
    for number, fields, problem in _entries(found, by_colour, shop_url, encoding):
        id, images = first(fields, "id"), split_images(fields.get("image", []))
        if problem := problem or _problem(id, bool(images) or id in products):
            found.bad_rows.append(BadRow(number, problem, id or None))
            continue
        names, title = fields.get("category", []), first(fields, "title") or None
        if (earlier := products.get(id)) is None:
            known, expect = table.look_up(names)
            if names and not known:
                found.unmapped[names[0]] += 1
            texts = {name: first(fields, name) or None for name in ("group", "link", "colour", "size", "category")}
            products[id] = Product(
                id,
                tuple(dict.fromkeys(images)),
                number,
                title=title,
                price=price_of(fields) or None,
                in_stock=is_available(first(fields, "availability")),
                expect=expect,
                **texts,
            )
        elif title and earlier.title and title != earlier.title:
            found.bad_rows.append(BadRow(number, f"row {earlier.row} has the same id and another title", id))
        else:  # a row for each photo, or for each size
            in_stock = earlier.in_stock or ("availability" in fields and is_available(first(fields, "availability")))
            products[id] = replace(earlier, images=tuple(dict.fromkeys([*earlier.images, *images])), in_stock=in_stock)
    if not products and not found.bad_rows:
        raise DresscutError(f"{path} lists no products")
    found.products = list(products.values())
    found.bad_rows.sort(key=lambda bad: bad.row)
    return found


def _problem(id: str, has_image: bool) -> str | None:
    if not has_image:
        return "it has no image"
    if re.fullmatch(r"\d([.,]\d+)?E\+\d\d", id):
        return "a spreadsheet has rounded the id; format that column as text and export it again"
    return None if id else "it has no id"


def _entries(found: ProductList, by_colour: bool, shop_url: str | None, encoding: str | None) -> Iterable[_Entry]:
    if found.path.suffix.lower() in _FEEDS:
        return ((number, fields, None) for number, fields in enumerate(feed_items(found.path), 1))
    try:
        wanted = encoding and codecs.lookup(encoding).name
    except LookupError:
        raise DresscutError(f"unknown encoding {encoding!r}") from None
    table = read_table(found.path, ["image"], field_of, encoding)
    if wanted and not codecs.lookup(table.encoding).name.startswith(wanted.removesuffix("-sig")):
        raise DresscutError(f"{found.path} is not in the encoding {encoding}")
    if not wanted and not table.encoding.startswith("utf"):
        found.guessed_encoding = table.encoding
    entries = ((number, gather(cells.items()), problem) for number, cells, problem in table.rows)
    present = {field_of(column) for column in table.columns}
    if "handle" in present:
        return _shopify_entries(entries, by_colour, shop_url)
    return entries if "id" in present else map(_named_by_image, entries)


def _named_by_image(entry: _Entry) -> _Entry:
    number, fields, problem = entry
    images = split_images(fields.get("image", []))
    id = os.path.splitext("/".join(reference_parts(images[0])))[0] if images else ""
    return number, {**fields, "id": [id]}, problem


def _shopify_entries(entries: Iterable[_Entry], by_colour: bool, shop_url: str | None) -> Iterator[_Entry]:
    handles: dict[str, tuple[int, list[Fields]]] = {}
    for number, fields, problem in entries:
        if problem or "handle" not in fields:
            yield number, {"id": [first(fields, "handle")]}, problem or "it has no handle"
        else:
            handles.setdefault(first(fields, "handle"), (number, []))[1].append(fields)
    for number, rows in handles.values():
        for fields in shopify_products(rows, by_colour, shop_url):
            yield number, fields, None
