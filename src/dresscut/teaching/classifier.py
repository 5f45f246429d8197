"""A taught class's two questions: where in a prediction would the item be, and is what lies there the item?"""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from dresscut._util.boxes import Box, grown
from dresscut._util.numeric import sigmoid
from dresscut.names import CLASSES
from dresscut.network.instances import Instance, photo_box
from dresscut.network.labelling import Outfit
from dresscut.network.session import Prediction

THRESHOLD = 0.2  # the likeness that scores one half; examples are fitted to 1, and other things to 0
SPOT = 0.25  # the patch value in a coarse pass that earns a crop prediction
SPOT_TOKENS = 400
MOST_SPOTS = 6
_SAMPLE = 25
_QUANTUM = 1 / 16  # of stored descriptors, which are means of features with unit variance


class Sight(NamedTuple):
    """A prediction to search in. For a loose item, which has a prediction of its own, `outfit` is empty."""

    instance: Instance
    outfit: Outfit

    @classmethod
    def loose(cls, prediction: Prediction) -> "Sight":
        return cls(Instance(prediction, prediction.probabilities), Outfit({}, {}))


@dataclass(frozen=True, eq=False)
class Classifier:
    """What teaching fits.

    parent: the built-in class that the item is a kind of, or None.
    spot: for an item that is not on an instance, weights like `patch` for the coarse pass; else empty.
    patch: a linear function of a patch's features, with its constant last, that estimates the item's share of it.
    pixel: a logistic function of `pixel_evidence`.
    centre, spread, support, dual: a kernel regression on regions' descriptors.
    area: the share of a prediction that the item usually fills.
    """

    parent: str | None
    spot: np.ndarray
    patch: np.ndarray
    pixel: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    support: np.ndarray
    dual: np.ndarray
    area: float

    def find(self, sight: Sight) -> tuple[np.ndarray, float]:
        """The item's probability on the prediction's grid, and the score that it is there at all."""
        probability = item_probability(sight, self.parent, self.patch, self.pixel)
        if (area := np.mean(probability > 0.5)) == 0:
            return probability, 0.0
        described = direction(describe(sight.instance.prediction, probability > 0.5)[None], self.centre, self.spread)
        likeness = (kernel(described, self.support) @ self.dual)[0]
        likeness += 0.15 * np.log(min(area / self.area, 0.7))  # a scrap of the usual size is seldom the item
        return probability, float(sigmoid(10 * (likeness - THRESHOLD)))


def patch_values(prediction: Prediction, weights: np.ndarray) -> np.ndarray:
    """A linear function of each patch's features."""
    width = prediction.features.shape[2]
    return prediction.features @ weights[:width] + prediction.texture @ weights[width:-1] + weights[-1]


def pixel_evidence(sight: Sight, parent: str | None, patch: np.ndarray) -> list[np.ndarray]:
    """Planes that join the coarse patch values to the network's fine edges."""
    probabilities = sight.instance.probabilities
    value = cv2.resize(patch_values(sight.instance.prediction, patch), probabilities.shape[:0:-1])
    body, none = 1 - probabilities[0], np.zeros_like(value)
    kin = (
        [none, none]
        if parent is None
        else [probabilities[CLASSES.index(parent)], sight.outfit.planes.get(parent, none)]
    )
    return [value, value * body, body, probabilities[CLASSES.index("skin")], *kin]


def item_probability(sight: Sight, parent: str | None, patch: np.ndarray, pixel: np.ndarray) -> np.ndarray:
    """Where the item would be, if the prediction shows one."""
    logits = sum(w * plane for w, plane in zip(pixel[:-1], pixel_evidence(sight, parent, patch), strict=True))
    return sigmoid(logits + pixel[-1])


def spots(coarse: Prediction, weights: np.ndarray, at_least_one: bool) -> list[Box]:
    """The places in a coarse pass that may hold a loose item, likeliest first."""
    values = cv2.resize(patch_values(coarse, weights), None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)
    peak = float(values.max())
    if peak < SPOT and not at_least_one:
        return []
    count, pieces = cv2.connectedComponents((values >= min(max(0.4 * peak, 0.5 * SPOT), peak)).view(np.uint8))
    peaks = {n: values[pieces == n].max() for n in range(1, count)}
    best = sorted(peaks, key=lambda n: -peaks[n])[:MOST_SPOTS]
    return [photo_box(pieces == n, coarse) for n in best if peaks[n] >= min(SPOT, peak)]


def spot_frame(box: Box, width: int, height: int) -> Box:
    """The frame of a loose item's own prediction: wide, since a coarse pass places it only roughly."""
    room = max(box[2] - box[0], box[3] - box[1]) // 4 + 1
    return grown(box, room, (height, width))


def patch_shares(prediction: Prediction, plane: np.ndarray) -> np.ndarray:
    """A plane that spans a prediction, averaged over each patch."""
    return cv2.resize(plane.astype(np.float32), prediction.features.shape[1::-1], interpolation=cv2.INTER_AREA)


def describe(prediction: Prediction, region: np.ndarray) -> np.ndarray:
    """The mean features of a region, in which patches that it only partly fills count little."""
    weights = patch_shares(prediction, region) ** 2
    return (
        np.concatenate([np.tensordot(weights, grid, 2) for grid in (prediction.features, prediction.texture)])
        / weights.sum()
    )


def direction(descriptors: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Descriptors as unit vectors of how they differ from the usual one."""
    away = (descriptors - centre) / spread
    return away / (np.linalg.norm(away, axis=1, keepdims=True) + 1e-9)


def kernel(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """A Gaussian kernel on directions, plus a constant."""
    return np.exp(some @ others.T - 1) + 1


def pack_usual(descriptors: Sequence[np.ndarray]) -> str:
    """Descriptors of ordinary garments of one class, as text for a network's settings."""
    return base64.b64encode(np.clip(np.round(np.array(descriptors) / _QUANTUM), -127, 127).astype(np.int8)).decode()


def unpack_usual(usual: Mapping[str, str], parent: str | None, width: int) -> np.ndarray:
    """The descriptors that `pack_usual` stored for a class, or some of every class's if `parent` is None."""
    texts = usual.values() if parent is None else [usual.get(parent, "")]
    groups = [np.frombuffer(base64.b64decode(text), np.int8).reshape(-1, width) for text in texts]
    chosen = [group[: _SAMPLE if parent is None else None] for group in groups]
    return np.vstack([np.zeros((0, width), np.int8), *chosen]) * np.float32(_QUANTUM)
