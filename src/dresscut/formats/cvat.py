"""CVAT's "Segmentation mask 1.1" archive."""

import base64
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import IO, Any
from urllib.parse import unquote, urlsplit

from dresscut._image.drawing import class_colour
from dresscut._image.encoding import encode
from dresscut.formats.masks import Colour, chosen, painted, voc_colour
from dresscut.names import CLASSES, GARMENTS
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


def frame_names(stems: Mapping[str, str]) -> dict[str, str]:
    """For photos' paths and their outputs' stems, the names that CVAT gives those photos, whatever the stems are.

    A name is the photo's path without extension, from the deepest folder that holds all photos. Subfolders that a stem
    repeats stay in it, since the folder that was cut lies above them.
    """
    paths, roots = {}, []
    for photo, stem in stems.items():
        paths[photo] = _path(photo).split("/")
        if not _is_download(photo):
            folders = paths[photo][:-1]
            repeated = _shared([folders[::-1], stem.split("/")[-2::-1]])
            roots.append(folders[: len(folders) - repeated])
    depth, names, taken = _shared(roots), {}, set()
    for photo, parts in paths.items():
        path = "/".join([*(folder for folder in parts[depth:-1] if folder not in ("", "..")), parts[-1]])
        name = _line(posixpath.splitext(path)[0])
        while name in taken:  # CVAT cannot tell a.jpg from a.png; better that it says so than mixes up their masks
            name += "_"
        taken.add(name)
        names[photo] = name
    return names


def clashes(photos: Iterable[str]) -> list[str]:
    """A remark if CVAT cannot tell some of these photos apart, since it matches masks to names without extensions."""
    first: dict[str, str] = {}
    pairs = [(first.setdefault(posixpath.splitext(_path(photo))[0], photo), photo) for photo in dict.fromkeys(photos)]
    if not (pairs := [(one, other) for one, other in pairs if one != other]):
        return []
    more = f" (and {len(pairs) - 1} more)" if pairs[1:] else ""
    return [
        f"CVAT takes {' and '.join(pairs[0])} for one photo{more}, and will refuse cvat.zip; rename one and cut again"
    ]


def write_cvat(file: IO[bytes], entries: Iterable[dict[str, Any]]) -> None:
    """Write the zip file, holding one entry at a time. Of those with one name, the first counts."""
    labels = dict.fromkeys(["background", *GARMENTS])
    names: dict[str, None] = {}
    with zipfile.ZipFile(file, "w") as archive:
        for entry in entries:
            if entry["name"] in names:
                continue
            names[entry["name"]] = None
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


def _is_download(photo: str) -> bool:
    return photo.lower().startswith(("http://", "https://"))


def _path(photo: str) -> str:
    """CVAT keeps only a download's last part."""
    return unquote(posixpath.basename(urlsplit(photo).path)) if _is_download(photo) else photo


def _shared(paths: Sequence[Sequence[str]]) -> int:
    """How many folders some paths start with alike."""
    return len([*takewhile(lambda folders: len(set(folders)) == 1, zip(*paths, strict=False))])


def _line(text: str) -> str:
    """Text that survives as a line of the archive's lists, which are trimmed and in which # starts a comment."""
    return re.sub(r"^[#\s]|\s$|[\x00-\x1f\ud800-\udfff]", "_", text)


def _colour(label: str) -> Colour:
    """A taught class's colour comes from its name, so that results of different models can share an archive."""
    if label in CLASSES:
        return class_colour(CLASSES.index(label))
    red, green, blue, _ = zlib.crc32(label.encode(errors="replace")).to_bytes(4)
    return red | 1, green, blue
