"""Measures of a garment's own pixels, which neither mirroring nor enlarging changes."""

import cv2
import numpy as np

from dresscut._image.feature_map import FeatureMap
from dresscut._util.boxes import Box

_LIGHTNESS_BINS = np.linspace(0.05, 0.95, 7, dtype=np.float32)
_CHROMA_BINS = np.linspace(-1, 1, 9, dtype=np.float32)
_HUE_BINS = np.linspace(0, 2 * np.pi, 12, endpoint=False, dtype=np.float32)
_OUTLINE_GRID = (10, 10)


def outline(mask: np.ndarray) -> np.ndarray:
    """The mask on a coarse grid, folded about its upright axis, and the logarithm of its slenderness."""
    moments = cv2.moments(mask.view(np.uint8), binaryImage=True)
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    spread = np.sqrt(np.array([moments["mu20"], moments["mu02"]]) / moments["m00"] + 1)
    fine = 4 * np.array(_OUTLINE_GRID)
    scale = fine / (4.4 * spread)  # moments place the frame, since a stray piece would move the box
    matrix = np.column_stack([np.diag(scale), (fine - 1) / 2 - scale * centre])
    framed = cv2.GaussianBlur(cv2.warpAffine(mask.astype(np.float32), matrix, tuple(fine)), (0, 0), 1.5)
    grid = folded(framed, _OUTLINE_GRID[1], _OUTLINE_GRID[0] // 2)
    return np.append(grid, 3 * np.log(spread[1] / spread[0])).astype(np.float32)


def folded(plane: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """A plane's means in a coarse grid whose right half is laid over its left, as a vector."""
    grid = cv2.resize(plane.astype(np.float32), (2 * columns, rows), interpolation=cv2.INTER_AREA)
    return (grid + grid[:, ::-1])[:, :columns].ravel() / 2


def without_rim(mask: np.ndarray, side: int) -> np.ndarray:
    """The mask without its rim, unless it is so thin that little would be left."""
    kernel = np.ones((side, side), np.uint8)
    inner = cv2.erode(mask.view(np.uint8), kernel, borderType=cv2.BORDER_CONSTANT, borderValue=(0,)).view(bool)
    return inner if np.count_nonzero(inner) * 5 > np.count_nonzero(mask) else mask


def sample_colours(lab: np.ndarray, mask: np.ndarray, count: int) -> np.ndarray:
    """Rows of lightness from 0 to 1, and of a and b about zero."""
    where = np.flatnonzero(mask)
    pixels = lab.reshape(-1, 3)[where[np.linspace(0, len(where) - 1, count).astype(int)]]
    return ((pixels - np.array([0, 128, 128])) / (255, 1, 1)).astype(np.float32)


def palette(colours: np.ndarray) -> np.ndarray:
    """A soft histogram. Chroma is compressed: navy and black differ more to a shopper than two reds as far apart."""
    light, a, b = colours.T
    chroma = np.hypot(a, b) + 1e-3
    squeeze = np.arcsinh(chroma / 12) / 2.6 / chroma

    def soft(values: np.ndarray, bins: np.ndarray) -> np.ndarray:
        distance = np.minimum(np.abs(values[:, None] - bins) / (bins[1] - bins[0]), 4)
        return np.exp(-1.5 * distance**2)

    tints = soft(a * squeeze, _CHROMA_BINS)[:, :, None] * soft(b * squeeze, _CHROMA_BINS)[:, None, :]
    counts = soft(light, _LIGHTNESS_BINS).T @ tints.reshape(len(colours), -1)
    return np.sqrt(counts / counts.sum()).ravel()


def hues(colours: np.ndarray) -> np.ndarray:
    """The share of each hue and of grey, whatever the shade: what is left of a colour in other light."""
    _, a, b = colours.T
    strength = np.hypot(a, b) / (np.hypot(a, b) + 8)
    nearness = np.exp(4 * (np.cos(np.arctan2(b, a)[:, None] - _HUE_BINS) - 1))
    return np.sqrt(np.append(strength**2 @ nearness / len(colours), np.mean((1 - strength) ** 2)))


def patches(mask: np.ndarray, box: Box, feature_map: FeatureMap) -> np.ndarray:
    """The index of the patch under every third pixel of a mask that spans `box`, from top to bottom."""
    points = np.column_stack(np.divmod(np.flatnonzero(mask)[::3], mask.shape[1])[::-1])
    return patches_at(box[:2] + (points + 0.5) * np.subtract(box[2:], box[:2]) / mask.shape[::-1], feature_map)


def patches_at(points: np.ndarray, feature_map: FeatureMap) -> np.ndarray:
    """The index of the patch nearest to each point (x, y) of the photo."""
    rows, columns = feature_map.features.shape[:2]
    start, end = np.reshape(feature_map.box, (2, 2))
    cells = ((points - start) / (end - start) * (columns, rows)).astype(int).clip(0, (columns - 1, rows - 1))
    return cells[:, 1] * columns + cells[:, 0]
