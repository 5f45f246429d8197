"""Google Merchant's XML feeds, in RSS or Atom."""

import io
import os
from collections.abc import Iterator

from dresscut.errors import DresscutError
from dresscut.products.columns import Fields, gather
from dresscut.table import column_key, read_bytes


def feed_items(path: str | os.PathLike[str]) -> Iterator[Fields]:
    """The fields of each item. Google's own elements count before those of RSS and Atom that share a name."""
    from defusedxml import DefusedXmlException, ElementTree

    try:
        for _, item in ElementTree.iterparse(io.BytesIO(read_bytes(path).lstrip())):
            if _name(item.tag) in ("item", "entry"):
                elements = sorted(item, key=lambda element: "base.google.com" not in element.tag)
                yield gather(
                    (_name(element.tag), (element.text or "").strip() or element.get("href", ""))
                    for element in elements
                    if element.get("rel", "alternate") == "alternate"
                )
                item.clear()
    except DefusedXmlException as error:
        raise DresscutError(f"{path} declares XML entities, which a product feed has no use for") from error
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise DresscutError(f"{path} is not well-formed XML: {error}") from error


def _name(tag: str) -> str:
    return column_key(tag.rpartition("}")[2])
