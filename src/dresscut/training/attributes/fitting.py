"""A logistic regression for each attribute, with its settings chosen by cross-validation."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from dresscut._util.model_files import ModelPaths
from dresscut.attributes.cues import Cues
from dresscut.attributes.values import SLOTS, VALUES, WIDTH
from dresscut.dataset import Example
from dresscut.training.attributes.observations import Observation, labelled, observe

# The cues that each attribute is read from, with the share of the variance that each is scaled to.
CUES: dict[str, dict[str, float]] = {
    "colour": {"palette": 1, "hue": 1, "contrast": 0.3, "texture": 0.4},
    "pattern": {"contrast": 0.3, "texture": 1, "features": 0.3},
    "length": {"legs": 1, "extent": 1, "outline": 1, "lower": 1, "features": 1},
    "sleeves": {"arms": 1, "extent": 0.3, "outline": 0.5, "upper": 1, "features": 1, "arm features": 1},
    "shape": {"outline": 1, "upper": 1, "lower": 1, "texture": 1, "features": 1},
}
_FROM_NETWORK = ("texture", "features", "upper", "lower", "arm features")
_TRUSTS = (0.5, 2)  # what the shares of those cues may be multiplied by, since networks differ
_INVERSE_PENALTIES = (5, 12, 30)
_COMPONENTS = 200
_FOLDS = 6
_LEAST_GARMENTS = 250  # for each attribute


class Fitted(NamedTuple):
    """The head, and each observation's probabilities from a fit that did not see its photo."""

    head: dict[str, np.ndarray]
    held_out: np.ndarray


def fit(
    examples: Sequence[Example], model: ModelPaths, work: Path, report: Callable[[str], None]
) -> dict[str, np.ndarray] | None:
    """The head "attributes" for a network, or None if too few of the photos' garments have known attributes."""
    fitted = fit_observations(enough_observations(examples, model, report), report)
    if fitted is None:
        report("attributes: too few garments have known attributes to fit this head")
    return fitted and fitted.head


def enough_observations(
    examples: Sequence[Example], model: ModelPaths, report: Callable[[str], None]
) -> list[Observation]:
    """The garments with known attributes, or none if those would not do for a fit."""
    photos = labelled(examples)
    enough = _are_enough([values for labels in photos.values() for values in labels.values()])
    return observe(photos, model, report) if enough else []


def fit_observations(observations: Sequence[Observation], report: Callable[[str], None]) -> Fitted | None:
    """Fit every attribute, unless one of them or one of its values has too few garments."""
    if not _are_enough([one.values for one in observations]):
        return None
    head: dict[str, np.ndarray] = {}
    held_out = np.zeros((len(observations), WIDTH), np.float32)
    folds = np.array([int(one.photo, 16) % _FOLDS for one in observations])
    for name, values in VALUES.items():
        # Every garment that shows the attribute gets a prediction, and those with a label teach.
        own = [n for n, one in enumerate(observations) if name in one.cues.seen or name in one.values]
        again = [n for n in own if observations[n].alone] if "outline" in CUES[name] else []
        views = [observations[n].cues for n in own] + [observations[n].alone for n in again]
        truths = np.array([(*values, None).index(observations[n].values.get(name)) for n in own + again])
        arrays, probabilities = _fit_attribute(name, [*filter(None, views)], truths, folds[own + again])
        head |= {f"{name}.{key}": array.astype(np.float32) for key, array in arrays.items()}
        seen = np.array([name in observations[n].cues.seen for n in own])
        held_out[own, SLOTS[name]] = probabilities[: len(own)] * seen[:, None]
        right = (probabilities.argmax(axis=1) == truths)[: len(own)][truths[: len(own)] < len(values)]
        report(f"attributes: {name} is right for {right.mean():.3f} of {len(right)} held-out garments")
    return Fitted(head, held_out)


def _are_enough(known: Sequence[Mapping[str, str]]) -> bool:
    counts = {name: Counter(values[name] for values in known if name in values) for name in VALUES}
    return all(counts[name].total() >= _LEAST_GARMENTS and len(counts[name]) == len(VALUES[name]) for name in VALUES)


def _fit_attribute(
    name: str, views: Sequence[Cues], truths: np.ndarray, folds: np.ndarray
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """A matrix for each cue and a bias, and held-out probabilities. A truth past the last value is unknown."""
    count, known = len(VALUES[name]), truths < len(VALUES[name])
    blocks = [np.array([view.vectors[cue] for view in views], float) for cue in CUES[name]]
    widths, rows = [block.shape[1] for block in blocks], np.hstack(blocks)
    mean = rows.mean(axis=0)

    def projection(trust: float) -> np.ndarray:
        """Scales the cues, and keeps their leading principal components."""
        shares = np.array([share * (trust if cue in _FROM_NETWORK else 1) for cue, share in CUES[name].items()])
        variances = np.array([block.var(axis=0).sum() + 1e-9 for block in blocks])
        scales = np.repeat(np.sqrt(shares / shares.sum() / variances), widths)
        scaled = (rows - mean) * scales
        sizes, vectors = (part[..., -_COMPONENTS:] for part in np.linalg.eigh(scaled @ scaled.T))
        return scales[:, None] * (scaled.T @ vectors) / np.sqrt(np.maximum(sizes, 1e-6))

    def regression(inputs: np.ndarray, chosen: np.ndarray, inverse_penalty: float) -> LogisticRegression:
        return LogisticRegression(C=inverse_penalty, tol=1e-3, max_iter=500).fit(inputs[chosen], truths[chosen])

    trials = []
    for matrix in map(projection, _TRUSTS):
        inputs = (rows - mean) @ matrix
        for inverse_penalty in _INVERSE_PENALTIES:
            probabilities = np.zeros((len(rows), count))
            for fold in np.unique(folds):
                others = regression(inputs, known & (folds != fold), inverse_penalty)
                probabilities[np.ix_(folds == fold, others.classes_)] = others.predict_proba(inputs[folds == fold])
            loss = -np.log(probabilities[known, truths[known]] + 1e-3).mean()
            trials.append((loss, matrix, inputs, inverse_penalty, probabilities))
    _, matrix, inputs, inverse_penalty, probabilities = min(trials, key=lambda trial: trial[0])
    final = regression(inputs, known, inverse_penalty)
    weights = matrix @ final.coef_.T
    arrays = dict(zip(CUES[name], np.split(weights, np.cumsum(widths)[:-1]), strict=True))
    return arrays | {"bias": final.intercept_ - mean @ weights}, probabilities
