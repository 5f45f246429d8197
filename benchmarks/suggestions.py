"""How right attributes are, how alike suggestions are, and how often the very garment comes first.

python benchmarks/suggestions.py ../shared/data [--sheets DIR]

The sheets show what is suggested by default for 40 dresses, to be judged by eye.
"""

import csv
import tempfile
from pathlib import Path

import numpy as np
import typer

import dresscut
from dresscut._image.sheet import picture_sheet
from dresscut._util.cores import usable_cores
from dresscut.attributes import VALUES
from dresscut.catalog.likeness import MIN_SCORE
from dresscut.catalog.matches import sheet_rows
from dresscut.dataset import read_examples
from dresscut.parallel import limit_threads, thread_map

_JUDGED, _ROWS = 40, 10


def report(name, values):
    values = np.array(values, float)
    print(f"{name:52}{values.mean():.3f} +- {1.96 * values.std() / np.sqrt(len(values)):.3f}  ({len(values)})")


def each(work, items):
    return list(thread_map(work, items, usable_cores()))


def shared(first, second):
    """For each attribute that is known for both, whether it is the same."""
    return [first[name] == second[name] for name in VALUES if name in first and name in second]


def dresses(data, catalog, sheets):
    examples = [one for name in ("varied", "mannequin") for one in read_examples(data / name / "test")]
    products, queries = ([e for e in examples if e.attributes.get("role") == role] for role in ("product", "query"))
    truths = {product.id: product.attributes for product in products}
    drawn = [queries[n] for n in np.random.default_rng(0).permutation(len(queries))[:_JUDGED]]

    def add(product):
        try:
            catalog.add(product.image, product.id, expect="dress")
        except dresscut.DresscutError as error:
            print(f"{product.id}: {error}")

    def ask(query):
        result = dresscut.segment(query.image, expect="dress")
        matches = catalog.suggest(result, expect="dress", min_score=0)
        shown = [match for match in matches if match.score >= MIN_SCORE]
        cells = list(sheet_rows(result, [matches[0].garment], [shown], 5)) if matches and query in drawn else []
        return matches[0].garment.attributes if matches else {}, [match.id for match in matches], len(shown), cells

    each(add, products)
    said, found, shown, cells = zip(*each(ask, queries), strict=True)
    right = {
        name: [
            own.get(name) == q.attributes[name] for q, own in zip(queries, said, strict=True) if name in q.attributes
        ]
        for name in VALUES
    }
    report("Attributes right", np.concatenate([*right.values()]))
    for name, values in right.items():
        report(f"  {name}", values)
    common = ([shared(q.attributes, truths[id]) for id in ids] for q, ids in zip(queries, found, strict=True))
    report("Agreement", [np.mean([np.mean(one) for one in row if one] or [0]) for row in common])
    report("Queries that get a suggestion by default", np.array(shown) > 0)
    report(f"  of {_JUDGED} drawn at random", [shown[queries.index(query)] > 0 for query in drawn])

    def has(attributes, wanted):
        return (attributes.get("colour"), attributes.get("length")) == wanted

    wishes = [(query.attributes.get("colour"), query.attributes.get("length")) for query in queries]
    wishes = [wish for wish in wishes if all(wish) and any(has(truth, wish) for truth in truths.values())]
    firsts = (catalog.search(f"{colour} {length} dress", k=1) for colour, length in wishes)
    hits = [any(has(truths[match.id], wish) for match in first) for first, wish in zip(firsts, wishes, strict=True)]
    report('"COLOUR LENGTH dress": the first hit has both', hits)
    if sheets:
        sheets.mkdir(parents=True, exist_ok=True)
        rows = [row for row in cells if row]
        for start in range(0, len(rows), _ROWS):
            pictures = [cell for row in rows[start : start + _ROWS] for cell in row]
            picture_sheet(pictures, 12, (150, 220)).save(sheets / f"dresses-{start // _ROWS}.jpg", quality=90)


def pairs(folder, catalog):
    with open(folder / "index.csv", newline="") as file:
        kinds = {row["id"]: row["subject"] for row in csv.DictReader(file)}

    def ask(id):
        matches = catalog.suggest(folder / "queries" / f"{id}.jpg", expect=kinds[id], k=100, min_score=0)
        return next(((rank, match.score) for rank, match in enumerate(matches) if match.id == id), (100, 0))

    each(lambda id: catalog.add(folder / "catalog" / f"{id}.jpg", id, expect=kinds[id]), kinds)
    ranks, scores = np.array(each(ask, kinds)).T
    report("pairs: first", ranks < 1)
    report("pairs: in the first five", ranks < 5)
    report("pairs: the right product passes the threshold", scores >= MIN_SCORE)


def main(data: Path, sheets: Path | None = None):
    limit_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        dresses(data, dresscut.Catalog(Path(folder, "dresses.db")), sheets)
        pairs(data / "pairs", dresscut.Catalog(Path(folder, "pairs.db")))


if __name__ == "__main__":
    typer.run(main)
