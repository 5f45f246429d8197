"""Coarse grids on a photo, whose rows and columns may differ in size."""

import math
from typing import NamedTuple, Self

import cv2
import numpy as np

from dresscut._util.boxes import Box

_GROWTH = 11  # far from a grid's focus, a cell's side is its distance over this


class Grid(NamedTuple):
    """The edges of its columns and of its rows, in pixels of the photo."""

    xs: np.ndarray
    ys: np.ndarray

    @classmethod
    def around(cls, x: float, y: float, finest: float, reach: float, shape: tuple[int, ...]) -> Self:
        """Cells that grow with their distance from one pixel, so that both a strap and a gown can be seen."""
        steps = np.arange(math.ceil(_GROWTH * math.asinh(reach / finest / _GROWTH)) + 1) + 0.5
        offsets = finest * _GROWTH * np.sinh(np.r_[-steps[::-1], steps] / _GROWTH)
        return cls(*(np.unique(np.clip(int(at) + 0.5 + offsets, 0, end)) for at, end in ((x, shape[1]), (y, shape[0]))))

    @classmethod
    def over(cls, box: Box, cells: int, finest: float = 1) -> Self:
        """Even cells that span a box: about so many, unless they would be smaller than `finest`."""
        x0, y0, x1, y1 = box
        side = max(finest, math.sqrt((x1 - x0) * (y1 - y0) / cells))
        return cls(*(np.linspace(a, b, max(1, round((b - a) / side)) + 1) for a, b in ((x0, x1), (y0, y1))))

    @property
    def shape(self) -> tuple[int, int]:
        """Rows, columns."""
        return len(self.ys) - 1, len(self.xs) - 1

    @property
    def box(self) -> Box:
        """The pixels that it spans."""
        return int(self.xs[0]), int(self.ys[0]), math.ceil(self.xs[-1]), math.ceil(self.ys[-1])

    @property
    def centres(self) -> tuple[np.ndarray, np.ndarray]:
        """The x of each column's middle, and the y of each row's."""
        return (self.xs[:-1] + self.xs[1:]) / 2, (self.ys[:-1] + self.ys[1:]) / 2

    @property
    def areas(self) -> np.ndarray:
        """Each cell's number of pixels."""
        return np.outer(np.diff(self.ys), np.diff(self.xs)).astype(np.float32)

    def cell_at(self, x: float, y: float) -> tuple[int, int]:
        """The row and column nearest to a pixel."""
        return int(np.searchsorted(self.ys[1:-1], int(y) + 0.5)), int(np.searchsorted(self.xs[1:-1], int(x) + 0.5))

    def pick(self, image: np.ndarray, fineness: int = 1) -> np.ndarray:
        """The pixel in the middle of each cell, or so many evenly spread each way. No other pixel is read."""
        shares = (np.arange(fineness) + 0.5) / fineness
        columns, rows = ((edges[:-1, None] + np.diff(edges)[:, None] * shares).astype(int).ravel() for edges in self)
        return image.reshape(-1, *image.shape[2:]).take(rows[:, None] * image.shape[1] + columns, axis=0)

    def colours(self, rgb: np.ndarray) -> np.ndarray:
        """Each cell's colour as uint8 Lab, from four of its pixels."""
        return cv2.cvtColor(cv2.resize(self.pick(rgb, 2), self.shape[::-1]), cv2.COLOR_RGB2Lab)

    def places(self, other: "Grid") -> tuple[np.ndarray, np.ndarray]:
        """For `cv2.remap`: the column and the row of another grid at which each cell of this one lies."""
        columns, rows = (
            np.interp(mine, theirs, np.arange(len(theirs))).astype(np.float32)
            for mine, theirs in zip(self.centres, other.centres, strict=True)
        )
        return np.tile(columns, (len(rows), 1)), np.repeat(rows[:, None], len(columns), axis=1)

    def sample(self, plane: np.ndarray, other: "Grid") -> np.ndarray:
        """A float32 plane of another grid on this one. Past its border, the nearest cell counts."""
        return cv2.remap(plane, *self.places(other), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def spanning(box: Box, shape: tuple[int, ...]) -> Grid:
    """The even grid of this shape over a box."""
    return Grid(np.linspace(box[0], box[2], shape[1] + 1), np.linspace(box[1], box[3], shape[0] + 1))
