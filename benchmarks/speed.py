"""Each feature through each interface that offers it, beside its floor. Needs the dev extra.

python benchmarks/speed.py ../shared/data [--only photo formats many search] [--count 30]

docs/figures.md says what the floors are. The photos are from test splits.
"""

import argparse
import compileall
import itertools
import sqlite3
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from search import fill
from timing import DRESSCUT, LIBRARIES, decoding, linked, run, seconds, service, unavoidable

import dresscut
from dresscut._image.encoding import encode
from dresscut._util.cores import usable_cores
from dresscut.batch import PRESETS, Options, cut
from dresscut.dataset import read_examples
from dresscut.evaluate import evaluate
from dresscut.formats.writers import FORMATS
from dresscut.network.session import SHIPPED
from dresscut.parallel import limit_threads
from dresscut.teaching.lessons import read_lessons

OPEN_NETWORK = f"{LIBRARIES}; onnxruntime.InferenceSession({str(SHIPPED)!r})"
REPEATS = 3


class Bench:
    """A scratch folder, the inputs, and the tables so far."""

    def __init__(self, data, folder, count):
        self.data, self.folder, self.counts = data, folder, (count, 10 * count)
        self.sources = sorted((data / "street-tagged/test/images").iterdir())[20:]
        self.tables = defaultdict(lambda: defaultdict(dict))
        self._numbers = itertools.count()
        self.start = start_up(OPEN_NETWORK)
        people = [Image.open(source).resize((600, 800), Image.Resampling.LANCZOS) for source in self.sources[:4]]
        pictures = {
            "Thumbnail": people[0].resize((120, 160)),
            "800 x 600": people[0],
            "48 MP": people[0].resize((6000, 8000), Image.Resampling.BICUBIC),
            "Group of four": Image.fromarray(np.hstack([np.asarray(person)[:, 100:500] for person in people])),
        }
        self.photos = {name: self.new().with_suffix(".jpg") for name in pictures}
        for name, picture in pictures.items():
            picture.save(self.photos[name], quality=92)

    def new(self):
        """A path that is not taken."""
        return self.folder / str(next(self._numbers))

    def time(self, table, feature, interface, given, work, floor, repeats=REPEATS):
        taken = seconds(work, repeats)
        self.tables[table][feature, interface][given] = (taken, taken / floor)
        print(
            f"{feature}, {interface}, {given}: {taken:.3f} s, floor {floor:.3f}: {taken / floor:.2f}", file=sys.stderr
        )

    def cut(self, source, **options):
        return lambda: cut(source, self.new(), Options(**options))

    def command(self, *arguments):
        """Work that runs the command, with a new path in place of each `...`."""
        return lambda: run(*DRESSCUT, *(self.new() if argument is ... else argument for argument in arguments))

    def report(self):
        ratios = []
        for table, rows in self.tables.items():
            columns = list(next(iter(rows.values())))
            print(f"\n| {table} | Through | {' | '.join(columns)} |\n{'|---' * (len(columns) + 2)}|")
            for (feature, interface), cells in rows.items():
                texts = (f"{ratio:.1f} ({taken:.2f} s)" for taken, ratio in cells.values())
                print(f"| {feature} | {interface} | {' | '.join(texts)} |")
                ratios += [(ratio, feature, interface, given) for given, (_, ratio) in cells.items()]
        print(f"\nOver twice the floor, of {len(ratios)}:")
        for ratio, *names in sorted(ratios, reverse=True):
            if ratio > 2:
                print(f"{ratio:.2f}", *names, sep=", ")


def start_up(program):
    return seconds(partial(run, sys.executable, "-c", program), 5)


def post(client, path, photo, **fields):
    return client.post(path, files={"file": photo.read_bytes()}, data=fields).raise_for_status()


