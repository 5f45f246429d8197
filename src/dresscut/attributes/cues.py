"""What a garment's attributes are read from: its pixels, its place on the body, and the network's features."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from dresscut._image.feature_map import FeatureMap
from dresscut._util.boxes import Box, box_slices
from dresscut.attributes import body
from dresscut.attributes.pixels import folded, hues, outline, palette, patches, patches_at, sample_colours, without_rim
from dresscut.attributes.values import applying
from dresscut.names import JOINTS

_SIDE = 56  # pixels are sampled until the garment has the area of a square with this side
_LONGEST_SIDE = 160
_COLOUR_SAMPLES = 400
_AT_SHOULDER = np.array([-0.1, 0.1, 0.3, 0.5])  # in lengths of the upper arm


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
        on_body, hidden = _on_body(figure, mask)
        vectors |= on_body | _by_part(figure, mask, cells) | {"outline": np.append(outline(mask), _widths(mask))}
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


def _in_both(feature_map: FeatureMap, cells: np.ndarray) -> np.ndarray:
    return np.concatenate([_pooled(grid, cells) for grid in (feature_map.texture, feature_map.features)])


def _in_photo(points: np.ndarray, mask: np.ndarray, box: Box) -> np.ndarray:
    """Points (x, y) of a mask that spans `box`."""
    return box[:2] + points * np.subtract(box[2:], box[:2]) / mask.shape[::-1]


def _by_part(figure: Figure, mask: np.ndarray, cells: np.ndarray) -> dict[str, np.ndarray]:
    """The network's features at the garment's ends, along its sides, and in the whole crop."""
    feature_map, rows = figure.feature_map, np.flatnonzero(mask.any(axis=1))
    ends = mask[rows].argmax(axis=1), mask.shape[1] - 1 - mask[rows, ::-1].argmax(axis=1)
    points = np.column_stack([np.ravel(ends, "F"), rows.repeat(2)]) + 0.5
    sides, band = patches_at(_in_photo(points, mask, figure.box), feature_map), len(cells) // 4 + 1
    parts = {
        "collar": cells[: len(cells) // 10 + 1],
        "upper": cells[:band],
        "lower": cells[-band:],
        "upper sides": sides[: len(rows) * 2 // 5 * 2 + 2],
        "lower sides": sides[len(rows) // 2 * 2 :],
        "crop": np.arange(feature_map.features[..., 0].size),
    }
    return {name: _in_both(feature_map, part) for name, part in parts.items()}


def _on_body(figure: Figure, mask: np.ndarray) -> tuple[dict[str, np.ndarray], set[str]]:
    """How it lies on its wearer, or zeros without one; and the attributes that are out of sight."""
    worn, feature_map = figure.joints is not None, figure.feature_map
    joints = np.zeros((len(JOINTS), 2)) if figure.joints is None else figure.joints
    visible = np.zeros(len(JOINTS), bool) if figure.visible is None else figure.visible
    wearer = body.Body(figure.region_map, figure.labels, figure.id, joints, visible)

    widths = mask.sum(axis=1)
    top, chest, waist, hem = np.searchsorted(np.cumsum(widths), np.array([0.003, 0.1, 0.45, 0.99]) * widths.sum())
    middle = np.nonzero(mask[: waist + 1])[1].mean() + 0.5
    collar, low = _in_photo(np.array([(middle, top), (middle, hem + 1)]), mask, figure.box)
    bust = np.sort(widths[chest : waist + 1])[(waist - chest) // 2] * (figure.box[2] - figure.box[0]) / mask.shape[1]
    neckline = body.lattice(collar, np.array([0, bust]), np.linspace(-0.4, 1.6, 40), 1.1, 42)
    upper_arms, reach = wearer.bone("shoulder", "elbow"), body.reach(wearer, low[1])
    on_arms = np.concatenate([upper_arms, wearer.bone("elbow", "wrist")]).reshape(-1, 2)
    on_shoulders = wearer.bone("shoulder", "elbow", _AT_SHOULDER).reshape(-1, 2)
    kinds = [figure.kind == kind for kind in ("dress", "skirt", "pants")]
    vectors = {
        "neckline": folded(wearer.covers(neckline)[1], 10, 7),  # the skin around its top, whatever the joints say
        "torso": body.torso(wearer),
        "girth": body.girth(wearer),
        "arms": body.arms(wearer),
        "legs": body.legs(wearer, reach),
        "extent": np.append(body.extent(wearer, figure.box), [worn, *kinds]),
        "arm features": _pooled(feature_map.features, patches_at(on_arms, feature_map)),
        "shoulder features": _in_both(feature_map, patches_at(on_shoulders, feature_map)),
    }

    def leaves_photo(row: int) -> bool:
        """Whether the photo's upper or lower edge cuts through the garment."""
        across = np.count_nonzero(figure.region_map[row] == figure.id) / (figure.box[2] - figure.box[0])
        return across > (0.25 if worn else 0.6) * widths.max() / mask.shape[1]

    hidden = set()
    if leaves_photo(-1) and (reach or 0) < 1.8:
        hidden |= {"length"} if (reach or 0) > 0.7 else {"length", "shape"}
    if (leaves_photo(0) and not len(upper_arms)) or body.has_outerwear_on_arms(wearer):
        hidden.add("sleeves")
    return vectors, hidden
