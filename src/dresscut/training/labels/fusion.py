"""One label map from a network's answer, SAM's outlines and what is known about the photo."""

from collections.abc import Callable, Mapping, Sequence

import cv2
import numpy as np
from scipy.special import softmax

from dresscut._util.boxes import Box, box_slices, grown, mask_box
from dresscut.dataset import IGNORE
from dresscut.names import CLASSES, CLOTHES, GARMENTS
from dresscut.network.instances import main_pieces
from dresscut.training.labels.clues import Clues
from dresscut.training.labels.store import FOREGROUND, ID, SOME_CLOTHES, UPPER

Outline = Callable[[Sequence[tuple[Box, np.ndarray]]], list[np.ndarray]]
"""SAM's offers for some prompts."""

FLOOR = 0.01  # added to the network's probabilities, so that SAM can outvote it
RIM_SAY = 6  # what SAM's outline of a person counts beside the network's logits, where the two nearly agree
SURE = 0.68  # the fused probability that a label needs
# The classes that a pixel most likely has, when a teacher gives it one that the photo does not show.
_KIN = {
    "top": ("dress", "jumpsuit"),
    "skirt": ("dress", "jumpsuit"),
    "pants": ("jumpsuit",),
    "dress": ("jumpsuit",),
    "jumpsuit": ("dress",),
}
_OUTLINED = (*CLOTHES, "bag", "hat", "scarf", "belt")
_CLOTHES = [ID[name] for name in CLOTHES]


def constrained(probabilities: np.ndarray, clues: Clues, boxes: Mapping[str, Box]) -> np.ndarray:
    """A teacher's planes with no class where it cannot be. Cloth stays cloth, under a name that is possible there."""
    allowed = np.ones_like(probabilities)
    for name in GARMENTS:
        if name not in clues.possible or name in boxes:
            allowed[ID[name]] = 0
        if name in boxes:
            allowed[ID[name]][box_slices(grown(boxes[name], 3, allowed.shape[1:]))] = 1
    kept, lost = probabilities * allowed, probabilities * (1 - allowed)
    for name, heirs in _KIN.items():
        for heir in heirs:
            kept[ID[heir]] += lost[ID[name]] * allowed[ID[heir]]
    cloth = probabilities[_CLOTHES].sum(axis=0) + lost[ID["legwear"]] * allowed[ID["pants"]]
    kept[_CLOTHES] *= cloth / (kept[_CLOTHES].sum(axis=0) + 1e-12)
    return kept / (kept.sum(axis=0) + 1e-12)


def fused(probabilities: np.ndarray, boxes: Mapping[str, Box], outline: Outline) -> np.ndarray:
    """The network's probabilities, drawn towards those of SAM's outlines that resemble them."""
    logits = np.where(probabilities > 0, np.log(probabilities + np.float32(FLOOR)), np.float32(-30))
    if not (winners := logits.argmax(axis=0)).any():
        return probabilities
    regions = {name: winners == ID[name] for name in CLASSES[1:]}
    large = {name: main_pieces(mask) for name, mask in regions.items() if mask.sum() > 0.03 * (winners > 0).sum()}
    targets = {name: mask for name, mask in large.items() if name in _OUTLINED}
    prompts = [(boxes.get(name) or _box(mask), inmost(mask)) for name, mask in targets.items()]
    targets["background"] = main_pieces(winners > 0)
    prompts.append((_box(targets["background"]), np.vstack([inmost(m) for m in [*large.values(), winners > 0]])))
    missed = [name for name in boxes if name in _OUTLINED and regions[name].sum() < 0.1 * _area(boxes[name])]
    answered = outline([*prompts, *((boxes[name], np.empty((0, 2))) for name in missed)])
    for name, offers in zip(missed, answered[len(prompts) :], strict=True):
        inside = np.zeros_like(winners, bool)
        inside[box_slices(boxes[name])] = True
        best, overlap = closest(offers, inside)
        if overlap > 0.2 and (best > 0).sum() < 1.15 * (inside & (best > 0)).sum():
            logits[ID[name]] += 6 * np.tanh(best.clip(0))
    for (name, mask), offers in zip(targets.items(), answered, strict=False):
        best, overlap = closest(offers, mask)
        if overlap > (0.45 if name in boxes else 0.65):
            logits[ID[name]] += (-2.5 if name == "background" else 3 if name in boxes else 2) * np.tanh(best / 3)
        if name == "background" and overlap > 0.88:
            logits[0] -= RIM_SAY * np.tanh(best / 2) * _rim(mask, best > 0)
    return softmax(logits, axis=0)


def doubts(probabilities: np.ndarray, clues: Clues) -> np.ndarray:
    """Uint8: 0 where the likeliest class stands, and elsewhere the id that says what little is known.

    Doubt along an edge is not counted: the contour settles that.
    """
    unsure = thick(probabilities.max(axis=0) < SURE)
    clothes, winners = probabilities[_CLOTHES].sum(axis=0), probabilities.argmax(axis=0)
    ids = np.where(clothes > 0.8, SOME_CLOTHES, np.where(probabilities[0] < 0.15, FOREGROUND, IGNORE)) * unsure
    areas = np.bincount(winners.ravel(), minlength=len(CLASSES))
    named = clues.present & {"top", "outerwear"}
    if not clues.present or (len(named) == 2 and areas[ID["outerwear"]] < 0.5 * areas[ID["top"]]):
        ids[np.isin(winners, (ID["top"], ID["outerwear"])) & np.isin(ids, (0, SOME_CLOTHES))] = UPPER
    ids[np.isin(winners, [ID[name] for name in ("bag", "scarf") if name not in clues.present])] = FOREGROUND
    if any(areas[ID[name]] < 0.04 * areas[_CLOTHES].sum() for name in clues.present & {"dress", "jumpsuit", "skirt"}):
        ids[np.isin(winners, _CLOTHES)] = SOME_CLOTHES  # the garment is there, so some other name is wrong
    elif clues.unclear:
        ids[np.isin(winners, [ID[name] for name in ("top", "dress", "jumpsuit", "skirt")])] = SOME_CLOTHES
    return ids.astype(np.uint8)


def closest(offers: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, float]:
    """Of several planes of logits, the one most like a mask, and its IoU with it."""
    overlaps = ((offers > 0) & mask).sum(axis=(1, 2)) / ((offers > 0) | mask).sum(axis=(1, 2)).clip(1)
    return offers[overlaps.argmax()], float(overlaps.max())


def firmness(logits: np.ndarray) -> float:
    """From 0 to 1: how little an outline depends on where its logits are cut."""
    return float((logits > 1).sum() / max((logits > -1).sum(), 1))


def thick(mask: np.ndarray) -> np.ndarray:
    """A mask without what is thinner than five pixels."""
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)).view(bool)


def inmost(mask: np.ndarray) -> np.ndarray:
    """The point (x, y) deepest inside a mask, as an array of one row."""
    depth = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    return np.array([np.unravel_index(depth.argmax(), depth.shape)[::-1]], float)


def _rim(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The pixels near both outlines. A network leaves scraps there; further apart, SAM has lost or gained a thing."""
    near = [cv2.morphologyEx(m.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((13, 13), np.uint8)) for m in (one, other)]
    return np.minimum(*near)


def _area(box: Box) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])


def _box(mask: np.ndarray) -> Box:
    return mask_box(mask) or (0, 0, mask.shape[1], mask.shape[0])
