"""What tells a good outline from a bad one: its shape, the contrast across it, and the network's doubt.

Each cue grows as an outline gets worse. All is read on grids of a few thousand cells, so the cost
does not grow with the photo.
"""

from typing import NamedTuple

import cv2
import numpy as np

from dresscut._image.feature_map import FeatureMap
from dresscut._util.boxes import Box, grown
from dresscut.names import CLASSES, CLOTHES, NOT_GARMENTS

_SIDE = 72  # cells along the outline's longer side
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class Outline(NamedTuple):
    """The regions `ids` of a region map, which lie in `box`.

    colours: the photo's, at `cells(box, region_map.shape)`.
    kind: a built-in class, "person" for a wearer as a whole, or None for a class that the network does not know.
    """

    colours: np.ndarray
    region_map: np.ndarray
    ids: tuple[int, ...]
    box: Box
    kind: str | None
    score: float
    feature_map: FeatureMap | None


def cells(tight: Box, shape: tuple[int, ...]) -> tuple[np.ndarray, ...]:
    """An index of the pixels, in and around a box of a photo of this shape, at which an outline is sampled."""
    side = max(tight[2] - tight[0], tight[3] - tight[1])
    x0, y0, x1, y1 = box = grown(tight, side // 16 + 1, shape)
    step = max(side / _SIDE, 1)
    return _centres(box, (max(2, round((y1 - y0) / step)), max(2, round((x1 - x0) / step))))


def plain_cues(outline: Outline) -> np.ndarray:
    """The cues that need no network."""
    mask = np.isin(outline.region_map[cells(outline.box, outline.region_map.shape)], outline.ids).view(np.uint8)
    rim = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, _CROSS).view(bool)
    area, pieces = mask.sum() + 1, cv2.connectedComponentsWithStats(mask)[2][1:, cv2.CC_STAT_AREA]
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    contrast = _contrast(outline.colours.astype(np.float32), mask.astype(np.float32), rim)
    return np.array(
        [
            np.log(1.02 - outline.score),
            outline.kind not in (*CLOTHES, "person", None),
            np.log((rim.sum() + 1) / area),
            np.log(closed.sum() / area - 0.98 + 1 / area),
            1 - pieces.max(initial=0) / area,
            -np.log(contrast + 3).mean(),
            np.mean(contrast < 20),
        ]
    )


def network_cues(outline: Outline, feature_map: FeatureMap) -> np.ndarray:
    """How far the network's own probabilities bear the outline out."""
    logits, at = feature_map.logits[:, ::2, ::2], _centres(feature_map.box, feature_map.logits.shape[1:])
    ids = outline.region_map[at[0][::2], at[1][:, ::2]].ravel()
    mask, taken = np.isin(ids, outline.ids).astype(np.float32), (ids != 0).astype(np.float32)
    soft = np.exp(np.maximum(logits - logits.max(axis=0), -30).reshape(len(CLASSES), -1) / 2)
    cues = [-np.log(mask.sum() + 1)]
    for weights in (soft * soft, soft):  # at the higher temperature, a near rival shows too
        probabilities = weights / weights.sum(axis=0)
        if outline.kind == "person":
            own = 1 - probabilities[0]
        else:
            # Naming may have joined several classes in this garment, or have shared one out among several garments.
            shares = (probabilities @ mask) / (probabilities @ taken + 1e-6)
            own = (shares[len(NOT_GARMENTS) :] ** 2) @ probabilities[len(NOT_GARMENTS) :]
        agreed, area = own @ mask, mask.sum() + 1
        missed = (own * own) @ (1 - mask)
        cues += [np.log(1.002 - agreed / area), np.log(missed / area + 0.002)]
        cues.append(np.log((probabilities[0] @ mask + (1 - probabilities[0]) @ (own * (1 - taken))) / area + 0.002))
    return np.array(cues)


def _centres(box: Box, shape: tuple[int, ...]) -> tuple[np.ndarray, ...]:
    """An index of the pixels at the centres of a grid's cells."""
    ys, xs = (
        box[n] + (np.arange(size) + 0.5) * (box[n + 2] - box[n]) / size for n, size in zip((1, 0), shape, strict=True)
    )
    return np.ix_(ys.astype(int), xs.astype(int))


def _contrast(rgb: np.ndarray, inside: np.ndarray, rim: np.ndarray) -> np.ndarray:
    """At each cell of the rim, the distance between the mean colours on its two sides."""
    if not rim.any():
        return np.zeros(1)
    inner, outer = (
        cv2.blur(rgb * side[..., None], (3, 3))[rim] / (cv2.blur(side, (3, 3))[rim, None] + 1e-6)
        for side in (inside, 1 - inside)
    )
    return np.linalg.norm(inner - outer, axis=1)
