"""Clicks that add to a garment or take from it, and new names.

A click becomes a prior (see `clicks`), and the contour settles the edge.
"""

import math
from collections.abc import Iterable, Sequence
from numbers import Real

import cv2
import numpy as np

from dresscut.contour import Fit, step
from dresscut.correction.clicks import Click, Layers, click_cues, log_odds, shipped_layers
from dresscut.errors import DresscutError
from dresscut.geometry import Box, box_slices, mask_box
from dresscut.names import check_garment
from dresscut.resample import cell_at, regrid
from dresscut.result import Garment, Region, Segmentation
from dresscut.views import closest_view

_ROUNDS = 2
_LEAST_WORKING_PIXELS = 100_000
_PIN = 0.004  # the radius that a click settles for certain, as a share of the photo's diagonal
_SURE = 8.0


def correct(result: Segmentation, garment: Garment | str, clicks: Click | Iterable[Click]) -> Segmentation:
    """A new result in which one garment follows the clicks, taken in order. `result` is left as it is.

    garment: one of `result.garments`, or a class: its largest garment, or a new one if the photo has none.
    clicks: `Click(x, y)` adds and `Click(x, y, add=False)` removes. One that is already met changes nothing, but holds
        its place against later ones; so pass the earlier clicks again when you correct a corrected result.
    """
    region = _region_of(result, garment)
    checked = _checked(clicks, result)
    if region is None:
        result, region = with_new_garment(result, str(garment), checked)
    for count, click in enumerate(checked):
        result = apply_click(result, region, click, checked[:count])
    return result


def rename(result: Segmentation, garment: Garment | str, label: str) -> Segmentation:
    """A new result in which a garment has another class. If its wearer has one of that class, the two become one."""
    check_garment(label, result.classes)
    if (region := _region_of(result, garment)) is None:
        raise DresscutError(f"there is no {garment} to rename")
    regions, region_map = list(result.regions), result.region_map
    person = regions[region - 1].person
    regions[region - 1] = Region(label, 1.0, person)
    for other in result.garments:
        if other.label == label and person is not None and regions[other.ids[0] - 1].person == person:
            region_map = np.where(region_map == other.ids[0], region_map.dtype.type(region), region_map)
    return revised(result, region_map, regions)


def revised(result: Segmentation, region_map: np.ndarray, regions: Sequence[Region]) -> Segmentation:
    """The same photo, people and views with other regions."""
    return Segmentation(result.photo, region_map, regions, result.poses, result.classes, result.views, result.parents)


def with_new_garment(result: Segmentation, label: str, clicks: Sequence[Click]) -> tuple[Segmentation, int]:
    """A result with one more region, as yet without pixels, and its id. It belongs to whoever is at the first click."""
    check_garment(label, result.classes)
    person = None
    for click in _checked(clicks[:1], result):
        around = [p for p in result.people if p.box[0] <= click.x < p.box[2] and p.box[1] <= click.y < p.box[3]]
        under = result.region_map[int(click.y), int(click.x)] or (around[0].ids[0] if around else 0)
        person = result.regions[under - 1].person if under else None
    regions = [*result.regions, Region(label, 1.0, person)]
    dtype = np.promote_types(result.region_map.dtype, np.min_scalar_type(len(regions)))
    return revised(result, result.region_map.astype(dtype, copy=False), regions), len(regions)


def apply_click(
    result: Segmentation, region: int, click: Click, earlier: Sequence[Click] = (), layers: Layers | None = None
) -> Segmentation:
    """One click on the region with this id. Pixels only ever move the way that the click asks."""
    (click,) = _checked([click], result)
    if (result.region_map[int(click.y), int(click.x)] == region) == click.add:
        return result
    opposed = [other for other in earlier if other.add != click.add]
    cues = click_cues(result, region, click, opposed)
    odds = np.full(cues.movable.shape, -_SURE, np.float32)
    odds[cues.movable] = log_odds(cues.values, layers or shipped_layers()).clip(-_SURE, _SURE)
    odds = np.where(cues.movable, odds, cv2.dilate(odds, np.ones((3, 3), np.uint8)))  # so that no seam is left

    radius = max(1.0, _PIN * math.hypot(result.width, result.height))
    box = _reach(odds, cues.box, click, radius)
    ids = result.region_map[box_slices(box)]
    movable = (ids == region) != click.add
    moved = _settle(result, box, movable, odds, cues.box) & movable
    clicked = ids == result.region_map[int(click.y), int(click.x)]
    if ids[int(click.y) - box[1], int(click.x) - box[0]]:
        moved |= _slivers(clicked & ~moved, moved, round(radius))
    pins = moved.view(np.uint8)
    for pin, value in [*((other, 0) for other in opposed), (click, 1)]:
        gaps = [math.dist(pin[:2], other[:2]) / 2 for other in opposed] if value else []
        cv2.circle(pins, (int(pin.x) - box[0], int(pin.y) - box[1]), int(min([radius, *gaps])), (value,), cv2.FILLED)
    moved &= movable

    region_map = result.region_map.copy()
    region_map[box_slices(box)][moved] = region if click.add else _heir(result, region, click)
    return revised(result, region_map, result.regions)


