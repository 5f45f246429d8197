"""Each feature through each interface that offers it, as a multiple of its floor. Needs the dev extra.

python benchmarks/speed.py ../shared/data [--only photo lists] [--rows "fill|shadow" python large] [--cpu]

A row is named as in "Fill, Python, Large", and runs if every pattern of --rows is found in its name. The photos are
from test splits. The aim is at most twice the floor, which is measured in the same run:

a photo         decoding it with Pillow, the networks' runs, and the time in the encoders
a command       that, and a process that imports the libraries and opens the network
many photos     each one's floor on one thread, divided by the cores. Ray's start of about ten seconds comes on top
a catalogue     also one matrix product over all its vectors, and for a command the reading of them from SQLite
words           a peer: that product, and SQLite's LIKE over the titles
a click, stroke segmenting the photo again
paper, grabcut  a peer: decoding, and five rounds of OpenCV's GrabCut, on at most 800 x 600
stages          also a run of the paper's method
a list          reading its products, and a copy by the csv module
review          reading results.jsonl; for a mend, the floor of cutting its photo, which is decoded twice
"""

import argparse
import compileall
import csv
import io
import itertools
import json
import sqlite3
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path

import cv2
import numpy as np
from bench import LARGE, OPEN_NETWORK, PHOTOS, Bench
from PIL import Image
from review import make_folder
from search import fill
from timing import CLOCK, LIBRARIES, decoding, linked, seconds, unavoidable

import dresscut
from dresscut._image.encoding import encode
from dresscut._util.cores import usable_cores
from dresscut.batch import PRESETS, Look, Options, cut
from dresscut.dataset import read_examples
from dresscut.evaluate import evaluate
from dresscut.formats.writers import FORMATS
from dresscut.parallel import limit_threads
from dresscut.products import read_products, rewrite_list
from dresscut.review import ReviewFolder, export_labels
from dresscut.teaching.lessons import read_lessons

PAPER_LIBRARIES = "import sklearn.svm, numba; numba.njit(lambda: 0)()"
LISTING = PRESETS["marketplace"]
FILTERS = {"where": "length=maxi", "max_price": 80}


def post(client, path, photo, **fields):
    return client.post(path, files={"file": photo.read_bytes()}, data=fields).raise_for_status()


def flags(fields):
    """An HTTP form's fields as a command's options."""
    return [f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}") for name, value in fields.items()]


class Sample:
    """One of the photos, and what its rows share."""

    def __init__(self, bench, given):
        self.bench, self.given, self.cutting = bench, given, cache(self._cutting)

    @property
    def path(self):
        return self.bench.photo(self.given)

    @cached_property
    def decode(self):
        return decoding(self.path)

    @cached_property
    def result(self):
        return dresscut.segment(self.path)

    @cached_property
    def garment(self):
        return max(self.result.garments, key=lambda garment: garment.area)

    @cached_property
    def seeing(self):
        """The floor of `segment`."""
        return self.decode + unavoidable(partial(dresscut.segment, self.path), self.bench.repeats)[1]

    def _cutting(self, **options):
        """The time of `cut` with some options, and its floor."""
        work = partial(cut, self.path, options=Options(**options))
        taken, floor = unavoidable(lambda: work(self.bench.new()), self.bench.repeats)
        return taken, self.decode + floor

    def time(self, feature, interface, work, floor, table="One photo"):
        self.bench.time(table, feature, interface, self.given, work, floor)

    def time_cut(self, table, feature, settings, start=OPEN_NETWORK, more=float):
        """`cut` from Python and as a command. `settings()` gives the one's options and the other's fields."""
        bench = self.bench
        if bench.wants(feature, "Python", self.given):
            taken, floor = self.cutting(**settings()[0])
            bench.note(table, feature, "Python", self.given, taken, floor + more())
        self.time(
            feature,
            "CLI",
            lambda: bench.command("cut", self.path, "-o", ..., *flags(settings()[1])),
            lambda: bench.start(start) + self.cutting(**settings()[0])[1] + more(),
            table,
        )


