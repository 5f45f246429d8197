"""From the inputs on a command line to one job for each photo."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from dresscut._util.owned import Outputs
from dresscut.batch.file_names import Template
from dresscut.batch.ledger import Ledger, fingerprint
from dresscut.batch.options import ListOptions, Options
from dresscut.batch.storage import LocalFolder, RemoteFolder, file_stamp, is_remote
from dresscut.errors import DresscutError
from dresscut.formats.review import FAILED
from dresscut.formats.writers import safe_name
from dresscut.names import NOT_GARMENTS, check_name
from dresscut.photo import find_photos, has_photo_suffix, is_hidden
from dresscut.products import ImageFinder, Product, is_product_list, read_products
from dresscut.products.download import day
from dresscut.products.images import is_url, reference_parts
from dresscut.result import failure_record

STDIN = "-"

_RECENT_IMAGES = 4096  # the sizes of an article repeat its images, row after row
_OWN_OUTPUTS = "Files that an earlier run wrote to the output folder were passed over"


@dataclass(slots=True)
class Job:
    """One photo to cut.

    photo: its path as the user knows it. source: where any machine finds it.
    id, key, origin, wanted, stem, stamp: as in `ledger.Entry`. inherits: the ids of entries whose files it takes over.
    optional: pass it over if it cannot be read. fields: more for its record. data: its bytes, if it has no file.
    """

    photo: str
    source: str
    key: str
    origin: str
    wanted: str
    stamp: str
    expect: str | None = None
    optional: bool = False
    fields: dict[str, Any] | None = None
    data: bytes | None = None
    stem: str = ""
    id: str = ""
    inherits: Sequence[str] = ()

    def __post_init__(self) -> None:
        self.id = self.id or fingerprint(self.key)

    @property
    def product(self) -> str:
        """Its product's id, or nothing if it is not from a list."""
        return self.fields["id"] if self.fields else ""


@dataclass
class Found:
    """The jobs by their keys, the records of rows that gave none, the inputs' origins, and notes for the user.

    lists: for each product list, the job of each image, by its product's id and its text in the list.
    """

    jobs: dict[str, Job] = field(default_factory=dict)
    failures: list[dict[str, Any]] = field(default_factory=list)
    origins: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    lists: dict[Path, dict[tuple[str, str], Job]] = field(default_factory=dict)


class _Image(NamedTuple):
    """An image of a list. `inner` is its path below the list's images; the rest is as in `Job`."""

    photo: str
    source: str
    key: str
    stamp: str
    inner: PurePosixPath


def failure(photo: str, error: str, fields: dict[str, Any] | None = None) -> dict[str, Any]:
    """The record of a photo that failed."""
    return {"photo": photo, **failure_record(error), "review": [FAILED], **(fields or {})}


