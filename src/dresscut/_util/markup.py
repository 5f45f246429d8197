"""XML from other programs, parsed so that it can be written again with its prefixes, comments and CDATA."""

import io
import os
from collections.abc import Iterator, Sequence
from typing import Any

from dresscut.errors import DresscutError

Element = Any  # lxml has no types of its own


def elements(path: str | os.PathLike[str], data: bytes, names: Sequence[str]) -> Iterator[Element]:
    """The elements of some names, in any namespace, each as soon as it has ended. `path` is for messages."""
    from lxml import etree

    tags = [f"{{*}}{name}" for name in names]
    try:
        parser = etree.iterparse(io.BytesIO(data.lstrip()), tag=tags, resolve_entities=False, strip_cdata=False)
        for count, (_, element) in enumerate(parser):
            if not count and (dtd := element.getroottree().docinfo.internalDTD) is not None and dtd.entities():
                raise DresscutError(f"{path} declares XML entities, which are not read")
            yield element
    except etree.XMLSyntaxError as error:
        raise DresscutError(f"{path} is not well-formed XML: {' '.join(error.msg.split())}") from error


def remove(element: Element) -> None:
    """Take an element out of its document."""
    element.getparent().remove(element)


def document_bytes(element: Element) -> bytes:
    """The whole document to which an element belongs, in the encoding that it declared."""
    from lxml import etree

    tree = element.getroottree()
    return etree.tostring(
        tree, encoding=tree.docinfo.encoding, xml_declaration=True, standalone=tree.docinfo.standalone or None
    )
