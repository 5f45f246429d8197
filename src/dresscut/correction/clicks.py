"""A click, as the one patch around it that changes sides.

Two small perceptrons, which `training.clicks` fits, turn `cues` into logits. The first finds the wrong part on a grid
that is finest at the click, and the second refines that part. The contour then settles the edge.
"""

import math
from itertools import count, takewhile

import cv2
import numpy as np

from dresscut._image.feature_map import Head
from dresscut._util.boxes import Box, box_slices, grown, mask_box
from dresscut.contour import Fit, step
from dresscut.correction.cues import Cues, Question
from dresscut.correction.grid import Grid
from dresscut.correction.marks import Click, Stroke, footprint, footprint_box, mark_points
from dresscut.correction.patches import Patch, enlarged, joined_to
from dresscut.network import load_network

STAGES = ("coarse", "fine")

# Lengths are in `Question.unit`s.
_FINEST, _REACH = 2.0, 600
_PIN = 2.5  # the radius that a click settles for certain
_SLIVER = 2.0  # half the width of the widest rim that goes along with the part beside it
_THINNEST = 20  # a thinner part, such as a strap, reaches as far as one of this thickness
_NEAR, _FADING = 1.5, 4.0  # in the part's thickness: how far a click has its full effect; the logits lost past that
_SMALL = 0.25  # of the garment's area
_FINE_CELLS, _WORKING_CELLS = 6000, 60_000
_SURE = 6.0


def click_patch(question: Question, head: Head | None = None) -> Patch:
    """The pixels that a click moves, which all hang together with it. The click must not be met already."""
    if head is None:
        feature_map = question.feature_map
        head = feature_map.heads.get("clicks") if feature_map else None
        head = head or load_network().heads["clicks"]
    coarse = coarse_cues(question)
    fine, guess = fine_cues(coarse, logits(coarse, coarse.values(), head, "coarse"))
    return settle(fine, logits(fine, fine.values(guess), head, "fine"))


def coarse_cues(question: Question) -> Cues:
    """The cues for all that a click can reach."""
    (x, y, _), unit = question.click, question.unit
    return Cues(question, Grid.around(x, y, max(1, _FINEST * unit), _REACH * unit, question.result.region_map.shape))


def fine_cues(coarse: Cues, guess: np.ndarray) -> tuple[Cues, np.ndarray]:
    """The cues around the part that the coarse logits point to, and those logits on the new grid."""
    question = coarse.question
    box = _extent(coarse, guess > -1)
    margin = math.ceil(0.08 * max(box[2] - box[0], box[3] - box[1]) + 12 * question.unit)
    grid = Grid.over(grown(box, margin, question.result.region_map.shape), _FINE_CELLS, max(1, 1.3 * question.unit))
    return Cues(question, grid), grid.sample(guess, coarse.grid)


def logits(cues: Cues, values: np.ndarray, head: Head, stage: str) -> np.ndarray:
    """On the cues' grid, the logits that a cell should change sides."""
    for n in takewhile(lambda n: f"{stage}_weight{n}" in head, count()):
        values = (np.maximum(values, 0, out=values) if n else values) @ head[f"{stage}_weight{n}"]
        values += head[f"{stage}_bias{n}"]
    plane = np.full(cues.grid.shape, -_SURE, np.float32)
    plane[cues.movable] = values[:, 0].clip(-_SURE, _SURE)
    return np.where(cues.movable, plane, cv2.dilate(plane, np.ones((3, 3), np.uint8)))  # so that no seam is left


