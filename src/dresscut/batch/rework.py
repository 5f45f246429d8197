"""Going back to a photo through its entry alone, to bring its outputs into line with a decision."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dresscut.batch.decisions import REJECTED, Decisions
from dresscut.batch.ledger import Entry, Ledger, source_of
from dresscut.batch.options import Options
from dresscut.batch.shared_files import Report
from dresscut.batch.sources import STDIN, Job
from dresscut.batch.storage import Folder, download_cache, file_stamp
from dresscut.batch.worker import PRODUCT_FIELDS, SPARED, Worker, fetch
from dresscut.errors import DresscutError
from dresscut.formats.writers import FORMATS
from dresscut.result import Segmentation
from dresscut.segmenter import model_identity

_REWRITTEN = "rewritten"


def job_of(folder: Folder, entry: Entry) -> Job:
    """The job that an entry was made by."""
    source, record = folder.locate(source_of(entry.key)), entry.record
    fields = {name: record[name] for name in PRODUCT_FIELDS if name in record}
    job = Job(record["photo"], source, entry.key, entry.origin, entry.wanted, file_stamp(source) or entry.stamp)
    job.id, job.stem, job.expect, job.fields = entry.id, entry.stem, entry.options.get("expect"), fields or None
    return job


def options_of(folder: Folder, entry: Entry) -> Options:
    """The options that give an entry's outputs."""
    if not entry.options:
        cause = "this photo was cut by an earlier dresscut, which did not record its options"
        raise DresscutError(f"{cause}; run the same dresscut cut once more, and it can be mended")
    return Options.from_record(entry.options, folder)


def source_photo(folder: Folder, entry: Entry) -> bytes | str:
    """The bytes or the path of the very photo that an entry's outputs were made of."""
    if entry.record["status"] == "failed":
        raise DresscutError(entry.record["error"])
    if entry.key == STDIN:
        raise DresscutError("this photo came from standard input, so there is no file of it; cut it from one")
    job = job_of(folder, entry)
    try:
        content, digest = fetch(job, download_cache(folder))
    except FileNotFoundError as error:
        remedy = "put it back, or run dresscut cut on its new place"
        raise DresscutError(f"the photo is no longer at {job.source}; {remedy}") from error
    except OSError as error:
        raise DresscutError(f"cannot read {job.source}: {error.strerror or error}") from error
    if digest != entry.digest:
        raise DresscutError(f"the photo {job.source} has changed since it was cut; run dresscut cut again")
    return content


@dataclass
class Arrears:
    """What is left to do after `catch_up`: write the shared files, those of `formats` too, and then `clear`.

    markers: as `Decisions.markers` gives them. problems: why an entry's outputs could not be rewritten, by its id.
    """

    markers: dict[str, str]
    formats: set[str] = field(default_factory=set)
    problems: dict[str, str] = field(default_factory=dict)

    def clear(self, folder: Folder) -> None:
        """Remove the markers of the decisions that all files now show."""
        for name, id in self.markers.items():
            if id not in self.problems:
                folder.delete(name)


class Segmented(NamedTuple):
    """A result that `segment` gave, however it was mended since, with its photo's hash and its options."""

    result: Segmentation
    digest: str
    options: Options


def catch_up(ledger: Ledger, report: Report, known: Segmented | None = None) -> Arrears:
    """Rewrite the outputs of the photos whose decisions are waiting, in all of their formats. Needs the run's lock.

    known: saves decoding and segmenting its photo again.
    """
    folder, decisions = ledger.folder, Decisions(ledger.folder)
    arrears = Arrears(decisions.markers())
    begun = {id for name, id in arrears.markers.items() if name.endswith(_REWRITTEN)}
    rejections = {id for name, id in arrears.markers.items() if name.endswith(REJECTED)}
    for entry in ledger.entries(dict.fromkeys(arrears.markers.values())):
        if not (entry.record and entry.listed):  # the run that lists it again heeds its decision
            continue
        if not decisions.get(entry.id, entry.digest).is_shown(entry) or (entry.id in begun and not entry.finished):
            try:
                options, content = options_of(folder, entry), source_photo(folder, entry)
                worker = Worker(ledger, options, model_identity(options.method, options.models))
                arrears.markers[decisions.mark(entry.id, _REWRITTEN)] = entry.id
                begun.add(entry.id)
                seen = known.result if known and (known.digest, known.options) == (entry.digest, options) else None
                report(*worker.redo(job_of(folder, entry), content, entry.digest, seen)[SPARED])
            except (DresscutError, OSError) as error:
                arrears.problems[entry.id] = f"the files of {entry.record['photo']} were not rewritten: {error}"
        if entry.id in begun or entry.id in rejections:
            shared = (name for name, format in FORMATS.items() if format.part or format.indexes)
            arrears.formats.update(entry.files.keys() & shared)
    return arrears
