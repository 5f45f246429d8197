"""Fit the perceptron that reads a click, by correcting the network's own mistakes on labelled photos."""

import io
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import cv2
import numpy as np
import typer
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from dresscut.cores import usable_cores
from dresscut.correction.clicks import NETWORK_CUES, WEIGHTS, Click, Layers, click_cues
from dresscut.correction.edits import apply_click, revised, with_new_garment
from dresscut.dataset import IGNORE, Example, read_examples
from dresscut.files import write_atomic
from dresscut.geometry import box_slices
from dresscut.model_files import ModelPaths
from dresscut.names import GARMENTS
from dresscut.parallel import limit_threads, thread_map
from dresscut.result import Segmentation
from dresscut.segmenter import segment

_CELLS_PER_CLICK = 160
_LEAST_SHARE = 0.002  # of the photo, for a garment to count


class Case(NamedTuple):
    """A garment to correct. `truth` and `known`, which is false where the labels say nothing, are bool photos."""

    result: Segmentation
    region: int
    truth: np.ndarray
    known: np.ndarray

    def iou(self) -> float:
        """The garment's overlap with the truth."""
        mask = (self.result.region_map == self.region) & self.known
        return np.count_nonzero(mask & self.truth) / np.count_nonzero(mask | self.truth)

    def next_click(self, random: np.random.Generator | None = None) -> Click | None:
        """The point deepest inside the largest piece of error, or with `random` any point that is half as deep."""
        mask = self.result.region_map == self.region
        best = (0, mask, True)
        for add, wrong in ((True, self.truth & ~mask), (False, mask & ~self.truth & self.known)):
            count, pieces, stats, _ = cv2.connectedComponentsWithStats(wrong.view(np.uint8), connectivity=4)
            if count > 1 and stats[largest := 1 + stats[1:, cv2.CC_STAT_AREA].argmax(), cv2.CC_STAT_AREA] > best[0]:
                best = (stats[largest, cv2.CC_STAT_AREA], pieces == largest, add)
        if not best[0]:
            return None
        depth = cv2.distanceTransform(np.pad(best[1], 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
        spot = depth.argmax() if random is None else random.choice(np.flatnonzero(depth >= depth.max() / 2))
        y, x = divmod(int(spot), depth.shape[1])
        return Click(x, y, best[2])


def cases(example: Example, result: Segmentation) -> Iterator[Case]:
    """Each true garment of a labelled photo, with the result's garment of that class, or an empty one."""
    if example.labels is None:
        return
    labels = example.labels()
    for name in (name for name in GARMENTS if name in example.classes):
        if (truth := labels == example.classes.index(name)).mean() < _LEAST_SHARE:
            continue
        if found := [garment for garment in result.garments if garment.label == name]:
            yield Case(result, max(found, key=lambda garment: garment.area).ids[0], truth, labels != IGNORE)
        else:
            y, x = np.median(np.argwhere(truth), axis=0)
            yield Case(*with_new_garment(result, name, [Click(x, y)]), truth, labels != IGNORE)


def with_neighbour(case: Case, random: np.random.Generator) -> Case:
    """The garment with a region that touches it taken in: a mistake that is too rare to learn from as it comes."""
    ids = case.result.region_map
    rim = cv2.dilate((ids == case.region).view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    if not len(touching := np.setdiff1d(ids[rim], [0, case.region])):
        return case
    merged = np.where(ids == random.choice(touching), ids.dtype.type(case.region), ids)
    return case._replace(result=revised(case.result, merged, case.result.regions))


def simulate(case: Case, layers: Layers | None, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Rows of cues, answer and weight for up to three clicks; for one, if there is no perceptron to answer it yet."""
    clicks: list[Click] = []
    while click := case.next_click(random if random.random() < 0.5 else None):
        cues = click_cues(case.result, case.region, click, [other for other in clicks if other.add != click.add])
        wanted, known = (
            cv2.resize(
                plane[box_slices(cues.box)].view(np.uint8),
                cues.movable.shape[::-1],
                interpolation=cv2.INTER_NEAREST_EXACT,
            )
            for plane in (case.truth == click.add, case.known)
        )
        # Cells near the click are drawn more often, and weighted back. A cell weighs what it does to the IoU.
        chance = np.exp(-1.5 * cues.values[:, 0]) * known[cues.movable] + 1e-12
        drawn = random.choice(len(chance), _CELLS_PER_CLICK, p=chance / chance.sum())
        cell = np.prod(np.subtract(cues.box[2:], cues.box[:2])) / cues.movable.size
        union = np.count_nonzero(case.truth | (case.result.region_map == case.region))
        weights = np.minimum(chance.sum() / chance[drawn] * cell / union, 8)
        values = cues.values[drawn]
        values[random.random(len(drawn)) < 0.2, -NETWORK_CUES:] = 0  # as for a result of the paper's method
        yield np.column_stack([values, wanted[cues.movable][drawn], weights]).astype(np.float32)
        if layers is None or len(clicks) == 2:
            return
        case = case._replace(result=apply_click(case.result, case.region, click, clicks, layers))
        clicks.append(click)


def fit_layers(rows: np.ndarray) -> Layers:
    """A perceptron for rows from `simulate`, with the cues' scaling folded into its first layer."""
    values, answers, weights = rows[:, :-2], rows[:, -2], rows[:, -1]
    mean, spread = values.mean(axis=0), values.std(axis=0) + 1e-3
    model = MLPClassifier(
        (32, 16), alpha=0.3, batch_size=min(1024, len(rows)), learning_rate_init=4e-3, max_iter=12, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # stopping early is meant
        model.fit((values - mean) / spread, answers, sample_weight=weights / weights.mean())
    first = model.coefs_[0] / spread[:, None]
    return [(first, model.intercepts_[0] - mean @ first), *zip(model.coefs_[1:], model.intercepts_[1:], strict=True)]


def fit(examples: list[Example], model: ModelPaths = None, workers: int = 1) -> Layers:
    """Fit to first clicks on a fifth of the photos, then also to the clicks that this first fit calls for."""
    layers: Layers | None = None

    def rows_of(number: int) -> list[np.ndarray]:
        random = np.random.default_rng(number)
        found = list(cases(examples[number], segment(examples[number].image, model=model)))
        found += [with_neighbour(case, random) for case in found if case.iou() > 0.7 and random.random() < 0.6]
        # Good masks are many and teach little, except that a click on one should change little.
        return [
            rows
            for case in found
            if random.random() < 2.5 * (1 - case.iou())
            for rows in simulate(case, layers, random)
        ]

    rows: list[np.ndarray] = []
    for numbers in np.split(np.arange(len(examples)), [len(examples) // 5 + 1]):
        rows += [part for parts in thread_map(rows_of, numbers.tolist(), workers) for part in parts]
        layers = fit_layers(np.concatenate(rows))
    return layers or []


def main(
    data: Annotated[Path, typer.Argument(help="A label folder.")],
    output: Annotated[Path, typer.Option("--output", "-o")] = WEIGHTS,
    photos: Annotated[int, typer.Option(help="Use this many, evenly spread.")] = 300,
    model: Path | None = None,
) -> None:
    """Fit the click perceptron."""
    limit_threads(1)
    examples = read_examples(data)
    examples = [examples[n] for n in np.unique(np.linspace(0, len(examples) - 1, photos).astype(int))]
    arrays: dict[str, Any] = {}
    for n, (weight, bias) in enumerate(fit(examples, model, usable_cores())):
        arrays |= {f"weight{n}": weight.astype(np.float32), f"bias{n}": bias.astype(np.float32)}
    np.savez(file := io.BytesIO(), **arrays)
    write_atomic(output, file.getvalue())


if __name__ == "__main__":
    typer.run(main)
