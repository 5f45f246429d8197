"""The time of suggestions and of search by words, in large catalogues whose products are all of one kind.

python benchmarks/search.py PHOTO [--items 100000 --items 1000000]

Vectors, attributes and prices are random and independent, which is the worst case for a shortlist by attributes. The
yardstick is what an exact search without filters costs: describing the garment, and a scan of 128 numbers an item.
"""

import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from typing import Annotated
from unittest import mock

import numpy as np
import typer
from timing import seconds

import dresscut
from dresscut.attributes.values import SLOTS
from dresscut.catalog import index
from dresscut.catalog.product import Description, Product, Shot
from dresscut.parallel import spread

_BATCH = 50_000
_WORDS = ("wrap", "silk", "linen", "summer", "party", "office", "knit", "satin")


def milliseconds(work, repeats):
    return 1000 * seconds(work, repeats, median)


def fill(catalog, kind, query, count):
    """Add products, numbered in order, until there are `count`. Their vectors are as long as `query`."""
    for start in range(len(catalog), count, _BATCH):
        random, size = np.random.default_rng(start), min(_BATCH, count - start)
        vectors = random.normal(0, 0.06, (size, len(query)))
        seen = np.hstack([random.dirichlet(np.full(slot.stop - slot.start, 0.1), size) for slot in SLOTS.values()])
        entries = (
            (
                Product(f"{n:07}", f"{_WORDS[n % len(_WORDS)]} {kind}", price=n % 200, kind=kind),
                [Shot("", b"", b"", Description.of(*description))],
            )
            for n, description in enumerate(zip(vectors, seen, strict=True), start)
        )
        catalog.store.put(catalog.describer.descriptor, entries)


def plain_scan(describe, count):
    blocks = np.array_split(np.random.default_rng(0).random((count, 128), np.float32), count // 16384 + 1)

    def scan():
        query = describe()[:128]
        np.argpartition(np.concatenate(spread(lambda block: np.vecdot(block, query), blocks)), 40)

    return milliseconds(scan, 21)


def main(photo: Path, items: Annotated[list[int], typer.Option()] = (100_000, 1_000_000)):
    result = dresscut.segment(photo)
    garment = result.garments[0]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "shop.db")
        writer = dresscut.Catalog(path)
        describe = partial(writer.describer.vector, result, garment)
        for count in sorted(items):
            fill(writer, garment.label, describe(), count)
            plain, catalog = plain_scan(describe, count), dresscut.Catalog(path)
            print(f"{count} items: a plain scan {plain:.1f} ms; first load {seconds(catalog.load):.1f} s")
            suggest = partial(catalog.suggest, result, item=garment, k=10, min_score=0)
            searches = {
                "suggest": suggest,
                "suggest, where": partial(suggest, where={"length": "maxi"}),
                "suggest, max_price": partial(suggest, max_price=80),
                "words": partial(catalog.search, f"red floral {garment.label}", k=10),
                "words of titles, max_price": partial(catalog.search, f"red silk {garment.label}", k=10, max_price=80),
            }
            for name, search in searches.items():
                time = milliseconds(search, 21)
                with mock.patch.object(index, "_SHORTLIST", count):
                    exact = {match.id for match in search()}
                found = len(exact & {match.id for match in search()})
                print(
                    f"  {name:28}{time:6.1f} ms, {time / plain:.2f} of the scan; {found} of the exact top {len(exact)}"
                )


if __name__ == "__main__":
    typer.run(main)
