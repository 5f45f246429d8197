"""What surrounds a training figure: backdrops, light and cameras; and drawn pictures of nothing."""

import cv2
import numpy as np

from dresscut._image.resample import resize
from dresscut.training.network.figures import tiled

_NOTICES = ("No image", "Image coming soon", "NO PHOTO", "Not available", "600 x 800", "SALE", "Size guide", "404")


def backdrop(scenery: np.ndarray | None, size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """A photo of nothing, the margin of another photo, or a studio wall with or without its clutter."""
    width, height = size
    if (luck := rng.random()) < 0.45 and scenery is not None:
        columns = max(round(scenery.shape[1] * height / len(scenery) * rng.uniform(1, 2)), 1)
        return tiled(resize(scenery, (columns, height)), height, width)
    if luck > 0.82:
        return np.full((height, width, 3), 255, np.uint8)
    tone = rng.uniform(205, 255) + rng.normal(0, 6, 3) if rng.random() < 0.7 else rng.uniform(0, 255, 3)
    wall = cv2.resize((tone + rng.normal(0, 8, (3, 2, 1))).astype(np.float32), size, interpolation=cv2.INTER_CUBIC)
    for _ in range(rng.integers(5) * (rng.random() < 0.5)):
        start, end = (rng.random((2, 2)) * size).astype(int).tolist()
        axis = rng.integers(2)
        end[axis] = start[axis] = int(size[axis] * rng.beta(0.4, 0.4))
        cv2.line(wall, start, end, (rng.uniform(0, 220) + rng.normal(0, 10, 3)).tolist(), int(rng.integers(1, 30)))
    return np.clip(wall, 0, 255).astype(np.uint8)


def relit(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another camera: exposure, tint, fading, saturation, hue, softness and compression."""
    if rng.random() < 0.25:
        return rgb
    saturation = 0 if rng.random() < 0.04 else rng.uniform(0.6, 1.3)
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([[0.3, 0.59, 0.11]] * 3)
    rgb = cv2.transform(rgb, mix[rng.permutation(3)] if rng.random() < 0.06 else mix)
    black = rng.uniform(0, 0.18) * (rng.random() < 0.3) * rng.uniform(0.5, 1, 3)
    curve = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.22) + rng.normal(0, 0.05, 3))
    curve = black + curve * (rng.uniform(0.8, 1.15) + rng.normal(0, 0.03, 3) - black)
    curve *= rng.uniform(0.35, 0.8) if rng.random() < 0.07 else 1
    rgb = cv2.LUT(rgb, np.clip(curve * 255, 0, 255).astype(np.uint8)[None])
    if rng.random() < 0.15:
        rgb = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.4, 1.1))
    if rng.random() < 0.25:
        encoded = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 95))])[1]
        rgb = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return rgb


def placeholder(rng: np.random.Generator) -> np.ndarray:
    """What a shop shows in place of a photo: an icon and some words on a plain ground."""
    height, width = rng.integers(300, 600, 2).tolist()
    grey = rng.uniform(200, 270) if rng.random() < 0.8 else rng.uniform(-10, 25)
    ground = np.full(3, grey) if rng.random() < 0.75 else rng.uniform(0, 255, 3)
    rgb = np.full((height, width, 3), ground.clip(0, 255), np.uint8)
    ink = ((ground - rng.uniform(35, 200) + rng.normal(0, 30, 3) * (rng.random() < 0.3)) % 256).tolist()
    centre, reach = np.array([width / 2, height * rng.uniform(0.35, 0.5)]), rng.uniform(0.1, 0.4) * min(width, height)
    for _ in range(rng.integers(5)):
        points = (centre + reach * rng.uniform(-1, 1, (3, 2))).astype(np.int32)
        corners = [(centre + sign * reach * rng.uniform(0.6, 1, 2)).astype(int).tolist() for sign in (-1, 1)]
        stroke = int(rng.choice([-1, 3, 6, 12]))
        match rng.integers(4):
            case 0:
                cv2.rectangle(rgb, corners[0], corners[1], ink, stroke)
            case 1:
                cv2.circle(rgb, points[0].tolist(), int(reach * rng.uniform(0.1, 0.8)), ink, stroke, cv2.LINE_AA)
            case 2:
                cv2.fillPoly(rgb, [points], ink, cv2.LINE_AA)
            case _:
                cv2.line(rgb, corners[0], corners[1], ink, abs(stroke), cv2.LINE_AA)
    for _ in range(rng.integers(3)):
        place = (int(width * rng.uniform(0.03, 0.35)), int(height * rng.uniform(0.3, 0.9)))
        font, size, stroke = int(rng.integers(5)), rng.uniform(0.7, 2), int(rng.integers(1, 5))
        cv2.putText(rgb, str(rng.choice(_NOTICES)), place, font, size, ink, stroke, cv2.LINE_AA)
    return rgb
