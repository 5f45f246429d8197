"""Recognising photos that have been renamed, moved or copied, by their content."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from dresscut.batch.ledger import Entry, Ledger, source_of
from dresscut.batch.sources import STDIN, Job
from dresscut.batch.storage import RemoteFolder, is_remote
from dresscut.batch.worker import Worker, fetch
from dresscut.errors import DresscutError
from dresscut.products.images import is_url

REPLACED = "\0\0"
"""Ends the key of an entry whose photo's place has gone to another photo."""


class Brief(NamedTuple):
    """What planning needs of an entry, since a million whole ones would not fit in memory."""

    id: str
    key: str
    origin: str
    wanted: str
    stem: str
    stamp: str
    digest: str
    listed: bool
    product: str
    has_files: bool

    @classmethod
    def of(cls, e: Entry) -> "Brief":
        product, has_files = str(e.record.get("id", "")), bool(e.files or e.pending)
        return cls(e.id, e.key, e.origin, e.wanted, e.stem, e.stamp, e.digest, e.listed, product, has_files)


class Rename(NamedTuple):
    """An entry whose key is no job's. `job` is its photo now, or None if its moved origin lacks it."""

    brief: Brief
    job: Job | None
    same_content: bool


def find_replaced(worker: Worker, changed: Sequence[Brief], strays: Iterable[Brief], open: Sequence[Job]) -> set[str]:
    """The ids of the `changed` entries whose photo has turned up elsewhere, or whose file now is another entry's photo.

    open: their jobs, and those that have no entry. Only photos of another entry's size are read.
    """
    listed, own = [*changed, *(stray for stray in strays if stray.listed)], {brief.key: brief for brief in changed}
    sizes, jobs = Counter(_size(brief.stamp) for brief in listed), {j.key: j for j in open if _is_file(j.source)}

    def digests_of(some: Iterable[Job]) -> dict[str, str]:
        return dict(worker.ledger.each(lambda job: (job.key, _digest(worker, job)), some))

    def is_alike(job: Job) -> bool:
        return sizes[size := _size(job.stamp)] > (job.key in own and _size(own[job.key].stamp) == size)

    now = digests_of(filter(is_alike, jobs.values()))
    arrived = {digest for key, digest in now.items() if key not in own or own[key].digest != digest}
    sources = [brief for brief in listed if brief.digest in arrived]
    now |= digests_of(jobs[brief.key] for brief in sources if brief.key in jobs and brief.key not in now)
    moved = {
        brief.digest
        for brief in sources
        if (now[brief.key] != brief.digest if brief.key in now else _has_left(worker.ledger, brief))
    }
    others = (brief for brief in changed if now.get(brief.key, brief.digest) != brief.digest)
    return {brief.id for brief in others if brief.digest in moved or now[brief.key] in moved}


def find_renames(worker: Worker, strays: Sequence[Brief], new: Sequence[Job]) -> list[Rename]:
    """Match the entries that have no job with the jobs that have no entry. Only photos of a stray's size are read.

    Those that are inferred from others come first, so that they are stored while the evidence is still there.
    """
    is_gone = cache(lambda reference: _is_gone(worker.ledger, reference))
    sizes = {_size(stray.stamp) for stray in strays if stray.digest}
    alike = [job for job in new if _is_file(job.source) and _size(job.stamp) in sizes]
    digests = dict(worker.ledger.each(lambda job: (job.key, _digest(worker, job)), alike))
    found: dict[str, Rename] = {}
    placed: set[str] = set()

    def match(
        briefs: Iterable[Brief],
        of_brief: Callable[[Brief], Hashable],
        of_job: Callable[[Job], Hashable],
        same: bool,
        copies: bool = False,
    ) -> None:
        """Pair those for which the two functions agree. same: their content must, too. copies: both may exist."""
        waiting: dict[Hashable, list[Brief]] = defaultdict(list)
        for brief in briefs:
            waiting[same and brief.digest, of_brief(brief)].append(brief)
        for job in alike if same else new:
            candidates = waiting.get((same and digests[job.key], of_job(job)))
            while candidates and job.key not in placed:
                if (brief := candidates.pop()).id not in found and (copies or _has_left(worker.ledger, brief)):
                    found[brief.id] = Rename(brief, job, same)
                    placed.add(job.key)

    match(strays, lambda brief: brief.wanted, lambda job: job.wanted, True)
    # With other names, it is the same photo only if it was there at the last run, and has kept its product and either
    # its file's name or its origin. Otherwise it is a second use of one picture, and the first keeps its outputs.
    listed = [brief for brief in strays if brief.listed]
    match(listed, lambda b: (b.product, _file_name(b.key)), lambda job: (job.product, _file_name(job.key)), True)
    moved = _moved_origins(listed, found.values(), is_gone)
    match(listed, lambda b: (b.product, moved.get(b.origin, b.origin)), lambda job: (job.product, job.origin), True)

    # Where a whole folder has moved, its changed and unreadable photos are known by their names.
    left = [brief for brief in strays if brief.origin in moved]
    match(left, lambda brief: (moved[brief.origin], brief.wanted), lambda job: (job.origin, job.wanted), False)
    # A copy would get the same outputs under the same names, so it takes them over.
    match(strays, lambda brief: (brief.product, brief.wanted), lambda job: (job.product, job.wanted), True, copies=True)
    return [*(Rename(brief, None, False) for brief in left if brief.id not in found), *reversed(found.values())]


def _moved_origins(listed: Sequence[Brief], found: Iterable[Rename], is_gone: Callable[[str], bool]) -> dict[str, str]:
    """The origins that are gone, each with the one in which at least half of its photos have turned up."""
    had = Counter(brief.origin for brief in listed if brief.digest)
    went = Counter((brief.origin, job.origin) for brief, job, _ in found if job and brief.listed)
    return {old: new for (old, new), count in went.items() if 2 * count >= had[old] and is_gone(old)}


def _file_name(key: str) -> str:
    return source_of(key).rpartition("/")[2]


def _size(stamp: str) -> str:
    """The part of a stamp that a move leaves as it is: a file's size, or an object's ETag."""
    return stamp.partition(" ")[0]


def _is_file(source: str) -> bool:
    return source != STDIN and not is_url(source)


def _digest(worker: Worker, job: Job) -> str:
    try:
        return fetch(job, worker.cache)[1]
    except (OSError, DresscutError):  # reported when it is cut
        return "unreadable"


def _has_left(ledger: Ledger, brief: Brief) -> bool:
    return brief.key.endswith(REPLACED) or _is_gone(ledger, source_of(brief.key))


def _is_gone(ledger: Ledger, reference: str) -> bool:
    if not _is_file(reference):
        return False
    if not is_remote(reference):
        return not os.path.lexists(ledger.folder.locate(reference))
    try:
        return not RemoteFolder(reference).stamps()
    except OSError:  # a store that this run cannot reach may still have it
        return False
