"""Teaching: accuracy by class and number of examples beside nearest neighbours, a new object, and the time it takes.

python benchmarks/teaching.py classes|object|time ../shared/data
"""

import argparse
import io
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import dresscut
from dresscut._image.resample import regrid
from dresscut.dataset import read_examples
from dresscut.evaluate.measures import iou
from dresscut.network import load_network
from dresscut.network.pipeline import finish
from dresscut.parallel import limit_threads, thread_map
from dresscut.photo import Photo, read_photo
from dresscut.teaching import TaughtClasses
from dresscut.teaching.classifier import patch_shares
from dresscut.teaching.fitting import Study, fit
from dresscut.teaching.model import Lesson, TaughtClass

ITEMS = ["boots", "shorts", "jeans", "blazer", "stockings"]
DRAWS = 5


@cache
def shown(example):
    return {example.classes[n] for n in np.unique(example.labels())}


def draw(examples, item, count, seed):
    """`count` photos with the item and as many without. A smaller draw is the start of a larger one."""
    order = [examples[n] for n in np.random.default_rng(seed).permutation(len(examples))]
    return [e for having in (True, False) for e in [e for e in order if (item in shown(e)) == having][:count]]


def unit_patches(prediction):
    patches = np.concatenate([prediction.features, prediction.texture], axis=2).reshape(
        -1, 2 * prediction.features.shape[2]
    )
    return patches / np.linalg.norm(patches, axis=1, keepdims=True)


def nearest_neighbours(studies):
    """The baseline: each patch on an instance takes the item's share of the most similar patch in the lessons."""

    def on_instance(instance):
        return patch_shares(instance.prediction, 1 - instance.probabilities[0]).ravel() > 0.1

    seen = [(instance, truth, on_instance(instance)) for study in studies for (instance, _), truth in study.instances]
    patches = np.vstack([unit_patches(instance.prediction)[used] for instance, _, used in seen])
    shares = np.concatenate([patch_shares(instance.prediction, truth).ravel()[used] for instance, truth, used in seen])

    def mask(study):
        height, width = study.mask.shape
        found = np.zeros((height, width), bool)
        for (instance, _), _ in study.instances:
            prediction, used = instance.prediction, on_instance(instance)
            values = np.zeros(len(used), np.float32)
            values[used] = shares[(unit_patches(prediction)[used] @ patches.T).argmax(axis=1)]
            found |= (
                regrid(
                    values.reshape(prediction.features.shape[:2]), prediction.box, (0, 0, width, height), found.shape, 0
                )
                > 0.5
            )
        return found

    return mask


def taught(studies, item):
    """What `segment` gives with the taught class. Predictions do not depend on the class, so they are reused."""
    network, classifier = studies[0].network, fit(studies)
    classes = TaughtClasses([TaughtClass(item, network.identity, classifier, [])])

    def mask(study):
        sights = [one.sight for one in study.instances]
        if classifier is None or (not classifier.spot.size and all(classifier.find(s)[1] < 0.5 for s in sights)):
            return np.zeros_like(study.mask)
        return finish(Photo(study.rgb), network, *study.seen, classes, None).mask(item)

    return mask


