"""The copy of a product list that a run leaves in its output folder."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from dresscut._util.files import portable_name
from dresscut._util.owned import STATE
from dresscut.batch.ledger import Entry, fingerprint
from dresscut.batch.roster import read_stored
from dresscut.batch.shared_files import SharedFiles
from dresscut.batch.storage import Folder, write
from dresscut.products import rewrite_list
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

    images: for each image, its product's id, its text in the list, and its entry's id. name: the copy's, once known.
    """

    path: str
    images: list[tuple[str, str, str]]
    base_url: str | None
    encoding: str | None
    name: str = ""

    @classmethod
    def stored(cls, folder: Folder) -> Iterator["ProductList"]:
        """Those that have been written back to a folder."""
        for name in sorted(folder.names(_LISTS)):
            if listed := read_stored(folder, name, lambda stored: cls(**stored)):
                yield replace(listed, path=folder.locate(listed.path))

    def write(self, folder: Folder, shared: SharedFiles, pictures: Mapping[str, str | None]) -> tuple[str, list[str]]:
        """Write the copy, with the entries' `pictures`. Returns its name in the folder, and notes for the user."""
        new: Pictures = {(product, image): pictures[id] for product, image, id in self.images if id in pictures}
        copy = rewrite_list(self.path, new, base_url=self.base_url, encoding=self.encoding)
        if not self.name:
            self.name = shared.claim(_names(Path(self.path)))
            stored = {**vars(self), "path": folder.path_to(os.path.realpath(self.path))}
            write(folder, f"{_LISTS}/{fingerprint(self.name)}.json", json.dumps(stored).encode())
        name = shared.write(self.name, lambda file: file.write(copy.data))
        remarks = {
            "images that got no picture stay as they were": copy.unchanged,
            "products without an image": copy.bare,
        }
        return name, [f"{remark}: {len(found)}" for remark, found in remarks.items() if found]


def _names(path: Path) -> Iterator[str]:
    """The list's own name, and others for when a file has that, as the list itself may."""
    yield (name := portable_name(path.name))
    for number in count(1):
        yield re.sub(r"(?i)(?=(\.[^.]+)?(\.gz)?$)", ".pictures" + f"-{number}" * (number > 1), name, count=1)
