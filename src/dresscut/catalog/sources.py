"""The products that folders, photos and product lists offer to a catalogue."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from dresscut import products
from dresscut.catalog.store import Product
from dresscut.errors import DresscutError
from dresscut.photo import find_photos


class Offer(NamedTuple):
    """A product to store. `locate` turns each of `images` into a file. `aliases` are the ids of its other sizes."""

    product: Product
    images: Sequence[str]
    locate: Callable[[str], Path] = Path
    aliases: Sequence[str] = ()


@dataclass
class Stock:
    """What some sources hold. `problems` has a line for each bad row, and `spared` the ids that those rows name."""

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

    def read(self, paths: Iterable[Path]) -> Stock:
        """Everything in some folders, photos and product lists. A source that holds nothing is an error."""
        stock = Stock()
        homes: dict[str, Path] = {}
        for path in dict.fromkeys(paths):
            if not path.exists():
                raise DresscutError(f"there is no file or folder {path}")
            if path.is_dir():
                offers = self._folder(path)
            elif products.is_product_list(path):
                offers = self._list(path, stock)
            else:
                offers = [Offer(Product(path.stem, path.stem, expect=self.expect), [str(path)])]
            for offer in offers:
                if (home := homes.setdefault(offer.product.id, path)) == path:
                    stock.offers.append(offer)
                else:
                    stock.problems.append(f"{path}: the id {offer.product.id!r} is taken by a product of {home}")
        return stock

    def _folder(self, folder: Path) -> list[Offer]:
        """A product for each photo, known by its path. A subfolder's name, such as "Dresses", is its category."""
        files: dict[Path, list[str]] = defaultdict(list)
        for path in find_photos(folder):
            if path.is_dir():  # going on would hide all of its products
                raise DresscutError(f"cannot list the folder {path}")
            files[path.relative_to(folder).with_suffix("")].append(str(path))
        if not files:
            raise DresscutError(f"{folder} holds no photos")
        table = products.Categories(self.categories)
        return [
            Offer(
                Product(name.as_posix(), name.name, expect=self.expect or table.expect(name.parent.as_posix())), paths
            )
            for name, paths in files.items()
        ]

    def _list(self, path: Path, stock: Stock) -> list[Offer]:
        listed = products.read_products(
            path, self.categories, by_colour=True, shop_url=self.shop_url, encoding=self.encoding
        )
        if not listed.products:
            raise DresscutError(f"{path} has no usable row; {listed.bad_rows[0]}")
        stock.notes += listed.notes()
        stock.problems += [f"{path}, {bad}" for bad in listed.bad_rows]
        stock.spared |= {bad.id for bad in listed.bad_rows if bad.id}
        references = (image for row in listed.products for image in row.images)
        finder = products.ImageFinder(references, path.parent, self.images, self.download)
        articles = defaultdict(list)
        for row in listed.products:
            articles[_article(row)].append(row)
        offers = []
        for sizes in articles.values():
            shown = next((row for row in sizes if row.in_stock), sizes[0])
            expect = next((row.expect for row in sizes if row.expect), self.expect)
            product = Product(sizes[0].id, shown.title, shown.link, shown.price, expect, hidden=not shown.in_stock)
            images = list(dict.fromkeys(image for row in sizes for image in row.images))
            offers.append(Offer(product, images, finder.file, [row.id for row in sizes[1:]]))
        return offers


def _article(row: products.Product) -> tuple:
    """What the sizes of one product in one colour have in common."""
    if row.group:
        return "group", row.group, row.colour.casefold() if row.colour else row.images[0]
    return ("sized", row.images[0], row.colour) if row.size else ("single", row.id)