def classes(data, items, counts):
    limit_threads(1)
    network = load_network()
    train, test = (read_examples(data / "street" / split, "original-labels") for split in ("train", "test"))

    def studied(example, as_lesson=True):
        rgb = read_photo(example.image).rgb
        empty = np.zeros(rgb.shape[:2], bool)
        return Lesson.of(rgb, empty).study(network) if as_lesson else Study(network, rgb, empty)

    lesson = cache(studied)
    tests = list(thread_map(lambda example: studied(example, False), test, 2))

    def score(job):
        item, count, seed, method = job
        studies = [Study(network, lesson(e).rgb, e.truth(item), lesson(e).seen) for e in draw(train, item, count, seed)]
        mask = taught(studies, item) if method == "taught" else nearest_neighbours(studies)
        found = [(mask(study), example) for study, example in zip(tests, test, strict=True)]
        return (
            np.mean([iou(pixels, e.truth(item)) for pixels, e in found if item in shown(e)]),
            np.mean([pixels.any() for pixels, e in found if item not in shown(e)]),
        )

    for count, method in [(10, "taught"), (10, "nearest"), *((count, "taught") for count in counts)]:
        jobs = [(item, count, seed, method) for item in items for seed in range(DRAWS)]
        table = np.reshape(list(thread_map(score, jobs, 2)), (len(items), DRAWS, 2)).mean(axis=1)
        cells = [
            f"{name} {a:.3f} / {b:.1%}" for name, (a, b) in zip([*items, "mean"], [*table, table.mean(0)], strict=True)
        ]
        print(f"{method}, {count} examples:", ", ".join(cells), flush=True)


def with_kite(example, rng):
    """A street photo with a four-panel kite of random colours, size and turn pasted anywhere in it."""
    photo = Image.open(example.image).convert("RGB")
    size, angle = rng.uniform(70, 130), rng.uniform(-0.8, 0.8)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    centre = rng.uniform(size, np.subtract(photo.size, size))
    corners = centre + size * np.array([(0, -0.7), (0.6, 0), (0, 1), (-0.6, 0)]) @ turn
    mask = Image.new("L", photo.size)
    for n, colour in enumerate(rng.integers(0, 256, (4, 3)).tolist()):
        panel = np.ravel([centre, corners[n - 1], corners[n]]).tolist()
        ImageDraw.Draw(photo).polygon(panel, tuple(colour), "black")
        ImageDraw.Draw(mask).polygon(panel, 255)
    photo.save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue(), np.asarray(mask) > 0


def teach_kite(data, rng, path):
    train = rng.choice(read_examples(data / "street/train"), 20, replace=False)
    dresscut.teach("kite", [with_kite(e, rng) for e in train[:10]] + [(e.image, None) for e in train[10:]]).save(path)


def new_object(data, folder):
    test, scores, false = read_examples(data / "street/test"), [], []
    for seed in range(DRAWS):
        teach_kite(data, rng := np.random.default_rng(seed), path := folder / f"{seed}.model")
        for example in test[seed::DRAWS][:10]:
            photo, truth = with_kite(example, rng)
            scores.append(iou(dresscut.segment(photo, model=path).mask("kite"), truth))
            false.append(dresscut.segment(example.image, model=path).mask("kite").any())
    print(f"kite: IoU {np.mean(scores):.3f}; reported on {np.mean(false):.1%} of the same photos without it")


def timing(data, folder):
    train, test = (read_examples(data / "street" / split, "original-labels") for split in ("train", "test"))
    examples = [(e.image, e.truth("boots")) for e in draw(train, "boots", 10, 0)]
    start = time.perf_counter()
    dresscut.teach("boots", examples).save(folder / "boots.model")
    print(f"teaching: {time.perf_counter() - start:.1f} s; {(folder / 'boots.model').stat().st_size / 1e6:.1f} MB")
    teach_kite(data, rng := np.random.default_rng(0), folder / "kite.model")
    for name, photos in {
        "boots": [e.image for e in test[:20]],
        "kite": [with_kite(e, rng)[0] for e in test[:20]],
    }.items():
        totals = np.zeros(2)
        for photo in photos:
            for column, model in enumerate((None, folder / f"{name}.model")):
                start = time.perf_counter()
                dresscut.segment(photo, model=model)
                totals[column] += time.perf_counter() - start
        print(f"{name}: {totals[1] / totals[0] - 1:.1%} more time a photo")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["classes", "object", "time"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--items", nargs="+", default=ITEMS)
    parser.add_argument("--counts", nargs="*", type=int, default=[1, 3, 30], help="numbers of examples besides ten")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.measure == "classes":
            classes(options.data, options.items, options.counts)
        else:
            (new_object if options.measure == "object" else timing)(options.data, Path(scratch))
