"""Masks of what a virtual try-on model may repaint."""

import cv2
import numpy as np

from dresscut._util.boxes import box_slices, grown
from dresscut.formats.body import body_parts, part_mask
from dresscut.formats.reduced import sampled_result
from dresscut.names import check_name
from dresscut.network.skeleton import torso_length
from dresscut.result import Person, Segmentation

_UPPER, _LOWER = {"top", "outerwear", "dress", "jumpsuit"}, {"skirt", "pants", "legwear", "belt", "dress", "jumpsuit"}
CLOTHES = {"upper": _UPPER, "lower": _LOWER, "overall": _UPPER | _LOWER}
_SKIN = {"upper": {"arm", "neck", "torso"}, "lower": {"leg"}, "overall": {"arm", "neck", "torso", "leg"}}
_KEPT = {"hair", "bag", "hat", "glasses", "scarf"}
_SPARED = {"face", "glasses", "hand", "foot", "shoe"}
_ROOM = 0.1  # for a looser garment, in torso lengths
_GRID = 2048  # cells along the photo's longer side, twice what try-on models take


def repaint_mask(result: Segmentation, region: str = "upper", person: int = 0) -> np.ndarray:
    """Bool, height x width: one person's "upper", "lower" or "overall" clothes, with room for others of another cut.

    A dress or a jumpsuit is in all three. The face, hands and feet, and other people, are in none.
    """
    check_name(region, list(CLOTHES), "region")
    result.mask([], person)  # says so if there is no such person
    small, ids = sampled_result(result, _GRID), {*result.people[person].ids}
    if (index := next((n for n, one in enumerate(small.people) if ids.issuperset(one.ids)), None)) is None:
        return result.mask([])
    mask = repaint_parts(body_parts(small, index), small.people[index], region)
    if small is not result:
        mask = cv2.resize(mask * np.uint8(255), (result.width, result.height))
        mask = cv2.threshold(mask, 127, 1, cv2.THRESH_BINARY, mask)[1].view(bool)
    for other in (*result.people[:person], *result.people[person + 1 :]):
        mask[box_slices(other.box)] &= ~other.crop
    return mask


def repaint_parts(parts: np.ndarray, wearer: Person, region: str) -> np.ndarray:
    """`repaint_mask` from the `body_parts` of a wearer who is alone."""
    whole = np.zeros_like(parts)
    room, seam = min(2000, max(1, round(2 * _ROOM * torso_length(wearer.joints)))), max(whole.shape) // 250 | 1
    window = box_slices(grown(wearer.box, room // 2 + seam + 1, whole.shape))
    parts, mask = parts[window], whole[window]
    target = part_mask(parts, CLOTHES[region])
    if region == "upper" and part_mask(parts, {"dress", "jumpsuit"}).any():
        target |= part_mask(parts, {"belt"})
    # The hull hides the old garment's outline, which the model would otherwise follow.
    covered = (target | part_mask(parts, _SKIN[region])).view(np.uint8)
    outlines, _ = cv2.findContours(covered, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if outlines:
        hull = cv2.convexHull(np.concatenate(outlines))
        cv2.fillConvexPoly(mask, hull, 1)
        cv2.polylines(mask, [hull], True, 1, room)
    others = (CLOTHES["overall"] - CLOTHES[region]) | ({"arm"} - _SKIN[region])
    mask &= ~part_mask(parts, _KEPT | others)
    mask |= cv2.dilate(target.view(np.uint8), np.ones((seam, seam), np.uint8)) > 0
    mask &= ~part_mask(parts, _SPARED)
    return whole.view(bool)
