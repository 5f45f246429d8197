"""What a garment looks like, measured on its own pixels alone.

Each aspect is a plain vector that does not change when the photo is mirrored or enlarged. `metric` joins them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from dresscut.geometry import Box, box_slices
from dresscut.result import Garment, Segmentation
from dresscut.views import View, closest_view

VERSION = 1
"""Raise this when an aspect changes, so that catalogues ask to be rebuilt."""

NETWORK_WIDTH = 384

_SIDE = 128  # a swatch has the area of a square with this side, so that a pattern's scale is relative to the garment
_LONGEST_SIDE = 320
_COLOUR_SAMPLES = 1200
_LIGHTNESS_BINS = np.linspace(0.05, 0.95, 7, dtype=np.float32)
_CHROMA_BINS = np.linspace(-1, 1, 9, dtype=np.float32)
_HUE_BINS = np.linspace(0, 2 * np.pi, 12, endpoint=False, dtype=np.float32)
_OUTLINE_GRID = (10, 10)


class Swatch(NamedTuple):
    """A garment's box at the working size: 8-bit Lab, a bool mask, its place in the photo and the network's view."""

    lab: np.ndarray
    mask: np.ndarray
    box: Box
    view: View


def garment_swatch(result: Segmentation, garment: Garment) -> Swatch:
    """The swatch of one garment of a network result."""
    return swatch(result.photo.rgb, garment.box, garment.crop, result.views)


def swatch(rgb: np.ndarray, box: Box, crop: np.ndarray, views: Sequence[View]) -> Swatch:
    """The swatch of the pixels that the bool array `crop` marks inside `box`."""
    height, width = crop.shape
    scale = min(_SIDE / np.sqrt(np.count_nonzero(crop)), _LONGEST_SIDE / max(height, width))
    size = (max(8, round(width * scale)), max(8, round(height * scale)))
    stride = max(1, int(1 / scale / 3))  # three samples a pixel each way are enough against aliasing

    def shrink(image: np.ndarray) -> np.ndarray:
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        return cv2.resize(image[::stride, ::stride], size, interpolation=method)

    cover = shrink(crop.view(np.uint8) * np.uint8(255))
    lab = cv2.cvtColor(shrink(rgb[box_slices(box)]), cv2.COLOR_RGB2Lab)
    return Swatch(lab, cover >= cover.max() / 2, box, closest_view(views, box))


def measure(garment: Swatch) -> dict[str, np.ndarray]:
    """Every aspect by name, as float32 vectors."""
    inner = _shrunk(garment.mask, 5)  # the edge holds the background's colour, and any error of the mask
    colours = _sample_colours(garment.lab, inner)
    grids = (garment.view.texture, garment.view.features)
    cells = _patches(garment)
    band = len(cells) * 3 // 10 + 1
    aspects = {
        "palette": _palette(colours),
        "hue": _hues(colours),
        "pattern": _pattern(garment.lab, inner),
        "outline": outline(garment.mask),
        "texture": _pooled(garment.view.texture, cells),
        "features": _pooled(garment.view.features, cells),
        "upper": np.concatenate([_pooled(grid, cells[:band]) for grid in grids]),  # collar, hood, straps, waistband
        "lower": np.concatenate([_pooled(grid, cells[-band:]) for grid in grids]),  # hem and cuffs
    }
    return with_cut(aspects)


def with_cut(aspects: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The aspects with one more, from which the metric reads the lengths of sleeves and legs."""
    parts = [aspects["upper"], aspects["lower"], aspects["features"], aspects["outline"] / 4]
    return aspects | {"cut": np.concatenate(parts, axis=-1)}


