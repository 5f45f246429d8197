"""A cut-out with its gaps painted in."""

from typing import NamedTuple

import cv2
import numpy as np

from dresscut._image.histograms import bleeding
from dresscut._image.resample import shrink
from dresscut._image.shapes import dilated, sampled
from dresscut._util.boxes import box_slices
from dresscut.fill.gaps import Gaps, find_gaps
from dresscut.fill.occluders import Scene, Surroundings, surroundings
from dresscut.fill.painting import paint
from dresscut.matte import cut_out_pixels
from dresscut.photo import Photo

_FINE, _COARSE = 640, 100  # cells along a garment's longer side, to fill its gaps and to measure them
_LONGEST = 2000  # pixels of a garment with its surroundings; a larger one is painted at this size
_PIXELS_PER_STEP = 1400  # of the photo's longer side; a larger photo's edges are wider
_RIM = 2.3  # steps of cloth beside an occluder that are mixed with it, and are painted over
_STRAYS = 0.02  # of the longer side: how far an occluder's own colours may reach into the mask
_SHADE = 0.008  # of the garment's longer side: cloth this near to an occluder is not copied


class Cutout(NamedTuple):
    """`rgba` is uint8 and has the photo's size. `painted` and `missing` are hidden cloth, over the visible area."""

    rgba: np.ndarray
    painted: float = 0.0
    missing: float = 0.0


def restored(photo: Photo, mask: np.ndarray, scene: Scene) -> Cutout:
    """The cut-out of a mask of garments, with those of their gaps filled that can be."""
    rgba = cut_out_pixels(photo, mask)
    if (around := surroundings(scene, mask, _FINE)) is None:
        return Cutout(rgba)
    _mend(rgba, photo, mask, around, gaps := find_gaps(around))
    return Cutout(rgba, *(np.count_nonzero(gap) / np.count_nonzero(around.visible) for gap in gaps))


def hidden_share(mask: np.ndarray, scene: Scene) -> float:
    """Roughly, the area of a mask's gaps over its own."""
    if (around := surroundings(scene, mask, _COARSE)) is None:
        return 0.0
    return np.count_nonzero(find_gaps(around)) / np.count_nonzero(around.visible)


def _mend(rgba: np.ndarray, photo: Photo, mask: np.ndarray, around: Surroundings, gaps: Gaps) -> None:
    """Paint the small gaps of a mask into its cut-out. Cloth that is clear of the occluders stays as it is."""
    if not gaps.small.any():
        return
    part = box_slices(around.box)
    out, visible, rgb = rgba[part], sampled(mask[part].view(np.uint8), _LONGEST).view(bool), photo.rgb[part]
    picture, size = shrink(out, _LONGEST), visible.shape[::-1]
    step = max(1.0, round(max(mask.shape) / _PIXELS_PER_STEP) * len(visible) / len(out))
    zoom = len(visible) / len(gaps.small)
    cover = _antialiased(around.visible | gaps.small, size, max(zoom / step, 1))
    rims = _enlarged(dilated(around.rims, 1 + _RIM * step / zoom), size)
    hidden = (_enlarged(dilated(gaps.small, 1.5 * (zoom > 1)), size) & ~visible) | rims
    strays = bleeding(sampled(rgb, _LONGEST), visible & ~rims, hidden, _STRAYS * max(size))
    patch = dilated(hidden | strays, _RIM * step) & (cover > 0)
    cloth = visible & ~(patch | rims) & (picture[..., 3] > 240)
    # The cloth around a patch lies in the occluder's shade. It is painted too, but only to keep it from being copied.
    ring = dilated(patch, _SHADE * max(size)) & cloth
    ring &= np.count_nonzero(ring) < 0.5 * np.count_nonzero(cloth)
    if cloth.any():
        painted = paint(cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB), cloth & ~ring, patch | ring)
        painted = cv2.resize(cv2.merge([*cv2.split(painted), cover]), out.shape[1::-1])
        cv2.copyTo(painted, _enlarged(patch | rims, out.shape[1::-1]).view(np.uint8), out)
        out[_enlarged(rims & (cover == 0), out.shape[1::-1])] = 0


def _enlarged(mask: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(mask * np.uint8(255), size) > 127


def _antialiased(mask: np.ndarray, size: tuple[int, ...], steepness: float) -> np.ndarray:
    """A mask as uint8 alpha at another size. Enlarging softens its edge, which `steepness` makes up for."""
    soft = cv2.resize(cv2.GaussianBlur(mask * np.uint8(255), (0, 0), 0.9), size)
    return cv2.addWeighted(soft, 1.3 * steepness, soft, 0, 127.5 * (1 - 1.3 * steepness))
