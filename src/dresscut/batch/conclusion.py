"""Writing results.jsonl, the formats' shared files, the lists and the sheet afresh from the ledger."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from dresscut.batch import review, write_back
from dresscut.batch.decisions import REJECTED
from dresscut.batch.ledger import Entry, Ledger
from dresscut.batch.parts import Part, parts_of, write_from_parts
from dresscut.batch.rework import Arrears
from dresscut.batch.roster import Roster, Row, save_index
from dresscut.batch.shared_files import RESULTS, SharedFiles
from dresscut.batch.write_back import ProductList
from dresscut.errors import DresscutError
from dresscut.formats.writers import FORMATS


def line(record: dict[str, Any]) -> bytes:
    """A record as results.jsonl has it."""
    return json.dumps(record).encode() + b"\n"


def _put(data: bytes, file: IO[bytes]) -> None:
    file.write(data)


@dataclass
class Conclusion:
    """Its maker holds the folder's lock, which `confirm` checks. `note` hears remarks, in which the folder is `out`."""

    ledger: Ledger
    shared: SharedFiles
    out: str
    note: Callable[[str], None]
    confirm: Callable[[], None] = lambda: None

    def write(
        self,
        roster: Roster,
        arrears: Arrears,
        formats: Iterable[str] = (),
        lists: Sequence[ProductList] = (),
        hear: Callable[[Entry, dict[str, Any]], None] = lambda entry, record: None,
    ) -> tuple[list[str], str | None]:
        """Returns the names that `lists` got, and the sheet's. `hear` is given each line of the results."""
        ledger, doubtful, rows = self.ledger, review.Doubtful(), []
        parts: dict[str, list[Part]] = {format: [] for format in (*formats, *sorted(arrears.formats))}
        groups: dict[str, dict[str, list[str]]] = {format: {} for format in parts if FORMATS[format].indexes}
        pictures: dict[str, str | None] = {}

        def results(file: IO[bytes]) -> None:
            for entry, decision in roster.entries(ledger):
                if entry.finished:
                    file.write(line(record := decision.record(entry)))
                    hear(entry, record)
                    if "verdict" not in record:
                        doubtful.consider(entry)
                    if decision.verdict == REJECTED:
                        pictures[entry.id] = None
                    elif (lists or arrears.markers) and (picture := write_back.main_picture(entry)):
                        pictures[entry.id] = picture
                if entry.finished or (entry.record and entry.id in arrears.problems):
                    rows.append(Row.of(entry, decision))
                for format, found in parts.items() if decision.verdict != REJECTED else ():
                    found += parts_of(entry, format)
                    if format in groups:
                        key = str(entry.record.get("id") or entry.digest)
                        groups[format].setdefault(key, []).extend(entry.files.get(format, ()))

        self._write(RESULTS, results)
        for format, found in parts.items():
            for name, finish in FORMATS[format].shared.items():
                self._write(name, partial(write_from_parts, ledger, finish, found, roster.classes))
            for name, index in FORMATS[format].indexes.items():
                self._write(name, partial(_put, index(groups[format]).encode()))
            for remark in FORMATS[format].remarks(part.source for part in found):
                self.note(remark)
        names = [*filter(None, (self._write_list(listed, pictures) for listed in lists))]
        for listed in ProductList.stored(ledger.folder) if arrears.markers else ():
            if listed.name not in {other.name for other in lists}:
                self._write_list(listed, pictures)
        if (sheet := doubtful.sheet(ledger)) is None:
            self.shared.remove(review.SHEET)
        sheet_name = None if sheet is None else self._write(review.SHEET, partial(_put, sheet))
        save_index(ledger.folder, rows)
        arrears.clear(ledger.folder)
        return names, sheet_name

    def _write_list(self, listed: ProductList, pictures: dict[str, str | None]) -> str | None:
        self.confirm()
        try:
            name, notes = listed.write(self.ledger.folder, self.shared, pictures)
        except DresscutError as error:  # the pictures are worth having without it
            self.note(f"{listed.path} was not written back: {error}")
            return None
        for note in notes:
            self.note(f"{self.out}/{name}: {note}")
        return name

    def _write(self, name: str, fill: Callable[[IO[bytes]], object]) -> str:
        self.confirm()
        return self.shared.write(name, fill)
