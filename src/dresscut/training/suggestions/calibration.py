"""Scores that mean what they say.

`pairs.csv` has model-labelled verdicts on whether a reader would call a product similar to a query. Both are garments
of `attributes/garments.csv`, named by their photos' digests. The products were among the likeliest suggestions for
their queries, since that is where a threshold has to be right.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from dresscut._util.tables import read_table
from dresscut.catalog.likeness import MIN_SCORE, Calibration, differences, disagreement
from dresscut.catalog.metric import SHADES, Metric
from dresscut.names import GARMENTS
from dresscut.training.attributes.observations import Observation


class _Group(NamedTuple):
    """Weights for `differences`, as in `Calibration.weights`. Those for `similar` are proportions, without the bias.

    They are fixed, since pairs that were chosen for being alike cannot show how much each difference matters.
    """

    same: tuple[float, ...]
    similar: tuple[float, ...]
    others: tuple[float, ...]


_GROUPS = {
    # Attributes say most of what these look like, so the same garment leads only if its cut and pattern agree too.
    ("dress", "jumpsuit", "skirt"): _Group((0, -1.5, -1, -3, -1.7), (1.5, -1.6, -1.5, -1.25), (0.2, 0, -0.8, -1, 1)),
    # They cannot tell a blazer from a biker's jacket. A garment is often sold in another colourway than it is worn in.
    ("top", "outerwear", "pants"): _Group((0, 0, 0, -1, -0.7), (2, -1.5, -1, -1), (3, 0, 0, -0.5, -2)),
    # Small, mostly dark things lie close together whether they are alike or not.
    ("legwear", "shoes", "bag", "hat", "glasses", "scarf", "belt", "accessory"): _Group(
        (0, -1.5, 0, -1, -3.9), (2, -1.5, -1, -1), (2, -1.5, -1, -1, -1)
    ),
    (None,): _Group((0, -1.5, 0, 0, -3), (2, -2.5, 0, 0), (2, -1.5, 0, 0, -1)),  # a garment without attributes
}
_LEAST_PAIRS = 300


def calibrate(
    metric: Metric,
    same: np.ndarray,
    observations: Sequence[Observation],
    probabilities: np.ndarray,
    report: Callable[[str], None],
) -> Calibration | None:
    """Fit a scale for each group and a bias for each class, or None if too few pairs were observed.

    probabilities: each observation's attributes, from a fit that did not see it.
    """
    places = {(one.kind, one.photo): n for n, one in enumerate(observations)}
    pairs = [
        (GARMENTS.index(cells["class"]), *(places[key] for key in keys), cells["similar"] == "yes")
        for _, cells, _ in read_table(Path(__file__).with_name("pairs.csv"), ["class"]).rows
        if set(keys := [(cells["class"], cells[side]) for side in ("query", "product")]) <= places.keys()
    ]
    if len(pairs) < _LEAST_PAIRS:
        return None
    rows, queries, products, similar = np.array(pairs).T
    vectors = np.array([metric.embed(one.aspects) for one in observations])
    gaps = np.square(vectors[queries] - vectors[products])
    distances = zip(gaps[:, :-SHADES].sum(axis=1), gaps[:, -SHADES:].sum(axis=1), probabilities[products], strict=True)
    terms = map(disagreement, probabilities[queries])
    found = np.array([differences(*product, own) for product, own in zip(distances, terms, strict=True)])
    groups = np.array([next(n for n, kinds in enumerate(_GROUPS) if kind in kinds) for kind in (*GARMENTS, None)])
    priors, proportions, others = (np.array(column)[groups] for column in zip(*_GROUPS.values(), strict=True))
    shared_count = 2 * len(_GROUPS)

    def calibration(values: np.ndarray) -> Calibration:
        scales, shared, own = np.split(values, [len(_GROUPS), shared_count])
        weights = np.column_stack([np.exp(scales[groups, None]) * proportions, shared[groups] + own])
        return Calibration(same, np.stack([priors, weights, others], axis=1))

    def loss(values: np.ndarray) -> float:
        both = np.array([calibration(values).odds(row, found) for row in (rows, -1)])
        return (np.log1p(both) - similar * np.log(both)).sum() + np.square(values[shared_count:]).sum()

    fitted = calibration(minimize(loss, np.zeros(shared_count + len(groups)), method="L-BFGS-B").x)
    for row in set(range(len(GARMENTS))) - set(rows):  # a class without pairs is treated as the hardest of its group
        fitted.weights[row, 1, -1] = min(fitted.weights[rows[groups[rows] == groups[row]], 1, -1], default=0)
    shown = fitted.odds(rows, found) >= MIN_SCORE / (1 - MIN_SCORE)
    report(f"suggestions: {similar[shown].sum()} of the {shown.sum()} judged pairs over the threshold are similar")
    return fitted
