"""A whole run: find the photos, cut those that are left to do, and write the files that they share."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from dresscut._util.cores import usable_cores
from dresscut._util.owned import EARLIER, kept_note
from dresscut.batch import review
from dresscut.batch.conclusion import Conclusion, line
from dresscut.batch.decisions import REJECTED
from dresscut.batch.ledger import Entry, Ledger, source_of
from dresscut.batch.lock import locked
from dresscut.batch.options import ListOptions, Options
from dresscut.batch.plan import Plan, make_plan
from dresscut.batch.rework import Arrears, catch_up
from dresscut.batch.roster import INDEX, Roster
from dresscut.batch.shared_files import RESULTS, SharedFiles
from dresscut.batch.sources import Finder
from dresscut.batch.storage import download_cache, folder_at, spelled
from dresscut.batch.worker import SPARED, Outcome, Worker
from dresscut.batch.write_back import ProductList
from dresscut.errors import DresscutError
from dresscut.formats.writers import FORMATS
from dresscut.parallel import limit_threads, thread_map
from dresscut.photo import has_photo_suffix
from dresscut.segmenter import model_identity

Input = str | os.PathLike[str] | bytes


@dataclass
class Summary:
    """How many of a run's photos have each status. `unchanged` of them were up to date already.

    `fit` of them are fit to publish, and `flagged` need review; `reasons` counts those by their reasons.
    `rejected` are neither: a person has rejected them.
    `lists` are the names, in the output folder, of the product lists that were written back.
    `sheet` is the name, in the output folder, of the picture of the most doubtful results.
    `kept` has the edited files that the run left alone, each with where its new result went, if there is one.
    `moved` has the files from version-1 records that it moved away, each with its name in `.dresscut/earlier`.
    """

    ok: int = 0
    nothing: int = 0
    failed: int = 0
    unchanged: int = 0
    sheet: str | None = None
    kept: dict[str, str | None] = field(default_factory=dict)
    moved: dict[str, str] = field(default_factory=dict)
    fit: int = 0
    flagged: int = 0
    reasons: dict[str, int] = field(default_factory=dict)
    lists: list[str] = field(default_factory=list)
    rejected: int = 0


class Watcher:
    """Hears how a run is going. Override what you need."""

    def start(self, count: int, notes: Sequence[str]) -> None:
        """`count` calls of `advance` are to come. `notes` are for the user, such as a list's unmapped categories."""

    def advance(self, record: dict[str, Any] | None) -> None:
        """A photo has ended with this line of results.jsonl, or None if it turned out not to be a photo."""

    def note(self, text: str) -> None:
        """A line for the user, such as that an edited file was kept."""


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
    cache = lists.cache or download_cache(ledger.folder)

    with limit_threads(cores if lone else 1):
        classes = options.classes()
        worker = Worker(ledger, options, model_identity(options.method, options.models), cache and cache.absolute())
        with locked(ledger.folder, watcher.note) as confirm:
            run = _Run(worker, lists, classes, watcher, spelled(out).rstrip("/"), confirm)
            finder = Finder(ledger, options, lists, classes)
            for place in places:
                finder.add(place)
            return run.carry_out(make_plan(worker, finder.found), cores if ray is None else workers, ray)


