"""Whether what the network reads as a top and a skirt is cut from one cloth, as a belted dress is."""

import cv2
import numpy as np

from dresscut.names import CLASSES
from dresscut.network.subjects import Subject

# A logistic fit of the logarithm of `colour_gap`, to dresses' halves against tops with skirts in street/train.
ALIKE, STEEPNESS = 10.4, 2.6
_QUANTILES = (0.15, 0.35, 0.5, 0.65, 0.85)


def colour_gap(upper: np.ndarray, lower: np.ndarray) -> float:
    """How far apart two sets of 8-bit Lab pixels are. Lightness counts less, since light falls unevenly."""
    one, other = (np.quantile(pixels, _QUANTILES, axis=0) for pixels in (upper, lower))
    gap = np.linalg.norm((one - other) * (0.2, 1, 1), axis=1).mean()
    # Much is black or white, so those agree by chance; a shared colour or print seldom does.
    both = (one + other) / 2
    character = np.linalg.norm(both[:, 1:] - 128, axis=1).mean() + 0.05 * np.ptp(both[:, 0])
    return float((gap + 1.5) / (0.75 + character / 30))


def one_cloth(subject: Subject) -> float:
    """Log-odds that a top and skirt are one dress, by their colours alone; 0 if the network reads no such pair.

    It never argues against a dress: the network has already weighed a change of colour, and some dresses have one.
    """
    top, dress, skirt, pants = (subject.chances[CLASSES.index(n), ::2, ::2] for n in ("top", "dress", "skirt", "pants"))
    cloth = top + dress + skirt > 0.8
    upper, lower = cloth & (top > skirt) & (top > 0.2), cloth & (skirt > top) & (skirt > 0.2)
    if min(upper.sum(), lower.sum()) < max(0.04 * cloth.sum(), 20) or pants.sum() > lower.sum():
        return 0.0
    lab = cv2.cvtColor(np.ascontiguousarray(subject.look.picture[1::4, 1::4]), cv2.COLOR_RGB2LAB)
    return float(np.clip(-STEEPNESS * np.log(colour_gap(lab[upper], lab[lower]) / ALIKE), 0, 4))
