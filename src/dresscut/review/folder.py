"""One output folder under review: its records, and the decisions that a person makes on them."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from dresscut._util.owned import MANIFEST, kept_note
from dresscut.batch.conclusion import Conclusion
from dresscut.batch.decisions import ACCEPTED, MENDED, REJECTED, Decision, Decisions, own_result
from dresscut.batch.ledger import Entry, Ledger, fingerprint, private_name
from dresscut.batch.options import Options
from dresscut.batch.review import SHEET
from dresscut.batch.rework import Segmented, catch_up, options_of, source_photo
from dresscut.batch.roster import Roster, Row
from dresscut.batch.shared_files import RESULTS, SharedFiles
from dresscut.batch.storage import Content, LocalFolder, is_remote, spelled
from dresscut.correction.packing import pack, unpack_onto
from dresscut.correction.tidied import tidied
from dresscut.errors import DresscutError
from dresscut.names import check_name
from dresscut.photo import Photo, read_photo
from dresscut.result import Segmentation
from dresscut.review.overview import Filter, Overview, state_of
from dresscut.segmenter import segment


class Conflict(DresscutError):
    """The result that a person decided on is no longer the photo's."""


class NoSuchResult(DresscutError):
    """The folder has no result with that key."""


class Opened(NamedTuple):
    """A result to mend, the class that its photo was said to show, and the `version` that `mend` takes."""

    result: Segmentation
    expect: str | None
    version: str


