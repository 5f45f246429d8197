"""A stroke, as the pixels under the brush or as those of them that look like its middle."""

import math

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from dresscut._util.boxes import Box, box_slices, moved
from dresscut.contour import Fit, step
from dresscut.correction.grid import Grid
from dresscut.correction.marks import Stroke, footprint, footprint_box, mark_points
from dresscut.correction.patches import Patch, enlarged, joined_to

_WORKING_RADIUS = 20  # cells; a wider brush follows edges on a coarser grid
_STRETCH = 6  # radii of a stroke that share one model of its colours
_LEAST_STRETCH = 96  # pixels
_CORE = 0.12  # the share of the radius that counts as the middle
_BINS, _FAINTEST = 15, 2.0  # for each channel; the least difference in Lab that a bin tells apart
_RARE = 0.4  # a colour is left alone if its share in the middle is under this much of its share under the brush


def stroke_patch(rgb: np.ndarray, stroke: Stroke) -> Patch | None:
    """The pixels that a stroke takes, all of them under its brush; None if it misses the photo."""
    points, radius, shape = mark_points(stroke), stroke.radius, rgb.shape[:2]
    if not (box := footprint_box(points, radius, shape)):
        return None
    covered = footprint(points, radius, box)
    if not stroke.follow_edges:
        return Patch(box, covered)
    alike = np.zeros_like(covered)
    for stretch in _stretches(points, radius):
        if part := footprint_box(stretch, radius, shape):
            alike[box_slices(moved(part, -box[0], -box[1]))] |= _alike(rgb, stretch, radius, part)
    return Patch(box, alike & covered)


def _stretches(points: np.ndarray, radius: float) -> list[np.ndarray]:
    """The stroke in parts of equal length, each of which starts where the last ends."""
    along = np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
    ends = np.linspace(0, along[-1], max(1, round(along[-1] / max(_STRETCH * radius, _LEAST_STRETCH))) + 1)
    cuts = np.column_stack([np.interp(ends, along, axis) for axis in points.T])
    between = np.split(points, np.searchsorted(along, ends[1:-1]))
    return [np.vstack([cuts[n], inner, cuts[n + 1]]) for n, inner in enumerate(between)]


def _alike(rgb: np.ndarray, points: np.ndarray, radius: float, box: Box) -> np.ndarray:
    """Bool over `box`: what is joined to the line through the points, and has colours that are common along it."""
    shape = box[3] - box[1], box[2] - box[0]
    grid = Grid.over(box, math.prod(shape), max(1, radius / _WORKING_RADIUS))
    brush, core = (footprint(points, reach, box, grid.shape) for reach in (radius, _CORE * radius))
    if not core.any():
        return np.zeros(shape, bool)
    lab = grid.colours(rgb).astype(np.float32)
    offsets = lab - lab[brush].mean(axis=0)
    width = np.maximum(offsets[brush].std(axis=0) / 3, _FAINTEST)
    bins = np.clip(offsets / width + _BINS / 2, 0, _BINS - 1).astype(np.intp) @ _BINS ** np.arange(3)
    middle, whole = (
        gaussian_filter(np.bincount(bins[cells], minlength=_BINS**3).reshape((_BINS,) * 3) / cells.sum(), 1.2).ravel()
        for cells in (core, brush)
    )
    prior = np.log((middle + 1e-6) / (_RARE * whole + 1e-6)).clip(-2, 2).astype(np.float32)[bins]
    # The contour puts the edge half way between the two sides' colours, and closes the gaps that noise leaves.
    field = step(lab, prior > 0, Fit(0.6, 2.0 * _WORKING_RADIUS, 12.0, 4.0), prior, length=0.5, sigma=1.0)
    chosen = joined_to((field > 0) & brush, core)
    field[cv2.dilate(chosen.view(np.uint8), np.ones((3, 3), np.uint8)) == 0] = -2
    return enlarged(field, shape)
