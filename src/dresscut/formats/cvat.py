"""CVAT's "Segmentation mask 1.1" archive."""

import base64
import re
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from typing import IO, Any

from dresscut.encoding import encode
from dresscut.formats.masks import Colour, chosen, painted, voc_colour
from dresscut.names import CLASSES, GARMENTS
from dresscut.overlay import class_colour
from dresscut.result import Garment, Segmentation


def cvat_entry(result: Segmentation, name: str, garments: Sequence[Garment] | None = None) -> dict[str, Any]:
    """One photo's masks for `write_cvat`. CVAT matches `name`, the photo's path without extension, to a frame."""
    garments = chosen(result, garments)
    pictures = {
        "SegmentationClass": painted(result, [(garment, _colour(garment.label)) for garment in garments]),
        "SegmentationObject": painted(result, [(garment, voc_colour(n)) for n, garment in enumerate(garments, 1)]),
    }
    return {
        "name": _line(name),
        "classes": result.classes[len(CLASSES) :],
        "pictures": {folder: base64.b64encode(encode(picture)).decode() for folder, picture in pictures.items()},
    }


def write_cvat(file: IO[bytes], entries: Iterable[dict[str, Any]]) -> None:
    """Write the zip file, holding one entry at a time."""
    labels = dict.fromkeys(["background", *GARMENTS])
    names = []
    with zipfile.ZipFile(file, "w") as archive:
        for entry in entries:
            names.append(entry["name"])
            labels.update(dict.fromkeys(entry["classes"]))
            for folder, picture in entry["pictures"].items():
                archive.writestr(zipfile.ZipInfo(f"{folder}/{entry['name']}.png"), base64.b64decode(picture))
        spelled: dict[str, str] = {}
        for label in labels:
            name = _line(label.replace(":", "_"))
            while name in spelled:
                name += "_"
            spelled[name] = ",".join(map(str, _colour(label)))
        archive.writestr(zipfile.ZipInfo("labelmap.txt"), "".join(f"{name}:{rgb}::\n" for name, rgb in spelled.items()))
        archive.writestr(zipfile.ZipInfo("ImageSets/Segmentation/default.txt"), "".join(f"{name}\n" for name in names))


def _line(text: str) -> str:
    """Text that survives as a line of the archive's lists, which are trimmed and in which # starts a comment."""
    return re.sub(r"^[#\s]|\s$|[\x00-\x1f\ud800-\udfff]", "_", text)


def _colour(label: str) -> Colour:
    """A taught class's colour comes from its name, so that results of different models can share an archive."""
    if label in CLASSES:
        return class_colour(CLASSES.index(label))
    red, green, blue, _ = zlib.crc32(label.encode(errors="replace")).to_bytes(4)
    return red | 1, green, blue
