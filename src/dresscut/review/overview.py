"""All of a folder's results in the order in which to look at them, with their counts."""

import threading
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from dresscut.batch.decisions import ACCEPTED, MENDED, REJECTED, Decisions
from dresscut.batch.ledger import Ledger
from dresscut.batch.roster import INDEX, Roster, Row, load_index
from dresscut.batch.shared_files import RESULTS
from dresscut.batch.storage import file_stamp
from dresscut.names import check_name

FLAGGED, UNFLAGGED = "flagged", "unflagged"
STATES = (FLAGGED, UNFLAGGED, MENDED, ACCEPTED, REJECTED)
"""In the order of the list."""

_REST = 5  # while a run changes the folder, its entries are read again only after so many times as long as that took


def state_of(row: Row) -> str:
    """One of STATES."""
    return row.verdict or (FLAGGED if row.reasons else UNFLAGGED)


@dataclass(frozen=True)
class Filter:
    """Which results to list. `product` is a part of a product's id or of a photo's path, in any letter case."""

    state: str = ""
    reason: str = ""
    label: str = ""
    product: str = ""

    def __post_init__(self) -> None:
        if self.state:
            check_name(self.state, STATES, "state")

    def admits(self, row: Row) -> bool:
        words = self.product.strip().casefold()
        return (
            self.state in ("", state_of(row))
            and self.reason in ("", *row.reasons)
            and self.label in ("", *row.labels)
            and (not words or any(words in text.casefold() for text in (row.photo, *row.products)))
        )


class Snapshot(NamedTuple):
    """`ranked` has each row after a text that sorts it. `waiting` are the ids whose files lag behind a decision."""

    ranked: list[tuple[str, Row]]
    states: dict[str, int]
    reasons: dict[str, int]
    labels: dict[str, int]
    waiting: set[str]

    def page(self, wanted: Filter, after: str, limit: int) -> tuple[list[Row], int, str | None]:
        """Some rows, the number of all that pass, and the next page's `after`.

        That is a rank and no offset, since each verdict moves a row to the end.
        """
        ranked = self.ranked if wanted == Filter() else [pair for pair in self.ranked if wanted.admits(pair[1])]
        start = bisect_right(ranked, after, key=lambda pair: pair[0])
        page = ranked[start : start + limit]
        return [row for _, row in page], len(ranked), page[-1][0] if page and start + limit < len(ranked) else None


class Overview:
    """Follows a folder while others write to it. `row` reads one result afresh. Safe from threads."""

    def __init__(self, ledger: Ledger, row: Callable[[str], Row | None]) -> None:
        self._ledger, self._row, self._lock = ledger, row, threading.Lock()
        self._rows: dict[str, Row] = {}
        self._stamp: tuple[str, str] | None = None
        self._markers: dict[str, str] = {}
        self._rested = 0.0
        self._snapshot = _snapshot([], set())

    def snapshot(self) -> Snapshot:
        """The folder as it is now."""
        folder = self._ledger.folder
        with self._lock:
            markers = Decisions(folder).markers()  # first, since they go only once the index has their decisions
            stamp = file_stamp(folder.locate(INDEX)), file_stamp(folder.locate(RESULTS))
            if reread := stamp != self._stamp and (bool(stamp[0]) or time.monotonic() >= self._rested):
                self._rows, self._stamp, self._markers = {row.id: row for row in self._read()}, stamp, {}
            if reread or markers != self._markers:
                for id in {id for name, id in markers.items() if name not in self._markers}:
                    if id in self._rows and (row := self._row(id)):
                        self._rows[id] = row
                self._markers = markers
                self._snapshot = _snapshot(list(self._rows.values()), self._rows.keys() & markers.values())
            return self._snapshot

    def _read(self) -> list[Row]:
        if (rows := load_index(self._ledger.folder)) is not None:
            return rows
        began = time.monotonic()
        if (roster := Roster.load(self._ledger.folder)) is None:
            listed = ((entry.key, entry.id) for entry in self._ledger.entries() if entry.listed)
            roster = Roster([id for _, id in sorted(listed)])
        rows = [Row.of(entry, decision) for entry, decision in roster.entries(self._ledger) if entry.record]
        self._rested = time.monotonic() + _REST * (time.monotonic() - began)
        return rows


def _snapshot(rows: list[Row], waiting: set[str]) -> Snapshot:
    states = [*map(state_of, rows)]
    ranks = (f"{STATES.index(states[n])}-{1 - row.doubt:.6f}-{n:09}" for n, row in enumerate(rows))
    return Snapshot(
        sorted(zip(ranks, rows, strict=True)),
        {state: states.count(state) for state in STATES},
        dict(Counter(chain.from_iterable(row.reasons for row in rows)).most_common()),
        dict(Counter(chain.from_iterable(row.labels for row in rows)).most_common()),
        waiting,
    )
