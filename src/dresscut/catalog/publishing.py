"""Suggestions as static files, which any web server can hand to a page."""

import hashlib
import json
from pathlib import Path, PurePath
from typing import Any

from dresscut.files import write_atomic

FORMAT_VERSION = 1
THUMBNAILS = "thumbnails"


class Site:
    """A folder with `NAME.json` for the photo at each relative path `NAME`, and the thumbnails that those name."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def thumbnail_url(self, name: PurePath, jpeg: bytes) -> str:
        """Store a thumbnail under a name made from its bytes, and return its URL relative to a photo's JSON file."""
        file = f"{THUMBNAILS}/{hashlib.sha256(jpeg).hexdigest()[:24]}.jpg"
        if not (self.folder / file).exists():
            write_atomic(self.folder / file, jpeg)
        return "../" * (len(name.parts) - 1) + file

    def write(self, name: PurePath, record: dict[str, Any]) -> None:
        """Store one photo's record. It is public, so it names no folder above the photos' own."""
        record = {"format": FORMAT_VERSION, "photo": name.as_posix(), **record}
        write_atomic(self.folder / f"{name}.json", json.dumps(record).encode())
