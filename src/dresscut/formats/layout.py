"""Where a cut-out lies on its picture, and how large."""

from typing import NamedTuple

import numpy as np

from dresscut._util.boxes import Box

Cuts = tuple[tuple[int, int], tuple[int, int]]
"""The pixels along which the photo's frame cuts a subject: left and right, then top and bottom."""
UNCUT: Cuts = ((0, 0), (0, 0))

_SHORTEST_CUT = 0.015  # of the subject's longer side
_MOST_LOST = 0.45  # the share of a subject that may leave the canvas at a cut, so that two other cuts reach its edges
_NOTICED = 0.1  # such a share that calls for review


class Layout(NamedTuple):
    """The picture's `size`, and the size and top left corner of the subject on it. All are x, y.

    short: the subject could not be enlarged enough. awkward: a cut floats, or much had to go so that none does.
    """

    size: tuple[int, int]
    fitted: tuple[int, int]
    corner: tuple[int, int]
    short: bool = False
    awkward: bool = False


def frame_cuts(solid: np.ndarray, box: Box) -> Cuts:
    """Where the frame cuts the subject of a bool mask, whose box is given. Merely touching it is no cut."""
    side = max(box[2] - box[0], box[3] - box[1])

    def length(lines: np.ndarray) -> int:
        # An outline that only touches the frame widens quickly away from it.
        outer, inner = (np.count_nonzero(lines[min(depth, len(lines) - 1)]) for depth in (0, 1 + side // 100))
        return int(outer) if outer >= max(_SHORTEST_CUT * side, 0.6 * inner) else 0

    return (length(solid.T), length(solid.T[::-1])), (length(solid), length(solid[::-1]))


def bordered(extent: tuple[int, int], margin: float, cuts: Cuts) -> Layout:
    """A subject at its own size, with a margin (a share of the picture's longer side) wherever it is not cut."""
    border = round(max(extent) * margin / (1 - 2 * margin))
    (left, right), (top, bottom) = ([0 if cut else border for cut in pair] for pair in cuts)
    return Layout((left + extent[0] + right, top + extent[1] + bottom), extent, (left, top))


def on_canvas(extent: tuple[int, int], canvas: tuple[int, int], margin: float, cuts: Cuts, enlarge: float) -> Layout:
    """A subject as large as the margin and `enlarge` allow: centred, but with its cuts on the canvas's edges.

    The canvas shrinks only where two opposite cuts could not reach it otherwise.
    """
    room = [side * (1 - margin * pair.count(0)) for side, pair in zip(canvas, cuts, strict=True)]
    fits = [space / length for space, length in zip(room, extent, strict=True)]
    wanted, spans, awkward = min(fits), False, False
    if spanning := [fit for fit, pair in zip(fits, cuts, strict=True) if all(pair)]:
        lost = 1 - wanted / max(spanning)
        spans = lost == 0 or (any(cuts[fits.index(wanted)]) and lost <= _MOST_LOST)
        wanted, awkward = max(spanning) if spans else wanted, not spans or lost > _NOTICED
    scale = min(wanted, enlarge)
    size = _scaled(canvas, scale / wanted) if spans else canvas
    fitted = _scaled(extent, scale)
    x, y = (_start(*along, margin) for along in zip(size, fitted, cuts, strict=True))
    return Layout(size, fitted, (x, y), wanted > enlarge, awkward)


def _start(side: int, length: int, cuts: tuple[int, int], margin: float) -> int:
    """Where a subject starts along one axis. What is too long leaves the canvas at a cut."""
    free, (before, after) = side - length, cuts
    if not any(cuts) or (all(cuts) and free <= 0):
        return free // 2
    border = 0 if all(cuts) else round(side * margin)
    return min(0, free - border) if before > after else max(free, border)


def _scaled(size: tuple[int, int], scale: float) -> tuple[int, int]:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