def photo(bench):
    @cache
    def database():
        dresscut.Catalog(path := bench.new()).add(bench.photo("800 x 600"), id="a")
        return path

    for given in PHOTOS:
        sample = Sample(bench, given)
        for rows in (_seeing, _pictures, _edits, _paper):
            rows(bench, sample, database, lambda: bench.client("serve", "--catalog", database()))


def _seeing(bench, s, database, client):
    """A record has each garment's quality and attributes. So has every row of `cut`, with the reasons for review."""

    def floor():
        return s.seeing

    s.time("Segment", "Python", lambda: partial(dresscut.segment, s.path), floor)
    s.time("Quality and attributes", "Python", lambda: lambda: dresscut.segment(s.path).record(), floor)
    s.time("Quality and attributes", "HTTP", lambda: partial(post, client(), "/segment", s.path), floor)
    s.time("Suggest", "Python", lambda: partial(dresscut.Catalog(database()).suggest, s.path), floor)
    s.time("Suggest", "CLI", lambda: bench.command("suggest", database(), s.path), lambda: bench.start() + floor())
    s.time("Suggest", "HTTP", lambda: partial(post, client(), "/suggest", s.path), floor)


def _pictures(bench, s, database, client):
    def filled():
        fields = {"expect": s.garment.label, "item": "expected", "fill": True}
        return {"expect": s.garment.label, "items": "expected", "look": Look(fill=True)}, fields

    def over_http(feature, settings):
        def floor():
            if feature == "Cut-outs":  # the answer is one picture of all garments
                return s.seeing + seconds(partial(encode, np.asarray(s.result.cutout())), bench.repeats)
            return s.cutting(**settings()[0])[1]

        s.time(feature, "HTTP", lambda: partial(post, client(), "/cutout", s.path, **settings()[1]), floor)

    for feature, settings in {
        "Cut-outs": lambda: ({}, {}),
        "Listing": lambda: ({"look": LISTING}, {"preset": "marketplace"}),
        "Shadow": lambda: ({"look": replace(LISTING, shadow=True)}, {"preset": "marketplace", "shadow": True}),
        "Fill": filled,
    }.items():
        s.time_cut("One photo", feature, settings)
        over_http(feature, settings)

    def reasons():
        kept = post(client(), "/segment", s.path, keep="true", masks="false").json()["id"]
        client().post(f"/results/{kept}/review", json={"edits": [], "preset": "marketplace"}).raise_for_status()

    s.time("Reasons for review", "HTTP", lambda: client() and reasons, lambda: s.seeing)


def _spots(garment):
    """Each run edits another part of the garment, so that none is answered from the service's cache."""
    cells = np.argwhere(garment.crop)[:, ::-1] + garment.box[:2]
    return itertools.cycle(cells[(np.linspace(0.3, 0.7, 7) * len(cells)).astype(int)].tolist())


def _stroke(spots, result, follow_edges=False):
    """The fields of an eraser's stroke."""
    points, radius = [next(spots), next(spots)], result.height / 60
    return {"points": points, "radius": radius, "add": False, "follow_edges": follow_edges}


def _edits(bench, s, database, client):
    spots = cache(lambda: _spots(s.garment))

    def click():
        return dict(zip("xy", next(spots()), strict=True))

    def by_python(mark):
        spots()
        return lambda: dresscut.correct(s.result, s.garment, mark())

    def by_http(action, fields):
        spots()
        kept = post(client(), "/segment", s.path, keep="true").json()["id"]
        edit = {"action": action, "garment": s.garment.ids[0]}
        return lambda: client().post(f"/results/{kept}", json={"edits": [edit | fields()]}).raise_for_status()

    def time(feature, action, fields, mark):
        s.time(feature, "Python", partial(by_python, lambda: mark(**fields())), lambda: s.seeing)
        s.time(feature, "HTTP", partial(by_http, action, fields), lambda: s.seeing)

    time("A click", "remove", click, partial(dresscut.Click, add=False))
    time("A stroke", "stroke", lambda: _stroke(spots(), s.result), dresscut.Stroke)
    time("A stroke along edges", "stroke", lambda: _stroke(spots(), s.result, True), dresscut.Stroke)


