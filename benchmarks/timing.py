"""What the speed benchmarks share: clocks, the command, the service, and floors."""

import io
import itertools
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from unittest import mock

import httpx
import numpy as np
import psutil
from PIL import Image

from dresscut._image import encoding
from dresscut.network.session import Network

DRESSCUT = [sys.executable, "-m", "dresscut"]
LIBRARIES = "import numpy, cv2, PIL.Image, onnxruntime"


def seconds(work, repeats=1, pick=min):
    """The time of `work()`: the least of some runs, unless `pick` chooses otherwise."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return pick(times)


def run(*command, **settings):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **settings)
    if done.returncode:
        sys.exit(done.stderr)


@contextmanager
def service(*options):
    """A client of `dresscut serve`, and its process."""
    with subprocess.Popen([*DRESSCUT, "serve", "--port", "0", *options], stderr=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://\S+", process.stderr.readline())[0]
            ThreadPoolExecutor(1).submit(sys.stderr.writelines, process.stderr)
            with httpx.Client(base_url=f"{address}/api", timeout=300, trust_env=False) as client:
                client.get("/health")
                yield client, psutil.Process(process.pid)
        finally:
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
    """The seconds that `work()` spends in the network and in the encoders, summed over its threads."""
    spent = []

    def timed(function):
        def call(*arguments, **settings):
            start = time.perf_counter()
            answer = function(*arguments, **settings)
            spent[-1].append(time.perf_counter() - start)
            return answer

        return call

    with ExitStack() as stack:
        for owner, name in ((Network, "predict"), (encoding, "png"), (Image.Image, "save")):
            stack.enter_context(mock.patch.object(owner, name, timed(getattr(owner, name))))
        for _ in range(repeats):
            spent.append([])
            work()
    return min(map(sum, spent))
