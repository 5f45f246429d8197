"""Several sightings of one garment, made from its only photo.

No training set shows a garment twice. So each is staged again as a shop would show it, in other light, and then only
its left or its right half is measured. Two halves share the fabric and the cut, but not the folds, the shadows or the
arm's pose, much as two real photos do.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from dresscut._util.boxes import box_slices
from dresscut._util.model_files import ModelPaths
from dresscut.attributes.pixels import outline
from dresscut.catalog.appearance import Swatch, garment_swatch, measure, swatch, with_cut
from dresscut.catalog.describer import main_garment
from dresscut.dataset import IGNORE, Example
from dresscut.names import CLASSES, JOINTS
from dresscut.photo import read_photo
from dresscut.segmenter import segment
from dresscut.training.attributes.staging import Staged, as_it_is, on_white

# How often each class is chosen when a photo shows it; most photos have shoes, few have a dress.
_APPEAL = {"dress": 8, "jumpsuit": 8, "top": 3, "skirt": 3, "outerwear": 2, "pants": 2, "bag": 0.4, "shoes": 0.2}
_LIMBS = (("shoulder", "elbow"), ("elbow", "wrist"), ("hip", "knee"), ("knee", "ankle"))
_LEAST_PIXELS = 2500


class Sighted(NamedTuple):
    """One garment: as its photo shows it, as a product on white, and in another colourway with any wearer."""

    kind: str
    worn: bool
    swatches: list[Swatch]
    cover: np.ndarray | None = None  # of upper arm, forearm, thigh and shin, where the joints are known


def sight(example: Example, seed: int, model: ModelPaths = None) -> Sighted | None:
    """Stage one garment of a photo that has a label map, or whose subject is the class of its one garment."""
    random = np.random.default_rng(seed)
    rgb = read_photo(example.image).rgb

    def restaged(mask: np.ndarray, instance: np.ndarray) -> list[Swatch]:
        dyed = _dyed(rgb, mask, random)
        return [_swatch(on_white(*view, random, model)) for view in ((rgb, mask, mask), (dyed, mask, instance))]

    if example.labels is None:
        result = segment(rgb, expect=example.subject, model=model)
        if (garment := main_garment(result, example.subject)) is None:
            return None
        return Sighted(garment.label, False, [garment_swatch(result, garment), *restaged(garment.mask, garment.mask)])

    labels = example.labels()
    areas = dict(zip(example.classes, np.bincount(labels.ravel(), minlength=len(CLASSES)), strict=False))
    if not (kinds := [kind for kind in _APPEAL if areas.get(kind, 0) >= _LEAST_PIXELS]):
        return None
    weights = np.array([_APPEAL[kind] for kind in kinds])
    kind = str(random.choice(kinds, p=weights / weights.sum()))
    mask, person = labels == example.classes.index(kind), (labels > 0) & (labels != IGNORE)
    cover = None if example.joints is None else _cover(mask, example.joints)
    return Sighted(kind, True, [_swatch(as_it_is(rgb, mask, person, model)), *restaged(mask, person)], cover)


def halves(garment: Swatch, flip: bool) -> Iterator[dict[str, np.ndarray]]:
    """The aspects of the left half, then of the right. An outline is completed by its mirror image.

    One half loses its upper third and the other its lower, as `flip` says, since a back lacks the front's details.
    The aspects of the outline and of the two ends keep them.
    """
    ys, xs = np.nonzero(garment.mask)
    rows, columns = np.indices(garment.mask.shape)
    middle = int(np.median(xs))
    bands = [rows <= np.quantile(ys, 2 / 3), rows >= np.quantile(ys, 1 / 3)][:: -1 if flip else 1]
    sides = (columns <= middle, garment.mask[:, : middle + 1]), (columns >= middle, garment.mask[:, middle:][:, ::-1])
    for (side, half), band in zip(sides, bands, strict=True):
        part = garment.mask & side & band
        aspects = measure(garment._replace(mask=part if part.sum() > 200 else garment.mask & side))
        ends = measure(garment._replace(mask=garment.mask & side))
        mirrored = outline(np.hstack([half, half[:, ::-1]]))
        yield with_cut(aspects | {"upper": ends["upper"], "lower": ends["lower"], "outline": mirrored})


def _cover(mask: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """How much of each limb's length lies in the mask, on the side that shows more."""

    def along(side: str, limb: tuple[str, str]) -> float:
        start, end = (joints[JOINTS.index(f"{side}_{joint}")] for joint in limb)
        xs, ys = np.linspace(start, end, 20).astype(int).clip(0, np.array(mask.shape[::-1]) - 1).T
        return mask[ys, xs].mean()

    return np.array([max(along("left", limb), along("right", limb)) for limb in _LIMBS])


def _swatch(staged: Staged) -> Swatch:
    return swatch(staged.rgb, staged.box, staged.mask[box_slices(staged.box)], [staged.feature_map])


def _dyed(rgb: np.ndarray, mask: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The garment in another colourway: mostly a lighter, darker or brighter shade, and sometimes any other hue."""
    lab = cv2.cvtColor(rgb[mask][None].astype(np.float32) / 255, cv2.COLOR_RGB2Lab)[0]
    light, a, b = np.median(lab, axis=0)
    hue = np.arctan2(b, a) + random.normal(0, 0.3 if random.random() < 0.7 else 3)
    chroma = min(70, (np.hypot(a, b) + random.uniform(0, 20)) * np.exp(random.normal(0, 0.4)))
    lab += (np.clip(light + random.normal(0, 20), 12, 88) - light, chroma * np.cos(hue) - a, chroma * np.sin(hue) - b)
    dyed = rgb.copy()
    dyed[mask] = cv2.cvtColor(lab[None], cv2.COLOR_Lab2RGB)[0].clip(0, 1) * 255
    return dyed
