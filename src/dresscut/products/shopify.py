"""Shopify's product CSV, in which the rows after a handle's first add variants and images."""

import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote

from dresscut.products.columns import Entry, Fields, field_of, first, position
from dresscut.products.variants import fold, option_columns

_OWN_COLUMNS = re.compile(r"url_handle|image_src|product_image_url|body_html|variant_.*|option_?1_.*")
_OF_A_VARIANT = {"price", "id", "option_value_1", "variant_image"}
# Shopify's category metafield holds colours and patterns alike.
_PATTERNS = re.compile(
    r"floral|strip|dot|check|plaid|tartan|animal|leopard|camo|geometric|paisley|abstract|solid", re.I
)


def is_shopify(keys: Sequence[str]) -> bool:
    """A column named "handle" is not enough: bags have handles too."""
    return "handle" in map(field_of, keys) and any(map(_OWN_COLUMNS.fullmatch, keys))


def shopify_entries(
    entries: Iterable[Entry], keys: Sequence[str], by_colour: bool, shop_url: str | None
) -> Iterator[Entry]:
    """The products of an export's rows."""
    handles: dict[str, list[Entry]] = {}
    titled: dict[str, Entry] = {}
    for entry in entries:
        handle, problem = first(entry.fields, "handle"), entry.problem
        if not problem and handle and "title" in entry.fields:
            earlier = titled.setdefault(handle, entry)
            if earlier.fields["title"] != entry.fields["title"]:
                problem = f"row {earlier.rows[0]} has the same handle and another title"
        if problem or not handle:
            yield Entry(entry.rows, {"id": [handle]}, problem or "it has no handle")
        else:
            handles.setdefault(handle, []).append(entry)
    names_tracker = "tracker" in map(field_of, keys)
    for handle, rows in handles.items():
        head = titled.get(handle, rows[0]).fields
        options = option_columns(head)
        variants = [
            Entry(row.rows, _variant(row.fields, options, names_tracker))
            for row in rows
            if not _OF_A_VARIANT.isdisjoint(row.fields)
        ]
        images = [
            cell for fields in sorted((row.fields for row in rows), key=position) for cell in fields.get("image", [])
        ]
        article = _traits(first(head, "colour_pattern")) | head | {"id": [handle], "group": [handle], "image": images}
        if shop_url:
            article["link"] = [f"{shop_url}/products/{quote(handle)}"]
        yield from fold(Entry(tuple(row.rows[0] for row in rows), article), variants, by_colour)


def _variant(row: Fields, options: dict[str, str], names_tracker: bool) -> Fields:
    """Status and publication belong to the whole product. Stock that is not tracked never runs out."""
    fields = row | {trait: row.get(field, []) for trait, field in options.items()}
    fields |= {"image": row.get("variant_image", []), "status": [], "published": []}
    return fields | {"quantity": []} if names_tracker and "tracker" not in row else fields


def _traits(metafield: str) -> Fields:
    values = [value.strip() for value in re.split("[;,]", metafield) if value.strip()]
    patterns = [value for value in values if _PATTERNS.search(value)]
    return {"pattern": [", ".join(patterns)], "colour": [", ".join(v for v in values if not _PATTERNS.search(v))]}
