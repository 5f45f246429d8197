"""What may lie in front of a garment."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from dresscut._image.feature_map import FeatureMap, closest_map
from dresscut._image.resample import regrid
from dresscut._image.shapes import components, convex_hull, dilated, distance_to, opened, sampled
from dresscut._util.boxes import Box, box_slices, grown, mask_box
from dresscut.names import BODY_PARTS, CLOTHES, JOINTS, SIDES

THINGS = ("hair", "bag", "hat", "glasses", "scarf", "accessory")

_ARMS = np.array([part.endswith(("arm", "hand")) for part in BODY_PARTS])
_SHOULDERS, _HIPS = ([JOINTS.index(f"{side}_{name}") for side in SIDES] for name in ("shoulder", "hip"))
_RIM = 0.035  # of the root of a garment's area: half the width of a bag's rim
_BY_JOINTS = 5  # added to an arm's logit where the joints put a forearm: a hand on the belly looks like a bare waist
_HAND = 0.8  # how far the fingers may reach past the wrist, in forearms


class Scene(NamedTuple):
    """A region map with the built-in class of each id, 0 included, its wearers' joints, and what the network saw."""

    region_map: np.ndarray
    kinds: Sequence[str | None]
    joints: Sequence[np.ndarray]
    feature_maps: Sequence[FeatureMap]


class Surroundings(NamedTuple):
    """Bool planes on a grid that spans `box` of the photo.

    things: hair, bags and the like. forearms: with the hands.
    crossing: belts and whole arms. These lie beside a garment as often as before it, and an armhole is no gap, so
        they hide cloth only where there is some on both sides.
    rims: thin parts of the mask along a bag, which are that bag's. They count as things. wall: the background.
    shoulders: the hair behind which the network sees this garment. It knows their shape better than the outline does;
        behind a bag or an arm it does not.
    """

    box: Box
    visible: np.ndarray
    things: np.ndarray
    forearms: np.ndarray
    crossing: np.ndarray
    rims: np.ndarray
    wall: np.ndarray
    shoulders: np.ndarray


