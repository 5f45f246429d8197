"""What a garment's attributes are read from: its pixels, its place on the body, and the network's features."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from dresscut._image.feature_map import FeatureMap
from dresscut._util.boxes import Box, box_slices
from dresscut.attributes.pixels import hues, outline, palette, patches, patches_at, sample_colours, without_rim
from dresscut.attributes.values import applying
from dresscut.names import JOINTS

_SIDE = 56  # pixels are sampled until the garment has the area of a square with this side
_LONGEST_SIDE = 160
_COLOUR_SAMPLES = 400
_ALONG = np.linspace(0.1, 0.9, 5)[:, None]  # where a bone is sampled
_ARM = (("neck", "shoulder"), ("shoulder", "elbow"), ("elbow", "wrist"))
_LEG = (("hip", "knee"), ("knee", "ankle"))
_HEMS = np.linspace(0.2, 2.2, 11)


class Figure(NamedTuple):
    """One garment where it lies: the region `id` of `region_map`, whose regions have the classes in `labels`.

    kind: its class, or the built-in class that it was taught from. joints, visible: its wearer's, or None.
    """

    rgb: np.ndarray
    region_map: np.ndarray
    labels: Sequence[str]
    id: int
    box: Box
    kind: str
    feature_map: FeatureMap
    joints: np.ndarray | None
    visible: np.ndarray | None


class Cues(NamedTuple):
    """Float32 vectors by name, and the attributes that apply to the garment and can be seen."""

    vectors: dict[str, np.ndarray]
    seen: tuple[str, ...]


def measure(figure: Figure) -> Cues:
    """A garment's cues. Those of its cut are taken only for a class that has one."""
    figure = _upright(figure)
    lab, mask = _sampled(figure)
    inner = without_rim(mask, 3)
    colours = sample_colours(lab, inner, _COLOUR_SAMPLES)
    cells = patches(mask, figure.box, figure.feature_map)
    features, texture = figure.feature_map.features, figure.feature_map.texture
    vectors = {
        "palette": palette(colours),
        "hue": hues(colours),
        "contrast": _contrast(lab, inner, colours),
        "texture": _pooled(texture, cells),
        "features": _pooled(features, cells),
    }
    names, hidden = applying(figure.kind), set[str]()
    if {"length", "sleeves"} & set(names):
        band = len(cells) // 4 + 1
        vectors["outline"] = np.append(outline(mask), _widths(mask))
        vectors["upper"] = np.concatenate([_pooled(grid, cells[:band]) for grid in (texture, features)])
        vectors["lower"] = np.concatenate([_pooled(grid, cells[-band:]) for grid in (texture, features)])
        body, hidden = _on_body(figure, mask)
        vectors |= body
    return Cues(
        {name: vector.astype(np.float32) for name, vector in vectors.items()},
        tuple(name for name in names if name not in hidden),
    )


def _upright(figure: Figure) -> Figure:
    """The figure turned by quarters until its wearer stands, if they lie across the photo or hang upside down."""
    torso = [JOINTS.index(f"{side}_{joint}") for joint in ("hip", "shoulder") for side in ("left", "right")]
    if figure.joints is None or figure.visible is None or not figure.visible[torso].all():
        return figure
    joints, feature_map = figure.joints, figure.feature_map
    across, down = (1, 1, -1, -1) @ joints[torso]
    for _ in range(0 if down >= abs(across) / 2 else 2 if -down > abs(across) else 3 if across > 0 else 1):
        width = figure.region_map.shape[1]
        box, span = ((y0, width - x1, y1, width - x0) for x0, y0, x1, y1 in (figure.box, feature_map.box))
        joints = np.column_stack([joints[:, 1], width - joints[:, 0]])
        grids = np.rot90(feature_map.features), np.rot90(feature_map.texture)
        feature_map = feature_map._replace(box=span, features=grids[0], texture=grids[1])
        figure = figure._replace(rgb=np.rot90(figure.rgb), region_map=np.rot90(figure.region_map), box=box)
    return figure._replace(joints=joints, feature_map=feature_map)


def _sampled(figure: Figure) -> tuple[np.ndarray, np.ndarray]:
    """The garment's box as 8-bit Lab and a mask. Pixels are picked and not averaged, so the photo's size is no cost."""
    window = box_slices(figure.box)
    height, width = figure.region_map[window].shape
    share = np.mean(cv2.resize(figure.region_map[window], (32, 32), interpolation=cv2.INTER_NEAREST) == figure.id)
    scale = min(_SIDE / np.sqrt(max(share, 0.05) * height * width), _LONGEST_SIDE / max(height, width))
    size = (max(4, round(width * scale)), max(4, round(height * scale)))
    ids, rgb = (
        cv2.resize(image[window], size, interpolation=cv2.INTER_NEAREST_EXACT)
        for image in (figure.region_map, figure.rgb)
    )
    if not (mask := ids == figure.id).any():  # a few specks, far apart
        rgb[:] = figure.rgb[window][figure.region_map[window] == figure.id].mean(axis=0)
        mask[:] = True
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab), mask


