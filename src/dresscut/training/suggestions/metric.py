"""Fit the projections and the aspects' weights of `catalog.metric`, and the odds that two photos show one garment.

Each aspect is projected on the directions in which garments differ most from each other, against how much the
sightings of one garment differ. Weights and odds are fitted to garments that those directions have not seen.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression, Ridge

from dresscut.catalog.likeness import closeness
from dresscut.catalog.metric import SHADES, Metric, Projection
from dresscut.training.suggestions.sightings import Sighted, halves

SIZES = {"palette": 20, "hue": 6, "pattern": 8, "outline": 10, "texture": 32, "features": 16, "upper": 20, "lower": 12}
_DYED_SHARE = 0.25  # of the queries, which look for their garment in another colourway
_COLOUR_SHARE = 0.19
_CUT_SHARE = 0.25
_CUT_RIDGE = 3.0
_CUT_SCALE = 0.3  # keeps the cut well short of its reach, where lengths would level off
_FOLDS = 3
_SHRINKAGE = 0.1  # the share of the sightings' scatter that is taken to be the same in every direction
_KNEE = 0.3  # the squared length, as a share of the mean one, at which a projection begins to level off


class Sample(NamedTuple):
    """One garment's aspects, each as sightings x two halves x values."""

    kind: str
    worn: bool
    aspects: dict[str, np.ndarray]
    cover: np.ndarray | None = None


class Trial(NamedTuple):
    """Squared distances within one class, as queries x products x aspects, and which product each query shows."""

    distances: np.ndarray
    right: np.ndarray
    dyed: bool

    @property
    def share(self) -> float:
        return _DYED_SHARE if self.dyed else 1 - _DYED_SHARE

    def ranks(self, weights: np.ndarray) -> np.ndarray:
        """How many wrong products come before each query's own."""
        total = self.distances @ weights
        return (total < total[self.right][:, None]).sum(axis=1)


def to_sample(sighted: Sighted, flip: bool) -> Sample:
    """Measure both halves of every sighting."""
    measured = [list(halves(swatch, flip)) for swatch in sighted.swatches]
    aspects = {name: np.array([[half[name] for half in pair] for pair in measured]) for name in measured[0][0]}
    return Sample(sighted.kind, sighted.worn, aspects, sighted.cover)


def fit_projection(samples: Sequence[Sample], name: str) -> Projection:
    """Discriminant directions for one aspect, each counting by how much of its spread is between garments."""
    sightings = slice(-1 if name == "palette" else None)  # every other aspect learns to look past a change of colour
    rows = [np.concatenate(sample.aspects[name][sightings], dtype=float) for sample in samples]
    centres = np.array([part.mean(axis=0) for part in rows])
    residuals = np.concatenate([part - centre for part, centre in zip(rows, centres, strict=True)])
    within = residuals.T @ residuals / (len(residuals) - len(rows))

    # Search stays inside a class, and must not mind whether a garment is worn or laid flat.
    apart = centres.copy()
    kinds, worn = np.array([s.kind for s in samples]), np.array([s.worn for s in samples])
    for kind in set(kinds):
        groups = [group for flag in (True, False) if (group := (kinds == kind) & (worn == flag)).any()]
        for group in groups:
            apart[group] -= centres[group].mean(axis=0)
        gap = centres[groups[0]].mean(axis=0) - centres[groups[-1]].mean(axis=0)
        within += np.mean(kinds == kind) * np.outer(gap, gap)

    level = np.trace(within) / len(within) + 1e-12
    within = (1 - _SHRINKAGE) * within + _SHRINKAGE * level * np.eye(len(within))
    ratios, directions = (part[..., ::-1][..., : SIZES[name]] for part in eigh(apart.T @ apart / len(apart), within))
    matrix = directions * np.sqrt(np.maximum(ratios, 0) / (1 + ratios))
    mean = centres.mean(axis=0)
    usual = np.square((np.concatenate(rows) - mean) @ matrix).sum(axis=1).mean()
    return Projection(mean, matrix / np.sqrt(_KNEE * usual + 1e-12), np.array(1.0))