def _paper(bench, s, database, client):
    @cache
    def peer():
        small = np.asarray(Image.open(s.path).resize((600, 800)) if s.given == LARGE else Image.open(s.path))
        box = tuple((np.array([0.25, 0.05, 0.5, 0.9]) * (small.shape[1::-1] * 2)).astype(int).tolist())
        return s.decode + seconds(partial(cv2.grabCut, small, None, box, None, None, 5, cv2.GC_INIT_WITH_RECT))

    for method in ("paper", "grabcut"):
        s.time(f"`{method}`", "Python", lambda m=method: partial(dresscut.segment, s.path, method=m), peer)
        s.time(
            f"`{method}`",
            "CLI",
            lambda m=method: bench.command("cut", s.path, "-o", ..., "--method", m),
            lambda: bench.start(f"{LIBRARIES}; {PAPER_LIBRARIES}") + peer(),
        )


def formats(bench):
    for s in (Sample(bench, given) for given in PHOTOS):
        paper = cache(lambda s=s: seconds(partial(dresscut.segment, s.path, method="paper"), 2))
        for name in [name for name in FORMATS if name != "cutout"]:
            floor = (f"{OPEN_NETWORK}; {PAPER_LIBRARIES}", paper) if name == "stages" else ()
            s.time_cut("Format", f"`{name}`", lambda name=name: ({"formats": name}, {"format": name}), *floor)


def many(bench):
    for count in (bench.options.count, 10 * bench.options.count):
        _many(bench, count)


def _many(bench, count):
    labelled, sample = read_examples(bench.data / "street/test"), bench.sources[: bench.options.count]
    shop, examples = linked(bench.sources, bench.new(), count), bench.new()
    linked([example.image for example in labelled], examples / "images", count)
    linked(sorted((bench.data / "street/test/labels").iterdir()), examples / "labels", count)

    def shared(work, photos):
        """The floor of `count` such photos: their work on one thread, shared evenly among the cores."""
        with limit_threads(1):
            return count * (sum(map(decoding, photos)) + unavoidable(work)[1]) / len(photos) / usable_cores()

    def segmenting(photos):
        return cache(partial(shared, lambda: [*map(dresscut.segment, photos)], photos))

    @cache
    def lessons():
        folder = linked([example.image for example in labelled], bench.new(), count)
        for number, example in zip(range(count), itertools.cycle(labelled)):
            Image.fromarray(example.truth("bag")).save(folder / f"{number:05}.mask.png")
        return folder

    def add():
        catalog = dresscut.Catalog(bench.new())
        with ThreadPoolExecutor(usable_cores()) as pool:
            list(pool.map(lambda path: catalog.add(path, id=path.stem), shop.iterdir()))

    def clients(client):
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(partial(post, client, "/segment"), sorted(shop.iterdir())))

    def time(feature, interface, work, floor, program=OPEN_NETWORK):
        start = partial(bench.start, program) if interface == "CLI" else float
        bench.time("Many photos", feature, interface, f"{count} photos", work, lambda: start() + floor(), 1)

    cutting = cache(partial(shared, lambda: cut(sample, bench.new(), workers=1), sample))
    seeing, judging = segmenting(sample), segmenting([example.image for example in labelled[:20]])
    time("Batch", "Python", lambda: partial(cut, shop, bench.new()), cutting)
    time("Batch", "CLI", lambda: bench.command("cut", shop, "-o", ...), cutting)
    time("Ray", "CLI", lambda: bench.command("cut", shop, "-o", ..., "--ray", "local"), cutting)
    time("Catalogue import", "Python", lambda: add, seeing)
    time("Catalogue import", "CLI", lambda: bench.command("catalog", "add", ..., shop), seeing)
    time("Evaluate", "Python", lambda: partial(evaluate, read_examples(examples)), judging)
    time("Evaluate", "CLI", lambda: bench.command("evaluate", examples), judging)
    time(
        "Teach",
        "Python",
        lambda: lessons() and (lambda: dresscut.teach("purse", read_lessons(lessons(), "purse"))),
        judging,
    )
    teach = ("--name", "purse", "-o", ...)
    learning = f"{OPEN_NETWORK}; import sklearn.linear_model"
    time("Teach", "CLI", lambda: bench.command("teach", lessons(), *teach), judging, learning)
    time("Eight clients", "HTTP", lambda: partial(clients, bench.client("serve")), seeing)


