"""Max-margin training of the mixture of parts, with mined negatives.

A true pose must outscore every rival by one for each part that the rival misplaces. Each step draws a freshly
distorted photo, mines the rival that breaks this most, and takes a subgradient step on the hinge; the answer is the
mean of the later steps. Rivals come from photos without a person, as in Yang and Ramanan, and also from the same photo,
at the right scale or a wrong one, which is what teaches the model to place wrists and hems.
"""

from collections.abc import Callable, Sequence
from dataclasses import astuple

import numpy as np
from sklearn.cluster import KMeans

from dresscut._image.resample import rescale
from dresscut.paper.colours import torso_likeness
from dresscut.paper.detector import cell_centres, level_features
from dresscut.paper.hog import CELL, CHANNELS
from dresscut.paper.inference import FILTER, TYPES, Mixture, Placement, best_pose, patches, responses
from dresscut.paper.skeleton import ANKLE, CHEST, HEAD, MIRRORED, NECK, PARENTS, PART, PARTS, PERSON, both_sides
from dresscut.training.paper.annotations import STORED
from dresscut.training.paper.augmentation import Positive, background, distorted

_LOWER = both_sides(*range(CHEST, ANKLE + 1))
_RATE, _SPRING_RATE, _BIAS_RATE = 0.006, 0.0003, 0.02
_DECAY = 0.02  # the weight of the filters' squared norm
_LEAST_SPRING = 0.01
_NEAR, _FAR = 0.7, 3.0  # in cells: a part is right within the first, and wholly wrong past the second
_EMPTY_SHARE, _RESCALED_SHARE = 0.1, 0.2
_SECOND_SWEEP_SHARE = 0.7  # of steps see the torso's colours; one model serves both of the detector's sweeps


