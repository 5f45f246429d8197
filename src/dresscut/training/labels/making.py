"""Making a label map for every training photo that lacks one. They are model-labelled."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
from scipy.special import softmax

from dresscut._image.resample import regrid, resize
from dresscut._util.boxes import Box, box_slices, grown, mask_box, union_box
from dresscut._util.cores import SHARE, usable_cores
from dresscut._util.numeric import sigmoid
from dresscut.dataset import IGNORE, Example
from dresscut.names import CLASSES, GARMENTS
from dresscut.network.framing import crop_box, grid_size
from dresscut.network.instances import CROP_TOKENS, Instance, find_instances, main_pieces, photo_box
from dresscut.network.labelling import Outfit
from dresscut.network.pipeline import Found, draw
from dresscut.network.session import Network
from dresscut.parallel import thread_map
from dresscut.photo import Photo, read_photo
from dresscut.segmenter import segment
from dresscut.training.device import start_worker
from dresscut.training.labels import fusion, small_things
from dresscut.training.labels.clues import read_clues
from dresscut.training.labels.outliner import Outliner
from dresscut.training.labels.store import FOREGROUND, ID, SOME_CLOTHES, LabelStore, builtin_labels, kind

MOST_UNSURE = 0.3  # the share of a person that may be left without any class
LARGER_SAY = 0.65  # a larger network's share of the probabilities: too little to settle a disagreement alone

Logits = Callable[[np.ndarray], np.ndarray]
"""A network's class logits for a picture, at half its size."""


def make_labels(
    examples: Sequence[Example],
    network: Network,
    store: LabelStore,
    report: Callable[[str], None],
    larger: Logits | None = None,
) -> None:
    """Label the photos that have no label map yet, with `network` and any `larger` one among the teachers."""
    labeller = Labeller(network, larger)
    todo = [e for e in examples if kind(e) not in ("labels", "nothing") and not store.path(e, ".png").exists()]
    _each(lambda example: store.save_labels(example, labeller.label(example)), todo, "labelling photos", report)


def complete_labels(
    examples: Sequence[Example], network: Network, store: LabelStore, report: Callable[[str], None]
) -> None:
    """Let `network` mark the classes that no label map has, such as skin, so that they are not learnt as background."""
    labelled = [example for example in examples if kind(example) == "labels"]
    marked = {n for example in labelled for n in np.flatnonzero(np.bincount(builtin_labels(example).ravel()))}
    if not (missing := sorted({*range(1, len(CLASSES))} - marked)):
        return

    def complete(example: Example) -> None:
        labels, seen = builtin_labels(example), segment(example.image, model=network.path).labels
        if labels.shape == seen.shape:  # if not, the corpus says so
            store.save_labels(example, np.where((labels == 0) & np.isin(seen, missing), seen, labels))

    _each(complete, [e for e in labelled if not store.path(e, ".png").exists()], "completing labels", report)


