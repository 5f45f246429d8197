"""The products that folders, photos and product lists offer to a catalogue."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from dresscut import products
from dresscut._util.owned import Outputs
from dresscut.catalog.product import Product
from dresscut.catalog.publishing import is_thumbnail
from dresscut.catalog.vocabulary import age_group
from dresscut.errors import DresscutError
from dresscut.photo import find_photos
from dresscut.products.lists import NO_IMAGE
from dresscut.products.sizes import by_size


class Offer(NamedTuple):
    """A product to store. `locate` turns each of `images` into a file. `aliases` are the ids of its other sizes.

    listed: it is a list's, which gives all of its details. name: its title, unless it has one already.
    """

    product: Product
    images: Sequence[str]
    locate: Callable[[str], Path] = Path
    aliases: Sequence[str] = ()
    listed: bool = False
    name: str | None = None


def source_of(path: str | Path) -> str:
    """A file's place as `Product.source` has it."""
    return os.fsencode(os.path.realpath(path)).decode(errors="backslashreplace")


@dataclass
class Stock:
    """What some sources hold. `problems` has a line for each bad row, and `spared` the ids of the unreadable ones."""

    offers: list[Offer] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    spared: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Sources:
    """How to read sources. `expect` is the class of a folder's photos, and of a list's rows that give none."""

    expect: str | None = None
    images: Path | None = None
    download: bool = False
    categories: Path | None = None
    shop_url: str | None = None
    encoding: str | None = None
    currency: str | None = None

    def read(self, paths: Iterable[Path]) -> Stock:
        """Everything in some folders, photos and product lists. A source that holds nothing is an error."""
        stock = Stock()
        homes: dict[str, Path] = {}
        for path in dict.fromkeys(paths):
            if not path.exists():
                raise DresscutError(f"there is no file or folder {path}")
            if path.is_dir():
                offers = self._folder(path, stock)
            elif products.is_product_list(path):
                offers = self._list(path, stock)
            else:
                offers = [
                    Offer(Product(path.stem, expect=self.expect, source=source_of(path)), [str(path)], name=path.stem)
                ]
            for offer in offers:
                if (home := homes.setdefault(offer.product.id, path)) == path:
                    stock.offers.append(offer)
                else:
                    stock.problems.append(f"{path}: the id {offer.product.id!r} is taken by a product of {home}")
        return stock

    def _folder(self, folder: Path, stock: Stock) -> list[Offer]:
        """A product for each photo, known by its path. A subfolder's name, such as "Dresses", is its category."""
        files: dict[Path, list[str]] = defaultdict(list)
        outputs, passed_over = Outputs(), 0
        for path in find_photos(folder):
            if path.is_dir():  # going on would hide all of its products
                raise DresscutError(f"cannot list the folder {path}")
            if path in outputs or is_thumbnail(path):
                passed_over += 1
            else:
                files[path.relative_to(folder).with_suffix("")].append(str(path))
        if not files:
            but = " but dresscut's own outputs; to add those, name the files" if passed_over else ""
            raise DresscutError(f"{folder} holds no photos{but}")
        if passed_over:
            stock.notes.append(f"{folder}: {passed_over} pictures that dresscut wrote were passed over")
        stock.notes += [
            f"{' and '.join(paths)} are taken for one product" for paths in files.values() if len(paths) > 1
        ]
        table = products.Categories(self.categories)
        offers = []
        for name, paths in files.items():
            expect = self.expect or table.expect(name.parent.as_posix())
            product = Product(name.as_posix(), expect=expect, source=source_of(paths[0]))
            offers.append(Offer(product, paths, name=name.name))
        return offers

    def _list(self, path: Path, stock: Stock) -> list[Offer]:
        listed = products.read_products(
            path,
            self.categories,
            by_colour=True,
            shop_url=self.shop_url,
            encoding=self.encoding,
            currency=self.currency,
        )
        if not listed.products:
            raise DresscutError(f"{path} has no usable row; {listed.bad_rows[0]}")
        stock.notes += listed.notes()
        stock.problems += [f"{path}, {bad}" for bad in listed.bad_rows]
        stock.spared |= {bad.id for bad in listed.bad_rows if bad.id and not bad.reason.startswith(NO_IMAGE)}
        references = (image for row in listed.products for image in row.images)
        finder = products.ImageFinder(references, path.parent, self.images, self.download)
        offers = []
        for sizes in by_size(listed.products):
            shown = next((row for row in sizes if row.in_stock), sizes[0])
            expect = next((row.expect for row in sizes if row.expect), self.expect)
            images = list(dict.fromkeys(image for row in sizes for image in row.images))
            named_by_file = sizes[0].id == os.path.splitext(images[0])[0]  # as in a list that has no ids
            product = Product(
                sizes[0].id,
                shown.title,
                shown.link,
                shown.price,
                expect,
                hidden=not shown.in_stock,
                colour=next((row.colour for row in sizes if row.colour), None),
                pattern=next((row.pattern for row in sizes if row.pattern), None),
                age_group=age_group(", ".join(row.age_group for row in sizes if row.age_group)),
                source=source_of((self.images or path.parent) / images[0]) if named_by_file else None,
                amount=shown.amount,
            )
            offers.append(Offer(product, images, finder.file, [row.id for row in sizes[1:]], listed=True))
        return offers
