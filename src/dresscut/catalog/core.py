"""The catalogue that users hold."""

import math
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from decimal import Decimal
from numbers import Integral, Real

from dresscut._util.model_files import ModelPaths
from dresscut.attributes import VALUES
from dresscut.catalog import likeness, vocabulary, words
from dresscut.catalog.describer import Describer, main_garment
from dresscut.catalog.filters import Exclude, Filters, MaxPrice, Where, product_id
from dresscut.catalog.index import Index, View
from dresscut.catalog.matches import Match
from dresscut.catalog.product import Price, Product, Shot
from dresscut.catalog.rebuilding import Rebuild
from dresscut.catalog.store import Outdated, Store
from dresscut.errors import DresscutError
from dresscut.names import check_garment, check_name
from dresscut.parallel import Run
from dresscut.photo import PhotoSource
from dresscut.result import Garment, Item, Segmentation
from dresscut.segmenter import segment

MOST_MATCHES = 1000


class Catalog:
    """A shop's products in one SQLite file. Safe from threads, and from several processes at once.

    model: as for `segment`. A file answers only to the model that described it, until `rebuild`.
    create: make the file if there is none.
    upgrade: rebuild a file that an earlier release's model made, at the first call that needs its vectors. Otherwise
        such calls raise `store.Outdated` until `rebuild` has ended.
    """

    def __init__(
        self, path: str | os.PathLike[str], model: ModelPaths = None, create: bool = True, upgrade: bool = True
    ) -> None:
        self.describer = Describer(model)
        self.store = Store(path, create)
        self._index, self._rebuild = Index(self.store), Rebuild(self.store, self.describer)
        self._may_upgrade, self._upgrading = upgrade, threading.Lock()

    def add(
        self,
        photo: PhotoSource | list[PhotoSource] | tuple[PhotoSource, ...] | None,
        id: str,
        *,
        expect: str | None = None,
        title: str | None = None,
        link: str | None = None,
        price: Price | Decimal = None,
        colour: str | None = None,
        pattern: str | None = None,
        age_group: str | None = None,
    ) -> Product:
        """Store a product with one photo or a list of them, the main one first.

        If the id is known, whatever is None stays as it was, the photos too. An empty text clears a detail.
        expect: its class; without it, the one that the title names, or else that which the first photo is framed on.
        colour, pattern: the shop's words, such as "Navy". Those that dresscut knows outrank what the photo shows.
        """
        given = described(id, expect, title, link, price, colour, pattern, age_group)
        self.check()
        old, known = self.store.find(given.id)
        product = given.over(old)
        if photo is None and old and product.expect in (old.expect, old.kind):
            product = product._replace(
                kind=old.kind, sure=old.sure or bool(expect), hidden=old.hidden, source=old.source
            )
            shots = list(map(Shot, known))
        elif photos := [] if photo is None else list(photo) if isinstance(photo, list | tuple) else [photo]:
            product, shots = self.describer.shots(product, photos, old, known)
        else:
            raise DresscutError(f"product {id!r} needs at least one photo, since it is new or its class changes")
        self.store.put(self.describer.descriptor, [(product, shots)])
        return product

    def remove(self, *ids: str) -> None:
        """Delete products. If one of the ids is unknown, none is deleted."""
        self.store.remove(map(product_id, ids))

    def products(self) -> Iterator[Product]:
        """Every product in the order of their ids, hidden ones too."""
        return self.store.products()

    def __len__(self) -> int:
        """The number of products that can be suggested."""
        return self.store.count()

    def suggest(
        self,
        photo: PhotoSource | Segmentation,
        *,
        expect: str | None = None,
        item: Item | None = None,
        k: int = 5,
        min_score: float | None = None,
        where: Where = None,
        max_price: MaxPrice = None,
        exclude: Exclude = None,
    ) -> list[Match]:
        """Up to k products for each garment in a photo or a result, best first.

        expect: the photo shows this class; suggest for that garment alone.
        item: suggest only for these classes or garments.
        min_score: leave out what scores less; by default `likeness.MIN_SCORE`. 0 gives the nearest, however unlike.
        where: only products with these attributes, such as {"length": "maxi", "colour": ["red", "pink"]}. Children's
            products need an "age_group" here, unless the catalogue has no others.
        max_price: only products that have a price, and none above this; for "80 EUR", none in another currency.
        exclude: ids to leave out.
        """
        filters = Filters(where, max_price, exclude)
        self.prepare(k, min_score, filters.where)
        result = photo if isinstance(photo, Segmentation) else segment(photo, expect=expect, model=self.describer.model)
        garments = chosen_garments(result, expect, item)
        found = self.nearest([self.describer.query(result, one, expect) for one in garments], k, min_score, filters)
        matches = (replace(match, garment=one) for one, own in zip(garments, found, strict=True) for match in own)
        return sorted(matches, key=lambda match: -match.score)

    def search(
        self,
        query: str,
        k: int = 5,
        *,
        min_score: float | None = None,
        where: Where = None,
        max_price: MaxPrice = None,
        exclude: Exclude = None,
    ) -> list[Match]:
        """Up to k products for some words, best first. Words match classes, attributes and titles.

        The options are those of `suggest`, but `min_score` is `words.MIN_SCORE` by default.
        """
        filters, terms = Filters(where, max_price, exclude), words.read_query(query, self.describer.taught)
        self.prepare(k, min_score, [*filters.where, *(term.name for term in terms)])
        least = words.MIN_SCORE if min_score is None else min_score
        with self._view() as view:
            if not (terms and view.shelves):
                return []
            return view.best(words.Wording(terms, view.titled), view.shelves, k, least, filters, adults_only=False)

    def prepare(self, k: int, min_score: float | None, attributes: Iterable[str | None]) -> None:
        """Before any work for a search: check its options and the attributes that it names, and upgrade the file."""
        if not isinstance(k, Integral) or not 1 <= k <= MOST_MATCHES:
            raise DresscutError(f"k must be a whole number from 1 to {MOST_MATCHES}, got {k!r}")
        if min_score is not None and not (isinstance(min_score, Real) and 0 <= min_score <= 1):
            raise DresscutError(f"min_score must be from 0 to 1, got {min_score!r}")
        if (named := [name for name in attributes if name in VALUES]) and not self.describer.fitted.has_attributes:
            raise DresscutError(f"this network cannot tell a garment's {named[0]}; run: dresscut train --init NETWORK")
        if self._may_upgrade:
            self.check()

    def nearest(
        self, queries: Iterable[likeness.Query], k: int, min_score: float | None, filters: Filters
    ) -> list[list[Match]]:
        """The search behind `suggest`, after `prepare`: each query's matches, without their garment."""
        least, calibration = likeness.MIN_SCORE if min_score is None else min_score, self.describer.fitted.calibration
        with self._view() as view:
            adults_only = not view.is_for_children()
            return [
                view.best(likeness.Likeness(calibration, query), query.shelves(), k, least, filters, adults_only)
                for query in queries
            ]

    def check(self, run: Run = map) -> None:
        """Raise an error if the file was described by another model, unless it can be upgraded: then do that."""
        with self._upgrading:
            if self._may_upgrade and self.outdated():
                self._rebuild.with_messages(run)
            self.store.check(self.describer.descriptor)
            self._may_upgrade = False  # or two releases that share a file would take turns at it without end

    def outdated(self) -> bool:
        """Whether an earlier release's model made the file. One that cannot be upgraded raises an error."""
        try:
            self.store.check(self.describer.descriptor)
        except Outdated:
            self._rebuild.check_classes()
            return True
        return False

    def load(self) -> None:
        """Read the vectors into memory now, and not at the first search."""
        self.check()
        with self._view():
            pass

    def rebuild(self, run: Run = map) -> list[str]:
        """Describe every stored picture with this catalogue's model, and return the ids where it found nothing.

        The old vectors serve until the new ones are complete, and an interrupted rebuild goes on where it stopped.
        """
        return self._rebuild(run)

    @property
    def progress(self) -> tuple[int, int] | None:
        """During a rebuild, how many photos it has done, and how many it has to do in all."""
        return self._rebuild.progress

    def _view(self) -> AbstractContextManager[View]:
        fitted = self.describer.fitted
        return self._index.view(fitted.descriptor, fitted.metric.width)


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


def described(
    id: object,
    expect: str | None,
    title: str | None,
    link: str | None,
    price: object,
    colour: str | None,
    pattern: str | None,
    age_group: str | None,
) -> Product:
    """A product with the details that a user gave, or an error for one that is no such detail."""
    for name, text in {"title": title, "link": link, "colour": colour, "pattern": pattern, "age": age_group}.items():
        if not isinstance(text, str | None):
            raise DresscutError(f"a product's {name} must be text, got {text!r}")
    if age_group:
        age_group = vocabulary.age_group(age_group) or age_group
        check_name(age_group, vocabulary.AGE_GROUPS, "age group")
    return Product(
        product_id(id), title, link, _price(price), expect, colour=colour, pattern=pattern, age_group=age_group
    )


def _price(price: object) -> Price:
    if isinstance(price, Decimal):
        return str(price)
    if isinstance(price, Real) and math.isfinite(price):
        return int(price) if isinstance(price, Integral) and abs(int(price)) < 2**63 else float(price)
    if price is None or isinstance(price, str):
        return price
    raise DresscutError(f"a product's price must be text or a finite number, got {price!r}")
