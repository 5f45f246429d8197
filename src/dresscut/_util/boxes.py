"""Boxes."""

from collections.abc import Iterable

import cv2
import numpy as np

from dresscut._util.runs import run_starts

Box = tuple[int, int, int, int]
"""x0, y0, x1, y1 in pixels of the upright photo, far edges excluded."""


def box_slices(box: Box) -> tuple[slice, slice]:
    """The rows and columns of a box."""
    return slice(box[1], box[3]), slice(box[0], box[2])


def mask_box(mask: np.ndarray) -> Box | None:
    """The tight box of a bool mask, or None if it is empty."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return (x, y, x + width, y + height) if width else None


def id_boxes(plane: np.ndarray, ids: Iterable[int]) -> dict[int, Box]:
    """The box of each id that has pixels in a map, read from the starts of its runs."""
    width = plane.shape[1]
    flat = plane.ravel()
    # A run that starts with a row comes twice. The first of the two is empty, and is dropped.
    first = np.sort(np.concatenate([run_starts(flat), np.arange(0, flat.size, width)]), kind="stable")
    first = first[np.diff(first, append=flat.size) > 0]
    last, values = np.append(first[1:], flat.size) - 1, flat[first]
    boxes = {}
    for n in ids:
        if (runs := values == n).any():
            rows, left = np.divmod(first[runs], width)
            boxes[n] = (int(left.min()), int(rows[0]), int((last[runs] % width).max()) + 1, int(rows[-1]) + 1)
    return boxes


def union_box(boxes: Iterable[Box]) -> Box:
    """The smallest box around some boxes."""
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return min(x0), min(y0), max(x1), max(y1)


def box_iou(one: Box, other: Box) -> float:
    """The area that two boxes share, over the area of both together."""
    both = (np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])).clip(0).prod()
    return float(both / (sum((box[2] - box[0]) * (box[3] - box[1]) for box in (one, other)) - both))


def grown(box: Box, margin: int, shape: tuple[int, ...]) -> Box:
    """A box with a margin on every side, as far as an image of this shape reaches."""
    x0, y0, x1, y1 = box
    return max(x0 - margin, 0), max(y0 - margin, 0), min(x1 + margin, shape[1]), min(y1 + margin, shape[0])


def moved(box: Box, x: int, y: int) -> Box:
    """A box shifted right and down."""
    return box[0] + x, box[1] + y, box[2] + x, box[3] + y
