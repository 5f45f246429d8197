"""`dresscut cut` as a whole process: its start, its gain from a second core, its memory and Ray's overhead (Linux).

python benchmarks/batch.py start|cores|memory|ray FOLDER... [--count N]
python benchmarks/batch.py rerun CHECKOUT [--count N]
"""

import argparse
import os
import random
import resource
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

ROOT = Path(__file__).parents[1]
WITHOUT_NETWORK = """
import shop_scenes
from dresscut import cli, network, segmenter
segmenter.by_network = network.segment = shop_scenes.read_figure  # the second is its name in 0.1.0
cli.main()
"""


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


def rerun(checkout, scratch, count):
    """A run with nothing to do, against another checkout's. The tests' stand-in for the network does the first runs."""
    Image.new("RGB", (40, 60), (200, 30, 40)).save(scratch / "red.png")
    folder = linked([scratch / "red.png"], scratch / "in", count or 5000)

    def times(root, out):
        command = [sys.executable, "-c", WITHOUT_NETWORK] if not out.exists() else DRESSCUT
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        environment = {**os.environ, "PYTHONPATH": f"{root}/src{os.pathsep}{root}/tests"}
        arguments = ["cut", folder, "-o", out, "--format", "cutout", "--format", "coco", "--quiet"]
        wall = seconds(partial(run, *command, *arguments, env=environment))
        return wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    rounds = [[times(ROOT, scratch / "ours"), times(checkout, scratch / "theirs")] for _ in range(4)]
    for kind, (ours, theirs) in zip(("wall", "CPU"), np.median(rounds[1:], axis=0).T, strict=True):
        print(f"{kind} time {ours:.2f} s against {theirs:.2f} s: {ours / theirs:.2f} times")


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (start, cores, memory, ray, rerun)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--count", type=int)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        photos = (photo for folder in arguments.folders for photo in find_photos(folder))
        found = arguments.folders[0] if arguments.measure == "rerun" else list(photos)
        measures[arguments.measure](found, Path(scratch), arguments.count)
