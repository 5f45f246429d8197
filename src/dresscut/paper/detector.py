"""Stage 1: find the main person's 26 parts in a pyramid of the photo."""

import math
from typing import NamedTuple

import numpy as np

from dresscut._image.resample import rescale
from dresscut.paper.colours import torso_likeness
from dresscut.paper.hog import CELL, cell_features
from dresscut.paper.inference import FILTER, Mixture, Placement, best_pose, responses
from dresscut.paper.presence import portrait
from dresscut.paper.skeleton import ANKLE, HEAD, PARENTS, PART, PERSON, both_sides

OVERHANG = 1  # cells by which a part's centre may lie past the photo's edge
POSE_WEIGHT = 2.0  # of the mixture's score in the logit of a person, against 1 for the template's
_LEVELS_PER_OCTAVE = 10
_COARSE = 3  # the first sweep takes every third level
_TALLEST, _SHORTEST = 1.5, 0.25  # the person's height, as a share of the photo's
_MOST_CELLS = 40_000  # on one level; this bounds time and memory for a panorama
_MOST_ZOOM = 4  # a photo enlarged further has no detail left to find a person by
_LENIENCE = 1.0  # added to the logit; raising it misses fewer people and takes more clutter for one
_SMALL, _USUAL = 5.0, 187  # taken off per octave past a level this tall, as clutter offers more small false people
_SURE = 8.0  # a person with this score ends the search for smaller ones
_HEM_SLANT = 2  # cells by which the hem's two ends may differ in height
_BLEND = 1.0  # a level's pose counts e times less for each such drop in its score


class Detector(NamedTuple):
    """The mixture of parts, weights for `presence.portrait`, and the sum of their scores at which a person begins."""

    mixture: Mixture
    template: np.ndarray
    threshold: float


class Detection(NamedTuple):
    """centres: 26 x 2 (x, y) in the photo's pixels. side: that of every part's box. score: logits of a person."""

    centres: np.ndarray
    side: float
    score: float


def level_features(rgb: np.ndarray, likeness: np.ndarray | None = None) -> np.ndarray:
    """The feature map of one level, padded so that its patches are centred on `cell_centres`."""
    return cell_features(rgb, FILTER // 2 + OVERHANG, likeness)


def cell_centres(cells: np.ndarray) -> np.ndarray:
    """The level's pixel coordinates for indices into its responses."""
    return (cells - OVERHANG + 0.5) * CELL


def detect(rgb: np.ndarray, detector: Detector) -> Detection | None:
    """The best pose in a uint8 RGB photo, or None if the photo is too small or thin for anybody.

    The search goes from large people to small on every third level, then over every level around the best one.
    That second sweep knows the colours of the torso that the first found, which show where the garment ends.
    """
    mixture, template, threshold = detector
    height, width = rgb.shape[:2]
    steps = np.arange(round(_LEVELS_PER_OCTAVE * math.log2(_TALLEST / _SHORTEST)) + 2)
    heights = PERSON / _TALLEST * 2 ** (steps / _LEVELS_PER_OCTAVE)
    widths = heights * width / height
    heights = heights[(widths >= PART) & (heights * widths <= _MOST_CELLS * CELL**2) & (heights <= _MOST_ZOOM * height)]
    if not heights.size:
        return None
    base = rescale(rgb, heights[-1] / height) if height > 2 * heights[-1] else rgb
    shrink = np.divide((width, height), base.shape[1::-1])

    found: dict[int, Detection] = {}
    for level in range(0, len(heights), _COARSE):
        centres, side, score = search_level(base, heights[level] / len(base), mixture)
        doubt = _SMALL * max(0, math.log2(heights[level] / _USUAL)) - _LENIENCE
        score = POSE_WEIGHT * score + float(np.sum(portrait(base, centres, side) * template)) - threshold - doubt
        found[level] = Detection(centres, side, score)
        best = max(found, key=lambda key: found[key].score)
        if best < level and found[best].score > _SURE:
            break
    centres, side, score = found[best]
    low = np.maximum(centres.min(axis=0) - 2 * side, 0).astype(int)
    right, bottom = np.maximum(centres.max(axis=0) + 2 * side, (0, centres[HEAD, 1] + 9 * side)).astype(int)
    crop = base[low[1] : bottom, low[0] : right]
    likeness = torso_likeness(crop, centres - low, side)
    close = heights[max(best - _COARSE + 1, 0) : best + _COARSE]
    near = [search_level(crop, rows / len(base), mixture, likeness) for rows in close]

    # Each level places parts on its own grid, so the mean of the good ones is finer than any.
    scores = np.array([detection.score for detection in near])
    weights = np.exp((scores - scores.max()) / _BLEND)
    centres = np.average([detection.centres for detection in near], axis=0, weights=weights) + low
    side = np.average([detection.side for detection in near], weights=weights)
    return Detection(centres * shrink, float(side * shrink[1]), score)


def _with_level_hem(mixture: Mixture, scores: np.ndarray) -> tuple[float, Placement]:
    """A tree cannot tie its two sides' ends together. So where they disagree, hold both to each one's row in turn."""
    ends = both_sides(ANKLE)
    free = best_pose(mixture, scores.copy(), PARENTS)
    hems = free[1].cells[ends, 1]
    if np.ptp(hems) <= _HEM_SLANT:
        return free
    poses = []
    for hem in hems:
        held = scores.copy()
        held[ends] -= 0.5 * np.maximum(np.abs(np.arange(scores.shape[2]) - hem) - _HEM_SLANT / 2, 0)[:, None]
        poses.append(best_pose(mixture, held, PARENTS))
    return max(poses, key=lambda pose: pose[0])


def search_level(rgb: np.ndarray, scale: float, mixture: Mixture, likeness: np.ndarray | None = None) -> Detection:
    """The best pose at one scale, with the mixture's own score. `likeness` is as in `hog.cell_features`."""
    level = rescale(rgb, scale)
    scores = responses(mixture, level_features(level, likeness))
    score, placement = best_pose(mixture, scores, PARENTS) if likeness is None else _with_level_hem(mixture, scores)
    return Detection(
        cell_centres(placement.cells) * np.divide(rgb.shape[1::-1], level.shape[1::-1]), PART / scale, score
    )
