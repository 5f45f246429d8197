"""Body parts by the nearest bone. This makes training labels, and serves a network that does not name parts."""

from typing import NamedTuple

import cv2
import numpy as np

from dresscut.names import BODY_PARTS, JOINTS, SIDES

_GRID = 512  # the longer side at which parts are chosen
_COVERED = 0.3  # how much further away a bone counts from skin that does not show its lower half, in torso lengths
_FINGERS = 0.15  # how far they may spread past a hand's radius, in torso lengths
_STRAY = 0.12  # a limb with less than this share of a patch of skin loses its pixels there
_FAR, _CLOSE_CALL = 0.3, 0.04  # in torso lengths: from the nearest bone, and between it and another limb's


class _Bone(NamedTuple):
    part: str
    start: np.ndarray
    end: np.ndarray
    radius: float  # in torso lengths


def torso_length(joints: np.ndarray) -> float:
    """From the neck to between the hips, in pixels; the measure of the body's other sizes."""
    at = dict(zip(JOINTS, joints, strict=True))
    spine = np.linalg.norm(at["neck"] - (at["left_hip"] + at["right_hip"]) / 2)
    return max(float(spine), 1.5 * float(np.linalg.norm(at["head_top"] - at["neck"])), 1.0)


def nearest_parts(mask: np.ndarray, joints: np.ndarray, bare: bool) -> tuple[np.ndarray, np.ndarray]:
    """For the pixels of a mask: an index into `BODY_PARTS`, and whether the bones leave no doubt of it.

    bare: the mask is skin. Otherwise it is shoes or legwear, and only legs and feet are chosen from.
    """
    bones = [bone for bone in _bones(joints) if bare or bone.part.endswith(("leg", "foot"))]
    step = -(-max(mask.shape) // _GRID)
    cells = cv2.dilate(mask.view(np.uint8), np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step]
    rows, columns = np.nonzero(cells)
    count, patches = cv2.connectedComponents(np.ascontiguousarray(cells))
    patch = patches[rows, columns].astype(int)
    points = np.stack([columns, rows], axis=1).astype(np.float32)
    torso = torso_length(joints) / step
    costs = np.empty((len(bones), len(points)), np.float32)
    for cost, bone in zip(costs, bones, strict=True):
        start, along = (bone.start - (step - 1) / 2) / step, (bone.end - bone.start) / step
        offsets = points - start
        offsets -= np.clip(offsets @ along / max(along @ along, 1e-6), 0, 1)[:, None] * along
        cost[:] = np.hypot(*offsets.T) / torso - bone.radius
        if bare and bone.part.endswith(("leg", "torso")):  # a hand before a skirt is not the thigh behind it
            x, y = np.rint(start + np.linspace(0.2, 1, 12)[:, None] * along).astype(int).T
            seen = (x >= 0) & (y >= 0) & (x < cells.shape[1]) & (y < cells.shape[0])
            seen[:4] &= not seen[4:].any()
            cost += _COVERED * (np.bincount(patches[y[seen], x[seen]], minlength=count) == 0)[patch]

    if bare:  # an arm or a hand that lies before the belly shows the spine's bone, as a bare waist would
        arms, hands = (costs[[bone.part.endswith(name) for bone in bones]].min(axis=0) for name in ("arm", "hand"))
        costs[[bone.part == "torso" for bone in bones]] += _COVERED * ((arms < _CLOSE_CALL) | (hands < _FINGERS))

    # A patch of skin is seldom shared with a sliver of another limb.
    limbs = np.unique([b.part.replace("hand", "arm").replace("foot", "leg") for b in bones], return_inverse=True)[1]
    shares = np.zeros((len(bones), count))
    np.add.at(shares, (limbs[costs.argmin(axis=0)], patch), 1)
    stray = (shares < _STRAY * shares.sum(axis=0))[limbs]
    stray[[bone.part in ("face", "neck") or bone.part.endswith("hand") for bone in bones]] = False
    costs += 0.25 * stray[:, patch]

    best, least = costs.argmin(axis=0), costs.min(axis=0)
    rival = np.where(limbs[:, None] == limbs[best], np.inf, costs).min(axis=0)
    grids = np.zeros((2, *cells.shape), np.uint8)
    grids[0, rows, columns] = np.array([BODY_PARTS.index(bone.part) for bone in bones])[best]
    grids[1, rows, columns] = (least < _FAR) & (rival > least + _CLOSE_CALL)
    parts, sure = grids.repeat(step, axis=1).repeat(step, axis=2)[:, : mask.shape[0], : mask.shape[1]]
    return parts, sure > 0


def _bones(joints: np.ndarray) -> list[_Bone]:
    at = dict(zip(JOINTS, joints.astype(np.float32), strict=True))
    neck, head = at["neck"], at["head_top"] - at["neck"]
    hips = (at["left_hip"] + at["right_hip"]) / 2
    bones = [
        _Bone("face", neck + 0.36 * head, neck + 0.8 * head, 0.17),
        _Bone("neck", neck - 0.1 * head, neck + 0.25 * (hips - neck), 0.12),
        _Bone("torso", neck + 0.5 * (hips - neck), neck + 0.85 * (hips - neck), 0.2),
    ]
    for side in SIDES:
        shoulder, elbow, wrist = (at[f"{side}_{joint}"] for joint in ("shoulder", "elbow", "wrist"))
        hip, knee, ankle = (at[f"{side}_{joint}"] for joint in ("hip", "knee", "ankle"))
        forearm, shin = wrist - elbow, ankle - knee
        bones += [
            _Bone(f"{side} arm", shoulder, elbow, 0.08),
            _Bone(f"{side} arm", elbow, wrist - 0.25 * forearm, 0.07),
            _Bone(f"{side} hand", wrist + 0.05 * forearm, wrist + 0.5 * forearm, 0.08),
            _Bone(f"{side} leg", hip + 0.15 * (knee - hip), knee, 0.12),
            _Bone(f"{side} leg", knee, ankle - 0.1 * shin, 0.08),
            _Bone(f"{side} foot", ankle + 0.1 * shin, ankle + 0.3 * shin, 0.08),
        ]
    return bones
