"""Fit the perceptrons that read a click, by correcting the network's own mistakes on labelled photos."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from dresscut._image.feature_map import Head
from dresscut._util.boxes import box_slices, mask_box
from dresscut._util.cores import usable_cores
from dresscut._util.model_files import ModelPaths
from dresscut.correction.clicks import STAGES, coarse_cues, fine_cues, logits, settle
from dresscut.correction.cues import Cues, Question
from dresscut.correction.edits import apply_patch, with_new_garment
from dresscut.correction.marks import Click, footprint
from dresscut.correction.patches import revised
from dresscut.dataset import IGNORE, Example
from dresscut.names import GARMENTS
from dresscut.parallel import limit_threads, thread_map
from dresscut.photo import Photo
from dresscut.result import Segmentation
from dresscut.segmenter import segment

_LEAST_PHOTOS, _MOST_PHOTOS = 100, 750
_ROUNDS = (0.06, 0.2)  # the shares of the photos after which the perceptrons so far take over the clicking
_CELLS_PER_CLICK = 140
_MAIN = ("top", "outerwear", "dress", "skirt", "pants", "bag")
_LEAST_SHARE = 0.002  # of the photo, for a garment to count
_LAYERS, _DECAY, _EPOCHS = (64, 32), 1.5, 6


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
        whole = self.result.region_map == self.region
        if not (box := mask_box(whole ^ self.truth)):
            return None
        mask, truth, known = (plane[box_slices(box)] for plane in (whole, self.truth, self.known))
        best = (0, mask, True)
        for add, wrong in ((True, truth & ~mask), (False, mask & ~truth & known)):
            count, pieces, stats, _ = cv2.connectedComponentsWithStats(wrong.view(np.uint8), connectivity=4)
            if count > 1 and stats[largest := 1 + stats[1:, cv2.CC_STAT_AREA].argmax(), cv2.CC_STAT_AREA] > best[0]:
                best = (stats[largest, cv2.CC_STAT_AREA], pieces == largest, add)
        if not best[0]:
            return None
        depth = cv2.distanceTransform(np.pad(best[1], 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
        spot = depth.argmax() if random is None else random.choice(np.flatnonzero(depth >= depth.max() / 2))
        y, x = divmod(int(spot), depth.shape[1])
        return Click(box[0] + x, box[1] + y, best[2])


def cases(example: Example, result: Segmentation) -> Iterator[Case]:
    """Each true garment of a labelled photo, with the result's garment of that class, or an empty one."""
    if example.labels is None:
        return
    labels = example.labels()
    known = labels != IGNORE
    for name in (name for name in GARMENTS if name in example.classes):
        if np.count_nonzero(truth := labels == example.classes.index(name)) < _LEAST_SHARE * labels.size:
            continue
        if found := result.chosen(name):
            yield Case(result, max(found, key=lambda garment: garment.area).ids[0], truth, known)
        else:
            y, x = np.median(np.argwhere(truth), axis=0)
            yield Case(*with_new_garment(result, name, [Click(x, y)]), truth, known)


def with_neighbour(case: Case, random: np.random.Generator) -> Case:
    """The garment with a region that touches it taken in: a mistake that is too rare to learn from as it comes."""
    ids, neighbour = case.result.region_map, _neighbour(case, random)
    return case._replace(result=revised(case.result, np.where(ids == (neighbour or case.region), case.region, ids)))


def missed(case: Case, random: np.random.Generator) -> Case:
    """The garment lost to a region that touches it, or under another name, as it more often is on unseen photos."""
    result, regions = case.result, list(case.result.regions)
    own = regions[case.region - 1]
    if random.random() < 0.5 or not (taker := _neighbour(case, random)):
        regions.append(own._replace(label=str(random.choice([name for name in _MAIN if name != own.label]))))
        taker = len(regions)
    feature_maps = [one._replace(logits=one.logits.copy()) for one in result.feature_maps]
    for scores in (dict(zip(result.classes, one.logits, strict=False)) for one in feature_maps):
        if (winner := scores.get(regions[taker - 1].label)) is not None:
            np.maximum(winner, scores[own.label], out=winner)
        scores[own.label] -= random.uniform(0.5, 5)
    ids = np.where(result.region_map == case.region, taker, result.region_map)
    return case._replace(result=Segmentation(result.photo, ids, regions, result.poses, result.classes, feature_maps))