def surroundings(scene: Scene, mask: np.ndarray, cells: int) -> Surroundings | None:
    """What lies around a mask, with at most `cells` along its longer side; None if it shows on no cell."""
    if (tight := mask_box(mask)) is None:
        return None
    side = max(tight[2] - tight[0], tight[3] - tight[1])
    x0, y0, x1, y1 = box = grown(tight, side // 8 + 4, mask.shape)
    longest = max(x1 - x0, y1 - y0)
    scale = min(1, cells / side)
    ids, own = (
        sampled(plane[box_slices(box)], round(scale * longest)) for plane in (scene.region_map, mask.view("u1"))
    )
    if not (visible := own.view(bool)).any():
        return None
    # What the mask leaves out of its own regions is a fringe of their neighbours.
    counts = np.bincount(ids[visible], minlength=len(scene.kinds)), np.bincount(ids.ravel(), minlength=len(scene.kinds))
    ours = (2 * counts[0] > counts[1]).take(ids)
    if (ours & ~visible).any() and not ours.all():
        nearest = cv2.distanceTransformWithLabels(ours.view("u1"), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)[1]
        ids = ids[~ours][nearest.astype(int) - 1]

    def beside(*names: str) -> np.ndarray:
        return np.array([kind in names for kind in scene.kinds]).take(ids) & ~visible

    rims, wall, skin = _rims(visible, beside("bag")), beside("background"), beside("skin")
    upper, lower = _arm_zones(people := [(joints - (x0, y0)) * scale for joints in scene.joints], visible.shape)
    things, arms, shoulders = beside(*THINGS) | rims, skin & (upper | lower), np.zeros_like(visible)
    seen = closest_map(scene.feature_maps, tight) if scene.feature_maps else None
    if seen and seen.parts is not None and seen.cloth is not None:
        lead = seen.parts[_ARMS].max(axis=0) - seen.parts[~_ARMS].max(axis=0)
        arms = skin & (regrid(lead, seen.box, box, visible.shape) + _BY_JOINTS * lower > 0)
        cloth, hair = regrid(seen.cloth, seen.box, box, visible.shape, -10), beside("hair")
        things |= _unnamed(wall, cloth, side * scale)
        if hair.any():
            cloth = cv2.GaussianBlur(cloth, (0, 0), side * scale / 80)
            shoulders = hair & (cloth > 0) & (distance_to(visible) < distance_to(beside(*CLOTHES)))
            shoulders &= _with_mirror_image(visible, people)
    forearms, crossing = arms & (lower | ~upper), arms | beside("belt")
    return Surroundings(box, visible & ~rims, things, forearms, crossing, rims, wall, shoulders)


def _rims(visible: np.ndarray, bags: np.ndarray) -> np.ndarray:
    if not bags.any():
        return bags
    reach = _RIM * math.sqrt(np.count_nonzero(visible))
    body = dilated(opened(visible, reach), 1.5)
    rims = visible & ~body & dilated(bags, 3 * reach) & body.any()
    for part, rim in components(rims, margin=2):  # a corner or a narrow sleeve is thin too, but only ends at the bag
        border = dilated(rim, 1.5) & ~rim
        along = np.count_nonzero(bags[part] & border) > 0.2 * np.count_nonzero(border)
        rims[part] &= ~rim | (along and np.count_nonzero(rim) > reach**2 / 2)
    return rims


def _arm_zones(people: Sequence[np.ndarray], shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Where the joints put the upper arms, and the forearms with the hands."""
    upper, lower = np.zeros((2, *shape), np.uint8)
    for joints in people:
        at = dict(zip(JOINTS, np.clip(np.nan_to_num(joints), -1e4, 1e4), strict=True))
        for side in SIDES:
            shoulder, elbow, wrist = (at[f"{side}_{name}"] for name in ("shoulder", "elbow", "wrist"))
            width = max(1, round(0.6 * max(np.linalg.norm(elbow - shoulder), np.linalg.norm(wrist - elbow))))
            tip = wrist + _HAND * (wrist - elbow) / 2
            for zone, ends, share in (
                (upper, (shoulder, elbow), 1),
                (lower, (elbow, wrist), 1),
                (lower, (wrist, tip), 1.5),
            ):
                cv2.polylines(zone, [np.rint(ends).astype(np.int32)], False, 1, round(share * width))
        for zone in (upper, lower):  # a neckline is no gap, even with a hand beside it
            width = max(1, round(1.2 * np.linalg.norm(at["head_top"] - at["neck"])))
            cv2.polylines(zone, [np.rint([at["neck"], at["head_top"]]).astype(np.int32)], False, 0, width)
    return upper.view(bool), lower.view(bool)


def _with_mirror_image(visible: np.ndarray, people: Sequence[np.ndarray]) -> np.ndarray:
    """Where a hidden shoulder can be. The network's cloth rises too far into the hair; the other shoulder does not."""
    room = convex_hull(visible)
    for joints in people:
        torso = np.vstack([joints[_SHOULDERS], joints[_HIPS].mean(axis=0)]).astype(np.float32)
        x, y = np.nan_to_num(torso.mean(axis=0), nan=-1)
        if 0 <= x < room.shape[1] and 0 <= y < len(room) and room[int(y), int(x)]:
            mirror = cv2.getAffineTransform(torso, torso[[1, 0, 2]])
            return room | cv2.warpAffine(visible.view(np.uint8), mirror, room.shape[::-1], flags=0).view(bool)
    return room


def _unnamed(wall: np.ndarray, cloth: np.ndarray, side: float) -> np.ndarray:
    """Things that the network has no class for, such as a cup: background, behind which it still sees cloth."""
    kernel = np.ones((2 * round(side / 50) + 1,) * 2, np.uint8)  # its coarse grid spills over every edge by less
    core = cv2.morphologyEx((wall & (cloth > 1)).view(np.uint8), cv2.MORPH_OPEN, kernel)
    return wall & cv2.dilate(core, kernel, iterations=3).view(bool)