class _Run:
    """A run that holds its folder's lock, which `confirm` checks. `out` is the folder as the user wrote it."""

    def __init__(
        self,
        worker: Worker,
        lists: ListOptions,
        classes: Sequence[str],
        watcher: Watcher,
        out: str,
        confirm: Callable[[], None],
    ) -> None:
        self._worker, self._classes, self._watcher, self._out, self._confirm = worker, classes, watcher, out, confirm
        self._lists, self._summary = lists, Summary()
        formats = [FORMATS[format] for format in worker.options.formats]
        names = [RESULTS, review.SHEET, *(name for format in formats for name in (*format.shared, *format.indexes))]
        self._shared = SharedFiles(worker.ledger, names, self._report)
        worker.ledger.folder.delete(INDEX)

    def carry_out(self, plan: Plan, workers: int | None, ray: str | None) -> Summary:
        self._watcher.start(len(plan.todo) + len(plan.found.failures), plan.found.notes)
        ids = [*plan.earlier, *(job.id for job in plan.found.jobs.values())]
        roster = Roster(ids, plan.found.failures, self._classes)
        roster.save(self._worker.ledger.folder)
        try:
            try:
                self._work(plan, workers, ray)
            except KeyboardInterrupt:
                self._conclude(plan, roster, Arrears({}))
                raise
            self._conclude(plan, roster, catch_up(self._worker.ledger, self._report))
        finally:
            if moved := list(self._summary.moved):
                names = ", ".join(moved[:3]) + (f" and {len(moved) - 3} more" if moved[3:] else "")
                why = "an earlier dresscut wrote them, and its records cannot show whether they were edited"
                self._watcher.note(f"moved {names} to {self._out}/{EARLIER}/: {why}")
        return self._summary

    def _work(self, plan: Plan, workers: int | None, ray: str | None) -> None:
        for record in plan.found.failures:
            self._watcher.advance(record)
        self._confirm()
        if ray is None or not plan.todo:
            # So far ahead that a large photo holds nobody up.
            outcomes = thread_map(self._worker, plan.todo, workers or 1, ahead=32)
        else:
            from dresscut.batch.cluster import run_on_ray

            outcomes = run_on_ray(self._worker, plan.todo, ray, workers)
        with closing(outcomes):
            for outcome in outcomes:
                self._advance(outcome)

    def _advance(self, outcome: Outcome) -> None:
        if outcome is not None:
            self._report(*outcome.pop(SPARED, ({}, {})))
            self._shared.add_result(line(outcome))
        self._watcher.advance(outcome)
        self._confirm()

    def _report(self, kept: dict[str, str | None], moved: dict[str, str]) -> None:
        self._summary.kept |= kept
        self._summary.moved |= moved
        for name, new in kept.items():
            self._watcher.note(kept_note(f"{self._out}/{name}", new and f"{self._out}/{new}"))

    def _conclude(self, plan: Plan, roster: Roster, arrears: Arrears) -> None:
        summary, jobs = self._summary, plan.found.jobs
        statuses, reasons = Counter[str](), Counter[str]()

        def count(entry: Entry, record: dict[str, Any]) -> None:
            if entry.key in jobs or not entry.key:
                statuses[record["status"]] += 1
                unnamed = (name for name in plan.retouched.get(entry.id, ()) if name not in summary.kept)
                self._report({name: record.get("kept", {}).get(name) for name in unnamed}, {})
                if record.get("verdict") == REJECTED:
                    summary.rejected += 1
                elif record.get("review") == []:
                    summary.fit += 1
                else:
                    reasons.update(record.get("review", []))

        formats = self._worker.options.formats
        lists = self._product_lists(plan, roster) if "cutout" in formats else []
        conclusion = Conclusion(self._worker.ledger, self._shared, self._out, self._watcher.note, self._confirm)
        summary.lists, summary.sheet = conclusion.write(roster, arrears, formats, lists, count)
        for problem in arrears.problems.values():
            self._watcher.note(problem)
        summary.ok, summary.nothing, summary.failed = statuses["ok"], statuses["nothing"], statuses["failed"]
        summary.unchanged, summary.reasons = len(jobs) - len(plan.todo), dict(reasons.most_common())
        summary.flagged = statuses.total() - summary.fit - summary.rejected

    def _product_lists(self, plan: Plan, roster: Roster) -> list[ProductList]:
        """An image that could not be found has no job, but may have been rejected all the same."""
        lost = [(row.record.get("id", ""), row.record["photo"], row.id, "") for row in roster.failed_rows()]
        return [
            ProductList(
                str(path),
                [*lost, *((*image, job.id, source_of(job.key)) for image, job in jobs.items())],
                self._lists.base_url,
                self._lists.encoding,
            )
            for path, jobs in plan.found.lists.items()
        ]
