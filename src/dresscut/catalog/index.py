"""Exact nearest-neighbour search over a store's vectors, held in memory.

A scan is a dot product for each vector of a kind, at the speed of memory. That serves a million products without an
approximate index, which would have to be trained, stored and kept in step with the file.
"""

import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from dresscut.catalog import store
from dresscut.catalog.store import Product, Store
from dresscut.parallel import spread

Shelf = tuple[str, bool]
"""A kind, and whether its products are surely of that kind."""

STORED_TYPE = np.dtype("<f2")
_BLOCK_ROWS = 16384


class Hit(NamedTuple):
    """A product, with the squared distance to the nearest of its photos and that photo's thumbnail."""

    product: Product
    distance: float
    thumbnail: bytes


class _Block(NamedTuple):
    numbers: np.ndarray
    vectors: np.ndarray
    squares: np.ndarray  # each vector's squared length; infinite once the row is known to be gone


class Index:
    """Follows the file: new rows are read before each search, and rows that are gone are dropped when met."""

    def __init__(self, source: Store) -> None:
        self._store = source
        self._lock = threading.Lock()
        self._shelves: dict[Shelf, list[_Block]] = {}
        self._origin: tuple[int, int] | None = None
        self._last = self._reload_at = 0

    def search(self, descriptor: str, queries: Iterable[tuple[np.ndarray, Iterable[Shelf]]], k: int) -> list[list[Hit]]:
        """For each vector of this descriptor, the k nearest products on the given shelves, nearest first."""
        # The lock comes first, so that the file is never seen in an older state than the index has.
        with self._lock, self._store.transaction(descriptor) as db:
            self._catch_up(db)
            return [
                _nearest(db, [block for shelf in shelves for block in self._shelves.get(shelf, ())], vector, k)
                for vector, shelves in queries
            ]

    def _catch_up(self, db: sqlite3.Connection) -> None:
        epoch, last = store.position(db)
        origin = (epoch, self._store.path.stat().st_ino)
        # Reading everything again once the rows have doubled keeps replaced ones from piling up.
        afresh = origin != self._origin or not self._last <= last <= self._reload_at
        if afresh:
            self._shelves, self._last = {}, 0
        self._origin = None  # stays so if reading fails halfway
        waiting: dict[Shelf, dict[int, bytes]] = defaultdict(dict)
        for kind, sure, number, vector in store.vectors_after(db, self._last):
            rows = waiting[kind, sure]
            rows[number] = vector
            if len(rows) == _BLOCK_ROWS:
                _append(self._shelves.setdefault((kind, sure), []), waiting.pop((kind, sure)))
        for shelf, rows in waiting.items():
            _append(self._shelves.setdefault(shelf, []), rows)
        self._origin, self._last = origin, last
        if afresh:
            held = sum(len(block.numbers) for blocks in self._shelves.values() for block in blocks)
            self._reload_at = last + max(held, _BLOCK_ROWS)


def _append(blocks: list[_Block], rows: dict[int, bytes]) -> None:
    vectors = np.frombuffer(b"".join(rows.values()), STORED_TYPE).reshape(len(rows), -1).astype(np.float32)
    block = _Block(np.fromiter(rows, np.int64), vectors, np.einsum("ij,ij->i", vectors, vectors))
    if blocks and len(blocks[-1].numbers) + len(rows) <= _BLOCK_ROWS:
        block = _Block(*map(np.concatenate, zip(blocks.pop(), block, strict=True)))
    blocks.append(block)


def _nearest(db: sqlite3.Connection, blocks: list[_Block], query: np.ndarray, k: int) -> list[Hit]:
    if not blocks:
        return []
    doubled = 2 * query.astype(np.float32)
    # Not a matrix product: BLAS's threads go on spinning after one, and cost the next photo more than they save.
    distances = np.concatenate(spread(lambda block: block.squares - np.vecdot(block.vectors, doubled), blocks))
    starts = np.cumsum([0, *(len(block.numbers) for block in blocks)])
    hits: dict[str, Hit] = {}
    wanted, left = 4 * k, len(distances)  # a product may have several photos, and some rows may be gone
    while left > 0:
        rows = np.argpartition(distances, min(wanted, left) - 1)[: min(wanted, left)]
        for row in rows[np.lexsort((rows, distances[rows]))]:
            if len(hits) == k or np.isinf(distances[row]):
                return list(hits.values())
            which = int(np.searchsorted(starts, row, side="right")) - 1
            block, offset = blocks[which], row - starts[which]
            number = int(block.numbers[offset])
            if (product := store.owner(db, number)) is None:
                block.squares[offset] = np.inf
            elif product.id not in hits:
                distance = float(np.square(block.vectors[offset] - query).sum())
                hits[product.id] = Hit(product, distance, store.thumbnail(db, number))
        distances[rows] = np.inf
        left, wanted = left - len(rows), 4 * wanted
    return list(hits.values())
