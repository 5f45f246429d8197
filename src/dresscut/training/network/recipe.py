"""Every step from labelled photos to the model's file."""

import json
import math
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from dresscut._util.files import write_atomic
from dresscut._util.owned import kept_note, write_owned
from dresscut.dataset import read_examples
from dresscut.errors import DresscutError
from dresscut.names import CLASSES
from dresscut.network.session import SHIPPED, Network, load_network
from dresscut.training.device import ON_GPU
from dresscut.training.labels import making
from dresscut.training.labels.store import LabelStore, is_validation, kind
from dresscut.training.network import export
from dresscut.training.network.batches import BATCH
from dresscut.training.network.calibration import UNCALIBRATED
from dresscut.training.network.corpus import Corpus
from dresscut.training.network.distillation import Anchor, Larger, Teacher
from dresscut.training.network.finishing import finished_model
from dresscut.training.network.initial import new_network
from dresscut.training.network.learner import Learner
from dresscut.training.network.loop import Length, Trainer
from dresscut.training.network.model import LARGE, SMALL

FIRST_SHARE = 0.15  # of a run with no initial network, for one that helps to label the other photos
# Of a run on a GPU, for the large network: before it helps to make labels, and before it teaches the small one.
LABELLER_SHARE, LARGE_SHARE = 0.15, 0.25
TUNING_PACE = 0.25
FEW_PHOTOS = 1000  # with fewer, an initial network is only tuned
DRAWS, TUNING_DRAWS = 40, 16  # how often each photo is drawn, on average, in a run of the default length


def train(
    folders: Sequence[Path],
    output: Path,
    steps: int | None = None,
    report: Callable[[str], None] = print,
    *,
    init: str | Path | None = None,
    hours: float | None = None,
) -> Path:
    """Train a model and return the path of its file. Work is kept in OUTPUT.work, so a second call resumes.

    init: a network's file to start from, or "shipped"; by default, training starts from DINOv2.
    steps, hours: how long the training itself takes, whichever ends first. The default follows the photos' number.
    """
    if hours is not None and not 0 < hours < math.inf:
        raise DresscutError(f"hours must be a number above 0, not {hours}")
    initial = None if init is None else load_network(SHIPPED if init == "shipped" else init)
    examples = [example for folder in folders for example in read_examples(folder)]
    weak = [example for example in examples if kind(example) not in ("labels", "nothing")]
    if foreign := sorted({name for e in examples for name in e.classes} - {*CLASSES}):
        report(f"ignoring pixels of {', '.join(foreign)}: not built-in classes; dresscut teach adds new ones")
    tuning = initial is not None and len(examples) < FEW_PHOTOS
    usual = math.ceil(max(len(examples), 20) * (TUNING_DRAWS if tuning else DRAWS) / BATCH)
    length = Length(steps or (math.inf if hours else usual), hours or math.inf)
    work = output.with_name(f"{output.name}.work")
    _claim(work, [str(example.image.resolve()) for example in examples], initial)
    store = LabelStore(work / "labels")
    held_out = [*filter(is_validation, examples)] if not all(map(is_validation, examples)) else []
    training = [example for example in examples if not (held_out and is_validation(example))]

    def run(name: str, learner: Learner, share: float, teacher: Teacher | None = None) -> Corpus:
        """Train on the photos that have labels by now."""
        corpus, trainer = Corpus(training, store, work / "figures"), Trainer(learner, work / f"{name}.pt", teacher)
        if not corpus.areas[1 : len(CLASSES)].any():
            raise DresscutError("no photo has a label map to train on; give some that have, or --init shipped")
        if trainer.progress.step:
            report(f"resuming the {name} network at step {trainer.progress.step}")
        trainer.run(corpus, Corpus(held_out, store, work / "figures"), length.part(share), report)
        return corpus

    left, labeller = 1.0, work / "first.onnx"
    if initial:
        making.complete_labels(examples, initial, store, report)
    elif weak:
        left -= FIRST_SHARE
        if not labeller.exists():
            corpus = run("first", first := Learner(new_network(SMALL, None)), FIRST_SHARE)
            write_atomic(labeller, export.model_file(export.export(first.best, corpus), UNCALIBRATED, {}))
    large = Learner(new_network(LARGE, initial)) if ON_GPU and len(examples) >= FEW_PHOTOS else None
    if weak:
        larger = None
        if large and any(kind(example) == "labels" for example in training):
            run("labeller", large, LABELLER_SHARE)
            larger, left = Anchor(large.best).logits, left - LABELLER_SHARE
        making.make_labels(examples, initial or Network(labeller), store, report, larger)
    learner = Learner(new_network(SMALL, initial), TUNING_PACE if tuning else 1)
    teacher: Teacher | None = Anchor(learner.network) if tuning else None
    if large:
        run("large", large, LARGE_SHARE)
        teacher, left = Larger(large.best), left - LARGE_SHARE
    corpus = run("small", learner, left, teacher)
    model = finished_model(export.export(learner.best, corpus), examples, initial, store, report)
    if (written := write_owned(output, model)) != output:
        report(kept_note(output, written))
    shutil.rmtree(work)
    return written


def _claim(work: Path, photos: list[str], initial: Network | None) -> None:
    """Refuse to resume from a run on other photos or from another network."""
    listing, run = work / "run.json", {"photos": sorted(photos), "init": initial and initial.identity}
    if not work.exists() or not any(work.iterdir()):
        write_atomic(listing, json.dumps(run).encode())
    if not listing.exists() or json.loads(listing.read_bytes()) != run:
        raise DresscutError(
            f"{work} does not hold a run on these photos from this network; move it away or choose another output"
        )
