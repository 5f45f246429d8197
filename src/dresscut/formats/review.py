"""Why a person should look at a result before it is published."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dresscut._image.shapes import components, convex_hull, dilated
from dresscut._util.boxes import Box, box_slices, grown, mask_box
from dresscut.formats.cutouts import Cutout
from dresscut.formats.layout import frame_cuts
from dresscut.formats.publish import Look, lay_out
from dresscut.formats.selection import Piece
from dresscut.names import CLOTHES, JOINTS
from dresscut.quality.model import expected_iou
from dresscut.result import Garment, Segmentation, select

FAILED, NOTHING = "failed", "nothing-found"


class Reason(NamedTuple):
    """`gravity`, from 0 to 1, ranks results; `text` is for people."""

    gravity: float
    text: str


REASONS = {
    FAILED: Reason(1.0, "The photo could not be read or cut"),
    NOTHING: Reason(1.0, "The photo does not show what was asked for"),
    "outline": Reason(0.4, "The outline is likely to be wrong in places"),
    "in-pieces": Reason(0.35, "The wearer or the garment has come apart"),
    "gap": Reason(0.3, "Hair, a hand or a bag has left a gap"),
    "covered": Reason(0.3, "Other clothes cover a part of the garment"),
    "several-people": Reason(0.2, "The photo shows more than one person"),
    "cut-off": Reason(0.2, "The photo's frame cuts the garment, or a cut could not be put on the picture's edge"),
    "unsure-name": Reason(0.15, "The garment may not be of the class that it was given"),
    "filled": Reason(0.1, "Some of the cloth is painted in"),
    "low-resolution": Reason(0.05, "The photo is too small"),
}
"""The gravest first."""

LEAST_QUALITY = 0.982  # below it, half of the judged training pictures had a scrap or a bite; above, a fifth
LEAST_SIDE = 250  # pixels of a cut-out that has no canvas to fill

_LEAST_SCORE, _LEAST_EXPECTED_SCORE = 0.6, 0.15
_MINOR = 0.1  # a piece or a garment below this share of the largest one's area does not decide the verdict
_RIVAL = 0.3  # a person above this share of the first one's area may be the one that was meant
_LOOSE, _GAP, _FILLED, _COVERED = 0.004, 0.006, 0.01, 0.08  # shares of the cut-out's area that show
_LOWER = {"skirt", "pants"}
_HIPS = [JOINTS.index("right_hip"), JOINTS.index("left_hip")]
_GRID = 500  # cells along the photo's longer side


class Review(NamedTuple):
    """`reasons` are keys of REASONS, in its order. `doubt` is from 0 to 1, and above a half if there is a reason."""

    reasons: list[str]
    doubt: float


def review(
    result: Segmentation, pieces: Sequence[Piece], expect: str | None, person: int | None, amiss: Iterable[str] = ()
) -> Review:
    """The verdict on the pieces that were chosen with `expect` and `person`. amiss: their `picture_reasons`."""
    if not pieces:
        return Review([NOTHING], 1.0)
    alone = _major([garment for piece in pieces if not piece.worn for garment in piece.garments])
    worn = [garment for piece in pieces if piece.worn for garment in piece.garments]
    people = [result.people[index] for index in {garment.person for garment in worn} if index is not None]
    qualities = [*(g.quality for g in alone), *(expected_iou(result.outline(wearer.ids)) for wearer in people)]
    holds = {
        "outline": any(quality < LEAST_QUALITY for quality in qualities),
        "several-people": person is None and any(p.area > _RIVAL * result.people[0].area for p in result.people[1:]),
        "cut-off": any(_is_cut(result, garment) for garment in alone),
        "unsure-name": any(g.score < _LEAST_SCORE for g in alone if g.label != expect)
        or any(g.score < _LEAST_EXPECTED_SCORE for g in alone if g.label == expect and g.person is not None),
    }
    found = {*amiss, *filter(holds.get, holds)}
    reasons = [reason for reason in REASONS if reason in found]
    areas = [*(garment.area for garment in alone), *(wearer.area for wearer in people)]
    quality = np.average(qualities, weights=areas) if areas else 1.0
    doubt = 1 - float(quality) ** 2 * math.prod(1 - REASONS[reason].gravity for reason in reasons)
    return Review(reasons, (bool(reasons) + doubt) / 2)


def picture_reasons(result: Segmentation, piece: Piece, cutout: Cutout, look: Look) -> list[str]:
    """What is amiss with a piece's cut-out in a look."""
    layout = lay_out(cutout.rgba, look)[1] if look.canvas else None
    holds = {
        "gap": cutout.missing > _GAP,
        "filled": cutout.painted > _FILLED,
        "cut-off": layout and layout.awkward,
        "low-resolution": layout and layout.short,
    }
    found = [reason for reason in holds if holds[reason]]
    if piece.worn or piece.has_clothes(result):
        found += _shape_reasons(result, piece, cutout.rgba, look)
    return found


