"""What every part of a drawn sample uses. Pictures are float32, SIDE x SIDE x 3, from 0 to 255; planes from 0 to 1."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

SIDE = 192
Y, X = np.indices((SIDE, SIDE), np.float32)
_FINE = 3  # lines are drawn this many times larger


def between(rng: Generator, low: float, high: float) -> float:
    """A number whose logarithm is uniform."""
    return low * (high / low) ** rng.random()


def field(rng: Generator, scale: float, side: int = SIDE) -> np.ndarray:
    """Smooth noise of about unit variance, with bumps `scale` pixels of the sample apart."""
    knots = rng.standard_normal((math.ceil(SIDE / scale) + 1,) * 2, np.float32)
    return cv2.resize(knots, (side, side), interpolation=cv2.INTER_CUBIC)


def streaks(rng: Generator, scale: float) -> np.ndarray:
    """Noise that is drawn out from top to bottom, as folds are."""
    knots = rng.standard_normal((3, math.ceil(SIDE / scale) + 1), np.float32)
    return warped(rng, cv2.resize(knots, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC), 8, 150)


def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur."""
    return cv2.GaussianBlur(image, (2 * math.ceil(2.5 * sigma) + 1,) * 2, sigma)


def warped(rng: Generator, image: np.ndarray, amount: float, scale: float) -> np.ndarray:
    """An image whose pixels are moved smoothly, by about `amount`."""
    x, y = (place + amount * field(rng, scale) for place in (X, Y))
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def flat(colour: Sequence[float] | np.ndarray) -> np.ndarray:
    """A picture of one colour."""
    return cv2.merge([np.full((SIDE, SIDE), value, np.float32) for value in colour])


def lit(picture: np.ndarray, light: np.ndarray) -> np.ndarray:
    """A picture times a plane."""
    return picture * cv2.merge([light.astype(np.float32, copy=False)] * 3)


def over(top: np.ndarray, alpha: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """One picture laid on another."""
    return bottom + lit(top - bottom, alpha)


def any_colour(rng: Generator) -> np.ndarray:
    """As often black, white or grey as clothes and props are."""
    grey = rng.choice([rng.uniform(5, 45), rng.uniform(215, 255), rng.uniform(45, 215)])
    return rng.uniform(0, 255, 3) if rng.random() < 0.45 else np.clip(grey + rng.normal(0, 4, 3), 0, 255)


def half_plane(rng: Generator, point: np.ndarray, heading: float) -> np.ndarray:
    """Pixels' distances ahead of a wavy line through a point (x, y)."""
    ahead = (X - float(point[0])) * math.cos(heading) + (Y - float(point[1])) * math.sin(heading)
    return ahead + rng.uniform(0, 14) * field(rng, 100)


def paths(rng: Generator, starts: np.ndarray, headings: np.ndarray, length: float, bend: float) -> np.ndarray:
    """Curves of up to `length` as count x points x (x, y). `bend` is about the angle by which one turns."""
    count, steps = len(starts), 12
    turns = rng.normal(0, bend / steps, (count, 1)) + rng.normal(0, bend / steps, (count, steps))
    angles = headings[:, None] + np.cumsum(turns, axis=1)
    moves = np.stack([np.cos(angles), np.sin(angles)], 2) * rng.uniform(0.4, 1, (count, 1, 1)) * length / steps
    return starts[:, None] + np.cumsum(moves, axis=1) - moves


def lines(curves: np.ndarray, width: float) -> np.ndarray:
    """The share of each pixel that some curves cover."""
    fine = np.zeros((_FINE * SIDE,) * 2, np.uint8)
    points = np.rint((curves + 0.5) * _FINE * 4).astype(np.int32)
    cv2.polylines(fine, list(points), False, (255,), max(1, round(width * _FINE)), cv2.LINE_8, 2)
    return cv2.resize(fine, (SIDE, SIDE), interpolation=cv2.INTER_AREA) / np.float32(255)
