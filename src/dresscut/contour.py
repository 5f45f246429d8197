"""The active contour's step, shared by both methods.

The energy is Chan and Vese's (the paper's equation 1), with local statistics, a prior and a length weight per pixel.
It is lowered by threshold dynamics (Esedoglu and Otto, 2015): a blur measures the contour's length, so one step is a
few filters and a threshold, and the contour moves as far as the evidence reaches.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

_CELLS_PER_WINDOW = 5  # local statistics vary slowly, so they are kept on a grid this fine
_TRACE = 1e-4  # where a side has less than this share of a window, its statistics fade into the window's own


@dataclass(frozen=True)
class Fit:
    """How the photo's pixels pull on the contour.

    weight: the paper's lambda. Raising it makes the edge follow colour more and the prior less.
    window: the side, in pixels, over which each side's mean is taken; None takes the whole image.
    noise: None compares squared distances to the means, as the paper does. A number compares Gaussian likelihoods
        with local variances, to which it is added; raising it ignores fainter differences.
    limit: the most that one pixel's fit counts, before `weight`.
    stride: statistics are taken from every so many rows and columns.
    """

    weight: float = 1.0
    window: float | None = None
    noise: float | None = None
    limit: float = math.inf
    stride: int = 1


def step(
    image: np.ndarray,
    inside: np.ndarray,
    fit: Fit,
    prior: np.ndarray | float = 0.0,
    length: np.ndarray | float = 1.0,
    sigma: float = 1.5,
) -> np.ndarray:
    """One move of the contour, as a float32 field that is positive where the pixel should now be inside.

    image: float32, height x width, or with up to four channels last.
    inside: bool, height x width; the present contour.
    prior: what each pixel gains by being inside; the paper's -nu.
    length: the price of a pixel's length of contour; the paper's mu. Raising it smooths the outline.
    sigma: the scale, in pixels, at which length is measured.
    """
    root = np.sqrt(length, dtype=np.float32)
    side = np.where(inside, root, -root)
    tension = cv2.GaussianBlur(side, (0, 0), sigma) * (root * np.float32(math.sqrt(2 * math.pi) / sigma))
    return fit_force(image, inside, fit) + tension + prior


def fit_force(image: np.ndarray, inside: np.ndarray, fit: Fit) -> np.ndarray:
    """How much better each pixel fits the inside than the outside: float32, height x width."""
    height, width = inside.shape
    image = image.reshape(height, width, -1)
    (mean_in, variance_in), (mean_out, variance_out) = side_statistics(image, inside, fit)

    def spread(grid: np.ndarray) -> np.ndarray:
        return cv2.resize(grid, (width, height), interpolation=cv2.INTER_LINEAR).reshape(height, width, -1)

    # The difference of the two sides' costs is a quadratic in the pixel's value, whose coefficients live on the grid.
    constant = mean_out**2 / variance_out - mean_in**2 / variance_in + np.log(variance_out / variance_in)
    terms = spread(2 * (mean_in / variance_in - mean_out / variance_out))
    if fit.noise is not None:
        terms += spread(1 / variance_out - 1 / variance_in) * image
    terms *= image
    force = cv2.transform(terms, np.ones((1, image.shape[2]), np.float32)).reshape(height, width)
    force += spread(constant.sum(axis=2))[..., 0]
    return np.float32(fit.weight) * np.clip(force, -fit.limit, fit.limit, out=force)


def side_statistics(image: np.ndarray, inside: np.ndarray, fit: Fit) -> list[tuple[np.ndarray, np.ndarray]]:
    """Mean and variance of the inside, then of the outside, each on a coarse grid x channels that spans the image."""
    height, width = inside.shape
    cell = max(height, width) if fit.window is None else max(1.0, fit.window / _CELLS_PER_WINDOW)
    grid = (max(1, round(width / cell)), max(1, round(height / cell)))
    cells = 1 if fit.window is None else round(fit.window / cell) | 1
    if fit.stride > 1:
        sampled = (max(width // fit.stride, 1), max(height // fit.stride, 1))
        image = cv2.resize(image, sampled, interpolation=cv2.INTER_NEAREST)
        inside = cv2.resize(inside.view(np.uint8), sampled, interpolation=cv2.INTER_NEAREST).view(bool)

    def local(values: np.ndarray) -> np.ndarray:
        coarse = cv2.resize(values, grid, interpolation=cv2.INTER_AREA)
        return cv2.blur(coarse, (cells, cells), borderType=cv2.BORDER_REFLECT).reshape(grid[1], grid[0], -1)

    share = local(inside.astype(np.float32))
    sides: list[list[np.ndarray]] = [[], []]
    for power in [image] if fit.noise is None else [image, image * image]:
        whole, part = local(power), local(cv2.copyTo(power, inside.view(np.uint8)))
        sides[0].append((part + _TRACE * whole) / (share + _TRACE))
        sides[1].append((whole - part + _TRACE * whole) / (1 - share + _TRACE))
    if fit.noise is None:
        return [(mean, np.ones_like(mean)) for (mean,) in sides]
    return [(mean, np.maximum(square - mean**2, 0) + np.float32(fit.noise)) for mean, square in sides]
