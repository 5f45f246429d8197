"""Telling by colour alone which of two things a pixel belongs to."""

import numpy as np

from dresscut._image.shapes import components, dilated
from dresscut._util.boxes import box_slices, grown, mask_box

_LEVELS = 16  # of each channel
_SAMPLES = 200  # along a picture's longer side
_RARE = 3e-4  # a colour with less than this share of a thing's pixels is not one of its own


def histogram(rgb: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The share of each colour among a sample of a mask's pixels."""
    step = 1 + max(mask.shape) // _SAMPLES
    colours = rgb[::step, ::step][mask[::step, ::step]]
    return np.bincount(_bins(colours), minlength=_LEVELS**3) / max(len(colours), 1)


def likeness(colours: np.ndarray, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each uint8 colour, from 0 to 1: how much more it belongs to one histogram than to another, or to neither."""
    return (own / (own + other + _RARE))[_bins(colours)]


def bleeding(rgb: np.ndarray, mask: np.ndarray, neighbour: np.ndarray, reach: float) -> np.ndarray:
    """The pixels of a mask that carry a neighbour on by up to `reach`: they have its colours, and not the mask's."""
    found = np.zeros_like(mask)
    if (box := mask_box(neighbour)) is None:
        return found
    part = box_slices(grown(box, int(reach) + 2, mask.shape))
    found[part] = mask[part] & dilated(neighbour[part], reach)
    if np.count_nonzero(found) > 0.5 * np.count_nonzero(mask):  # too little is left to know its colours by
        return np.zeros_like(mask)
    own, other = histogram(rgb, mask & ~found), histogram(rgb[part], neighbour[part])
    found[part][found[part]] = likeness(rgb[part][found[part]], other, 8 * own) > 0.6
    touched, found_here = dilated(neighbour[part], 1.5), found[part]
    for window, piece in components(found_here):
        found_here[window] &= ~piece | touched[window][piece].any()
    return found


def _bins(colours: np.ndarray) -> np.ndarray:
    return (colours // (256 // _LEVELS)) @ np.array([_LEVELS**2, _LEVELS, 1])
