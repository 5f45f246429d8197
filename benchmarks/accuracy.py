"""The default method on every test set, and what its contour contributes.

python benchmarks/accuracy.py ../shared/data [--sheets FOLDER]
"""

import argparse
from dataclasses import replace
from pathlib import Path
from unittest import mock

from dresscut.cores import usable_cores
from dresscut.dataset import read_examples
from dresscut.evaluate import evaluate
from dresscut.network import edges
from dresscut.parallel import limit_threads, thread_map

DRESS_SETS = ("mannequin", "street", "blog")


def measure(data, runs, sheets, note=""):
    def one(run):
        name, expect = run
        examples = read_examples(data / name / "test")
        return evaluate([e for e in examples if expect != "dress" or e.subject == "dress"], expect=expect)

    for (name, expect), report in zip(runs, thread_map(one, runs, usable_cores(), len(runs)), strict=True):
        title = f"{name}{', told' if expect else ''}{note}"
        print(f"== {title}\n{report}", flush=True)
        if sheets:
            report.sheet.save(sheets / f"{title}.jpg")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sheets", type=Path, help="an existing folder for the worst photos of each run")
    options = parser.parse_args()
    limit_threads(1)
    told = [(name, "dress") for name in DRESS_SETS]
    untold = [(name, None) for name in (*DRESS_SETS, "flatlay", "empty")]
    measure(options.data, [*untold, *told, ("studio", "subject")], options.sheets)
    with mock.patch.object(edges, "TUNING", replace(edges.TUNING, steps=0)):
        measure(options.data, told, None, ", without the contour")


if __name__ == "__main__":
    main()
