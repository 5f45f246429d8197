"""Where a cut-out lies on its picture, and how large."""

from typing import NamedTuple

import numpy as np

from dresscut._util.boxes import Box

Cuts = tuple[tuple[int, int], tuple[int, int]]
"""The pixels along which the photo's frame cuts a cut-out: left and right, then top and bottom."""
UNCUT: Cuts = ((0, 0), (0, 0))

_SHORTEST_CUT = 0.015  # of the cut-out's longer side
_MOST_LOST = 0.45  # the share of a cut-out that may leave the canvas at a cut, so that two other cuts reach its edges
_NOTICED = 0.1  # such a share that calls for review
_LEAST_REACH = 0.4  # the share of the canvas that a cut-out must cross to hang from the edge at its one cut
_SMALLEST_CANVAS = 500  # pixels of the shorter side; Google Merchant Center refuses less
_MOST_SLACK = 1.5  # how much too large a canvas may be for a cut-out that lies against its edge, to stay that size


class Layout(NamedTuple):
    """The picture's `size`, and the size and top left corner of the cut-out on it. All are x, y.

    short: the cut-out could not be enlarged enough. awkward: a cut floats, or much had to go so that none does.
    """

    size: tuple[int, int]
    fitted: tuple[int, int]
    corner: tuple[int, int]
    short: bool = False
    awkward: bool = False


def frame_cuts(solid: np.ndarray, box: Box) -> Cuts:
    """Where the frame cuts the cut-out of a bool mask, whose box is given. Merely touching it is no cut."""
    side = max(box[2] - box[0], box[3] - box[1])

    def length(lines: np.ndarray) -> int:
        # An outline that only touches the frame widens quickly away from it.
        outer, inner = (np.count_nonzero(lines[min(depth, len(lines) - 1)]) for depth in (0, 1 + side // 100))
        return int(outer) if outer >= max(_SHORTEST_CUT * side, 0.6 * inner) else 0

    return (length(solid.T), length(solid.T[::-1])), (length(solid), length(solid[::-1]))


def bordered(extent: tuple[int, int], margin: float, cuts: Cuts) -> Layout:
    """A cut-out at its own size, with a margin (a share of the picture's longer side) wherever it is not cut."""
    border = round(max(extent) * margin / (1 - 2 * margin))
    (left, right), (top, bottom) = ([0 if cut else border for cut in pair] for pair in cuts)
    return Layout((left + extent[0] + right, top + extent[1] + bottom), extent, (left, top))


def on_canvas(
    extent: tuple[int, int], canvas: tuple[int, int], margin: float, cuts: Cuts, enlarge: float, shrinks: bool = False
) -> Layout:
    """A cut-out as large as the margin and `enlarge` allow: centred, but with its cuts on the canvas's edges.

    shrinks: where the cut-out falls short of the canvas, take a smaller one of the same shape.
    """
    room = [side * (1 - margin * pair.count(0)) for side, pair in zip(canvas, cuts, strict=True)]
    fits = [space / length for space, length in zip(room, extent, strict=True)]
    wanted, spans, awkward = min(fits), False, False
    if spanning := [fit for fit, pair in zip(fits, cuts, strict=True) if all(pair)]:
        lost = 1 - wanted / max(spanning)
        spans = lost == 0 or (any(cuts[fits.index(wanted)]) and lost <= _MOST_LOST)
        wanted, awkward = max(spanning) if spans else wanted, not spans or lost > _NOTICED
    scale = min(wanted, enlarge)
    snug, least = scale / wanted, min(1, _SMALLEST_CANVAS / min(canvas))
    hugs = spans or (cuts != UNCUT and least > _MOST_SLACK * snug)
    size = _scaled(canvas, snug if hugs else max(snug, least)) if spans or shrinks else canvas
    fitted, corner = _scaled(extent, scale), []
    for side, length, pair in zip(size, fitted, cuts, strict=True):
        sliver = any(pair) and length < _LEAST_REACH * side
        corner.append(_start(side, length, (0, 0) if sliver else pair, margin))
        awkward |= sliver
    return Layout(size, fitted, (corner[0], corner[1]), wanted > enlarge, awkward)


def _start(side: int, length: int, cuts: tuple[int, int], margin: float) -> int:
    """Where a cut-out starts along one axis. What is too long leaves the canvas at a cut."""
    free, (before, after) = side - length, cuts
    if not any(cuts) or (all(cuts) and free <= 0):
        return free // 2
    border = 0 if all(cuts) else round(side * margin)
    return min(0, free - border) if before > after else max(free, border)


def _scaled(size: tuple[int, int], scale: float) -> tuple[int, int]:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
