"""The head for attributes: which cues each is read from, and the garments that teach it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dresscut._util.model_files import ModelPaths
from dresscut.attributes.cues import Cues
from dresscut.attributes.values import SLOTS, VALUES, WIDTH
from dresscut.dataset import Example
from dresscut.training.attributes.classifier import fit_classifier
from dresscut.training.attributes.labels import labelled
from dresscut.training.attributes.observations import Observation, observe

# The cues that each attribute is read from, with the share of the variance that each is scaled to.
CUES: dict[str, dict[str, float]] = {
    "colour": {"palette": 1, "hue": 0.5, "contrast": 0.3, "texture": 0.6, "features": 0.35},
    "pattern": {"contrast": 0.3, "texture": 1.4, "features": 0.25},
    "length": {"legs": 1, "extent": 1, "outline": 1, "lower": 1, "features": 0.7, "crop": 0.5},
    "sleeves": {"neckline": 1, "torso": 1, "arms": 0.7, "outline": 0.5, "arm features": 1.4}
    | dict.fromkeys(("features", "collar", "upper sides", "shoulder features", "crop"), 0.7),
    "shape": {"outline": 1, "girth": 1, "extent": 1, "legs": 0.5}
    | dict.fromkeys(("texture", "features", "upper", "lower", "lower sides", "crop"), 0.7),
}
_FROM_PIXELS = ("palette", "hue", "contrast", "outline", "neckline", "torso", "girth", "arms", "legs", "extent")
_TRUSTS = (1, 2)  # what the shares of the network's cues may be multiplied by, since networks differ
# The kernel's dimensions and the ridge's penalty. Colour and pattern gain next to nothing from a kernel.
_SETTINGS = {"colour": (0, 0.25), "pattern": (0, 0.25), "length": (40, 0.7), "sleeves": (40, 0.2), "shape": (40, 0.35)}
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
    """The attribute's arrays, and held-out probabilities. A truth past the last value is unknown."""
    blocks = [np.array([view.vectors[cue] for view in views], float) for cue in CUES[name]]
    widths, rows = [block.shape[1] for block in blocks], np.hstack(blocks)
    mean, variances = rows.mean(axis=0), np.array([block.var(axis=0).sum() + 1e-9 for block in blocks])
    trials = []
    for trust in _TRUSTS:
        shares = np.array([share * (1 if cue in _FROM_PIXELS else trust) for cue, share in CUES[name].items()])
        scales = np.repeat(np.sqrt(shares / shares.sum() / variances), widths)
        trials.append(
            (fit_classifier((rows - mean) * scales, truths, len(VALUES[name]), folds, *_SETTINGS[name]), scales)
        )
    best, scales = min(trials, key=lambda trial: trial[0].loss)
    matrix = scales[:, None] * best.matrix
    arrays = dict(zip(CUES[name], np.split(matrix, np.cumsum(widths)[:-1]), strict=True))
    kernel = {"centres": best.centres, "votes": best.votes} if best.centres.size else {}
    return arrays | kernel | {"bias": best.bias - mean @ matrix}, best.held_out
