"""A garment as the network sees it in its photo, and cut out on white as a shop would show it."""

from typing import NamedTuple

import cv2
import numpy as np

from dresscut._image.feature_map import FeatureMap
from dresscut._util.boxes import Box, mask_box
from dresscut._util.model_files import ModelPaths
from dresscut.network import load_network
from dresscut.network.framing import crop_box
from dresscut.network.instances import CROP_TOKENS


class Staged(NamedTuple):
    """A picture, the garment's bool mask and box in it, and what the network saw there."""

    rgb: np.ndarray
    mask: np.ndarray
    box: Box
    feature_map: FeatureMap


def as_it_is(rgb: np.ndarray, mask: np.ndarray, instance: np.ndarray, model: ModelPaths) -> Staged:
    """The garment in `mask`, with the network framed on `instance`."""
    network = load_network(model)
    prediction = network.predict(rgb, crop_box(_box(instance), rgb.shape[1], rgb.shape[0]), CROP_TOKENS)
    return Staged(rgb, mask, _box(mask), network.feature_map(prediction))


def on_white(
    rgb: np.ndarray, mask: np.ndarray, kept: np.ndarray, random: np.random.Generator, model: ModelPaths
) -> Staged:
    """The `kept` pixels on white, framed around the garment, a little turned and stretched, and relit."""
    x0, y0, x1, y1 = _box(mask)
    scale = random.uniform(0.7, 1.3)
    side = round(max(x1 - x0, y1 - y0) * scale * random.uniform(1.4, 1.9))
    turn = cv2.getRotationMatrix2D((0, 0), random.normal(0, 4), scale)[:, :2]
    linear = turn @ [[np.exp(random.normal(0, 0.12)), random.normal(0, 0.05)], [0, 1]]
    matrix = np.column_stack([linear, side / 2 - linear @ ((x0 + x1) / 2, (y0 + y1) / 2)])
    mask, kept = (cv2.warpAffine(plane * np.uint8(255), matrix, (side, side)) for plane in (mask, kept))
    share = kept[..., None] / np.float32(255)
    pixels = (cv2.warpAffine(_relit(rgb, random), matrix, (side, side)) * share + 255 * (1 - share)).astype(np.uint8)
    return as_it_is(pixels, mask > 127, kept > 127, model)


def _relit(rgb: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Half of the time the same shoot's light, and otherwise another day's."""
    change = random.choice([0.25, 1.0])
    gains = np.exp(change * (random.normal(0, 0.12) + random.normal(0, 0.025, 3)))
    curve = np.linspace(0, 1, 256)[:, None] ** np.exp(change * random.normal(0, 0.1)) * gains
    return cv2.LUT(rgb, (255 * curve.clip(0, 1)).round().astype(np.uint8)[:, None])


def _box(mask: np.ndarray) -> Box:
    return mask_box(mask) or (0, 0, mask.shape[1], mask.shape[0])
