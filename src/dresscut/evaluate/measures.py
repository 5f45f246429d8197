"""The measures, as functions of arrays. Masks are bool, height x width."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from dresscut._util.boxes import box_slices, mask_box

BOUNDARY_TOLERANCE = 0.002  # of the photo's diagonal
JOINT_TOLERANCE = 0.1  # of the longer side of the true joints' box
UPPER_JOINTS = slice(6, 14)  # arms, neck and head
_RESAMPLES, _AT_ONCE = 2000, 100

Statistic = Callable[[np.ndarray], np.ndarray]


def iou(found: np.ndarray, truth: np.ndarray) -> float:
    """Intersection over union, the paper's Jaccard score. Two empty masks agree fully."""
    return share(truth & found, truth | found)


def share(hits: np.ndarray, among: np.ndarray) -> float:
    """The share of the pixels of `among` that are in `hits`; 1 if there are none."""
    total = np.count_nonzero(among)
    return float(np.count_nonzero(hits & among) / total) if total else 1.0


def outline(mask: np.ndarray) -> np.ndarray:
    """The pixels of a mask that touch a pixel outside it, diagonals included. The photo's frame is no edge."""
    return mask & ~cv2.erode(mask.astype(np.uint8), np.ones((3, 3), np.uint8)).view(bool)


def boundary_f(found: np.ndarray, truth: np.ndarray) -> float:
    """The F-score of outline pixels that lie within 0.2% of the photo's diagonal of the other outline."""
    ours, theirs = outline(found), outline(truth)
    if not (ours.any() and theirs.any()):
        return float(np.array_equal(found, truth))
    reach = BOUNDARY_TOLERANCE * math.hypot(*truth.shape)
    if box := mask_box(ours | theirs):
        ours, theirs = ours[box_slices(box)], theirs[box_slices(box)]

    def near(line: np.ndarray) -> np.ndarray:
        return cv2.distanceTransform((~line).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) <= reach

    precision, recall = share(near(theirs), ours), share(near(ours), theirs)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def pck(found: np.ndarray, truth: np.ndarray) -> float:
    """The share of the arm, neck and head joints that are near their true places. Both are 14 x 2."""
    reach = JOINT_TOLERANCE * np.ptp(truth, axis=0).max()
    return float(np.mean(np.linalg.norm(found - truth, axis=1)[UPPER_JOINTS] <= reach))


def class_areas(found: np.ndarray, truth: np.ndarray, count: int) -> np.ndarray:
    """Pixels per class id below `count` in both label maps, in either, and in the truth: 3 x count.

    A pixel whose true id is `count` or more is ignored.
    """
    kept = truth < count
    found, truth = found[kept], truth[kept]
    both, ours, theirs = (np.bincount(ids, minlength=count)[:count] for ids in (truth[found == truth], found, truth))
    return np.stack([both, ours + theirs - both, theirs])


def pooled_iou(areas: np.ndarray) -> np.ndarray:
    """The mean over classes of the IoU, from `class_areas` summed or averaged over photos: any x 3 x count.

    A class that is neither found nor true anywhere is left out; with no class left the result is NaN.
    """
    both, either = areas[..., 0, :], areas[..., 1, :]
    with np.errstate(invalid="ignore"):
        return np.nansum(both / either, axis=-1) / np.count_nonzero(either, axis=-1)


def interval(rows: np.ndarray, statistic: Statistic = np.asarray) -> tuple[float, float]:
    """The 95% percentile bootstrap interval of a function of the mean of one row per photo. Seeded, so it repeats."""
    random, count = np.random.default_rng(0), len(rows)
    means = []
    for _ in range(_RESAMPLES // _AT_ONCE):
        drawn = random.integers(count, size=(_AT_ONCE, count)) + count * np.arange(_AT_ONCE)[:, None]
        times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        means.append(np.tensordot(times, rows, 1) / count)
    low, high = np.nanpercentile(statistic(np.concatenate(means)), [2.5, 97.5])
    return float(low), float(high)
