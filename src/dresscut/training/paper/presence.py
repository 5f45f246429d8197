"""Training the template that tells a person from clutter, against the poses that the mixture finds in clutter."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from dresscut.paper.detector import POSE_WEIGHT, Detector, search_level
from dresscut.paper.inference import Mixture
from dresscut.paper.presence import portrait
from dresscut.paper.skeleton import PART, PERSON
from dresscut.training.paper.annotations import STORED
from dresscut.training.paper.augmentation import Positive, background, distorted


def fit_detector(mixture: Mixture, positives: Sequence[Positive], empty: Sequence[np.ndarray], views: int) -> Detector:
    """Add a template and a threshold to a mixture, from this many views with a person and as many without."""
    random = np.random.default_rng(0)
    people, clutter, scores = [], [], []
    for view in range(views):
        positive = positives[view % len(positives)]
        rgb, centres = distorted(positive, random)
        side = PART * STORED / PERSON * 2 ** random.normal(0, 0.12)
        people.append(portrait(rgb, centres + random.normal(0, 2.5, 2), side))  # as far off as a detection may be
        nobody = background(empty, positive.rgb, random)
        found = search_level(nobody, 1, mixture)
        clutter.append(portrait(nobody, found.centres, found.side))
        scores.append(found.score)
    rows = np.array(people + clutter).reshape(2 * views, -1)
    fit = LogisticRegression(max_iter=300).fit(rows, np.arange(2 * views) < views)
    template = fit.coef_.reshape(people[0].shape).astype(np.float32)
    # The mixture's own score counts from about the best that clutter reached.
    return Detector(mixture, template, float(POSE_WEIGHT * np.quantile(scores, 0.99) - fit.intercept_[0]))
