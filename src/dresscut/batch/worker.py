"""Everything that happens to one photo, on whichever machine."""

import errno
import hashlib
import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from dresscut.batch import review
from dresscut.batch.ledger import Entry, Ledger, fingerprint, private_name
from dresscut.batch.naming import Template, folded
from dresscut.batch.options import EXPECTED, Options
from dresscut.batch.sources import STDIN, Job, failure
from dresscut.batch.storage import STATE, RemoteFolder, is_remote, write
from dresscut.errors import DresscutError
from dresscut.files import file_digest
from dresscut.formats.selection import merge, select
from dresscut.formats.writers import FORMATS, File, Sitting
from dresscut.photo import Photo, UnreadablePhoto, read_photo
from dresscut.products.download import download
from dresscut.products.images import is_url
from dresscut.segmenter import segment

Outcome = dict[str, Any] | None
"""A photo's line of results.jsonl, or None if it is passed over."""

_LARGEST_HASHED = 2**28  # bytes; a larger file is known by its stamp alone, so that refusing one stays quick
# These concern one name. Any other failure to write, such as a full disk, would meet every photo, and ends the run.
_BAD_NAME = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.EILSEQ, errno.EINVAL, errno.EACCES)


def sit(photo: Photo, options: Options, expect: str | None, stem: str, reference: str) -> Sitting:
    """Segment a photo and choose what the options ask for."""
    result = segment(photo, expect=expect, method=options.method, model=options.models)
    items = [expect or "garments" if item == EXPECTED else item for item in options.items]
    on_sale = [expect] if expect and EXPECTED in options.items and expect not in options.items else []
    pieces = select(result, items, options.person, largest_of=on_sale)
    if options.merge and pieces:
        pieces = [merge(pieces, items)]
    return Sitting(
        result,
        pieces,
        stem,
        Template(options.name).separator,
        reference,
        options.look,
        options.person,
        filtered=bool(items) or options.person is not None,
        paper_model=None if options.method == "network" else options.models,
    )


