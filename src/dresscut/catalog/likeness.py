"""How much a product looks like a garment.

A product is the very garment, or one that a reader would call similar, or neither. The odds of the first against the
last follow from the distance between their vectors. Those of the second also count their shades and attributes.
A score is the probability of either, so a product that is close enough to be the same leads whatever its attributes.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from dresscut._image.feature_map import Head
from dresscut.attributes.values import SLOTS, VALUES, WIDTH
from dresscut.catalog.block import Block, Shelf, code_table
from dresscut.catalog.metric import SHADES
from dresscut.catalog.product import CERTAIN
from dresscut.names import GARMENTS

MIN_SCORE = 0.55
"""By default, nothing that scores less is suggested."""

# Classes that a photo alone often cannot tell apart: a hoodie, a playsuit, leggings.
_LOOKALIKES = {"top": "outerwear", "dress": "jumpsuit", "pants": "legwear"}
_LOOKALIKES |= {second: first for first, second in _LOOKALIKES.items()}
_LEAST_DOUBT = 0.2  # shops and readers disagree on those names too, however sure the network is
_GUESSED_PRODUCT_DOUBT = 0.5
_LEAST_DISTANCE = 0.01
_STEP_COSTS = np.array([0, 0.9, 1.1, 1.25])  # for lengths or sleeves that are so many steps apart
_CLASH_COST = 2.0  # for two colours that are in none of these families together; "multi" goes with all
_FAMILIES = (
    *("black grey", "black blue", "black brown", "white grey silver", "white beige pink", "beige brown gold"),
    *("yellow gold orange", "red orange", "red brown", "red pink purple", "blue purple", "blue green"),
)
_UNSEEN_COST = 0.7  # of an attribute that the product's photos do not show: about that of a value drawn at random


class Calibration(NamedTuple):
    """What turns two garments' differences into logits.

    same: a slope and an intercept against `closeness`, at even prior odds.
    priors: the logarithm of the prior odds of the same garment, and a weight for the distance between shades. There is
        a row for each of `GARMENTS` and, last, for a garment without attributes.
    similar: for each of those, weights for `closeness`, the distance between shades and `disagreement`, and a bias.
    """

    same: np.ndarray
    priors: np.ndarray
    similar: np.ndarray

    @classmethod
    def of(cls, head: Head) -> "Calibration":
        """The calibration in a model's head."""
        return cls(*(head[f"likeness.{name}"] for name in cls._fields))

    def arrays(self) -> dict[str, np.ndarray]:
        """Its part of the head."""
        return {f"likeness.{name}": np.asarray(part, np.float32) for name, part in self._asdict().items()}

    def odds(self, row: int | np.ndarray, near: np.ndarray, shades: np.ndarray, unlike: np.ndarray) -> np.ndarray:
        """The odds of the same or a similar garment, for the class in this row of `similar`.

        `shades` is a squared distance. It is squared again, since readers forgive another shade but not another colour.
        """
        slope, shade_weight, attribute_weight, bias = self.similar[row].T
        prior, colourway_weight = self.priors[row].T
        same = self.same[0] * near + self.same[1] + prior - colourway_weight * shades**2
        similar = slope * near - shade_weight * shades**2 - attribute_weight * unlike + bias
        return np.exp(same, dtype=float) + np.exp(similar, dtype=float)


def closeness(squared_distances: np.ndarray) -> np.ndarray:
    """What the logits are linear in."""
    return -np.log(np.maximum(squared_distances, 0) + _LEAST_DISTANCE)


def disagreement(probabilities: np.ndarray) -> tuple[float, np.ndarray]:
    """How many of a garment's attributes a product is expected to differ in: a constant, and a weight for each of the
    product's probabilities.
    """
    constant, weights = 0.0, np.zeros(WIDTH, np.float32)
    for name, slot in SLOTS.items():
        if (own := probabilities[slot]).any():
            constant, weights[slot] = constant + _UNSEEN_COST, own @ _costs(name) - _UNSEEN_COST
    return constant, weights


@cache
def _costs(name: str) -> np.ndarray:
    """How much each two values of an attribute differ: 0 if they are the same, and mostly 1."""
    values = VALUES[name]
    steps = np.abs(np.arange(len(values))[:, None] - np.arange(len(values)))
    if name == "colour":
        members = np.array([[value in f"{family} multi".split() for family in _FAMILIES] for value in values])
        return np.where(members @ members.T, steps > 0, _CLASH_COST)
    return _STEP_COSTS[steps] if name in ("length", "sleeves") else steps > 0


class Query(NamedTuple):
    """All that a search needs of one garment, as plain data.

    parent: the class that its own was taught from. told: the caller vouches for its name.
    """

    label: str
    score: float
    parent: str | None
    told: bool
    vector: list[float]
    probabilities: list[float]

    def shelves(self) -> dict[Shelf, float]:
        """Where its products are, each with the share of its odds that a product there keeps.

        That is all for its own class and its parent, and for the lookalike class the doubt in the two names.
        """
        shelves = {(kind, sure): 1.0 for kind in (self.label, self.parent) if kind for sure in (True, False)}
        if other := _LOOKALIKES.get(self.label):
            shelves[other, False] = _GUESSED_PRODUCT_DOUBT
            if not self.told:
                shelves[other, True] = max(1 - self.score, _LEAST_DOUBT)
        return shelves


class Likeness:
    """Ranks products by their odds, for one garment."""

    def __init__(self, calibration: Calibration, query: Query) -> None:
        self._calibration, self._shelves = calibration, query.shelves()
        self._vector, kind = np.array(query.vector, np.float32), query.parent or query.label
        self._row = GARMENTS.index(kind if kind in GARMENTS else "accessory") if any(query.probabilities) else -1
        self._constant, self._weights = disagreement(np.array(query.probabilities))
        self._table = code_table({name: -self._weights[slot] for name, slot in SLOTS.items()})

    def rough(self, shelf: Shelf, block: Block) -> np.ndarray:
        """By the likeliest values of the attributes alone; for a garment without any, by the distance."""
        if not self._constant:
            return np.vecdot(block.vectors, 2 * self._vector) - block.squares
        return self._table.take(block.codes)

    def keys(self, shelf: Shelf, block: Block, chosen: np.ndarray) -> np.ndarray:
        """The odds that each row shows the same or a similar garment."""
        dense = 2 * len(chosen) > len(block.numbers)  # then a scan of them all is quicker than gathering
        vectors, own = block.vectors if dense else block.vectors.take(chosen, axis=0), self._vector
        # Not a matrix product: BLAS's threads go on spinning after one, and cost the next photo more than they save.
        dots = np.vecdot(vectors, own)
        shades = np.vecdot(gaps := vectors[:, -SHADES:] - own[-SHADES:], gaps)
        if dense:
            dots, shades = dots[chosen], shades[chosen]
        near = closeness(block.squares[chosen] - 2 * dots + own @ own - shades)
        unlike = np.vecdot(block.attributes.take(chosen, axis=0).astype(np.float32), self._weights / CERTAIN)
        return self._shelves[shelf] * self._calibration.odds(self._row, near, shades, unlike + self._constant)

    def score(self, key: float) -> float:
        """The probability that has these odds."""
        return key / (1 + key)
