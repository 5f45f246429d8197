"""Comparing a run's photos with the ledger: which names they get, and which are left to do."""

import os
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from dresscut.batch.file_names import Stems, folded
from dresscut.batch.holdings import PARTS
from dresscut.batch.ledger import Entry, fingerprint, source_of
from dresscut.batch.renames import REPLACED, Brief, Rename, find_renames, find_replaced
from dresscut.batch.retouched import Inventory, find_retouched
from dresscut.batch.sources import Found, Job
from dresscut.batch.worker import Worker, record_for
from dresscut.formats.writers import safe_name


@dataclass
class Plan:
    """`earlier` holds the ids of the entries that other commands have left in the folder.

    retouched: by an entry's id, its files that a person has changed.
    """

    found: Found
    todo: list[Job]
    earlier: list[str]
    retouched: dict[str, list[str]]


def make_plan(worker: Worker, found: Found) -> Plan:
    """Give each job its entry and its stem, keeping those that it had, and leave out the jobs that are up to date."""
    return _Planner(worker, found).plan()


class _Planner:
    def __init__(self, worker: Worker, found: Found) -> None:
        self._worker, self._ledger, self._found, self._jobs = worker, worker.ledger, found, found.jobs
        self._files = Inventory(worker.ledger.folder)
        self._ids: set[str] = set()
        self._known: set[str] = set()  # the keys of the jobs that have an entry
        self._current: set[str] = set()
        self._taken: dict[str, str] = {}
        self._strays: dict[str, Brief] = {}  # the entries without a job
        self._changed: list[Brief] = []  # those whose file has another stamp
        self._retouched: dict[str, list[str]] = {}
        self._leaving: list[Brief] = []  # those whose job wants another stem
        self._bequests: dict[str, list[str]] = defaultdict(list)

    def plan(self) -> Plan:
        self._save(self._survey())
        if self._changed:
            self._save(self._part(find_replaced(self._worker, self._changed, self._strays.values(), self._new())))
        if self._strays and (new := self._new()):
            self._save(self._follow(find_renames(self._worker, [*self._strays.values()], new)))
        earlier = self._settle_others()
        stems = Stems(self._taken, (job.wanted for job in self._jobs.values()))
        for job in self._jobs.values():
            while job.key not in self._known and job.id in self._ids:  # a photo has moved away with this id
                job.id = fingerprint(job.id)
            if not job.stem:
                folder = os.path.basename(os.path.dirname(job.source))
                job.stem = stems.claim(job.wanted, _suffix(job.key), folder and safe_name(folder, 20))
            if self._bequests:
                job.inherits = tuple(self._bequests.get(folded(job.stem), ()))
        todo = [job for job in self._jobs.values() if job.inherits or job.key not in self._current]
        return Plan(self._found, todo, earlier, self._retouched)

    def _new(self) -> list[Job]:
        """The jobs that have no entry."""
        return [job for job in self._jobs.values() if job.key not in self._known]

    def _save(self, entries: Iterable[Entry]) -> None:
        deque(self._ledger.each(self._ledger.save, entries), maxlen=0)

    def _survey(self) -> Iterator[Entry]:
        """Sort all entries, and yield those that need saving."""
        for entry in self._ledger.entries():
            self._ids.add(entry.id)
            if not entry.key:
                self._bequests[folded(entry.stem)].append(entry.id)
            elif entry.key not in self._jobs or entry.key in self._known:
                self._strays[entry.id] = Brief.of(entry)
            elif entry.digest and entry.stamp != self._jobs[entry.key].stamp:
                self._changed.append(Brief.of(entry))
            elif (updated := self._pair(entry, self._jobs[entry.key])) is not entry:
                yield updated

    def _part(self, replaced: set[str]) -> Iterator[Entry]:
        """Pair the entries whose files have changed, but make strays of the `replaced`. Yields those to save."""
        for entry in self._ledger.entries(brief.id for brief in self._changed):
            if entry.id in replaced:
                yield (entry := replace(entry, key=entry.key + REPLACED))
                self._strays[entry.id] = Brief.of(entry)
            elif entry.key in self._known:
                self._strays[entry.id] = Brief.of(entry)
            elif (updated := self._pair(entry, self._jobs[entry.key])) is not entry:
                yield updated

    def _pair(self, entry: Entry, job: Job) -> Entry:
        """Give a job its entry. Returns that, or a copy if its stamps or its stored options are out of date."""
        job.id = entry.id
        self._known.add(job.key)
        retouched, stamps = find_retouched(self._files, entry)
        if retouched:
            self._retouched[entry.id] = retouched
        if stamps != entry.stamps:
            entry = replace(entry, stamps=stamps)
        if job.wanted not in (entry.wanted, entry.stem) or not entry.stem:
            self._leaving.append(Brief.of(entry))
            return entry
        job.stem, self._taken[entry.stem] = entry.stem, _suffix(job.key)
        if _is_unchanged(entry, job) and self._worker.is_current(entry, job, self._files.size):
            self._current.add(job.key)
            if (options := self._worker.options_for(entry, job)) != entry.options:
                return replace(entry, options=options)
        return entry

    def _follow(self, renames: list[Rename]) -> Iterator[Entry]:
        """The entries of renamed photos, as they now are."""
        by_id = {rename.brief.id: rename for rename in renames}
        for entry in self._ledger.entries(by_id):
            brief, job, same_content = by_id[entry.id]
            if job is None:
                self._strays[entry.id] = brief._replace(listed=False)
                yield replace(entry, listed=False)
            else:
                del self._strays[entry.id]
                entry = replace(entry, key=job.key, origin=job.origin, record=record_for(job, entry.record))
                yield self._pair(replace(entry, stamp=job.stamp if same_content else "", listed=True), job)
        if count := sum(rename.job is not None for rename in renames):
            self._found.notes.append(f"Photos that were renamed, moved or copied have been recognised: {count}")

    def _settle_others(self) -> list[str]:
        """Deal with the entries whose stems no job keeps. Returns the ids of those that stay in the results."""
        unnamed = {folded(job.wanted): job for job in self._jobs.values() if not job.stem}
        earlier, unlisted = [], []
        for brief in [*self._leaving, *self._strays.values()]:
            stray, heir = brief.id in self._strays, unnamed.get(folded(brief.stem))
            replaced = brief.key.endswith(REPLACED)
            dropped = stray and (replaced or brief.origin in self._found.origins)
            # A photo that is being renamed, or whose file or product now has another, hands its name on.
            if heir and (not stray or replaced or (dropped and heir.fields and heir.product == brief.product)):
                for entry in self._ledger.entries([brief.id]):
                    self._bequeath(entry)
                continue
            if dropped and brief.listed:
                unlisted.append(brief.id)
            elif stray and brief.listed and brief.has_files:
                earlier.append((brief.key, brief.id))
            if brief.has_files:
                self._taken[brief.stem] = _suffix(brief.key)
        self._save(replace(entry, listed=False) for entry in self._ledger.entries(unlisted))
        return [id for _, id in sorted(earlier)]

    def _bequeath(self, entry: Entry) -> None:
        """Pass a photo's files to an entry of their own, so that they stay until the next photo of that stem is cut."""
        hidden = {name for name in entry.names() if name.startswith(f"{PARTS}/")}
        files = {format: {n: m for n, m in held.items() if n not in hidden} for format, held in entry.files.items()}
        pending = {name: marks for name, marks in entry.pending.items() if name not in hidden}
        id = fingerprint(entry.id, files, pending, entry.edited)
        self._ledger.save(Entry(id, "", "", "", entry.stem, files=files, pending=pending, edited=entry.edited))
        for name in hidden:
            self._ledger.folder.delete(name)
        self._ledger.save(Entry(entry.id, entry.key, entry.origin, "", "", listed=False, unknown=entry.unknown))
        self._bequests[folded(entry.stem)].append(id)


def _is_unchanged(entry: Entry, job: Job) -> bool:
    same = (entry.stamp, entry.origin, entry.listed) == (job.stamp, job.origin, True)
    return same and entry.record == record_for(job, entry.record)


def _suffix(key: str) -> str:
    suffix = os.path.splitext(source_of(key).partition("?")[0])[1][1:].lower()
    return suffix and safe_name(suffix, 8)
