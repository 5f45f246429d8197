"""How much a product looks like a garment.

A product is the very garment, or one that a reader would call similar, or neither. The odds of each of the first two
against the last follow from the `differences` between the two garments, and a score is the probability of either.
Readers hardly rank what they reject, so products that are unlikely to be either are ordered by what they have in common
with the garment, with scores from 0 up to `MIN_SCORE`.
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
_BEYOND_COLOUR = slice(SLOTS["colour"].stop, None)
_STEP_COSTS = np.array([0, 0.95, 1.2, 1.35])  # for lengths or sleeves that are so many steps apart
_CLASH_COST = 1.5  # for two colours that are in none of these families together; "multi" goes with all
_FAMILIES = (
    *("black grey", "black blue", "black brown", "white grey silver", "white beige pink", "beige brown gold"),
    *("yellow gold orange", "red orange", "red brown", "red pink purple", "blue purple", "blue green"),
)
_UNSEEN_COST = 0.7  # of an attribute that the product's photos do not show: about that of a value drawn at random
_LEAST_ODDS = MIN_SCORE / (1 - MIN_SCORE)


class Calibration(NamedTuple):
    """What turns two garments' `differences` into logits.

    same: a slope and an intercept against `closeness`, for the same garment at even prior odds.
    weights: for each of `GARMENTS` and, last, for a garment without attributes, three rows of weights. The first adds
        to `same`, the second is for a similar garment, and the third orders the others.
    """

    same: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, head: Head) -> "Calibration":
        """The calibration in a model's head."""
        return cls(*(head[f"likeness.{name}"] for name in cls._fields))

    def arrays(self) -> dict[str, np.ndarray]:
        """Its part of the head."""
        return {f"likeness.{name}": np.asarray(part, np.float32) for name, part in self._asdict().items()}

    def odds(self, row: int | np.ndarray, differences: np.ndarray) -> np.ndarray:
        """The odds of the same or a similar garment, for the class in this row of `weights`."""
        same, similar = (np.vecdot(differences, self.weights[row, n]) for n in (0, 1))
        return np.exp(same + self.same[0] * differences[..., 0] + self.same[1]) + np.exp(similar)

    def keys(self, row: int, differences: np.ndarray, share: float = 1) -> np.ndarray:
        """A `share` of the odds where that reaches `MIN_SCORE`, and elsewhere lesser ones that order the products."""
        odds, nearness = share * self.odds(row, differences), np.exp(np.vecdot(differences, self.weights[row, 2]))
        return np.where(odds >= _LEAST_ODDS, odds, _LEAST_ODDS / (1 + 1 / (share * nearness)))


def differences(
    distances: np.ndarray, shades: np.ndarray, probabilities: np.ndarray, terms: tuple[np.ndarray, np.ndarray]
) -> np.ndarray:
    """For each product: `closeness`, the distance in shades, the `disagreement` in colour and in the rest, and 1.

    distances, shades: squared. probabilities: the products'. terms: the garment's `disagreement`.
    """
    constants, weights = terms
    unlike = (np.vecdot(probabilities[..., part], weights[part]) for part in (SLOTS["colour"], _BEYOND_COLOUR))
    columns = closeness(distances), shades, *map(np.add, unlike, constants), np.ones_like(shades)
    return np.stack(columns, axis=-1, dtype=float)


def closeness(squared_distances: np.ndarray) -> np.ndarray:
    """What the logits are linear in."""
    return -np.log(np.maximum(squared_distances, 0) + _LEAST_DISTANCE)


def disagreement(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many of a garment's attributes a product is expected to differ in: a constant for colour and one for the
    rest, and a weight for each of the product's probabilities.
    """
    constants, weights = np.zeros(2, np.float32), np.zeros(WIDTH, np.float32)
    for name, slot in SLOTS.items():
        if (own := probabilities[slot]).any():
            constants[int(name != "colour")] += _UNSEEN_COST
            weights[slot] = own @ _costs(name) - _UNSEEN_COST
    return constants, weights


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
        constants, weights = disagreement(np.array(query.probabilities))
        self._terms = constants, weights / CERTAIN
        self._table = code_table({name: -weights[slot] for name, slot in SLOTS.items()})

    def rough(self, shelf: Shelf, block: Block) -> np.ndarray:
        """By the likeliest values of the attributes alone; for a garment without any, by the distance."""
        if self._row == -1:
            return np.vecdot(block.vectors, 2 * self._vector) - block.squares
        return self._table.take(block.codes)

    def keys(self, shelf: Shelf, block: Block, chosen: np.ndarray) -> np.ndarray:
        """What `Calibration.keys` gives for each row."""
        dense = 2 * len(chosen) > len(block.numbers)  # then a scan of them all is quicker than gathering
        vectors, own = block.vectors if dense else block.vectors.take(chosen, axis=0), self._vector
        # Not a matrix product: BLAS's threads go on spinning after one, and cost the next photo more than they save.
        dots = np.vecdot(vectors, own)
        shades = np.vecdot(gaps := vectors[:, -SHADES:] - own[-SHADES:], gaps)
        if dense:
            dots, shades = dots[chosen], shades[chosen]
        distances = block.squares[chosen] - 2 * dots + own @ own - shades
        attributes = block.attributes.take(chosen, axis=0).astype(np.float32)
        found = differences(distances, shades, attributes, self._terms)
        return self._calibration.keys(self._row, found, self._shelves[shelf])

    def score(self, key: float) -> float:
        """The probability that has these odds."""
        return key / (1 + key)
