"""The edits: marks that add to a garment or take from it, new names, merging and discarding."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from dresscut._image.feature_map import Head, closest_map
from dresscut._image.resample import cell_at
from dresscut._util.boxes import Box, box_slices
from dresscut.correction.clicks import click_patch
from dresscut.correction.cues import Question
from dresscut.correction.marks import Click, Mark, Stroke, checked_marks, mark_points
from dresscut.correction.patches import Patch, repainted, revised
from dresscut.correction.strokes import stroke_patch
from dresscut.errors import DresscutError
from dresscut.names import NOT_GARMENTS, check_garment
from dresscut.result import Garment, Person, Region, Segmentation


def correct(result: Segmentation, garment: Garment | Person | str, clicks: Mark | Iterable[Mark]) -> Segmentation:
    """A new result in which one garment follows some clicks and strokes, taken in order. `result` is left as it is.

    garment: one of `result.garments`, or a class: its largest garment, or a new one if the photo has none. With one of
        `result.people`, strokes mend the outline of that person as a whole.
    clicks: `Click(x, y)` and `Stroke(points, radius)` add, and with `add=False` remove. One that is already met changes
        nothing, but holds its place against later clicks; so pass the earlier ones again with a corrected result.
    """
    marks = checked_marks(clicks, result.region_map.shape)
    if isinstance(garment, Person):
        if garment not in result.people:
            raise DresscutError("that person belongs to another result")
        return _correct_wearer(result, result.regions[garment.ids[0] - 1].person, marks)
    if found := _find(result, garment):
        region = found.ids[0]
    else:
        result, region = with_new_garment(result, str(garment), marks)
    for count, mark in enumerate(marks):
        result = apply_mark(result, region, mark, marks[:count])
    return result


def rename(result: Segmentation, garment: Garment | str, label: str) -> Segmentation:
    """A new result in which a garment has another class.

    It becomes one with its wearer's garment of that class; if either has no wearer, with one that it adjoins.
    """
    check_garment(label, result.classes)
    region = _existing(result, garment, "rename").ids[0]
    regions = list(result.regions)
    regions[region - 1] = regions[region - 1]._replace(label=label, score=1.0)
    result = revised(result, regions=regions)
    for other in namesakes(result, region):
        result = _absorbed(result, region, other)
    return result


def merge(result: Segmentation, garment: Garment | str, other: Garment | str) -> Segmentation:
    """A new result in which `other` is part of `garment`, whoever wears them."""
    kept, absorbed = _existing(result, garment, "merge"), _existing(result, other, "merge")
    if kept is absorbed:
        raise DresscutError(f"the {kept.label} cannot be merged with itself")
    return _absorbed(result, kept.ids[0], absorbed)


def discard(result: Segmentation, garment: Garment | str) -> Segmentation:
    """A new result without a garment. Its pixels become its wearer's skin or hair, or background."""
    gone = _existing(result, garment, "discard")
    patch = Patch(gone.box, gone.crop)
    return repainted(result, patch, _heir(result, gone.ids[0], _some_points(patch), NOT_GARMENTS))


def with_new_garment(result: Segmentation, label: str, marks: Sequence[Mark]) -> tuple[Segmentation, int]:
    """A result with a region of this class for whoever is at the first mark, and its id.

    That is the garment which they have already, or else a new one, as yet without pixels.
    """
    check_garment(label, result.classes)
    person = None
    for mark in checked_marks(marks[:1], result.region_map.shape):
        x, y = np.clip(mark_points(mark)[0], 0, (result.width - 1, result.height - 1)).astype(int)
        around = [p for p in result.people if p.box[0] <= x < p.box[2] and p.box[1] <= y < p.box[3]]
        under = result.region_map[y, x] or (around[0].ids[0] if around else 0)
        person = result.regions[under - 1].person if under else None
    for garment in result.chosen(label):
        if person is not None and _wearer(result, garment) == person:
            return result, garment.ids[0]
    return revised(result, regions=[*result.regions, Region(label, 1.0, person)]), len(result.regions) + 1


def namesakes(result: Segmentation, region: int) -> list[Garment]:
    """The other garments that are one with this region, now that they have its class."""
    own = result.regions[region - 1]
    named = {garment.ids[0]: garment for garment in result.chosen(own.label)}
    if not (garment := named.pop(region, None)):
        return []
    return [
        other
        for other in named.values()
        if (_adjoin(garment.box, other.box) if None in (own.person, other.person) else garment.person == other.person)
    ]


def apply_mark(result: Segmentation, region: int, mark: Mark, earlier: Sequence[Mark] = ()) -> Segmentation:
    """One checked mark on the region with this id. Pixels only ever move the way that it asks."""
    if isinstance(mark, Click):
        return apply_click(result, region, mark, earlier)
    patch = stroke_patch(result.photo.rgb, mark)
    return result if patch is None else apply_patch(result, region, mark, patch)


