"""The 26 parts of Yang and Ramanan's model, and how they follow from the 14 joints."""

import numpy as np

from dresscut.names import JOINTS

# Parts 2 to 13 are the side on the photo's left, which is the right of someone facing the camera; 14 to 25 the other.
HEAD, NECK, SHOULDER, UPPER_ARM, ELBOW, FOREARM, WRIST, CHEST, WAIST, HIP, THIGH, KNEE, SHIN, ANKLE = range(14)
OTHER_SIDE = 12
PARTS = 26
PARENTS = np.array([0, 1, 2, 3, 4, 5, 6, 3, 8, 9, 10, 11, 12, 13, 2, 15, 16, 17, 18, 15, 20, 21, 22, 23, 24, 25]) - 1
MIRRORED = np.array([HEAD, NECK, *range(14, 26), *range(2, 14)])

PERSON = 150  # pixels from head to ankles at the scale where the detector sees a person
PART = 20  # a part's side at that scale

_LIMBS = {"shoulder": SHOULDER, "elbow": ELBOW, "wrist": WRIST, "hip": HIP, "knee": KNEE, "ankle": ANKLE}
_PART_AT = {
    "head_top": HEAD,
    "neck": NECK,
    **{f"right_{name}": part for name, part in _LIMBS.items()},
    **{f"left_{name}": part + OTHER_SIDE for name, part in _LIMBS.items()},
}
JOINT_PARTS = np.array([_PART_AT[joint] for joint in JOINTS])
_BETWEEN = (
    (UPPER_ARM, SHOULDER, ELBOW, 1 / 2),
    (FOREARM, ELBOW, WRIST, 1 / 2),
    (CHEST, SHOULDER, HIP, 1 / 3),
    (WAIST, SHOULDER, HIP, 2 / 3),
    (THIGH, HIP, KNEE, 1 / 2),
    (SHIN, KNEE, ANKLE, 1 / 2),
)


def both_sides(*parts: int) -> list[int]:
    """Some parts of the first side, then the same parts of the other."""
    return [*parts, *(part + OTHER_SIDE for part in parts)]


def parts_from_joints(joints: np.ndarray) -> np.ndarray:
    """The 26 x 2 part centres for 14 x 2 joints. `centres[JOINT_PARTS]` gives the joints back."""
    centres = np.zeros((PARTS, 2))
    centres[JOINT_PARTS] = joints
    for side in (0, OTHER_SIDE):
        for part, start, end, share in _BETWEEN:
            centres[part + side] = (1 - share) * centres[start + side] + share * centres[end + side]
    return centres
