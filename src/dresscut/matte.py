"""A hard mask as a cut-out with soft alpha that is free of the old background's colour.

A pixel that is partly clear is a mix, I = alpha F + (1 - alpha) B. Local means on either side stand in for F and B,
which makes alpha a projection; where the sides look alike or are busy, alpha falls back to an estimate: the blurred
mask, or the refiner's for loose hair and sheer cloth. The pixel's colour is then the local F plus its share of what the
mix leaves unexplained (Forte and Pitie, "Approximate fast foreground colour estimation", 2021).
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from dresscut._image.resample import resize
from dresscut._util.boxes import box_slices, grown, mask_box
from dresscut.photo import Photo
from dresscut.refiner.sheer import REACH, see_through

# Lengths are in cells. A cell is one pixel in a small photo and a few in a large one, whose edges are wider.
_PIXELS_PER_CELL = 1400  # of the photo's longer side
_MOST_CELLS = 1_000_000  # in the mask's box
_BAND = 1.0  # the blur within whose reach alpha may change
_DEAD_ZONE = 0.03  # alpha this near to 0 or 1 is noise
_PURITY = 30  # raising it takes F and B from further off the edge
_FAR_SHARE = 0.02  # what each coarser level of the means counts beside the last
_NOISE = 12.0  # a variance, summed over the channels; raising it ignores fainter differences between F and B
_TRUST, _TRUST_AT_EDGE = 0.005, 0.15  # raising them follows colour more: wherever alpha is soft, and where it is a half
_THIRD_COLOUR = 6.0  # raising it doubts more a colour that is no mix of F and B
_AT_ONCE = 30_000  # pixels; cv2.remap takes no more in a row


class _Side(NamedTuple):
    """Local sums on a coarse grid: of red, green, blue and their squares' sum, each times a weight; and of that."""

    values: np.ndarray
    weights: np.ndarray

    def at(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean colour and its variance."""
        means = _read(self.values, places) / _read(self.weights, places)
        return means[:3], np.maximum(means[3:] - _dot(means[:3], means[:3]), 0)


def cut_out(photo: Photo, mask: np.ndarray) -> Image.Image:
    """The pixels of a bool mask as an RGBA image of the photo's size. Fully transparent pixels are black."""
    return Image.fromarray(cut_out_pixels(photo, mask))


def cut_out_pixels(photo: Photo, mask: np.ndarray) -> np.ndarray:
    """`cut_out` as a uint8 array, height x width x 4, not premultiplied."""
    mask = np.ascontiguousarray(mask, bool)
    rgba = np.zeros((*mask.shape, 4), np.uint8)
    if (box := mask_box(mask)) is None:
        return rgba
    area = (box[2] - box[0]) * (box[3] - box[1])
    cell = max(1, round(max(mask.shape) / _PIXELS_PER_CELL), math.sqrt(area / _MOST_CELLS))
    window = box_slices(grown(box, math.ceil(REACH * cell), mask.shape))
    solid, rgb, out = mask[window].view(np.uint8), photo.rgb[window], rgba[window]
    size = max(1, round(solid.shape[1] / cell)), max(1, round(len(solid) / cell))
    small = resize(rgb, size)
    soft, sheer = see_through(small, resize(solid * np.uint8(255), size))
    estimate = cv2.GaussianBlur(soft, (0, 0), _BAND)
    fore, back = _sides(small, estimate, sheer)

    depth = cv2.resize(estimate, solid.shape[::-1])
    colours = (photo.rgb if photo.colours is None else photo.colours)[window]
    cv2.copyTo(cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA), cv2.inRange(depth, 254, 255), out)
    mixed = np.flatnonzero(cv2.inRange(depth, 2, 253).view(bool))
    for first in range(0, len(mixed), _AT_ONCE):
        at = np.divmod(mixed[first : first + _AT_ONCE], depth.shape[1])
        places = np.array([(at[axis] + 0.5) / depth.shape[axis] for axis in (1, 0)], np.float32)
        index = (at[0] + window[0].start) * mask.shape[1] + at[1] + window[1].start
        pixels = photo.rgb.reshape(-1, 3).take(index, axis=0).T.astype(np.float32, order="C")
        unmixed = _unmixed(pixels, _read(estimate, places) / 255, *fore.at(places), *back.at(places))
        rgba.view(np.uint32).ravel()[index] = unmixed
    if photo.alpha is not None:
        _keep_own_edge(out, solid, colours, photo.alpha[window], round(4 * cell))
    return rgba


