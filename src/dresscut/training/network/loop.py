"""The optimiser's loop, with validation and checkpoints."""

import copy
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from dresscut._util.cores import usable_cores
from dresscut._util.files import atomic_file
from dresscut.network.session import SHIPPED
from dresscut.training.device import DEVICE, PRECISION, start_worker
from dresscut.training.network import validation
from dresscut.training.network.corpus import Corpus
from dresscut.training.network.initial import load_weights
from dresscut.training.network.losses import anchored, losses
from dresscut.training.network.model import FROZEN, Network
from dresscut.training.network.rendering import Sample
from dresscut.training.network.synthesis import draw_sample

BATCH, PACKS = 8, 2  # a step's pictures go through the network in so many packs, each on a thread
BLOCK_RATE, DECODER_RATE = 1.2e-4, 1.2e-3
DEPTH_DECAY = 0.8  # each block learns this much more slowly than the one after it
TUNING_RATE = 0.25
WARM_UP = 60
AVERAGED_STEPS = 250  # the weights that are scored and kept are a running mean over about so many
SAVE_EVERY, VALIDATE_EVERY = 100, 600


@dataclass(frozen=True)
class Length:
    """How long to train: so many steps or so many hours, whichever ends first."""

    steps: float = np.inf
    hours: float = np.inf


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
    """A network and its optimiser, taken up from `checkpoint` if that exists, and otherwise from `init` or DINOv2.

    tuning: the photos are too few to teach everything, so learn slowly and hold on to the initial answers.
    """

    def __init__(self, checkpoint: Path, init: Path | None = None, tuning: bool = False) -> None:
        torch.manual_seed(0)
        self._checkpoint, self.progress = checkpoint, Progress()
        self._network = Network()
        for file in (SHIPPED, init) if init else ():  # the shipped one gives the outputs that an older one lacks
            load_weights(self._network, file)
        self._network.to(DEVICE)
        self._averaged, self.best = copy.deepcopy(self._network), copy.deepcopy(self._network)
        self._working = copy.deepcopy(self._network).lower(PRECISION)
        self._initial = copy.deepcopy(self._working).requires_grad_(False) if tuning else None
        blocks = self._network.blocks[FROZEN:][::-1]
        groups = [(self._network.decoder, DECODER_RATE), (self._network.siglip, DECODER_RATE)]
        groups += [(block, BLOCK_RATE * DEPTH_DECAY**depth) for depth, block in enumerate(blocks)]
        self._rates = [rate * (TUNING_RATE if tuning else 1) for _, rate in groups]
        self._optimiser = torch.optim.AdamW(
            [{"params": module.parameters()} for module, _ in groups], betas=(0.9, 0.99), weight_decay=0.03, fused=True
        )
        if checkpoint.exists():
            state = torch.load(checkpoint, map_location=DEVICE, weights_only=True)
            self.progress = Progress(**state.pop("progress"))
            for name, part in self._parts().items():
                part.load_state_dict(state[name])

    def run(
        self, corpus: Corpus, held_out: Corpus, length: Length, until: float, report: Callable[[str], None]
    ) -> None:
        """Train up to the share `until` of a run. The rate is level for the first third, then falls to nothing."""
        progress, workers = self.progress, min(PACKS, usable_cores())
        history: dict[str, list[float]] = defaultdict(list)
        with ThreadPoolExecutor(workers, initializer=start_worker, initargs=(usable_cores() // workers,)) as pool:
            self._copy(self._network, self._working)
            while (share := progress.share(length)) < until:
                started = time.monotonic()
                samples = sorted(
                    pool.map(partial(self._sample, corpus, share), range(BATCH)), key=lambda s: -s.rgb.size
                )
                results = list(pool.map(self._gradient, _balanced(samples)))
                pool.submit(self._update, [gradient for gradient, _ in results], share).result()
                for name, value in (term for _, terms in results for term in terms):
                    history[name].append(value)
                progress.step += 1
                progress.seconds += time.monotonic() - started
                last, lines = progress.share(length) >= until, []
                if last or progress.step % VALIDATE_EVERY == 0:
                    lines = self._validate(held_out, pool)
                if last or progress.step % SAVE_EVERY == 0:
                    self._save()
                    means = ", ".join(f"{name} {np.mean(values):.3f}" for name, values in sorted(history.items()))
                    done = f"{min(progress.share(length), 1):.0%} done in {progress.seconds:.0f} s"
                    for line in (f"step {progress.step}, {done}: {means}", *lines):
                        report(line)
                    history.clear()

    def _sample(self, corpus: Corpus, share: float, slot: int) -> Sample:
        rng = np.random.default_rng([self.progress.step, slot])  # so that a resumed run is the same run
        return draw_sample(corpus, rng, detail=float(np.interp(share, (0.55, 0.85), (0.62, 1))))

    def _gradient(self, samples: Sequence[Sample]) -> tuple[tuple[Tensor, ...], list[tuple[str, float]]]:
        pictures = [torch.from_numpy(sample.rgb).to(DEVICE) for sample in samples]
        outputs = self._working(pictures)
        terms: list[tuple[str, Tensor]] = []
        for output, sample in zip(outputs, samples, strict=True):
            terms += losses(output, sample, self._working.siglip).items()
        if self._initial:
            for output, initial, sample in zip(outputs, self._initial(pictures), samples, strict=True):
                terms += anchored(output, initial, sample).items()
        total = torch.stack([value for _, value in terms]).sum() / BATCH
        gradient = torch.autograd.grad(total, _trained(self._working), materialize_grads=True)
        return gradient, [(name, value.item()) for name, value in terms]

    @torch.no_grad()
    def _update(self, gradients: Sequence[tuple[Tensor, ...]], share: float) -> None:
        weights, step = _trained(self._network), self.progress.step + 1
        for weight, first, *others in zip(weights, *gradients, strict=True):
            weight.grad = (torch.empty_like(weight) if weight.grad is None else weight.grad).copy_(first)
            for other in others:
                weight.grad.add_(other)
        torch.nn.utils.clip_grad_norm_(weights, 2.0, foreach=True)
        for group, rate in zip(self._optimiser.param_groups, self._rates, strict=True):
            group["lr"] = rate * min(step / WARM_UP, 1, 1.5 * (1 - share))
        self._optimiser.step()
        for mean, weight in zip(_trained(self._averaged), weights, strict=True):
            mean.lerp_(weight, max(1 / AVERAGED_STEPS, min(8 / step, 1)))
        self._copy(self._network, self._working)

    def _validate(self, held_out: Corpus, pool: Executor) -> list[str]:
        """Score the averaged weights, and keep them unless earlier ones did better."""
        started = time.monotonic()
        self._copy(self._averaged, self._working)
        results = pool.map(lambda n: validation.confusion(self._working, held_out[n]), range(len(held_out)))
        measures = validation.summarise(results)
        self._copy(self._network, self._working)
        # A later score within the noise of the best wins, since its weights have learnt more.
        if kept := measures["score"] >= self.progress.best - 0.15 / (len(held_out) + 1) ** 0.5:
            self._copy(self._averaged, self.best)
        self.progress.best = max(self.progress.best, measures["score"])
        self.progress.seconds += time.monotonic() - started
        listed = ", ".join(f"{name} {value:.3f}" for name, value in measures.items())
        return [f"validation on {len(held_out)} photos: {listed}{'; kept' if kept else ''}"] if len(held_out) else []

    @staticmethod
    @torch.no_grad()
    def _copy(source: Network, target: Network) -> None:
        for ours, theirs in zip(_trained(source), _trained(target), strict=True):
            theirs.copy_(ours)

    def _parts(self) -> dict[str, Network | torch.optim.Optimizer]:
        return {"network": self._network, "averaged": self._averaged, "best": self.best, "optimiser": self._optimiser}

    def _save(self) -> None:
        state = {name: part.state_dict() for name, part in self._parts().items()}
        with atomic_file(self._checkpoint) as file:
            torch.save(state | {"progress": asdict(self.progress)}, file)


def _trained(network: Network) -> list[Tensor]:
    return [weight for weight in network.parameters() if weight.requires_grad]


def _balanced(samples: Sequence[Sample]) -> list[list[Sample]]:
    """Samples, largest first, dealt into packs of about the same work."""
    packs: list[list[Sample]] = [[] for _ in range(PACKS)]
    for sample in samples:
        min(packs, key=lambda pack: sum(one.rgb.size for one in pack)).append(sample)
    return packs
