"""The training loop, with validation and checkpoints."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dresscut._util.cores import usable_cores
from dresscut._util.files import atomic_file
from dresscut.training.device import DEVICE, ON_GPU, start_worker
from dresscut.training.network import validation
from dresscut.training.network.batches import BATCH, PACKS, STACK, Pack, draw_pack, packs_ahead
from dresscut.training.network.corpus import Corpus
from dresscut.training.network.distillation import Teacher
from dresscut.training.network.learner import Learner
from dresscut.training.network.rendering import Sample

WARM_UP = 60
SAVE_EVERY, VALIDATE_EVERY = (500, 500) if ON_GPU else (100, 600)


@dataclass(frozen=True)
class Length:
    """How long to train: so many steps or so many hours, whichever ends first."""

    steps: float = np.inf
    hours: float = np.inf

    def part(self, share: float) -> "Length":
        """A run of this share of the length."""
        return Length(self.steps * share, self.hours * share)


@dataclass
class Progress:
    """How far a run has come. `best` is the highest validation score so far."""

    step: int = 0
    seconds: float = 0.0
    best: float = -1.0

    def share(self, length: Length) -> float:
        """From 0 to 1."""
        return max(self.step / length.steps, self.seconds / 3600 / length.hours)


class Trainer:
    """A learner's run, taken up from `checkpoint` if that exists."""

    def __init__(self, learner: Learner, checkpoint: Path, teacher: Teacher | None = None) -> None:
        self.learner, self.progress = learner, Progress()
        self._checkpoint, self._teacher = checkpoint, teacher
        if checkpoint.exists():
            state = torch.load(checkpoint, map_location=DEVICE, weights_only=True)
            self.progress = Progress(**state.pop("progress"))
            for name, part in learner.parts().items():
                part.load_state_dict(state[name])
            learner.copy(learner.network, learner.working)

    def run(self, corpus: Corpus, held_out: Corpus, length: Length, report: Callable[[str], None]) -> None:
        """Train to the end. The rate is level for the first third, then falls to nothing."""
        if (progress := self.progress).share(length) >= 1:
            return
        workers, ahead = min(PACKS, usable_cores()), packs_ahead(corpus, progress.step) if ON_GPU else None
        stacks, since = validation.held_out_stacks(held_out, STACK), progress.step
        history: Any = Counter()
        with ThreadPoolExecutor(workers, initializer=start_worker, initargs=(usable_cores() // workers,)) as pool:
            while (share := progress.share(length)) < 1:
                started, level = time.monotonic(), min((progress.step + 1) / WARM_UP, 1, 1.5 * (1 - share))
                results = list(pool.map(partial(self._gradient, corpus, ahead, share), range(PACKS)))
                progress.step += 1
                pool.submit(self.learner.update, [gradient for gradient, _ in results], level, progress.step).result()
                for _, terms in results:
                    history.update(terms)
                progress.seconds += time.monotonic() - started
                due = progress.share(length) >= 1 or progress.step % VALIDATE_EVERY == 0
                lines = self._validate(stacks, pool) if due else []
                if due or progress.step % SAVE_EVERY == 0:
                    self._save()
                    means = (f"{name} {total / (progress.step - since):.3f}" for name, total in sorted(history.items()))
                    done = f"{min(progress.share(length), 1):.0%} done in {progress.seconds:.0f} s"
                    for line in (f"{progress.step * BATCH} pictures, {done}: {', '.join(means)}", *lines):
                        report(line)
                    history, since = Counter(), progress.step

    def _gradient(
        self, corpus: Corpus, ahead: Iterator[Pack] | None, share: float, slot: int
    ) -> tuple[tuple[Tensor, ...], dict[str, Tensor]]:
        detail = float(np.interp(share, (0.55, 0.85), (0.62, 1)))
        pack = next(ahead) if ahead else draw_pack(corpus, [self.progress.step, slot], detail)
        return self.learner.gradient(pack, self._teacher, self._teacher.answers(pack) if self._teacher else [])

    def _validate(self, stacks: Sequence[Sequence[Sample]], pool: Executor) -> list[str]:
        """Score the averaged weights, and keep them unless earlier ones did better."""
        started, learner, count = time.monotonic(), self.learner, sum(map(len, stacks))
        learner.copy(learner.averaged, learner.working)
        results = pool.map(partial(validation.confusions, learner.working), stacks)
        measures = validation.summarise(one for some in results for one in some)
        learner.copy(learner.network, learner.working)
        # A later score within the noise of the best wins, since its weights have learnt more.
        if kept := measures["score"] >= self.progress.best - 0.25 / (count + 1) ** 0.5:
            learner.copy(learner.averaged, learner.best)
        self.progress.best = max(self.progress.best, measures["score"])
        self.progress.seconds += time.monotonic() - started
        listed = ", ".join(f"{name} {value:.3f}" for name, value in measures.items())
        return [f"validation on {count} photos: {listed}{'; kept' if kept else ''}"] if count else []

    def _save(self) -> None:
        state = {name: part.state_dict() for name, part in self.learner.parts().items()}
        with atomic_file(self._checkpoint) as file:
            torch.save(state | {"progress": asdict(self.progress)}, file)