def outline(mask: np.ndarray) -> np.ndarray:
    """The mask on a coarse grid, folded about its upright axis, and the logarithm of its slenderness."""
    moments = cv2.moments(mask.view(np.uint8), binaryImage=True)
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    spread = np.sqrt(np.array([moments["mu20"], moments["mu02"]]) / moments["m00"] + 1)
    fine = 4 * np.array(_OUTLINE_GRID)
    scale = fine / (4.4 * spread)  # moments place the frame, since a stray piece would move the box
    matrix = np.column_stack([np.diag(scale), (fine - 1) / 2 - scale * centre])
    framed = cv2.GaussianBlur(cv2.warpAffine(mask.astype(np.float32), matrix, tuple(fine)), (0, 0), 1.5)
    grid = cv2.resize(framed, _OUTLINE_GRID, interpolation=cv2.INTER_AREA)
    folded = (grid + grid[:, ::-1])[:, : _OUTLINE_GRID[0] // 2] / 2
    return np.append(folded, 3 * np.log(spread[1] / spread[0])).astype(np.float32)


def _shrunk(mask: np.ndarray, side: int) -> np.ndarray:
    """The mask without its rim, unless it is so thin that little would be left."""
    kernel = np.ones((side, side), np.uint8)
    inner = cv2.erode(mask.view(np.uint8), kernel, borderType=cv2.BORDER_CONSTANT, borderValue=(0,)).view(bool)
    return inner if np.count_nonzero(inner) * 5 > np.count_nonzero(mask) else mask


def _sample_colours(lab: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Rows of lightness from 0 to 1, and of a and b about zero."""
    where = np.flatnonzero(mask)
    pixels = lab.reshape(-1, 3)[where[np.linspace(0, len(where) - 1, _COLOUR_SAMPLES).astype(int)]]
    return ((pixels - np.array([0, 128, 128])) / (255, 1, 1)).astype(np.float32)


def _palette(colours: np.ndarray) -> np.ndarray:
    """A soft histogram. Chroma is compressed: navy and black differ more to a shopper than two reds as far apart."""
    light, a, b = colours.T
    chroma = np.hypot(a, b) + 1e-3
    squeeze = np.arcsinh(chroma / 12) / 2.6 / chroma

    def soft(values: np.ndarray, bins: np.ndarray) -> np.ndarray:
        distance = np.minimum(np.abs(values[:, None] - bins) / (bins[1] - bins[0]), 4)
        return np.exp(-1.5 * distance**2)

    hues = soft(a * squeeze, _CHROMA_BINS)[:, :, None] * soft(b * squeeze, _CHROMA_BINS)[:, None, :]
    counts = soft(light, _LIGHTNESS_BINS).T @ hues.reshape(len(colours), -1)
    return np.sqrt(counts / counts.sum()).ravel()


def _hues(colours: np.ndarray) -> np.ndarray:
    """The share of each hue and of grey, whatever the shade: what is left of a colour in other light."""
    _, a, b = colours.T
    strength = np.hypot(a, b) / (np.hypot(a, b) + 8)
    nearness = np.exp(4 * (np.cos(np.arctan2(b, a)[:, None] - _HUE_BINS) - 1))
    return np.sqrt(np.append(strength**2 @ nearness / len(colours), np.mean((1 - strength) ** 2)))


def _pattern(lab: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """At four scales: how strong the typical and the strongest contrasts are, and which way they run."""
    weight = mask.astype(np.float32)
    layers: np.ndarray = cv2.copyTo(cv2.cvtColor(lab, cv2.COLOR_RGB2RGBA), mask.view(np.uint8)).astype(np.float32)
    layers[..., 3] = weight  # blurred along with the colours, so that dividing by it leaves the background out
    values = []
    for _ in range(4):
        inside = layers[..., 3] > 0.5
        ys, xs = np.nonzero(inside[:-1, :-1] & inside[1:, :-1] & inside[:-1, 1:] & inside[1:, 1:])
        if len(ys) < 4:
            values.append(np.zeros(6))
            continue
        ys, xs = (axis[:: len(axis) // 1500 + 1] for axis in (ys, xs))
        corners = layers[[ys, ys, ys + 1, ys + 1], [xs, xs + 1, xs, xs + 1]]
        a, b, c, d = corners[..., :3] / corners[..., 3:]
        across, down = np.abs(b + d - a - c) / 2, np.abs(c + d - a - b) / 2
        light = np.sort(across[:, 0] + down[:, 0])
        levels = light[(np.array([0.25, 0.5, 0.9]) * len(light)).astype(int)]
        colour = (across[:, 1:] + down[:, 1:]).mean()
        values.append(np.log1p([*levels, across[:, 0].mean(), down[:, 0].mean(), colour]))
        layers = cv2.pyrDown(layers)
    return np.concatenate(values).astype(np.float32)


def _patches(garment: Swatch) -> np.ndarray:
    """The index of the view's patch under every third pixel of the garment, from top to bottom."""
    rows, columns = garment.view.features.shape[:2]
    view, box = np.reshape(garment.view.box, (2, 2)), np.reshape(garment.box, (2, 2))
    points = np.column_stack(np.divmod(np.flatnonzero(garment.mask)[::3], garment.mask.shape[1])[::-1])
    in_photo = box[0] + (points + 0.5) * (box[1] - box[0]) / garment.mask.shape[::-1]
    cells = ((in_photo - view[0]) / (view[1] - view[0]) * (columns, rows)).astype(int).clip(0, (columns - 1, rows - 1))
    return cells[:, 1] * columns + cells[:, 0]


def _pooled(grid: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The unit mean of the patches' unit features, favouring well-filled ones; zero for a network of another width."""
    if grid.shape[-1] != NETWORK_WIDTH:
        return np.zeros(NETWORK_WIDTH, np.float32)
    counts = np.bincount(cells).astype(np.float32)
    patches = grid.reshape(-1, NETWORK_WIDTH)[np.flatnonzero(counts)]
    mean = (counts[counts > 0] ** 2 / (np.linalg.norm(patches, axis=1) + 1e-6)) @ patches
    return mean / (np.linalg.norm(mean) + 1e-6)
