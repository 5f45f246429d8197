"""The paper's method: what each departure from the paper is worth, and its speed and memory.

python benchmarks/paper.py departures ../shared/data/street/test ../shared/data/blog/test
python benchmarks/paper.py speed ../shared/data/street/test
"""

import argparse
import resource
import sys
import time
from collections import defaultdict
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

import dresscut
from dresscut.dataset import IGNORE, read_examples
from dresscut.evaluate import Figure
from dresscut.evaluate.measures import iou
from dresscut.paper.boxes import lay_out
from dresscut.paper.grabcut import grab_cut, grab_cut_from
from dresscut.paper.model import load_model
from dresscut.paper.pipeline import Stages, find_person
from dresscut.paper.settings import DEFAULT, PAPER
from dresscut.photo import read_photo

UNDONE = {
    "RGB descriptor": "lab",
    "C = 100": "c",
    "negatives from anywhere": "nearby",
    "samples from the vote alone": "map_samples",
    "no map or margin prior": "map_prior",
    "no colour prior": "colour_prior",
    "grey second contour": "fit",
}


def dresses(folder):
    return [example for example in read_examples(folder) if example.subject == "dress"]


def variants(layout, model):
    """Masks by name: ours, ours with one departure undone, and the baselines."""
    ours = Stages(layout, model.probability)
    yield "our settings", ours.second
    for name, field in UNDONE.items():
        settings = replace(DEFAULT, **{field: getattr(PAPER, field)})
        yield name, Stages(layout, model.probability, settings).second
    yield "no frontier term", Stages(layout, model.probability, replace(DEFAULT, frontier=0)).second
    yield "probability map alone", ours.shares > 0.5
    yield "GrabCut, best start", grab_cut(layout)
    yield "GrabCut, whole envelope as its start", grab_cut_from(layout.rgb, layout.envelope, layout.envelope)


def departures(folders):
    model = load_model()
    for folder in folders:
        examples = dresses(folder)
        scores = defaultdict(partial(np.zeros, len(examples)))  # a missed person scores 0
        for index, example in enumerate(examples):
            photo, truth = read_photo(example.image), example.truth("dress")
            known = example.labels() != IGNORE if example.labels else True
            if found := find_person(photo, model):
                layout = lay_out(photo.rgb, found.centres, found.side)
                for name, mask in variants(layout, model):
                    scores[name][index] = iou(layout.enlarge(mask, truth.shape) & known, truth)
        print(f"{folder}, {len(examples)} photos: IoU, and our settings' lead over it, with a paired 95% interval")
        for name, values in scores.items():
            print(f"  {name:38} {values.mean():.3f}   {Figure.of(scores['our settings'] - values)}")


def timed(call, *arguments, **options):
    start = time.perf_counter()
    return call(*arguments, **options), time.perf_counter() - start


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def speed(folders):
    portraits = [cv2.resize(read_photo(example.image).rgb, (533, 800)) for example in dresses(folders[0])[:8]]
    photos = [cv2.copyMakeBorder(rgb, 0, 0, 33, 34, cv2.BORDER_REFLECT) for rgb in portraits]
    first = [dresscut.segment(rgb, method="paper").labels for rgb in photos]
    print(f"peak memory after {len(photos)} photos of 800 x 600: {peak_megabytes():.0f} MB")

    ours, theirs, same = [], [], True
    for rgb, before in zip(photos, first, strict=True):
        result, seconds = timed(dresscut.segment, rgb, method="paper")
        ours.append(seconds)
        same &= np.array_equal(result.labels, before)
        box = cv2.boundingRect(result.labels)
        labels = np.zeros(rgb.shape[:2], np.uint8)
        theirs.append(timed(cv2.grabCut, rgb, labels, box, None, None, 5, cv2.GC_INIT_WITH_RECT)[1])
    print(f"all stages: median {np.median(ours):.3f} s, slowest {max(ours):.3f} s; same mask twice: {same}")
    print(f"five iterations of GrabCut: median {np.median(theirs):.3f} s, {np.median(theirs) / np.median(ours):.1f} x")

    wide = [cv2.copyMakeBorder(cv2.resize(p, (400, 600)), 0, 0, 200, 200, cv2.BORDER_REPLICATE) for p in portraits]
    nobody = np.random.default_rng(0).integers(256, size=(600, 800, 3), dtype=np.uint8)
    for name, group in [("landscape", wide), ("nobody", [nobody]), ("24 MP", [cv2.resize(portraits[0], (4000, 6000))])]:
        seconds = np.median([timed(dresscut.segment, rgb, method="paper")[1] for rgb in group])
        print(f"{name}: {seconds:.3f} s, {seconds / np.median(ours):.1f} x; peak so far {peak_megabytes():.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["departures", "speed"])
    parser.add_argument("folders", nargs="+")
    arguments = parser.parse_args()
    {"departures": departures, "speed": speed}[arguments.what](arguments.folders)
