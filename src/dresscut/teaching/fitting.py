"""Fitting a taught class to its lessons."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from dresscut._util.boxes import Box, box_slices, mask_box
from dresscut.names import CLASSES, GARMENTS
from dresscut.network.instances import Instance, find_instances
from dresscut.network.labelling import name_outfit
from dresscut.network.session import Network, Prediction
from dresscut.teaching import classifier as parts
from dresscut.teaching.classifier import SPOT_TOKENS, Classifier, Sight

PATCH_PENALTY = 300.0  # per photo that shows the item, so ten are held as firmly as they need
KERNEL_PENALTY = 0.03


class Shown(NamedTuple):
    """A sight with the item's pixels on its grid."""

    sight: Sight
    truth: np.ndarray


class Study:
    """A lesson as one network sees it. Predictions are kept, so that refitting on some of the lessons is quick.

    `seen` is what `find_instances` gives for the photo, if that is at hand.
    """

    def __init__(
        self, network: Network, rgb: np.ndarray, mask: np.ndarray, seen: tuple[list[Instance], Prediction] | None = None
    ) -> None:
        self.network, self.rgb, self.mask, self.box = network, rgb, mask, mask_box(mask)
        self.seen = instances, coarse = seen or find_instances(network, rgb)
        self.coarse = self._shown(Sight.loose(coarse))
        self.instances = [self._shown(Sight(s, name_outfit(s, network.settings))) for s in instances]
        self._close: dict[Box, Shown] = {}

    def close(self, box: Box) -> Shown:
        """A loose item's own prediction at a place."""
        if box not in self._close:
            frame = parts.spot_frame(box, *self.mask.shape[::-1])
            self._close[box] = self._shown(Sight.loose(self.network.predict(self.rgb, frame, SPOT_TOKENS)))
        return self._close[box]

    def overlap(self, mask: np.ndarray) -> float:
        """The IoU of a mask with the lesson's, which is not empty."""
        return np.count_nonzero(mask & self.mask) / np.count_nonzero(mask | self.mask)

    def class_shares(self) -> np.ndarray:
        """The share of the item's pixels that instances' predictions give to each class."""
        shares = np.zeros(len(CLASSES))
        for (instance, _), truth in self.instances:
            x0, y0, x1, y1 = instance.prediction.box
            shares += (
                instance.probabilities[:, truth].sum(axis=1) * (x1 - x0) * (y1 - y0) / truth.size / self.mask.sum()
            )
        return shares

    def _shown(self, sight: Sight) -> Shown:
        prediction = sight.instance.prediction
        crop = self.mask[box_slices(prediction.box)].astype(np.float32)
        return Shown(sight, cv2.resize(crop, prediction.framed.shape[::-1], interpolation=cv2.INTER_AREA) > 0.5)


def fit(studies: Sequence[Study]) -> Classifier | None:
    """Fit to lessons of which some show the item. None if the network's predictions never resolve it."""
    examples = [study for study in studies if study.box]
    if not examples:
        return None
    shares = np.array([study.class_shares() for study in examples])
    kin = shares.mean(axis=0)[-len(GARMENTS) :]
    worn = np.mean([any(shown.sight.instance.worn for shown in study.instances) for study in examples])
    on_instances = np.mean(shares[:, 1:].sum(axis=1) > 0.6) >= 0.8 and (worn > 0.5 or kin.max() > 0.7)
    parent = GARMENTS[kin.argmax()] if on_instances and kin.max() > 0.3 else None

    usual = parts.unpack_usual(studies[0].network.settings["usual"], parent, 2 * studies[0].seen[1].features.shape[2])
    # The lessons of a loose item may show nobody at all, so the usual garments tell it what clothes look like.
    elsewhere = None if on_instances else usual
    spot = np.zeros(0, np.float32)
    if on_instances:
        shown = [one for study in studies for one in study.instances]
    else:
        spot = _patch_weights([study.coarse for study in studies], elsewhere)
        shown = [study.close(box) for study in examples for box in _pieces(study.mask)]
        for study in studies:
            shown += [study.close(box) for box in parts.spots(_prediction(study.coarse), spot, at_least_one=True)[:1]]
    positives = [one for one in shown if one.truth.any()]
    negatives = [one for one in shown if not one.truth.any()]
    if not positives or all(one.truth.all() for one in positives):
        return None
    patch = _patch_weights(shown, elsewhere)
    pixel = _pixel_weights(positives, negatives, parent, elsewhere)

    wanted = [parts.describe(_prediction(one), one.truth) for one in positives]
    unwanted = []
    for one in negatives:
        probability = parts.item_probability(one.sight, parent, patch, pixel)
        if (probability > 0.5).any() or parent is None:
            unwanted.append(parts.describe(_prediction(one), probability >= min(0.5, np.quantile(probability, 0.95))))
    if parent is None:  # with no kin to tell it from, the item's surroundings stand in
        unwanted += [parts.describe(_prediction(one), ~one.truth) for one in positives if not one.truth.all()]
    area = float(np.median([one.truth.mean() for one in positives]))
    return Classifier(parent, spot, patch, pixel, *_likeness(wanted, unwanted, usual), area)