class Finder:
    """Gathers a run's jobs. The files that runs have written are never among them."""

    def __init__(self, ledger: Ledger, options: Options, lists: ListOptions, classes: Sequence[str]) -> None:
        self.found = Found()
        self._out, self._options, self._lists, self._classes = ledger.folder, options, lists, classes
        self._ours = cache(ledger.outputs)
        self._expectable = options.expectable(classes)
        self._template = Template(options.name)
        self._skip = [Path(self._out.place)] if isinstance(self._out, LocalFolder) else []
        self._real_folder: Callable[[str], str] = cache(os.path.realpath)

    def add(self, place: str | bytes) -> None:
        """Add a photo, a folder or a product list, or a photo's bytes."""
        if isinstance(place, bytes):
            wanted = self._template.stem(PurePosixPath("stdin"))
            job = Job(STDIN, STDIN, STDIN, STDIN, wanted, os.urandom(8).hex(), self._options.expect, data=place)
            self.found.jobs[STDIN] = job
        elif is_url(place):
            raise DresscutError(f"{place}: put web addresses in a product list, and give --download")
        elif is_remote(place):
            self._add_remote(place.rstrip("/"))
        elif os.path.isdir(place):
            self._add_folder(Path(place))
        elif self._is_ours(source := self._absolute(place)):
            if _OWN_OUTPUTS not in self.found.notes:
                self.found.notes.append(_OWN_OUTPUTS)
        elif is_product_list(place) and os.path.isfile(place):
            self._add_list(Path(place))
        else:
            self._add(place, source, self._origin(source), self._template.stem(PurePosixPath(Path(place).name)))

    def _add(self, photo: str, source: str, origin: str, wanted: str, stamp: str | None = None) -> Job:
        key = self._out.path_to(source)
        stamp = file_stamp(source) if stamp is None else stamp
        return self.found.jobs.setdefault(key, Job(photo, source, key, origin, wanted, stamp, self._options.expect))

    def _add_folder(self, folder: Path) -> None:
        origin, count, outputs = self._origin(os.path.realpath(folder)), 0, Outputs(folder)
        for path in find_photos(folder, self._skip):
            inner = PurePosixPath(path.relative_to(folder).as_posix())
            if not self._is_ours(source := self._absolute(path)) and path not in outputs:
                job = self._add(str(path), source, origin, self._template.stem(inner))
                job.optional = not has_photo_suffix(path) and path.is_file()
                count += 1
        if not count:
            self.found.notes.append(f"{folder} holds no photos")

    def _add_remote(self, url: str) -> None:
        if is_product_list(url):
            raise DresscutError(f"{url}: copy a product list to this machine first")
        origin, files = self._origin(url), RemoteFolder(url).stamps()
        if not files:
            self.found.failures.append(failure(url, f"cannot read {url}: there is no such file or folder"))
        below_output = f"{self._out.place}/" if self._out.place.startswith(f"{url}/") else None
        for name, (_, stamp) in files.items():
            source, inner = f"{url}/{name}".rstrip("/"), PurePosixPath(name or url.rpartition("/")[2])
            stray = name and (not has_photo_suffix(name) or any(map(is_hidden, inner.parts)))
            if not (stray or self._is_ours(source) or (below_output and source.startswith(below_output))):
                self._add(source, source, origin, self._template.stem(inner), stamp)

    def _add_list(self, path: Path) -> None:
        lists, origin = self._lists, self._origin(self._absolute(path))
        try:
            listed = read_products(path, lists.categories, encoding=lists.encoding)
        except DresscutError as error:
            self.found.failures.append(failure(str(path), str(error)))
            self.found.origins.discard(origin)
            return
        self.found.notes += listed.notes(selling=False)
        for bad in listed.bad_rows:
            self.found.failures.append(failure(str(path), f"{path}, {bad}", {"id": bad.id, "row": bad.row}))
        references = (image for product in listed.products for image in product.images)
        finder = ImageFinder(references, path.parent, lists.images, lists.download, skip=self._skip)
        jobs = self.found.lists.setdefault(path, {})

        @lru_cache(_RECENT_IMAGES)
        def locate(reference: str) -> _Image:
            return self._image(finder.locate(reference), lists.images or path.parent)

        for product in listed.products:
            if product.expect is not None:
                check_name(product.expect, self._classes[len(NOT_GARMENTS) :], f"class for {product.category}:")
            for number, reference in enumerate(product.images, 1):
                fields = {"id": product.id, "row": product.row}
                try:
                    jobs[product.id, reference] = self._add_image(product, number, locate(reference), origin)
                except DresscutError as error:
                    problem = f"{path}, row {product.row} ({product.id}): {error}"
                    self.found.failures.append(failure(reference, problem, fields))

    def _image(self, place: Path | str, root: Path) -> _Image:
        if isinstance(place, Path):
            source = self._absolute(place)
            below = Path(os.path.abspath(place)).is_relative_to(os.path.abspath(root))
            inner, stamp = Path(os.path.relpath(place, root) if below else place.name).as_posix(), file_stamp(source)
            if self._is_ours(source):
                raise DresscutError(f"{place} is an output of an earlier run")
        else:
            source, inner, stamp = place, safe_name(["photo", *reference_parts(place)][-1]), f"downloaded on {day()}"
        return _Image(str(place), source, self._out.path_to(source), stamp, PurePosixPath(inner))

    def _add_image(self, product: Product, number: int, image: _Image, origin: str) -> Job:
        def wanted() -> str:
            group = product.group and safe_name(product.group)
            return self._template.stem(image.inner, safe_name(product.id), group, number)

        expect = product.expect if product.expect in self._expectable else self._options.expect
        # Sizes of one article share their photos, which are cut once unless the outputs would differ.
        for key in (image.key, f"{image.key}\0{product.expect}", f"{image.key}\0{product.expect}\0{product.id}"):
            if key not in self.found.jobs:
                fields = {"id": product.id, "row": product.row, "ids": [], "expect": expect}
                self.found.jobs[key] = Job(
                    image.photo, image.source, key, origin, wanted(), image.stamp, expect, fields=fields
                )
            job = self.found.jobs[key]
            if job.fields and job.expect == expect and ("id" not in self._template.fields or job.wanted == wanted()):
                job.fields["ids"].append(product.id)
                break
        return job

    def _origin(self, source: str) -> str:
        self.found.origins.add(origin := self._out.path_to(source))
        return origin

    def _absolute(self, path: str | Path) -> str:
        """Links to folders are resolved. A link to a photo is a photo of its own."""
        folder, name = os.path.split(path)
        return os.path.join(self._real_folder(folder or "."), name)

    def _is_ours(self, source: str) -> bool:
        inside = source.startswith(self._out.place)
        return inside and self._out.path_to(source).removeprefix(f"{self._out.place}/") in self._ours()
