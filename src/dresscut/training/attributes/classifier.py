"""A logistic regression and a kernel ridge regression, blended into calibrated probabilities.

The first is better where one direction tells a value, as for colours. The second is better where a cue means one thing
on a wearer and another laid flat. The blend is fitted to their predictions for photos that they have not seen.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh, solve
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression

_COMPONENTS = 200
_INVERSE_PENALTY = 12
_LINEAR_WEIGHT = 0.7  # in the kernel, beside a Gaussian of height 1
_GAUSSIAN_SCALE = 0.75
_ABSENT = -5.0  # the logit of a value that a fold has no example of


class Classifier(NamedTuple):
    """The arrays that `attributes.model` describes, each row's held-out probabilities, and their log loss."""

    matrix: np.ndarray
    bias: np.ndarray
    centres: np.ndarray
    votes: np.ndarray
    held_out: np.ndarray
    loss: float


def fit_classifier(
    inputs: np.ndarray, truths: np.ndarray, count: int, folds: np.ndarray, dimensions: int, penalty: float
) -> Classifier:
    """inputs: centred, with a total variance of 1. truths: one of `count` values, or `count` for unknown.

    dimensions: how many principal components the Gaussian kernel reads. With 0, the classifier is linear.
    penalty: the ridge's. A higher one suits labels that are often arguable.
    """
    known, products = truths < count, inputs @ inputs.T
    sizes, vectors = eigh(products, subset_by_index=(max(len(inputs) - _COMPONENTS, 0), len(inputs) - 1))
    axes = (inputs.T @ vectors / np.sqrt(np.maximum(sizes, 1e-6)))[:, ::-1]
    components = inputs @ axes
    points = _GAUSSIAN_SCALE * components[:, :dimensions]
    kernel = _LINEAR_WEIGHT * products + np.exp(-cdist(points, points, "sqeuclidean")) * (dimensions > 0)
    targets = np.eye(count + 1)[truths, :count] - np.bincount(truths[known], minlength=count) / known.sum()

    def regressions(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The logistic one's weights and intercepts, and the ridge's dual coefficients."""
        fitted = LogisticRegression(C=_INVERSE_PENALTY, tol=1e-3, max_iter=500).fit(components[chosen], truths[chosen])
        weights, intercepts = np.zeros((axes.shape[1], count)), np.full(count, _ABSENT)
        weights[:, fitted.classes_], intercepts[fitted.classes_] = fitted.coef_.T, fitted.intercept_
        system = kernel[np.ix_(chosen, chosen)] + penalty * np.eye(chosen.sum())
        return weights, intercepts, solve(system, targets[chosen], assume_a="pos")

    both = np.zeros((len(inputs), count, 2))
    for fold in np.unique(folds):
        asked, chosen = folds == fold, known & (folds != fold)
        weights, intercepts, duals = regressions(chosen)
        both[asked] = np.dstack([components[asked] @ weights + intercepts, kernel[np.ix_(asked, chosen)] @ duals])

    def loss(blend: np.ndarray) -> float:
        logits = log_softmax(both[known] @ blend[:2] + blend[2:], axis=1)
        return (np.square(blend[2:]).sum() - logits[np.arange(len(logits)), truths[known]].sum()) / len(logits)

    bounds = [(0, 3), (0, 12), *[(-3, 3)] * count]
    best = minimize(loss, np.append([0.5, 3], np.zeros(count)), method="L-BFGS-B", bounds=bounds)
    (logistic, ridge), offsets = best.x[:2], best.x[2:]
    weights, intercepts, duals = regressions(known)
    linear = logistic * axes @ weights + ridge * _LINEAR_WEIGHT * inputs[known].T @ duals
    return Classifier(
        np.hstack([linear, _GAUSSIAN_SCALE * axes[:, :dimensions]]),
        np.append(logistic * intercepts + offsets, np.zeros(points.shape[1])),
        points[known],
        ridge * duals,
        softmax(both @ best.x[:2] + offsets, axis=1),
        best.fun,
    )