def photo(bench):
    catalog = dresscut.Catalog(database := bench.new())
    catalog.add(bench.photos["800 x 600"], id="a")
    paper_start = start_up(f"{LIBRARIES}, sklearn.svm, numba; numba.njit(lambda: 0)()")
    with service("--catalog", database) as (client, _):
        for given, path in bench.photos.items():
            time, decode = partial(bench.time, "One photo"), decoding(path)
            seeing = decode + unavoidable(partial(dresscut.segment, path), REPEATS)
            cutting = decode + unavoidable(bench.cut(path), REPEATS)
            result = dresscut.segment(path)
            listing = bench.cut(path, items="garments", look=PRESETS["marketplace"])
            merged = seeing + seconds(partial(encode, np.asarray(result.cutout())), REPEATS)
            for feature, interface, work, floor in [
                ("Segment", "Python", partial(dresscut.segment, path), seeing),
                ("Segment", "HTTP", partial(post, client, "/segment", path), seeing),
                ("Cut-outs", "Python", bench.cut(path), cutting),
                ("Cut-outs", "CLI", bench.command("cut", path, "-o", ...), bench.start + cutting),
                ("Cut-outs", "HTTP", partial(post, client, "/cutout", path), merged),
                ("Marketplace", "Python", listing, decode + unavoidable(listing, REPEATS)),
                ("Suggest", "Python", partial(catalog.suggest, path), seeing),
                ("Suggest", "CLI", bench.command("suggest", database, path), bench.start + seeing),
                ("Suggest", "HTTP", partial(post, client, "/suggest", path), seeing),
            ]:
                time(feature, interface, given, work, floor)
            _clicks(bench, client, given, result, seeing)

            small = np.asarray(Image.open(path).resize((600, 800)) if given == "48 MP" else Image.open(path))
            box = tuple((np.array([0.25, 0.05, 0.5, 0.9]) * (small.shape[1::-1] * 2)).astype(int).tolist())
            peer = decode + seconds(partial(cv2.grabCut, small, None, box, None, None, 5, cv2.GC_INIT_WITH_RECT))
            for method in ("paper", "grabcut"):
                time(f"`{method}`", "Python", given, partial(dresscut.segment, path, method=method), peer)
                command = bench.command("cut", path, "-o", ..., "--method", method)
                time(f"`{method}`", "CLI", given, command, paper_start + peer, 2)


def _clicks(bench, client, given, result, seeing):
    """Each run removes another part of the largest garment, so that none is answered from the service's cache."""
    garment = max(result.garments, key=lambda garment: garment.area)
    cells = np.argwhere(garment.crop)[:, ::-1] + garment.box[:2]
    spots = itertools.cycle(cells[(np.linspace(0.3, 0.7, REPEATS) * len(cells)).astype(int)].tolist())
    kept = post(client, "/segment", bench.photos[given], keep="true").json()["id"]

    def by_python():
        dresscut.correct(result, garment, dresscut.Click(*next(spots), add=False))

    def by_http():
        edit = {"action": "remove", "garment": garment.ids[0], **dict(zip("xy", next(spots), strict=True))}
        client.post(f"/results/{kept}", json={"edits": [edit]}).raise_for_status()

    for interface, work in (("Python", by_python), ("HTTP", by_http)):
        bench.time("One photo", "A click", interface, given, work, seeing)


def formats(bench):
    for given, path in bench.photos.items():
        decode = decoding(path)
        for name in [name for name in FORMATS if name != "cutout"]:
            floor = decode + unavoidable(bench.cut(path, formats=name), 2)
            start = bench.start
            if name == "stages":  # it draws a run of the paper's method
                floor += seconds(partial(dresscut.segment, path, method="paper"), 2)
                start = start_up(f"{OPEN_NETWORK}; import sklearn.svm, numba; numba.njit(lambda: 0)()")
            bench.time("Format", f"`{name}`", "Python", given, bench.cut(path, formats=name), floor, 2)
            command = bench.command("cut", path, "-o", ..., "--format", name)
            bench.time("Format", f"`{name}`", "CLI", given, command, start + floor, 2)


