"""Naming an instance's garments, once for each garment and not pixel by pixel.

The network's doubt shows as a garment in patches of two classes. Here each class is kept or dropped as a whole, by a
calibrated score, and a dropped class's probability goes to those that are kept, so no cloth is lost on the way.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import cv2
import numpy as np

from dresscut._util.numeric import sigmoid
from dresscut.names import CLASSES, CLOTHES, GARMENTS, NOT_GARMENTS
from dresscut.network.instances import Instance

# What the network mistakes each one-piece for.
PARTS = {"dress": ("top", "skirt", "jumpsuit"), "jumpsuit": ("top", "pants", "dress")}
KEEP = 0.4  # the score that a garment needs; a dress's own is fitted, to bound the share of false ones
SURE = 0.95  # the score at which a garment stands even beside a rival reading
CONFUSED = 0.65  # the share of a garment's probability that, shared with another, makes them one
SPECK = 0.02  # a piece smaller than this share of its class's largest is noise
SLIVER = 0.05  # of an instance: too little to be the expected garment
_UPPER = {"top", "outerwear"}


@dataclass
class Outfit:
    """A probability plane for background and for each name that an instance shows, and the garments' scores."""

    planes: dict[str, np.ndarray]
    scores: dict[str, float]

    def winners(self) -> dict[str, np.ndarray]:
        """The cells where each plane is the highest."""
        best = np.maximum.reduce(list(self.planes.values()))
        return {name: plane >= best for name, plane in self.planes.items()}

    def merge(self, name: str, into: str) -> None:
        """Give one name's probability to another."""
        if name != into and name in self.planes:
            self.planes[into] = self.planes.pop(name) + self.planes.get(into, 0)


def evidence(instance: Instance) -> np.ndarray:
    """For each class, the numbers that its score is a logistic function of."""
    probabilities = instance.probabilities[:, ::2, ::2].reshape(len(CLASSES), -1)
    mass = probabilities.sum(axis=1) + 1e-3
    firmness = np.clip(np.square(probabilities).sum(axis=1) / mass, 1e-3, 1 - 1e-3)
    share = np.log(mass / mass[1:].sum() + 1e-4)
    columns = [np.log(firmness / (1 - firmness)), share, instance.prediction.presence, np.ones(len(CLASSES))]
    return np.stack(columns, axis=1)


def class_scores(instance: Instance, settings: Mapping[str, Any]) -> dict[str, float]:
    """The probability that the instance shows each garment class."""
    weights = np.array([settings["weights"][name] for name in GARMENTS])
    logits = (evidence(instance)[len(NOT_GARMENTS) :] * weights).sum(axis=1)
    return dict(zip(GARMENTS, sigmoid(logits).tolist(), strict=True))


def name_outfit(instance: Instance, settings: Mapping[str, Any], expect: str | None = None) -> Outfit:
    """Decide which garments an instance shows. With `expect`, one of them gets that name."""
    scores = class_scores(instance, settings)
    kept = {name for name in GARMENTS if scores[name] >= (settings["dress"] if name == "dress" else KEEP)}
    if not instance.worn:  # a product is one garment, unless the network is sure of more
        best = max(CLOTHES, key=scores.__getitem__)
        kept -= {name for name in CLOTHES if name != best and scores[name] < SURE}
    if expect is not None and expect not in kept:
        if expect in PARTS or expect not in CLOTHES:
            kept.add(expect)
        elif whole := [name for name in PARTS if name in kept and expect in PARTS[name]]:
            kept = kept - {*whole} | {*PARTS[whole[0]][:2]}
    outfit = keep_only(instance, scores, kept, expect)
    _join_confused(outfit, expect)
    if expect is not None:
        _insist(outfit, instance, expect)
    drop_specks(outfit)
    return outfit


