"""The default method on every test set and on hard photos made from them, and what its refiner and contour add.

python benchmarks/accuracy.py ../shared/data [--model FILE] [--sheets FOLDER]
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

import hard_photos
import numpy as np
import outfits

import dresscut
from dresscut._util.cores import usable_cores
from dresscut.dataset import read_examples
from dresscut.evaluate import evaluate
from dresscut.evaluate.measures import interval
from dresscut.network import refinement
from dresscut.parallel import limit_threads, thread_map

DRESS_SETS = ("mannequin", "street", "blog")
UPPER = ("top", "outerwear")
HARD = {
    "close-ups": (hard_photos.close_up, "street", ["dress"]),
    "turned": (hard_photos.turned, "street", ["dress"]),
    "transparent": (hard_photos.transparent, "mannequin", ["dress"]),
    "portraits": (hard_photos.portrait, "studio", UPPER),
    "arms called legs": (hard_photos.arms_called_legs, "studio", UPPER),
}


def side_by_side(work, items):
    return list(thread_map(work, items, usable_cores()))


def varied(data, model=None):
    examples = read_examples(data / "varied/test")
    compared = side_by_side(lambda e: outfits.compare(e, dresscut.segment(e.image, model=model)), examples)
    return outfits.summarise(examples, compared)


def hard(data, kind, model=None):
    """A score for each photo of this kind."""
    score, name, subjects = HARD[kind]
    examples = [example for example in read_examples(data / name / "test") if example.subject in subjects]
    return np.array(side_by_side(partial(score, partial(dresscut.segment, model=model)), examples), float)


def measure(options, runs, note=""):
    for name, expect in runs:
        examples = [e for e in read_examples(options.data / name / "test") if expect != "dress" or e.subject == "dress"]
        report = evaluate(examples, partial(dresscut.segment, model=options.model), expect, side_by_side)
        title = f"{name}{', told' if expect else ''}{note}"
        print(f"== {title}\n{report}", flush=True)
        if options.sheets and not note:
            report.sheet.save(options.sheets / f"{title}.jpg")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--sheets", type=Path, help="an existing folder for the worst photos of each run")
    options = parser.parse_args()
    limit_threads(1)
    print(
        "== varied", *(f"{name}: {value:.3f}" for name, value in varied(options.data, options.model).items()), sep="\n"
    )
    for kind in HARD:
        scores = hard(options.data, kind, options.model)
        print(f"{kind}: {scores.mean():.3f}", "({:.3f} to {:.3f})".format(*interval(scores)), flush=True)
    told = [(name, "dress") for name in DRESS_SETS]
    untold = [(name, None) for name in (*DRESS_SETS, "flatlay", "empty", "things")]
    measure(options, [*untold, *told, ("studio", "subject")])
    with mock.patch.object(refinement, "TUNING", replace(refinement.TUNING, refiner=0, steps=0)):
        measure(options, told, ", without refiner and contour")


if __name__ == "__main__":
    main()
