"""From a garment's cues to the probabilities of its attributes' values.

The head holds a model for each attribute. `ATTRIBUTE.bias`, and `ATTRIBUTE.CUE` for each cue that it reads, are a
linear map to its values' logits and to a point in a space of few dimensions. To the logits, a Gaussian kernel adds the
`ATTRIBUTE.votes` of the training garments whose `ATTRIBUTE.centres` lie near that point.
"""

import numpy as np

from dresscut._image.feature_map import Head
from dresscut.attributes.cues import Cues, Figure, measure
from dresscut.attributes.values import SLOTS, VALUES, WIDTH

HEAD = "attributes"


class LazyPrediction:
    """A garment's probabilities, computed at the first call, which lets go of the photo. Without a figure, zeros."""

    def __init__(self, figure: Figure | None) -> None:
        self._state: Figure | np.ndarray = figure or np.zeros(WIDTH, np.float32)

    def __call__(self) -> np.ndarray:
        if isinstance(state := self._state, Figure):
            state = self._state = predict(state)
        return state


def predict(figure: Figure) -> np.ndarray:
    """A garment's probabilities, as `values.SLOTS` lays them out. A network without the head gives zeros."""
    head = figure.feature_map.heads.get(HEAD)
    return np.zeros(WIDTH, np.float32) if head is None else apply(head, measure(figure))


def apply(head: Head, cues: Cues) -> np.ndarray:
    """The probabilities that a head gives for some cues."""
    probabilities = np.zeros(WIDTH, np.float32)
    for name in cues.seen:
        terms = (vector @ head[key] for cue, vector in cues.vectors.items() if (key := f"{name}.{cue}") in head)
        logits, point = np.split(sum(terms, head[f"{name}.bias"]), [len(VALUES[name])])
        if len(point):
            gaps = head[f"{name}.centres"] - point
            logits = logits + np.exp(-np.vecdot(gaps, gaps)) @ head[f"{name}.votes"]
        weights = np.exp(logits - logits.max())
        probabilities[SLOTS[name]] = weights / weights.sum()
    return probabilities
