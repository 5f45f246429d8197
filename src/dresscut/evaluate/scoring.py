"""One result set against what is known of its photo."""

from dataclasses import dataclass, field

import numpy as np

from dresscut.dataset import IGNORE, Example
from dresscut.errors import DresscutError
from dresscut.evaluate import measures
from dresscut.names import NOT_GARMENTS
from dresscut.photo import Photo
from dresscut.result import Segmentation

DRESS_SUBJECTS = ("layered-dress", "no-dress", "unclear")  # a set that uses one of these is about dresses


@dataclass
class Scores:
    """What one photo scored.

    values: by measure. areas: its `measures.class_areas`, if it has a label map.
    worst: the name, found mask and true mask of its lowest IoU. mistake: a wrong answer that has no mask to compare.
    """

    values: dict[str, float] = field(default_factory=dict)
    areas: np.ndarray | None = None
    worst: tuple[str, np.ndarray, np.ndarray] | None = None
    mistake: str | None = None


def subject_class(example: Example) -> str | None:
    """The class of the garment that a photo's subject names, if it names one."""
    if example.subject in ("no-dress", "unclear", "nothing"):
        return None
    return "dress" if example.subject == "layered-dress" else example.subject


def score(example: Example, result: Segmentation, expect: str | None = None) -> Scores:
    """Every measure that the example's truth allows. `expect` names the class of a mask that has no subject."""
    scores = Scores()
    labels = sized(example.labels(), example, result.photo) if example.labels else None
    if labels is not None:
        ids = [example.classes.index(name) if name in example.classes else IGNORE for name in result.classes]
        scores.areas = measures.class_areas(np.array(ids, np.uint8)[result.labels], labels, len(example.classes))

    truths = _truths(example, result, labels, expect)
    for group, (name, truth) in truths.items():
        found = result.mask(name) if name in (*result.classes, "garments") else np.zeros_like(truth)
        if labels is not None:
            found &= labels != IGNORE
        scores.values[f"iou/{group}"] = measures.iou(found, truth)
        scores.values[f"boundary_f/{group}"] = measures.boundary_f(found, truth)
        if scores.worst is None or scores.values[f"iou/{group}"] < scores.values[scores.worst[0]]:
            scores.worst = (f"iou/{group}", found, truth)
    if not truths:
        _score_names(example, result, scores)
    if example.joints is not None:
        scores.values["pck"] = measures.pck(result.people[0].joints, example.joints) if result.people else 0.0
    return scores


def _truths(
    example: Example, result: Segmentation, labels: np.ndarray | None, expect: str | None
) -> dict[str, tuple[str, np.ndarray]]:
    """The class and true mask of each garment to score, by the group that it is averaged in."""
    if example.subject is None and labels is not None:
        shown = {example.classes[n]: n for n in np.unique(labels) if n != IGNORE}
        return {name: (name, labels == n) for name, n in shown.items() if name not in NOT_GARMENTS}
    name = subject_class(example) if example.subject else expect or "garments"
    if name is not None and labels is not None and name in example.classes:
        return {example.subject or name: (name, labels == example.classes.index(name))}
    if name is not None and example.mask:
        return {example.subject or name: (name, sized(example.mask(), example, result.photo))}
    return {}


def _score_names(example: Example, result: Segmentation, scores: Scores) -> None:
    found = {garment.label for garment in result.garments}
    subject = subject_class(example)
    if example.subject == "nothing":
        scores.values["nothing_reported"] = float(not found)
        scores.mistake = f"false {min(found)}" if found else None
    elif example.subject == "no-dress":
        scores.values["false_dress"] = float("dress" in found)
        scores.mistake = "false dress" if "dress" in found else None
    elif subject and example.tags:  # one garment of an outfit, so it need not be the largest
        scores.values[f"found/{subject}"] = float(subject in found)
        scores.mistake = None if subject in found else f"no {subject}"
    elif subject:
        largest = max(result.garments, key=lambda garment: garment.area).label if found else "nothing"
        scores.values["named_right"] = float(largest == subject)
        scores.mistake = None if largest == subject else f"{subject} as {largest}"
    if tags := set(example.tags) - set(NOT_GARMENTS):
        scores.values["tag_f"] = 2 * len(tags & found) / (len(tags) + len(found))


def sized(truth: np.ndarray, example: Example, photo: Photo) -> np.ndarray:
    """`truth`, once it is known to have the photo's size."""
    height, width = photo.rgb.shape[:2]
    if truth.shape != (height, width):
        raise DresscutError(
            f"{example.image}: the photo is {width} x {height}, but its labels are {truth.shape[1]} x {truth.shape[0]}"
        )
    return truth
