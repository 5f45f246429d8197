"""WooCommerce's product CSV, in which each variation is a row that names its parent."""

import re
from collections.abc import Iterable, Iterator, Sequence

from dresscut.products.columns import Entry, Fields, field_of, first
from dresscut.products.lists import NO_IMAGE
from dresscut.products.variants import fold, option_columns

_TYPES = re.compile(r"\b(simple|variable|variation|grouped|external|subscription|bundle)|_variation", re.IGNORECASE)
_FORMULA_GUARD = re.compile(r"^'(?=[-=+@])")


def is_woocommerce(keys: Sequence[str]) -> bool:
    """Whether the columns could be WooCommerce's. A row whose type is none of its own is still read as a plain one."""
    fields = set(map(field_of, keys))
    return any(
        pair <= fields for pair in ({"type", "parent"}, {"type", "regular_price"}, {"published", "regular_price"})
    )


def woocommerce_entries(entries: Iterable[Entry], by_colour: bool, shop_url: str | None) -> Iterator[Entry]:
    """The products of an export's rows. A variation may come before its parent."""
    articles: list[Entry] = []
    variations: dict[str, list[Entry]] = {}
    for entry in entries:
        kind = first(entry.fields, "type")
        if entry.problem or (kind and not _TYPES.search(kind)):
            yield entry
        elif "variation" in kind.casefold() or (not kind and "parent" in entry.fields):
            fields = _plain(entry.fields)
            variations.setdefault(first(fields, "parent"), []).append(Entry(entry.rows, fields))
        else:
            articles.append(Entry(entry.rows, _plain(entry.fields)))
    for article in articles:
        ids = article.fields.get("id", [])  # the ID and the SKU, or the one that the row has
        names = [f"id:{ids[0]}", ids[-1]] if ids else []
        if shop_url and ids and ids[0].isdecimal():
            article.fields.setdefault("link", [f"{shop_url}/?post_type=product&p={ids[0]}"])
        yield from fold(article, [entry for name in names for entry in variations.pop(name, [])], by_colour)
    for parent, orphans in variations.items():
        for entry in orphans:
            problem = f"{NO_IMAGE}, and its parent {parent!r} is not in the list"
            yield entry if "image" in entry.fields else entry._replace(problem=problem)


def _plain(row: Fields) -> Fields:
    fields = {name: [_FORMULA_GUARD.sub("", text) for text in texts] for name, texts in row.items() if name != "type"}
    fields["id"] = [re.sub(r"^([0-9]+)\.0$", r"\1", id) for id in row.get("id", [])]
    fields["title"] = [first(fields, "title").replace("&amp;", "&")]
    fields["listed_in"] = _values(first(fields, "category"))
    fields |= {trait: [", ".join(_values(first(fields, field)))] for trait, field in option_columns(fields).items()}
    if "availability" in fields:  # it already allows for the quantity and for backorders
        fields["quantity"] = []
    if first(fields, "published") == "2":  # pending review
        fields["published"] = ["no"]
    return fields


def _values(cell: str) -> list[str]:
    return [value.strip().replace("\\,", ",") for value in re.split(r"(?<!\\),", cell) if value.strip()]
