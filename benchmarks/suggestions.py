"""How often the right product comes first, what the cut-out adds, and whether scores mean what they say.

python benchmarks/suggestions.py ../shared/data/pairs
"""

import csv
import tempfile
from pathlib import Path

import numpy as np
import typer

import dresscut
from dresscut.catalog.appearance import measure, swatch
from dresscut.catalog.describer import main_garment
from dresscut.catalog.metric import shipped_metric
from dresscut.cores import usable_cores
from dresscut.geometry import box_slices
from dresscut.network import load_models
from dresscut.network.subjects import CLOSE_TOKENS
from dresscut.parallel import limit_threads, thread_map
from dresscut.views import View


def report(name, ranks):
    ranks = np.array(ranks)
    shares = [np.mean(ranks < top) for top in (1, 5)]
    first, five = (f"{share:.3f} +- {1.96 * np.sqrt(share * (1 - share) / len(ranks)):.2f}" for share in shares)
    print(f"{name:44} first {first}   first five {five}")


def ranks_of(queries, products, kinds):
    """Each query's rank of its own product among those of its class."""
    distances = np.square(np.array(queries)[:, None] - np.array(products)).sum(axis=2)
    return ((distances <= np.diag(distances)[:, None]) & (kinds[:, None] == kinds)).sum(axis=1) - 1


def descriptions(result, kind):
    """The aspects of the garment, of its box and of the whole photo, which gets a look of its own."""
    rgb, whole = result.photo.rgb, (0, 0, result.width, result.height)
    look = load_models(None).network.look(rgb, whole, CLOSE_TOKENS)
    everything = np.ones(rgb.shape[:2], bool)
    found = {"photo": swatch(rgb, whole, everything, [View(whole, look.logits, look.features, look.texture, "")])}
    garment = main_garment(result, kind)
    found["box"] = (
        swatch(rgb, garment.box, everything[box_slices(garment.box)], result.views) if garment else found["photo"]
    )
    found["garment"] = swatch(rgb, garment.box, garment.crop, result.views) if garment else found["photo"]
    return {name: measure(part) for name, part in found.items()}


def calibration(scores, right):
    """Right and wrong pairs count equally in all, as the score assumes."""
    weights = np.where(right, 0.5 / right.sum(), 0.5 / (~right).sum())
    bands, error = np.minimum((scores * 5).astype(int), 4), 0
    for band in np.unique(bands):
        said, found = (np.average(values[bands == band], weights=weights[bands == band]) for values in (scores, right))
        error += weights[bands == band].sum() * abs(said - found)
        print(f"  scores {band / 5:.1f} to {band / 5 + 0.2:.1f}: mean {said:.2f}, right {found:.2f}")
    print(f"  expected calibration error {error:.3f}")
    for least in (0.1, 0.3, 0.5, 0.9):
        kept = scores >= least
        print(
            f"  min_score {least} keeps {kept[right].mean():.2f} of right and {kept[~right].mean():.3f} of wrong pairs"
        )


def main(pairs: Path, ablate: bool = True):
    with open(pairs / "index.csv", newline="") as file:
        kinds = {row["id"]: row["subject"] for row in csv.DictReader(file)}
    limit_threads(1)
    workers, classes = usable_cores(), np.array(list(kinds.values()))

    def each(work):
        return list(thread_map(work, kinds, workers))

    def results(side):
        return each(lambda id: dresscut.segment(pairs / side / f"{id}.jpg", expect=kinds[id]))

    with tempfile.TemporaryDirectory() as folder:
        catalog = dresscut.Catalog(Path(folder, "shop.db"))
        each(lambda id: catalog.add(pairs / "catalog" / f"{id}.jpg", id, expect=kinds[id]))
        queries = results("queries")
        found = {id: catalog.suggest(query, expect=kinds[id], k=100) for id, query in zip(kinds, queries, strict=True)}
    ranks = np.array([next((n for n, match in enumerate(found[id]) if match.id == id), 100) for id in kinds])
    report("Catalog.suggest, told the class", ranks)
    for kind in np.unique(classes):
        report(f"  {kind} ({np.sum(classes == kind)})", ranks[classes == kind])
    calibration(*map(np.array, zip(*((m.score, m.id == id) for id in kinds for m in found[id]), strict=True)))

    if ablate:
        metric = shipped_metric()
        sides = [list(map(descriptions, side, classes)) for side in (queries, results("catalog"))]
        for part in ("garment", "box", "photo"):
            vectors = [[metric.embed(one[part]) for one in side] for side in sides]
            report(f"The same descriptor on the whole {part}", ranks_of(*vectors, classes))
        for name, project in metric.projections.items():
            vectors = [[project(one["garment"][name]) for one in side] for side in sides]
            report(f"  the garment's {name} alone", ranks_of(*vectors, classes))


if __name__ == "__main__":
    typer.run(main)