def search(bench):
    s, database = Sample(bench, "800 x 600"), bench.new()
    for count in bench.options.items:
        _search(bench, s, database, count)


def _search(bench, s, database, count):
    """Each search by words asks for another word of the titles, so that none is answered from a cache."""
    words = (f"red {word} {s.garment.label}" for word in itertools.cycle(("silk", "linen", "knit", "satin", "wrap")))

    @cache
    def catalog():
        shop = dresscut.Catalog(database)
        fill(shop, s.garment.label, shop.describer.vector(s.result, s.garment), count)
        shop.load()
        return shop

    @cache
    def client():
        (served := bench.client("serve", "--catalog", database)).get("/search", params={"q": "top"})  # loads it
        return served

    @cache
    def scan():
        query = catalog().describer.vector(s.result, s.garment)
        return seconds(partial(np.matmul, np.ones((count, len(query)), np.float32), query), 3)

    @cache
    def reading(statement):
        with closing(sqlite3.connect(database)) as db:
            return seconds(lambda: db.execute(statement).fetchall(), 2)

    def time(feature, floor, **works):
        def start():
            return bench.start() + reading("SELECT vector FROM vectors")

        for interface, work in works.items():
            more = start if interface == "CLI" else float
            bench.time("Catalogue", feature, interface, f"{count:,} items", work, lambda m=more: scan() + floor() + m())

    for feature, fields, filters in (
        ("Suggest", {}, {}),
        ("Suggest with filters", FILTERS, FILTERS | {"where": {"length": "maxi"}}),
    ):
        time(
            feature,
            lambda: s.seeing,
            Python=lambda filters=filters: partial(catalog().suggest, s.path, **filters),
            CLI=lambda fields=fields: bench.command("suggest", database, s.path, *flags(fields)),
            HTTP=lambda fields=fields: partial(post, client(), "/suggest", s.path, **fields),
        )
    time(
        "Words",
        partial(reading, "SELECT id FROM products WHERE title LIKE '%silk%' AND amount <= 80"),
        Python=lambda: lambda: catalog().search(next(words), max_price=80),
        CLI=lambda: bench.command("search", database, next(words), "--max-price=80"),
        HTTP=lambda: partial(
            lambda c: c.get("/search", params={"q": next(words), "max_price": 80}).raise_for_status(), client()
        ),
    )


def lists(bench):
    s = Sample(bench, "800 x 600")
    for count in bench.options.list_rows:
        _write_back(bench, s, count)


def _write_back(bench, s, count):
    """All rows name one photo, so that the list's own cost shows."""

    @cache
    def listed():
        rows = (f"sku-{n},Dress {n},Women > Dresses,{n % 200}.50 EUR,{s.path}\n" for n in range(count))
        (path := bench.new().with_suffix(".csv")).write_text("".join(["sku,title,category,price,image\n", *rows]))
        return path

    @cache
    def floor():
        def copy():
            read_products(listed())
            csv.writer(io.StringIO()).writerows(csv.reader(listed().read_text().splitlines()))

        return seconds(copy, bench.repeats)

    time = partial(bench.time, "A list", "Write-back")
    time("Python", f"{count:,} rows", lambda: partial(rewrite_list, listed(), {str(s.path): "new.jpg"}), floor)
    time(
        "CLI",
        f"{count:,} rows",
        lambda: bench.command("cut", listed(), "-o", ..., "--preset=marketplace"),
        lambda: bench.start() + s.cutting(look=LISTING, expect="dress")[1] + floor(),
    )


def review(bench):
    for count in bench.options.results:
        _results(bench, count)
    for given in PHOTOS:
        _mends(bench, Sample(bench, given))


