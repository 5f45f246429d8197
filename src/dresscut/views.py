"""What the network saw, which a result keeps for suggestions and corrections."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dresscut.geometry import Box


class View(NamedTuple):
    """What the network saw of one subject. Every grid spans `box`.

    `logits` is float32, 17 x rows x columns. `features` and `texture` are float32, rows x columns x 384, on a grid 8
    times coarser: the last block's, and the last frozen block's. `network` names the weights that made them.
    """

    box: Box
    logits: np.ndarray
    features: np.ndarray
    texture: np.ndarray
    network: str


def closest_view(views: Sequence[View], box: Box) -> View:
    """The view that holds the most of a box; among equals, the one most nearly centred on it for its size."""

    def fit(view: View) -> tuple[float, float]:
        x0, y0, x1, y1 = view.box
        held = max(0, min(x1, box[2]) - max(x0, box[0])) * max(0, min(y1, box[3]) - max(y0, box[1]))
        return round(held / ((box[2] - box[0]) * (box[3] - box[1])), 1), -abs(x0 + x1 - box[0] - box[2]) - (x1 - x0)

    return max(views, key=fit)
