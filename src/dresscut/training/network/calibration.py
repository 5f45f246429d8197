"""Fitting garments' scores, and the score that a dress needs, on the photos that were kept out of training."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize

from dresscut._util.numeric import sigmoid
from dresscut.dataset import IGNORE, Example
from dresscut.names import CLASSES, GARMENTS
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


def shown_classes(example: Example) -> set[str] | None:
    """All the classes in a photo, or None if that is not known."""
    source = kind(example)
    if source == "labels":
        ids = np.unique(builtin_labels(example))
        return None if IGNORE in ids else {CLASSES[n] for n in ids}
    if source == "nothing":
        return set()
    clues = read_clues(example)
    complete = source == "tags" or (source == "subject" and example.joints is None and clues.present)
    return {*clues.present} if complete and not clues.unclear else None


def calibrate(seen: Sequence[tuple[Example, Instance]]) -> dict[str, Any] | None:
    """Settings for `labelling`, from each validation photo's largest instance; None if they are too few.

    One logistic model is fitted to all classes, and each class's own is drawn towards it, since some have few photos.
    """
    known = [(instance, shown) for example, instance in seen if (shown := shown_classes(example)) is not None]
    if len(known) < FEWEST_PHOTOS:
        return None
    x = np.stack([evidence(instance)[-len(GARMENTS) :] for instance, _ in known], axis=1)
    y = np.array([[name in shown for _, shown in known] for name in GARMENTS])
    common = _logistic(x.reshape(-1, x.shape[2]), y.ravel(), _GUESS)
    weights = {name: _logistic(x[n], y[n], common) for n, name in enumerate(GARMENTS)}
    dress = GARMENTS.index("dress")
    others = sigmoid(x[dress] @ weights["dress"])[~y[dress] & [instance.worn for instance, _ in known]]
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
