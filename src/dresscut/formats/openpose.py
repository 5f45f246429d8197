"""A person's joints as OpenPose's BODY_25 keypoints, and their drawing."""

from typing import Any

import cv2
import numpy as np

from dresscut.names import JOINTS
from dresscut.result import Person

_FROM_JOINTS = {
    **{1: ("left_shoulder", "right_shoulder"), 8: ("left_hip", "right_hip")},
    **{2: ("right_shoulder",), 3: ("right_elbow",), 4: ("right_wrist",)},
    **{5: ("left_shoulder",), 6: ("left_elbow",), 7: ("left_wrist",)},
    **{9: ("right_hip",), 10: ("right_knee",), 11: ("right_ankle",)},
    **{12: ("left_hip",), 13: ("left_knee",), 14: ("left_ankle",)},
}
_TORSO = (1, 2, 5, 8, 9, 12)  # try-on loaders divide by the distances between these, so a guess is better than none
_PARENTS = (1, 1, 1, 2, 3, 1, 5, 6, 1, 8, 9, 10, 8, 12, 13)
_COLOURS = (
    *((255, 0, 85), (255, 0, 0), (255, 85, 0), (255, 170, 0), (255, 255, 0), (170, 255, 0), (85, 255, 0), (0, 255, 0)),
    *((255, 0, 0), (0, 255, 85), (0, 255, 170), (0, 255, 255), (0, 170, 255), (0, 85, 255), (0, 0, 255)),
)


def keypoints(person: Person) -> np.ndarray:
    """Float, 25 x 3 (x, y, confidence). Eyes, ears, toes, heels and limbs out of view are all zeros."""
    points = np.zeros((25, 3))
    for index, names in _FROM_JOINTS.items():
        joints = [JOINTS.index(name) for name in names]
        if (seen := person.visible[joints].all()) or index in _TORSO:
            points[index] = *person.joints[joints].mean(axis=0), 1.0 if seen else 0.1
    head = [JOINTS.index("neck"), JOINTS.index("head_top")]
    if person.visible[head].all():  # the nose is not a joint, but lies about halfway up the head
        points[0] = *person.joints[head].mean(axis=0), 0.5
    return points


def pose_document(points: np.ndarray) -> dict[str, Any]:
    """OpenPose's JSON for one person's `keypoints`."""
    absent: dict[str, list[float]] = {f"{part}_keypoints_2d": [] for part in ("face", "hand_left", "hand_right")}
    person = {"person_id": [-1], "pose_keypoints_2d": points.round(2).ravel().tolist(), **absent}
    return {"version": 1.3, "people": [person]}


def pose_drawing(points: np.ndarray, width: int, height: int) -> np.ndarray:
    """The skeleton in OpenPose's colours on black: uint8, height x width x 3."""
    rgb = np.zeros((height, width, 3), np.uint8)
    at = {index: (round(x), round(y)) for index, (x, y, confidence) in enumerate(points) if confidence}
    thickness = max(1, height // 100)
    for index, point in at.items():
        if _PARENTS[index] in at:
            cv2.line(rgb, at[_PARENTS[index]], point, [0.6 * value for value in _COLOURS[index]], thickness)
    for index, point in at.items():
        cv2.circle(rgb, point, thickness, _COLOURS[index], cv2.FILLED)
    return rgb
