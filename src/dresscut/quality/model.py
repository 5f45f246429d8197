"""From an outline's cues to its expected IoU, by a logistic model.

The head has a row of weights for a garment and one for a wearer, each with its bias last. Neither reads the network's
features, so a head serves other weights than its own tolerably.
"""

import numpy as np

from dresscut._util.numeric import sigmoid
from dresscut.quality.cues import Outline, network_cues, plain_cues

HEAD = "quality"
# For an outline that no network vouches for: a weight for each plain cue, and the bias.
_PLAIN = np.array([-0.47, -0.46, -1.02, -0.09, -0.19, -0.52, -0.79, -2.62])
_SUREST = 0.85  # the paper's methods are sure of every dress that they outline, well or badly


class LazyQuality:
    """An outline's expected IoU, computed at the first call, which lets go of what the network saw."""

    def __init__(self, outline: Outline) -> None:
        self._state: Outline | float = outline

    def __call__(self) -> float:
        if isinstance(state := self._state, Outline):
            state = self._state = expected_iou(state)
        return state


def expected_iou(outline: Outline) -> float:
    """From 0 to 1."""
    seen = outline.feature_map
    if seen is None or outline.kind is None or HEAD not in seen.heads:
        return float(sigmoid(_PLAIN @ [*plain_cues(outline._replace(score=min(outline.score, _SUREST))), 1]))
    return float(sigmoid(seen.heads[HEAD][row_name(outline)] @ [*plain_cues(outline), *network_cues(outline, seen), 1]))


def row_name(outline: Outline) -> str:
    """The head's row for an outline."""
    return "wearer" if outline.kind == "person" else "garment"
