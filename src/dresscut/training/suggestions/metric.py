"""Fit the projections, the aspects' weights and the calibration of `catalog.metric`.

Each aspect is projected on the directions in which garments differ most from each other, against how much the
sightings of one garment differ. Weights and calibration are fitted to garments that those directions have not seen.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer
from scipy.linalg import eigh
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from dresscut.catalog.metric import WEIGHTS, Metric, Projection
from dresscut.cores import usable_cores
from dresscut.dataset import read_examples
from dresscut.files import write_atomic
from dresscut.parallel import limit_threads, thread_map
from dresscut.training.suggestions.sightings import Sighted, halves, sight

SIZES = {"palette": 32, "tone": 8, "pattern": 10, "outline": 10, "texture": 44, "features": 24}
_FOLDS = 3
_SHRINKAGE = 0.1  # the share of the sightings' scatter that is taken to be the same in every direction
_KNEE = 0.3  # the squared length, as a share of the mean one, at which a projection begins to level off


class Sample(NamedTuple):
    """One garment's aspects, each as sightings x two halves x values."""

    kind: str
    worn: bool
    aspects: dict[str, np.ndarray]


class Trial(NamedTuple):
    """Garments of one class: squared distances as queries x products x aspects. Query n shows product n."""

    distances: np.ndarray

    def ranks(self, weights: np.ndarray) -> np.ndarray:
        """How many wrong products come before each query's own."""
        total = self.distances @ weights
        return (total < np.diag(total)[:, None]).sum(axis=1)


def to_sample(sighted: Sighted, flip: bool) -> Sample:
    """Measure both halves of every sighting."""
    measured = [list(halves(swatch, flip)) for swatch in sighted.swatches]
    aspects = {name: np.array([[half[name] for half in pair] for pair in measured]) for name in SIZES}
    return Sample(sighted.kind, sighted.worn, aspects)


def fit_projection(samples: Sequence[Sample], name: str) -> Projection:
    """Discriminant directions for one aspect, each counting by how much of its spread is between garments."""
    rows = [sample.aspects[name].reshape(-1, sample.aspects[name].shape[-1]).astype(float) for sample in samples]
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


def held_out_trials(samples: Sequence[Sample]) -> Iterator[Trial]:
    """One half of each garment in a photo against the other half on white, projected as other garments teach."""
    for fold in range(_FOLDS):
        others = [sample for n, sample in enumerate(samples) if n % _FOLDS != fold]
        projections = {name: fit_projection(others, name) for name in SIZES}
        for key in sorted({sample[:2] for sample in samples[fold::_FOLDS]}):
            if len(group := [sample for sample in samples[fold::_FOLDS] if sample[:2] == key]) < 2:
                continue
            for sighting, side in [(n, side) for n in ((0, 2) if key[1] else (0,)) for side in (0, 1)]:
                layers = []
                for name, project in projections.items():
                    queries = project(np.array([sample.aspects[name][sighting, side] for sample in group]))
                    products = project(np.array([sample.aspects[name][1, 1 - side] for sample in group]))
                    layers.append(np.square(queries[:, None] - products).sum(axis=2))
                yield Trial(np.stack(layers, axis=2))


def fit_weights(trials: Sequence[Trial]) -> np.ndarray:
    """The aspects' weights, summing to one, under which each query most likely picks its own product."""

    def loss(logs: np.ndarray) -> float:
        logits = (-np.exp(logs[0]) * np.log(trial.distances @ np.exp(logs[1:]) + 1e-9) for trial in trials)
        return -sum(np.trace(log_softmax(part, axis=1)) for part in logits) + 0.5 * np.square(logs[1:]).sum()

    weights = np.exp(minimize(loss, np.zeros(1 + trials[0].distances.shape[2]), method="L-BFGS-B").x[1:])
    return weights / weights.sum()


def fit(samples: Sequence[Sample]) -> tuple[Metric, np.ndarray]:
    """The metric, and the held-out queries' ranks."""
    trials = list(held_out_trials(samples))
    weights = fit_weights(trials)
    logs = np.concatenate([np.log(trial.distances @ weights + 1e-6).ravel() for trial in trials])
    same = np.concatenate([np.eye(len(trial.distances)).ravel() for trial in trials])
    curve = LogisticRegression(class_weight="balanced").fit(logs[:, None], same)
    projections = {}
    for name, scale in zip(SIZES, np.sqrt(weights), strict=True):
        mean, matrix, _ = fit_projection(samples, name)
        projections[name] = Projection(*(np.array(part, np.float32) for part in (mean, matrix, scale)))
    metric = Metric(projections, np.array([curve.coef_[0, 0], curve.intercept_[0]]))
    return metric, np.concatenate([trial.ranks(weights) for trial in trials])


def main(
    data: Annotated[list[Path], typer.Argument(help="Label folders: with label maps, or with a class for each photo.")],
    output: Annotated[Path, typer.Option("--output", "-o")] = WEIGHTS,
    photos: Annotated[int, typer.Option(help="Use this many of each folder, evenly spread.")] = 400,
    model: Path | None = None,
) -> None:
    """Fit the catalogue's metric. Catalogues made with another must then be rebuilt."""
    limit_threads(1)
    examples = []
    for listed in map(read_examples, data):
        examples += [listed[n] for n in np.unique(np.linspace(0, len(listed) - 1, photos).astype(int))]

    def sample_of(number: int) -> Sample | None:
        sighted = sight(examples[number], number, model)
        return to_sample(sighted, number % 2 == 1) if sighted else None

    samples = [sample for sample in thread_map(sample_of, range(len(examples)), usable_cores()) if sample]
    metric, ranks = fit(samples)
    write_atomic(output, metric.to_bytes())
    print(
        f"{len(samples)} garments; held out: {np.mean(ranks < 1):.3f} first, {np.mean(ranks < 5):.3f} in the first five"
    )


if __name__ == "__main__":
    typer.run(main)
