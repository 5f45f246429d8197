"""Google Merchant's XML feeds, in RSS or Atom."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from dresscut._util.grids import Changes
from dresscut._util.markup import Element, document_bytes, elements, remove
from dresscut._util.packing import pack, unpack
from dresscut._util.tables import Record, column_key

FEEDS = (".xml", ".rss", ".atom")

_ITEMS = ("item", "entry")


@dataclass
class Feed:
    """A feed as a table, with a row for each item and a cell for each of its elements."""

    path: str | os.PathLike[str]

    def records(self) -> Iterator[Record]:
        """The items, numbered from 1."""
        for number, item in enumerate(elements(self.path, unpack(self.path), _ITEMS), 1):
            cells = _cells(item)
            texts = [(cell.text or "").strip() or cell.get("href", "") for cell in cells]
            yield Record(number, tuple(_key(cell.tag) for cell in cells), texts)
            item.clear()

    def edited(self, changes: Changes) -> bytes:
        """The file with some elements changed. One whose new text is empty is taken out."""
        items = list(elements(self.path, unpack(self.path), _ITEMS))
        for number, texts in changes.items():
            cells = _cells(items[number - 1])
            for index, text in (texts or {}).items():
                if not text:
                    remove(cells[index])
                elif "href" in cells[index].attrib:
                    cells[index].set("href", text)
                else:
                    cells[index].text = text
        return pack(self.path, document_bytes(items[0]))


def _cells(item: Element) -> list[Element]:
    """Google's own elements come before those of RSS and Atom that share a name."""
    cells = (cell for cell in item.iterchildren("{*}*") if cell.get("rel", "alternate") == "alternate")
    return sorted(cells, key=lambda cell: "base.google.com" not in cell.tag)


@lru_cache(maxsize=4096)
def _key(tag: str) -> str:
    return column_key(tag.rpartition("}")[2])
