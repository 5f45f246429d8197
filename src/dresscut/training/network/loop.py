"""The optimiser's loop, with checkpoints."""

import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from dresscut.files import atomic_file
from dresscut.training.network.corpus import Corpus
from dresscut.training.network.losses import losses
from dresscut.training.network.model import Network
from dresscut.training.network.scenes import draw_sample

BATCH = 4
BLOCK_RATE, DECODER_RATE = 1.1e-4, 1.5e-3
DEPTH_DECAY = 0.8  # each block learns this much more slowly than the one after it
WARM_UP = 60
SAVE_EVERY = 50


def _start_worker(threads: int) -> None:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # sharp attention makes them, and they are very slow


class Trainer:
    """A network and its optimiser, taken up from `checkpoint` if that exists."""

    def __init__(self, checkpoint: Path) -> None:
        torch.manual_seed(0)
        self.checkpoint = checkpoint
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.network = Network().to(self.device)
        groups = [(self.network.decoder, DECODER_RATE)] + [
            (block, BLOCK_RATE * DEPTH_DECAY**depth) for depth, block in enumerate(self.network.blocks[::-1])
        ]
        groups = [(module, rate) for module, rate in groups if next(module.parameters()).requires_grad]
        self._rates = [rate for _, rate in groups]
        self._weights = [weight for module, _ in groups for weight in module.parameters()]
        self._optimiser = torch.optim.AdamW(
            [{"params": module.parameters()} for module, _ in groups], betas=(0.9, 0.99), weight_decay=0.03, fused=True
        )
        self.step = 0
        if checkpoint.exists():
            state = torch.load(checkpoint, map_location=self.device, weights_only=True)
            self.network.load_state_dict(state["network"])
            self._optimiser.load_state_dict(state["optimiser"])
            self.step = state["step"]

    def run(self, corpus: Corpus, until: int, steps: int, report: Callable[[str], None]) -> None:
        """Train up to step `until` of a run of `steps`. The rate is level for the first half, then falls to nothing."""
        history: dict[str, list[float]] = defaultdict(list)
        started = time.monotonic()
        # Pictures differ in shape, so they cannot be stacked. A thread for each also keeps CPU cores busier.
        workers = min(BATCH, torch.get_num_threads())
        threads = torch.get_num_threads() // workers
        with ThreadPoolExecutor(workers, initializer=_start_worker, initargs=(threads,)) as pool:
            while self.step < until:
                results = list(pool.map(lambda slot: self._gradient(corpus, slot, self.step / steps), range(BATCH)))
                for weight, *parts in zip(self._weights, *(gradient for gradient, _ in results), strict=True):
                    weight.grad = sum(parts[1:], parts[0]) / BATCH
                torch.nn.utils.clip_grad_norm_(self._weights, 2.0)
                self.step += 1
                level = min(self.step / WARM_UP, 1, 2 * (1 - (self.step - 1) / steps))
                for group, rate in zip(self._optimiser.param_groups, self._rates, strict=True):
                    group["lr"] = rate * level
                self._optimiser.step()
                for _, terms in results:
                    for name, value in terms.items():
                        history[name].append(value)
                if self.step % SAVE_EVERY == 0 or self.step == until:
                    self._save()
                    means = ", ".join(f"{name} {np.mean(values):.3f}" for name, values in sorted(history.items()))
                    report(f"step {self.step} of {steps}, {time.monotonic() - started:.0f} s: {means}")
                    history.clear()

    def _gradient(self, corpus: Corpus, slot: int, progress: float) -> tuple[tuple[Tensor, ...], dict[str, float]]:
        rng = np.random.default_rng([self.step, slot])  # so that a resumed run is the same run
        sample = draw_sample(corpus, rng, detail=float(np.interp(progress, (0.5, 0.8), (0.6, 1))))
        terms = losses(self.network(torch.from_numpy(sample.rgb).to(self.device)), sample)
        gradient = torch.autograd.grad(torch.stack(list(terms.values())).sum(), self._weights, materialize_grads=True)
        return gradient, {name: value.item() for name, value in terms.items()}

    def _save(self) -> None:
        state = {"network": self.network.state_dict(), "optimiser": self._optimiser.state_dict(), "step": self.step}
        with atomic_file(self.checkpoint) as file:
            torch.save(state, file)
