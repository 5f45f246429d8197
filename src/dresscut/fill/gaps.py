"""Restoring a garment's outline behind what hides it.

Where the visible outline runs along an occluder it is not the garment's own. Each such stretch is replaced by a curve
that carries on the outline from both its ends, and pieces that an arm or a strap divides are joined first.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from dresscut._image.shapes import closed, components, dilated, disc_depth, distance_to
from dresscut.fill.occluders import Surroundings

# Lengths are shares of the garment's size, which is the root of its visible area.
_BRIDGE = 0.14  # half the width of the widest occluder across which two pieces are joined
_DENT = 0.5  # the radius of the widest curve that counts as a dent
_TANGENT = 0.14  # the length of outline from which its direction is read
_BREAK = 0.03  # a shorter run of open outline does not part two hidden stretches
_SHALLOW = 0.025  # a notch that is less deep is the edge's own roughness
_CORNER = 0.9  # the cosine of the least turn that makes a corner
_PINHOLE = 0.1  # the side of the largest square hole that a gap may enclose
_WEDGE = 0.06  # half the width of the background, between a thing and the garment, that may be more of that thing
_FILLET = 1.65  # a bridge's rim over the part of it that is cloth; at more, it only rounds off a corner
_SLIVER = 0.62  # a shallow gap with less of its rim on cloth lies along the edge, where paint would only add a lump
_WIDEST = 0.26  # the radius of the largest disc in a gap that can be filled believably
_LARGEST = 0.25  # the same for its area, over the visible one


class Gaps(NamedTuple):
    """Bool planes on the grid of the surroundings: the hidden cloth that can be painted in, and what is too large."""

    small: np.ndarray
    large: np.ndarray


def find_gaps(around: Surroundings) -> Gaps:
    """Where the garment goes on behind its occluders."""
    visible, gaps = around.visible, Gaps(*np.zeros((2, *around.visible.shape), bool))
    if not (around.things | around.crossing).any():
        return gaps
    size = math.sqrt(np.count_nonzero(visible))
    slack = 1.5 + size / 130  # a sliver of background often lies between a garment and what hides it
    unknown = _with_slivers(around.things | around.forearms, visible, slack)
    whole = visible | _bridges(visible, unknown, _with_slivers(around.crossing, visible, slack), size)
    if around.things.any():
        unknown |= _with_slivers(around.things, visible, slack + _WEDGE * size) & around.wall
    canvas, near = np.zeros(visible.shape, np.uint8), dilated(unknown & ~whole, 1.5)
    things = dilated(around.things, 2 * slack)
    for ring in cv2.findContours(whole.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        for polygon in _pockets(ring[:, 0], near, things, size):
            cv2.fillConvexPoly(canvas, np.rint(16 * polygon).astype(np.int32), 1, shift=4)
    whole |= (canvas.view(bool) & unknown) | around.shoulders
    whole |= (dents := _dents(whole, _with_slivers(around.forearms, visible, slack), size))
    for part, hole in components(~whole, margin=2, connectivity=4):  # such as a ring, or what shows between fingers
        if np.count_nonzero(hole) < (_PINHOLE * size) ** 2 and not visible[part][dilated(hole, 1.5) & ~hole].all():
            whole[part] |= hole
    hidden = (cv2.GaussianBlur(whole * np.float32(1), (0, 0), 0.5 + size / 150) > 0.5) & ~visible
    for part, gap in components(hidden & dilated(whole & ~visible, slack), margin=2):
        rim, depth = dilated(gap, 1.5) & ~gap, disc_depth(gap)
        contact = np.count_nonzero(rim & visible[part]) / np.count_nonzero(rim)
        if contact > (0 if depth > _SHALLOW * size or dents[part][gap].any() else _SLIVER):
            large = depth > _WIDEST * size or np.count_nonzero(gap) > _LARGEST * size**2
            gaps[int(large)][part] |= gap
    return gaps


def _with_slivers(occluders: np.ndarray, visible: np.ndarray, slack: float) -> np.ndarray:
    return (occluders | (closed(occluders | visible, slack) & dilated(occluders, 2 * slack))) & ~visible


def _bridges(visible: np.ndarray, unknown: np.ndarray, crossing: np.ndarray, size: float) -> np.ndarray:
    """The parts of occluders that have cloth on both sides, and hardly anything else beside them."""
    bridges, outside = np.zeros_like(visible), ~(visible | unknown)
    for part, bridge in components(closed(visible, _BRIDGE * size) & (unknown | crossing), margin=2):
        rim = dilated(bridge, 1.5) & ~bridge
        cloth, other = (np.count_nonzero(rim & plane[part]) for plane in (visible, outside))
        if other < 0.3 * cloth and np.count_nonzero(rim) < _FILLET * cloth:
            bridges[part] |= bridge
    return bridges


def _dents(whole: np.ndarray, hands: np.ndarray, size: float) -> np.ndarray:
    """What a hand that hangs along the garment takes from its side. A waist is a wider curve, and stays."""
    if not hands.any():
        return hands
    closing, dents = closed(whole, _DENT * size, exact=True) & ~whole, np.zeros_like(whole)
    depth = distance_to(whole) / size
    for part, dent in components(closing & (depth > 1.5 / size)):
        # The corner under a sleeve is deeper, or longer.
        if _SHALLOW / 3 < depth[part][dent].max() < 2 * _SHALLOW and max(dent.shape) < _DENT * size:
            dents[part] |= dent & (hands[part][dent].mean() > 0.6)
    return closing & dilated(dents, 4)


def _pockets(ring: np.ndarray, hidden: np.ndarray, things: np.ndarray, size: float) -> Iterator[np.ndarray]:
    """For each hidden stretch of a ring of points (x, y), a convex polygon over the cloth that it lacks."""
    flags = hidden[ring[:, 1], ring[:, 0]]
    gap = round(_BREAK * size)
    row = np.tile(flags, 3).view(np.uint8)[None]
    flags = cv2.morphologyEx(row, cv2.MORPH_CLOSE, np.ones((1, 2 * (gap // 2) + 1), np.uint8))[
        0, len(ring) : -len(ring)
    ]
    if flags.all():
        yield cv2.convexHull(ring)[:, 0]
        return
    ring, flags = (np.roll(values, -int(flags.argmin()), axis=0) for values in (ring, flags))
    reach = round(_TANGENT * size) + 3
    for start, end in np.flatnonzero(np.diff(flags, prepend=0, append=0)).reshape(-1, 2):
        stretch, ends = ring[start:end], np.array([start, end - 1])
        chord, onwards = math.dist(*ring[ends]), _directions(ring, ends, (2 - reach, reach - 2), 2)
        notch = _offset(stretch) > max(_SHALLOW * size, 0.15 * chord)
        if things[stretch[:, 1], stretch[:, 0]].mean() > 0.5:
            curve = _cubic(ring[ends], ring[ends] + chord / 3 * onwards) if notch else stretch
            yield cv2.convexHull(np.vstack([stretch, curve]).astype(np.float32))[:, 0]
        elif notch:  # a cuff is as straight as the wrist is wide, and gets nothing
            # Where an arm merely hangs beside the garment, the outline runs into the stretch without a corner.
            turns = np.einsum("ij,ij->i", onwards, -_directions(ring, ends, (reach, -reach), 0))
            if turns.max() < _CORNER:
                yield cv2.convexHull(stretch)[:, 0]


def _offset(stretch: np.ndarray) -> float:
    """How far a stretch strays from its chord."""
    (x, y), along = (stretch - stretch[0]).T, stretch[-1] - stretch[0]
    return np.abs(x * along[1] - y * along[0]).max() / (np.hypot(*along) + 1)


def _directions(ring: np.ndarray, ends: np.ndarray, steps: tuple[int, int], skip: int) -> np.ndarray:
    """Unit vectors towards two points of a ring, from so many steps along it. The nearest `skip` steps do not count."""
    near = ends + skip * np.sign(steps)
    towards = ring.take(near, axis=0, mode="wrap") - ring.take(near + steps, axis=0, mode="wrap")
    return towards / (np.linalg.norm(towards, axis=1, keepdims=True) + 1e-6)


def _cubic(ends: np.ndarray, handles: np.ndarray) -> np.ndarray:
    """Points along a Bezier curve."""
    t = np.linspace(0, 1, 24)[:, None]
    return (1 - t) ** 3 * ends[0] + 3 * t * (1 - t) * ((1 - t) * handles[0] + t * handles[1]) + t**3 * ends[1]
