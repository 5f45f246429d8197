"""Everything that happens to one photo, on whichever machine."""

import errno
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from dresscut._util.files import file_digest, portable_name
from dresscut.batch import review
from dresscut.batch.decisions import Decision, Decisions
from dresscut.batch.file_names import Template
from dresscut.batch.holdings import PARTS, Rewrite, is_cut_short
from dresscut.batch.ledger import Entry, Ledger, fingerprint, private_name
from dresscut.batch.options import Options
from dresscut.batch.retouched import Sizes, written_stamp
from dresscut.batch.sources import STDIN, Job, failure
from dresscut.batch.storage import Content, RemoteFolder, is_remote, write
from dresscut.correction.packing import pack, unpack_onto
from dresscut.errors import DresscutError
from dresscut.formats.review import Review
from dresscut.formats.selection import LISTING
from dresscut.formats.writers import FORMATS, File, Sitting
from dresscut.photo import Photo, UnreadablePhoto, read_photo
from dresscut.products.download import download
from dresscut.products.images import is_url
from dresscut.result import Segmentation
from dresscut.segmenter import segment

Outcome = dict[str, Any] | None
"""A photo's line of results.jsonl, or None if it is passed over. Under SPARED it may have more, for the run alone."""
SPARED = "spared"
"""The `kept` and `moved` of the photo's `Rewrite`."""
PRODUCT_FIELDS = ("id", "row", "ids", "expect")
"""What a record has from a product list."""

_LARGEST_HASHED = 2**28  # bytes; a larger file is known by its stamp alone, so that refusing one stays quick
# These concern one name. Any other failure to write, such as a full disk, would meet every photo, and ends the run.
_BAD_NAME = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.EILSEQ, errno.EINVAL, errno.EACCES)


def sit(
    photo: Photo | Segmentation,
    options: Options,
    expect: str | None,
    stem: str,
    reference: str,
    packed: bytes | None = None,
    tidy: bool = True,
) -> Sitting:
    """Segment a photo and choose what the options ask for. A `packed` result takes the network's place.

    With that, `photo` may be an earlier result of the same model, whose feature maps then serve.
    """
    if isinstance(photo, Segmentation) and packed:
        result = photo
    else:
        photo = photo.photo if isinstance(photo, Segmentation) else photo
        result = segment(photo, expect=expect, method=options.method, model=options.models)
    result = unpack_onto(packed, result) if packed else result
    return Sitting(
        result,
        options.pieces(result, expect, tidy),
        stem,
        Template(options.name).separator,
        reference,
        options.look,
        options.person,
        filtered=bool(options.items) or options.listing or options.person is not None,
        paper_model=None if options.method == "network" else options.models,
        expect=expect,
    )


def fetch(job: Job, cache: Path | None) -> tuple[bytes | str, str]:
    """The photo's bytes or local path, and its digest. `cache` is the folder for downloads."""
    data = job.data
    if is_url(job.source):
        data = download(job.source, cache).read_bytes()
    elif is_remote(job.source):
        folder, _, name = job.source.rpartition("/")
        if (data := RemoteFolder(folder).read(name)) is None:
            raise FileNotFoundError(errno.ENOENT, "there is no such file")
    if data is not None:
        return data, Content.of(data).digest
    if os.path.getsize(job.source) > _LARGEST_HASHED or not os.path.isfile(job.source):
        return job.source, job.stamp
    return job.source, file_digest(job.source)