def fit_mixture(
    positives: Sequence[Positive], empty: Sequence[np.ndarray], steps: int, report: Callable[[str], None]
) -> Mixture:
    """Train on people, of whom some must be whole, and on RGB photos of nobody."""
    random = np.random.default_rng(0)
    anchors = _anchors(positives)
    springs = np.zeros((PARTS, TYPES, 2, 2), np.float32)
    springs[..., 0] = 0.1
    filters = np.zeros((PARTS, TYPES, FILTER, FILTER, CHANNELS), np.float32)
    mixture = Mixture(filters, anchors, springs, np.zeros((PARTS, TYPES, TYPES), np.float32))
    probabilities = _probabilities(positives)
    kept, losses = [], []
    for step, index in enumerate(random.choice(len(positives), steps, p=probabilities / probabilities.sum()), 1):
        losses.append(_learn(mixture, positives[index], empty, min(1, 2.2 - 2 * step / steps), random))
        if step % max(1, steps // 100) == 0 and step > steps / 2:
            kept.append(astuple(mixture))
        if step % max(1, steps // 10) == 0:
            report(f"detector: step {step} of {steps}, hinge loss {np.mean(losses):.2f}")
            losses.clear()
    return Mixture(*(np.mean(arrays, axis=0) for arrays in zip(*kept, strict=True)))


def _probabilities(positives: Sequence[Positive]) -> np.ndarray:
    """How often to draw each photo: whole ones more, and rare hem lengths more, or every dress would be found short."""
    whole = np.array([positive.whole for positive in positives])
    hems = np.array([np.ptp(positive.centres[:, 1]) for positive in positives]) / STORED
    bands = (hems[whole] / 0.1).astype(int)
    rarity = np.bincount(bands)[bands] ** -0.6
    probabilities = np.ones(len(positives))
    probabilities[whole] = 4 * rarity / rarity.mean()
    return probabilities


def _offsets(centres: np.ndarray) -> np.ndarray:
    """Each part's offset from its parent; for the root, from the neck."""
    return centres - centres[np.where(np.arange(PARTS) == HEAD, NECK, PARENTS)]


def _anchors(positives: Sequence[Positive]) -> np.ndarray:
    """The types of each part: k-means on its offset from its parent, over the photos and their mirror images."""
    cells = [positive.centres * PERSON / STORED / CELL for positive in positives]
    offsets = np.array([_offsets(view) for centres in cells for view in (centres, centres[MIRRORED] * (-1, 1))])
    whole = np.repeat([positive.whole for positive in positives], 2)
    anchors = np.zeros((PARTS, TYPES, 2), np.float32)
    random = np.random.default_rng(0)
    for part in range(PARTS):
        points = np.repeat(offsets[whole | (part not in _LOWER), part], TYPES, axis=0)
        points += random.normal(0, 0.05, points.shape)  # so that a few photos still give six distinct types
        anchors[part] = KMeans(TYPES, n_init=2, random_state=0).fit(points).cluster_centers_
    return anchors


def _learn(
    mixture: Mixture, positive: Positive, empty: Sequence[np.ndarray], pace: float, random: np.random.Generator
) -> float:
    """One step on one photo. Returns its hinge loss."""
    parents = PARENTS.copy()
    if not positive.whole:
        parents[_LOWER] = -1
    rgb, centres = distorted(positive, random)
    zoom = PERSON / STORED * 2 ** random.uniform(-0.08, 0.08)
    draw = random.random()
    level, likeness = rescale(rgb, zoom), None
    if draw >= _EMPTY_SHARE and random.random() < _SECOND_SWEEP_SHARE:
        likeness = torso_likeness(level, centres * zoom + random.normal(0, 2, 2), PART)
    features = level_features(level, likeness)
    cells = (centres * zoom - cell_centres(np.zeros(2))) / CELL
    types = np.linalg.norm(_offsets(cells)[:, None] - mixture.anchors, axis=2).argmin(axis=1)
    truth = Placement(np.clip(cells.round(), 0, np.array(patches(features).shape[1::-1]) - 1).astype(int), types)

    loss: np.ndarray | np.float32
    if draw < _EMPTY_SHARE:
        field, loss = level_features(background(empty, rgb, random)), np.float32(1)
    elif draw < _EMPTY_SHARE + _RESCALED_SHARE:
        zoom *= 2 ** (random.choice([-1, 1]) * random.uniform(0.2, 0.6))
        field = level_features(rescale(rgb, zoom), likeness)
        loss = 0.2 + 0.8 * _misplacement(centres * zoom, field)
    else:
        field, loss = features, _misplacement(centres * zoom, features)
    scores = responses(mixture, field)
    scores += loss
    rival_score, rival = best_pose(mixture, scores, parents)

    wanted, mined = _terms(mixture, features, truth, parents), _terms(mixture, field, rival, parents)
    weights = (mixture.filters, mixture.springs, mixture.biases)
    hinge = rival_score - sum(np.sum(w[index] * values) for w, (index, values) in zip(weights, wanted, strict=True))
    if hinge > 0:
        for sign, terms in ((pace, wanted), (-pace, mined)):
            for w, rate, (index, values) in zip(weights, (_RATE, _SPRING_RATE, _BIAS_RATE), terms, strict=True):
                w[index] += sign * rate * np.clip(values, -25, 25)
    mixture.filters[...] *= 1 - pace * _RATE * _DECAY
    np.maximum(mixture.springs[..., 0], _LEAST_SPRING, out=mixture.springs[..., 0])
    return max(float(hinge), 0)


def _terms(
    mixture: Mixture, features: np.ndarray, pose: Placement, parents: np.ndarray
) -> list[tuple[tuple[np.ndarray, ...], np.ndarray]]:
    """A pose's score is linear in the filters, springs and biases: which entries it uses, and by how much."""
    children = np.flatnonzero(parents >= 0)
    parts = np.append(HEAD, children)
    stretch = _offsets(pose.cells)[children] - mixture.anchors[children, pose.types[children]]
    return [
        ((parts, pose.types[parts]), patches(features)[pose.cells[parts, 1], pose.cells[parts, 0]]),
        ((children, pose.types[children]), -np.stack([stretch**2, stretch], axis=2)),
        ((parts, np.append(0, pose.types[parents[children]]), pose.types[parts]), np.ones(len(parts))),
    ]


def _misplacement(centres: np.ndarray, features: np.ndarray) -> np.ndarray:
    """From 0 to 1, how wrong each cell is for each part: parts x 1 x rows x columns."""
    rows, columns = patches(features).shape[:2]
    dx = (cell_centres(np.arange(columns)) - centres[:, :1]).astype(np.float32)
    dy = (cell_centres(np.arange(rows)) - centres[:, 1:]).astype(np.float32)
    distance = np.sqrt(dx[:, None, None, :] ** 2 + dy[:, None, :, None] ** 2) / CELL
    return np.clip((distance - _NEAR) / (_FAR - _NEAR), 0, 1)
