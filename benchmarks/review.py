"""`dresscut review`: the time to the first screen for 10,000 photos, over that for 1,000. Needs Chromium.

python benchmarks/review.py [--counts 1000 10000] [--rounds 3]

One photo is cut. Its entry is then copied under other names, doubts and reasons, and all copies share its files.
"""

import argparse
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright
from timing import DRESSCUT

from dresscut.batch import PRESETS, Options, cut
from dresscut.batch.conclusion import Conclusion
from dresscut.batch.ledger import Ledger, fingerprint
from dresscut.batch.review import SHEET
from dresscut.batch.rework import Arrears
from dresscut.batch.roster import Roster
from dresscut.batch.shared_files import RESULTS, SharedFiles
from dresscut.batch.storage import LocalFolder
from dresscut.formats.review import REASONS

PHOTO = Path(__file__).parents[1] / "examples/astronaut.jpg"
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def make_folder(out, count):
    cut(PHOTO, out, Options(look=PRESETS["marketplace"]))
    ledger, rng = Ledger(LocalFolder(str(out))), random.Random(0)
    (entry,) = ledger.entries()
    roster = Roster([entry.id, *map(fingerprint, range(1, count))])
    for number, id in enumerate(roster.ids[1:]):
        reasons = rng.sample([*REASONS][2:], rng.choice([0, 0, 1, 2]))
        record = {**entry.record, "photo": f"photos/{number}.jpg", "id": f"sku-{number // 3}", "review": reasons}
        ledger.save(replace(entry, id=id, record=record, doubt=(bool(reasons) + rng.random()) / 2))
    roster.save(ledger.folder)
    (out / SHEET).unlink()
    conclusion = Conclusion(ledger, SharedFiles(ledger, [RESULTS, SHEET], lambda kept, moved: None), str(out), print)
    conclusion.write(roster, Arrears({}))


def first_screen(browser, out):
    """Seconds until the first photo, its result and the list are drawn, and the server's CPU seconds by then."""
    with browser.new_context() as context:
        page, start = context.new_page(), time.perf_counter()
        with psutil.Popen([*DRESSCUT, "review", out, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
            try:
                address, opened = re.search(r"http://\S+", server.stderr.readline())[0], time.perf_counter()
                page.goto(address)
                for part in ("#before img", "#after img", "#photos img"):
                    page.wait_for_selector(part)
                end, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
                page.close()
            finally:
                server.terminate()
    return {"from the command": end - start, "from opening the page": end - opened, "server's CPU": cpu}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=int, nargs=2, default=[1000, 10_000])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folders = [Path(scratch, name) for name in ("few", "many")]
        for folder, count in zip(folders, arguments.counts, strict=True):
            make_folder(folder, count)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        rounds = [[first_screen(browser, folder) for folder in folders] for _ in range(arguments.rounds)]
    for name in rounds[0][0]:
        few, many = (statistics.median(pair[side][name] for pair in rounds) for side in (0, 1))
        print(f"{name}: {few:.2f} s and {many:.2f} s, ratio {many / few:.2f}")
