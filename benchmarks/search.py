"""The time that suggestions add to segmentation, in large catalogues whose products are all of one kind.

python benchmarks/search.py PHOTO [--items 100000 --items 1000000]

The vectors are random: the scan is exact, so its time does not depend on them.
"""

import tempfile
from pathlib import Path
from statistics import median
from typing import Annotated

import numpy as np
import typer
from timing import seconds

import dresscut
from dresscut.catalog.index import STORED_TYPE
from dresscut.catalog.store import Product, Shot

_BATCH = 50_000


def milliseconds(work, repeats):
    return 1000 * seconds(work, repeats, median)


def fill(catalog, kind, query, count):
    """Add products, numbered in order, until there are `count`. Gives the new ones' squared distances to a vector."""
    distances = []
    for start in range(len(catalog), count, _BATCH):
        shape = (min(_BATCH, count - start), len(query))
        vectors = np.random.default_rng(start).normal(0, 0.2, shape).astype(STORED_TYPE)
        entries = (
            (Product(f"{n:07}", kind=kind), [Shot("", b"", b"", vector.tobytes())])
            for n, vector in enumerate(vectors, start)
        )
        catalog.store.put(catalog.describer.identity, entries)
        distances.append(np.square(vectors.astype(float) - query).sum(axis=1))
    return np.concatenate(distances)


def main(photo: Path, items: Annotated[list[int], typer.Option()] = (100_000, 1_000_000)):
    result = dresscut.segment(photo)
    garment = result.garments[0]
    segmenting = milliseconds(lambda: dresscut.segment(photo), 5)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "shop.db")
        writer = dresscut.Catalog(path)
        query = writer.describer.vector(result, garment)
        exact = np.empty(0)
        for count in sorted(items):
            exact = np.append(exact, fill(writer, garment.label, query, count))
            catalog = dresscut.Catalog(path)
            loading = milliseconds(catalog.load, 1)
            found = {int(match.id) for match in catalog.suggest(result, item=garment, k=10)}
            one = milliseconds(lambda catalog=catalog: catalog.suggest(result, item=garment, k=10), 21)
            every = milliseconds(lambda catalog=catalog: catalog.suggest(result, k=10), 21)
            print(
                f"{count} items: describe and search {one:.1f} ms, {one / segmenting:.2f} of segmentation's "
                f"{segmenting:.0f} ms; all {len(result.garments)} garments {every:.1f} ms; "
                f"{len(found & set(np.argsort(exact)[:10]))} of the exact top ten; first load {loading / 1000:.1f} s"
            )


if __name__ == "__main__":
    typer.run(main)
