"""A listing's tidying as part of a result, so that mending starts from the picture that was published."""

from collections.abc import Sequence

import cv2
import numpy as np

from dresscut.correction.patches import revised
from dresscut.formats.selection import Piece
from dresscut.result import Segmentation

_GRID = 500  # cells along the photo's longer side, on which added pixels find their region


def tidied(result: Segmentation, plain: Sequence[Piece], tidy: Sequence[Piece]) -> Segmentation:
    """A result whose pieces need no tidying, given the same pieces without and with it.

    What tidying drops becomes background, and what it adds joins the nearest of the piece's regions.
    """
    region_map = result.region_map.copy()
    for plain_piece, tidy_piece in zip(plain, tidy, strict=True):
        before, after = plain_piece.mask(result), tidy_piece.mask(result)
        region_map[before & ~after] = 0
        rows, columns = np.nonzero(after & ~before)
        step = 1 + max(region_map.shape) // _GRID
        if len(rows) and (seeds := before[::step, ::step]).any():
            outside = (~seeds).view(np.uint8)
            nearest = cv2.distanceTransformWithLabels(outside, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)[1]
            ids = np.zeros(nearest.max() + 1, region_map.dtype)
            ids[nearest[seeds]] = result.region_map[::step, ::step][seeds]
            region_map[rows, columns] = ids[nearest[rows // step, columns // step]]
    return revised(result, region_map)
