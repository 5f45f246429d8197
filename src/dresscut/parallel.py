"""Running photos side by side, which uses the cores better than the libraries' own threads do."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import TypeVar

import cv2
from threadpoolctl import threadpool_limits

from dresscut import network

_T = TypeVar("_T")
_R = TypeVar("_R")


def limit_threads(count: int) -> ExitStack:
    """Hold the network, OpenCV and BLAS to `count` threads a call, in the whole process.

    The limit stays until the returned stack is closed, so this also serves in a `with` statement.
    """
    undo = ExitStack()
    undo.callback(cv2.setNumThreads, cv2.getNumThreads())
    undo.callback(network.set_threads, 0)
    cv2.setNumThreads(count)
    network.set_threads(count)
    undo.enter_context(threadpool_limits(count))
    return undo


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
