"""Processes side by side: their time with default settings, over that with one thread each. It should be within 1.25.

python benchmarks/processes.py ../shared/data/street/test/images [--method paper] [--busy 2]
"""

import argparse
import multiprocessing
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

import dresscut
from dresscut._util.cores import usable_cores
from dresscut.parallel import limit_threads
from dresscut.photo import find_photos


def work(photos, method, limited, start, times):
    if limited:
        limit_threads(1)
    dresscut.segment(photos[0], method=method).cutout()
    start.wait()
    wall, cpu = time.perf_counter(), time.process_time()
    for photo in photos:
        dresscut.segment(photo, method=method).cutout()
    times.put((time.perf_counter() - wall, time.process_time() - cpu))


def spin():
    while True:
        pass


def side_by_side(count, *arguments):
    """The seconds until the last process ends, and the processor time of all."""
    start, times = multiprocessing.Barrier(count), multiprocessing.Queue()
    processes = [multiprocessing.Process(target=work, args=(*arguments, start, times)) for _ in range(count)]
    for process in processes:
        process.start()
    walls, cpus = zip(*(times.get(timeout=600) for _ in processes), strict=True)
    for process in processes:
        process.join()
    return max(walls), sum(cpus)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--method", default="network")
    parser.add_argument("--photos", type=int, default=12, help="for each process")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--busy", type=int, default=0, help="other processes that keep a core busy meanwhile")
    options = parser.parse_args()
    photos = list(find_photos(options.folder))[: options.photos]
    with ExitStack() as stack:
        for _ in range(options.busy):
            (other := multiprocessing.Process(target=spin)).start()
            stack.callback(other.terminate)
        print("| Processes | Default | One thread each | Ratio | Ratio of processor time |\n|---|---|---|---|---|")
        for count in (1, 2 * usable_cores()):
            rounds = [
                [side_by_side(count, photos, options.method, limited) for limited in (False, True)]
                for _ in range(options.rounds)
            ]
            (wall, cpu), (one_wall, one_cpu) = np.median(rounds, axis=0)
            print(f"| {count} | {wall:.2f} s | {one_wall:.2f} s | {wall / one_wall:.2f} | {cpu / one_cpu:.2f} |")


if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    main()
