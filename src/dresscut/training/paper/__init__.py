"""Training the paper's method: the part detector, then the probability map."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from dresscut._image.resample import rescale
from dresscut.dataset import Example, read_examples
from dresscut.errors import DresscutError
from dresscut.names import NOT_GARMENTS, check_name
from dresscut.paper.boxes import Layout, lay_out
from dresscut.paper.detector import Detector, detect
from dresscut.paper.model import Model
from dresscut.paper.probability import learn_probability_map
from dresscut.paper.skeleton import PART, PERSON, parts_from_joints
from dresscut.photo import read_photo
from dresscut.segmenter import segment
from dresscut.training.paper.annotations import STORED, Sample, read_sample
from dresscut.training.paper.augmentation import Positive
from dresscut.training.paper.mixture import fit_mixture
from dresscut.training.paper.presence import fit_detector

_STEPS_PER_PHOTO, _LEAST_STEPS, _MOST_STEPS = 25, 400, 40_000
_STEPS_PER_VIEW = 7  # of the mixture, for each view that the template learns from
_MOST_MAPPED = 400  # photos that the probability map is counted over
_EMPTY_SIDE = 450


def train(folders: list[Path], output: Path, item: str = "dress", report: Callable[[str], None] = print) -> None:
    """Learn to cut out one class from label folders or COCO files, and write the model to `output`.

    Photos whose subject is "nothing" are used as negatives.
    """
    if output.suffix.lower() != ".npz" or output.is_dir():
        raise DresscutError(f"{output}: a model of the paper's method is a file whose name ends in .npz")
    output.parent.mkdir(parents=True, exist_ok=True)
    fit_model([example for folder in folders for example in read_examples(folder)], item, report).save(output)


def fit_model(
    examples: Sequence[Example], item: str = "dress", report: Callable[[str], None] = print, steps: int | None = None
) -> Model:
    """The model for some examples. `steps` is the detector's, and by default grows with the number of photos."""
    item = item.strip().lower()
    names = dict.fromkeys(name for e in examples for name in (e.classes if e.labels else [e.subject or item]))
    check_name(item, [name for name in names if name not in NOT_GARMENTS], "class to train for")
    samples = _samples(examples, item, report)
    shown = [sample for sample in samples if sample.mask is not None]
    if not shown:
        raise DresscutError(f"no photo has both a person and a mask of {item!r} in plain view")

    # Only a garment that mostly hangs from the hips draws the lower joints to its edges; a hat leaves them be.
    hangs = np.mean([sample.edges is not None for sample in shown]) > 0.5
    positives = [_positive(sample, bool(hangs)) for sample in samples]
    photos = (read_photo(example.image).rgb for example in examples if example.subject == "nothing")
    empty = [rescale(rgb, _EMPTY_SIDE / max(rgb.shape)) for rgb in photos]
    report(f"{len(samples)} people, {len(shown)} with a plain outline for {item}; {len(empty)} photos of nobody")

    steps = steps or int(np.clip(_STEPS_PER_PHOTO * len(samples), _LEAST_STEPS, _MOST_STEPS))
    mixture = fit_mixture(positives, empty, steps, report)
    report("detector: telling people from clutter")
    detector = fit_detector(mixture, positives, empty, -(-steps // _STEPS_PER_VIEW))
    report("probability map")
    mapped = [(p, s.mask) for p, s in zip(positives, samples, strict=True) if s.mask is not None][:_MOST_MAPPED]
    return Model(item, detector, learn_probability_map(_laid_out(*pair, detector) for pair in mapped))


def _samples(examples: Sequence[Example], item: str, report: Callable[[str], None]) -> list[Sample]:
    if any(example.joints is not None for example in examples):
        return [read_sample(example, example.joints, item) for example in examples if example.joints is not None]
    report("no joints.csv, so the default method finds the joints")
    labelled = (example for example in examples if example.labels or example.mask)
    people = ((example, segment(example.image).people) for example in labelled)
    return [read_sample(example, found[0].joints, item) for example, found in people if found]


def _positive(sample: Sample, hangs: bool) -> Positive:
    joints = sample.edges if hangs and sample.edges is not None else sample.joints
    return Positive(sample.rgb, parts_from_joints(joints), whole=not hangs or sample.edges is not None)


def _laid_out(positive: Positive, mask: np.ndarray, detector: Detector) -> tuple[Layout, np.ndarray]:
    """The boxes where the detector puts them, so that the map allows for its errors; the true ones if it is lost."""
    centres, side = positive.centres, PART * STORED / PERSON
    found = detect(positive.rgb, detector)
    if found and np.linalg.norm(found.centres - centres, axis=1).mean() < side:
        centres, side = found.centres, found.side
    layout = lay_out(positive.rgb, centres, side)
    return layout, layout.shrink(mask)
