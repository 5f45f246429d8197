"""What tuning on 50 photos gains on others of their source, and what it costs on other sources.

python benchmarks/tuning.py ../shared/data

All photos come from training splits, among those that the shipped network was not trained on. street's true label maps
stand in for a person's mends.
"""

import argparse
import shutil
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from accuracy import side_by_side

import dresscut
from dresscut.dataset import read_examples
from dresscut.evaluate import evaluate
from dresscut.parallel import limit_threads
from dresscut.training.labels.store import is_validation
from dresscut.training.network.recipe import train

LESSONS = 50


def label_folder(examples, folder):
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    for example in examples:
        shutil.copyfile(example.image, folder / "images" / example.image.name)
        shutil.copyfile(example.image.parents[1] / f"labels/{example.id}.png", folder / f"labels/{example.id}.png")
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    held = {
        name: [*filter(is_validation, read_examples(data / name / "train"))] for name in ("street", "varied", "flatlay")
    }
    street = [held["street"][n] for n in np.random.default_rng(0).permutation(len(held["street"]))]
    runs = {
        "other street photos": (street[LESSONS:], ["miou"]),
        "varied": (held["varied"], ["tag_f", "found/dress", "false_dress"]),
        "flatlay": (held["flatlay"], ["named_right"]),
    }
    with tempfile.TemporaryDirectory() as work:
        tuned = train([label_folder(street[:LESSONS], Path(work, "mends"))], Path(work, "tuned.onnx"), init="shipped")
        with limit_threads(1):
            for title, (examples, keys) in runs.items():
                reports = [
                    evaluate(examples, partial(dresscut.segment, model=m), run=side_by_side) for m in (None, tuned)
                ]
                for key in keys:
                    before, after = (report.figures[key].value for report in reports)
                    print(f"{title} ({len(examples)}), {key}: {before:.3f} before, {after:.3f} after", flush=True)


if __name__ == "__main__":
    main()
