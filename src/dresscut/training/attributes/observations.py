"""The training garments whose attributes are known, as a network shows them."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from dresscut._util.cores import usable_cores
from dresscut._util.model_files import ModelPaths
from dresscut.attributes import cues
from dresscut.catalog import appearance
from dresscut.catalog.describer import main_garment
from dresscut.dataset import Example
from dresscut.names import GARMENTS
from dresscut.network import network_identity
from dresscut.parallel import limit_threads, thread_map
from dresscut.result import Garment, Segmentation
from dresscut.segmenter import segment
from dresscut.training.attributes.labels import Labels, digest_of
from dresscut.training.attributes.staging import on_white

_latest: dict[tuple, list["Observation"]] = {}  # both heads' fits need the same ones, and they take minutes


class Observation(NamedTuple):
    """One garment. `photo` is the start of its file's digest, and `aspects` are what a catalogue measures.

    alone: its cues when it is cut out on white. The photos have few long dresses that nobody wears, and shops many.
    """

    photo: str
    kind: str
    values: Mapping[str, str]
    cues: cues.Cues
    alone: cues.Cues | None
    aspects: dict[str, np.ndarray]


def segmented(example: Example, labels: Labels, model: ModelPaths) -> Segmentation:
    """The result that a photo's labels are about."""
    expect = "dress" if "dress" in labels else example.subject if example.subject in GARMENTS else None
    return segment(example.image, expect=expect, model=model)


def observe(photos: Mapping[Example, Labels], model: ModelPaths, report: Callable[[str], None]) -> list[Observation]:
    """Segment labelled photos, and measure each labelled garment that the network finds."""

    def garments_of(example: Example) -> list[Observation]:
        labels, digest = photos[example], digest_of(example)
        result = segmented(example, labels, model)
        return [
            Observation(
                digest,
                kind,
                values,
                cues.measure(result.figure(garment.ids[0])),
                _alone(result, garment, int(digest, 16), model) if "shape" in values else None,
                appearance.measure(appearance.garment_swatch(result, garment)),
            )
            for kind, values in labels.items()
            if (garment := main_garment(result, kind))
        ]

    key = (network_identity(model), repr([(example.image, labels) for example, labels in photos.items()]))
    if key not in _latest:
        report(f"attributes: measuring the garments of {len(photos)} photos")
        _latest.clear()
        with limit_threads(1):
            _latest[key] = [one for found in thread_map(garments_of, photos, usable_cores()) for one in found]
    return _latest[key]


def _alone(result: Segmentation, garment: Garment, seed: int, model: ModelPaths) -> cues.Cues | None:
    """None unless it is worn and whole."""
    covered = garment.label == "dress" and any(g.label == "outerwear" for g in result.garments)
    if garment.person is None or covered or garment.box[3] == result.height:
        return None
    random = np.random.default_rng(seed)
    rgb, mask, box, feature_map = on_white(result.photo.rgb, garment.mask, garment.mask, random, model)
    if not mask.any():
        return None
    kind = garment.label
    return cues.measure(cues.Figure(rgb, mask.view(np.uint8), [kind], 1, box, kind, feature_map, None, None))
