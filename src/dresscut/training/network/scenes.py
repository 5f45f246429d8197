"""Training pictures: figures as they were photographed or pasted elsewhere, seen whole or framed on one subject."""

from dataclasses import dataclass

import cv2
import numpy as np

from dresscut.dataset import IGNORE
from dresscut.geometry import Box, mask_box, union_box
from dresscut.names import JOINTS
from dresscut.network.framing import CELL, STRIDE, close_up, grid_size
from dresscut.resample import resize
from dresscut.training.network.corpus import Corpus
from dresscut.training.network.figures import Figure, as_mannequin, as_product, mirrored, reclothed, swatch, tiled


@dataclass
class Sample:
    """A picture and its targets; see `model.Output`. Targets that are not known are None."""

    rgb: np.ndarray
    labels: np.ndarray
    owners: np.ndarray  # on the grid of `labels`: 0 for background, 1 for the first subject, and so on
    heat: np.ndarray | None
    framed: bool  # whether the picture is a close look at subject 1
    worn: bool | None


@dataclass
class _Placed:
    figure: Figure
    scale: float = 1.0
    x: float = 0.0
    y: float = 0.0
    depth: float = 0.0

    @property
    def box(self) -> Box:
        height, width = self.figure.labels.shape
        box = np.array(mask_box(self.figure.labels > 0) or (0, 0, width, height))
        x0, y0, x1, y1 = (box * self.scale + [self.x, self.y] * 2).round().astype(int).tolist()
        return x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)


def draw_sample(corpus: Corpus, rng: np.random.Generator, detail: float = 1.0) -> Sample:
    """A random training picture. A `detail` below 1 makes close looks smaller, and so cheaper."""
    grouped = rng.random() < 0.17 and corpus.has_joints
    framed = rng.random() < (0.45 if grouped else 0.78)
    if grouped:
        placed, pasted = _group(corpus, rng), True
    else:
        figure = _dressed(corpus.draw(rng), corpus, rng)
        pasted = bool(figure.labels.any()) and rng.random() < 0.3
        if pasted and figure.worn and (luck := rng.random()) < 0.5:
            figure = (as_mannequin if luck < 0.3 else as_product)(figure, rng)
        placed = [_Placed(figure)]

    photo = _photo_edges(placed, pasted, framed, rng)
    frame = _jittered(placed[0].box, photo, rng) if framed else photo
    width, height = frame[2] - frame[0], frame[3] - frame[1]
    wide = grouped or width > 1.3 * height
    tokens = rng.uniform(330, 460) * detail if framed else rng.uniform(*((220, 460) if wide else (150, 230)))
    size = grid_size(width * rng.uniform(0.92, 1.08), height, int(tokens))
    sample = _render(placed, frame, size, _backdrop(corpus, size, rng) if pasted else None, rng)
    sample.framed = framed
    sample.rgb = _relit(sample.rgb, rng)
    return sample


def _dressed(figure: Figure, corpus: Corpus, rng: np.random.Generator) -> Figure:
    chance = 0.45 if figure.has("skirt").any() else 0.25 if figure.has("dress").any() else 0.12
    if figure.worn and rng.random() < chance:
        figure = reclothed(figure, (swatch(corpus.draw_cloth(rng), rng), swatch(corpus.draw_cloth(rng), rng)), rng)
    return mirrored(figure) if rng.random() < 0.5 else figure


def _group(corpus: Corpus, rng: np.random.Generator) -> list[_Placed]:
    """Two to five people in a row, some overlapping, in random order."""
    placed, right = [], 0.0
    for _ in range(rng.choice([2, 2, 3, 3, 4, 5])):
        one = _Placed(_dressed(corpus.draw_posed(rng), corpus, rng), depth=rng.random())
        x0, y0, x1, y1 = one.box
        one.scale = 700 * rng.uniform(0.72, 1.05) / (y1 - y0)
        width = (x1 - x0) * one.scale
        left = right + width * rng.uniform(-0.45, 0.25)
        one.x, one.y, right = left - x0 * one.scale, rng.uniform(-50, 50) - y1 * one.scale, left + width
        placed.append(one)
    return [placed[index] for index in rng.permutation(len(placed))]


