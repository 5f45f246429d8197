"""Is the best pose a person at all?

A flexible model can bend to fit clutter, so its own score separates people from clutter poorly. A rigid linear
template of the head and chest, laid over the pose that it found, does much better.
"""

import cv2
import numpy as np

from dresscut._image.resample import rescale
from dresscut.paper.hog import CELL, cell_features
from dresscut.paper.skeleton import HEAD, NECK, PART, SHOULDER, both_sides

ROWS, COLUMNS = 18, 14
_ABOVE = 7  # of the rows are above the neck


def portrait(rgb: np.ndarray, centres: np.ndarray, side: float) -> np.ndarray:
    """Float32, 18 x 14 x 37: the features of a window around the head and chest of 26 x 2 part centres."""
    neck = centres[[HEAD, NECK, NECK, *both_sides(SHOULDER)]].mean(axis=0)
    low = np.clip(neck - 3 * side, 0, np.array(rgb.shape[1::-1]) - 1).astype(int)
    right, bottom = np.maximum(neck + 3 * side, low + 1).astype(int)
    near = rescale(rgb[low[1] : bottom, low[0] : right], PART / side)
    x, y = (neck - low) * PART / side + (0, (ROWS / 2 - _ABOVE) * CELL)
    return cell_features(cv2.getRectSubPix(near, (COLUMNS * CELL, ROWS * CELL), (x, y)))