def _reach(odds: np.ndarray, grid_box: Box, click: Click, radius: float) -> Box:
    """The part of the photo that may change, with room for the contour to see both sides."""
    cell = np.subtract(grid_box[2:], grid_box[:2]) / odds.shape[::-1]
    corners = np.array([click[:2], click[:2]], float)
    if likely := mask_box(odds > -2):
        corners = np.vstack([corners, np.reshape(likely, (2, 2)) * cell + grid_box[:2]])
    margin = 3 * cell + radius
    x0, y0 = np.maximum(corners.min(axis=0) - margin, grid_box[:2]).astype(int).tolist()
    x1, y1 = np.minimum(corners.max(axis=0) + margin, grid_box[2:]).astype(int).tolist()
    return x0, y0, x1, y1


def _settle(result: Segmentation, box: Box, movable: np.ndarray, odds: np.ndarray, grid_box: Box) -> np.ndarray:
    """Run the contour inside `box`, and return which pixels end on the click's side."""
    height, width = movable.shape
    scale = min(1.0, math.sqrt(max(_LEAST_WORKING_PIXELS, result.width * result.height / 16) / movable.size))
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    rgb = cv2.resize(result.photo.rgb[box_slices(box)], size, interpolation=cv2.INTER_LINEAR)
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab).astype(np.float32)
    fixed = cv2.resize(movable.view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT) == 0

    field = prior = regrid(odds, grid_box, box, fixed.shape)
    cell = (grid_box[2] - grid_box[0]) / odds.shape[1] * size[0] / width  # in working pixels
    fit = Fit(weight=0.5, window=max(9.0, 10 * cell), noise=16.0, limit=3.0)
    for _ in range(_ROUNDS):
        field = step(lab, (field > 0) | fixed, fit, prior, length=0.7)
    return cv2.resize(field, (width, height), interpolation=cv2.INTER_LINEAR) > 0


def _slivers(rest: np.ndarray, moved: np.ndarray, radius: int) -> np.ndarray:
    """The thin rims that would be left of a region beside the part of it that moved."""
    kernel = np.ones((radius + 1 | 1,) * 2, np.uint8)
    thin = cv2.morphologyEx(rest.view(np.uint8), cv2.MORPH_TOPHAT, kernel)
    return np.logical_and(thin, cv2.dilate(moved.view(np.uint8), kernel, iterations=2))


def _heir(result: Segmentation, region: int, click: Click) -> int:
    """Who gets removed pixels: the wearer's region that the network ranks highest at the click, or the background."""
    person = result.regions[region - 1].person
    if person is None or not result.views:
        return 0
    view = closest_view(result.views, (int(click.x), int(click.y), int(click.x) + 1, int(click.y) + 1))
    row, column = cell_at(click.x, click.y, view.box, view.logits.shape[1:])
    logits = dict(zip(result.classes, view.logits[:, row, column], strict=False))
    heirs = {0: logits["background"]}
    for n in (n for wearer in result.people if region in wearer.ids for n in wearer.ids if n != region):
        heirs[n] = logits.get(result.regions[n - 1].label, -math.inf)
    return max(heirs, key=heirs.__getitem__)


def _region_of(result: Segmentation, garment: Garment | str) -> int | None:
    if isinstance(garment, Garment):
        return result.chosen(garment)[0].ids[0]
    check_garment(garment, result.classes)
    named = result.chosen(garment)
    return max(named, key=lambda other: other.area).ids[0] if named else None


def _checked(clicks: Click | Iterable[Click], result: Segmentation) -> list[Click]:
    try:
        listed = [Click(*click) for click in ([clicks] if isinstance(clicks, Click) else clicks)]
    except TypeError:
        raise DresscutError(f"expected a Click(x, y, add) or a list of them, got {clicks!r}") from None
    for x, y, add in listed:
        if not (isinstance(x, Real) and isinstance(y, Real) and 0 <= x < result.width and 0 <= y < result.height):
            raise DresscutError(f"the click at {x!r}, {y!r} is outside the {result.width} x {result.height} photo")
        if add not in (True, False):
            raise DresscutError(f"a click's add must be True or False, got {add!r}")
    return [Click(x, y, bool(add)) for x, y, add in listed]