def keep_only(instance: Instance, scores: dict[str, float], kept: set[str], expect: str | None = None) -> Outfit:
    """The instance's planes, with those of garments that are not `kept` handed on."""
    outfit = Outfit(dict(zip(CLASSES, instance.probabilities, strict=True)), scores)
    if wholes := [name for name in PARTS if name in kept]:
        whole = max(wholes, key=lambda name: (name == expect, scores[name]))
        for part in PARTS[whole]:
            if not (part == "top" and min(scores[part], scores[whole]) > SURE):
                outfit.merge(part, whole)
    clothes = [name for name in CLOTHES if name in outfit.planes]
    cloth = sum(outfit.planes[name] for name in clothes)
    if not kept.intersection(clothes) and np.mean(cloth > 0.7) > 0.05:
        kept = kept | {max(clothes, key=lambda name: scores[name])}
    heirs = [name for name in clothes if name in kept]
    if heirs:
        factor = cloth / (sum(outfit.planes[name] for name in heirs) + 1e-20)
        outfit.planes.update({name: outfit.planes[name] * factor for name in heirs})
    elif not instance.worn:
        outfit.planes["background"] = outfit.planes["background"] + cloth
    outfit.planes = {name: plane for name, plane in outfit.planes.items() if name in kept or name in NOT_GARMENTS}
    return outfit


def _join_confused(outfit: Outfit, expect: str | None) -> None:
    """Two names that claim the same cloth are one garment, and the one that claims more of it stands."""
    coarse = {name: outfit.planes[name][::2, ::2] for name in CLOTHES if name in outfit.planes}
    ranked = sorted(coarse, key=lambda name: (name == expect, coarse[name].sum()))
    for weaker, stronger in combinations(ranked, 2):
        shared = np.minimum(coarse[weaker], coarse[stronger]).sum()
        if stronger in outfit.planes and shared > CONFUSED * min(coarse[weaker].sum(), coarse[stronger].sum()):
            outfit.merge(weaker, stronger)


def _insist(outfit: Outfit, instance: Instance, expect: str) -> None:
    """Make sure that some garment has the expected name. A lone product gets it whole, but for a bag in front."""
    areas = {name: int(cells.sum()) for name, cells in outfit.winners().items() if name != "background"}
    garments = [name for name, area in areas.items() if name in GARMENTS and area]
    total = sum(areas.values())
    if not instance.worn and areas["skin"] + areas["hair"] < 0.05 * total:
        distinct = expect in garments and outfit.scores[expect] > SURE
        for name in areas:
            in_front = name == "bag" and areas.get(expect, 0) > areas[name]
            if not (in_front or (distinct and outfit.scores.get(name, 0) > SURE)):
                outfit.merge(name, expect)
        return
    # A hoodie that a shop calls a top may be outerwear to the network, with a sliver of top at its collar.
    doubted = expect in _UPPER or (expect in PARTS and outfit.scores[expect] < KEEP)
    if areas.get(expect, 0) <= SLIVER * total * doubted and garments:
        winners, plane = outfit.winners(), instance.probabilities[CLASSES.index(expect)]

        def fit(name: str) -> tuple[bool, bool, float]:
            return name != expect, {name, expect} == _UPPER, plane[winners[name]].sum()

        outfit.merge(max(garments, key=fit), expect)


def drop_specks(outfit: Outfit) -> None:
    """Remove garments' stray crumbs, and the planes that win nowhere."""
    for name, cells in outfit.winners().items():
        if name == "background":
            continue
        count, pieces = cv2.connectedComponents(cells.view(np.uint8))
        areas = np.bincount(pieces[cells], minlength=count)
        if count == 1:
            del outfit.planes[name]
        elif name not in NOT_GARMENTS and (small := (areas > 0) & (areas < SPECK * areas.max())).any():
            near = cv2.dilate(small[pieces].view(np.uint8), np.ones((3, 3), np.uint8))
            outfit.planes[name] = np.where(near, np.float32(0), outfit.planes[name])
