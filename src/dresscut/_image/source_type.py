"""IPTC's Digital Source Type: the XMP property that says whether a picture was taken, drawn or generated."""

import re

_NAMESPACE = "http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
_PROPERTY = f"{{{_NAMESPACE}}}DigitalSourceType"
_VOCABULARY = "cv.iptc.org/newscodes/digitalsourcetype/"
_TERM = re.compile(rf"(?:https?://{re.escape(_VOCABULARY)}|digsrctype:)?([A-Za-z]{{1,64}})")


def read_source_type(xmp: bytes) -> str | None:
    """The term in an XMP packet, such as "trainedAlgorithmicMedia"."""
    if b"DigitalSourceType" not in xmp:
        return None
    from defusedxml.ElementTree import fromstring

    for element in fromstring(xmp.strip(b"\0 \t\r\n")).iter():
        # RDF writes a property as an attribute, as an element's text, or as that element's rdf:resource.
        values = [element.text, *element.attrib.values()] if element.tag == _PROPERTY else [element.get(_PROPERTY)]
        for value in filter(None, values):
            if term := _TERM.fullmatch(value.strip()):
                return term[1]
    return None


def source_type_xmp(term: str | None) -> bytes:
    """An XMP packet that holds only this term; empty for None."""
    if term is None:
        return b""
    return (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" xmlns:Iptc4xmpExt="{_NAMESPACE}" '
        f'Iptc4xmpExt:DigitalSourceType="http://{_VOCABULARY}{term}"/>'
        '</rdf:RDF></x:xmpmeta><?xpacket end="r"?>'
    ).encode()
