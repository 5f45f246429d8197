"""The paper's baseline: OpenCV's GrabCut, started from the parts' envelope."""

import cv2
import numpy as np

from dresscut.paper.boxes import Layout

_ITERATIONS = 2  # more changed nothing on training photos
_GAUSSIANS = 5  # in each side's colour model, which needs as many pixels


def grab_cut(layout: Layout) -> np.ndarray:
    """Bool, the working picture's size, from the best start that we found.

    The head and all outside the envelope are background. Inside it, the trunk is probably the garment and the rest
    probably not.
    """
    return grab_cut_from(layout.rgb, layout.trunk & ~layout.head, layout.envelope & ~layout.head)


def grab_cut_from(rgb: np.ndarray, start: np.ndarray, region: np.ndarray) -> np.ndarray:
    """GrabCut's foreground, begun as the bool mask `start` and kept within `region`."""
    if not _GAUSSIANS <= np.count_nonzero(start) <= start.size - _GAUSSIANS:
        return start
    labels = np.select([start, region], [cv2.GC_PR_FGD, cv2.GC_PR_BGD], cv2.GC_BGD).astype(np.uint8)
    cv2.setRNGSeed(0)  # its k-means is random; the generator is this thread's own
    cv2.grabCut(rgb, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), _ITERATIONS, cv2.GC_INIT_WITH_MASK)
    return labels == cv2.GC_PR_FGD