def _shape_reasons(result: Segmentation, piece: Piece, rgba: np.ndarray, look: Look) -> Iterator[str]:
    step = 1 + max(rgba.shape[:2]) // _GRID
    solid = rgba[::step, ::step, 3] > 63
    if (tight := mask_box(solid)) is None:
        return
    if not look.canvas and step * max(tight[2] - tight[0], tight[3] - tight[1]) < LEAST_SIDE:
        yield "low-resolution"
    # Pieces that the frame cuts may well meet outside it, as an arm and its body do.
    joined = dilated(np.pad(solid, 1, constant_values=True), 1)
    loose = [np.count_nonzero(np.pad(solid, 1)[part] & own) for part, own in components(joined)]
    outfit = not piece.worn and sum(result.kind(garment.label) != "belt" for garment in piece.garments) > 1
    if not outfit and sum(area > _LOOSE * sum(loose) for area in loose) > 1:
        yield "in-pieces"
    if not piece.worn and (_is_covered(result, piece, solid, step) or _waist_is_covered(result, piece)):
        yield "covered"


def _is_covered(result: Segmentation, piece: Piece, solid: np.ndarray, step: int) -> bool:
    """Whether other clothes take much of its convex hull. Trousers and skirts lie below a garment, not on it."""
    covering = select(result.region_map[::step, ::step], _upper_others(result, piece)) & convex_hull(solid) & ~solid
    return bool(np.count_nonzero(covering) > _COVERED * np.count_nonzero(solid))


def _waist_is_covered(result: Segmentation, piece: Piece) -> bool:
    for garment in piece.garments:
        if result.kind(garment.label) in _LOWER and garment.person is not None:
            x, y = np.clip(result.people[garment.person].joints[_HIPS], 0, (result.width - 1, result.height - 1)).T
            if np.isin(result.region_map[y.astype(int), x.astype(int)], _upper_others(result, piece)).any():
                return True
    return False


def _upper_others(result: Segmentation, piece: Piece) -> list[int]:
    """The ids of the clothes, other than trousers and skirts, that a piece leaves out."""
    return [
        g.ids[0] for g in result.garments if g not in piece.garments and result.kind(g.label) in {*CLOTHES} - _LOWER
    ]


def _major(garments: Sequence[Garment]) -> list[Garment]:
    """The largest first."""
    ranked = sorted(garments, key=lambda garment: -garment.area)
    return [garment for garment in ranked if garment.area >= _MINOR * ranked[0].area]


def _is_cut(result: Segmentation, garment: Garment) -> bool:
    """Whether the frame cuts a garment. A transparent photo may be trimmed to one that is whole."""
    box: Box = grown(garment.box, 1, result.region_map.shape)
    if result.photo.alpha is not None or np.array_equal(np.subtract(box, garment.box), (-1, -1, 1, 1)):
        return False
    return any(map(any, frame_cuts(result.region_map[box_slices(box)] == garment.ids[0], garment.box)))
