"""What a plain background gives away by its colour: a product that the network does not know, and narrow gaps."""

import cv2
import numpy as np

from dresscut._image.resample import resize
from dresscut._image.shapes import opened
from dresscut._util.numeric import sigmoid

SIDE = 500
PLAIN_SHARE = 0.9  # of the photo's rim, that must be one smooth wall
TOLERANCE = 12  # grey levels by which the wall may differ from its fitted shading
_SAME = 9  # grey levels within which a pixel is the wall's
_SURE = 6.5  # the logit above which a pixel of the wall's colour is white cloth or a print
_DARK = 100  # a darker wall has the colour of shadows and of hair


def wall_gaps(rgb: np.ndarray, logits: np.ndarray) -> np.ndarray | None:
    """Bool: where a plain, light wall shows, also between an arm and the body; None for any other background.

    logits: of being the instance. The network's grid is too coarse for such gaps, but it is less sure of them.
    """
    wall = rgb[::8, ::8][logits[::8, ::8] < -2].astype(int)
    if len(wall) < 20 or (colour := np.median(wall, axis=0)).max() < _DARK:
        return None
    if np.mean(np.abs(wall - colour).max(axis=1) <= _SAME) < PLAIN_SHARE:
        return None
    alike, pale = (cv2.inRange(rgb, colour - reach, colour + reach) > 0 for reach in (_SAME, 3 * _SAME))
    pale = (alike & (logits > _SURE)) | opened(pale & ~alike & (logits > 2), 1.5)
    pale |= opened(alike & (logits > 0), 6)  # so wide a gap would have been seen
    beside_pale_cloth = cv2.blur(pale * np.float32(1), (max(rgb.shape[:2]) // 12 + 1,) * 2) > 0.01
    return alike & ~beside_pale_cloth & (logits < _SURE)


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
