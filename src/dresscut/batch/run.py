"""A whole run: find the photos, cut those that are left to do, and write the files that they share."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from dresscut.batch import review
from dresscut.batch.ledger import Ledger, private_name
from dresscut.batch.options import ListOptions, Options
from dresscut.batch.plan import Plan, make_plan
from dresscut.batch.sources import Finder
from dresscut.batch.storage import STATE, LocalFolder, folder_at, spelled, write
from dresscut.batch.worker import Worker
from dresscut.cores import usable_cores
from dresscut.errors import DresscutError
from dresscut.formats.writers import FORMATS
from dresscut.parallel import limit_threads, thread_map
from dresscut.photo import has_photo_suffix
from dresscut.segmenter import model_identity

RESULTS = "results.jsonl"

Input = str | os.PathLike[str] | bytes


@dataclass
class Summary:
    """How many of a run's photos have each status. `unchanged` of them were up to date already.

    `sheet` is the name, in the output folder, of the picture of the most doubtful results.
    """

    ok: int = 0
    nothing: int = 0
    failed: int = 0
    unchanged: int = 0
    sheet: str | None = None


class Watcher:
    """Hears how a run is going. Override what you need."""

    def start(self, count: int, notes: Sequence[str]) -> None:
        """`count` calls of `advance` are to come. `notes` are for the user, such as a list's unmapped categories."""

    def advance(self, record: dict[str, Any] | None) -> None:
        """A photo has ended with this line of results.jsonl, or None if it turned out not to be a photo."""


def cut(
    inputs: Input | Iterable[Input],
    out: str | os.PathLike[str],
    options: Options | None = None,
    lists: ListOptions | None = None,
    *,
    workers: int | None = None,
    ray: str | None = None,
    watcher: Watcher | None = None,
) -> Summary:
    """Cut photos, folders and product lists into the folder `out`, doing only what earlier runs there have not.

    workers: how many photos are cut at once; by default, one for each core.
    ray: the address of a Ray cluster, or "local" to start a private one.
    """
    options, lists, watcher = options or Options(), lists or ListOptions(), watcher or Watcher()
    inputs = [inputs] if isinstance(inputs, str | os.PathLike | bytes) else inputs
    places = [place if isinstance(place, bytes) else spelled(place) for place in inputs]
    if workers is not None and workers < 1:
        raise DresscutError(f"a run needs at least one worker, got {workers}")
    if ray is not None and any(isinstance(place, bytes) for place in places):
        raise DresscutError("Ray reads photos from files, not from standard input")
    ledger, cores = Ledger(folder_at(spelled(out))), workers or usable_cores()
    lone = len(places) == 1 and (isinstance(places[0], bytes) or has_photo_suffix(places[0]))
    cache = lists.cache
    if cache is None and isinstance(ledger.folder, LocalFolder):
        cache = Path(ledger.folder.place, STATE, "downloads")

    with limit_threads(cores if lone else 1):
        classes = options.classes()
        worker = Worker(ledger, options, model_identity(options.method, options.models), cache and cache.absolute())
        with ledger.folder.claimed():
            ledger.claim([RESULTS, review.SHEET, *(name for key in options.formats for name in FORMATS[key].shared)])
            finder = Finder(ledger, options, lists, classes)
            for place in places:
                finder.add(place)
            plan = make_plan(worker, finder.found)
            watcher.start(len(plan.todo) + len(plan.found.failures), plan.found.notes)
            try:
                _work(worker, plan, watcher, cores if ray is None else workers, ray)
            except KeyboardInterrupt:
                _conclude(worker, plan, classes)
                raise
            return _conclude(worker, plan, classes)


def _work(worker: Worker, plan: Plan, watcher: Watcher, workers: int | None, ray: str | None) -> None:
    for record in plan.found.failures:
        watcher.advance(record)
    if ray is None or not plan.todo:
        outcomes = thread_map(worker, plan.todo, workers or 1, ahead=32)  # so that a large photo holds nobody up
    else:
        from dresscut.batch.cluster import run_on_ray

        outcomes = run_on_ray(worker, plan.todo, ray, workers)
    with closing(outcomes):
        for outcome in outcomes:
            if outcome is not None:
                worker.ledger.folder.append(RESULTS, _line(outcome))
            watcher.advance(outcome)


def _conclude(worker: Worker, plan: Plan, classes: Sequence[str]) -> Summary:
    """Write results.jsonl, the formats' shared files and the sheet afresh from the ledger."""
    ledger, folder = worker.ledger, worker.ledger.folder
    statuses, doubtful = Counter({"failed": len(plan.found.failures)}), review.Doubtful()
    having: dict[str, list[str]] = {format: [] for format in worker.options.formats if FORMATS[format].shared}
    with folder.create(RESULTS) as results:
        for entry in ledger.entries([*plan.earlier, *plan.found.jobs]):
            if entry.finished:
                results.write(_line(entry.record))
                doubtful.consider(entry)
                statuses[entry.record["status"]] += entry.key in plan.found.jobs
                for format in having.keys() & entry.files.keys() if entry.record["status"] != "failed" else ():
                    having[format].append(entry.key)
        results.writelines(map(_line, plan.found.failures))
    for format, keys in having.items():
        for name, finish in FORMATS[format].shared.items():
            with folder.create(name) as file:
                finish(file, partial(_parts, ledger, format, keys), classes)
    if (sheet := doubtful.sheet(ledger)) is None:
        folder.delete(review.SHEET)
    elif sheet != folder.read(review.SHEET):
        write(folder, review.SHEET, sheet)
    unchanged = len(plan.found.jobs) - len(plan.todo)
    return Summary(statuses["ok"], statuses["nothing"], statuses["failed"], unchanged, review.SHEET if sheet else None)


def _parts(ledger: Ledger, format: str, keys: Sequence[str]) -> Iterator[Any]:
    parts = ledger.each(ledger.folder.read, (private_name(key, format) for key in keys))
    return (json.loads(part) for part in parts if part)


def _line(record: dict[str, Any]) -> bytes:
    return json.dumps(record).encode() + b"\n"
