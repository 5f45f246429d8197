"""The head that gives `garment.quality`, fitted on the photos that the network has not learned from."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import minimize

from dresscut._image.resample import rescale
from dresscut._util.model_files import ModelPaths
from dresscut._util.numeric import sigmoid
from dresscut.dataset import IGNORE, Example
from dresscut.names import CLASSES, CLOTHES, GARMENTS
from dresscut.photo import read_photo
from dresscut.quality.cues import Outline, network_cues, plain_cues
from dresscut.quality.model import row_name
from dresscut.result import Segmentation
from dresscut.segmenter import segment
from dresscut.training.labels.store import CANDIDATES, ID, LabelStore, is_validation

MOST_PHOTOS = 260
_LEAST_OUTLINES = 60  # for each of the head's rows
_MOST_UNSURE = 0.25  # the share of an outline's pixels of which the labels may say nothing
_PENALTY = 3.0
_MINOR = 0.25  # the weight of a garment that is not clothing, such as a belt


class Sample(NamedTuple):
    """One outline that a network drew. `row` names its row of the head."""

    row: str
    cues: np.ndarray
    iou: float
    weight: float


def fit(
    examples: Sequence[Example], model: ModelPaths, work: Path, report: Callable[[str], None]
) -> dict[str, np.ndarray] | None:
    """The head "quality" for a network, or None if too few validation photos have label maps."""
    rows: dict[str, list[Sample]] = {"garment": [], "wearer": []}
    for result, labels in trials(examples, model, LabelStore(work)):
        for sample in samples(result, labels):
            rows[sample.row].append(sample)
    if min(map(len, rows.values())) < _LEAST_OUTLINES:
        report("quality: too few validation photos have label maps to fit this head")
        return None
    report(f"quality: fitted to {len(rows['garment'])} garments and {len(rows['wearer'])} wearers")
    return {name: regression(some) for name, some in rows.items()}


def trials(
    examples: Sequence[Example], model: ModelPaths, store: LabelStore
) -> Iterator[tuple[Segmentation, np.ndarray]]:
    """Results with their label maps. Every second photo comes again in a state that makes the network err."""
    random, held_out = np.random.default_rng(0), [e for e in examples if is_validation(e) and e.subject != "nothing"]
    known = ((held_out[n], store.labels(held_out[n])) for n in random.permutation(len(held_out)))
    labelled = ((example, labels) for example, labels in known if labels is not None)
    for count, (example, labels) in zip(range(MOST_PHOTOS), labelled, strict=False):
        rgb, expect = read_photo(example.image).rgb, example.subject if example.subject in GARMENTS else None
        if labels.shape == rgb.shape[:2]:
            for version in [rgb] if count % 2 else [rgb, _degraded(rgb, random)]:
                yield segment(version, expect=expect, model=model), labels


def samples(result: Segmentation, labels: np.ndarray) -> Iterator[Sample]:
    """The first wearer and their garments, or the garments that nobody wears. Labels may leave other people out."""
    for shape in [*result.people[:1], *(g for g in result.garments if g.person == (0 if result.people else None))]:
        outline = result.outline(shape.ids)
        counts = np.bincount(labels[shape.mask], minlength=256), np.bincount(labels.ravel(), minlength=256)
        if outline.feature_map and (iou := _true_iou(outline, *counts)) is not None:
            cues = np.r_[plain_cues(outline), network_cues(outline, outline.feature_map)]
            yield Sample(row_name(outline), cues, iou, 1 if outline.kind in (*CLOTHES, "person") else _MINOR)


def regression(some: Sequence[Sample]) -> np.ndarray:
    """The weights and the bias of a logistic model of the IoU. No weight is positive, which keeps odd outlines low."""
    cues, ious, weights = (np.array(column) for column in list(zip(*some, strict=True))[1:])
    mean, spread = cues.mean(axis=0), cues.std(axis=0) + 0.05
    inputs = np.column_stack([(cues - mean) / spread, np.ones(len(some))])
    penalty = np.r_[np.full(len(mean), _PENALTY), 0]

    def cross_entropy(slopes: np.ndarray) -> tuple[float, np.ndarray]:
        logits = inputs @ slopes
        loss = weights @ (np.logaddexp(0, logits) - ious * logits) + penalty @ slopes**2 / 2
        return loss, (weights * (sigmoid(logits) - ious)) @ inputs + penalty * slopes

    bounds = [*[(None, 0)] * len(mean), (None, None)]
    *slopes, bias = minimize(cross_entropy, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    return np.r_[slopes / spread, bias - slopes / spread @ mean].astype(np.float32)


def _true_iou(outline: Outline, inside: np.ndarray, everywhere: np.ndarray) -> float | None:
    """From the counts of each label. A garment is held against the class that fits it best, whatever its name."""
    if outline.kind == "person":
        own, unsure = [*range(1, len(CLASSES)), *CANDIDATES], [IGNORE]
    else:
        name = max(GARMENTS, key=lambda name: inside[ID[name]] / (inside.sum() + everywhere[ID[name]]))
        own, unsure = [ID[name]], [IGNORE, *(id for id, names in CANDIDATES.items() if name in names)]
    if inside[[IGNORE, *(() if outline.kind == "person" else CANDIDATES)]].sum() > _MOST_UNSURE * inside.sum():
        return None
    both = inside[own].sum()
    return both / (inside.sum() - inside[unsure].sum() + everywhere[own].sum() - both)


def _degraded(rgb: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The photo blurred, faded, darkened and noisy, each to a random degree."""
    small = rescale(rgb, min(1, random.uniform(130, 400) / max(rgb.shape[:2]))).astype(np.float32)
    grey = small.mean(axis=2, keepdims=True)
    faded = (grey + random.uniform(0, 1) * (small - grey)) * random.uniform(0.3, 1)
    noisy = faded + random.normal(0, random.uniform(0, 5), small.shape)
    return cv2.resize(np.clip(noisy, 0, 255).astype(np.uint8), rgb.shape[1::-1])
