"""Training photos in memory, and the changes of clothes that make more of them."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from dresscut.dataset import IGNORE
from dresscut.names import CLASSES, JOINTS, MIRRORED_JOINTS

ID = {name: index for index, name in enumerate(CLASSES)}


@dataclass(frozen=True)
class Figure:
    """A photo of one subject, or of none.

    labels: a class id per pixel, or IGNORE. joints: 14 x 2 with NaN for those that do not exist, or None if unknown.
    worn: whether the subject is a person; None where that is a matter of taste, as for a mannequin.
    """

    rgb: np.ndarray
    labels: np.ndarray
    joints: np.ndarray | None
    worn: bool | None

    def has(self, *names: str) -> np.ndarray:
        """The pixels of some classes."""
        return np.isin(self.labels, [ID[name] for name in names])


def no_joints() -> np.ndarray:
    """The joints of something that is not a person."""
    return np.full((len(JOINTS), 2), np.nan)


def mirrored(figure: Figure) -> Figure:
    """The figure from left to right."""
    joints = figure.joints
    if joints is not None:
        joints = joints[list(MIRRORED_JOINTS)] * (-1, 1) + (figure.rgb.shape[1] - 1, 0)
    return Figure(cv2.flip(figure.rgb, 1), cv2.flip(figure.labels, 1), joints, figure.worn)


def tiled(patch: np.ndarray, height: int, width: int) -> np.ndarray:
    """A patch mirrored again and again to this size."""
    rows, columns = max(height - patch.shape[0], 0), max(width - patch.shape[1], 0)
    return cv2.copyMakeBorder(patch, 0, rows, 0, columns, cv2.BORDER_REFLECT)[:height, :width]


def swatch(figure: Figure, rng: np.random.Generator) -> np.ndarray:
    """The largest square of cloth in a figure, at a size that suits a whole person."""
    areas = np.bincount(figure.labels.ravel(), minlength=256)[ID["top"] : ID["legwear"]]
    cloth = np.pad(figure.labels == ID["top"] + areas.argmax(), 1)
    depth = cv2.distanceTransform(cloth.view(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    radius = max(int(depth[y, x]) - 3, 0)
    square = figure.rgb[y - radius : y + radius + 1, x - radius : x + radius + 1]
    side = max(round(len(square) * (1 if figure.worn else rng.uniform(0.6, 1))), 1)
    return cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)


def reclothed(figure: Figure, fabrics: tuple[np.ndarray, np.ndarray], rng: np.random.Generator) -> Figure:
    """The figure in other fabrics: one makes a dress of a top and skirt, and two make a top and skirt of a dress.

    Garments also get new fabrics and keep their names, so that painted cloth alone tells the network nothing.
    """
    top, skirt, pants, dress = (figure.has(name) for name in ("top", "skirt", "pants", "dress"))
    differ = np.abs(fabrics[0].mean((0, 1)) - fabrics[1].mean((0, 1))).max() > 45
    luck = rng.random()
    if dress.any():
        if figure.joints is None or top.any() or not differ or luck < 0.7:
            return _paint(figure, [dress], fabrics[0], "dress")
        shoulders, hips = figure.joints[[8, 9], 1].mean(), figure.joints[[2, 3], 1].mean()
        rows, columns = np.arange(dress.shape[0])[:, None], np.arange(dress.shape[1])
        waist = shoulders + (hips - shoulders) * rng.uniform(0.65, 0.95) + 3 * np.sin(columns / rng.uniform(15, 60))
        return _paint(
            _paint(figure, [dress & (rows < waist)], fabrics[0], "top"), [dress & (rows >= waist)], fabrics[1], "skirt"
        )
    lower, name, whole = (skirt, "skirt", "dress") if skirt.any() else (pants, "pants", "jumpsuit")
    if top.sum() > 0.15 * lower.sum() > 0 and luck < (0.6 if skirt.any() else 0.25):
        own = swatch(replace(figure, labels=figure.labels * lower), rng)
        return _paint(figure, [top, lower], own if rng.random() < 0.3 else fabrics[0], whole)
    return _paint(_paint(figure, [top], fabrics[0], "top"), [lower], fabrics[1], name) if differ else figure


def _paint(figure: Figure, parts: list[np.ndarray], fabric: np.ndarray, name: str) -> Figure:
    """Cover some garments with one fabric, keeping the light and folds of each."""
    whole = np.logical_or.reduce(parts)
    x, y, width, height = cv2.boundingRect(whole.view(np.uint8))
    if not width:
        return figure
    box = np.s_[y : y + height, x : x + width]
    grey = cv2.medianBlur(cv2.cvtColor(figure.rgb[box], cv2.COLOR_RGB2GRAY), 3).astype(np.float32) + 25
    shade = np.ones_like(grey)
    for part in parts:
        if (here := part[box]).any():
            relative = grey[here] / grey[here].mean() - 1
            shade[here] = 1 + relative * min(1, 0.14 / (relative.std() + 1e-3))  # a loud print is not light
    cloth = np.clip(tiled(fabric, height, width) * shade[..., None], 0, 255)
    alpha = cv2.GaussianBlur(whole[box].astype(np.float32), (3, 3), 0.7)[..., None]
    rgb = figure.rgb.copy()
    rgb[box] = alpha * cloth + (1 - alpha) * rgb[box]
    return replace(figure, rgb=rgb, labels=np.where(whole, np.uint8(ID[name]), figure.labels))


def as_mannequin(figure: Figure, rng: np.random.Generator) -> Figure:
    """The figure headless and in plastic, often armless or without its top; to be pasted on a new background."""
    if figure.joints is None:
        return figure
    labels, rgb = figure.labels.copy(), figure.rgb.copy()
    neck = int(max(figure.joints[12, 1] - 0.15 * (figure.joints[12, 1] - figure.joints[13, 1]), 0))
    labels[:neck][figure.has("skin", "hair", "hat", "glasses", "accessory")[:neck]] = 0
    bare = ["skin", "hair", "legwear", "shoes"] + (["top"] if rng.random() < 0.3 else [])
    body = figure.has(*bare) & (labels > 0)
    depth = cv2.GaussianBlur(body.astype(np.float32), (0, 0), 5)
    plastic = np.array([(235, 215, 180), (240, 238, 232), (170, 170, 172), (225, 190, 160), (50, 48, 48)])
    rgb[body] = np.clip((0.62 + 0.38 * depth[body, None]) * (rng.choice(plastic) + rng.normal(0, 6, 3)), 0, 255)
    labels[body] = ID["skin"]
    if rng.random() < 0.6:
        arms = np.zeros_like(labels)
        span = np.linalg.norm(figure.joints[12] - figure.joints[13])
        for wrist, elbow, shoulder in (figure.joints[[6, 7, 8]], figure.joints[[11, 10, 9]]):
            line = np.array([1.4 * wrist - 0.4 * elbow, elbow, (2 * shoulder + elbow) / 3], np.int32)
            cv2.polylines(arms, [line], False, (1,), max(round(0.45 * span), 1))
        inner = cv2.morphologyEx((~body & (labels > 0)).view(np.uint8), cv2.MORPH_CLOSE, np.ones((1, 41), np.uint8))
        labels[body & (arms > inner)] = 0
    return Figure(rgb, labels, None, None)


def as_product(figure: Figure, rng: np.random.Generator) -> Figure:
    """One of the figure's garments without its wearer; to be pasted on a new background."""
    areas = np.bincount(figure.labels.ravel(), minlength=IGNORE + 1)
    layered = areas[ID["outerwear"]] > 0
    names = ["outerwear", "bag", "hat", "shoes", "scarf"] + (
        [] if layered else ["top", "skirt", "pants", *["dress"] * 4]
    )
    names = [name for name in names if areas[ID[name]] > 3000]
    if not names:
        return figure
    return Figure(figure.rgb, figure.labels * figure.has(str(rng.choice(names))), no_joints(), False)
