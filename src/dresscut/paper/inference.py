"""The best pose on one pyramid level, exactly (Yang and Ramanan, TPAMI 2013, section 4)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dresscut.paper.hog import CELL, CHANNELS
from dresscut.paper.jit import kernel
from dresscut.paper.skeleton import PART

TYPES = 6
FILTER = PART // CELL
_CHUNK = 2000  # cells per matrix product, which keeps the unfolded patches near the cache's size


@dataclass(frozen=True, eq=False)
class Mixture:
    """A flexible mixture of parts. All arrays are float32, and a child's index is above its parent's.

    filters: parts x types x 5 x 5 x 37.
    anchors: parts x types x 2; where the part rests, in cells (x, y) from its parent.
    springs: parts x types x 2 x 2; for x and for y, the cost of the squared and of the plain stretch from there.
    biases: parts x parent's types x types. The root uses the first row.
    """

    filters: np.ndarray
    anchors: np.ndarray
    springs: np.ndarray
    biases: np.ndarray


class Placement(NamedTuple):
    """A pose on one level: each part's cell (x, y), and its type."""

    cells: np.ndarray
    types: np.ndarray


def patches(features: np.ndarray) -> np.ndarray:
    """A view of every part-sized patch of a feature map: rows - 4 x columns - 4 x 5 x 5 x 37."""
    return sliding_window_view(features, (FILTER, FILTER, CHANNELS))[:, :, 0]


def responses(mixture: Mixture, features: np.ndarray) -> np.ndarray:
    """Each filter's score on each of `patches(features)`: parts x types x rows x columns."""
    windows = patches(features)
    rows, columns = windows.shape[:2]
    filters = mixture.filters.reshape(-1, FILTER * FILTER * CHANNELS)
    scores = np.empty((len(filters), rows * columns), np.float32)
    stride = max(1, _CHUNK // columns)
    for row in range(0, rows, stride):
        unfolded = windows[row : row + stride].reshape(-1, filters.shape[1])
        np.matmul(filters, unfolded.T, out=scores[:, row * columns : (row + stride) * columns])
    return scores.reshape(*mixture.filters.shape[:2], rows, columns)


def best_pose(mixture: Mixture, scores: np.ndarray, parents: np.ndarray) -> tuple[float, Placement]:
    """The highest total of part scores, biases and springs, and the pose that has it. Overwrites `scores`.

    `parents` gives each part's parent. Part 0 is the root, and any other part whose parent is -1 is left out.
    """
    _pass_messages(scores, parents, mixture.anchors, mixture.springs, mixture.biases)
    root = scores[0] + mixture.biases[0, 0][:, None, None]
    placement = Placement(np.zeros((len(parents), 2), np.int64), np.zeros(len(parents), np.int64))
    placement.types[0], placement.cells[0, 1], placement.cells[0, 0] = np.unravel_index(root.argmax(), root.shape)
    _backtrack(scores, parents, mixture.anchors, mixture.springs, mixture.biases, *placement)
    return float(root.max()), placement


@kernel
def _transform_rows(source: np.ndarray, target: np.ndarray, anchor: float, spring: np.ndarray, span: float) -> None:
    """The distance transform down the rows: target[i] = max over j of source[j] - cost(j - i - anchor).

    Each shift j - i is one vectorised pass, which beats the lower-envelope algorithm on maps this small. A shift that
    costs more than staying put by the scores' whole `span` can never win, so skipping it keeps the result exact.
    """
    rows, columns = source.shape
    flat, best = source.ravel(), target.ravel()
    stay = np.float32((spring[0] * anchor - spring[1]) * anchor)
    for i in range(flat.size):
        best[i] = flat[i] - stay
    for shift in range(1 - rows, rows):
        cost = np.float32((spring[0] * (shift - anchor) + spring[1]) * (shift - anchor))
        if shift != 0 and cost - stay < span:
            moved, into = flat[max(shift, 0) * columns :], best[max(-shift, 0) * columns :]
            for i in range((rows - abs(shift)) * columns):
                into[i] = max(into[i], moved[i] - cost)


@kernel
def _transpose(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(target.shape[0]):
        for j in range(target.shape[1]):
            target[i, j] = source[j, i]


@kernel
def _pass_messages(
    scores: np.ndarray, parents: np.ndarray, anchors: np.ndarray, springs: np.ndarray, biases: np.ndarray
) -> None:
    """From the leaves to the root, add to each part's scores the best that its children can do."""
    parts, types, rows, columns = scores.shape
    moved = np.empty((types, rows, columns), np.float32)
    turned, across = np.empty((columns, rows), np.float32), np.empty((columns, rows), np.float32)
    best = np.empty(rows * columns, np.float32)
    for part in range(parts - 1, 0, -1):
        if parents[part] < 0:
            continue
        for kind in range(types):
            own = scores[part, kind].ravel()
            low = high = own[0]
            for i in range(own.size):
                low, high = min(low, own[i]), max(high, own[i])
            _transform_rows(scores[part, kind], moved[kind], anchors[part, kind, 1], springs[part, kind, 1], high - low)
            _transpose(moved[kind], turned)
            _transform_rows(turned, across, anchors[part, kind, 0], springs[part, kind, 0], high - low)
            _transpose(across, moved[kind])
        for above in range(types):
            best[:] = -1e30
            for kind in range(types):
                child, bias = moved[kind].ravel(), biases[part, above, kind]
                for i in range(best.size):
                    best[i] = max(best[i], child[i] + bias)
            total = scores[parents[part], above].ravel()
            for i in range(best.size):
                total[i] += best[i]


@kernel
def _backtrack(
    scores: np.ndarray,
    parents: np.ndarray,
    anchors: np.ndarray,
    springs: np.ndarray,
    biases: np.ndarray,
    cells: np.ndarray,
    types: np.ndarray,
) -> None:
    """From the root down, find each part's best place given its parent's. This spares keeping every argmax."""
    _, kinds, rows, columns = scores.shape
    across = np.empty(columns, np.float32)
    for part in range(1, len(parents)):
        parent, best = parents[part], -1e30
        if parent < 0:
            continue
        for kind in range(kinds):
            spring = springs[part, kind]
            for x in range(columns):
                dx = x - cells[parent, 0] - anchors[part, kind, 0]
                across[x] = (spring[0, 0] * dx + spring[0, 1]) * dx
            for y in range(rows):
                dy = y - cells[parent, 1] - anchors[part, kind, 1]
                rest = biases[part, types[parent], kind] - (spring[1, 0] * dy + spring[1, 1]) * dy
                line = scores[part, kind, y]
                for x in range(columns):
                    if line[x] - across[x] + rest > best:
                        best = line[x] - across[x] + rest
                        cells[part, 0], cells[part, 1], types[part] = x, y, kind
