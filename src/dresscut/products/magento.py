"""Magento 2's product CSV, in which a configurable product names the rows that are its children."""

import re
from collections.abc import Iterable, Iterator, Sequence

from dresscut.products.columns import Entry, Fields, first, split_images
from dresscut.products.stock import says_yes
from dresscut.products.variants import fold, trait_of

_OWN_COLUMNS = {"base_image", "product_online", "store_view_code", "attribute_set_code", "configurable_variations"}
_COMPOSITE = ("configurable", "bundle", "grouped")  # their own quantity is always 0
_TYPES = (*_COMPOSITE, "simple", "virtual", "downloadable", "giftcard")


def is_magento(keys: Sequence[str]) -> bool:
    """Whether the columns are Magento's."""
    return not _OWN_COLUMNS.isdisjoint(keys)


def magento_entries(entries: Iterable[Entry], by_colour: bool, shop_url: str | None) -> Iterator[Entry]:
    """The products of an export's rows. A child may come before its parent."""
    skus: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.problem or "id" not in entry.fields:
            yield entry
        else:
            skus.setdefault(first(entry.fields, "id"), []).append(entry)
    products = {}
    for sku, rows in skus.items():
        head = min(rows, key=lambda row: "store_view" in row.fields)  # the others translate it
        title, own = first(head.fields, "title"), []
        for row in rows:
            if "store_view" in row.fields or first(row.fields, "title") in ("", title):
                own.append(row)
            else:
                yield row._replace(problem=f"row {head.rows[0]} has the same id and another title")
        images = [image for row in (head, *own) for image in _images(row.fields)]
        products[sku] = Entry(tuple(row.rows[0] for row in own), _plain(head.fields, shop_url) | {"image": images})
    children = {sku: _children(entry.fields, products) for sku, entry in products.items() if "children" in entry.fields}
    taken = {first(child.fields, "id") for entries in children.values() for child in entries}
    for sku, entry in products.items():
        if sku not in taken:
            yield from fold(entry, children.get(sku, []), by_colour)


def _plain(row: Fields, shop_url: str | None) -> Fields:
    fields = _traits(_pairs(first(row, "attributes"))) | row
    fields["listed_in"] = [path.strip() for path in re.split(r",(?! )|\|", first(row, "category")) if path.strip()]
    kind = first(row, "type").casefold()
    if kind in _TYPES:
        fields["type"] = []
    if first(row, "published") == "2":  # disabled
        fields["published"] = ["no"]
    if kind in _COMPOSITE or "children" in row:
        fields["quantity"] = []
    if says_yes(first(row, "manage_stock")) is False and not says_yes(first(row, "default_manage_stock")):
        fields["quantity"] = fields["availability"] = []
    if shop_url and "url_key" in row:
        fields["link"] = [f"{shop_url}/{first(row, 'url_key')}.html"]
    return fields


def _images(row: Fields) -> list[str]:
    hidden = set(split_images(row.get("hidden_image", [])))
    images = split_images([*row.get("image", []), *row.get("small_image", [])])
    return [image for image in images if image not in hidden] or images[:1]


def _children(row: Fields, products: dict[str, Entry]) -> list[Entry]:
    """A child is seldom visible by itself, which says nothing against it."""
    children = []
    for pairs in map(_pairs, first(row, "children").split("|")):
        if (child := products.get(pairs.get("sku", ""))) and "children" not in child.fields:
            children.append(Entry(child.rows, child.fields | _traits(pairs) | {"status": []}))
    return children


def _pairs(text: str) -> dict[str, str]:
    """From `color=Red,size="S"`. A comma that no name follows belongs to a value."""
    pairs = (pair.partition("=") for pair in re.split(r",(?= ?\w+=)", text))
    return {name.strip(): value.strip(' "') for name, _, value in pairs}


def _traits(pairs: dict[str, str]) -> Fields:
    return {trait: [value.replace("|", ", ")] for name, value in pairs.items() if value and (trait := trait_of(name))}
