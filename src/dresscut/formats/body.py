"""A result's classes with skin, shoes and legwear split into body parts."""

from collections.abc import Iterable, Mapping

import cv2
import numpy as np

from dresscut._image.feature_map import closest_map
from dresscut._image.resample import regrid
from dresscut._util.boxes import box_slices
from dresscut.names import BODY_PARTS, CLASSES, SIDES
from dresscut.network.skeleton import nearest_parts
from dresscut.result import Person, Segmentation

PARTS = (*CLASSES, *BODY_PARTS, *(f"{side} {part}" for part in ("shoe", "legwear") for side in SIDES))
"""The names of the ids in `body_parts`."""

_GRID = 640  # the longer side at which a person's parts are chosen
_LOWER = [index for index, part in enumerate(BODY_PARTS) if part.endswith(("leg", "foot"))]
# For each class that is split, from an index into BODY_PARTS to one into PARTS.
_SPLIT = {
    "skin": {index: PARTS.index(part) for index, part in enumerate(BODY_PARTS)},
    "shoes": {index: PARTS.index(f"{BODY_PARTS[index].split()[0]} shoe") for index in _LOWER},
    "legwear": {index: PARTS.index(f"{BODY_PARTS[index].split()[0]} legwear") for index in _LOWER},
}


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
        own = window * wearer.crop
        for name, table in _SPLIT.items():
            if (mask := own == CLASSES.index(name)).any():
                np.copyto(window, relabel(_likeliest(result, wearer, mask, [*table]), table), where=mask)
    for garment in result.garments:
        if garment.person is None:  # a pair that nobody wears is taken to face the camera
            window = parts[box_slices(garment.box)]
            for side, half in zip(SIDES[::-1], np.array_split(window, 2, axis=1), strict=True):
                half[half == CLASSES.index("shoes")] = PARTS.index(f"{side} shoe")
    return parts


def _likeliest(result: Segmentation, wearer: Person, mask: np.ndarray, among: list[int]) -> np.ndarray:
    """For each pixel of a mask that spans the wearer's box, one of some indices into `BODY_PARTS`."""
    seen = closest_map(result.feature_maps, wearer.box) if result.feature_maps else None
    if seen is None or seen.parts is None:
        return nearest_parts(mask, wearer.joints - wearer.box[:2], bare=among != _LOWER)[0]
    shape = tuple(-(-side * _GRID // max(*mask.shape, _GRID)) for side in mask.shape)
    best, ids = np.full(shape, -np.inf, np.float32), np.zeros(shape, np.uint8)
    for index in among:
        logits = regrid(seen.parts[index], seen.box, wearer.box, shape)
        ids[logits > best] = index
        np.maximum(best, logits, out=best)
    return cv2.resize(ids, mask.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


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
