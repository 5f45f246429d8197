"""The 26 part boxes and the two that close them, in a working picture where a box is 40 x 40 pixels."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from dresscut._image.resample import rescale
from dresscut.paper.skeleton import ANKLE, CHEST, HEAD, NECK, OTHER_SIDE, PARTS, SHOULDER, both_sides

SIDE = 40
TOP, BOTTOM, BOXES = PARTS, PARTS + 1, PARTS + 2
_MARGIN = 1.5  # box sides of background kept around the parts' centres
_TRUNK = [SHOULDER, *range(CHEST, ANKLE + 1)]


class Cover(NamedTuple):
    """The pixels in one box: indices into the flattened picture and the box's 40 x 40 grid, and a blending weight."""

    pixels: np.ndarray
    cells: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class Layout:
    """rgb: the working picture. window: the photo's rows and columns that it shows. centres: 26 x 2 (x, y) in it."""

    rgb: np.ndarray
    window: tuple[slice, slice]
    centres: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        """The working picture's height and width."""
        return self.rgb.shape[0], self.rgb.shape[1]

    @cached_property
    def corners(self) -> np.ndarray:
        """28 x 4 x 2: each box's corners, clockwise from its top left. Parts are upright; closing boxes may slant."""
        signs = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * SIDE / 2
        closing = []
        for end in (SHOULDER, ANKLE):
            left, right = sorted(self.centres[both_sides(end)], key=lambda centre: centre[0])
            spare = (max(SIDE - (right[0] - left[0]), 0) / 2, 0)  # never narrower than a part
            closing.append(np.array([left - spare, right + spare, right + spare, left - spare]) + signs * (0, 1))
        return np.concatenate([self.centres[:, None] + signs, closing])

    @cached_property
    def covers(self) -> list[Cover]:
        """Each box's pixels. A box that lies past the photo's edge has none."""
        return [_cover(corners, self.shape) for corners in self.corners]

    @cached_property
    def trunk(self) -> np.ndarray:
        """Bool: the polygon through the centres of the shoulders and the parts below them."""
        return self._filled([self.centres[[*_TRUNK, *(part + OTHER_SIDE for part in reversed(_TRUNK))]]])

    @cached_property
    def envelope(self) -> np.ndarray:
        """Bool: the boxes and all that they enclose."""
        drawn = (self._filled(list(self.corners)) | self.trunk).view(np.uint8)
        outlines, _ = cv2.findContours(drawn, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        return cv2.drawContours(drawn, outlines, -1, 1, cv2.FILLED).view(bool)

    @cached_property
    def head(self) -> np.ndarray:
        """Bool: an oval of face and hair, between the top of the head and the neck."""
        centre = 0.57 * self.centres[HEAD] + 0.43 * self.centres[NECK]
        oval = (centre.tolist(), (0.75 * SIDE, 1.0 * SIDE), 0)
        return cv2.ellipse(np.zeros(self.shape, np.uint8), oval, 1, cv2.FILLED).view(bool)

    def blend(self, values: Iterable[np.ndarray | float], base: np.ndarray, weight: np.ndarray | float) -> np.ndarray:
        """Float32: each box's values for its pixels, averaged with a picture `base` that counts for `weight`.

        A box counts for 1 at its centre and fades towards its edges.
        """
        weights = np.broadcast_to(weight, self.shape).astype(np.float32).ravel()
        total = base.ravel() * weights
        for cover, value in zip(self.covers, values, strict=True):
            total[cover.pixels] += cover.weights * value
            weights[cover.pixels] += cover.weights
        return (total / weights).reshape(self.shape)

    def shrink(self, mask: np.ndarray) -> np.ndarray:
        """A bool mask of the photo, as one of the working picture."""
        return cv2.resize(mask[self.window] * np.uint8(255), self.shape[::-1], interpolation=cv2.INTER_AREA) > 127

    def enlarge(self, mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """A bool mask of the working picture, as one of a photo of this height and width, without stair steps."""
        whole = np.zeros(shape[:2], bool)
        part = whole[self.window]
        soft = cv2.GaussianBlur(mask * np.uint8(255), (0, 0), 0.7)
        np.greater(cv2.resize(soft, part.shape[::-1], interpolation=cv2.INTER_LINEAR), 127, out=part)
        return whole

    def _filled(self, polygons: list[np.ndarray]) -> np.ndarray:
        canvas = np.zeros(self.shape, np.uint8)
        for polygon in polygons:
            cv2.fillPoly(canvas, [np.floor(polygon).astype(np.int32)], 1)
        return canvas.view(bool)


def lay_out(rgb: np.ndarray, centres: np.ndarray, side: float) -> Layout:
    """Crop and scale a photo around 26 x 2 part centres, whose boxes have this side in it."""
    size = np.array(rgb.shape[1::-1])
    low = np.clip(centres.min(axis=0) - _MARGIN * side, 0, size - 1).astype(int)
    high = np.clip(centres.max(axis=0) + _MARGIN * side, low + 1, size).astype(int)
    window = slice(low[1], high[1]), slice(low[0], high[0])
    picture = rescale(rgb[window], SIDE / side)
    return Layout(picture, window, (centres - low) * picture.shape[1::-1] / (high - low))


def _cover(corners: np.ndarray, shape: tuple[int, int]) -> Cover:
    x0, y0 = np.maximum(corners.min(axis=0), 0).astype(int)
    x1, y1 = np.minimum(corners.max(axis=0) + 1, shape[::-1]).astype(int)
    x, y = np.meshgrid(np.arange(x0, x1), np.arange(y0, y1))
    to_unit = np.linalg.inv(np.array([corners[1] - corners[0], corners[3] - corners[0]]))
    u, v = ((np.stack([x.ravel(), y.ravel()], axis=1) + 0.5 - corners[0]) @ to_unit).T
    within = (u >= 0) & (u < 1) & (v >= 0) & (v < 1)
    u, v = u[within], v[within]
    weights = (16 * u * (1 - u) * v * (1 - v) + 1e-3).astype(np.float32)
    return Cover((y * shape[1] + x).ravel()[within], (v * SIDE).astype(int) * SIDE + (u * SIDE).astype(int), weights)
