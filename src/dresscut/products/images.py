"""From a list's paths and URLs to files."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import product
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from dresscut.errors import DresscutError
from dresscut.photo import find_photos, has_photo_suffix
from dresscut.products.download import download

_Parts = tuple[str, ...]

_DEEPEST = 32
# Folders in which a shop keeps the photos of all its products: by a general word, by month, or by two first letters.
_STORE = re.compile(r"/(files|products?|images?|img|photos|pictures|media|assets|uploads(/\d{4}/\d\d)?|./.)$")
_SPREAD = re.compile(r"/(\w)/(\w)/([^/]+)")  # Magento's /f/r/front.jpg
# Names that every product's folder may hold.
_COMMON_NAME = re.compile(r"(front|back|side|main|detail|cover|image|img|photo|default|original)?[-_ ]?\d{0,2}", re.I)
_RENDITION = re.compile(r"(v|ver|version|w|h|width|height|crop|fit|q|quality|format|ssl)=|\d*$")


def is_url(reference: str) -> bool:
    """Whether a list's image is on the web."""
    return reference.lower().startswith(("http://", "https://"))


def check_url(url: str, what: str) -> str:
    """An address to which paths can be added, without its last slash."""
    if not re.fullmatch(r"https?://[^\s/?#]+[^\s?#]*", url := url.strip(), re.IGNORECASE):
        raise DresscutError(f"{what} must be like https://shop.example/path, not {url!r}")
    return url.rstrip("/")


def reference_name(reference: str) -> str:
    """An id for a product that has only its image: the path without the extension, or with a script's query."""
    path, query = "/".join(reference_parts(reference)), _query(reference)
    return f"{path}?{query}" if query and not has_photo_suffix(path) else os.path.splitext(path)[0]


def reference_parts(reference: str) -> _Parts:
    """The host, folders and name of a URL, without its query; or the folders and name of a path."""
    if is_url(reference):
        reference = unquote(re.split("[?#]", reference.partition("//")[2])[0])
    return tuple(part for part in re.split(r"[/\\]", reference) if part not in ("", "."))


class ImageFinder:
    """Finds the images of one list. Safe from threads.

    references: all of the list's images, so that two with one name are never taken for the same file.
    list_folder: where relative paths start.
    folder: local copies. An image matches the file whose path ends most like it, in any letter case,
        unless their folders say that they belong to different products.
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
            for parts, _ in {(_folded(reference_parts(reference)), _query(reference)) for reference in references}:
                self._claims.update(ending for ending in _endings(parts) if ending in self._files)

    def locate(self, reference: str) -> Path | str:
        """The image's file, or its URL if it is to be downloaded."""
        if not is_url(reference):
            written = reference.replace("\\", "/")
            names = [written, written.lstrip("/")]
            if (spread := _SPREAD.fullmatch(written)) and spread[3].lower().startswith((spread[1] + spread[2]).lower()):
                names.append(spread[3])
            for name, folder in product(dict.fromkeys(names), filter(None, (self._folder, self._list_folder))):
                if os.path.isfile(path := folder / name):
                    return path
        ending = next((ending for ending in _endings(reference_parts(reference)) if ending in self._files), None)
        match = self._files[ending] if ending and self._claims[ending] <= 1 else None
        if ending and match and self._agrees(reference, match, len(ending)):
            return match
        if is_url(reference) and self._download:
            return reference
        if match:
            raise DresscutError(f"there is no file for {reference}; {match} lies in a folder of another name")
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

    def _agrees(self, reference: str, file: Path, shared: int) -> bool:
        """Whether a file whose path ends in `shared` parts of a reference is its copy, and not another product's."""
        assert self._folder is not None
        folders = _folded(reference_parts(reference)[int(is_url(reference)) : -shared])
        names_nothing = not folders or _STORE.search("/" + "/".join(folders))
        common_name = shared == 1 and _COMMON_NAME.fullmatch(file.stem)
        if len(file.relative_to(self._folder).parts) > shared:
            return bool(names_nothing and not common_name)
        if names_nothing or not common_name or is_url(reference) or PureWindowsPath(reference).root:
            return True
        return folders[-1:] == _folded((self._folder.resolve().name,))


def _query(reference: str) -> str:
    """What a URL's query says of which picture it is, without its version and size."""
    query = reference.partition("#")[0].partition("?")[2] if is_url(reference) else ""
    return "&".join(pair for pair in query.split("&") if not _RENDITION.match(pair))


def _folded(parts: _Parts) -> _Parts:
    """macOS stores accents apart from their letters, so both sides are normalised."""
    return tuple(unicodedata.normalize("NFC", unquote(part)).casefold() for part in parts[-_DEEPEST:])


def _endings(parts: _Parts) -> list[_Parts]:
    """Longest first."""
    parts = _folded(parts)
    return [parts[start:] for start in range(len(parts))]
