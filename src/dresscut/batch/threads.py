"""Running jobs side by side on this machine."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice
from typing import Any

import cv2
from threadpoolctl import threadpool_limits

from dresscut.batch.sources import Job
from dresscut.batch.worker import Worker

Outcome = dict[str, Any] | None


@contextmanager
def threads_per_photo(method: str, count: int) -> Iterator[None]:
    """Hold the libraries to `count` threads. Whole photos side by side use the cores better than their threads do."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(count)
    if method == "network":
        from dresscut.network import set_threads

        set_threads(count)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(before)
        if method == "network":
            set_threads(0)


def run_in_threads(worker: Worker, jobs: Sequence[Job], workers: int) -> Generator[Outcome, None, None]:
    """Each job's outcome as it ends. When the caller stops, the photos under way are finished and no more begun."""
    waiting = iter(jobs)
    running: set[Future[Outcome]] = set()
    pool = ThreadPoolExecutor(workers)
    try:
        while running := running | {pool.submit(worker, job) for job in islice(waiting, 2 * workers - len(running))}:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
    finally:
        pool.shutdown(cancel_futures=True)
