"""Draws 40 worn garments with a fixed seed, and writes each as a listing and alone with fill, to be judged by eye.

    python benchmarks/publishing.py ../shared/data/{studio,varied,street}/test -o judged

Each picture is written at its full size, on white and on black. Judge them without opening review.json: in
verdicts.csv, put 1 under `fit` for a picture that shows the whole subject in one piece, with no bite, hole, scrap or
halo, and otherwise 0. Then the same command prints the figures. `low-resolution` is left aside.
"""

import argparse
import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np

import dresscut
from dresscut.dataset import read_examples
from dresscut.evaluate.measures import interval
from dresscut.formats.cutouts import cut_piece
from dresscut.formats.publish import Look, publish
from dresscut.formats.review import picture_reasons, review
from dresscut.formats.selection import choose, merge
from dresscut.names import CLOTHES

COUNT, SEED = 40, 0
KINDS = {
    "listing": ([], Look(crop=True, margin=4, listing=True)),
    "alone": (["expected"], Look(crop=True, margin=4, fill=True)),
}


def garment_on_sale(example):
    """The photo's subject, or else its largest garment by the true labels or boxes."""
    if example.subject in CLOTHES:
        return example.subject
    areas = [((x1 - x0) * (y1 - y0), name) for name, (x0, y0, x1, y1) in example.boxes if name in CLOTHES]
    if example.labels:
        areas = [(example.truth(name).sum(), name) for name in CLOTHES if name in example.classes]
    return max(areas)[1] if areas and max(areas)[0] else None


def drawn(folders):
    """Equally many from each folder: a name, the example and the class on sale."""
    random = np.random.default_rng(SEED)
    for folder, share in zip(folders, np.array_split(range(COUNT), len(folders)), strict=True):
        examples = read_examples(folder)
        candidates = ((examples[n], garment_on_sale(examples[n])) for n in random.permutation(len(examples)))
        for number, (example, label) in zip(share, (pair for pair in candidates if pair[1]), strict=False):
            yield f"{number:02}-{example.id[:8]}", example, label


def write_pictures(folders, out, model):
    reviews = {}
    for name, example, expect in drawn(folders):
        result = dresscut.segment(example.image, expect=expect, model=model)
        for kind, (items, look) in KINDS.items():
            pieces = choose(result, items, None, expect, listing=look.listing)
            cutout = cut_piece(result, piece := merge(pieces), look)
            reasons = review(result, pieces, expect, None, picture_reasons(result, piece, cutout, look)).reasons
            reviews[f"{kind}/{name}"] = [reason for reason in reasons if reason != "low-resolution"]
            (out / kind).mkdir(parents=True, exist_ok=True)
            for colour in ("white", "black"):
                publish(cutout.rgba, replace(look, background=colour)).save(out / kind / f"{name}.{colour}.png")
    (out / "review.json").write_text(json.dumps(reviews, indent=1))
    (out / "verdicts.csv").write_text("".join(["picture,fit\n", *(f"{name},\n" for name in sorted(reviews))]))


def print_figures(out):
    reviews = json.loads((out / "review.json").read_text())
    with (out / "verdicts.csv").open() as file:
        fit = {row["picture"]: int(row["fit"]) for row in csv.DictReader(file) if row["fit"].strip()}
    figures = {f"{kind}: fit to publish": [fit[name] for name in fit if name.startswith(kind)] for kind in KINDS}
    figures["of those with an empty review, fit"] = [fit[name] for name in fit if not reviews[name]]
    listings = [name for name in fit if name.startswith("listing") and fit[name]]
    figures["of fit listings, with an empty review"] = [not reviews[name] for name in listings]
    print(f"{len(fit)} of {len(reviews)} pictures are judged in {out / 'verdicts.csv'}")
    for name, values in figures.items():
        if values:
            low, high = interval(np.array(values, float))
            print(f"{name}: {sum(values)} of {len(values)}, {np.mean(values):.0%} ({low:.0%} to {high:.0%})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", help="label folders of worn garments")
    parser.add_argument("-o", "--out", type=Path, required=True)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    if not (arguments.out / "verdicts.csv").exists():
        write_pictures(arguments.folders, arguments.out, arguments.model)
    print_figures(arguments.out)
