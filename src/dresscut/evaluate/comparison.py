"""The paper's Table 1, on any set with dress masks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from dresscut.contour import Fit
from dresscut.dataset import IGNORE, Example
from dresscut.errors import DresscutError
from dresscut.evaluate.measures import iou, share
from dresscut.evaluate.report import FORMAT_VERSION, Figure
from dresscut.evaluate.scoring import sized
from dresscut.paper import contours
from dresscut.paper.boxes import Layout, lay_out
from dresscut.paper.grabcut import grab_cut
from dresscut.paper.model import Model
from dresscut.paper.pipeline import Stages, find_person
from dresscut.paper.settings import DEFAULT, PAPER
from dresscut.parallel import Run
from dresscut.photo import read_photo

COLUMNS = ("tp", "tn", "jaccard")
_SETTINGS = {"our settings": DEFAULT, "paper's settings": PAPER}
_STAGES = ("SVM", "Original AC", "Original AC + SVM", "Full method", "GrabCut")
_PLAIN_FIT, _PLAIN_MU = Fit(40), 1.0

Table = dict[str, dict[str, dict[str, Figure]]]


def paper_table(examples: Iterable[Example], model: Model, run: Run = map) -> Table:
    """Figures by settings, row and column, over the photos that show the model's garment in plain view.

    TP is counted over the garment, TN inside the parts' envelope, and Jaccard over the photo. A photo on which no
    person is found scores 0, 1 and 0.
    """
    rows = defaultdict(list)
    for scores in run(partial(_score, model), examples):
        for key, row in scores.items():
            rows[key].append(row)
    if not rows:
        raise DresscutError(f"nothing to measure: no photo has a mask of {model.item!r} in plain view")
    return {
        name: {
            stage: dict(zip(COLUMNS, map(Figure.of, np.transpose(rows[name, stage])), strict=True)) for stage in _STAGES
        }
        for name in _SETTINGS
    }


def table_text(table: Table) -> str:
    """The table in per cent, as the paper prints it, with Jaccard's 95% interval."""
    lines = []
    for name, rows in table.items():
        photos = rows[_STAGES[0]]["tp"].photos
        lines += ["", f"{f'{name}, {photos} photos':32}    TP     TN     FP     FN  Jaccard"]
        for stage, row in rows.items():
            tp, tn, jaccard = (row[column] for column in COLUMNS)
            rates = " ".join(f"{100 * rate:6.1f}" for rate in (tp.value, tn.value, 1 - tn.value, 1 - tp.value))
            value, low, high = (100 * part for part in jaccard[:3])
            lines.append(f"{stage:32}{rates}  {value:4.1f} ({low:.1f} to {high:.1f})")
    return "\n".join(lines[1:])


def table_record(table: Table) -> dict[str, Any]:
    """The table as plain data for JSON."""
    figures = {
        f"{name}/{stage}/{column}": figure._asdict()
        for name, rows in table.items()
        for stage, row in rows.items()
        for column, figure in row.items()
    }
    return {"format_version": FORMAT_VERSION, "figures": figures}


def _score(model: Model, example: Example) -> dict[tuple[str, str], tuple[float, float, float]]:
    truth = example.truth(model.item) if example.subject in (model.item, None) else None
    if truth is None or not truth.any():
        return {}
    photo = read_photo(example.image)
    known = example.labels() != IGNORE if example.labels else np.ones_like(truth)
    sized(truth, example, photo)
    if (found := find_person(photo, model)) is None:
        return {(name, stage): (0.0, 1.0, 0.0) for name in _SETTINGS for stage in _STAGES}
    layout = lay_out(photo.rgb, found.centres, found.side)
    others = layout.enlarge(layout.envelope, truth.shape) & known & ~truth
    masks = ((key, layout.enlarge(small, truth.shape) & known) for key, small in _masks(layout, model))
    return {key: (share(mask, truth), share(~mask, others), iou(mask, truth)) for key, mask in masks}


def _masks(layout: Layout, model: Model) -> Iterator[tuple[tuple[str, str], np.ndarray]]:
    grey = contours.grey_picture(layout)
    plain = contours.evolve(grey, layout.envelope, _PLAIN_FIT, _PLAIN_MU, region=layout.envelope)
    baseline = grab_cut(layout)
    for name, settings in _SETTINGS.items():
        stages = Stages(layout, model.probability, settings)
        masks = (stages.decisions > 0, plain, stages.first, stages.second, baseline)
        yield from (((name, stage), mask) for stage, mask in zip(_STAGES, masks, strict=True))