class ReviewFolder:
    """A local folder that `cut` wrote. Safe from threads, and beside other processes that review or cut there.

    A result is named by its record's `key`. Each decision takes the `version` of the record that it was made on, and
    raises `Conflict` if that is no longer the latest. It is stored at once; `write` then brings the files into line.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if is_remote(place := spelled(path)):
            raise DresscutError(f"{place}: only a folder on this machine can be reviewed")
        self.folder = LocalFolder(place)
        if self.folder.size(MANIFEST) is None:
            raise DresscutError(f"{place} is not a folder that dresscut cut has written; name the one after its -o")
        self.ledger, self.decisions = Ledger(self.folder), Decisions(self.folder)
        self.ledger.manifest()  # refuses a later version
        self.overview = Overview(self.ledger, self._row)
        self._opened: WeakKeyDictionary[Photo, tuple[str, Options]] = WeakKeyDictionary()
        self._last_mend: Segmented | None = None  # until its files are written

    def listing(self, wanted: Filter | None = None, after: str = "", limit: int = 100) -> dict[str, Any]:
        """A page of records, those that need review first, and the counts of the whole folder."""
        snapshot = self.overview.snapshot()
        rows, total, following = snapshot.page(wanted or Filter(), after, limit)
        found = filter(None, (self._find(row.id) for row in rows))
        return {
            "records": [self._record(entry, decision, entry.id in snapshot.waiting) for entry, decision in found],
            "total": total,
            "next": following,
            "states": snapshot.states,
            "reasons": snapshot.reasons,
            "classes": snapshot.labels,
            "waiting": len(snapshot.waiting),
        }

    def record(self, key: str) -> dict[str, Any]:
        """A line of results.jsonl, with what docs/reviewing.md lists."""
        return self._record(*self.get(key), key in self.decisions.markers().values())

    def get(self, key: str) -> tuple[Entry, Decision]:
        """A result's entry, and the decision on it."""
        if (found := self._find(key)) is None:
            raise NoSuchResult("the folder has no such result; reload the list")
        return found

    def decide(self, key: str, verdict: str | None, version: str) -> None:
        """Accept or reject a result, or with None take its verdict back. A mend stays in each case."""
        if verdict is not None:
            check_name(verdict, [ACCEPTED, REJECTED], "verdict")

        def change(entry: Entry, old: Decision) -> Decision:
            if verdict != ACCEPTED:
                return replace(old, verdict=verdict or "", pinned=old.pinned if verdict or old.mended else "")
            if entry.record["status"] == "failed":
                raise DresscutError("this photo failed, so there is no result to accept")
            packed = self.packed(entry, old)
            pinned = self.decisions.pin(key, packed) if packed else ""
            return replace(old, verdict=MENDED if old.mended else ACCEPTED, pinned=pinned)

        self._change(key, version, change)

    def open(self, key: str) -> Opened:
        """A result as it is published. The network runs only for what clicks and attributes need."""
        entry, decision = self.get(key)
        content = source_photo(self.folder, entry)
        options, packed = options_of(self.folder, entry), self.packed(entry, decision)
        result = segment(read_photo(content), expect=options.expect, method=options.method, model=options.models)
        result = as_published(unpack_onto(packed, result) if packed else result, options, decision)
        self._opened[result.photo] = entry.digest, options
        return Opened(result, options.expect, _version(entry, decision))

    def mend(self, key: str, result: Segmentation, version: str) -> None:
        """Put a corrected result in the place of the one that `open` gave, and accept it."""
        packed = pack(result)

        def change(entry: Entry, old: Decision) -> Decision:
            options_of(self.folder, entry)
            if (entry.record.get("width"), entry.record.get("height")) != (result.width, result.height):
                raise DresscutError(f"that result is not of {entry.record['photo']}")
            return replace(old, verdict=MENDED, pinned=self.decisions.pin(key, packed), mended=True)

        self._change(key, version, change)
        if result.feature_maps and (origin := self._opened.get(result.photo)):
            self._last_mend = Segmented(result, *origin)

    def revert(self, key: str, version: str) -> None:
        """Go back from a mend to the network's result, without a verdict."""
        self._change(key, version, lambda entry, old: Decision(entry.digest))

    def write(self, shared: bool = True) -> list[str]:
        """Bring all files into line with the decisions, and return remarks for the user.

        shared: False leaves results.jsonl and the like, whose time grows with the folder, to a later call.
        Raises `Busy` while `cut` runs there, which does the same for all that was decided before it ends.
        """
        notes: list[str] = []

        def report(kept: dict[str, str | None], moved: dict[str, str]) -> None:
            notes.extend(kept_note(*names) for names in kept.items())

        if self.decisions.markers():
            with self.folder.claimed(briefly=True):
                if (roster := Roster.load(self.folder)) is None:
                    return ["verdicts are stored, and the files get them when dresscut cut runs there again"]
                known, self._last_mend = self._last_mend, None
                files = SharedFiles(self.ledger, [RESULTS, SHEET], report)
                arrears = catch_up(self.ledger, report, known)
                if shared:
                    conclusion = Conclusion(self.ledger, files, os.path.basename(self.folder.place), notes.append)
                    conclusion.write(roster, arrears)
                notes[:0] = arrears.problems.values()
        return notes

    def packed(self, entry: Entry, decision: Decision) -> bytes | None:
        """The result that a decision has pinned, or else the one of the entry's outputs. Version 1 stored none."""
        if decision.pinned:
            return self.decisions.packed(entry.id, decision.pinned)
        data = self.folder.read(private_name(entry.id, "result"))
        if not entry.finished:
            raise Conflict("this photo's files are being written; try again, or finish the run of dresscut cut")
        return data if data and Content.of(data).digest == own_result(entry) else None

    def _change(self, key: str, version: str, change: Callable[[Entry, Decision], Decision]) -> None:
        with self.decisions.turn():
            entry, old = self.get(key)
            if version != _version(entry, old):
                raise Conflict("this photo has changed meanwhile, in another tab or by a run of dresscut cut")
            self.decisions.put(key, replace(change(entry, old), revision=old.revision + 1), old)

    def _find(self, key: str) -> tuple[Entry, Decision] | None:
        if not re.fullmatch(r"[0-9a-f]{24}", key):
            return None
        if (entry := self.ledger.entry(key)) is None:
            rows = (Roster.load(self.folder) or Roster(())).failed_rows()
            entry = next((row for row in rows if row.id == key), None)
        return (entry, self.decisions.get(key, entry.digest)) if entry and entry.record and entry.listed else None

    def _row(self, key: str) -> Row | None:
        return Row.of(*found) if (found := self._find(key)) else None

    def _record(self, entry: Entry, decision: Decision, waiting: bool) -> dict[str, Any]:
        row = Row.of(entry, decision)
        return {
            "review": row.reasons,
            **decision.record(entry),
            "key": entry.id,
            "version": _version(entry, decision),
            "digest": entry.digest,
            "state": state_of(row),
            "reasons": row.reasons,
            "mended": decision.mended,
            "pictures": pictures_of(entry),
            "stamp": fingerprint(entry.files),
            "waiting": waiting and not decision.is_shown(entry),
            "options": {name: entry.options.get(name) for name in ("items", "expect", "look")}
            if entry.options
            else None,
        }


def pictures_of(entry: Entry) -> list[str]:
    """The names of an entry's cut-outs."""
    return [*entry.files.get("cutout", ())] if entry.record["status"] == "ok" else []


def as_published(result: Segmentation, options: Options, decision: Decision) -> Segmentation:
    """A result with the tidying that its cut-outs get."""
    if decision.mended:
        return result
    return tidied(result, options.pieces(result, options.expect, tidy=False), options.pieces(result, options.expect))


def _version(entry: Entry, decision: Decision) -> str:
    """Changes with the photo, its masks and its decision, but not when a decision reaches the files."""
    return fingerprint(entry.digest, decision.revision, decision.pinned or own_result(entry))