def _prediction(shown: Shown) -> Prediction:
    return shown.sight.instance.prediction


def _pieces(mask: np.ndarray) -> list[Box]:
    """The boxes of a mask's largest separate things."""
    reach = max(mask.shape) // 40 + 1
    _, pieces = cv2.connectedComponents(cv2.dilate(mask.view(np.uint8), np.ones((reach, reach), np.uint8)))
    areas = np.bincount(pieces[mask])
    largest = [n for n in np.argsort(-areas)[:3] if areas[n] > 0.2 * areas.max()]
    return [box for n in largest if (box := mask_box(mask & (pieces == n)))]


def _patch_weights(shown: Sequence[Shown], elsewhere: np.ndarray | None) -> np.ndarray:
    """Ridge regression from a patch's features to the item's share of it, with the few item patches weighted up.

    Only the instances' patches count, unless there is `elsewhere`: features that are not the item, to add to them all.
    """
    rows, shares = [], []
    if elsewhere is not None:
        rows, shares = (
            [2 * np.pad(elsewhere, ((0, 0), (0, 1)), constant_values=3)],
            [np.zeros(len(elsewhere), np.float32)],
        )
    for (instance, _), truth in shown:
        prediction = instance.prediction
        share = parts.patch_shares(prediction, truth)
        used = (
            (elsewhere is not None)
            | (parts.patch_shares(prediction, 1 - instance.probabilities[0]) > 0.1)
            | (share > 0)
        )
        rows.append(
            np.hstack([prediction.features[used], prediction.texture[used], np.full((used.sum(), 1), 3, np.float32)])
        )
        shares.append(share[used])
    x, y = np.vstack(rows), np.concatenate(shares)
    emphasis = np.where(y > 0.3, np.float32(2), np.float32(1))
    x *= emphasis[:, None]
    penalty = PATCH_PENALTY * np.clip(sum(one.truth.any() for one in shown), 2, 10)
    weights = np.linalg.solve(x.T @ x + penalty * np.eye(x.shape[1], dtype=np.float32), x.T @ (y * emphasis))
    weights[-1] *= 3
    return weights.astype(np.float32)


def _pixel_weights(
    positives: Sequence[Shown], negatives: Sequence[Shown], parent: str | None, elsewhere: np.ndarray | None
) -> np.ndarray:
    """Logistic regression on `pixel_evidence`. Each half of the examples gets patch values from the other half."""
    from sklearn.linear_model import LogisticRegression

    rows, truths = [], []
    for half in range(min(len(positives), 2)):
        patch = _patch_weights([*(positives[1 - half :: 2] or positives), *negatives], elsewhere)
        for sight, truth in positives[half::2]:
            step = 1 if min(truth.sum(), (~truth).sum()) < 200 else 11
            rows.append(np.stack([plane.ravel()[::step] for plane in parts.pixel_evidence(sight, parent, patch)], 1))
            truths.append(truth.ravel()[::step])
    model = LogisticRegression(C=0.3).fit(np.vstack(rows), np.concatenate(truths))
    return np.append(model.coef_, model.intercept_).astype(np.float32)


def _likeness(
    wanted: Sequence[np.ndarray], unwanted: Sequence[np.ndarray], usual: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Kernel ridge regression to 1 for the examples, and to 0 for counter-examples and the parent's usual garments.

    Some of the usual ones are the item too, but they outline the parent class far better than ten photos can.
    """
    descriptors = np.vstack([*wanted, *unwanted, usual])
    counts = [len(wanted), len(unwanted), len(usual)]
    weights = np.repeat([1 / counts[0], 1 / max(counts[1], 20), 1 / max(counts[2], 30)], counts)
    centre, spread = descriptors.mean(axis=0), descriptors.std(axis=0) + 0.02
    support = parts.direction(descriptors, centre, spread)
    system = parts.kernel(support, support) + np.diag(KERNEL_PENALTY / weights)
    return centre, spread, support, np.linalg.solve(system, np.repeat([1, 0, 0], counts))
