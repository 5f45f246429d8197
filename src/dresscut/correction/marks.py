"""What a person puts on a photo: clicks and strokes."""

import math
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import NamedTuple

import cv2
import numpy as np

from dresscut._util.boxes import Box
from dresscut.errors import DresscutError

MOST_POINTS = 10_000
_LONGEST_STROKE = 50  # diagonals of the photo
_WIDEST = 4000  # a radius in pixels
_SHIFT = 4  # OpenCV draws with so many bits after the point


class Click(NamedTuple):
    """A pixel of the upright photo that should be in the garment (`add`) or out of it."""

    x: float
    y: float
    add: bool = True


class Stroke(NamedTuple):
    """A round brush drawn through `points` (x, y) of the upright photo. It may run over the photo's border.

    follow_edges: change only what looks like the middle of the stroke, so that the brush may overlap an edge.
    """

    points: Sequence[tuple[float, float]]
    radius: float
    add: bool = True
    follow_edges: bool = False


Mark = Click | Stroke


def checked_marks(marks: Mark | Iterable[Mark], shape: tuple[int, ...]) -> list[Mark]:
    """One mark or several as a list, each fit for a photo of this shape. A plain tuple is taken for a click."""
    try:
        listed = [marks] if isinstance(marks, Mark) else [m if isinstance(m, Stroke) else Click(*m) for m in marks]
    except TypeError:
        raise DresscutError(f"expected a Click(x, y, add), a Stroke or a list of them, got {marks!r}") from None
    for mark in listed:
        if mark.add not in (True, False):
            raise DresscutError(f"add must be True or False, got {mark.add!r}")
    return [_click(mark, shape) if isinstance(mark, Click) else _stroke(mark, shape) for mark in listed]


def _click(click: Click, shape: tuple[int, ...]) -> Click:
    x, y, add = click
    if not (isinstance(x, Real) and isinstance(y, Real) and 0 <= x < shape[1] and 0 <= y < shape[0]):
        raise DresscutError(f"the click at {x!r}, {y!r} is outside the {shape[1]} x {shape[0]} photo")
    return Click(x, y, bool(add))


def _stroke(stroke: Stroke, shape: tuple[int, ...]) -> Stroke:
    side = max(shape)
    try:
        points = np.array(stroke.points, float)
    except (TypeError, ValueError):
        points = np.empty(0)
    if points.shape[1:] != (2,) or not 0 < len(points) <= MOST_POINTS:
        raise DresscutError(f"a stroke's points are a list of 1 to {MOST_POINTS} pairs of x and y")
    if not (np.abs(points - np.divide(shape[::-1], 2)) <= 2 * side).all():
        raise DresscutError(f"the stroke runs far outside the {shape[1]} x {shape[0]} photo")
    if np.hypot(*np.diff(points, axis=0).T).sum() > _LONGEST_STROKE * math.hypot(*shape):
        raise DresscutError(f"the stroke is more than {_LONGEST_STROKE} times as long as the photo; split it")
    if not (isinstance(stroke.radius, Real) and 0 < stroke.radius <= min(side, _WIDEST)):
        most = min(side, _WIDEST)
        raise DresscutError(f"a stroke's radius must be over 0 and at most {most} pixels, got {stroke.radius!r}")
    return Stroke([(x, y) for x, y in points.tolist()], float(stroke.radius), bool(stroke.add), stroke.follow_edges)


def mark_points(mark: Mark) -> np.ndarray:
    """Float, points x 2 (x, y)."""
    return np.array(mark.points if isinstance(mark, Stroke) else [mark[:2]], float)


def footprint_box(points: np.ndarray, radius: float, shape: tuple[int, ...]) -> Box | None:
    """The part of a photo of this shape that a brush touches on its way through some points, or None."""
    x0, y0 = np.maximum(np.floor(points.min(axis=0) - radius - 1), 0).astype(int).tolist()
    x1, y1 = np.minimum(np.ceil(points.max(axis=0) + radius + 1), shape[::-1]).astype(int).tolist()
    return (x0, y0, x1, y1) if x0 < x1 and y0 < y1 else None


def footprint(points: np.ndarray, radius: float, box: Box, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """Bool over `box`, pixel for pixel or on a grid of `shape`: what a brush covers on its way through the points."""
    size = np.subtract(box[2:], box[:2])
    plane = np.zeros(shape or size[::-1], np.uint8)
    scale = plane.shape[::-1] / size
    line = (points - box[:2]) * scale
    if (thickness := round(2 * radius * scale.max())) <= 2:
        cv2.polylines(plane, [np.floor([line[0], *line]).astype(np.int32)], False, (1,))
    else:  # OpenCV counts from a pixel's centre, and draws a line one pixel wider than it is asked to
        fixed = np.rint((np.array([line[0], *line]) - 0.5) * 2**_SHIFT).astype(np.int32)
        cv2.polylines(plane, [fixed], False, (1,), thickness - 1, cv2.LINE_8, _SHIFT)
    return plane.view(bool)
