"""Bringing many products into a catalogue."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from dresscut.catalog.core import Catalog
from dresscut.catalog.offers import Offer, Stock, source_of
from dresscut.catalog.product import Product, Shot
from dresscut.catalog.store import StoreError
from dresscut.errors import DresscutError
from dresscut.parallel import Run
from dresscut.products.download import Gone

_UPDATES_PER_COMMIT = 500


@dataclass
class Report:
    """How many products were added, updated, unchanged, hidden or failed, and a line for each fault."""

    counts: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)


class _Outcome(NamedTuple):
    """move: for a product whose file is another than before, the folders of both. clash: so is its photo."""

    id: str
    status: str
    entry: tuple[Product, list[Shot]] | None
    problems: list[str]
    move: tuple[str, str] | None = None
    clash: bool = False


def import_stock(catalog: Catalog, stock: Stock, sync: bool = False, run: Run = map) -> Report:
    """Store each product as it is ready. Photos that are stored already are not described again.

    sync: `stock` is all there is. A list's empty cell clears a detail, and afterwards every product that `stock` does
        not name is hidden.
    """
    catalog.check(run)
    report, named = Report(problems=list(stock.problems)), set(stock.spared)
    entries = []
    for outcome in _outcomes(catalog, stock.offers, sync, run):
        named.add(outcome.id)
        report.counts[outcome.status] += 1
        report.problems += [f"{outcome.id}: {problem}" for problem in outcome.problems]
        if outcome.entry:
            entries.append(outcome.entry)
            if len(entries) == _UPDATES_PER_COMMIT or any(shot.description for shot in outcome.entry[1]):
                catalog.store.put(catalog.describer.descriptor, entries)
                entries = []
    catalog.store.put(catalog.describer.descriptor, entries)
    if sync:
        gone = [product.id for product in catalog.products() if not product.hidden and product.id not in named]
        catalog.store.hide(gone)
        report.counts["hidden"] += len(gone)
    return report


def _outcomes(catalog: Catalog, offers: Sequence[Offer], sync: bool, run: Run) -> Iterator[_Outcome]:
    """In a sync, a folder in which at least half of the namesakes have the stored photos is the old one's successor."""
    clashes, votes = [], Counter[object]()
    for outcome, offer in zip(run(lambda offer: _prepare(catalog, offer, sync), offers), offers, strict=True):
        votes[outcome.move] += -1 if outcome.clash else 1
        if outcome.clash:
            clashes.append((offer, outcome))
        else:
            yield outcome

    def settle(clash: tuple[Offer, _Outcome]) -> _Outcome:
        offer, refusal = clash
        succeeds = sync and refusal.move and votes[refusal.move] >= 0
        return _prepare(catalog, offer, sync, replace=True) if succeeds else refusal

    yield from run(settle, clashes)


def _prepare(catalog: Catalog, offer: Offer, sync: bool, replace: bool = False) -> _Outcome:
    product, problems, gone = offer.product, list[str](), list[str | None]()
    old, known = None, dict[str, bool]()

    def files() -> Iterator[Path]:
        for image in offer.images:
            try:
                yield offer.locate(image)
            except DresscutError as error:
                problems.append(str(error))
                if isinstance(error, Gone):
                    gone.append(error.digest)

    try:
        for id in (product.id, *offer.aliases):  # a product keeps its id when its sizes are listed in another order
            old, known = catalog.store.find(id)
            if old:
                product = product._replace(id=id)
                break
        product = product if sync and offer.listed else product.over(old)
        product = product._replace(title=product.title or offer.name)
        product, shots = catalog.describer.shots(product, files(), old, known, problems.append)
    except StoreError:
        raise
    except DresscutError as error:
        problems = problems or [str(error)]
        if old is None:
            return _Outcome(product.id, "failed", None, problems)
        product, shots = product._replace(expect=old.expect, kind=old.kind, sure=old.sure), []
    move = None
    if old and not replace and _is_from_elsewhere(offer, old):
        move = (os.path.dirname(old.source), os.path.dirname(product.source or "")) if old.source else None
        if not any(shot.digest in known for shot in shots) and not (sync and _is_vacant(offer, old)):
            return _Outcome(product.id, "failed", None, [_refusal(product, old)], move, clash=True)
    if len(problems) > len(gone):  # the price and the stock still count, and a photo that is out of reach today stays
        shots = _with_stored(shots, [digest for digest in known if digest not in gone])
    if not any(shot.picture or known.get(shot.digest) for shot in shots):
        product = product._replace(hidden=True)
    if old and product._replace(source=old.source) == old and shots == [Shot(digest) for digest in known]:
        return _Outcome(product.id, "unchanged", None if product == old else (product, shots), problems, move)
    status = "hidden" if product.hidden and not (old and old.hidden) else "updated" if old else "added"
    return _Outcome(product.id, status, (product, shots), problems, move)


def _with_stored(shots: list[Shot], digests: Iterable[str]) -> list[Shot]:
    """Some shots, and stored photos that they lack. Unless one is new, the main photo stays the main one."""
    places, fresh = {digest: place for place, digest in enumerate(digests)}, {shot.digest for shot in shots}
    shots = [*shots, *(Shot(digest) for digest in places if digest not in fresh)]
    if not any(shot.picture for shot in shots):
        shots.sort(key=lambda shot: places.get(shot.digest, len(places)))
    return shots


def _is_from_elsewhere(offer: Offer, old: Product) -> bool:
    """Whether an id that comes from a file's name is that of a product which did not come from that file."""
    if offer.product.source is None or (offer.listed and old.source is None):
        return False
    return old.source not in {offer.product.source, *map(source_of, offer.images)}


def _is_vacant(offer: Offer, old: Product) -> bool:
    """Whether a product's file is gone, and none of its details would pass to the photo that takes its id."""
    bare = offer.listed or (old.title in (None, offer.name) and old.link is None and old.price is None)
    return bare and not (old.source and os.path.exists(old.source))


def _refusal(product: Product, old: Product) -> str:
    other = f"that of {old.source}" if old.source else "another product's"
    hint = "to keep both, give this one an --id or add a folder above both; to replace it, add it with its id as --id"
    return f"{product.source} would get this id, which is {other}; {hint}"
