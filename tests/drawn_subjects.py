"""Subjects with drawn probabilities, so that what follows the network can be tested without it."""

import numpy as np

from dresscut.names import CLASSES, GARMENTS, JOINTS
from dresscut.network.session import Look
from dresscut.network.subjects import Subject

SETTINGS = {"weights": {name: [0, 0, 1, 0, 0] for name in GARMENTS}, "dress": 0.5}  # a score is its presence logit


def drawn_look(*parts, shape=(64, 32), worn=True, **presence):
    """Each part is (rows, columns, {class: chance}). Keywords give the classes' presence logits."""
    chances = np.full((len(CLASSES), *shape), 1e-5, np.float32)
    chances[0] = 1
    for rows, columns, shares in parts:
        chances[:, rows, columns] = np.array([shares.get(name, 1e-5) for name in CLASSES])[:, None, None]
    logits = np.array([5 if worn else -5, *(presence.get(name, -8) for name in CLASSES[1:])], np.float32)
    cells = (shape[0] // 4, shape[1] // 4)
    features = np.zeros((shape[0] // 8, shape[1] // 8, 384), np.float32)
    return Look(
        (0, 0, 2 * shape[1], 2 * shape[0]),
        np.zeros((2 * shape[0], 2 * shape[1], 3), np.uint8),
        np.log(chances),
        np.full(shape, 5, np.float32),
        np.full((len(JOINTS), *cells), -8, np.float32),
        np.zeros((8, *cells), np.float32),
        logits,
        features,
        features,
    )


def drawn_subject(*parts, **options):
    look = drawn_look(*parts, **options)
    return Subject(look, look.chances)
