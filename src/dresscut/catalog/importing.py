"""Bringing many products into a catalogue."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from dresscut.catalog.core import Catalog
from dresscut.catalog.offers import Offer, Stock, source_of
from dresscut.catalog.product import Product, Shot
from dresscut.catalog.store import StoreError
from dresscut.errors import DresscutError
from dresscut.parallel import Run

_UPDATES_PER_COMMIT = 500


@dataclass
class Report:
    """How many products were added, updated, unchanged, hidden or failed, and a line for each fault."""

    counts: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)


class _Outcome(NamedTuple):
    id: str
    status: str
    entry: tuple[Product, list[Shot]] | None
    problems: list[str]


def import_stock(catalog: Catalog, stock: Stock, sync: bool = False, run: Run = map) -> Report:
    """Store each product as it is ready. Photos that are stored already are not described again.

    sync: `stock` is all there is. A list's empty cell clears a detail, a file stands for whatever product has its
        name, and afterwards every product that `stock` does not name is hidden.
    """
    catalog.check(run)
    report, named = Report(problems=list(stock.problems)), set(stock.spared)
    entries = []
    for id, status, entry, problems in run(lambda offer: _prepare(catalog, offer, sync), stock.offers):
        named.add(id)
        report.counts[status] += 1
        report.problems += [f"{id}: {problem}" for problem in problems]
        if entry:
            entries.append(entry)
            if len(entries) == _UPDATES_PER_COMMIT or any(shot.description for shot in entry[1]):
                catalog.store.put(catalog.describer.descriptor, entries)
                entries = []
    catalog.store.put(catalog.describer.descriptor, entries)
    if sync:
        gone = [product.id for product in catalog.products() if not product.hidden and product.id not in named]
        catalog.store.hide(gone)
        report.counts["hidden"] += len(gone)
    return report


def _prepare(catalog: Catalog, offer: Offer, sync: bool) -> _Outcome:
    product, problems = offer.product, list[str]()
    old, known = None, dict[str, bool]()

    def files() -> Iterator[Path]:
        for image in offer.images:
            try:
                yield offer.locate(image)
            except DresscutError as error:
                problems.append(str(error))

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
    if old and not sync and _clashes(offer, old) and not any(shot.digest in known for shot in shots):
        other = f"that of {old.source}" if old.source else "another product's"
        hint = "to keep both, give this one an --id or add a folder above both; to replace it, give its own id as --id"
        return _Outcome(product.id, "failed", None, [f"{product.source} would get this id, which is {other}; {hint}"])
    if problems:  # the price and the stock still count, and a photo that is out of reach today is not thrown away
        fresh = {shot.digest for shot in shots}
        shots += [Shot(digest) for digest in known if digest not in fresh]
        places = {digest: place for place, digest in enumerate(known)}
        if not any(shot.picture for shot in shots):  # nor does it stop being the main one
            shots.sort(key=lambda shot: places.get(shot.digest, len(places)))
    if old and product._replace(source=old.source) == old and shots == [Shot(digest) for digest in known]:
        return _Outcome(product.id, "unchanged", None if product == old else (product, shots), problems)
    status = "hidden" if product.hidden and not (old and old.hidden) else "updated" if old else "added"
    return _Outcome(product.id, status, (product, shots), problems)


def _clashes(offer: Offer, old: Product) -> bool:
    """Whether an id that comes from a file's name is that of a product which did not come from that file."""
    if offer.product.source is None or (offer.listed and old.source is None):
        return False
    return old.source not in {offer.product.source, *map(source_of, offer.images)}
