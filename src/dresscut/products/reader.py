"""One reader for every kind of product list."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from dresscut._util.packing import file_type
from dresscut._util.tables import UNREAD, WORKBOOKS, Table, read_table
from dresscut.errors import DresscutError
from dresscut.products.categories import Categories, CategoryTable
from dresscut.products.collector import Collector
from dresscut.products.columns import Entry, field_of, first, gather, split_images
from dresscut.products.feed import FEEDS, Feed
from dresscut.products.images import check_url, reference_name
from dresscut.products.lists import ProductList
from dresscut.products.magento import is_magento, magento_entries
from dresscut.products.sales import Amounts
from dresscut.products.shopify import is_shopify, shopify_entries
from dresscut.products.woocommerce import is_woocommerce, woocommerce_entries

_TYPES = (".csv", ".tsv", ".tab", ".txt", ".gz", *FEEDS, *WORKBOOKS, *UNREAD)


def is_product_list(path: str | os.PathLike[str]) -> bool:
    """Whether a file's extension is that of a table or a feed."""
    return file_type(path) in _TYPES


def open_list(path: str | os.PathLike[str], encoding: str | None = None) -> Table | Feed:
    """A list's file, whose rows can be read and edited."""
    return Feed(path) if file_type(path) in FEEDS else read_table(path, ["image"], field_of, encoding)


def read_products(
    path: str | os.PathLike[str],
    categories: CategoryTable = None,
    *,
    by_colour: bool = False,
    shop_url: str | None = None,
    encoding: str | None = None,
    currency: str | None = None,
    details: bool = True,
) -> ProductList:
    """Read an export of Shopify, WooCommerce or Magento, a Google Merchant feed, or a table with an image column.

    categories: the user's own table; see `Categories`.
    by_colour: give each colour of an exported product that has its own photo the id `id/colour`.
    shop_url: the shop's address, from which an export's links are made.
    currency: for prices that are bare numbers.
    details: False gives only each product's id, images, rows and title, in about half the time.
    """
    shop_url = check_url(shop_url, "the shop's address") if shop_url else None
    found, file = ProductList(Path(path)), open_list(path, encoding)
    entries = _counted(gather(file.records()), found)
    if isinstance(file, Table):
        found.remarks = _remarks(file, encoding)
        entries = _table_entries(entries, file.keys, by_colour, shop_url)
    collector = Collector(found, Categories(categories), Amounts(file.records), shop_url, currency, details)
    for entry in entries:
        collector.add(entry)
    collector.finish()
    if not found.rows_read:
        raise DresscutError(f"{path} lists no products")
    return found


def _counted(entries: Iterable[Entry], found: ProductList) -> Iterator[Entry]:
    for entry in entries:
        found.rows_read += 1
        yield entry


def _remarks(table: Table, encoding: str | None) -> list[str]:
    remarks = []
    if not encoding and not table.grid.encoding.startswith("utf"):
        remarks.append(f"read as {table.grid.encoding}; if its text looks wrong, give --encoding")
    if table.other_sheets:
        remarks.append(f"only the sheet {table.grid.sheet!r} was read, not {', '.join(map(repr, table.other_sheets))}")
    return remarks


def _table_entries(
    entries: Iterator[Entry], keys: tuple[str, ...], by_colour: bool, shop_url: str | None
) -> Iterator[Entry]:
    if is_shopify(keys):
        return shopify_entries(entries, keys, by_colour, shop_url)
    if "id" not in (fields := set(map(field_of, keys))):
        entries = (_named(entry, "handle" in fields) for entry in entries)
    if is_magento(keys):
        return magento_entries(entries, by_colour, shop_url)
    return woocommerce_entries(entries, by_colour, shop_url) if is_woocommerce(keys) else entries


def _named(entry: Entry, by_handle: bool) -> Entry:
    images = split_images(entry.fields.get("image", []))
    entry.fields["id"] = [first(entry.fields, "handle") if by_handle else reference_name(images[0]) if images else ""]
    return entry