def _sides(rgb: np.ndarray, depth: np.ndarray, sheer: np.ndarray) -> list[_Side]:
    """F and B. Each counts most what lies deepest in its own side, and sheer cloth not at all."""
    colours = rgb.astype(np.float32)
    values = cv2.merge([colours, cv2.transform(colours * colours, np.ones((1, 3), np.float32))])
    levels = np.arange(256) / 255
    table = (levels**_PURITY + 1e-6 * levels**2 + 1e-18).astype(np.float32)  # a strap has no depth, so all count a bit
    weights = [cv2.LUT(depth, side) for side in (table, table[::-1].copy())]
    for weight in weights:
        weight[sheer] = table[0]
    return [_Side(_spread(values * cv2.merge([weight] * 4)), _spread(weight)) for weight in weights]


def _spread(sums: np.ndarray) -> np.ndarray:
    """Local sums at half size. Far pixels count a little, so the middle of sheer cloth still has both sides."""
    sums = cv2.pyrDown(sums)
    if max(sums.shape[:2]) <= 4:
        return sums
    return cv2.scaleAdd(cv2.resize(_spread(sums), sums.shape[1::-1]), _FAR_SHARE, sums)


def _read(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Channels x points, for a row of x and a row of y as shares of the image's sides."""
    x, y = places[:1] * image.shape[1] - 0.5, places[1:] * len(image) - 0.5
    values = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return values.reshape(x.size, -1).T.astype(np.float32, order="C")


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", first, second)


def _unmixed(
    pixels: np.ndarray,
    estimate: np.ndarray,
    fore: np.ndarray,
    fore_variance: np.ndarray,
    back: np.ndarray,
    back_variance: np.ndarray,
) -> np.ndarray:
    """RGBA as uint32, for colours of 3 x points. Alpha is the projection, drawn towards the estimate in doubt."""
    gap, offset = fore - back, pixels - back
    contrast, projection = _dot(gap, gap), _dot(offset, gap)
    trust = _TRUST + _TRUST_AT_EDGE * 4 * estimate * (1 - estimate)
    doubt = (estimate * fore_variance + (1 - estimate) * back_variance + _NOISE) / trust
    # A colour far off the line from B to F is a third thing, about which the projection says nothing.
    doubt += _THIRD_COLOUR * np.maximum(_dot(offset, offset) - projection**2 / (contrast + 1), 0)
    alpha = (projection + doubt * estimate) / (contrast + doubt)
    alpha = np.clip((alpha - _DEAD_ZONE) / (1 - 2 * _DEAD_ZONE), 0, 1)
    colour = fore + (offset - alpha * gap) * (alpha / (alpha**2 + (1 - alpha) ** 2))
    planes = cv2.convertScaleAbs(np.vstack([np.maximum(colour, 0), 255 * alpha]))
    return planes.T.copy().view(np.uint32)[:, 0] * (planes[3] > 0)


def _keep_own_edge(rgba: np.ndarray, solid: np.ndarray, colours: np.ndarray, alpha: np.ndarray, reach: int) -> None:
    """Beside transparent pixels the file has an edge of its own, which is better than any estimate."""
    clear = cv2.dilate((alpha == 0).view(np.uint8), np.ones((4 * reach + 1,) * 2, np.uint8))
    near = cv2.dilate(solid, np.ones((reach + 1,) * 2, np.uint8))
    cv2.copyTo(cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA), cv2.min(clear, near), rgba)
    rgba[..., 3] = cv2.multiply(cv2.extractChannel(rgba, 3), alpha, scale=1 / 255)
    rgba[rgba[..., 3] == 0] = 0
