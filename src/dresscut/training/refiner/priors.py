"""The truth, spoilt as the network's logits and as a finished mask are."""

import cv2
import numpy as np
from numpy.random import Generator

from dresscut.training.refiner.canvas import SIDE, X, Y, between, blurred, field, warped
from dresscut.training.refiner.scene import Scene


def soft_prior(rng: Generator, scene: Scene) -> np.ndarray:
    """Logits from a coarse grid: blurred, a little out of place, weak on thin parts and in doubt here and there."""
    cell = between(rng, 1.8, 5.5)
    side = round(SIDE / cell)

    def coarse(plane: np.ndarray) -> np.ndarray:
        return cv2.resize(blurred(plane, cell / 2.5), (side, side))

    body = np.maximum(scene.body, blurred(scene.fuzz, 2))
    if rng.random() < 0.35:  # corners, narrow parts and narrow gaps are lost
        body = np.clip(0.5 + 3 * (blurred(body, between(rng, 1.5, 5)) - 0.5), 0, 1)
    seen = rng.choice([0, between(rng, 0.03, 0.6), rng.uniform(0.6, 2)], p=[0.25, 0.45, 0.3])
    seen = seen if scene.plain_thin else max(seen, rng.uniform(0.4, 1))
    cover = np.maximum(body, scene.thin * seen * np.exp(0.6 * field(rng, 50)))
    small = coarse(np.minimum(cover, 1 + scene.thin))
    probability = np.clip(0.98 * blurred(small, between(rng, 0.4, 1.4)) + 0.02 * blurred(small, 3), 2e-4, 1 - 2e-4)
    logits = np.log(probability / (1 - probability)) * between(rng, 0.7, 1.7) + rng.normal(0, 0.5)
    inside, outside = (top * np.exp(0.25 * field(rng, 60, side)) for top in (between(rng, 3, 12), between(rng, 4, 16)))
    bound = np.where(logits > 0, inside, outside)
    logits = bound * np.tanh(logits / bound)
    for part, logit in [*scene.doubts, *_blots(rng, scene)]:
        share = np.clip(1.3 * blurred(coarse(part), 0.8), 0, 1)
        pulled = logits + share * (logit + 0.7 * field(rng, 30, side) - logits)
        own = (part * scene.body).sum() > 0.5 * part.sum()
        logits = np.minimum(logits, pulled) if own else np.maximum(logits, pulled)
    logits += rng.uniform(0, 0.7) * field(rng, between(rng, 8, 40), side)
    return warped(rng, cv2.resize(logits, (SIDE, SIDE)), cell * between(rng, 0.12, 0.8), between(rng, 14, 70))


def hard_prior(rng: Generator, scene: Scene) -> np.ndarray:
    """A mask that is exact, or off by a pixel or so, or now and then by a few."""
    fuzz = blurred(np.maximum(scene.body, scene.fuzz), 1.5) * rng.uniform(0.8, 1.7) * (scene.fuzz > 0)
    cover = np.maximum(scene.cover, np.minimum(blurred(fuzz, 1), 1))
    if rng.random() < 0.2:
        return cover > 0.5
    error = between(rng, 0.25, 1.1) if rng.random() < 0.75 else rng.uniform(1, 2.6)
    moved = warped(rng, np.dstack([cover, scene.thin]), error, between(rng, 6 * max(error, 1), 60))
    bar = np.clip(rng.normal(0.48, 0.11) + 0.08 * field(rng, between(rng, 3, 20)), 0.12, 0.88)
    return (blurred(moved[..., 0], between(rng, 0.6, 1.8)) > bar) | (moved[..., 1] > 0.5)


def _blots(rng: Generator, scene: Scene) -> list[tuple[np.ndarray, float]]:
    """Holes, bites and bulges that nothing in the picture accounts for."""
    blots = []
    for _ in range(rng.choice(3, p=[0.55, 0.3, 0.15])):
        x, y = rng.uniform(20, SIDE - 20, 2).tolist()
        blot = np.clip(between(rng, 5, 28) * (1 + 0.3 * field(rng, 25)) - np.hypot(X - x, Y - y), 0, 1)
        bite = rng.random() < 0.6
        blots.append((blot * (scene.body if bite else 1 - scene.cover), rng.normal(-0.6 if bite else 0, 1.3)))
    return blots
