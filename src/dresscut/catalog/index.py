"""Search over a store's rows, held in memory.

Filters and a rough ranking cost a table look-up for each row. Only the few thousand rows that then lead are scored in
full, so a search is exact in all but the largest catalogues. That serves a million products without an index that
would have to be trained, stored and kept in step with the file.
"""

import sqlite3
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Protocol

import numpy as np

from dresscut.attributes.values import likeliest
from dresscut.catalog import rows, schema
from dresscut.catalog.block import Block, Shelf
from dresscut.catalog.filters import Filters
from dresscut.catalog.matches import Match
from dresscut.catalog.store import Descriptor, Store
from dresscut.parallel import spread

_BLOCK_ROWS = 65536
_MERGED_SHARE = 8  # new rows join the last block only while that is quick to copy
_SHORTLIST = 8192
_SAMPLE_STEP = 61  # the shortlist's threshold is read from every so many rows
_ROWS_FOR_THREADS = 100_000
_KEPT_PHRASES = 32


class Ranking(Protocol):
    """An order of products. Higher is better."""

    def rough(self, shelf: Shelf, block: Block) -> np.ndarray:
        """A number for each row, which is quick to get and high for every row that can have a high key."""

    def keys(self, shelf: Shelf, block: Block, chosen: np.ndarray) -> np.ndarray:
        """What decides the order, for some rows."""

    def score(self, key: float) -> float:
        """A key as a number from 0 to 1."""


class Index:
    """Follows the file: new rows are read before each search, and rows that are gone are dropped when met."""

    def __init__(self, source: Store) -> None:
        self._store = source
        self._lock = threading.Lock()
        self._shelves: dict[Shelf, list[Block]] = {}
        self._titled: dict[str, np.ndarray] = {}
        self._origin: tuple[int, int] | None = None
        self._last = self._reload_at = 0

    @contextmanager
    def view(self, descriptor: Descriptor, width: int) -> Iterator["View"]:
        """The file as it is now, for searches among vectors of this descriptor, which have `width` values."""
        # The lock comes first, so that the file is never seen in an older state than the index has.
        with self._lock, self._store.transaction(descriptor) as db:
            if schema.version(db) == schema.FORMAT_VERSION:  # any other file that gets here has no products
                self._catch_up(db, width)
            else:
                self._shelves, self._origin = {}, None
            yield View(db, self._shelves, self._titled)

    def _catch_up(self, db: sqlite3.Connection, width: int) -> None:
        epoch, last = rows.position(db)
        origin = (epoch, self._store.path.stat().st_ino)
        # Reading everything again once the rows have doubled keeps replaced ones from piling up.
        afresh = origin != self._origin or not self._last <= last <= self._reload_at
        if afresh or last != self._last:
            self._titled.clear()
        if afresh:
            self._shelves, self._last = {}, 0
        self._origin = None  # stays so if reading fails halfway
        waiting: dict[Shelf, list[tuple]] = defaultdict(list)
        for row in rows.vectors_after(db, self._last):
            (pile := waiting[row[:2]]).append(row[2:])
            if len(pile) == _BLOCK_ROWS:
                self._append(row[:2], Block.of(waiting.pop(row[:2]), width))
        for shelf, pile in waiting.items():
            self._append(shelf, Block.of(pile, width))
        self._origin, self._last = origin, last
        if afresh:
            held = sum(len(block.numbers) for blocks in self._shelves.values() for block in blocks)
            self._reload_at = last + max(held, _BLOCK_ROWS)

    def _append(self, shelf: Shelf, block: Block) -> None:
        blocks = self._shelves.setdefault(shelf, [])
        if blocks and len(blocks[-1].numbers) + len(block.numbers) <= _BLOCK_ROWS / _MERGED_SHARE:
            block = Block(*map(np.concatenate, zip(blocks.pop(), block, strict=True)))
        blocks.append(block)


class View:
    """One state of a file. `shelves` has its rows."""

    def __init__(self, db: sqlite3.Connection, shelves: Mapping[Shelf, list[Block]], titled: dict) -> None:
        self._db, self.shelves, self._titled = db, shelves, titled

    def titled(self, phrase: str) -> np.ndarray:
        """The sorted numbers of the products whose title, stated colour or stated pattern has a phrase."""
        if phrase not in self._titled:
            if len(self._titled) == _KEPT_PHRASES:
                self._titled.clear()
            self._titled[phrase] = np.sort(np.fromstring(rows.titled(self._db, phrase), np.int64, sep=" "))
        return self._titled[phrase]

    def is_for_children(self) -> bool:
        """Whether every product is a child's."""
        return not self.shelves or rows.is_for_children(self._db)

    def best(
        self, ranking: Ranking, shelves: Iterable[Shelf], k: int, min_score: float, filters: Filters, adults_only: bool
    ) -> list[Match]:
        """Up to k products of the given shelves that pass the filters, best first."""
        if not (parts := [(shelf, block) for shelf in shelves for block in self.shelves.get(shelf, ())]):
            return []
        passing = filters.test(adults_only)
        passed, rough = [passing(block) for _, block in parts], [ranking.rough(*part) for part in parts]
        sample = np.concatenate([r[::_SAMPLE_STEP][p[::_SAMPLE_STEP]] for r, p in zip(rough, passed, strict=True)])
        thresholds = [-np.inf]
        if len(sample) > (count := _SHORTLIST // _SAMPLE_STEP + k):
            thresholds.insert(0, np.partition(sample, -count)[-count])
        for threshold in thresholds:  # the second serves if the shortlist runs out
            chosen = [np.flatnonzero(p & (r >= threshold)) for r, p in zip(rough, passed, strict=True)]
            hits: dict[str, Match] = {}
            for block, row, key in _in_order(ranking, parts, chosen, 4 * k):
                if (score := ranking.score(key)) < min_score:
                    return list(hits.values())
                if (found := rows.product_of(self._db, int(block.numbers[row]))) is None:
                    block.present[row] = False
                    continue
                number, product = found
                if (id := product.id) not in hits and id not in filters.exclude:
                    thumbnail, attributes = rows.main_thumbnail(self._db, number), likeliest(block.attributes[row])
                    hits[id] = Match(id, score, None, product.title, product.link, product.price, thumbnail, attributes)
                    if len(hits) == k:
                        return list(hits.values())
        return list(hits.values())


def _in_order(
    ranking: Ranking, parts: Sequence[tuple[Shelf, Block]], chosen: Sequence[np.ndarray], wanted: int
) -> Iterator[tuple[Block, int, float]]:
    """Each chosen row with its key, highest first. Only `wanted` of them are sorted at first."""
    starts = np.cumsum([0, *map(len, chosen)])
    run: Callable = spread if starts[-1] > _ROWS_FOR_THREADS else map
    keys = np.concatenate([*run(lambda n: ranking.keys(*parts[n], chosen[n]), range(len(parts)))])
    left = len(keys)
    while left > 0:
        count = min(wanted, left)
        best = np.flatnonzero(keys >= np.partition(keys, -count)[-count])  # all of a tie, so k cannot change the order
        for place in best[np.argsort(-keys[best], kind="stable")]:
            part = int(np.searchsorted(starts, place, side="right")) - 1
            yield parts[part][1], chosen[part][place - starts[part]], float(keys[place])
        keys[best] = -np.inf
        left, wanted = left - len(best), 4 * wanted