def _results(bench, count):
    @cache
    def out():
        make_folder(path := bench.new(), count)
        return path

    @cache
    def floor():
        lines = (out() / "results.jsonl").read_bytes
        return seconds(lambda: [*map(json.loads, lines().splitlines())], 3)

    def verdict():
        records = iter((folder := ReviewFolder(out())).listing()["records"])

        def work():
            record = next(records)
            folder.decide(record["key"], "rejected", record["version"])
            folder.listing(limit=0)

        return work

    def time(feature, interface, work):
        bench.time("Under review", feature, interface, f"{count:,} results", work, floor)

    time("Review's first page", "Python", lambda: lambda: ReviewFolder(out()).listing())
    time(
        "Review's next page",
        "HTTP",
        lambda: partial(lambda c: c.get("/review").raise_for_status(), _reviewing(bench, out())),
    )
    time("A verdict", "Python", verdict)


def _reviewing(bench, out):
    (client := bench.client("review", out)).get("/review")
    return client


def _mends(bench, s):
    @cache
    def out():
        cut(s.path, path := bench.new(), Options(look=LISTING))
        (record,) = (folder := ReviewFolder(path)).listing()["records"]
        folder.decide(record["key"], "accepted", record["version"])
        folder.write()
        return path, record["key"], _spots(s.garment)

    def by_python(path, key, spots):
        result, _, version = (folder := ReviewFolder(path)).open(key)
        folder.mend(key, dresscut.correct(result, s.garment.label, dresscut.Stroke(**_stroke(spots, result))), version)
        folder.write()

    def by_http(client, path, key, spots):
        opened = client.post(f"/review/{key}/open").raise_for_status().json()
        edit = {"action": "stroke", "garment": opened["garments"][0]["id"], **_stroke(spots, s.result)}
        client.post(f"/results/{opened['id']}/save", json={"edits": [edit]}).raise_for_status()

    def exporting():
        return s.decode + seconds(partial(encode, s.result.labels), bench.repeats)

    s.time(
        "A mend, with its files",
        "Python",
        lambda: partial(by_python, *out()),
        lambda: s.cutting(look=LISTING)[1] + s.decode,
    )
    s.time("Export", "Python", lambda: out() and (lambda: export_labels(out()[0], bench.new())), exporting)
    s.time(
        "Export",
        "CLI",
        lambda: bench.command("review", out()[0], "--export", ...),
        lambda: bench.start(LIBRARIES) + exporting(),
    )
    # The service writes the files after its answer, which would fall into the next run.
    work, floor = lambda: partial(by_http, _reviewing(bench, out()[0]), *out()), lambda: s.seeing
    bench.time("One photo", "A mend", "HTTP", s.given, work, floor, 1)


def main():
    parts = {part.__name__: part for part in (photo, formats, many, search, lists, review)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rows", nargs="+", default=(), metavar="PATTERN", help="regular expressions, in any case")
    parser.add_argument("--cpu", action="store_true", help="processor time on one core, for a busy Linux machine")
    parser.add_argument("--repeats", type=int, default=3, help="the least of so many runs counts")
    parser.add_argument("--large", type=Path, help="a camera's photo of a person, in place of the one that is made")
    parser.add_argument("--megapixels", type=float, default=48, help="of the large photo that is made")
    parser.add_argument("--count", type=int, default=30, help="the usual number of photos; at most 30, for teaching")
    parser.add_argument("--items", type=int, nargs="+", default=[100_000, 1_000_000], help="in a catalogue, ascending")
    parser.add_argument("--list-rows", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--results", type=int, nargs="+", default=[1000, 10_000], help="in a folder under review")
    options = parser.parse_args()
    if options.cpu:
        CLOCK.count_processor_time()
    compileall.compile_dir(Path(dresscut.__file__).parent, quiet=1)  # as pip leaves an installed package
    with tempfile.TemporaryDirectory() as scratch, Bench(options, Path(scratch)) as bench:
        cut(bench.photo(PHOTOS[0]), bench.new(), Options(look=LISTING))  # loads the model and the libraries
        for name in options.only:
            parts[name](bench)
    bench.report()


if __name__ == "__main__":
    main()