def settle(cues: Cues, guess: np.ndarray) -> Patch:
    """Logits on the cues' grid as pixels of the photo."""
    result, region, click, _ = question = cues.question
    unit, cell = question.unit, math.sqrt(cues.grid.areas.max())
    guess = guess - _remoteness(cues, guess, cell)
    box = grown(_extent(cues, guess > -2), math.ceil(2 * cell + 3 * _PIN * unit), result.region_map.shape)
    grid = Grid.over(box, _WORKING_CELLS)
    scale = grid.shape[1] / (box[2] - box[0])
    ids, clicked = grid.pick(result.region_map), result.region_map[int(click.y), int(click.x)]
    fixed = (ids == region) == click.add

    prior = grid.sample(guess, cues.grid)
    lab = grid.colours(result.photo.rgb).astype(np.float32)
    field = step(lab, prior > 0, Fit(0.3, max(9.0, 10 * cell * scale), noise=16, limit=3), prior, length=0.7)
    chosen = joined_to((field > 0) & ~fixed, footprint(mark_points(click), _PIN * unit, box, grid.shape))
    square = np.ones((3, 3), np.uint8)
    field[cv2.dilate(chosen.view(np.uint8), square) == 0] = -_SURE

    whole = result.region_map[box_slices(box)]
    moved = enlarged(field, whole.shape)
    if clicked:  # a region's own edge is exact, and no rim of it should stay behind
        kernel = np.ones((2 * max(1, round(_SLIVER * unit * scale)) + 1,) * 2, np.uint8)
        rest = cv2.morphologyEx(((ids == clicked) & ~chosen).view(np.uint8), cv2.MORPH_OPEN, kernel)
        rims = cv2.dilate(chosen.view(np.uint8), kernel, iterations=2) > cv2.dilate(rest, square)
        moved |= enlarged(rims - np.float32(0.5), whole.shape) & (whole == clicked)
    _pin(moved, box, question)
    return Patch(box, moved)


def _remoteness(cues: Cues, guess: np.ndarray, cell: float) -> np.ndarray:
    """What the logits lose far from the click if it mends a small part, so that no change creeps along a good edge."""
    result, region, (x, y, _), _ = cues.question
    chosen = np.pad((guess > 0) & cues.movable, 1).view(np.uint8)
    area = sum(garment.area for garment in result.garments if garment.ids == (region,))
    smallness = max(0, 1 - np.count_nonzero(chosen) * cell**2 / (_SMALL * area + 1))
    thickness = max(2 * cell * cv2.distanceTransform(chosen, cv2.DIST_L2, 3).max(), _THINNEST * cues.question.unit)
    xs, ys = cues.grid.centres
    beyond = np.maximum(np.hypot(xs - x, ys[:, None] - y) / thickness - _NEAR, 0)
    return (_FADING * smallness * beyond).astype(np.float32)


def _extent(cues: Cues, likely: np.ndarray) -> Box:
    """The box of the likely cells that hang together with the click."""
    start = np.zeros(likely.shape, bool)
    start[cues.here] = True
    x0, y0, x1, y1 = mask_box(joined_to(likely & cues.movable, start) | start) or (0, 0, 0, 0)
    return Grid(cues.grid.xs[[x0, x1]], cues.grid.ys[[y0, y1]]).box


def _pin(moved: np.ndarray, box: Box, question: Question) -> None:
    """Obey the click around its pixel, and leave alone what earlier marks of the other sign have settled."""
    click, radius = question.click, _PIN * question.unit
    own, window = radius, moved.shape
    for mark in (mark for mark in question.earlier if mark.add != click.add):
        points, reach = mark_points(mark) - box[:2], mark.radius if isinstance(mark, Stroke) else radius
        if isinstance(mark, Click):
            own = min(own, math.dist(mark[:2], click[:2]) / 2)
        x, y = int(click.x) - box[0], int(click.y) - box[1]
        overruled = isinstance(mark, Stroke) and footprint(points, reach, (x, y, x + 1, y + 1)).any()
        if not overruled and (part := footprint_box(points, reach, window)):
            moved[box_slices(part)] &= ~footprint(points, reach, part)
    centre = np.floor(mark_points(click)) + 0.5 - box[:2]
    if part := footprint_box(centre, own, window):
        moved[box_slices(part)] |= footprint(centre, own, part)
