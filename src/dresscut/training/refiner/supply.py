"""A pool of samples that other processes keep fresh, so that training never waits for them."""

import itertools
import multiprocessing
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import numpy as np

from dresscut._util.cores import usable_cores
from dresscut.dataset import Example
from dresscut.errors import DresscutError
from dresscut.parallel import limit_threads
from dresscut.training.labels.store import LabelStore
from dresscut.training.refiner.canvas import SIDE
from dresscut.training.refiner.samples import PLANES, sample
from dresscut.training.refiner.sources import Sources

_SLOTS = 400  # samples that each process keeps in the pool
_PHOTOS = 400  # the most that each process holds


@contextmanager
def supply(examples: Sequence[Example], store: LabelStore) -> Iterator[Callable[[int], np.ndarray]]:
    """Gives a function that draws so many samples. Each process works from its own share of the photos."""
    context, rng = multiprocessing.get_context("fork"), np.random.default_rng(0)
    count = max(1, min(usable_cores() - 1, len(examples) // 50))
    pool = np.frombuffer(context.RawArray("B", count * _SLOTS * PLANES * SIDE**2), np.uint8)
    pool = pool.reshape(count, _SLOTS, PLANES, SIDE, SIDE)
    made = np.frombuffer(context.RawArray("q", count), np.int64)
    shuffled = [examples[index] for index in rng.permutation(len(examples))]
    workers = [
        context.Process(target=_fill, args=(pool[n], made[n:], shuffled[n::count][:_PHOTOS], store, n), daemon=True)
        for n in range(count)
    ]

    def draw(size: int) -> np.ndarray:
        while made.sum() < size and any(worker.is_alive() for worker in workers):
            time.sleep(0.05)
        if not any(worker.is_alive() for worker in workers):
            raise DresscutError("no samples could be made; the refiner needs photos with label maps that show clothes")
        filled = np.minimum(made, _SLOTS)
        rows = rng.choice(count, size, p=filled / filled.sum())
        return pool[rows, rng.integers(filled[rows])]

    with ExitStack() as stack:
        with limit_threads(1):  # OpenCV's threads do not survive a fork
            for worker in workers:
                worker.start()
                stack.callback(worker.join)
                stack.callback(worker.terminate)
        yield draw


def _fill(slots: np.ndarray, made: np.ndarray, examples: Sequence[Example], store: LabelStore, seed: int) -> None:
    rng, sources, parent, unread = np.random.default_rng(seed), Sources(), os.getppid(), iter(examples)
    while os.getppid() == parent:
        for example in (some := list(itertools.islice(unread, 4))):
            sources.add(example, store)
        if not (sources.labelled or some):
            return
        if sources.labelled and (planes := sample(rng, sources)) is not None:
            slots[made[0] % len(slots)] = planes
            made[0] += 1
