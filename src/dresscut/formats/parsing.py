"""Label maps with the ids of the ATR and LIP human-parsing sets, and of VITON-HD."""

from collections.abc import Mapping

import numpy as np
from PIL import Image

from dresscut.formats.body import PARTS, body_parts, part_ids, relabel
from dresscut.formats.masks import palette_image, voc_colour
from dresscut.result import Segmentation

# A part that a table lacks becomes background.
ATR = {
    **{"hat": 1, "hair": 2, "glasses": 3, "top": 4, "outerwear": 4, "skirt": 5, "pants": 6, "dress": 7, "jumpsuit": 7},
    **{"belt": 8, "left shoe": 9, "right shoe": 10, "face": 11, "neck": 11, "torso": 11, "bag": 16, "scarf": 17},
    **{"left leg": 12, "left foot": 12, "left legwear": 12, "right leg": 13, "right foot": 13, "right legwear": 13},
    **{"left arm": 14, "left hand": 14, "right arm": 15, "right hand": 15},
}
LIP = {
    **{"hat": 1, "hair": 2, "glasses": 4, "top": 5, "dress": 6, "outerwear": 7, "legwear": 8, "pants": 9},
    **{"jumpsuit": 10, "scarf": 11, "skirt": 12, "face": 13, "left arm": 14, "left hand": 14, "right arm": 15},
    **{"right hand": 15, "left leg": 16, "left foot": 16, "right leg": 17, "right foot": 17, "left shoe": 18},
    **{"right shoe": 19},
}
VITON = {**LIP, "jumpsuit": 6, "neck": 10, "torso": 10}

_VOC_PALETTE = [voc_colour(index) for index in range(20)]


def atr_map(result: Segmentation, person: int | None = None) -> Image.Image:
    """A palette image of ATR's 18 ids, for everybody or for one index of `result.people`."""
    return palette_image(parse_ids(body_parts(result, person), ATR), _VOC_PALETTE)


def lip_map(result: Segmentation, person: int | None = None) -> Image.Image:
    """A palette image of LIP's 20 ids, for everybody or for one index of `result.people`."""
    return palette_image(parse_ids(body_parts(result, person), LIP), _VOC_PALETTE)


def parse_ids(parts: np.ndarray, ids: Mapping[str, int]) -> np.ndarray:
    """`body_parts` in a set's ids. Where the set has no belt, a belt joins the garment that it most likely holds."""
    table = {index: id for name, id in ids.items() for index in part_ids([name])}
    if "belt" not in ids and (parts == PARTS.index("belt")).any():
        areas = {name: np.count_nonzero(parts == PARTS.index(name)) for name in ("dress", "jumpsuit", "skirt", "pants")}
        if any(areas.values()):
            table[PARTS.index("belt")] = ids[max(areas, key=areas.__getitem__)]
    return relabel(parts, table)
