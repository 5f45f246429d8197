"""Samples: composites whose truth is exact, and crops of labelled photos as they are."""

import cv2
import numpy as np
from numpy.random import Generator

from dresscut._image.shapes import dilated
from dresscut.training.refiner.canvas import any_colour, between, blurred, field, flat, lit, over, streaks, warped
from dresscut.training.refiner.priors import hard_prior, soft_prior
from dresscut.training.refiner.scene import Scene
from dresscut.training.refiner.sources import CLOTHES_IDS, FIGURE, HAIR, Crop, Sources, swatch

# A sample's uint8 planes. After the picture's three, each task has a prior, a truth and the truth's weight.
PLANES = 9
FIRST_PLANE = {"mask": 3, "alpha": 6}
LOGIT_STEP, WEIGHT_STEP = 1 / 16, 1 / 50  # what one level is worth; a logit of 0 is stored as 128

_REAL = 0.3
_KINDS = {"clothes": 0.34, "neckline": 0.28, "any": 0.1, "figure": 0.15, "hair": 0.13}
_BACKS = {"scene": 0.25, "neutral": 0.18, "coloured": 0.25, "like": 0.12, "skin": 0.08, "cloth": 0.09, "itself": 0.03}
_DARK_SKIN, _PALE_SKIN = np.array([70, 42, 30]), np.array([245, 205, 182])


def sample(rng: Generator, sources: Sources) -> np.ndarray | None:
    """PLANES x SIDE x SIDE, or None if too little of a subject was drawn."""
    real, kind = rng.random() < _REAL, _pick(rng, _KINDS)
    crop = sources.crop(rng, kind)
    scene = _as_labelled(rng, crop) if real else _composite(rng, sources, crop)
    if not scene.has_edge:
        return None
    if not real and kind == "hair":
        scene.add_strands(crop.labels == HAIR)
    elif crop.region in CLOTHES_IDS or (crop.region == FIGURE and kind != "hair"):
        if rng.random() < (0.75 if kind == "neckline" else 0.22) * (0.6 if real else 1):
            scene.add_straps()
        elif rng.random() < 0.07:
            scene.add_fringe()
        elif rng.random() < 0.04 and not real:
            scene.add_strands(field(rng, 120) > -0.3)
    if not real and rng.random() < 0.45:
        scene.add_shadow()
    if rng.random() < (0.1 if real else 0.35):
        scene.add_prop()

    softness = between(rng, 0.3, 1.3) if rng.random() < 0.92 else rng.uniform(1.3, 2.4)
    alpha, cover = blurred(scene.alpha, softness), blurred(np.maximum(scene.cover, scene.fuzz), 0.4)
    if real or rng.random() < 0.6:
        rgb = over(scene.fore, alpha, scene.back)
    else:
        rgb = blurred(over(scene.fore, scene.alpha, scene.back), softness)
    truth = np.clip(0.5 + 2 * (cover - 0.45), 0, 1)
    weights = [1 + extra * scene.thin * (1 - scene.body) for extra in (2, 1)]
    if real:
        weights = [weight * trust for weight, trust in zip(weights, _trust(crop), strict=True)]
    planes = [
        *(128 + soft_prior(rng, scene) / LOGIT_STEP, 255 * truth, weights[0] / WEIGHT_STEP),
        *(hard_prior(rng, scene) * np.float32(255), 255 * alpha, weights[1] / WEIGHT_STEP),
    ]
    stack = np.stack([*cv2.split(_photographed(rng, rgb, real)), *map(_bytes, planes)])
    return stack[..., ::-1] if rng.random() < 0.5 else stack


def _pick(rng: Generator, weights: dict[str, float]) -> str:
    return list(weights)[rng.choice(len(weights), p=list(weights.values()))]


