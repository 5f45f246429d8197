"""How a part of a photo becomes the network's input. Training and use share these rules."""

import math

import cv2
import numpy as np

from dresscut.result import Box

PATCH = 16  # input pixels per token
STRIDE = 2  # input pixels per class logit
CELL = 8  # input pixels per joint heat and owner vector
MARGIN = 0.05  # of the subject's longer side, kept around it in a close look
MAX_ASPECT = 5


def grid_size(width: float, height: float, tokens: int) -> tuple[int, int]:
    """The input width and height, in whole patches, that spend about `tokens` on a picture of this shape."""
    aspect = min(max(width / height, 1 / MAX_ASPECT), MAX_ASPECT)
    columns = round(math.sqrt(tokens * aspect))
    return columns * PATCH, round(tokens / columns) * PATCH


def close_up(box: Box, width: int, height: int) -> Box:
    """The frame of a close look at a subject: its box with a margin, inside a photo of this size."""
    x0, y0, x1, y1 = box
    side = max(x1 - x0, y1 - y0)
    dx, dy = (math.ceil(max(MARGIN * side, (side / 3 - extent) / 2)) for extent in (x1 - x0, y1 - y0))
    return max(x0 - dx, 0), max(y0 - dy, 0), min(x1 + dx, width), min(y1 + dy, height)


def resize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resample to (width, height) without aliasing. Halving first is many times faster than one area resize."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        rows, columns = image.shape[:2]
        image = cv2.resize(image, (columns // 2, rows // 2), interpolation=cv2.INTER_LINEAR)
    shrinks = image.shape[1] > size[0] and image.shape[0] > size[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def resampled(plane: np.ndarray, box: Box, onto: Box, shape: tuple[int, ...], outside: float) -> np.ndarray:
    """A plane that spans one box of the photo, on a grid of `shape` that spans another."""
    step = (np.subtract(onto[2:], onto[:2]) / shape[::-1]) * (plane.shape[::-1] / np.subtract(box[2:], box[:2]))
    start = np.subtract(onto[:2], box[:2]) * (plane.shape[::-1] / np.subtract(box[2:], box[:2])) + step / 2 - 0.5
    matrix = np.array([[step[0], 0, start[0]], [0, step[1], start[1]]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    values = cv2.warpAffine(plane, matrix, shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    for axis, (first, size) in enumerate(zip(start, plane.shape[::-1], strict=True)):
        places = first + step[axis] * np.arange(shape[1 - axis])
        np.moveaxis(values, 1 - axis, 0)[(places < -0.5) | (places > size - 0.5)] = outside
    return values