def _neighbour(case: Case, random: np.random.Generator) -> int:
    """A region that touches the garment, or 0."""
    ids = case.result.region_map
    rim = cv2.dilate((ids == case.region).view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    return int(random.choice(touching)) if len(touching := np.setdiff1d(ids[rim], [0, case.region])) else 0


def with_strap(case: Case, random: np.random.Generator) -> tuple[Case, Click]:
    """The garment with a drawn strap that the result lacks, and a click on it. Labels seldom have anything so thin."""
    result, side = case.result, max(case.truth.shape)
    whole = (0, 0, result.width, result.height)
    rim = np.argwhere(cv2.morphologyEx(case.truth.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    start = random.choice(rim)[::-1]
    angle = random.normal(-np.pi / 2, 0.7)
    end = start + random.uniform(0.04, 0.14) * side * np.array([np.cos(angle), np.sin(angle)])
    strap = footprint(np.array([start, end]), random.uniform(0.002, 0.006) * side, whole) & ~case.truth
    strap[start[1], start[0]] = True
    rgb = result.photo.rgb.copy()
    rgb[strap] = rgb[strap] * (faint := random.uniform(0, 0.6)) + (1 - faint) * np.median(rgb[case.truth], axis=0)
    drawn = Segmentation(
        Photo(rgb), result.region_map, result.regions, result.poses, result.classes, result.feature_maps
    )
    y, x = random.choice(np.argwhere(strap)).tolist()
    return Case(drawn, case.region, case.truth | strap, case.known), Click(x, y)


def simulate(
    case: Case, head: Head, random: np.random.Generator, first: Click | None = None, clicks: int = 3
) -> Iterator[tuple[str, np.ndarray]]:
    """For each click and each stage that `head` lets it reach, rows of cues, answer and weight."""
    earlier: list[Click] = []
    while click := first or case.next_click(random if random.random() < 0.4 else None):
        if (case.result.region_map[int(click.y), int(click.x)] == case.region) == click.add:
            return
        cues = coarse_cues(Question(case.result, case.region, click, earlier))
        yield "coarse", _rows(case, cues, values := cues.values(), random)
        if "coarse_weight0" not in head:
            return
        cues, guess = fine_cues(cues, logits(cues, values, head, "coarse"))
        yield "fine", _rows(case, cues, values := cues.values(guess), random, guess)
        if len(earlier) + 1 == clicks:
            return
        guess = logits(cues, values, head, "fine") if "fine_weight0" in head else guess
        case = case._replace(result=apply_patch(case.result, case.region, click, settle(cues, guess)))
        earlier, first = [*earlier, click], None


def _rows(
    case: Case, cues: Cues, values: np.ndarray, random: np.random.Generator, guess: np.ndarray | None = None
) -> np.ndarray:
    """Some cells of a click. Those in doubt are drawn more often, and each weighs what it does to the IoU."""
    wanted = (cues.grid.pick(case.truth) == cues.question.click.add)[cues.movable]
    probability = np.exp(-0.7 * values[:, 0]) if guess is None else 0.15 + np.exp(-np.abs(guess[cues.movable]) / 2)
    probability = (probability * cues.grid.pick(case.known)[cues.movable]).astype(float) + 1e-12
    probability /= probability.sum()
    drawn = random.choice(len(probability), _CELLS_PER_CLICK, p=probability)
    union = np.count_nonzero(case.truth | (case.result.region_map == case.region))
    # A small error counts for more than its share, or a click on a good mask would be learned from next to nothing.
    weights = cues.grid.areas[cues.movable][drawn] / probability[drawn] / union / np.sqrt(1.05 - case.iou())
    return np.column_stack([values[drawn], wanted[drawn], np.minimum(weights, 15)]).astype(np.float32)


def lessons(example: Example, result: Segmentation, head: Head, seed: int) -> Iterator[tuple[str, np.ndarray]]:
    """The rows from one photo. Good masks are many and teach little, except that a click on one changes little."""
    random = np.random.default_rng(seed)
    if random.random() < 0.08:  # as for a result of the paper's method
        result = Segmentation(result.photo, result.region_map, result.regions, result.poses, result.classes)
    for case in cases(example, result):
        if (iou := case.iou()) > 0.7 and random.random() < 0.06:
            case, click = with_strap(case, random)
            yield from simulate(case, head, random, click, 1)
        elif iou > 0.7 and random.random() < 0.08:
            yield from simulate(with_neighbour(case, random), head, random, clicks=2)
        elif iou > 0.7 and random.random() < 0.13:
            yield from simulate(missed(case, random), head, random)
        elif random.random() < 2.5 * (1 - iou):
            yield from simulate(case, head, random, clicks=4 if iou < 0.7 else 1)


def fit_stage(stage: str, rows: np.ndarray) -> dict[str, np.ndarray]:
    """A perceptron for rows from `simulate`, with the cues' scaling folded into its first layer."""
    values, answers, weights = rows[:, :-2], rows[:, -2], rows[:, -1]
    mean, spread = values.mean(axis=0), values.std(axis=0) + 0.1
    values = (values - mean) / spread
    model = MLPClassifier(_LAYERS, alpha=_DECAY, batch_size=min(1024, len(rows)), random_state=0, warm_start=True)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # stopping early is meant
        for rate, epochs in ((4e-3, _EPOCHS - 2), (5e-4, 2)):
            model.set_params(learning_rate_init=rate, max_iter=epochs)
            model.fit(values, answers, sample_weight=weights / weights.mean())
    model.coefs_[0] /= spread[:, None]
    model.intercepts_[0] -= mean @ model.coefs_[0]
    return {
        f"{stage}_{name}{n}": array.astype(np.float32)
        for name, arrays in (("weight", model.coefs_), ("bias", model.intercepts_))
        for n, array in enumerate(arrays)
    }


def fit(
    examples: Sequence[Example],
    model: ModelPaths = None,
    work: Path | None = None,
    report: Callable[[str], None] = print,
) -> dict[str, np.ndarray] | None:
    """The "clicks" head for a network, or None if too few photos have label maps. Nothing is kept in `work`."""
    labelled = [example for example in examples if example.labels]
    if len(labelled) < _LEAST_PHOTOS:
        return None
    order = np.random.default_rng(0).permutation(len(labelled))[:_MOST_PHOTOS]
    head: dict[str, np.ndarray] = {}
    rows: dict[str, list[np.ndarray]] = {stage: [] for stage in STAGES}

    def rows_of(n: int) -> list[tuple[str, np.ndarray]]:
        return list(lessons(labelled[n], segment(labelled[n].image, model=model), head, n))

    with limit_threads(1):
        for numbers in np.split(order, [round(share * len(order)) for share in _ROUNDS]):
            report(f"simulating clicks on {len(numbers)} photos")
            for parts in thread_map(rows_of, numbers.tolist(), usable_cores()):
                for stage, part in parts:
                    rows[stage].append(part)
            for stage in (stage for stage in STAGES if rows[stage]):
                head |= fit_stage(stage, np.concatenate(rows[stage]))
    return head if all(rows.values()) else None