def _photo_edges(placed: list[_Placed], pasted: bool, framed: bool, rng: np.random.Generator) -> Box:
    """Where the imagined photo ends: at the real one's edges, far out, or cutting through the body."""
    x0, y0, x1, y1 = union_box(one.box for one in placed)
    figure, height = placed[0].figure, y1 - y0
    edges = np.array([0, 0, figure.labels.shape[1], figure.labels.shape[0]], float)
    if pasted:
        room = rng.uniform(0.02, 0.25, 4)
        if not framed and rng.random() < (0.5 if len(placed) == 1 else 0.2):
            room = rng.random(4) * (2.2, 0.9, 2.2, 0.9) if figure.worn else rng.random(4) * 0.7
        edges = np.array([x0, y0, x1, y1]) + room * max(height, (x1 - x0) / len(placed)) * (-1, -1, 1, 1)
    if figure.worn and figure.joints is not None and (luck := rng.random()) < 0.2:
        if luck < 0.13 or len(placed) > 1:
            edges[3] = y0 + height * rng.uniform(0.5 if len(placed) > 1 else 0.35, 0.8)
        else:
            edges[1] = y0 + height * rng.uniform(0.12, 0.45)
    left, top, right, bottom = edges.round().astype(int).tolist()
    return left, top, right, max(bottom, top + 1)


def _jittered(box: Box, photo: Box, rng: np.random.Generator) -> Box:
    """The close look that an imperfect first look would lead to."""
    origin, limit = np.array(photo[:2] * 2), np.array(photo[2:] * 2) - photo[:2] * 2
    shaken = np.array(box) - origin + rng.normal(0, 0.017, 4) * max(box[2] - box[0], box[3] - box[1])
    x0, y0, x1, y1 = np.clip(shaken, 0, limit - (1, 1, 0, 0)).astype(int).tolist()
    x0, y0, x1, y1 = (close_up((x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)), *limit[:2]) + origin).tolist()
    return x0, y0, x1, y1


