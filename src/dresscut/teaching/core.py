"""The call that teaches a class, and checks its examples by cross-validation."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from dresscut._util.model_files import ModelPaths
from dresscut.dataset import read_mask
from dresscut.errors import DresscutError
from dresscut.network import load_network
from dresscut.network.pipeline import finish
from dresscut.parallel import spread
from dresscut.photo import Photo, PhotoSource, read_photo
from dresscut.teaching.finding import TaughtClasses
from dresscut.teaching.fitting import Study, fit
from dresscut.teaching.model import Lesson, TaughtClass, can_name

MOST_PHOTOS = 300
FOLDS = 5


def teach(name: str, examples: Iterable[tuple[PhotoSource, Any]], *, model: ModelPaths = None) -> TaughtClass:
    """Fit a class to (photo, mask) pairs; save the result and pass its file as `model=`.

    A mask is a path, a PIL image or an array, of the upright photo's size: bright or opaque on the item. An empty
    mask, or None, makes a counter-example. `model` is a network of your own to teach on.
    """
    if not can_name(name):
        raise DresscutError(f"{name!r} cannot name a taught class: it is empty, unprintable or built in")
    network = load_network(model)
    titles, lessons = [], []
    for number, (source, mask) in enumerate(examples, 1):
        if number > MOST_PHOTOS:
            raise DresscutError(f"teaching takes at most {MOST_PHOTOS} photos; with more, train a network")
        titles.append(str(Path(source)) if isinstance(source, str | os.PathLike) else f"example {number}")
        rgb = read_photo(source, titles[-1]).rgb
        mask = np.zeros(rgb.shape[:2], bool) if mask is None else read_mask(mask)
        if mask.shape != rgb.shape[:2]:
            sizes = [" x ".join(map(str, array.shape[1::-1])) for array in (rgb, mask)]
            raise DresscutError(f"{titles[-1]} is {sizes[0]} pixels, but its mask is {sizes[1]}")
        lessons.append(Lesson.of(rgb, mask))
    studies = spread(lambda lesson: lesson.study(network), lessons)
    if (classifier := fit(studies)) is None:
        raise DresscutError(f"no mask marks a visible part of its photo as {name!r}; white or opaque marks the item")
    taught = TaughtClass(name.strip(), network.identity, classifier, lessons)
    found, placed = _cross_validate(taught, studies)
    misfits = [
        f"{titles[n]}: the mask does not seem to fit the photo ({reason})"
        for n, study in enumerate(studies)
        if study.box and (reason := _misfit(study, placed.get(n), list(placed.values())))
    ]
    return replace(taught, iou=float(np.mean(list(found.values()))) if found else None, misfits=misfits)


def _cross_validate(taught: TaughtClass, studies: Sequence[Study]) -> tuple[dict[int, float], dict[int, float]]:
    """Each example's IoU under a fit that has not seen it: as `segment` would give it, and when told it is there."""
    examples = [n for n, study in enumerate(studies) if study.box]

    def fold(left_out: list[int]) -> dict[int, tuple[float, float]]:
        if (classifier := fit([study for n, study in enumerate(studies) if n not in left_out])) is None:
            return {}
        classes, scores = TaughtClasses([replace(taught, classifier=classifier)]), {}
        for n in left_out:
            study = studies[n]
            result = finish(Photo(study.rgb), study.network, *study.seen, classes, taught.name)
            sure = [garment for garment in result.chosen(taught.name) if garment.score >= 0.5]
            scores[n] = study.overlap(result.mask(sure)), study.overlap(result.mask(taught.name))
        return scores

    folds = spread(fold, [examples[first::FOLDS] for first in range(min(FOLDS, len(examples)))])
    found, placed = ({n: pair[side] for scores in folds for n, pair in scores.items()} for side in (0, 1))
    return found, placed


def _misfit(study: Study, placed: float | None, all_placed: Sequence[float]) -> str | None:
    """Why a mask looks wrong, if it does."""
    rim = np.concatenate([study.mask[0], study.mask[-1], study.mask[:, 0], study.mask[:, -1]])
    if rim.mean() > 0.9:
        return "it covers the photo's rim, so it may be inverted"
    if placed is not None and len(all_placed) >= 4 and placed < 0.3 * np.median(all_placed):
        return "the other examples put the item elsewhere"
    if placed is None or placed < 0.8 * np.median(all_placed):
        blurred = cv2.GaussianBlur(study.rgb, (0, 0), 1).astype(np.float32)
        slope = np.hypot(*np.gradient(blurred, axis=(0, 1))).max(axis=2)
        line, band = (
            cv2.morphologyEx(study.mask.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((n, n), np.uint8)) > 0
            for n in (3, 25)
        )
        if slope[line].mean() <= 1.05 * slope[band].mean():
            return "its outline follows no edge"
    return None
