"""The catalogue that users hold."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from numbers import Integral, Real

from dresscut.catalog.describer import SURE_SCORE, Describer, main_garment
from dresscut.catalog.index import Index, Shelf
from dresscut.catalog.matches import Match
from dresscut.catalog.store import Price, Product, Store
from dresscut.errors import DresscutError
from dresscut.model_files import ModelPaths
from dresscut.names import check_garment
from dresscut.parallel import Run
from dresscut.photo import PhotoSource
from dresscut.result import Garment, Item, Segmentation
from dresscut.segmenter import segment

MOST_MATCHES = 1000

# Classes that a photo alone often cannot tell apart: a hoodie, a playsuit, leggings.
_LOOKALIKES = {"top": "outerwear", "dress": "jumpsuit", "pants": "legwear"}
_LOOKALIKES |= {second: first for first, second in _LOOKALIKES.items()}


class Catalog:
    """A shop's products in one SQLite file. Safe from threads, and from several processes at once.

    model: as for `segment`. A file answers only to the network that described it, until `rebuild`.
    create: make the file if there is none.
    """

    def __init__(self, path: str | os.PathLike[str], model: ModelPaths = None, create: bool = True) -> None:
        self.describer = Describer(model)
        self.store = Store(path, create)
        self._index = Index(self.store)

    def add(
        self,
        photo: PhotoSource | list[PhotoSource] | tuple[PhotoSource, ...],
        id: str,
        *,
        expect: str | None = None,
        title: str | None = None,
        link: str | None = None,
        price: Price | Decimal = None,
    ) -> Product:
        """Store a product with one photo or a list of them, in place of any with this id.

        `expect` is its class; without it, the largest garment in the first photo is taken to be the product.
        """
        product = Product(_id(id), _text(title, "title"), _text(link, "link"), _price(price), expect)
        photos = list(photo) if isinstance(photo, list | tuple) else [photo]
        if not photos:
            raise DresscutError(f"product {id!r} needs at least one photo")
        self.check()
        product, shots = self.describer.shots(product, photos, *self.store.find(product.id))
        self.store.put(self.describer.identity, [(product, shots)])
        return product

    def remove(self, *ids: str) -> None:
        """Delete products. If one of the ids is unknown, none is deleted."""
        self.store.remove(map(_id, ids))

    def products(self) -> Iterator[Product]:
        """Every product in the order of their ids, hidden ones too."""
        return self.store.products()

    def __len__(self) -> int:
        """The number of products that can be suggested."""
        return self.store.count()

    def check(self) -> None:
        """Raise an error if the file was described by another model."""
        self.store.check(self.describer.identity)

    def load(self) -> None:
        """Read the vectors into memory now, and not at the first search."""
        self._index.search(self.describer.identity, [], 1)

    def suggest(
        self,
        photo: PhotoSource | Segmentation,
        *,
        expect: str | None = None,
        item: Item | None = None,
        k: int = 5,
        min_score: float = 0.0,
    ) -> list[Match]:
        """Up to k products for each garment in a photo or a result, best first.

        expect: the photo shows this class; suggest for that garment alone.
        item: suggest only for these classes or garments.
        """
        result = photo if isinstance(photo, Segmentation) else segment(photo, expect=expect, model=self.describer.model)
        return self.search(result, chosen_garments(result, expect, item), k, min_score, expect)

    def search(
        self,
        result: Segmentation,
        garments: Sequence[Garment],
        k: int = 5,
        min_score: float = 0.0,
        told: str | None = None,
    ) -> list[Match]:
        """`suggest` for given garments of a result. `told` is a class whose name the caller vouches for."""
        if not isinstance(k, Integral) or not 1 <= k <= MOST_MATCHES:
            raise DresscutError(f"k must be a whole number from 1 to {MOST_MATCHES}, got {k!r}")
        if not isinstance(min_score, Real) or not 0 <= min_score <= 1:
            raise DresscutError(f"min_score must be from 0 to 1, got {min_score!r}")
        queries = [(self.describer.vector(result, garment), _shelves(result, garment, told)) for garment in garments]
        matches = [
            Match(product.id, score, garment, product.title, product.link, product.price, thumbnail)
            for garment, hits in zip(garments, self._index.search(self.describer.identity, queries, k), strict=True)
            for product, distance, thumbnail in hits
            if (score := float(self.describer.metric.score(distance))) >= min_score
        ]
        return sorted(matches, key=lambda match: -match.score)

    def rebuild(self, run: Run = map) -> list[str]:
        """Describe every stored picture with this catalogue's model, and return the ids where it found nothing.

        The old vectors serve until the new ones are complete, and an interrupted rebuild goes on where it stopped.
        """
        identity = self.describer.identity

        def redo(photo: int) -> str | None:
            if (stored := self.store.picture(photo)) is None:
                return None
            product, picture = stored
            if (vector := self.describer.again(picture, product.kind)) is None:
                return product.id
            self.store.put_vector(photo, identity, vector)
            return None

        missed, done_until = set(), 0
        while not self.store.switch(identity, done_until):  # photos may arrive meanwhile
            photos = self.store.lacking(identity, done_until)
            missed |= set(run(redo, photos))
            done_until = max(photos, default=done_until)
        return sorted(missed - {None})


def chosen_garments(result: Segmentation, expect: str | None = None, item: Item | None = None) -> list[Garment]:
    """The garments of `item` if it is given; otherwise the largest of the class `expect`; otherwise all."""
    if item is None:
        if expect is None:
            return list(result.garments)
        check_garment(expect, result.classes)
        garment = main_garment(result, expect)
        return [garment] if garment else []
    parts = [item] if isinstance(item, str) or not isinstance(item, Iterable) else list(item)
    for part in parts:
        if not isinstance(part, Garment) and part != "garments":
            check_garment(str(part), result.classes)
    return result.chosen(parts)


def _shelves(result: Segmentation, garment: Garment, told: str | None) -> list[Shelf]:
    """Its own class, any that it was taught from, and the lookalike class wherever either name is only a guess."""
    shelves = [
        (kind, sure) for kind in (garment.label, result.parents.get(garment.label)) if kind for sure in (True, False)
    ]
    if other := _LOOKALIKES.get(garment.label):
        sure = garment.label == told or garment.score >= SURE_SCORE
        shelves += [(other, False)] if sure else [(other, False), (other, True)]
    return shelves


def _id(id: object) -> str:
    if not isinstance(id, str | Integral) or not str(id).strip():
        raise DresscutError(f"a product's id must be text that is not empty, got {id!r}")
    return str(id)


def _text(value: object, name: str) -> str | None:
    if value is not None and not isinstance(value, str):
        raise DresscutError(f"a product's {name} must be text, got {value!r}")
    return value


def _price(price: object) -> Price:
    if isinstance(price, Decimal):
        return str(price)
    if isinstance(price, Real) and math.isfinite(price):
        return int(price) if isinstance(price, Integral) and abs(int(price)) < 2**63 else float(price)
    if price is None or isinstance(price, str):
        return price
    raise DresscutError(f"a product's price must be text or a finite number, got {price!r}")
