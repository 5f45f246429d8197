"""What a garment looks like, measured on its own pixels alone.

Each aspect is a plain vector that does not change when the photo is mirrored or enlarged. `metric` joins them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from dresscut._image.feature_map import FeatureMap, closest_map
from dresscut._util.boxes import Box, box_slices
from dresscut.attributes.pixels import hues, outline, palette, patches, sample_colours, without_rim
from dresscut.result import Garment, Segmentation

VERSION = 3
"""Raise this when an aspect or an attribute's cue changes, so that catalogues are rebuilt."""

NETWORK_WIDTH = 384

_SIDE = 128  # a swatch has the area of a square with this side, so that a pattern's scale is relative to the garment
_LONGEST_SIDE = 320
_COLOUR_SAMPLES = 1200


class Swatch(NamedTuple):
    """A garment's box at the working size: 8-bit Lab, a bool mask, its place in the photo and its features."""

    lab: np.ndarray
    mask: np.ndarray
    box: Box
    feature_map: FeatureMap


def garment_swatch(result: Segmentation, garment: Garment) -> Swatch:
    """The swatch of one garment of a network result."""
    return swatch(result.photo.rgb, garment.box, garment.crop, result.feature_maps)


def swatch(rgb: np.ndarray, box: Box, crop: np.ndarray, feature_maps: Sequence[FeatureMap]) -> Swatch:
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
    return Swatch(lab, cover >= cover.max() / 2, box, closest_map(feature_maps, box))


def measure(garment: Swatch) -> dict[str, np.ndarray]:
    """Every aspect by name, as float32 vectors."""
    inner = without_rim(garment.mask, 5)  # the edge holds the background's colour, and any error of the mask
    colours = sample_colours(garment.lab, inner, _COLOUR_SAMPLES)
    grids = (garment.feature_map.texture, garment.feature_map.features)
    cells = patches(garment.mask, garment.box, garment.feature_map)
    band = len(cells) * 3 // 10 + 1
    aspects = {
        "palette": palette(colours),
        "hue": hues(colours),
        "pattern": _pattern(garment.lab, inner),
        "outline": outline(garment.mask),
        "texture": _pooled(garment.feature_map.texture, cells),
        "features": _pooled(garment.feature_map.features, cells),
        "upper": np.concatenate([_pooled(grid, cells[:band]) for grid in grids]),  # collar, hood, straps, waistband
        "lower": np.concatenate([_pooled(grid, cells[-band:]) for grid in grids]),  # hem and cuffs
    }
    return with_cut(aspects)


def with_cut(aspects: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The aspects with one more, from which the metric reads the lengths of sleeves and legs."""
    parts = [aspects["upper"], aspects["lower"], aspects["features"], aspects["outline"] / 4]
    return aspects | {"cut": np.concatenate(parts, axis=-1)}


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


def _pooled(grid: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The unit mean of the patches' unit features, favouring well-filled ones; zero for a network of another width."""
    if grid.shape[-1] != NETWORK_WIDTH:
        return np.zeros(NETWORK_WIDTH, np.float32)
    counts = np.bincount(cells).astype(np.float32)
    patches = grid.reshape(-1, NETWORK_WIDTH)[np.flatnonzero(counts)]
    mean = (counts[counts > 0] ** 2 / (np.linalg.norm(patches, axis=1) + 1e-6)) @ patches
    return mean / (np.linalg.norm(mean) + 1e-6)
