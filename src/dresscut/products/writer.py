"""A copy of a product list in which each image is its new picture."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from dresscut._util.tables import Record
from dresscut.errors import DresscutError
from dresscut.products.columns import Layout, laid_out, split_images
from dresscut.products.images import check_url
from dresscut.products.reader import open_list, read_products

Pictures = Mapping[str | tuple[str, str], str | None]
"""New paths by an image as the list writes it, or by a product's id and its image. None leaves the image out."""

_IMAGE_FIELDS = ("image", "variant_image", "small_image", "swatch_image", "hidden_image")


@dataclass
class ListCopy:
    """`data` is the file, which needs the list's own extensions.

    unchanged: the images for which no picture was given. bare: the ids of products whose images were all left out.
    """

    data: bytes
    unchanged: list[str] = field(default_factory=list)
    bare: list[str] = field(default_factory=list)


def rewrite_list(
    path: str | os.PathLike[str],
    pictures: Pictures,
    *,
    base_url: str | None = None,
    encoding: str | None = None,
    places: Pictures | None = None,
    relocate: Callable[[str], str] | None = None,
) -> ListCopy:
    """The list in its own format, with its images replaced and all else as it is. Bad rows get no picture.

    pictures: relative paths with forward slashes. An entry for a product's own image counts before a general one.
    base_url: where those paths will be served; without it they are written as they are.
    places: for images that get no picture, their paths from where the copy will be.
    relocate: gives such a path for an image of a bad row.
    """
    base_url = check_url(base_url, "the pictures' address") if base_url else None
    listed, copy = read_products(path, encoding=encoding, details=False), ListCopy(b"")
    ids_by_row: dict[int, str] = {}
    unchanged: dict[str, None] = {}
    for product in listed.products:
        ids_by_row.update(dict.fromkeys(product.rows, product.id))
        new = {image: _picture(pictures, product.id, image) for image in product.images}
        unchanged.update({image: None for image in new if not _is_given(pictures, product.id, image)})
        if not any(new.values()):
            copy.bare.append(product.id)
    file, changes = open_list(path, encoding), {}
    for record, layout in laid_out(file.records()):
        if (id := ids_by_row.get(record.number)) is not None:
            row = _Row(record, layout)
            row.replace(pictures, places or {}, id, base_url)
            if row.texts:
                changes[record.number] = None if row.is_spent() else row.texts
        elif relocate and (texts := _Row(record, layout).relocated(relocate)):
            changes[record.number] = texts
    copy.data, copy.unchanged = file.edited(changes), list(unchanged)
    return copy


def _is_given(pictures: Pictures, id: str, image: str) -> bool:
    return (id, image) in pictures or image in pictures


def _picture(pictures: Pictures, id: str, image: str) -> str | None:
    return pictures.get((id, image), pictures.get(image, image))


def _address(path: str, base_url: str | None) -> str:
    if base_url:
        return f"{base_url}/{quote(os.fsencode(path))}"
    if re.search("[\0-\x1f\ud800-\udfff\ufffe\uffff]", path):
        raise DresscutError(f"a list cannot hold the file name {path!r}; give the pictures' address")
    return path


class _Row:
    """One row's images, and the `texts` of the cells that change."""

    def __init__(self, record: Record, layout: Layout) -> None:
        self._cells = record.cells
        self._filled: dict[str, list[int]] = {}
        for index, name in layout:
            if self._cells[index].strip():
                self._filled.setdefault(name, []).append(index)
        self.texts: dict[int, str] = {}

    def replace(self, pictures: Pictures, places: Pictures, id: str, base_url: str | None) -> None:
        """Put in the new pictures, and close the gaps that rejected ones leave."""

        def written(image: str) -> str | None:
            for paths, base in ((pictures, base_url), (places, None)):
                if _is_given(paths, id, image):
                    return (path := _picture(paths, id, image)) and _address(path, base)
            return image

        old = self._images()
        slots = {index: [written(image) for image in images] for index, images in old.items()}
        new = {index: [image for image in images if image] for index, images in slots.items()}
        if gallery := [index for index in self._of("image") if index in old]:
            self._drop_labels(slots[gallery[-1]])
            self._fill_main(gallery, new)
        self._put(old, new)

    def relocated(self, relocate: Callable[[str], str]) -> dict[int, str]:
        """The `texts` with which it names the same files from another folder."""
        old = self._images()
        self._put(old, {index: [*map(relocate, images)] for index, images in old.items()})
        return self.texts

    def is_spent(self) -> bool:
        """Whether nothing is left but a handle. Shopify would take such a row for a variant."""
        left = (index for index, cell in enumerate(self._cells) if self.texts.get(index, cell).strip())
        return all(index in self._of("handle") for index in left) and "handle" in self._filled

    def _of(self, name: str) -> list[int]:
        return self._filled.get(name, [])

    def _images(self) -> dict[int, list[str]]:
        found = {index: split_images([self._cells[index]]) for name in _IMAGE_FIELDS for index in self._of(name)}
        return {index: images for index, images in found.items() if images}

    def _put(self, old: dict[int, list[str]], new: dict[int, list[str]]) -> None:
        for index, images in new.items():
            if images != old[index]:
                self.texts[index] = _as_text(_separator(self._cells[index], old[index]).join(images))

    def _fill_main(self, gallery: list[int], new: dict[int, list[str]]) -> None:
        """Google needs a main image and Magento its small ones, so the next photo takes a rejected one's place."""
        main = new[gallery[0]]
        if (source := next((index for index in gallery if new[index]), None)) is None:
            self.texts.update(dict.fromkeys((*self._of("position"), *self._of("alt_text")), ""))
        elif not main:  # Magento's gallery holds its main image too, and has a label for each
            main.append(new[source][0] if self._of("image_labels") else new[source].pop(0))
        for index in self._of("small_image"):
            if new.get(index) == []:
                new[index] = main[:1]

    def _drop_labels(self, images: list[str | None]) -> None:
        for index in self._of("image_labels"):
            if len(labels := self._cells[index].split(",")) == len(images) and not all(images):
                kept = (label for label, image in zip(labels, images, strict=True) if image)
                self.texts[index] = _as_text(",".join(kept), "'")


def _separator(cell: str, images: list[str]) -> str:
    """What stands between a cell's first two images. A space alone parts only URLs."""
    between = cell.partition(images[0])[2].partition(images[1])[0] if len(images) > 1 else ""
    return between if re.fullmatch(r" ?[,;|\r\n]\s*", between) else ","


def _as_text(text: str, guard: str = "./") -> str:
    """A spreadsheet takes a cell that starts with one of these marks for a formula."""
    return guard + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