def many(bench):
    """A photo's floor here is its work on one thread, shared evenly among the cores."""

    def each(work, photos):
        with limit_threads(1):
            return (sum(map(decoding, photos)) + unavoidable(work)) / len(photos) / usable_cores()

    sample = bench.sources[: bench.counts[0]]
    cutting = each(partial(cut, sample, bench.new(), workers=1), sample)
    seeing = each(lambda: [dresscut.segment(path) for path in sample], sample)
    labelled = read_examples(bench.data / "street/test")
    judging = each(
        lambda: [dresscut.segment(example.image) for example in labelled[:20]], [e.image for e in labelled[:20]]
    )
    teach_start = start_up(f"{OPEN_NETWORK}; import sklearn.linear_model")
    for count in bench.counts:
        shop, examples, lessons = linked(bench.sources, bench.new(), count), bench.new(), bench.new()
        linked([example.image for example in labelled], examples / "images", count)
        linked(sorted((bench.data / "street/test/labels").iterdir()), examples / "labels", count)
        linked([example.image for example in labelled], lessons, count)
        for number, example in zip(range(count), itertools.cycle(labelled)):
            Image.fromarray(example.truth("bag")).save(lessons / f"{number:05}.mask.png")

        def add(shop=shop):
            catalog = dresscut.Catalog(bench.new())
            with ThreadPoolExecutor(usable_cores()) as pool:
                list(pool.map(lambda path: catalog.add(path, id=path.stem), shop.iterdir()))

        def teach(lessons=lessons):
            dresscut.teach("purse", read_lessons(lessons, "purse"))

        start, given = bench.start, f"{count} photos"
        for feature, interface, work, floor in [
            ("Batch", "Python", bench.cut(shop), count * cutting),
            ("Batch", "CLI", bench.command("cut", shop, "-o", ...), start + count * cutting),
            ("Ray", "CLI", bench.command("cut", shop, "-o", ..., "--ray", "local"), start + count * cutting),
            ("Catalogue import", "Python", add, count * seeing),
            ("Catalogue import", "CLI", bench.command("catalog", "add", ..., shop), start + count * seeing),
            ("Evaluate", "Python", partial(evaluate, read_examples(examples)), count * judging),
            ("Evaluate", "CLI", bench.command("evaluate", examples), start + count * judging),
            ("Teach", "Python", teach, count * judging),
            (
                "Teach",
                "CLI",
                bench.command("teach", lessons, "--name", "purse", "-o", ...),
                teach_start + count * judging,
            ),
        ]:
            bench.time("Many photos", feature, interface, given, work, floor, 1)
        with service() as (client, _), ThreadPoolExecutor(8) as pool:
            requests = partial(pool.map, partial(post, client, "/segment"), sorted(shop.iterdir()))
            bench.time("Many photos", "Eight clients", "HTTP", given, lambda r=requests: list(r()), count * seeing, 1)


def search(bench):
    """The floor adds one matrix product over all vectors, and for a command the reading of them from SQLite."""
    path, catalog = bench.photos["800 x 600"], dresscut.Catalog(database := bench.new())
    seeing = decoding(path) + unavoidable(partial(dresscut.segment, path), REPEATS)
    result = dresscut.segment(path)
    query, kind = catalog.describer.vector(result, result.garments[0]), result.garments[0].label
    for count in (100_000, 1_000_000):
        fill(catalog, kind, query, count)
        scan = seconds(partial(np.matmul, np.ones((count, len(query)), np.float32), query), REPEATS)
        with closing(sqlite3.connect(database)) as db:
            reading = seconds(lambda db=db: db.execute("SELECT vector FROM vectors").fetchall(), 2)
        with service("--catalog", database) as (client, _):
            for interface, work, floor in [
                ("Python", partial(catalog.suggest, path), 0),
                ("CLI", bench.command("suggest", database, path), bench.start + reading),
                ("HTTP", partial(post, client, "/suggest", path), 0),
            ]:
                bench.time("Catalogue", "Suggest", interface, f"{count:,} items", work, floor + seeing + scan)


def main():
    parts = {part.__name__: part for part in (photo, formats, many, search)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--count", type=int, default=30, help="the usual number of photos; at most 30, for teaching")
    options = parser.parse_args()
    compileall.compile_dir(Path(dresscut.__file__).parent, quiet=1)  # as pip leaves an installed package
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.data, Path(scratch), options.count)
        for name in options.only:
            parts[name](bench)
    bench.report()


if __name__ == "__main__":
    main()
