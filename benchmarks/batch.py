"""`dresscut cut` as a whole process: its start, its gain from a second core, its memory and Ray's overhead (Linux).

python benchmarks/batch.py start|cores|memory|ray FOLDER... [--count N]
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from PIL import Image
from timing import DRESSCUT, LIBRARIES, linked, run, seconds

from dresscut.photo import find_photos


def cut(*arguments):
    return [*DRESSCUT, "cut", "--quiet", *map(str, arguments)]


def timed(command, cores=None):
    return seconds(partial(run, *command, preexec_fn=cores and partial(os.sched_setaffinity, 0, cores)))


def watch(command, out):
    """The seconds, the photos done and the resident megabytes of a run, twenty times a second."""
    samples, done, read, start = [], 0, 0, time.perf_counter()
    with psutil.Popen(command) as process:
        while process.poll() is None:
            if (out / "results.jsonl").exists():
                with open(out / "results.jsonl", "rb") as file:
                    file.seek(read)
                    done, read = done + file.read().count(b"\n"), file.tell()
            samples.append((time.perf_counter() - start, done, process.memory_info().rss / 1e6))
            time.sleep(0.05)
    if process.returncode:
        sys.exit("the run failed")
    return np.array(samples)


def start(photos, scratch, count):
    bare = [sys.executable, "-c", LIBRARIES]
    pairs = [(timed(bare), timed(cut(photos[n], "-o", scratch / str(n)))) for n in range(count or 5)]
    imports, whole = map(statistics.median, zip(*pairs, strict=True))
    print(f"imports {imports:.2f} s, one photo {whole:.2f} s: {whole / imports:.1f} times")


def cores(photos, scratch, count):
    folder, available = linked(photos, scratch / "in", count or 100), sorted(os.sched_getaffinity(0))
    one, two = (timed(cut(folder, "-o", scratch / str(n)), available[:n]) for n in (1, 2))
    again = timed(cut(folder, "-o", scratch / "2"))
    print(f"one core {one:.1f} s, two {two:.1f} s: {one / two:.2f} times faster; with nothing left to do {again:.1f} s")


def memory(photos, scratch, count):
    """Every 500 photos hold one of 24 megapixels, one of 12, eight of 1 to 4 and 490 of 160 to 640 pixels, shuffled."""
    count, rng, sized = count or 5000, random.Random(0), []
    sides = [6000, 4200, *(rng.randint(1200, 2400) for _ in range(8)), *(rng.randint(160, 640) for _ in range(490))]
    for index, side in enumerate(sides):
        with Image.open(rng.choice(photos)) as image:
            size = [round(length * side / max(image.size)) for length in image.size]
            image.resize(size).save(path := scratch / f"{index}.jpg")
        sized.append(path)
    order = [path for _ in range(0, count, len(sized)) for path in rng.sample(sized, len(sized))]
    samples = watch(cut(linked(order, scratch / "in", count), "-o", scratch / "out"), scratch / "out")
    for first in range(0, count, step := count // 5):
        used = samples[(samples[:, 1] > first) & (samples[:, 1] <= first + step), 2]
        print(f"photos {first + 1} to {first + step}: median {np.median(used):.0f} MB, peak {used.max():.0f} MB")
    print(f"the last sample, while the results are written: {samples[-2, 2]:.0f} MB")


def ray(photos, scratch, count):
    count = count or 160
    folder, rates = linked(photos, scratch / "in", count), []
    for name, extra in (("threads", []), ("ray", ["--ray", "local"])):
        samples = watch(cut(folder, "-o", scratch / name, *extra), scratch / name)
        steady = samples[(samples[:, 1] > 0.1 * count) & (samples[:, 1] < 0.95 * count)]
        rates.append(np.polyfit(steady[:, 0], steady[:, 1], 1)[0])
        total = samples[-1, 0]
        print(f"{name}: {total:.1f} s, of which {total - count / rates[-1]:.1f} fixed; {rates[-1]:.2f} photos a second")
    files = [path for path in (scratch / "ray").rglob("*") if path.is_file()]
    print(f"Ray takes {rates[0] / rates[1] - 1:.0%} more for each photo")
    print(
        f"{len(files) / count:.1f} files and {sum(path.stat().st_size for path in files) / count / 1e3:.0f} kB a photo"
    )


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (start, cores, memory, ray)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--count", type=int)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        found = [photo for folder in arguments.folders for photo in find_photos(folder)]
        measures[arguments.measure](found, Path(scratch), arguments.count)
