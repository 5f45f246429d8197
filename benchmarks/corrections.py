"""How much of the error three simulated clicks remove, and how long a click or a stroke takes.

python benchmarks/corrections.py ../shared/data/street/test

Each click lands deepest inside the largest piece of error. A garment that was missed or misnamed starts at IoU 0.
"""

import io
import time
from pathlib import Path

import numpy as np
import typer
from PIL import Image

import dresscut
from dresscut.correction import Click, Stroke
from dresscut.correction.edits import apply_mark
from dresscut.dataset import read_examples
from dresscut.parallel import limit_threads
from dresscut.training.clicks import cases

MAIN = ("top", "outerwear", "dress", "jumpsuit", "skirt", "pants")


def ious(case):
    """Before any click, and after each of three."""
    found, clicks = [case.iou()], []
    for _ in range(3):
        if click := case.next_click():
            case = case._replace(result=apply_mark(case.result, case.region, click, clicks))
            clicks.append(click)
        found.append(case.iou())
    return found


def report(name, found, known):
    worst = sorted(found, key=lambda case: case.iou())[: max(1, round(len(found) / 5))]
    known |= {id(case): ious(case) for case in worst if id(case) not in known}
    rows = np.array([known[id(case)] for case in worst])
    draws = np.random.default_rng(0).integers(len(rows), size=(2000, len(rows)))
    low, high = np.quantile(rows[draws, 3].mean(axis=1), [0.025, 0.975])
    means = " -> ".join(f"{mean:.3f}" for mean in rows.mean(axis=0))
    print(f"{name}: worst {len(rows)} of {len(found)}, IoU {means} ({low:.3f} to {high:.3f})")


def timing(examples, size, clock):
    """Marks anywhere on the person, for the largest garment. A stroke is a fifth as long as the photo."""
    random, times = np.random.default_rng(0), {}

    def timed(name, work, *arguments):
        start = clock()
        answer = work(*arguments)
        times.setdefault(name, []).append(clock() - start)
        return answer

    dresscut.correct(dresscut.segment(examples[0].image), "hat", Click(0, 0))  # loads everything
    for example in examples:
        Image.open(example.image).resize(size).save(file := io.BytesIO(), "JPEG", quality=92)
        result = timed("segmenting", dresscut.segment, file.getvalue())
        garment = result.garments[0]
        for y, x in (10 * random.choice(np.argwhere(result.region_map[::10, ::10]), 5)).tolist():
            add = bool(result.region_map[y, x] != garment.ids[0])
            points = [(x, y), *((x, y) + np.cumsum(random.normal(0.01, 0.005, (14, 2)), axis=0) * size[1])]
            timed("a click", dresscut.correct, result, garment, Click(x, y, add))
            for name, follow_edges in (("a stroke", False), ("a stroke that follows edges", True)):
                timed(name, dresscut.correct, result, garment, Stroke(points, size[1] / 60, add, follow_edges))
    whole = np.median(times.pop("segmenting"))
    for name, seconds in times.items():
        middle, most = np.median(seconds), max(seconds)
        print(
            f"{size[0]} x {size[1]}, {name}: median {1000 * middle:.0f} ms, {middle / whole:.2f} of segmenting;"
            f" slowest {most / whole:.2f}"
        )


def main(data: Path, accuracy: bool = True, speed: bool = True, photos: int = 8, cpu_time: bool = False):
    """With --cpu-time, everything runs on one thread and other load on the machine does not count."""
    examples = read_examples(data)
    if cpu_time:
        limit_threads(1)
    if speed:
        for size in ((600, 800), (4000, 6000)):
            timing(examples[:photos], size, time.process_time if cpu_time else time.perf_counter)
    if accuracy:
        known = {}
        found = [
            (example.subject, case.result.regions[case.region - 1].label, case)
            for example in examples
            for case in cases(example, dresscut.segment(example.image))
        ]
        report("Every garment", [case for *_, case in found], known)
        report("Main garments", [case for _, label, case in found if label in MAIN], known)
        report("  those found at all", [case for _, label, case in found if label in MAIN and case.iou() > 0], known)
        report("Dress photos", [case for subject, label, case in found if subject == label == "dress"], known)


if __name__ == "__main__":
    typer.run(main)
