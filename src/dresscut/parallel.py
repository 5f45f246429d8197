"""Running work side by side, which uses the cores better than the libraries' own threads do."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import TypeVar

import cv2
from threadpoolctl import threadpool_limits

from dresscut._util.cores import SHARE

_MOST_SPREAD = 4  # the parts hold the interpreter's lock for much of their time

_T = TypeVar("_T")
_R = TypeVar("_R")

Run = Callable[[Callable, Iterable], Iterable]
"""`map`, or a stand-in for it that uses threads or shows progress."""


def limit_threads(count: int, network: bool = True) -> ExitStack:
    """Hold the network, OpenCV and BLAS to `count` threads a call, in the whole process.

    The limit stays until the returned stack is closed, so this also serves in a `with` statement.
    network: False leaves the network's threads to follow the number of photos under way.
    """
    undo = ExitStack()
    undo.callback(cv2.setNumThreads, cv2.getNumThreads())
    undo.callback(setattr, SHARE, "limit", SHARE.limit)
    cv2.setNumThreads(count)
    SHARE.limit = count if network else None
    undo.enter_context(threadpool_limits(count))
    return undo


def spread(work: Callable[[_T], _R], items: Sequence[_T]) -> list[_R]:
    """The parts of one call's work, on the cores that other photos leave free."""
    workers = min(SHARE.threads(), len(items), _MOST_SPREAD)
    return list(thread_map(SHARE.task()(work), items, workers, len(items)) if workers > 1 else map(work, items))


def thread_map(
    work: Callable[[_T], _R], items: Iterable[_T], workers: int, ahead: int = 2
) -> Generator[_R, None, None]:
    """Like `map`, on threads, and at most `ahead` items for each of them ahead of the caller.

    When the caller stops, the items under way are finished and no more are begun.
    """
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[_R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > ahead * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
