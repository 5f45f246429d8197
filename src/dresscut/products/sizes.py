"""Telling the rows that are sizes of one product from those that only have something in common."""

import re
from collections.abc import Sequence

from dresscut.products.lists import Product

_SIZE_WORD = re.compile(r"size|\d?x*[sl]|m|small|medium|large")


def by_size(rows: Sequence[Product]) -> list[list[Product]]:
    """The rows of each product in one colour. Rows of two classes, as a top and a skirt in one photo, stay apart."""
    keys = [*map(_shared, rows)]
    classes = {key: row.expect for key, row in zip(keys[::-1], rows[::-1], strict=True) if row.expect}
    found: dict[tuple, list[Product]] = {}
    for key, row in zip(keys, rows, strict=True):
        found.setdefault((key, row.expect or classes.get(key)), []).append(row)
    return list(found.values())


def _shared(row: Product) -> tuple:
    """What the sizes of one product have in common."""
    colour, pattern = ((text or "").casefold() for text in (row.colour, row.pattern))
    if not row.group:
        return ("sized", colour, pattern, row.images[0]) if row.size else ("single", row.id)
    if row.variant:
        return "variant", row.group, colour, pattern, colour or row.images[0]
    name = _name(row)
    return "grouped", row.group, colour, pattern, name, (row.size and name and colour) or row.images[0]


def _name(row: Product) -> tuple[str, ...]:
    """A title's words, without the size."""
    words, size = (re.findall(r"\w+", (text or "").casefold()) for text in (row.title, row.size))
    return tuple(word for word in words if word not in size and not _SIZE_WORD.fullmatch(word))
