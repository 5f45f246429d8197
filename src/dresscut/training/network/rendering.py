"""Placed figures as one training picture with its targets."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from dresscut._image.resample import resize
from dresscut._util.boxes import Box, mask_box
from dresscut.dataset import IGNORE
from dresscut.names import BODY_PARTS, CLOTHES, JOINTS
from dresscut.network.framing import CELL, STRIDE
from dresscut.training.labels.store import CANDIDATES, FOREGROUND, ID
from dresscut.training.network.figures import Figure

CLOTH_IDS = [*(ID[name] for name in (*CLOTHES, "belt")), *({*CANDIDATES} - {FOREGROUND})]
_NEVER_IN_FRONT = [n for n, part in enumerate(BODY_PARTS, 1) if not part.endswith(("arm", "hand"))]
_NECK, _HEAD = JOINTS.index("neck"), JOINTS.index("head_top")


@dataclass
class Sample:
    """A picture and its targets; see `model.Output` and `Figure`. Targets that are not known are None."""

    rgb: np.ndarray
    labels: np.ndarray
    instances: np.ndarray  # on the grid of `labels`: 0 for background, 1 for the first instance, and so on
    parts: np.ndarray  # on that grid
    heat: np.ndarray | None
    worn: bool | None
    unmarked: frozenset[str] = frozenset()
    turn: int = 0
    hidden: np.ndarray | None = None  # on that grid: 1 where something was pasted over cloth, 2 over anything else

    def cloth(self) -> tuple[np.ndarray, np.ndarray]:
        """Where there is cloth, seen or not, and how much each pixel's answer counts."""
        cloth = np.isin(self.labels, CLOTH_IDS)
        weight = (cloth | (self.labels == 0) | np.isin(self.parts, _NEVER_IN_FRONT)).astype(np.float32)
        if self.hidden is None:
            return cloth, weight
        return cloth | (self.hidden == 1), weight + 12 * (self.hidden > 0)


@dataclass
class Placed:
    """A figure, scaled and moved in an imagined photo."""

    figure: Figure
    scale: float = 1.0
    x: float = 0.0
    y: float = 0.0
    depth: float = 0.0

    @property
    def box(self) -> Box:
        x0, y0, x1, y1 = (np.array(self.figure.box) * self.scale + [self.x, self.y] * 2).round().astype(int).tolist()
        return x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)


