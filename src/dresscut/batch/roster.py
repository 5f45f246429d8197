"""Which photos make up a folder's results, and an index that lists them without reading each one's entry."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from dresscut._util.owned import STATE
from dresscut.batch.decisions import Decision, Decisions
from dresscut.batch.ledger import Entry, Ledger, check_record, fingerprint
from dresscut.batch.storage import Folder, write
from dresscut.errors import DresscutError
from dresscut.formats.review import FAILED, NOTHING

INDEX = f"{STATE}/index.json"
"""Absent while a run is under way, and after one that was killed."""

_ROSTER = f"{STATE}/roster.json"
_T = TypeVar("_T")


@dataclass
class Roster:
    """The ids of the entries in results.jsonl, the records of the rows that gave none, and the last run's classes."""

    ids: Sequence[str]
    failures: Sequence[dict[str, Any]] = ()
    classes: Sequence[str] = ()

    @classmethod
    def load(cls, folder: Folder) -> "Roster | None":
        """None for a folder of version 1."""
        return read_stored(folder, _ROSTER, cls)

    def __post_init__(self) -> None:
        for record in self.failures:
            check_record(record)

    def save(self, folder: Folder) -> None:
        write(folder, _ROSTER, json.dumps(vars(self)).encode())

    def failed_rows(self) -> list[Entry]:
        """The failures as entries without a key, so that they can be listed and rejected like photos."""
        return [Entry(fingerprint(row), "", "", "", "", record=row, finished=True) for row in self.failures]

    def entries(self, ledger: Ledger) -> Iterator[tuple[Entry, Decision]]:
        """Each with its decision, in the order of results.jsonl."""
        decisions = Decisions(ledger.folder)
        decided = decisions.ids()
        for entries in (ledger.entries(self.ids), self.failed_rows()):
            for entry in entries:
                yield entry, decisions.get(entry.id, entry.digest) if entry.id in decided else Decision(entry.digest)


class Row(NamedTuple):
    """What results are ordered, counted and filtered by. `reasons` are those from before any verdict."""

    id: str
    photo: str
    doubt: float
    reasons: list[str]
    labels: list[str]
    products: list[str]
    verdict: str

    @classmethod
    def of(cls, entry: Entry, decision: Decision) -> "Row":
        record = entry.record
        certain = {"failed": [FAILED], "nothing": [NOTHING]}.get(record["status"], [])  # all that version 1 tells
        return cls(
            entry.id,
            record["photo"],
            1.0 if certain else round(entry.doubt, 6),
            record.get("review", certain),
            sorted({garment["label"] for garment in record["garments"]}),
            [str(id) for id in record.get("ids") or [record.get("id")] if id],
            decision.verdict_on(entry),
        )


def save_index(folder: Folder, rows: Sequence[Row]) -> None:
    """Store the rows of all results."""
    write(folder, INDEX, json.dumps(rows).encode())


def load_index(folder: Folder) -> list[Row] | None:
    """What `save_index` was given, unless the index is absent."""
    return read_stored(folder, INDEX, list[Row])


def read_stored(folder: Folder, name: str, kind: type[_T]) -> _T | None:
    """A hidden JSON file that every run writes afresh, or None if it is absent or a power cut has emptied it."""
    from pydantic import TypeAdapter  # slow to load, and a plain run reads none of these

    try:
        return TypeAdapter(kind).validate_python(json.loads(data)) if (data := folder.read(name)) else None
    except (LookupError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise DresscutError(f"{folder.place}/{name} is damaged; delete it, and run dresscut cut there again") from error