def _bytes(values: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(np.maximum(values, 0))


def _as_labelled(rng: Generator, crop: Crop) -> Scene:
    scene = Scene(rng, crop.rgb, blurred(crop.mask.astype(np.float32), 0.7), crop.rgb)
    if crop.region != FIGURE and rng.random() < 0.35:  # a neighbour might be part of it
        neighbour = crop.labels == rng.choice(crop.labels.ravel())
        scene.doubts.append(((neighbour & ~crop.mask).astype(np.float32), rng.normal(-2.5, 1.1)))
    return scene


def _trust(crop: Crop) -> tuple[np.ndarray, np.ndarray]:
    """How far a label map is to be believed as a mask, and as alpha."""
    edge = cv2.morphologyEx(crop.mask.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).view(bool)
    loose = dilated(edge & dilated(crop.labels == HAIR, 3), 16)
    known = ~dilated(~crop.known, 2)
    return known * np.where(dilated(edge, 1), np.float32(0.3), np.float32(0.8)), known & ~dilated(edge, 3) & ~loose


def _composite(rng: Generator, sources: Sources, crop: Crop) -> Scene:
    """The crop's subject, cut a little inside its label so that none of the old background comes along."""
    body, fore = blurred(crop.mask.astype(np.float32), 2.2), crop.rgb
    bar = rng.uniform(0.8, 0.92)
    if rng.random() < 0.3 and crop.region != FIGURE:  # other cloth in the same shape, whose thin parts can then stay
        cloth = _cloth(rng, sources) if rng.random() < 0.75 else flat(any_colour(rng))
        fore, bar = lit(cloth, 1 + rng.uniform(0, 0.15) * streaks(rng, between(rng, 8, 40))), 0.45
    if rng.random() < 0.3:  # frills and creases
        scale = between(rng, 5, 25)
        body = np.minimum(body, warped(rng, body, scale * rng.uniform(0.05, 0.2), scale))
    slope = np.hypot(*(cv2.Sobel(body, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1))))
    body = np.clip(0.5 + (body - bar) / (slope + 1e-3), 0, 1)
    kind = _pick(rng, _BACKS)
    if rng.random() < (0.5 if kind == "like" else 0.06) and crop.region != FIGURE:  # black or white cloth
        grey = cv2.transform(fore, np.full((3, 3), rng.uniform(0.03, 0.08), np.float32))
        fore = grey + rng.uniform(0, 15) if rng.random() < 0.55 else 255 - rng.uniform(0, 25) - grey[::-1]
    scene = Scene(rng, fore, body, fore)
    if not scene.has_edge:
        return scene
    if kind == "itself":  # a cut through one cloth, which only the prior can place
        scene.fore = scene.back = sources.scene(rng) if rng.random() < 0.4 else _cloth(rng, sources)
        return scene
    scene.back = _back(rng, sources, kind, scene.colour())
    if rng.random() < 0.6:
        scene.add_rim_light()
    if rng.random() < {"coloured": 0.6, "scene": 0.1}.get(kind, 0):
        scene.add_sheer()
    elif rng.random() < 0.3:
        like_wall = kind in ("neutral", "like") and rng.random() < 0.6
        scene.add_sheer(np.array(cv2.mean(scene.back)[:3]) + rng.normal(0, 6) if like_wall else any_colour(rng))
    if kind != "skin" and crop.region != FIGURE and scene.opacity.min() == 1 and rng.random() < 0.4:
        scene.add_wearer(_skin(rng, sources))
    return scene


def _cloth(rng: Generator, sources: Sources, kind: str = "clothes") -> np.ndarray:
    crop = sources.crop(rng, kind)
    return swatch(crop.rgb, crop.mask)


def _skin(rng: Generator, sources: Sources) -> np.ndarray:
    """Of a person or a mannequin."""
    if rng.random() < 0.3:
        return _cloth(rng, sources, "skin")
    tone = _DARK_SKIN + rng.random() ** 0.7 * (_PALE_SKIN - _DARK_SKIN) + rng.normal(0, 5, 3)
    return flat(
        tone if rng.random() < 0.5 else rng.choice([25, 170, 205, 235]) + rng.uniform(0, 14) * np.array([1, 0, -1])
    )


def _back(rng: Generator, sources: Sources, kind: str, colour: np.ndarray) -> np.ndarray:
    if kind == "scene":
        return blurred(sources.scene(rng), between(rng, 0.2, 3))
    if kind == "cloth":
        return _cloth(rng, sources)
    if kind == "skin":
        return lit(_skin(rng, sources), 1 + 0.07 * field(rng, 50))
    if kind == "like":
        wall = colour + rng.choice([-1, 1]) * between(rng, 4, 30) + rng.normal(0, 3, 3)
    elif kind == "neutral":
        wall = rng.choice([255, rng.uniform(200, 255), rng.uniform(0, 40), rng.uniform(40, 200)]) + np.zeros(3)
        wall += rng.normal(0, 5, 3) * rng.integers(2)
    else:
        wall = rng.permutation([rng.uniform(0, 130), rng.uniform(0, 255), rng.uniform(130, 255)])
    picture = flat(np.clip(wall, 0, 255))
    if rng.random() < 0.35:
        return picture
    if rng.random() < 0.35:  # a carpet, a curtain or plaster
        texture = sources.scene(rng)
        picture += between(rng, 0.05, 0.4) * (texture - flat(cv2.mean(texture)[:3]))
    return lit(picture, 1 + between(rng, 0.005, 0.08) * field(rng, 120) + between(rng, 0.001, 0.03) * field(rng, 3))


def _photographed(rng: Generator, rgb: np.ndarray, real: bool) -> np.ndarray:
    """With a camera's exposure, sharpening, noise and compression, of which a real photo has some already."""
    if rng.random() < 0.5:
        rgb = cv2.transform(rgb, np.diag(between(rng, 0.7, 1.2) * rng.normal(1, 0.04, 3)))
    if rng.random() < (0.1 if real else 0.35):
        rgb = rgb + rng.uniform(0.2, 1.1) * (rgb - blurred(rgb, rng.uniform(0.7, 1.6)))
    if rng.random() < 0.55:
        rgb = rgb + cv2.merge([between(rng, 0.5, 5) * field(rng, rng.choice([1, 2]))] * 3)
    if rng.random() < (0.6 if real else 0.15):
        return _bytes(rgb)
    quality = int(100 - between(rng, 3, 45))
    _, data = cv2.imencode(".jpg", cv2.cvtColor(_bytes(rgb), cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))[..., ::-1]
