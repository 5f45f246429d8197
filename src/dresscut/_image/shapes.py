"""Morphology with discs of any radius, and connected components, on bool masks."""

from collections.abc import Iterator

import cv2
import numpy as np

from dresscut._util.boxes import box_slices, grown

Window = tuple[slice, slice]


def sampled(plane: np.ndarray, side: int) -> np.ndarray:
    """Ids or colours at the centres of a grid with at most `side` cells each way. No value is mixed with another."""
    if (scale := side / max(plane.shape[:2])) >= 1:
        return plane
    size = max(1, round(plane.shape[1] * scale)), max(1, round(len(plane) * scale))
    return cv2.resize(plane, size, interpolation=cv2.INTER_NEAREST_EXACT)


def distance_to(mask: np.ndarray, exact: bool = False) -> np.ndarray:
    """Float32: each pixel's distance from the nearest one of a mask, to within 2% unless it is `exact`."""
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE if exact else 5)


def dilated(mask: np.ndarray, radius: float, exact: bool = False) -> np.ndarray:
    """A mask with all that lies within `radius` of it."""
    if radius > 6:
        return distance_to(mask, exact) <= radius
    steps = np.arange(-int(radius), int(radius) + 1)
    return cv2.dilate(mask.view(np.uint8), (np.hypot(steps, steps[:, None]) <= radius).view(np.uint8)).view(bool)


def opened(mask: np.ndarray, radius: float) -> np.ndarray:
    """The part of a mask that a disc of this radius reaches from inside."""
    return dilated(~dilated(~mask, radius), radius)


def closed(mask: np.ndarray, radius: float, exact: bool = False) -> np.ndarray:
    """A mask with all that a disc of this radius cannot reach from outside. Past the array's edge there is nothing."""
    pad = int(radius) + 2
    return ~dilated(~dilated(np.pad(mask, pad), radius, exact), radius, exact)[pad:-pad, pad:-pad]


def disc_depth(mask: np.ndarray) -> float:
    """The radius of the largest disc inside a mask."""
    return float(distance_to(~np.pad(mask, 1)).max())


def convex_hull(mask: np.ndarray) -> np.ndarray:
    """That of a mask which is not empty."""
    rings = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), cv2.convexHull(np.vstack(rings)), 1).view(bool)


def components(mask: np.ndarray, margin: int = 0, connectivity: int = 8) -> Iterator[tuple[Window, np.ndarray]]:
    """Each connected piece, the largest first: its box with a margin, and its own mask there."""
    _, ids, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=connectivity)
    for index in 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable"):
        x, y, width, height, _ = stats[index].tolist()
        part = box_slices(grown((x, y, x + width, y + height), margin, mask.shape))
        yield part, ids[part] == index
