"""Stage 2: where in each box the garment usually is."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from dresscut.paper.boxes import BOXES, SIDE, Layout

_TRUNK_WEIGHT, _SCENE_WEIGHT = 0.1, 0.02  # of the share inside the trunk, and of 0 outside it, against 1 for a box


class ProbabilityMap(NamedTuple):
    """The share of training photos in which a pixel is the garment.

    boxes: float32, 28 x 40 x 40. trunk: one share for the pixels between the sides that are far from a box's centre.
    """

    boxes: np.ndarray
    trunk: float

    def over(self, layout: Layout) -> np.ndarray:
        """Float32, the working picture's size: the boxes' maps in their places, blended where they overlap."""
        shares = (grid.ravel()[cover.cells] for cover, grid in zip(layout.covers, self.boxes, strict=True))
        weight = np.where(layout.trunk, _TRUNK_WEIGHT, _SCENE_WEIGHT)
        return cv2.GaussianBlur(layout.blend(shares, layout.trunk * np.float32(self.trunk), weight), (0, 0), 1.5)


def learn_probability_map(examples: Iterable[tuple[Layout, np.ndarray]]) -> ProbabilityMap:
    """Count, over layouts and the garment's bool mask in each one's working picture."""
    hits, seen = np.zeros((2, BOXES, SIDE * SIDE))
    trunk_hits = trunk_seen = 0
    for layout, mask in examples:
        middle = layout.trunk.flatten()
        for box, cover in enumerate(layout.covers):
            hits[box] += np.bincount(cover.cells, mask.ravel()[cover.pixels], SIDE * SIDE)
            seen[box] += np.bincount(cover.cells, minlength=SIDE * SIDE)
            middle[cover.pixels[cover.weights > 0.5]] = False
        trunk_hits += int(mask.ravel()[middle].sum())
        trunk_seen += int(middle.sum())
    shares = (hits / np.maximum(seen, 1)).reshape(BOXES, SIDE, SIDE).astype(np.float32)
    return ProbabilityMap(shares, trunk_hits / max(trunk_seen, 1))
