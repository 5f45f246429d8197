"""A lone product on a plain background, found by colour where the network does not know it."""

import cv2
import numpy as np

from dresscut._image.resample import resize
from dresscut._util.numeric import sigmoid

SIDE = 500
PLAIN_SHARE = 0.9  # of the photo's rim, that must be one smooth wall
TOLERANCE = 12  # grey levels by which the wall may differ from its fitted shading


def product_probability(rgb: np.ndarray) -> np.ndarray | None:
    """The probability of not being the wall, on a grid over the photo; None unless something stands on a plain wall."""
    scale = min(SIDE / max(rgb.shape[:2]), 1)
    size = (max(round(rgb.shape[1] * scale), 8), max(round(rgb.shape[0] * scale), 8))
    small = cv2.GaussianBlur(resize(rgb, size), (3, 3), 0).astype(np.float32)
    y, x = np.meshgrid(*(np.linspace(-1, 1, n, dtype=np.float32) for n in size[::-1]), indexing="ij")
    terms = np.stack([np.ones_like(x), x, y, x * y], axis=2)
    rim = wall = np.maximum(abs(x), abs(y)) > 0.96
    for _ in range(2):
        away = np.abs(small - terms @ np.linalg.lstsq(terms[wall], small[wall])[0]).max(axis=2)
        wall = rim & (away <= np.quantile(away[rim], PLAIN_SHARE))
    if away[wall].max() > TOLERANCE:
        return None
    # Shadows and glow are faint beside a strong product, so the bar rises with the product's own contrast.
    floor = 2 * away[wall].max() + 5
    if np.mean(away > floor) < 0.002:
        return None
    bar = max(floor, 0.3 * float(np.median(away[away > floor])))
    product = (away > bar).view(np.uint8)
    if not cv2.erode(product, np.ones((2, 2), np.uint8)).any() or np.ptp(cv2.Laplacian(away, -1)) < 4:
        return None  # noise, or a vignette
    inner = cv2.erode(product, np.ones((5, 5), np.uint8)).view(bool)
    flat = np.ptp(small[wall], axis=0).max() < 2 and inner.any()
    if flat and np.median(cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3)))[inner]) == 0:
        return None  # flat colour on a flat ground, so a drawing such as a shop's placeholder
    return sigmoid(np.clip(6 * (away / bar - 1), -6, 6))
