"""Every step from labelled photos to the int8 file."""

import json
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from dresscut.dataset import Example, read_examples
from dresscut.errors import DresscutError
from dresscut.files import write_atomic
from dresscut.names import CLASSES
from dresscut.network.session import Network
from dresscut.network.subjects import Subject, find_subjects
from dresscut.photo import read_photo
from dresscut.training.network import export
from dresscut.training.network.calibration import UNCALIBRATED, calibrate
from dresscut.training.network.corpus import Corpus, is_set_aside, kind
from dresscut.training.network.loop import Trainer
from dresscut.training.network.scenes import draw_sample
from dresscut.training.network.self_labels import label_rest

FIRST_STAGE = 0.29  # the share of the steps before the network labels the weakly labelled photos


def train(folders: Sequence[Path], output: Path, steps: int, report: Callable[[str], None] = print) -> None:
    """Train for `steps` batches and write the network. Work is kept in OUTPUT.work, so a second call resumes."""
    examples = [example for folder in folders for example in read_examples(folder)]
    kinds = {kind(example) for example in examples}
    if foreign := sorted({name for e in examples for name in e.classes} - {*CLASSES}):
        report(f"ignoring pixels of {', '.join(foreign)}: not built-in classes; dresscut teach adds new ones")
    training = [example for example in examples if not is_set_aside(example)] or examples
    work = output.with_name(f"{output.name}.work")
    _claim(work, [str(example.image.resolve()) for example in examples])
    made, trainer = work / "made", Trainer(work / "checkpoint.pt")
    if trainer.step:
        report(f"resuming at step {trainer.step}")

    first = max(round(FIRST_STAGE * steps), 1)
    if trainer.step <= first:
        if "product" in kinds and trainer.step == 0:
            from dresscut.training.network.product_masks import label_products

            label_products([example for example in training if kind(example) == "product"], made, report)
        corpus = Corpus(training, made)
        trainer.run(corpus, first, steps, report)
        if kinds & {"tags", "product", "mask"}:
            export.save(export.export(trainer.network, _pictures(corpus)), UNCALIBRATED, work / "network.onnx")
            label_rest(training, Network(work / "network.onnx"), made, report)
    corpus = Corpus(training, made)
    trainer.run(corpus, steps, steps, report)

    report("calibrating")
    model = export.export(trainer.network, _pictures(corpus))
    export.save(model, UNCALIBRATED, work / "network.onnx")
    network = Network(work / "network.onnx")
    export.save(model, calibrate(_largest_subjects(network, [*filter(is_set_aside, examples)])), output)
    shutil.rmtree(work)


def _claim(work: Path, photos: list[str]) -> None:
    """Refuse to resume from a run on other photos."""
    listing = work / "photos.json"
    if not work.exists() or not any(work.iterdir()):
        write_atomic(listing, json.dumps(sorted(photos)).encode())
    if not listing.exists() or json.loads(listing.read_bytes()) != sorted(photos):
        raise DresscutError(f"{work} does not hold a run on these photos; move it away or choose another output")


def _pictures(corpus: Corpus) -> list[np.ndarray]:
    return [draw_sample(corpus, np.random.default_rng(seed)).rgb for seed in range(8)]


def _largest_subjects(network: Network, examples: Sequence[Example]) -> list[tuple[Example, Subject]]:
    return [(e, subject) for e in examples for subject in find_subjects(network, read_photo(e.image).rgb)[0][:1]]