@dataclass(frozen=True)
class Worker:
    """Cuts photos into one folder. `identity` is the model's. Safe from threads, and can be sent to other machines."""

    ledger: Ledger
    options: Options
    identity: str
    cache: Path | None = None

    def __call__(self, job: Job) -> Outcome:
        """Bring a photo's outputs up to date. Safe to repeat."""
        old = self.ledger.entry(job.key) or Entry(job.key, job.origin, job.wanted, job.stem)
        digest = old.digest
        current = self.is_current(old, job, self.ledger.folder.size)
        photo = None
        try:
            if not current or job.stamp != old.stamp:
                content, digest = self._fetch(job)
                photo = None if current and digest == old.digest else read_photo(content)
                del content
        except Exception as error:
            return None if job.optional else self.fail(job, _reason(job, error), stale=digest != old.digest)
        if photo is None:
            return self._finish(job, old, old.record)
        try:
            sitting = sit(photo, self.options, job.expect, job.stem, self.ledger.folder.path_to(job.source))
            made = self._make(job, sitting)
        except Exception as error:  # one photo, however odd, never ends the run
            return self.fail(job, _reason(job, error), stale=digest != old.digest)
        try:
            return self._write(job, old, digest, sitting, made)
        except OSError as error:
            if error.errno not in _BAD_NAME:
                raise
            return self.fail(job, f"cannot write {error.filename} for {job.photo}: {error.strerror}")

    def is_current(self, entry: Entry, job: Job, size: Callable[[str], int | None]) -> bool:
        """Whether an entry has all that the options ask for, and its files are still there."""
        formats = self.options.formats
        if not entry.finished or entry.record["status"] == "failed" or entry.recipe != self._recipe(job):
            return False
        if not set(formats) <= set(entry.files) or (
            "cutout" in formats and entry.look != fingerprint(self.options.look)
        ):
            return False
        # A file that has been retouched counts as there. One that a power cut left empty does not.
        sizes = ((size(name), written) for format in formats for name, written in entry.files[format].items())
        return all(now is not None and (now > 0 or written == 0) for now, written in sizes)

    def fail(self, job: Job, error: str, stale: bool = False) -> dict[str, Any]:
        """Record a failure. Earlier outputs stay unless they are `stale`, made from what the file no longer holds."""
        entry = self.ledger.entry(job.key) or Entry(job.key, job.origin, job.wanted, job.stem)
        if stale:
            self.ledger.discard(entry.names())
            entry.files = {}
        if job.fields:
            error = f"row {job.fields['row']} ({job.fields['id']}): {error}"
        return self._finish(job, entry, failure(job.photo, error))

    def _recipe(self, job: Job) -> str:
        options = self.options
        separator = Template(options.name).separator
        return fingerprint(self.identity, options.items, options.merge, options.person, job.expect, job.stem, separator)

    def _fetch(self, job: Job) -> tuple[bytes | str, str]:
        """The photo's bytes or local path, and its digest."""
        data = job.data
        if is_url(job.source):
            data = download(job.source, self.cache).read_bytes()
        elif is_remote(job.source):
            folder, _, name = job.source.rpartition("/")
            if (data := RemoteFolder(folder).read(name)) is None:
                raise FileNotFoundError(errno.ENOENT, "there is no such file")
        if data is not None:
            return data, hashlib.sha256(data).hexdigest()
        if os.path.getsize(job.source) > _LARGEST_HASHED or not os.path.isfile(job.source):
            return job.source, job.stamp
        return job.source, file_digest(job.source)

    def _make(self, job: Job, sitting: Sitting) -> dict[str, list[File]]:
        made = {"review": [File(private_name(job.key, "review"), review.thumbnail(sitting), ())]}
        for format in self.options.formats:
            made[format] = list(FORMATS[format].files(sitting))
            if part := FORMATS[format].part:
                made[format].append(File(private_name(job.key, format), json.dumps(part(sitting)).encode(), ()))
        return made

    def _write(
        self, job: Job, old: Entry, digest: str, sitting: Sitting, made: dict[str, list[File]]
    ) -> dict[str, Any]:
        # Outputs in other formats still hold if nothing else has changed.
        same = (old.digest, old.recipe) == (digest, self._recipe(job))
        kept = {format: files for format, files in old.files.items() if same and format not in (*made, "pending")}
        used = {folded(name) for files in kept.values() for name in files}
        made = {format: [self._place(file, old.names(), used) for file in files] for format, files in made.items()}
        files = {**kept, **{format: {file.name: len(file.data) for file in made[format]} for format in made}}
        look = fingerprint(self.options.look) if "cutout" in made else old.look
        new = Entry(job.key, job.origin, job.wanted, job.stem, job.stamp, digest, self._recipe(job), look, files)
        new.doubt = review.doubt(sitting, job.expect)

        pending = dict.fromkeys(sorted(old.names() | new.names()), 0)
        self.ledger.save(replace(new, files={**kept, "pending": pending}))
        self.ledger.discard(old.names() - new.names())  # first, since a new name may be an old one in another case
        for file in (file for files in made.values() for file in files):
            write(self.ledger.folder, file.name, file.data)
        return self._finish(job, new, _record(sitting, made))

    def _place(self, file: File, own: set[str], used: set[str]) -> File:
        """The file under a name that is free or this photo's own. Anybody else's file is left alone."""
        folder, (base, suffix) = self.ledger.folder, os.path.splitext(file.name)
        for number in count(1):
            name = file.name if number == 1 else f"{base}-{number}{suffix}"
            if folded(name) not in used:
                size = None if name in own else folder.size(name)
                if size is None or (size == len(file.data) and folder.read(name) == file.data):
                    break
            if file.fixed:
                raise FileExistsError(errno.EEXIST, "a file that is not this photo's output is in the way", name)
        used.add(folded(name))
        return file._replace(name=name)

    def _finish(self, job: Job, entry: Entry, record: Mapping[str, Any]) -> dict[str, Any]:
        record = record_for(job, record)
        entry = replace(entry, origin=job.origin, wanted=job.wanted, stem=job.stem, stamp=job.stamp)
        self.ledger.save(replace(entry, record=record, finished=True, listed=True))
        return record


def record_for(job: Job, record: Mapping[str, Any]) -> dict[str, Any]:
    """A record with the path and the product that the job now gives its photo."""
    own = {key: value for key, value in record.items() if key not in ("photo", "id", "row", "ids", "expect")}
    return {"photo": job.photo, **own, **(job.fields or {})}


def _record(sitting: Sitting, made: dict[str, list[File]]) -> dict[str, Any]:
    """A garment's `file` is its cut-out, or else the first file that shows it."""
    formats = sorted(made.keys() & FORMATS.keys(), key=list(FORMATS).index)
    files = [file for format in formats for file in made[format] if not file.name.startswith(f"{STATE}/")]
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
