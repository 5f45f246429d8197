"""Instances with drawn probabilities, so that what follows the network can be tested without it."""

import numpy as np

from dresscut.names import CLASSES, GARMENTS, JOINTS
from dresscut.network.instances import Instance
from dresscut.network.session import Prediction

SETTINGS = {"weights": {name: [0, 0, 1, 0] for name in GARMENTS}, "dress": 0.5}  # a score is its presence logit


def drawn_prediction(*parts, shape=(64, 32), worn=True, **presence):
    """Each part is (rows, columns, {class: probability}). Keywords give the classes' presence logits."""
    probabilities = np.full((len(CLASSES), *shape), 1e-5, np.float32)
    probabilities[0] = 1
    for rows, columns, shares in parts:
        probabilities[:, rows, columns] = np.array([shares.get(name, 1e-5) for name in CLASSES])[:, None, None]
    logits = np.array([5 if worn else -5, *(presence.get(name, -8) for name in CLASSES[1:])], np.float32)
    cells = (shape[0] // 4, shape[1] // 4)
    features = np.zeros((shape[0] // 8, shape[1] // 8, 384), np.float32)
    return Prediction(
        (0, 0, 2 * shape[1], 2 * shape[0]),
        np.log(probabilities),
        np.full(shape, 5, np.float32),
        np.full((len(JOINTS), *cells), -8, np.float32),
        np.zeros((8, *cells), np.float32),
        logits,
        features,
        features,
    )


def drawn_instance(*parts, **options):
    prediction = drawn_prediction(*parts, **options)
    return Instance(prediction, prediction.probabilities)
