"""What the speed benchmarks share: clocks, the command, the service, and floors."""

import io
import itertools
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from unittest import mock

import httpx
import numpy as np
import onnxruntime
import psutil
from PIL import Image

from dresscut._image import encoding

DRESSCUT = [sys.executable, "-m", "dresscut"]
LIBRARIES = "import numpy, cv2, PIL.Image, onnxruntime"


class Clock:
    """Wall time, until it is told to count the processor time of this process, its commands and its services."""

    def __init__(self):
        self.services, self._processor = [], False

    def count_processor_time(self):
        """Also holds all of them to one core, so that no work spreads and a floor means the same."""
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        self._processor = True

    def __call__(self):
        if not self._processor:
            return time.perf_counter()
        others = sum(os.times()[2:4]) + sum(sum(service.cpu_times()[:2]) for service in self.services)
        return time.process_time() + others


CLOCK = Clock()


def seconds(work, repeats=1, pick=min):
    """The time of `work()`: the least of some runs, unless `pick` chooses otherwise."""
    times = []
    for _ in range(repeats):
        start = CLOCK()
        work()
        times.append(CLOCK() - start)
    return pick(times)


def run(*command, **settings):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **settings)
    if done.returncode:
        sys.exit(done.stderr)


@contextmanager
def service(*options, command="serve"):
    """A client of `dresscut serve` or `dresscut review`, and its process."""
    with psutil.Popen([*DRESSCUT, command, "--port", "0", *options], stderr=subprocess.PIPE, text=True) as process:
        CLOCK.services.append(process)
        try:
            address = re.search(r"http://\S+", process.stderr.readline())[0]
            ThreadPoolExecutor(1).submit(sys.stderr.writelines, process.stderr)
            with httpx.Client(base_url=f"{address}/api", timeout=300, trust_env=False) as client:
                client.get("/health")
                yield client, process
        finally:
            CLOCK.services.remove(process)
            process.terminate()


def linked(photos, folder, count):
    """A new folder of `count` links to the photos, taken in turn."""
    folder.mkdir(parents=True)
    for index, photo in zip(range(count), itertools.cycle(photos)):
        (folder / f"{index:05}{photo.suffix}").symlink_to(photo.resolve())
    return folder


def decoding(photo):
    data = photo.read_bytes()
    return seconds(lambda: np.asarray(Image.open(io.BytesIO(data))), 2)


def unavoidable(work, repeats=1):
    """The least seconds of `work()`, and of those its threads spend in the networks and the encoders."""
    spent, totals = [], []

    def timed(function):
        def call(*arguments, **settings):
            start = CLOCK()
            answer = function(*arguments, **settings)
            spent[-1].append(CLOCK() - start)
            return answer

        return call

    with ExitStack() as stack:
        for home, name in ((onnxruntime.InferenceSession, "run"), (encoding, "png"), (Image.Image, "save")):
            stack.enter_context(mock.patch.object(home, name, timed(getattr(home, name))))
        for _ in range(repeats):
            spent.append([])
            totals.append(seconds(work))
    return min(totals), min(map(sum, spent))
