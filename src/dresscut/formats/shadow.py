"""The soft shadow where a cut-out meets the floor."""

import cv2
import numpy as np
from PIL import Image

from dresscut._image.resample import shrink

REACH = 0.04
"""How far the shadow may pass the cut-out, as a share of that one's longer side."""

_GRID = 400  # the cut-out's longer side, in the cells in which the shadow is drawn
_STEP = 0.07  # of that side: a sole this far above the lowest one is still on the floor, further back
_LAYERS = ((0.5, 3.0, 1.3), (0.24, 6.0, 3.5))  # the contact and its penumbra: opacity, and blur along x and y in cells


def contact_shadow(alpha: np.ndarray) -> tuple[Image.Image, int]:
    """The opacity of the shadow of a cut-out's uint8 alpha, and by how many pixels it is larger on each side."""
    border = round(REACH * max(alpha.shape))
    small = shrink(alpha, _GRID)
    cell, pad = max(small.shape) / _GRID, max(1, round(REACH * max(small.shape)))
    solid = np.pad(small > 127, pad)
    soles = np.where(solid.any(axis=0), len(solid) - solid[::-1].argmax(axis=0), 0)
    height = (soles.max() - soles) / (_STEP * max(small.shape))
    # A steep stretch of the outline is the side of a leg or of a skirt, which touches nothing.
    weight = np.clip(1.5 - 1.5 * height, 0, 1) * (soles > 0) / np.maximum(np.abs(np.gradient(soles)), 1)
    rows = np.arange(len(solid))[:, None]
    light = np.ones(solid.shape, np.float32)
    for opacity, across, down in _LAYERS:
        footprint = (weight * (np.abs(rows - soles + 0.5 * down * cell) <= max(1.3 * down * cell, 1))).astype("f4")
        light *= 1 - opacity * cv2.GaussianBlur(footprint, (0, 0), across * cell, sigmaY=down * cell)
    size = alpha.shape[1] + 2 * border, alpha.shape[0] + 2 * border
    return Image.fromarray(cv2.resize(cv2.convertScaleAbs(1 - light, alpha=255), size)), border
