"""What the network saw, which a result keeps for suggestions and corrections."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from dresscut._util.boxes import Box

Head = Mapping[str, np.ndarray]
"""The arrays of a small model that is fitted to a trained network, and kept in its file."""


class FeatureMap(NamedTuple):
    """What the network saw of one instance. Every grid spans `box`.

    `logits` is float32, 17 x rows x columns. `features` and `texture` are float32, rows x columns x 384, on a grid 8
    times coarser: the last block's, and the last frozen block's. `network` names the weights that made them,
    and `heads` are the models that were fitted to those.

    `parts` has a plane of logits for each of `names.BODY_PARTS`, and `cloth` is one of there being cloth, be it behind
    hair, an arm or a bag. Both are 4 times coarser than `logits`, and None from a network of format 1.
    """

    box: Box
    logits: np.ndarray
    features: np.ndarray
    texture: np.ndarray
    network: str
    heads: Mapping[str, Head] = MappingProxyType({})
    parts: np.ndarray | None = None
    cloth: np.ndarray | None = None


def closest_map(feature_maps: Sequence[FeatureMap], box: Box) -> FeatureMap:
    """The map that holds the most of a box; among equals, the one most nearly centred on it for its size."""

    def fit(feature_map: FeatureMap) -> tuple[float, float]:
        x0, y0, x1, y1 = feature_map.box
        held = max(0, min(x1, box[2]) - max(x0, box[0])) * max(0, min(y1, box[3]) - max(y0, box[1]))
        return round(held / ((box[2] - box[0]) * (box[3] - box[1])), 1), -abs(x0 + x1 - box[0] - box[2]) - (x1 - x0)

    return max(feature_maps, key=fit)