def fit_cut(samples: Sequence[Sample]) -> Projection:
    """A ridge regression to how much of the arms and legs a garment covers, taught by the worn ones."""
    taught = [(np.concatenate(sample.aspects["cut"]), sample.cover) for sample in samples if sample.cover is not None]
    rows = np.concatenate([rows for rows, _ in taught])
    covers = np.concatenate([np.tile(cover, (len(rows), 1)) for rows, cover in taught])
    matrix = Ridge(_CUT_RIDGE).fit(rows, covers).coef_.T
    return Projection(rows.mean(axis=0), matrix * _CUT_SCALE, np.array(1 / _CUT_SCALE))


def fit_projections(samples: Sequence[Sample]) -> dict[str, Projection]:
    """Every aspect's projection, as yet unweighted."""
    return {name: fit_projection(samples, name) for name in SIZES} | {"cut": fit_cut(samples)}


def held_out_trials(samples: Sequence[Sample]) -> Iterator[Trial]:
    """One half of each garment in a photo against the other half on white, projected as other garments teach."""
    folds = np.arange(len(samples)) % _FOLDS
    for fold in range(_FOLDS):
        others = [sample for n, sample in enumerate(samples) if folds[n] != fold]
        projections = fit_projections(others)
        for key in sorted({sample[:2] for sample in samples[fold::_FOLDS]}):
            group = [n for n, sample in enumerate(samples) if sample[:2] == key]
            asked = folds[group] == fold
            parts = [
                project(np.array([samples[n].aspects[name] for n in group])) for name, project in projections.items()
            ]
            for sighting, side in product((1, -1), (0, 1)):
                gaps = (part[asked, 0, side][:, None] - part[:, sighting, 1 - side] for part in parts)
                distances = np.stack([np.square(gap).sum(axis=2) for gap in gaps], axis=2)
                yield Trial(distances, np.eye(len(group), dtype=bool)[asked], sighting == -1)


def fit_weights(trials: Sequence[Trial]) -> np.ndarray:
    """The aspects' weights, summing to one, under which each query most likely picks its own product.

    The sightings share one exposure, which flatters the network's features, and what they then suggest for a street
    photo is often of the wrong colour or length. So colour and cut have fixed shares.
    """

    def loss(logs: np.ndarray) -> float:
        logits = (-np.exp(logs[0]) * np.log(trial.distances @ np.exp(logs[1:]) + 1e-9) for trial in trials)
        gains = (t.share * log_softmax(part, axis=1)[t.right].sum() for t, part in zip(trials, logits, strict=True))
        return 0.5 * np.square(logs[1:]).sum() - sum(gains)

    weights = np.exp(minimize(loss, np.zeros(2 + len(SIZES)), method="L-BFGS-B").x[1:])
    colour, cut = (np.isin([*SIZES, "cut"], names) for names in (["palette", "hue"], ["cut"]))
    for group, share in ((colour, _COLOUR_SHARE), (cut, _CUT_SHARE), (~colour & ~cut, 1 - _COLOUR_SHARE - _CUT_SHARE)):
        weights[group] *= share / weights[group].sum()
    return weights


def fit_metric(samples: Sequence[Sample]) -> tuple[Metric, np.ndarray, list[np.ndarray]]:
    """The metric, `Calibration.same`, and the held-out queries' ranks: for their own colour, then for another."""
    trials = list(held_out_trials(samples))
    weights = fit_weights(trials)
    logs = np.concatenate([closeness(trial.distances @ weights).ravel() for trial in trials])
    right = np.concatenate([trial.right.ravel() for trial in trials])
    shares = np.concatenate([np.full(trial.right.size, trial.share) for trial in trials])
    curve = LogisticRegression(class_weight="balanced").fit(logs[:, None], right, shares)
    projections = {}
    for (name, (mean, matrix, reach)), weight in zip(fit_projections(samples).items(), weights, strict=True):
        projections[name] = Projection(*(np.array(part, np.float32) for part in (mean, matrix, reach * weight**0.5)))
    palettes = np.concatenate([sample.aspects["palette"][0] for sample in samples])
    shades = np.linalg.svd(palettes - palettes.mean(axis=0), full_matrices=False).Vh[:SHADES].T.astype(np.float32)
    ranks = [np.concatenate([t.ranks(weights) for t in trials if t.dyed == dyed]) for dyed in (False, True)]
    return Metric(projections, shades), np.array([curve.coef_[0, 0], curve.intercept_[0]]), ranks
