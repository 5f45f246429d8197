"""The training garments whose attributes are known, as a network shows them.

`garments.csv` has model-labelled attributes for the public training photos. A row is about the largest garment of its
class, in the photo with its id whose SHA-256 begins as the row says. A folder's own `dresses.csv` outranks it.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dresscut._util.cores import usable_cores
from dresscut._util.files import file_digest
from dresscut._util.model_files import ModelPaths
from dresscut._util.tables import read_table
from dresscut.attributes import VALUES, cues
from dresscut.catalog import appearance
from dresscut.catalog.describer import main_garment
from dresscut.dataset import Example
from dresscut.names import GARMENTS
from dresscut.network import network_identity
from dresscut.parallel import limit_threads, thread_map
from dresscut.result import Garment, Segmentation
from dresscut.segmenter import segment
from dresscut.training.attributes.staging import on_white

Labels = dict[str, dict[str, str]]
"""The known attributes of one photo's garments, by class."""

DIGEST_LENGTH = 8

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


def labelled(examples: Sequence[Example]) -> dict[Example, Labels]:
    """The examples that have known attributes, with those."""
    found = {}
    for example in examples:
        listed = _listed().get(example.id, {})
        labels = dict(listed.get(file_digest(example.image)[:DIGEST_LENGTH], {})) if listed else {}
        if own := _known(example.attributes):
            labels["dress"] = own
        if labels:
            found[example] = labels
    return found


def observe(photos: Mapping[Example, Labels], model: ModelPaths, report: Callable[[str], None]) -> list[Observation]:
    """Segment labelled photos, and measure each labelled garment that the network finds."""

    def garments_of(example: Example) -> list[Observation]:
        labels, digest = photos[example], file_digest(example.image)[:DIGEST_LENGTH]
        expect = "dress" if "dress" in labels else example.subject if example.subject in GARMENTS else None
        result = segment(example.image, expect=expect, model=model)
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


def _known(cells: Mapping[str, str]) -> dict[str, str]:
    return {name: cells[name] for name, values in VALUES.items() if cells.get(name) in values}


@cache
def _listed() -> dict[str, dict[str, Labels]]:
    listed: dict[str, dict[str, Labels]] = defaultdict(lambda: defaultdict(dict))
    for row in read_table(Path(__file__).with_name("garments.csv"), ["id"]).rows:
        listed[row.cells["id"]][row.cells["sha256"]][row.cells["class"]] = _known(row.cells)
    return listed