@dataclass(frozen=True)
class Worker:
    """Cuts photos into one folder. Safe from threads, and can be sent to other machines.

    identity: the model's. stored: the options' record, made where the models' paths are the user's own.
    """

    ledger: Ledger
    options: Options
    identity: str
    cache: Path | None = None
    stored: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "stored", self.stored or self.options.record(self.ledger.folder))

    def __call__(self, job: Job) -> Outcome:
        """Bring a photo's outputs up to date. Safe to repeat."""
        old = self._entry(job)
        digest = old.digest
        current = not job.inherits and self.is_current(old, job, self.ledger.folder.size)
        photo = None
        try:
            if not current or job.stamp != old.stamp:
                content, digest = fetch(job, self.cache)
                photo = None if current and digest == old.digest else read_photo(content)
                copied = self._needs_copy(job, content)
                del content
        except Exception as error:
            return None if job.optional else self.fail(job, _reason(job, error))
        if photo is None:
            return self._finish(job, replace(old, stamp=job.stamp, options=self.options_for(old, job)), old.record)
        try:
            made = self._make(job, photo, digest, copied)
        except Exception as error:  # one photo, however odd, never ends the run
            return self.fail(job, _reason(job, error))
        try:
            return self._write(job, digest, *made)
        except OSError as error:
            if error.errno not in _BAD_NAME:
                raise
            return self.fail(job, f"cannot write {error.filename} for {job.photo}: {error.strerror}")

    def redo(self, job: Job, content: bytes | str, digest: str, seen: Segmentation | None = None) -> dict[str, Any]:
        """Write a photo's outputs again, as `fetch` gave it. A failure is raised, and not recorded.

        seen: a result of that photo by the same model.
        """
        made = self._make(job, seen or read_photo(content), digest, self._needs_copy(job, content))
        return self._write(job, digest, *made)

    def is_current(self, entry: Entry, job: Job, size: Sizes) -> bool:
        """Whether an entry has all that the options ask for, and its files are still there, retouched or not."""
        formats = self.options.formats
        if not entry.finished or entry.record["status"] == "failed" or entry.recipe != self._recipe(job):
            return False
        if not set(formats) <= set(entry.files) or set(formats) > set(entry.recorded):
            return False
        if "cutout" in formats and entry.look != fingerprint(self.options.look):
            return False
        # Once an edited file is removed, the result that it had displaced can have its name.
        names = [*(name for format in formats for name in entry.files[format]), *entry.edited]
        return all((now := size(name)) is not None and not is_cut_short(name, now) for name in names)

    def options_for(self, entry: Entry, job: Job) -> dict[str, Any]:
        """What an entry that is up to date stores of the options. Cut-outs from an earlier run keep their look."""
        earlier = "cutout" in entry.files and "cutout" not in self.options.formats
        look = (entry.options if earlier else self.stored).get("look")
        formats = [format for format in FORMATS if format in entry.files]
        return {**self.stored, "formats": formats, "expect": job.expect, "look": look} if look else {}

    def fail(self, job: Job, error: str) -> dict[str, Any]:
        """Record a failure. The photo's earlier outputs stay."""
        if job.fields:
            error = f"row {job.fields['row']} ({job.fields['id']}): {error}"
        return self._finish(job, self._entry(job), failure(job.photo, error))

    def _entry(self, job: Job) -> Entry:
        return self.ledger.entry(job.id) or Entry(job.id, job.key, job.origin, job.wanted, job.stem)

    def _recipe(self, job: Job) -> str:
        options = self.options
        separator = Template(options.name).separator
        items = (LISTING,) if options.listing else options.items
        return fingerprint(self.identity, items, options.merge, options.person, job.expect, job.stem, separator)

    def _needs_copy(self, job: Job, content: bytes | str) -> bool:
        """Whether coco.json cannot name the original: it came through a pipe, or loaders would see it turned."""
        if "coco" not in self.options.formats:
            return False
        from dresscut._image.orientation import is_turned

        return job.source == STDIN or (isinstance(content, str) and not os.path.isfile(content)) or is_turned(content)

    def _make(
        self, job: Job, photo: Photo | Segmentation, digest: str, copied: bool
    ) -> tuple[Sitting, dict[str, list[File]], Review, Decision]:
        """The last arguments of `_write`."""
        decisions, reference = Decisions(self.ledger.folder), self.ledger.folder.path_to(job.source)
        decision = decisions.get(job.id, digest)
        packed = decisions.packed(job.id, decision.pinned) if decision.pinned else None
        sitting = sit(photo, self.options, job.expect, job.stem, reference, packed, tidy=not decision.mended)
        sitting = replace(sitting, copied=copied, mended=decision.mended)
        hidden = {"review": review.thumbnail(sitting), "result": pack(sitting.result)}
        made = {"review": [File(private_name(job.id, kind), data, ()) for kind, data in hidden.items()]}
        for format in self.options.formats:
            made[format] = [] if decision.withholds([format]) else list(FORMATS[format].files(sitting))
            if part := FORMATS[format].part:
                made[format].append(File(private_name(job.id, format), json.dumps(part(sitting)).encode(), ()))
        return sitting, made, sitting.review(pictures="cutout" in self.options.formats), decision

    def _write(
        self, job: Job, digest: str, sitting: Sitting, made: dict[str, list[File]], verdict: Review, decision: Decision
    ) -> dict[str, Any]:
        ledger, old, recipe = self.ledger, self._entry(job), self._recipe(job)
        # Outputs in other formats still hold if nothing else has changed, nor had begun to.
        same = (old.digest, old.recipe) == (digest, recipe) and decision.has_masks(old)
        keep = [f for f, files in old.files.items() if same and f not in made and old.pending.keys().isdisjoint(files)]
        rewrite = Rewrite(ledger.folder, old, *ledger.entries(job.inherits), keep=keep)
        made = {format: [self._add(rewrite, format, file) for file in files] for format, files in made.items()}
        ledger.save(replace(old, wanted=job.wanted, stem=job.stem, pending=dict(rewrite.pending), finished=False))
        rewrite.carry_out()

        files = {**{format: {} for format in made}, **rewrite.result.files}
        new = replace(old, files=files, pending={}, edited=rewrite.result.edited, stamp=job.stamp, digest=digest)
        written = {f.name: f.data for format in self.options.formats for f in made[format]}
        ours = (name for name in written if name not in rewrite.kept and not name.startswith(f"{PARTS}/"))
        new.stamps = {name: old.stamps[name] for format in keep for name in old.files[format] if name in old.stamps}
        new.stamps |= {name: written_stamp(ledger.folder, name, written[name]) for name in ours}
        new.pinned, new.withheld = decision.pinned, [*(f for f in old.withheld if f in keep), *decision.withholds(made)]
        new.recipe, new.look = recipe, fingerprint(self.options.look) if "cutout" in made else old.look
        if "cutout" in keep and old.recorded and old.record.get("status") == "ok":  # its verdict stays with it
            verdict = Review(old.record.get("review", verdict.reasons), old.doubt)
        new.options, new.recorded, new.doubt = self.options_for(new, job), [*self.options.formats], verdict.doubt
        kept = {"kept": {name: rewrite.kept.get(name) for name in new.edited}} if new.edited else {}
        record = self._finish(job, new, {**_record(sitting, made), "review": verdict.reasons, **kept})
        for id in job.inherits:
            ledger.forget(id)
        return {**record, SPARED: [rewrite.kept, rewrite.moved]}

    def _add(self, rewrite: Rewrite, format: str, file: File) -> File:
        """The file under the name that it gets."""
        store = partial(write, self.ledger.folder, data=file.data)
        name = rewrite.add(format, portable_name(file.name), Content.of(file.data), store, file.fixed)
        return file._replace(name=name)

    def _finish(self, job: Job, entry: Entry, record: Mapping[str, Any]) -> dict[str, Any]:
        record = record_for(job, record)
        entry = replace(entry, origin=job.origin, wanted=job.wanted, stem=job.stem)
        self.ledger.save(replace(entry, record=record, finished=True, listed=True))
        return record


