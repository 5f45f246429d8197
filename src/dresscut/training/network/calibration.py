"""Fitting garments' scores, and the score that a dress needs, on the photos that were kept out of training."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize

from dresscut.dataset import IGNORE, Example
from dresscut.names import CLASSES, GARMENTS
from dresscut.network.naming import evidence, name_outfit
from dresscut.network.subjects import Subject
from dresscut.network.taught.classifier import describe, pack_usual
from dresscut.odds import logistic
from dresscut.training.network.corpus import builtin_labels, certain_tags, kind

# The share of worn outfits labelled without a dress that may be given one. Tags miss some plain dresses, which
# accounts for three of these eight points.
FALSE_DRESS = 0.08
USUAL_PER_CLASS = 150
_GUESS = np.array([1.5, 0.3, 0.3, 1.0, 1.0])
UNCALIBRATED = {"weights": {name: _GUESS.tolist() for name in GARMENTS}, "dress": 0.5, "usual": {}}


def shown_classes(example: Example) -> set[str] | None:
    """All the classes in a photo, or None if that is not known."""
    source = kind(example)
    if source == "labels":
        ids = np.unique(builtin_labels(example))
        return None if IGNORE in ids else {CLASSES[n] for n in ids}
    return {"tags": certain_tags(example), "product": {str(example.subject)}, "nothing": set[str]()}.get(source)


def calibrate(seen: Sequence[tuple[Example, Subject]]) -> dict[str, Any]:
    """Settings for `naming`, from each set-aside photo's largest subject.

    One logistic model is fitted to all classes, and each class's own is drawn towards it, since some have few photos.
    """
    known = [(subject, shown) for example, subject in seen if (shown := shown_classes(example)) is not None]
    if not known:
        return UNCALIBRATED
    x = np.stack([evidence(subject)[-len(GARMENTS) :] for subject, _ in known], axis=1)
    y = np.array([[name in shown for _, shown in known] for name in GARMENTS])
    common = _logistic(x.reshape(-1, x.shape[2]), y.ravel(), _GUESS)
    weights = {name: _logistic(x[n], y[n], common) for n, name in enumerate(GARMENTS)}
    dress = GARMENTS.index("dress")
    others = logistic(x[dress] @ weights["dress"])[~y[dress] & [subject.worn for subject, _ in known]]
    needed = float(np.clip(np.quantile(others, 1 - FALSE_DRESS), 0.2, 0.7)) if len(others) > 30 else 0.5
    settings = {"weights": {name: row.round(4).tolist() for name, row in weights.items()}, "dress": round(needed, 4)}
    return settings | {"usual": _usual_garments([subject for _, subject in seen], settings)}


def _usual_garments(subjects: Sequence[Subject], settings: dict[str, Any]) -> dict[str, str]:
    """Descriptors of ordinary garments of each class, which teaching sets a new kind against."""
    found = defaultdict(list)
    for subject in sorted(subjects, key=lambda subject: not subject.worn):
        for name, cells in name_outfit(subject, settings).winners().items():
            if name in GARMENTS and cells.any():
                found[name].append(describe(subject.look, cells))
    return {name: pack_usual(descriptors[:USUAL_PER_CLASS]) for name, descriptors in found.items()}


def _logistic(x: np.ndarray, y: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Logistic regression whose ridge penalty pulls towards `centre`, which scikit-learn's cannot."""
    stiffness = np.array([8, 8, 8, 30, 0.5])

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, away = x @ weights, weights - centre
        loss = (np.logaddexp(0, logits) - y * logits).sum() + (stiffness * away**2).sum() / 2
        return loss, x.T @ (logistic(logits) - y) + stiffness * away

    return minimize(cost, centre, jac=True).x