def _each(work: Callable[[Example], None], todo: Sequence[Example], doing: str, report: Callable[[str], None]) -> None:
    workers = min(usable_cores(), 4)

    def one(example: Example) -> None:
        start_worker(usable_cores() // workers)
        with SHARE.task():
            work(example)

    for done, _ in enumerate(thread_map(one, todo, workers)):
        if done % 100 == 0:
            report(f"{doing}: {done} of {len(todo)}")


class Labeller:
    """A network or two, and SAM, which is loaded when it is first needed."""

    def __init__(self, network: Network, larger: Logits | None = None) -> None:
        self._network, self._larger, self._loading = network, larger, threading.Lock()
        self._outliner: Outliner | None = None

    def label(self, example: Example) -> np.ndarray | None:
        """A label map, or None if the teachers cannot agree on one."""
        photo = read_photo(example.image)
        if kind(example) == "subject" and example.subject in GARMENTS and example.joints is None:
            return self._product(photo, str(example.subject))
        labels = self._person(photo, example)
        if labels is not None and example.mask and (wanted := ID.get(str(example.subject))):
            # Such masks have pinholes at zips and seams, where the teachers' label stands.
            mask = cv2.morphologyEx(example.mask().view(np.uint8), cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))
            labels[fusion.thick((labels == wanted) & (mask == 0))] = SOME_CLOTHES
            labels[mask > 0] = wanted
        return labels

    def _product(self, photo: Photo, name: str) -> np.ndarray | None:
        """One garment that nobody wears: SAM's outline, prompted by the network and checked against it."""
        whole = (0, 0, photo.rgb.shape[1], photo.rgb.shape[0])
        seen = _probabilities(self._logits, photo.rgb, flips=False)
        rough = main_pieces(seen[0] < 0.5)
        if (box := mask_box(rough)) is None:
            return None
        offers = self._offers(photo.rgb, [(box, fusion.inmost(rough))], rough.shape)[0]
        logits, overlap = fusion.closest(offers, rough)
        firmness = fusion.firmness(logits)
        if overlap < 0.7 or firmness < 0.9:
            return self._name_only(photo, rough, logits > 0, name)
        garment = sigmoid(np.clip(logits, -6, 6) + 2 * (1 - 2 * seen[0]))
        differs = fusion.thick((logits > 0) != rough) & (overlap < 0.9 or firmness < 0.97)
        body = fusion.thick(seen[ID["skin"]] + seen[ID["hair"]] > 0.7)
        planes = np.zeros_like(seen)
        planes[0], planes[ID[name]] = 1 - garment, garment
        return _drawn(photo, whole, planes, (differs | body) * np.uint8(IGNORE))

    @staticmethod
    def _name_only(photo: Photo, rough: np.ndarray, outlined: np.ndarray, name: str) -> np.ndarray | None:
        """Where two outlines disagree, what they have in common still shows the class."""
        if (rough & outlined).sum() < 0.25 * rough.sum():
            return None
        around = cv2.dilate((rough | outlined).view(np.uint8), np.ones((15, 15), np.uint8)) * np.uint8(IGNORE)
        labels = np.where(fusion.thick(rough & outlined), np.uint8(ID[name]), around)
        return cv2.resize(labels, photo.rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    def _person(self, photo: Photo, example: Example) -> np.ndarray | None:
        rgb, clues = photo.rgb, read_clues(example)
        instances = [one for one in find_instances(self._network, rgb)[0] if one.pixels.any()]
        if (found := _wearer(example, instances, rgb.shape)) is None:
            return None
        frame = crop_box(found, rgb.shape[1], rgb.shape[0])
        crop = rgb[box_slices(frame)]
        seen = _probabilities(self._logits, crop, flips=True)
        if self._larger:
            seen += LARGER_SAY * (_probabilities(self._larger, crop, flips=True) - seen)
        shape = seen.shape[1:]
        scale = np.tile(np.divide(shape[::-1], crop.shape[1::-1]), 2)
        boxes: dict[str, Any] = {
            name: tuple(
                ((union_box(b for n, b in example.boxes if n == name) - np.tile(frame[:2], 2)) * scale)
                .astype(int)
                .clip(0)
            )
            for name, _ in example.boxes
            if name in GARMENTS and name != "accessory"
        }
        allowed = small_things.lifted(fusion.constrained(seen, clues, boxes), clues.present)
        probabilities = fusion.fused(allowed, boxes, lambda prompts: self._offers(crop, prompts, shape))
        labels = _drawn(photo, frame, probabilities, fusion.doubts(probabilities, clues))
        if np.isin(labels, (IGNORE, FOREGROUND)).sum() >= MOST_UNSURE * np.count_nonzero(labels):
            return None
        for other in instances:
            if other.worn and _overlap(photo_box(other.pixels, other.prediction), found) < 0.6:
                whole = (0, 0, rgb.shape[1], rgb.shape[0])
                labels[regrid(other.probabilities[0], other.prediction.box, whole, labels.shape, 1) < 0.7] = IGNORE
        small_things.mark_boxes(labels, rgb, example.boxes, self._offers)
        return labels if np.isin(labels, range(1, len(CLASSES))).any() else None

    def _logits(self, picture: np.ndarray) -> np.ndarray:
        return self._network.run(picture, (0, 0, picture.shape[1], len(picture))).logits

    def _offers(self, *prompt: Any) -> list[np.ndarray]:
        with self._loading:
            self._outliner = self._outliner or Outliner()
        return self._outliner.offers(*prompt)


def _probabilities(network: Logits, rgb: np.ndarray, flips: bool) -> np.ndarray:
    """At the size of the network's input; with `flips`, from the mirror image too."""
    picture = resize(rgb, grid_size(rgb.shape[1], len(rgb), CROP_TOKENS))
    logits = (network(picture) + network(cv2.flip(picture, 1))[..., ::-1]) / 2 if flips else network(picture)
    return softmax(np.stack([cv2.resize(plane, None, fx=2, fy=2) for plane in logits]), axis=0)


def _wearer(example: Example, instances: Sequence[Instance], shape: tuple[int, ...]) -> Box | None:
    """The box of the person whom the photo's boxes or joints are about, or else of the largest."""
    found = [photo_box(one.pixels, one.prediction) for one in instances]
    hints = [grown(box, 0, shape) for _, box in example.boxes]
    if not hints and example.joints is not None:
        points = example.joints[((example.joints >= 0) & (example.joints < shape[1::-1])).all(axis=1)].astype(int)
        if len(points) > 1:
            hint = (*points.min(axis=0).tolist(), *(points.max(axis=0) + 1).tolist())
            return union_box(
                [box for box in found if max(_overlap(box, hint), _overlap(hint, box)) > 0.45] or found[:1] or [hint]
            )
    if not hints:
        return found[0] if found else None
    hint = union_box(hints)
    return union_box(
        [hint, *sorted((b for b in found if _overlap(hint, b) > 0.3), key=lambda b: -_overlap(hint, b))[:1]]
    )


def _overlap(box: Box, other: Box) -> float:
    """The share of a box that lies in another."""
    sides = np.minimum(box[2:], other[2:]) - np.maximum(box[:2], other[:2])
    return float(sides.clip(0).prod() / max((box[2] - box[0]) * (box[3] - box[1]), 1))


def _drawn(photo: Photo, box: Box, probabilities: np.ndarray, doubts: np.ndarray) -> np.ndarray:
    """Planes that span a box as the photo's label map, with the contour's edges."""
    shown = {0, *np.unique(probabilities.argmax(axis=0)).tolist()}
    labels = draw(photo, [Found(box, Outfit({CLASSES[n]: probabilities[n] for n in sorted(shown)}, {}))]).labels
    window = labels[box_slices(box)]
    doubts = cv2.resize(doubts, window.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    np.copyto(window, doubts, where=(doubts > 0) & ((window > 0) | (doubts == IGNORE)))
    return labels