def _render(
    placed: list[_Placed], frame: Box, size: tuple[int, int], backdrop: np.ndarray | None, rng: np.random.Generator
) -> Sample:
    width, height = size
    zoom = np.array([width / (frame[2] - frame[0]), height / (frame[3] - frame[1])])
    tilt = rng.normal(0, 4 if placed[0].figure.worn else 8) if rng.random() < 0.5 else 0
    turn = np.vstack([cv2.getRotationMatrix2D((width / 2, height / 2), tilt, 1), (0, 0, 1)])
    rgb = backdrop
    labels, owners = np.zeros((2, height // STRIDE, width // STRIDE), np.uint8)
    heat = np.zeros((len(JOINTS), height // CELL, width // CELL), np.float32)
    for owner, one in sorted(enumerate(placed, 1), key=lambda pair: pair[1].depth):
        figure, (sx, sy), (dx, dy) = one.figure, zoom * one.scale, zoom * (one.x - frame[0], one.y - frame[1])
        to_view = turn @ [[sx, 0, dx], [0, sy, dy], [0, 0, 1]]
        rows, columns = figure.labels.shape
        small = (max(round(columns * min(sx, 1)), 1), max(round(rows * min(sy, 1)), 1))
        from_small = to_view @ np.diag([columns / small[0], rows / small[1], 1])
        own = _warp(figure.labels, np.diag([1 / STRIDE, 1 / STRIDE, 1]) @ to_view, labels.shape, cv2.INTER_NEAREST)
        pixels = _warp(resize(figure.rgb, small), from_small, (height, width), cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
        if rgb is None:
            rgb = pixels
            inside = _warp(np.ones_like(figure.labels), np.diag([1 / STRIDE, 1 / STRIDE, 1]) @ to_view, labels.shape, 0)
            labels[inside == 0] = IGNORE
        else:
            cover = resize((figure.labels > 0).astype(np.float32), small)
            alpha = _warp(cover, from_small, (height, width), cv2.INTER_LINEAR)
            if rng.random() < 0.4:  # a soft shadow, which is background
                shadow = np.roll(cv2.blur(alpha, (15, 15)), rng.integers(-6, 7, 2), (0, 1))
                rgb = (rgb * (1 - rng.uniform(0.05, 0.3) * shadow[..., None])).astype(np.uint8)
            rgb = cv2.blendLinear(pixels, rgb, alpha, 1 - alpha)
        labels[own > 0], owners[own > 0] = own[own > 0], owner
        if figure.joints is not None:
            points = ((figure.joints + 0.5) @ to_view[:2, :2].T + to_view[:2, 2]) / CELL - 0.5
            spread = max(0.9, 0.022 * (one.box[3] - one.box[1]) * zoom[1] / CELL)
            ys, xs = np.indices(heat.shape[1:])
            distance = (xs - points[:, 0, None, None]) ** 2 + (ys - points[:, 1, None, None]) ** 2
            heat = np.fmax(heat, np.exp(-distance / (2 * spread**2)).astype(np.float32))
    assert rgb is not None
    posed = all(one.figure.joints is not None for one in placed)
    return Sample(rgb, labels, owners, heat if posed else None, False, placed[0].figure.worn)


def _warp(image: np.ndarray, matrix: np.ndarray, shape: tuple[int, ...], method: int, border: int = 0) -> np.ndarray:
    """Apply a matrix that maps pixel corners, where OpenCV's maps pixel centres."""
    centred = matrix[:2].copy()
    centred[:, 2] += matrix[:2, :2].sum(axis=1) / 2 - 0.5
    return cv2.warpAffine(image, centred, (shape[1], shape[0]), flags=method, borderMode=border)


def _backdrop(corpus: Corpus, size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """A photo of nothing, the margin of another photo, or a studio wall with or without its clutter."""
    width, height = size
    if (luck := rng.random()) < 0.45:
        other = _Placed(corpus.draw_scenery(rng))
        x0, _, x1, _ = other.box
        rgb = other.figure.rgb
        strip = max(rgb[:, :x0], rgb[:, x1:], key=np.size) if other.figure.labels.any() else rgb
        if strip.shape[1] > 0.1 * len(strip):
            columns = max(round(strip.shape[1] * height / len(strip) * rng.uniform(1, 2)), 1)
            return tiled(resize(np.ascontiguousarray(strip), (columns, height)), height, width)
    if luck > 0.85:
        return np.full((height, width, 3), 255, np.uint8)
    tone = rng.uniform(205, 255) + rng.normal(0, 6, 3) if rng.random() < 0.7 else rng.uniform(0, 255, 3)
    wall = cv2.resize((tone + rng.normal(0, 8, (3, 2, 1))).astype(np.float32), size, interpolation=cv2.INTER_CUBIC)
    for _ in range(rng.integers(5) * (rng.random() < 0.5)):
        start, end = (rng.random((2, 2)) * size).astype(int).tolist()
        axis = rng.integers(2)
        end[axis] = start[axis] = int(size[axis] * rng.beta(0.4, 0.4))
        cv2.line(wall, start, end, (rng.uniform(0, 220) + rng.normal(0, 10, 3)).tolist(), int(rng.integers(1, 30)))
    return np.clip(wall, 0, 255).astype(np.uint8)


def _relit(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another camera: exposure, tint, fading, saturation, hue, softness and compression."""
    if rng.random() < 0.25:
        return rgb
    saturation = 0 if rng.random() < 0.04 else rng.uniform(0.6, 1.3)
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([[0.3, 0.59, 0.11]] * 3)
    rgb = cv2.transform(rgb, mix[rng.permutation(3)] if rng.random() < 0.06 else mix)
    black = rng.uniform(0, 0.18) * (rng.random() < 0.3) * rng.uniform(0.5, 1, 3)
    curve = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.22) + rng.normal(0, 0.05, 3))
    curve = black + curve * (rng.uniform(0.8, 1.15) + rng.normal(0, 0.03, 3) - black)
    rgb = cv2.LUT(rgb, np.clip(curve * 255, 0, 255).astype(np.uint8)[None])
    if rng.random() < 0.15:
        rgb = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.4, 1.1))
    if rng.random() < 0.2:
        encoded = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])[1]
        rgb = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return rgb
