"""The whole fit: the metric on restaged garments, then the calibration on pairs that were judged."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from dresscut._util.cores import usable_cores
from dresscut._util.model_files import ModelPaths
from dresscut.catalog.likeness import Calibration
from dresscut.catalog.metric import HEAD
from dresscut.dataset import Example
from dresscut.names import GARMENTS
from dresscut.network import load_network
from dresscut.parallel import limit_threads, thread_map
from dresscut.training.attributes.fitting import enough_observations, fit_observations
from dresscut.training.suggestions.calibration import calibrate
from dresscut.training.suggestions.metric import Sample, fit_metric, to_sample
from dresscut.training.suggestions.sightings import sight

_PHOTOS = 300  # of people, and as many of products
_LEAST_GARMENTS = 200
_LEAST_POSED = 50


def fit(
    examples: Sequence[Example], model: ModelPaths, work: Path, report: Callable[[str], None]
) -> dict[str, np.ndarray] | None:
    """The head "suggestions" for a network, or None if too few photos have label maps and joints or show a product."""
    posed = _spread([example for example in examples if example.labels and example.joints is not None])
    products = _spread([e for e in examples if e.subject in GARMENTS and not (e.labels or e.mask or e.tags)])
    samples = _samples(posed + products, model, report) if _are_enough(len(posed + products), len(posed)) else []
    if not _are_enough(len(samples), sum(sample.cover is not None for sample in samples)):
        report("suggestions: too few photos have label maps and joints to fit this head")
        return None
    metric, same, ranks = fit_metric(samples)
    for name, found in zip(("the same colour", "another colourway"), ranks, strict=True):
        report(f"suggestions: held out, in {name}, {np.mean(found < 1):.3f} first and {np.mean(found < 5):.3f} in five")

    observations = enough_observations(examples, model, report)
    attributes = fit_observations(observations, lambda line: None)
    calibration = attributes and calibrate(metric, same, observations, attributes.held_out, report)
    if calibration is None:  # distances keep their scale from one fit to the next, so this is nearly right
        report("suggestions: too few of the judged pairs are among the photos, so scores keep the shipped calibration")
        calibration = Calibration.of(load_network().heads[HEAD])._replace(same=same)
    return metric.arrays() | calibration.arrays()


def _are_enough(garments: int, posed: int) -> bool:
    return garments >= _LEAST_GARMENTS and posed >= _LEAST_POSED


def _spread(examples: list[Example]) -> list[Example]:
    return [examples[n] for n in np.linspace(0, len(examples) - 1, min(_PHOTOS, len(examples))).astype(int)]


def _samples(examples: Sequence[Example], model: ModelPaths, report: Callable[[str], None]) -> list[Sample]:
    def sample_of(number: int) -> Sample | None:
        sighted = sight(examples[number], number, model)
        return to_sample(sighted, number % 2 == 1) if sighted else None

    report(f"suggestions: restaging the garments of {len(examples)} photos")
    with limit_threads(1):
        return [sample for sample in thread_map(sample_of, range(len(examples)), usable_cores()) if sample]
