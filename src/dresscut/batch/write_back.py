"""The copy of a product list that a run leaves in its output folder."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path, PureWindowsPath

from dresscut._util.files import portable_name
from dresscut._util.owned import STATE
from dresscut.batch.ledger import Entry, fingerprint
from dresscut.batch.roster import read_stored
from dresscut.batch.shared_files import SharedFiles
from dresscut.batch.storage import Folder, write
from dresscut.products import rewrite_list
from dresscut.products.images import is_url
from dresscut.products.writer import Pictures

_LISTS = f"{STATE}/lists"


def main_picture(entry: Entry) -> str | None:
    """The cut-out that stands for a photo: that of the expected garment, or else of the first wearer's largest."""
    if not entry.finished or entry.record["status"] != "ok" or not (cutouts := entry.files.get("cutout")):
        return None
    garments = sorted(entry.record["garments"], key=lambda garment: garment["label"] != entry.record.get("expect"))
    names = (garment.get("file") for garment in garments)
    return next((name for name in names if isinstance(name, str) and name in cutouts), next(iter(cutouts)))


@dataclass
class ProductList:
    """All that writing a list back needs. It is stored, so that a verdict can change the copy without a run.

    images: for each image, its product's id, its text in the list, its entry's id, and the path to it from the output
        folder, if it was found. name: the copy's, once known.
    """

    path: str
    images: list[tuple[str, str, str, str]]
    base_url: str | None
    encoding: str | None
    name: str = ""

    def __post_init__(self) -> None:
        if b"\0" in os.fsencode(self.path + (self.encoding or "")):
            raise ValueError("a field does not hold what it should")

    @classmethod
    def stored(cls, folder: Folder) -> Iterator["ProductList"]:
        """Those that have been written back to a folder."""
        for name in sorted(folder.names(_LISTS)):
            if listed := read_stored(folder, name, cls):
                yield replace(listed, path=folder.locate(listed.path))

    def write(self, folder: Folder, shared: SharedFiles, pictures: Mapping[str, str | None]) -> tuple[str, list[str]]:
        """Write the copy, with the entries' `pictures`. Returns its name in the folder, and notes for the user."""
        new: Pictures = {(product, image): pictures[id] for product, image, id, _ in self.images if id in pictures}
        places: Pictures = {
            (p, image): place
            for p, image, id, place in self.images
            if place and id not in pictures and self._moves(image)
        }
        relocate = partial(self._relocated, folder)
        copy = rewrite_list(
            self.path, new, base_url=self.base_url, encoding=self.encoding, places=places, relocate=relocate
        )
        if not shared.holds(self.name):
            self.name = shared.claim(_names(Path(self.path)))
            stored = {**vars(self), "path": folder.path_to(os.path.realpath(self.path))}
            write(folder, f"{_LISTS}/{fingerprint(self.name)}.json", json.dumps(stored).encode())
        name = shared.write(self.name, lambda file: file.write(copy.data))
        remarks = {
            "images that got no picture are still the original": copy.unchanged,
            "products without an image": copy.bare,
        }
        return name, [f"{remark}: {len(found)}" for remark, found in remarks.items() if found]

    def _moves(self, image: str) -> bool:
        """Whether an image's text depends on where the list is. In a copy for the shop, its own names do not."""
        if is_url(image) or PureWindowsPath(image).anchor:
            return False
        return not self.base_url or os.path.isfile(self._beside(image))

    def _relocated(self, folder: Folder, image: str) -> str:
        """The path from the output folder to a file that lies beside the list. Any other text stays."""
        found = self._moves(image) and os.path.isfile(path := self._beside(image))
        return folder.path_to(os.path.realpath(path)) if found else image

    def _beside(self, image: str) -> Path:
        return Path(self.path).parent / image.replace("\\", "/")


def _names(path: Path) -> Iterator[str]:
    """The list's own name, and others for when a file has that, as the list itself may."""
    yield (name := portable_name(path.name))
    for number in count(1):
        yield re.sub(r"(?i)(?=(\.[^.]+)?(\.gz)?$)", ".pictures" + f"-{number}" * (number > 1), name, count=1)