def render(
    placed: Sequence[Placed],
    frame: Box,
    size: tuple[int, int],
    backdrop: np.ndarray | None = None,
    tilt: float = 0,
    shadow: tuple[float, int, int] | None = None,
) -> Sample:
    """What `frame` shows of the figures, on a backdrop or, for a lone one, in its own photo.

    shadow: the strength and the offset of a soft one on the backdrop.
    """
    width, height = size
    zoom = np.array([width / (frame[2] - frame[0]), height / (frame[3] - frame[1])])
    turn = np.vstack([cv2.getRotationMatrix2D((width / 2, height / 2), tilt, 1), (0, 0, 1)])
    rgb = backdrop
    labels, instances, parts = np.zeros((3, height // STRIDE, width // STRIDE), np.uint8)
    heat = np.zeros((len(JOINTS), height // CELL, width // CELL), np.float32)
    for number, one in sorted(enumerate(placed, 1), key=lambda pair: pair[1].depth):
        figure, (sx, sy), (dx, dy) = one.figure, zoom * one.scale, zoom * (one.x - frame[0], one.y - frame[1])
        to_view = turn @ [[sx, 0, dx], [0, sy, dy], [0, 0, 1]]
        to_grid = np.diag([1 / STRIDE, 1 / STRIDE, 1]) @ to_view
        rows, columns = figure.labels.shape
        small = (max(round(columns * min(sx, 1)), 1), max(round(rows * min(sy, 1)), 1))
        from_small = to_view @ np.diag([columns / small[0], rows / small[1], 1])
        own = _warp(figure.labels, to_grid, labels.shape, cv2.INTER_NEAREST, IGNORE)
        pixels = _warp(resize(figure.rgb, small), from_small, (height, width), cv2.INTER_LINEAR, None)
        if rgb is None:
            rgb, labels = pixels, own
        else:
            cover = resize(figure.silhouette * np.uint8(255), small)
            alpha = _warp(cover, from_small, (height, width), cv2.INTER_LINEAR, 0) / np.float32(255)
            if shadow:
                shade = np.roll(cv2.blur(alpha, (15, 15)), shadow[1:], (0, 1))
                rgb = (rgb * (1 - np.float32(shadow[0]) * shade[..., None])).astype(np.uint8)
            rgb = cv2.blendLinear(pixels, rgb, alpha, 1 - alpha)
        here = (own > 0) & (own != IGNORE)
        labels[here], instances[here] = own[here], number
        parts[here] = _warp(figure.parts, to_grid, labels.shape, cv2.INTER_NEAREST, 0)[here]
        if figure.joints is not None and figure.worn:
            points = ((figure.joints + 0.5) @ to_view[:2, :2].T + to_view[:2, 2]) / CELL - 0.5
            spread = float(np.clip(0.15 * np.linalg.norm(points[_NECK] - points[_HEAD]), 0.9, 2.2))
            across, down = (
                np.exp(-((np.arange(n) - points[:, axis, None]) ** 2) / (2 * spread**2))
                for axis, n in enumerate(heat.shape[:0:-1])
            )
            heat = np.maximum(heat, (down[:, :, None] * across[:, None]).astype(np.float32))
    assert rgb is not None
    posed, first = all(one.figure.joints is not None for one in placed), placed[0].figure
    unmarked = frozenset().union(*(one.figure.unmarked for one in placed))
    return Sample(rgb, labels, instances, parts, heat if posed else None, first.worn, unmarked)


def occlude(sample: Sample, piece: np.ndarray, name: str, rng: np.random.Generator) -> None:
    """Paste an RGBA piece of class `name` over the first instance's clothes, mostly across their edge."""
    cloth = np.isin(sample.labels, CLOTH_IDS)
    own = cloth & (sample.instances == 1)
    if (box := mask_box(own)) is None:
        return
    edge = cv2.morphologyEx(own.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((9, 9), np.uint8))
    spots = np.argwhere(own & (edge > 0) if rng.random() < 0.8 and edge.any() else own)
    side = max(box[2] - box[0], box[3] - box[1]) * STRIDE * rng.uniform(0.13, 0.32 if name == "bag" else 0.42)
    centre, tilt = (piece.shape[1] / 2, piece.shape[0] / 2), rng.normal(0, 30 if name == "skin" else 10)
    matrix = cv2.getRotationMatrix2D(centre, tilt, side / max(piece.shape[:2]))
    matrix[:, 2] += spots[rng.integers(len(spots))][::-1] * STRIDE - centre
    pasted = cv2.warpAffine(piece, matrix, sample.rgb.shape[1::-1])
    alpha = pasted[..., 3] / np.float32(255)
    sample.rgb = cv2.blendLinear(np.ascontiguousarray(pasted[..., :3]), sample.rgb, alpha, 1 - alpha)
    here = resize(alpha, own.shape[::-1]) > 0.5
    sample.hidden = (here * np.where(cloth, 1, 2 * sample.cloth()[1])).astype(np.uint8)
    sample.labels[here], sample.instances[here], sample.parts[here] = ID[name], 1, 0


def _warp(
    image: np.ndarray, matrix: np.ndarray, shape: tuple[int, ...], method: int, outside: int | None
) -> np.ndarray:
    """Apply a matrix that maps pixel corners, where OpenCV's maps pixel centres. `outside` None repeats the edge."""
    centred = matrix[:2].copy()
    centred[:, 2] += matrix[:2, :2].sum(axis=1) / 2 - 0.5
    border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    return cv2.warpAffine(image, centred, (shape[1], shape[0]), None, method, border, (outside or 0,))
