"""Random views of people and of nobody, for the detector to learn from."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from dresscut._image.resample import rescale
from dresscut.paper.skeleton import MIRRORED

_BACKGROUND = 176  # pixels each way of a view without a person


class Positive(NamedTuple):
    """A sample's picture, its 26 x 2 part centres, and whether the parts below the shoulders are known."""

    rgb: np.ndarray
    centres: np.ndarray
    whole: bool


def distorted(positive: Positive, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A photo turned by up to 15 degrees, stretched, shifted and tinted; at times mirrored, or made grey."""
    rgb, centres, _ = positive
    height, width = rgb.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), random.triangular(-15, 0, 15), 1)
    stretch = random.uniform(0.9, 1.2) * random.choice([-1, 1])
    matrix[0] *= stretch
    matrix[:, 2] += np.array([width / 2 * (1 - stretch), 0]) + random.uniform(-4, 4, 2)
    centres = (centres - 0.5) @ matrix[:, :2].T + matrix[:, 2] + 0.5
    rgb = cv2.warpAffine(rgb, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
    mix = np.full((3, 3), 1 / 3) if random.random() < 0.08 else np.diag(random.uniform(0.92, 1.08, 3))
    return cv2.transform(rgb, mix * random.uniform(0.7, 1.15)), centres[MIRRORED] if stretch < 0 else centres


def background(empty: Sequence[np.ndarray], person: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A view of nobody: part of an empty photo, or a person's photo upside down, which any set can give."""
    rgb = empty[int(random.integers(len(empty)))] if empty and random.random() < 0.7 else person[::-1]
    rgb = rescale(rgb, _BACKGROUND * 2 ** random.uniform(-0.5, 1.3) / math.sqrt(rgb.shape[0] * rgb.shape[1]))
    y, x = (random.integers(max(1, length - _BACKGROUND)) for length in rgb.shape[:2])
    return rgb[y : y + _BACKGROUND, x : x + _BACKGROUND][:, :: random.choice([-1, 1])].copy()