def _contrast(lab: np.ndarray, mask: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """How much lightness and colour vary: over the whole garment, and across and down it at two distances."""
    half = len(colours) // 2
    median = np.sort(colours, axis=0)[half - 1 : half + 1].mean(axis=0)  # np.median's first call imports numpy.ma
    spread = np.sort(np.abs(colours - median) * (255, 1, 1), axis=0)
    values = [spread[np.array([2, 3]) * len(spread) // 4].ravel(), spread[len(spread) * 19 // 20]]
    for step in (1, 3):
        for first, second in ((np.s_[:, step:], np.s_[:, :-step]), (np.s_[step:], np.s_[:-step])):
            both = (mask[first] & mask[second]).view(np.uint8)
            change = cv2.absdiff(lab[first], lab[second])
            values += [np.array(cv2.mean(part, both)[:3]) for part in (change, np.minimum(change, 6))]
    return np.log1p(np.concatenate(values))


def _widths(mask: np.ndarray) -> np.ndarray:
    """The logarithm of the garment's width in ten bands, against their mean."""
    bands = cv2.resize(mask.mean(axis=1, keepdims=True), (1, 10), interpolation=cv2.INTER_AREA).ravel()
    return np.log(bands / bands.mean() + 0.1)


def _pooled(grid: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The unit mean of some patches' features, favouring those that are named most often."""
    flat = grid.reshape(-1, grid.shape[-1])
    mean = np.bincount(cells, minlength=len(flat)).astype(np.float32) ** 2 @ flat
    return mean / (np.linalg.norm(mean) + 1e-6)


def _on_body(figure: Figure, mask: np.ndarray) -> tuple[dict[str, np.ndarray], set[str]]:
    """What covers the wearer's limbs and where the hem lies, or zeros without one; and the attributes out of sight."""
    worn = figure.joints is not None
    joints = np.zeros((len(JOINTS), 2)) if figure.joints is None else figure.joints
    visible = np.zeros(len(JOINTS), bool) if figure.visible is None else figure.visible
    height, width = figure.region_map.shape
    labels = np.array(["background", *figure.labels])

    def pair(joint: str) -> list[int]:
        return [JOINTS.index(joint if joint == "neck" else f"{side}_{joint}") for side in ("left", "right")]

    def along(bones: Sequence[tuple[str, str]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As bones x sides x samples: points, their regions, and whether they are in view."""
        start, end = (np.array([pair(bone[n]) for bone in bones]) for n in (0, 1))
        points = joints[start][:, :, None] * (1 - _ALONG) + joints[end][:, :, None] * _ALONG
        xs, ys = np.moveaxis(points.astype(int).clip(0, (width - 1, height - 1)), -1, 0)
        return points, figure.region_map[ys, xs], np.repeat((visible[start] & visible[end])[..., None], len(_ALONG), 2)

    def cover(ids: np.ndarray, shown: np.ndarray) -> np.ndarray:
        planes = np.array([ids == figure.id, labels[ids] == "skin"]) & shown
        return np.append(planes.sum(axis=2) / np.maximum(shown.sum(axis=1), 1), shown[..., 0].any(axis=1))

    (arm_points, arm_ids, arm_shown), (_, leg_ids, leg_shown) = along(_ARM), along(_LEG)
    shoulder, hip, knee, ankle = (joints[pair(joint), 1].mean() for joint in ("shoulder", "hip", "knee", "ankle"))
    has_torso = visible[pair("shoulder")].any() and visible[pair("hip")].any() and hip > shoulder
    hem, reach = np.zeros(len(_HEMS)), 0.0
    if visible[pair("hip")].any() and visible[pair("knee")].any() and knee > hip:
        shin = ankle - knee if visible[pair("ankle")].any() and ankle > knee else knee - hip
        rows = np.cumsum(mask.sum(axis=1))
        low = np.interp(np.searchsorted(rows, 0.99 * rows[-1]), (-1, len(rows) - 1), figure.box[1::2])
        reach = np.interp(low, (hip, knee, knee + 1.2 * shin), (0, 1, 2.2))  # 1 at the knee and 2 at the ankle
        hem = np.exp(-np.square((reach - _HEMS) / 0.25))
    extent = np.zeros(4)
    if has_torso:
        x0, y0, x1, y1 = figure.box
        extent = np.array([hip - shoulder, 3 * (y0 - shoulder), y1 - hip, x1 - x0]) / (hip - shoulder)
    features = figure.feature_map.features
    vectors = {
        "arms": cover(arm_ids, arm_shown),
        "legs": np.concatenate([cover(leg_ids, leg_shown), 2 * hem]),
        "extent": np.append(extent.clip(-3, 3), [worn, *(figure.kind == kind for kind in ("dress", "skirt", "pants"))]),
        "arm features": _pooled(features, patches_at(arm_points[1:][arm_shown[1:]], figure.feature_map)),
    }

    def leaves_photo(row: int) -> bool:
        """Whether the photo's upper or lower edge cuts through the garment."""
        across = np.count_nonzero(figure.region_map[row] == figure.id) / (figure.box[2] - figure.box[0])
        return across > (0.25 if worn else 0.6) * mask.mean(axis=1).max()

    hidden = set()
    if leaves_photo(-1) and reach < 1.8:
        hidden |= {"length"} if reach > 0.7 else {"length", "shape"}
    under = (labels[arm_ids] == "outerwear") & (arm_ids != figure.id) & arm_shown
    if (leaves_photo(0) and not arm_shown[1].any()) or under[1].sum() > arm_shown[1].sum() / 2:
        hidden.add("sleeves")
    return vectors, hidden
