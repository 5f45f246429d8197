"""A result's classes with skin, shoes and legwear split into body parts by the joints."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import cv2
import numpy as np

from dresscut.geometry import box_slices
from dresscut.names import CLASSES, JOINTS
from dresscut.result import Person, Segmentation

SIDES = ("left", "right")
_SIDED = tuple(f"{side} {part}" for part in ("arm", "hand", "leg", "foot", "shoe", "legwear") for side in SIDES)
PARTS = (*CLASSES, "face", "neck", "torso", *_SIDED)
"""The names of the ids in `body_parts`."""

_GRID = 512  # the longer side at which a person's parts are chosen
_COVERED = 0.3  # how much further away a bone counts from skin that does not show its lower half, in torso lengths
_STRAY = 0.12  # a limb with less than this share of a patch of skin loses its pixels there


class _Bone(NamedTuple):
    part: str
    start: np.ndarray
    end: np.ndarray
    radius: float  # in torso lengths


def body_parts(result: Segmentation, person: int | None = None) -> np.ndarray:
    """Uint8, height x width: each pixel's index into `PARTS`. Left and right are the person's own.

    A taught class counts as the built-in one that it refines, or as background. `person` leaves out everything else.
    """
    names = (name if name in CLASSES else result.parents.get(name) or "background" for name in result.classes)
    parts = relabel(result.labels, {index: CLASSES.index(name) for index, name in enumerate(names)})
    if person is not None:
        parts *= result.mask("person", person)
    for wearer in result.people if person is None else [result.people[person]]:
        window = parts[box_slices(wearer.box)]
        own, skeleton = window * wearer.crop, _skeleton(wearer)
        skin = own == CLASSES.index("skin")
        np.copyto(window, _nearest_part(skin, skeleton, wearer, weigh=True), where=skin)
        for name, sided, follows in (("shoes", "shoe", ("foot",)), ("legwear", "legwear", ("leg", "foot"))):
            if (mask := own == CLASSES.index(name)).any():
                bones = [b._replace(part=f"{b.part.split()[0]} {sided}") for b in skeleton if b.part.endswith(follows)]
                np.copyto(window, _nearest_part(mask, bones, wearer), where=mask)
    for garment in result.garments:
        if garment.person is None:  # a pair that nobody wears is taken to face the camera
            window = parts[box_slices(garment.box)]
            for side, half in zip(SIDES[::-1], np.array_split(window, 2, axis=1), strict=True):
                half[half == CLASSES.index("shoes")] = PARTS.index(f"{side} shoe")
    return parts


def relabel(ids: np.ndarray, table: Mapping[int, int]) -> np.ndarray:
    """Uint8 ids replaced through a table; an id that it lacks becomes 0."""
    return cv2.LUT(ids, np.array([table.get(id, 0) for id in range(256)], np.uint8))


def part_ids(names: Iterable[str]) -> list[int]:
    """The ids of some parts. "arm" stands for "left arm" and "right arm" too."""
    wanted = set(names)
    return [index for index, part in enumerate(PARTS) if part in wanted or part.split()[-1] in wanted]


def part_mask(parts: np.ndarray, names: Iterable[str]) -> np.ndarray:
    """Where `body_parts` shows any of the named parts."""
    return relabel(parts, dict.fromkeys(part_ids(names), 1)).view(bool)


def torso_length(person: Person) -> float:
    """From the neck to between the hips, in pixels; the measure of the body's other sizes."""
    at = dict(zip(JOINTS, person.joints, strict=True))
    spine = np.linalg.norm(at["neck"] - (at["left_hip"] + at["right_hip"]) / 2)
    return max(float(spine), 1.5 * float(np.linalg.norm(at["head_top"] - at["neck"])), 1.0)


def _skeleton(person: Person) -> list[_Bone]:
    at = dict(zip(JOINTS, person.joints.astype(np.float32), strict=True))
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


def _nearest_part(mask: np.ndarray, bones: list[_Bone], person: Person, weigh: bool = False) -> np.ndarray:
    """The id of the nearest bone's part at each pixel of `mask`, which spans the person's box.

    weigh: doubt covered bones, so that a hand in front of a skirt is not taken for the thigh behind it.
    """
    step = -(-max(mask.shape) // _GRID)
    cells = cv2.dilate(mask.view(np.uint8), np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step]
    rows, columns = np.nonzero(cells)
    count, patches = cv2.connectedComponents(np.ascontiguousarray(cells))
    patch = patches[rows, columns].astype(int)
    points = np.stack([columns, rows], axis=1).astype(np.float32)
    origin, torso = np.array(person.box[:2], np.float32) + (step - 1) / 2, torso_length(person) / step
    costs = np.empty((len(bones), len(points)), np.float32)
    for cost, bone in zip(costs, bones, strict=True):
        start, along = (bone.start - origin) / step, (bone.end - bone.start) / step
        offsets = points - start
        offsets -= np.clip(offsets @ along / max(along @ along, 1e-6), 0, 1)[:, None] * along
        cost[:] = np.hypot(*offsets.T) / torso - bone.radius
        if weigh and bone.part.endswith(("leg", "torso")):
            x, y = np.rint(start + np.linspace(0.5, 1, 8)[:, None] * along).astype(int).T
            seen = (x >= 0) & (y >= 0) & (x < cells.shape[1]) & (y < cells.shape[0])
            cost += _COVERED * (np.bincount(patches[y[seen], x[seen]], minlength=count) == 0)[patch]

    # A patch of skin is seldom shared with a sliver of another limb.
    limbs = np.unique([b.part.replace("hand", "arm").replace("foot", "leg") for b in bones], return_inverse=True)[1]
    shares = np.zeros((len(bones), count))
    np.add.at(shares, (limbs[costs.argmin(axis=0)], patch), 1)
    stray = (shares < _STRAY * shares.sum(axis=0))[limbs]
    stray[[bone.part in ("face", "neck") or bone.part.endswith("hand") for bone in bones]] = False
    costs += 0.25 * stray[:, patch]

    ids = np.zeros(cells.shape, np.uint8)
    ids[rows, columns] = np.array([PARTS.index(bone.part) for bone in bones])[costs.argmin(axis=0)]
    return ids.repeat(step, axis=0).repeat(step, axis=1)[: mask.shape[0], : mask.shape[1]]
