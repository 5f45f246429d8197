"""Comparing a run's photos with the ledger: which names they get, and which are left to do."""

import os
from dataclasses import dataclass, replace

from dresscut.batch.ledger import Entry
from dresscut.batch.naming import Stems, folded
from dresscut.batch.sources import Found, Job
from dresscut.batch.storage import RemoteFolder
from dresscut.batch.worker import Worker, record_for
from dresscut.formats.writers import safe_name


@dataclass
class Plan:
    """`earlier` holds the keys of the photos that other commands have cut into the folder."""

    found: Found
    todo: list[Job]
    earlier: list[str]


def make_plan(worker: Worker, found: Found) -> Plan:
    """Give each job its stem, keeping the one that it had, and leave out those that are up to date."""
    ledger, jobs = worker.ledger, found.jobs
    size = ledger.folder.sizes().get if isinstance(ledger.folder, RemoteFolder) else ledger.folder.size
    wanted = {folded(job.wanted): job for job in jobs.values()}
    taken: dict[str, str] = {}
    current, earlier = set(), []
    for entry in ledger.entries():
        job = jobs.get(entry.key)
        if job and job.wanted in (entry.wanted, entry.stem):
            job.stem = entry.stem
            if _is_unchanged(entry, job) and worker.is_current(entry, job, size):
                current.add(job.key)
        else:
            dropped = job is None and entry.origin in found.origins
            heir = wanted.get(folded(entry.stem))
            # A photo that is being renamed, or that its product has replaced with another, hands its name on.
            if heir and (job or (dropped and heir.fields and heir.fields["id"] == entry.record.get("id"))):
                ledger.discard(entry.names())
                entry = Entry(entry.key, entry.origin, "", "", listed=False)
                ledger.save(entry)
            elif dropped and entry.listed:
                ledger.save(replace(entry, listed=False))
            elif job is None and entry.listed and entry.record.get("status") != "failed":
                earlier.append(entry.key)
        if entry.files or (job and job.stem):
            taken[entry.stem] = _suffix(entry.key)
    stems = Stems(taken, wanted)
    for job in jobs.values():
        if not job.stem:
            folder = os.path.basename(os.path.dirname(job.source))
            job.stem = stems.claim(job.wanted, _suffix(job.key), folder and safe_name(folder, 20))
    return Plan(found, [job for job in jobs.values() if job.key not in current], sorted(earlier))


def _is_unchanged(entry: Entry, job: Job) -> bool:
    same = (entry.stamp, entry.origin, entry.listed) == (job.stamp, job.origin, True)
    return same and entry.record == record_for(job, entry.record)


def _suffix(key: str) -> str:
    suffix = os.path.splitext(key.partition("\0")[0].partition("?")[0])[1][1:].lower()
    return suffix and safe_name(suffix, 8)