def apply_click(
    result: Segmentation, region: int, click: Click, earlier: Sequence[Mark] = (), layers: Head | None = None
) -> Segmentation:
    """`apply_mark` for a click. `layers` are perceptrons to use in place of the network's own."""
    if (result.region_map[int(click.y), int(click.x)] == region) == click.add:
        return result
    return apply_patch(result, region, click, click_patch(Question(result, region, click, earlier), layers))


def apply_patch(result: Segmentation, region: int, mark: Mark, patch: Patch) -> Segmentation:
    """Move the pixels that a mark has chosen into the region with this id, or out of it."""
    ids = result.region_map[box_slices(patch.box)]
    patch = Patch(patch.box, patch.mask & (ids != region if mark.add else ids == region))
    if mark.add:
        return repainted(result, patch, region)
    # What a brush erases must not turn up in another garment's cut-out.
    classes = result.classes if isinstance(mark, Click) else NOT_GARMENTS
    points = mark_points(mark) if isinstance(mark, Click) else _some_points(patch)
    return repainted(result, patch, _heir(result, region, points, classes))


def _correct_wearer(result: Segmentation, person: int | None, marks: Sequence[Mark]) -> Segmentation:
    """Added pixels become the wearer's skin, and removed ones background."""
    for mark in marks:
        if not isinstance(mark, Stroke):
            raise DresscutError("a person's outline is mended with strokes, not with clicks")
        if not (patch := stroke_patch(result.photo.rgb, mark)):
            continue
        own = [n for n, region in enumerate(result.regions, 1) if region.person == person]
        patch = Patch(patch.box, patch.mask & (np.isin(result.region_map[box_slices(patch.box)], own) != mark.add))
        skin = next((n for n in own if result.regions[n - 1].label == "skin"), None)
        if mark.add and skin is None:
            result = revised(result, regions=[*result.regions, Region("skin", 1.0, person)])
        result = repainted(result, patch, (skin or len(result.regions)) if mark.add else 0)
    return result


def _absorbed(result: Segmentation, region: int, other: Garment) -> Segmentation:
    if result.regions[region - 1].person is None and (person := _wearer(result, other)) is not None:
        regions = list(result.regions)
        regions[region - 1] = regions[region - 1]._replace(person=person)
        result = revised(result, regions=regions)
    return repainted(result, Patch(other.box, other.crop), region)


def _adjoin(one: Box, other: Box) -> bool:
    """Whether two boxes touch, or one is above the other with no more than a belt's room between."""
    across, down = (max(one[n], other[n]) - min(one[n + 2], other[n + 2]) for n in (0, 1))
    return across <= 0 and down <= max(one[3] - one[1], other[3] - other[1]) / 2


def _some_points(patch: Patch) -> np.ndarray:
    """A few of a patch's pixels (x, y), evenly spread."""
    stride = max(patch.mask.shape) // 200 + 1
    points = stride * np.argwhere(patch.mask[::stride, ::stride])[:, ::-1] + patch.box[:2]
    return points[:: len(points) // 32 + 1]


def _heir(result: Segmentation, region: int, points: np.ndarray, classes: Sequence[str]) -> int:
    """Who gets removed pixels: the background, or the wearer's region of these classes that the network ranks above."""
    wearer = next((person for person in result.people if region in person.ids), None)
    if wearer is None or not result.feature_maps or not len(points):
        return 0
    x, y = points[0].astype(int).tolist()
    feature_map = closest_map(result.feature_maps, (x, y, x + 1, y + 1))
    rows, columns = np.transpose([cell_at(x, y, feature_map.box, feature_map.logits.shape[1:]) for x, y in points])
    logits = dict(zip(result.classes, feature_map.logits[:, rows, columns].mean(axis=1), strict=False))
    heirs = {0: logits["background"]}
    for n in wearer.ids:
        if n != region and (label := result.regions[n - 1].label) in classes:
            heirs[n] = logits.get(label, -math.inf)
    return max(heirs, key=heirs.__getitem__)


def _wearer(result: Segmentation, garment: Garment) -> int | None:
    """An index into the poses, which edits do not change as they may the order of `people`."""
    return result.regions[garment.ids[0] - 1].person


def _find(result: Segmentation, garment: Garment | str) -> Garment | None:
    if not isinstance(garment, Garment):
        check_garment(garment, result.classes)
    named = result.chosen(garment)
    return named[0] if len(named) == 1 else max(named, key=lambda other: other.area, default=None)


def _existing(result: Segmentation, garment: Garment | str, verb: str) -> Garment:
    if (found := _find(result, garment)) is None:
        raise DresscutError(f"there is no {garment} to {verb}")
    return found
