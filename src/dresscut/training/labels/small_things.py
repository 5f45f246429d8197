"""Marking the small things that a photo is known to show and that a network overlooks."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from dresscut._image.shapes import convex_hull
from dresscut._util.boxes import Box, box_iou, box_slices, grown, mask_box, moved
from dresscut.training.labels.fusion import firmness
from dresscut.training.labels.store import ID

Offers = Callable[[np.ndarray, Sequence[tuple[Box, np.ndarray]], tuple[int, ...]], list[np.ndarray]]
"""`Outliner.offers`."""

SMALL = ("legwear", "shoes", "bag", "scarf", "belt", "hat", "glasses", "accessory")  # later ones lie in front
MOST_LIFT = 4.0  # added to a tagged class's logit; where that is not enough, the network has no idea


def lifted(probabilities: np.ndarray, present: Collection[str]) -> np.ndarray:
    """Planes in which each small class that is present is raised until the network is sure of it somewhere."""
    probabilities = probabilities.copy()
    for name in {*SMALL} & {*present}:
        plane = probabilities[ID[name]]
        peak = np.clip(np.quantile(plane, 0.999), 1e-6, 1 - 1e-6)
        plane *= np.exp(np.clip(3 - np.log(peak / (1 - peak)), 0, MOST_LIFT))
    return probabilities / probabilities.sum(axis=0)


def mark_boxes(labels: np.ndarray, rgb: np.ndarray, boxes: Sequence[tuple[str, Box]], offers: Offers) -> None:
    """Where a small thing does not span its true box, give it SAM's outline, from a close view of that box."""
    for name, true in sorted((one for one in boxes if one[0] in SMALL), key=lambda one: SMALL.index(one[0])):
        frame = grown(true, max(true[2] - true[0], true[3] - true[1], 24) // 2, labels.shape)
        window, box = labels[box_slices(frame)], moved(true, -frame[0], -frame[1])
        inside = np.zeros(window.shape, bool)
        inside[box_slices(grown(box, 2, window.shape))] = True
        if inside.any() and not _spans((window == ID[name]) & inside, box):
            offered = offers(rgb[box_slices(frame)], [(box, np.empty((0, 2)))], window.shape)[0]
            if good := [logits for logits in offered if _is_plausible(name, logits > 0, box, inside)]:
                mask = (max(good, key=firmness) > 0) & inside
                window[convex_hull(mask) if name == "glasses" else mask] = ID[name]  # with their clear lenses


def _spans(mask: np.ndarray, box: Box) -> bool:
    return box_iou(mask_box(mask) or (0, 0, 0, 0), box) >= 0.6


def _is_plausible(name: str, mask: np.ndarray, box: Box, inside: np.ndarray) -> bool:
    """A belt's box is tall when its ends hang down, and what fills such a box is the skirt."""
    skirt = name == "belt" and box[3] - box[1] > 0.6 * (box[2] - box[0]) and mask.sum() > 0.35 * inside.sum()
    return not skirt and (mask & inside).sum() > 0.85 * mask.sum() and _spans(mask & inside, box)
