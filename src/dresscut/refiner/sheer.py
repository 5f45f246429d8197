"""Loose hair, tulle and lace: where a coloured wall shows through a subject."""

import cv2
import numpy as np

from dresscut._image.shapes import components, sampled
from dresscut._util.numeric import sigmoid
from dresscut.refiner.session import SURE, refine

REACH = 16  # pixels by which loose hair may stand out from the mask
_EDGE = 2  # pixels on either side of the mask's outline that are a plain edge
_COLOURED = 25.0  # the chroma that tells a wall from shade and shine
_PLAIN = 12  # levels within which half of a plain wall has the same chroma
_ALIKE = 0.5  # the share of its chroma from which a subject is of its colour
_FAINT, _SHEER = 20, 210  # the alpha at which a strand ends, and that below which cloth is seen through
_TINTED = 0.15  # the least share of the wall in sheer cloth
_LEAST = 300  # pixels of sheer cloth
_OFF_HUE, _ASTRAY = 2.5, 8.0  # levels by which sheer cloth may differ from a mix: in its median chroma, and a pixel


def see_through(rgb: np.ndarray, cover: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of each pixel that a mask covers, 0 to 255, with alpha for its strands and sheer cloth; and that cloth.

    It takes a plain, coloured wall. Before any other, a fold or a pale panel could look just the same.
    """
    sheer = np.zeros(cover.shape, bool)
    if (wall := _wall(rgb, cover)) is None:
        return cover, sheer
    logits = refine("alpha", rgb, cover * np.float32(2 * SURE / 255) - np.float32(SURE))
    alpha = cv2.convertScaleAbs(np.maximum(sigmoid(logits) - 0.03, 0), alpha=255 / 0.94)
    near, core = _grown(cover > 0, _EDGE), ~_grown(cover < 255, _EDGE)
    strands = _joined((alpha > _FAINT) & _grown(cover > 0, REACH), cover > 127) & ~near
    estimate = np.where(strands | (_grown(strands, 4 * _EDGE) & near), alpha, cover)
    if wall[0] > wall[1] > wall[2]:  # skin and hair have the hue of such a wall, and would pass for a mix with it
        return estimate, sheer
    seen = core & (alpha < _SHEER)
    for part, piece in components(_grown(seen, 3 * _EDGE) & (cover > 0), margin=REACH):
        solid = _grown(piece, REACH) & core[part] & ~piece
        if seen[part][piece].sum() > _LEAST and (piece & ~core[part]).any() and solid.any():
            clear = _clearness(rgb[part], wall, seen[part] & piece, solid)
            sheer[part] |= (tinted := piece & _grown(clear > _TINTED, _EDGE))
            np.copyto(estimate[part], cv2.convertScaleAbs(1 - clear, alpha=255), where=tinted)
    return estimate, sheer


def _clearness(rgb: np.ndarray, wall: np.ndarray, seen: np.ndarray, solid: np.ndarray) -> np.ndarray:
    """Each pixel's share of the wall; none unless the `seen` ones are a mix of it and the `solid` cloth beside them.

    The refiner alone takes much opaque cloth of about the wall's hue for sheer.
    """
    cloth, mixes, tint = np.median(rgb[solid], axis=0), rgb[seen], _chroma(wall)
    own = _chroma(cloth)
    hue = tint - own * (own @ tint) / (own @ own + 100)  # the part of the wall's that the cloth lacks
    if hue @ hue > _COLOURED**2:
        key = hue / (wall @ hue)
        shares = (mixes @ key)[:, None]
        astray = mixes - shares * wall - (1 - shares) * cloth
        off_hue = np.abs(np.median(_chroma(astray), axis=0)).max() > _OFF_HUE
        if not off_hue and np.median(np.abs(astray)) < _ASTRAY and np.median(shares) > 2 * _TINTED:
            return cv2.transform(rgb.astype(np.float32), key[None]).clip(0, 1)
    return np.zeros(seen.shape, np.float32)


def _wall(rgb: np.ndarray, cover: np.ndarray) -> np.ndarray | None:
    """The colour of what surrounds a mask, if that is mostly one colour, no grey, and unlike the subject."""
    mask, colours = sampled(cover, 200) > 0, sampled(rgb, 200)
    around = colours[_grown(mask, 5) & ~_grown(mask, 1)]
    if len(around) < 100:
        return None
    tint = _chroma(wall := np.median(around, axis=0))
    plain = np.median(np.abs(_chroma(around) - tint).max(axis=1)) < _PLAIN
    unlike = np.median(_chroma(colours[mask]) @ tint) < _ALIKE * (tint @ tint)
    return wall if plain and unlike and tint @ tint > _COLOURED**2 else None


def _chroma(colours: np.ndarray) -> np.ndarray:
    return colours - colours.mean(axis=-1, keepdims=True)


def _grown(mask: np.ndarray, reach: int) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)).view(bool)


def _joined(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The pieces of a mask that hold a seed."""
    count, pieces = cv2.connectedComponents(mask.view(np.uint8))
    return (np.bincount(pieces[seeds & mask], minlength=count) > 0)[np.asarray(pieces, np.int32)]
