"""A method's figures over a set of photos."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from dresscut import segmenter
from dresscut.dataset import Example
from dresscut.errors import DresscutError
from dresscut.evaluate import measures
from dresscut.evaluate.scoring import DRESS_SUBJECTS, Scores, score, subject_class
from dresscut.evaluate.worst import WorstPhotos
from dresscut.parallel import Run
from dresscut.result import Segmentation

FORMAT_VERSION = 1


class Figure(NamedTuple):
    """A measure's value, its 95% bootstrap interval, and the number of photos that it is taken over."""

    value: float
    low: float
    high: float
    photos: int

    @classmethod
    def of(cls, rows: Sequence[Any] | np.ndarray, statistic: measures.Statistic = np.asarray) -> "Figure":
        """The figure for one row per photo: their mean, or a function of it."""
        table = np.asarray(rows)
        return cls(float(statistic(table.mean(axis=0))), *measures.interval(table, statistic), len(table))

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


@dataclass(frozen=True)
class Report:
    """figures: by measure, such as "iou/dress". photos: each photo's own values, by its id.

    sheet: the worst twenty photos. unknown: labelled classes that the method cannot name, and so scores 0 on.
    """

    figures: dict[str, Figure]
    photos: dict[str, dict[str, float]]
    sheet: Image.Image
    unknown: list[str]

    def record(self) -> dict[str, Any]:
        """The report as plain data for JSON."""
        figures = {name: figure._asdict() for name, figure in self.figures.items()}
        return {"format_version": FORMAT_VERSION, "figures": figures, "unknown": self.unknown, "photos": self.photos}

    def __str__(self) -> str:
        width = max(len(name) for name in [*self.figures, "measure"])
        lines = [f"{'measure':{width}}  value (95% interval)    photos"]
        lines += [f"{name:{width}}  {figure!s}  {figure.photos:6}" for name, figure in self.figures.items()]
        if self.unknown:
            lines.append(f"The method has no class named {', '.join(self.unknown)}.")
        return "\n".join(lines)


def evaluate(
    examples: Iterable[Example],
    segment: Callable[..., Segmentation] = segmenter.segment,
    expect: str | None = None,
    run: Run = map,
) -> Report:
    """Call `segment(example.image, expect=...)` for each example, and take every measure that the truth allows.

    `expect` is a class to tell the method on every photo, or "subject" to tell it each photo's own.
    """

    def scored(example: Example) -> tuple[Example, Segmentation, Scores]:
        told = subject_class(example) if expect == "subject" else expect
        result = segment(example.image, expect=told)
        return example, result, score(example, result, told)

    known = (e for e in examples if e.labels or e.mask or e.subject or e.tags or e.joints is not None)
    photos, worst = {}, WorstPhotos()
    areas: dict[tuple[str, ...], list[np.ndarray]] = defaultdict(list)
    subjects, unknown = set(), set()
    for example, result, scores in run(scored, known):
        photos[example.id] = scores.values
        worst.add(example.id, result, scores)
        subjects.add(example.subject)
        groups = {name.removeprefix("iou/") for name in scores.values if name.startswith("iou/")}
        unknown |= groups - {*result.classes, *DRESS_SUBJECTS, "garments"}
        if scores.areas is not None:
            areas[example.classes].append(scores.areas)
    if len(areas) > 1:
        raise DresscutError("these examples number their classes differently; evaluate each set by itself")

    figures = _means(photos.values(), overall=subjects.isdisjoint([*DRESS_SUBJECTS, None]))
    for classes, rows in areas.items():
        figures |= _pooled(np.array(rows), classes, labelled_only=subjects == {None})
    if not figures:
        raise DresscutError("nothing to measure: no photo has a label map, a mask, joints or a subject in index.csv")
    return Report(figures, photos, worst.draw(), sorted(unknown))


def _means(photos: Iterable[Mapping[str, float]], overall: bool) -> dict[str, Figure]:
    columns = defaultdict(list)
    for values in photos:
        for name, value in values.items():
            columns[name].append(value)
    for measure in ("iou", "boundary_f"):
        groups = [column for name, column in columns.items() if name.startswith(f"{measure}/")]
        if overall and len(groups) > 1:
            columns[measure] = [value for column in groups for value in column]
    order = sorted(columns, key=lambda name: (not name.startswith("iou"), name))
    return {name: Figure.of(columns[name]) for name in order}


def _pooled(areas: np.ndarray, classes: Sequence[str], labelled_only: bool) -> dict[str, Figure]:
    """mIoU, and each class's term of it.

    In a set that labels only some classes, the others and the background that they fall into say nothing of a method.
    """
    _, either, true = areas.sum(axis=0)
    counted = (true > 0) & (np.array(classes) != "background") if labelled_only else either > 0
    if not counted.any():
        return {}
    each = {f"pooled_iou/{classes[n]}": areas[..., [n]] for n in range(len(classes)) if counted[n]}
    return {name: Figure.of(rows, measures.pooled_iou) for name, rows in {"miou": areas[..., counted], **each}.items()}
