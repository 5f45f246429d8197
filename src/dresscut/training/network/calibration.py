"""Fitting garments' scores, and the score that a dress needs, on the photos that were kept out of training."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize

from dresscut._util.numeric import sigmoid
from dresscut.dataset import IGNORE, Example
from dresscut.names import CLASSES, CLOTHES, GARMENTS
from dresscut.network.instances import Instance
from dresscut.network.labelling import evidence, name_outfit
from dresscut.teaching.classifier import describe, pack_usual
from dresscut.training.labels.clues import read_clues
from dresscut.training.labels.store import builtin_labels, kind

FALSE_DRESS = 0.05  # the share of worn outfits labelled without a dress that may be given one
FEWEST_PHOTOS = 100
USUAL_PER_CLASS = 150
_GUESS = np.array([0.5, 0.1, 0.4, 0.0])
UNCALIBRATED = {"weights": {name: _GUESS.tolist() for name in GARMENTS}, "dress": 0.5, "usual": {}}


def shown_classes(example: Example) -> np.ndarray:
    """For each garment class, 1 if the photo shows it, 0 if not, and NaN if that is not known."""
    source, clues = kind(example), read_clues(example)
    present, possible = {*clues.present}, {*clues.possible}
    if source == "labels":
        ids = np.flatnonzero(np.bincount(builtin_labels(example).ravel()))
        present = {CLASSES[n] for n in ids if n != IGNORE}
        possible = present | {*CLOTHES} if IGNORE in ids else present
    elif source == "nothing" or (source == "subject" and example.joints is None and present):
        possible = present
    elif clues.unclear:
        present, possible = present - {*CLOTHES}, possible | {*CLOTHES}
    elif not example.boxes:  # tags never rule a small thing out, and counting only its presence would raise its scores
        present &= {*CLOTHES}
    return np.array([1 if name in present else np.nan if name in possible else 0 for name in GARMENTS])


def calibrate(seen: Sequence[tuple[Example, Instance]]) -> dict[str, Any] | None:
    """Settings for `labelling`, from each validation photo's largest instance; None if they are too few.

    One logistic model is fitted to all classes, and each class's own is drawn towards it, since some have few photos.
    """
    if len(seen) < FEWEST_PHOTOS:
        return None
    x = np.stack([evidence(instance)[-len(GARMENTS) :] for _, instance in seen], axis=1)
    y = np.stack([shown_classes(example) for example, _ in seen], axis=1)
    known = ~np.isnan(y)
    common = _logistic(x[known], y[known], _GUESS)
    weights = {name: _logistic(x[n, known[n]], y[n, known[n]], common) for n, name in enumerate(GARMENTS)}
    dress = GARMENTS.index("dress")
    others = sigmoid(x[dress] @ weights["dress"])[(y[dress] == 0) & [instance.worn for _, instance in seen]]
    needed = float(np.clip(np.quantile(others, 1 - FALSE_DRESS), 0.3, 0.7)) if len(others) > 30 else 0.5
    settings = {"weights": {name: row.round(4).tolist() for name, row in weights.items()}, "dress": round(needed, 4)}
    return settings | {"usual": _usual_garments([instance for _, instance in seen], settings)}


def _usual_garments(instances: Sequence[Instance], settings: dict[str, Any]) -> dict[str, str]:
    """Descriptors of ordinary garments of each class, which teaching sets a new kind against."""
    found = defaultdict(list)
    for instance in sorted(instances, key=lambda instance: not instance.worn):
        for name, cells in name_outfit(instance, settings).winners().items():
            if name in GARMENTS and cells.any():
                found[name].append(describe(instance.prediction, cells))
    return {name: pack_usual(descriptors[:USUAL_PER_CLASS]) for name, descriptors in found.items()}


def _logistic(x: np.ndarray, y: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Logistic regression whose ridge penalty pulls towards `centre`, which scikit-learn's cannot."""
    stiffness = np.array([8, 8, 8, 0.5])

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, away = x @ weights, weights - centre
        loss = (np.logaddexp(0, logits) - y * logits).sum() + (stiffness * away**2).sum() / 2
        return loss, x.T @ (sigmoid(logits) - y) + stiffness * away

    return minimize(cost, centre, jac=True).x
