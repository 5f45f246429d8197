"""Labelled photos as the paper annotates them: with the lower joints on the garment's edges."""

from dataclasses import dataclass

import numpy as np

from dresscut._image.resample import rescale
from dresscut._image.shapes import convex_hull
from dresscut.dataset import Example
from dresscut.errors import DresscutError
from dresscut.names import MIRRORED_JOINTS
from dresscut.paper import skeleton
from dresscut.paper.skeleton import ANKLE, HEAD, HIP, JOINT_PARTS, KNEE, NECK, OTHER_SIDE, SHOULDER, both_sides
from dresscut.photo import read_photo

STORED = 240  # pixels from head to ankles in a sample
_SPINE = np.array([0.175, 0.36, 0.245, 0.22])  # the usual shares of that in head, torso, thigh and shin
_COVERED = 0.25  # a garment is layered if a coat shows this much of its area


@dataclass(frozen=True, eq=False)
class Sample:
    """One person, cropped and scaled to a height of `STORED`.

    joints: 14 x 2 on the body, as if facing the camera. edges: the same with the lower six on the garment's edges,
    or None if it does not hang below the hips. mask: the garment, or None unless it is in plain view.
    """

    rgb: np.ndarray
    joints: np.ndarray
    edges: np.ndarray | None
    mask: np.ndarray | None


def read_sample(example: Example, joints: np.ndarray, item: str) -> Sample:
    """Crop a photo to the person with these joints, and find what its labels say of `item`."""
    rgb = read_photo(example.image).rgb
    if joints[JOINT_PARTS == SHOULDER, 0] > joints[JOINT_PARTS == SHOULDER + OTHER_SIDE, 0]:
        joints = joints[list(MIRRORED_JOINTS)]
    height = body_height(joints)
    low = np.maximum(joints.min(axis=0) - np.array([0.4, 0.2]) * height, 0).astype(int)
    high = np.minimum(joints.max(axis=0) + np.array([0.4, 0.2]) * height, rgb.shape[1::-1]).astype(int)
    if not (high - low > height / 4).all() or height < skeleton.PART:
        raise DresscutError(f"{example.image}: its joints do not outline a person in it; they must be in pixels")

    def crop(image: np.ndarray) -> np.ndarray:
        if image.shape[:2] != rgb.shape[:2]:
            raise DresscutError(f"{example.image}: the photo and its labels differ in size")
        return rescale(image[low[1] : high[1], low[0] : high[0]], STORED / height)

    joints = (joints - low) * STORED / height
    mask, plain = _garment(example, item)
    if mask is None:
        return Sample(crop(rgb), joints, None, None)
    mask = crop(mask * np.uint8(255)) > 127
    return Sample(crop(rgb), joints, move_to_edges(joints, mask), mask if plain else None)


def body_height(joints: np.ndarray) -> float:
    """Pixels from head to ankles if the person stood straight, from the lengths of head, torso, thighs and shins."""
    centres = skeleton.parts_from_joints(joints)
    line = [centres[HEAD], centres[NECK], *(centres[both_sides(part)].mean(axis=0) for part in (HIP, KNEE, ANKLE))]
    guesses = np.linalg.norm(np.diff(line, axis=0), axis=1) / _SPINE
    return float(np.sort(guesses)[1:].mean())  # the shortest is likely bent towards the camera


def move_to_edges(joints: np.ndarray, mask: np.ndarray) -> np.ndarray | None:
    """Joints with the hips, knees and ankles on a garment's sides, the ankles at its hem.

    The sides are those of the convex hull below the hips, which bridges bags, hands and slits. None if the garment
    does not hang from the hips.
    """
    centres = skeleton.parts_from_joints(joints)
    height = body_height(joints)
    hips = max(0, round(centres[both_sides(HIP), 1].mean()))
    rows = np.nonzero(mask[hips:])[0]
    if rows.size < 0.004 * height**2 or rows.min() > 0.05 * height:
        return None
    hull = convex_hull(mask[hips:])
    widths = hull.sum(axis=1)
    top = min(rows.min() + round(0.015 * height), rows.max())
    hem = np.flatnonzero(widths >= 0.6 * widths.max()).max()  # a hem curves, so its lowest point is not its corner
    for part, row in ((HIP, top), (KNEE, (top + hem) // 2), (ANKLE, hem)):
        span = np.flatnonzero(hull[np.clip(row, top, max(top, hem - round(0.025 * height)))])
        centres[both_sides(part)] = [(span[0], hips + row + 0.5), (span[-1] + 1, hips + row + 0.5)]
    return centres[JOINT_PARTS]


def _garment(example: Example, item: str) -> tuple[np.ndarray | None, bool]:
    """The item's mask, and whether it is in plain view. A top with a skirt has a dress's outline, so it stands in."""
    mask = example.truth(item)
    if item == "dress" and example.labels:
        labels = example.labels()

        def worn(*names: str) -> np.ndarray:
            return np.isin(labels, [n for n, name in enumerate(example.classes) if name in names])

        if not worn("dress", "skirt").any():
            return None, False
        mask = worn("dress", "skirt", "top", "belt", "outerwear")
        return mask, bool(worn("outerwear").sum() < _COVERED * mask.sum() and worn("dress", "top").any())
    return (mask, True) if mask is not None and mask.any() else (None, False)
