"""How much of the error three simulated clicks remove, and how long a click takes.

python benchmarks/corrections.py ../shared/data/street/test

Each click lands deepest inside the largest piece of error. A garment that was missed or misnamed starts at IoU 0.
"""

import time
from pathlib import Path

import numpy as np
import typer
from PIL import Image

import dresscut
from dresscut.correction.edits import apply_click
from dresscut.dataset import read_examples
from dresscut.training.clicks import cases

MAIN = ("top", "outerwear", "dress", "jumpsuit", "skirt", "pants")


def ious(case):
    """Before any click, and after each of three."""
    found, clicks = [case.iou()], []
    for _ in range(3):
        if click := case.next_click():
            case = case._replace(result=apply_click(case.result, case.region, click, clicks))
            clicks.append(click)
        found.append(case.iou())
    return found


def report(name, found):
    worst = sorted(found, key=lambda case: case.iou())[: max(1, round(len(found) / 5))]
    rows = np.array([ious(case) for case in worst])
    draws = np.random.default_rng(0).integers(len(rows), size=(2000, len(rows)))
    errors = (1 - rows)[draws].mean(axis=1)
    low, high = np.quantile(errors[:, 3] / errors[:, 0], [0.025, 0.975])
    means = rows.mean(axis=0)
    print(
        f"{name}: worst {len(rows)} of {len(found)}, IoU {' -> '.join(f'{mean:.3f}' for mean in means)}; "
        f"{(1 - means[3]) / (1 - means[0]):.2f} of the error is left ({low:.2f} to {high:.2f})"
    )


def timing(examples):
    """Clicks anywhere on the person, adding to or removing from the largest garment of an 800 x 600 photo."""
    random, clicking, segmenting = np.random.default_rng(0), [], []
    for example in examples:
        photo = Image.open(example.image).resize((600, 800))
        start = time.perf_counter()
        result = dresscut.segment(photo)
        segmenting.append(time.perf_counter() - start)
        garment = result.garments[0]
        for y, x in random.choice(np.argwhere(result.region_map), 6):
            start = time.perf_counter()
            dresscut.correct(result, garment, dresscut.Click(x, y, not garment.mask[y, x]))
            clicking.append(1000 * (time.perf_counter() - start))
    middle, most = np.median(clicking[1:]), max(clicking[1:])
    share = middle / 1000 / np.median(segmenting)
    print(f"A click: median {middle:.0f} ms, slowest {most:.0f} ms; {share:.2f} of segmentation")


def main(data: Path, accuracy: bool = True, speed: bool = True):
    examples = read_examples(data)
    if speed:
        timing(examples[:10])
    if accuracy:
        found = [
            (example.subject, case.result.regions[case.region - 1].label, case)
            for example in examples
            for case in cases(example, dresscut.segment(example.image))
        ]
        report("Dress photos", [case for subject, label, case in found if subject == label == "dress"])
        report("Main garments", [case for _, label, case in found if label in MAIN])
        report("  those found at all", [case for _, label, case in found if label in MAIN and case.iou() > 0])
        report("Every garment", [case for *_, case in found])


if __name__ == "__main__":
    typer.run(main)