def record_for(job: Job, record: Mapping[str, Any]) -> dict[str, Any]:
    """A record with the path and the product that the job now gives its photo."""
    own = {key: value for key, value in record.items() if key not in ("photo", *PRODUCT_FIELDS)}
    return {"photo": job.photo, **own, **(job.fields or {})}


def _record(sitting: Sitting, made: dict[str, list[File]]) -> dict[str, Any]:
    """A garment's `file` is its cut-out, or else the first file that shows it."""
    formats = sorted(made.keys() & FORMATS.keys(), key=list(FORMATS).index)
    files = [file for format in formats for file in made[format] if not file.name.startswith(f"{PARTS}/")]
    shared = next((name for format in formats for name in FORMATS[format].shared), None)
    record, chosen = sitting.result.record(), sitting.garments
    garments = [
        {**fields, "file": next((f.name for f in files if f.garments is None or garment in f.garments), shared)}
        for garment, fields in zip(sitting.result.garments, record["garments"], strict=True)
        if garment in chosen
    ]
    status = "ok" if sitting.pieces else "nothing"
    return {**record, "status": status, "garments": garments, "files": [file.name for file in files]}


def _reason(job: Job, error: Exception) -> str:
    name = "standard input" if job.source == STDIN else job.photo
    if isinstance(error, UnreadablePhoto):
        return f"cannot read {name}: {error.reason}"
    if isinstance(error, DresscutError):
        return str(error) if name in str(error) else f"{name}: {error}"
    if isinstance(error, OSError):
        return f"cannot read {name}: {error.strerror or error}"
    return f"cannot cut {name}: {type(error).__name__}: {error}"
