"""From a list's paths and URLs to files."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from dresscut.errors import DresscutError
from dresscut.photo import find_photos
from dresscut.products.download import download

_Parts = tuple[str, ...]


def is_url(reference: str) -> bool:
    """Whether a list's image is on the web."""
    return reference.lower().startswith(("http://", "https://"))


def reference_parts(reference: str) -> _Parts:
    """The host, folders and name of a URL, without its query; or the folders and name of a path."""
    if is_url(reference):
        reference = unquote(re.split("[?#]", reference.partition("//")[2])[0])
    return tuple(part for part in re.split(r"[/\\]", reference) if part not in ("", "."))


class ImageFinder:
    """Finds the images of one list. Safe from threads.

    references: all of the list's images, so that two with one name are never taken for the same file.
    list_folder: where relative paths start.
    folder: local copies. An image matches the file whose path ends most like it, in any letter case.
    download: fetch URLs that have no copy, into `cache` (by default the user's cache folder).
    skip: folders inside `folder` that hold no copies.
    """

    def __init__(
        self,
        references: Iterable[str],
        list_folder: Path,
        folder: Path | None = None,
        download: bool = False,
        cache: Path | None = None,
        skip: Iterable[Path] = (),
    ) -> None:
        if folder is not None and not folder.is_dir():
            raise DresscutError(f"the images folder {folder} does not exist")
        self._list_folder, self._folder, self._download, self._cache = list_folder, folder, download, cache
        self._files: dict[_Parts, Path | None] = {}  # by each ending of a path; None where several end so
        self._claims: Counter[_Parts] = Counter()
        if folder is not None:
            for path in find_photos(folder, skip):
                for ending in _endings(path.relative_to(folder).parts):
                    self._files[ending] = None if ending in self._files else path
            for parts in {_endings(reference_parts(reference) or ("",))[0] for reference in references}:
                self._claims.update(ending for ending in _endings(parts) if ending in self._files)

    def locate(self, reference: str) -> Path | str:
        """The image's file, or its URL if it is to be downloaded."""
        if not is_url(reference):
            for folder in filter(None, (self._folder, self._list_folder)):
                if os.path.isfile(path := folder / reference.replace("\\", "/")):
                    return path
        ending = next((ending for ending in _endings(reference_parts(reference)) if ending in self._files), None)
        if ending and (match := self._files[ending]) and self._claims[ending] <= 1:
            return match
        if is_url(reference) and self._download:
            return reference
        if ending:
            raise DresscutError(f"cannot tell which file in {self._folder} is {reference}: the name is not unique")
        if not is_url(reference):
            raise DresscutError(f"there is no file {reference} in {self._folder or self._list_folder.absolute()}")
        where = f"has no copy in {self._folder}; give" if self._folder else "is a URL; give --images FOLDER or"
        raise DresscutError(f"{reference} {where} --download")

    def file(self, reference: str) -> Path:
        """The image as a local file, downloaded now if need be."""
        place = self.locate(reference)
        return place if isinstance(place, Path) else download(place, self._cache)


def _endings(parts: _Parts) -> list[_Parts]:
    """Longest first. macOS stores accents apart from their letters, so both sides are normalised."""
    parts = tuple(unicodedata.normalize("NFC", unquote(part)).casefold() for part in parts)
    return [parts[start:] for start in range(len(parts))]
