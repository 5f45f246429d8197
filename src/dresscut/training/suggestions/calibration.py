"""Scores that mean what they say.

`pairs.csv` has model-labelled verdicts on whether a reader would call a product similar to a query. Both are garments
of `attributes/garments.csv`, named by their photos' digests. The products were among the likeliest suggestions for
their queries, since that is where a threshold has to be right.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from dresscut._util.tables import read_table
from dresscut.catalog.likeness import MIN_SCORE, Calibration, closeness, disagreement
from dresscut.catalog.metric import SHADES, Metric
from dresscut.names import GARMENTS
from dresscut.training.attributes.observations import Observation

# For each group of classes: the proportions of the weights for closeness, shades and attributes; the prior odds of the
# same garment; and how much another colourway lowers those. They are fixed, since pairs that were chosen for being
# alike cannot show how much each matters.
_GROUPS = {
    # Attributes say most of what these look like. With any less weight, held-out dresses get suggestions that share
    # fewer of them.
    ("dress", "jumpsuit", "skirt"): ((0.6, 0.4, 1.8), 0.02, 1.5),
    # They cannot tell a blazer from a biker's jacket. With lower odds, restaged garments lose their other colourways.
    ("top", "outerwear", "pants"): ((2.0, 1.5, 1.0), 0.3, 0),
    # Small, mostly dark things lie close together whether they are alike or not.
    ("legwear", "shoes", "bag", "hat", "glasses", "scarf", "belt", "accessory"): ((2.0, 1.5, 1.0), 0.02, 1.5),
    (None,): ((2.0, 2.5, 0.0), 0.05, 1.5),  # a garment without attributes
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
    near, shades = closeness(gaps[:, :-SHADES].sum(axis=1)), gaps[:, -SHADES:].sum(axis=1)
    terms = map(disagreement, probabilities[queries])
    unlike = np.array([c + weights @ other for (c, weights), other in zip(terms, probabilities[products], strict=True)])
    groups = np.array([next(n for n, kinds in enumerate(_GROUPS) if kind in kinds) for kind in (*GARMENTS, None)])
    proportions, odds, colourways = (np.array(column)[groups] for column in zip(*_GROUPS.values(), strict=True))
    priors = np.column_stack([np.log(odds), colourways])
    shared_count = 2 * len(_GROUPS)

    def calibration(values: np.ndarray) -> Calibration:
        scales, shared, own = np.split(values, [len(_GROUPS), shared_count])
        weights = np.exp(scales[groups, None]) * proportions
        return Calibration(same, priors, np.column_stack([weights, shared[groups] + own]))

    def loss(values: np.ndarray) -> float:
        both = np.array([calibration(values).odds(row, near, shades, unlike) for row in (rows, -1)])
        return (np.log1p(both) - similar * np.log(both)).sum() + np.square(values[shared_count:]).sum()

    fitted = calibration(minimize(loss, np.zeros(shared_count + len(groups)), method="L-BFGS-B").x)
    for row in set(range(len(GARMENTS))) - set(rows):  # a class without pairs is treated as the hardest of its group
        fitted.similar[row, -1] = min(fitted.similar[rows[groups[rows] == groups[row]], -1], default=0)
    shown = fitted.odds(rows, near, shades, unlike) >= MIN_SCORE / (1 - MIN_SCORE)
    report(f"suggestions: {similar[shown].sum()} of the {shown.sum()} judged pairs over the threshold are similar")
    return fitted
