"""The catalogue's SQLite file.

Every call opens its own connection and is one transaction, so a store can be shared by threads and processes, and
a kill leaves each product either stored or not. The write-ahead log lets readers work during a write.
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from dresscut.errors import DresscutError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"DrCt")
_BUSY_SECONDS = 60

# A row of `vectors` never changes and its number is never used again, so an index catches up by reading the rows
# past the last one that it has seen. During a rebuild the table holds two descriptors' rows; `meta` names the live one.
_SCHEMA = (
    "CREATE TABLE meta (descriptor TEXT NOT NULL, epoch INTEGER NOT NULL)",
    "INSERT INTO meta VALUES ('', random())",
    """CREATE TABLE products (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, title TEXT, link TEXT, price, expect TEXT,
        kind TEXT NOT NULL, sure INTEGER NOT NULL, hidden INTEGER NOT NULL)""",
    """CREATE TABLE photos (
        number INTEGER PRIMARY KEY AUTOINCREMENT, product INTEGER NOT NULL REFERENCES products ON DELETE CASCADE,
        digest TEXT NOT NULL, thumbnail BLOB, picture BLOB, UNIQUE (product, digest))""",
    """CREATE TABLE vectors (
        number INTEGER PRIMARY KEY AUTOINCREMENT, photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
        product INTEGER NOT NULL, descriptor TEXT NOT NULL, vector BLOB NOT NULL, UNIQUE (photo, descriptor))""",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_COLUMNS = "id, title, link, price, expect, kind, sure, hidden"
_VISIBLE = "FROM vectors CROSS JOIN products ON products.number = vectors.product WHERE NOT hidden"

Price = str | int | float | None


class Product(NamedTuple):
    """A stored product. `expect` is the class that the shop gave, if any, and `kind` the one it is searched under.

    `sure` is false where the kind is the network's doubtful guess. A hidden product is kept but never suggested.
    """

    id: str
    title: str | None = None
    link: str | None = None
    price: Price = None
    expect: str | None = None
    kind: str = ""
    sure: bool = True
    hidden: bool = False


class Shot(NamedTuple):
    """One photo of a product. `picture` is the reduced copy from which `vector` can be made again.

    With only a digest, it stands for a photo that is stored already or that shows no garment.
    """

    digest: str
    thumbnail: bytes | None = None
    picture: bytes | None = None
    vector: bytes | None = None


class Store:
    """Reads and writes one catalogue file."""

    def __init__(self, path: str | os.PathLike[str], create: bool = True) -> None:
        self.path = Path(path).absolute()
        if not self.path.exists():
            if not create:
                raise DresscutError(f"there is no catalogue at {path}; make one with: dresscut catalog add")
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch()
        with self._connect() as db:
            if _is_blank(db):
                db.execute("PRAGMA journal_mode = WAL")
                db.execute("BEGIN IMMEDIATE")
                for statement in _SCHEMA if _is_blank(db) else ():
                    db.execute(statement)
                db.commit()
            if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise DresscutError(f"{path} is another program's database, not a dresscut catalogue")
            if (version := db.execute("PRAGMA user_version").fetchone()[0]) != FORMAT_VERSION:
                raise DresscutError(f"{path} has catalogue format {version}, and this dresscut reads {FORMAT_VERSION}")

    @contextmanager
    def transaction(self, descriptor: str | None = None, write: bool = False) -> Iterator[sqlite3.Connection]:
        """One consistent view of the file. Given a descriptor's identity, it refuses a file made with another."""
        with self._connect() as db, db:
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            if descriptor is not None and db.execute("SELECT descriptor FROM meta").fetchone()[0] != descriptor:
                if db.execute("SELECT 1 FROM products").fetchone():
                    raise StoreError(
                        f"{self.path} was described by another model or version; give the model it was made with, "
                        f"or run: dresscut catalog rebuild {self.path}"
                    )
                if write:
                    _make_live(db, descriptor)
            yield db

    def check(self, descriptor: str) -> None:
        """Raise an error if the file was made with another descriptor."""
        with self.transaction(descriptor):
            pass

    def count(self) -> int:
        """The number of products that are not hidden."""
        with self.transaction() as db:
            return db.execute("SELECT count(*) FROM products WHERE NOT hidden").fetchone()[0]

    def products(self) -> Iterator[Product]:
        """All products in the order of their ids, hidden ones too."""
        with self.transaction() as db:
            yield from map(_product, db.execute(f"SELECT {_COLUMNS} FROM products ORDER BY id"))

    def find(self, id: str) -> tuple[Product | None, dict[str, bool]]:
        """A product if it is stored, and for each of its photos' digests whether a garment was found there."""
        with self.transaction() as db:
            row = db.execute(f"SELECT number, {_COLUMNS} FROM products WHERE id = ?", (id,)).fetchone()
            if row is None:
                return None, {}
            shots = db.execute("SELECT digest, picture IS NOT NULL FROM photos WHERE product = ?", row[:1])
            return _product(row[1:]), dict(shots)

    def put(self, descriptor: str, entries: Iterable[tuple[Product, Sequence[Shot]]]) -> None:
        """Add or replace products, so that each has just the given photos."""
        with self.transaction(descriptor, write=True) as db:
            for product, shots in entries:
                _put(db, descriptor, product, shots)

    def hide(self, ids: Iterable[str]) -> None:
        """Keep products out of suggestions until they are put again."""
        with self.transaction(write=True) as db:
            db.executemany("UPDATE products SET hidden = 1 WHERE id = ?", [(id,) for id in ids])

    def remove(self, ids: Iterable[str]) -> None:
        """Delete products: all of them, or none if one is unknown."""
        with self.transaction(write=True) as db:
            for id in dict.fromkeys(ids):
                if not db.execute("DELETE FROM products WHERE id = ?", (id,)).rowcount:
                    raise DresscutError(f"{self.path} has no product {id!r}; nothing was removed")

    def lacking(self, descriptor: str, after: int = 0) -> list[int]:
        """The photos, numbered past `after`, that have a picture but no vector of this descriptor."""
        with self.transaction() as db:
            return _lacking(db, descriptor, after)

    def picture(self, photo: int) -> tuple[Product, bytes] | None:
        """A photo's product and reduced copy, unless it has been removed."""
        with self.transaction() as db:
            query = f"SELECT picture, {_COLUMNS} FROM photos JOIN products ON products.number = product"
            row = db.execute(f"{query} WHERE photos.number = ?", (photo,)).fetchone()
            return row and (_product(row[1:]), row[0])

    def put_vector(self, photo: int, descriptor: str, vector: bytes) -> None:
        """Store a photo's vector beside those of other descriptors."""
        with self.transaction(write=True) as db:
            db.execute(
                "INSERT OR IGNORE INTO vectors (photo, product, descriptor, vector) "
                "SELECT number, product, ?, ? FROM photos WHERE number = ?",
                (descriptor, vector, photo),
            )

    def switch(self, descriptor: str, done_until: int) -> bool:
        """Make a descriptor the live one, unless photos numbered past `done_until` still lack its vector."""
        with self.transaction(write=True) as db:
            if _lacking(db, descriptor, done_until):
                return False
            _make_live(db, descriptor)
            return True

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        # SQLite reads a file in WAL mode from a read-only folder only if the log is there or it is told of no writer.
        frozen = not os.access(self.path.parent, os.W_OK) and not os.path.exists(f"{self.path}-wal")
        uri = f"{self.path.as_uri()}?{'immutable=1' if frozen else 'mode=rw'}"
        try:
            with closing(sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)) as db:
                db.execute("PRAGMA foreign_keys = ON")
                yield db
        except sqlite3.Error as error:
            raise StoreError(f"cannot use the catalogue {self.path}: {error}") from error
        except UnicodeEncodeError as error:
            raise DresscutError(f"{error.object!r} is not valid Unicode text") from error


class StoreError(DresscutError):
    """The file itself is at fault, so going on to the next product is of no use."""


def position(db: sqlite3.Connection) -> tuple[int, int]:
    """The file's epoch, which changes when all vectors do, and the last vector number given out."""
    last = db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'vectors'").fetchone()
    return db.execute("SELECT epoch FROM meta").fetchone()[0], last[0] if last else 0


def vectors_after(db: sqlite3.Connection, number: int) -> sqlite3.Cursor:
    """Kind, sureness, number and bytes of the live, visible vectors past a number."""
    live = "descriptor = (SELECT descriptor FROM meta)"
    return db.execute(
        f"SELECT kind, sure, vectors.number, vector {_VISIBLE} AND vectors.number > ? AND {live}", (number,)
    )


def owner(db: sqlite3.Connection, number: int) -> Product | None:
    """The product of a vector, or None if it has since been replaced, removed or hidden."""
    row = db.execute(f"SELECT {_COLUMNS} {_VISIBLE} AND vectors.number = ?", (number,)).fetchone()
    return row and _product(row)


def thumbnail(db: sqlite3.Connection, number: int) -> bytes:
    """The JPEG thumbnail of a vector's photo."""
    query = "SELECT thumbnail FROM vectors JOIN photos ON photos.number = photo WHERE vectors.number = ?"
    return db.execute(query, (number,)).fetchone()[0]


def _is_blank(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master").fetchone() is None


def _product(row: tuple) -> Product:
    return Product._make((*row[:-2], bool(row[-2]), bool(row[-1])))


def _make_live(db: sqlite3.Connection, descriptor: str) -> None:
    db.execute("DELETE FROM vectors WHERE descriptor != ?", (descriptor,))
    db.execute("UPDATE meta SET descriptor = ?, epoch = random()", (descriptor,))


def _lacking(db: sqlite3.Connection, descriptor: str, after: int) -> list[int]:
    query = """SELECT number FROM photos WHERE number > ? AND picture IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM vectors WHERE photo = photos.number AND descriptor = ?) ORDER BY number"""
    return [number for (number,) in db.execute(query, (after, descriptor))]


def _put(db: sqlite3.Connection, descriptor: str, product: Product, shots: Sequence[Shot]) -> None:
    old = db.execute("SELECT number, kind, sure, hidden FROM products WHERE id = ?", (product.id,)).fetchone()
    if old is None:
        number = db.execute(f"INSERT INTO products ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", product).lastrowid
    else:
        number = old[0]
        db.execute(f"UPDATE products SET ({_COLUMNS}) = (?, ?, ?, ?, ?, ?, ?, ?) WHERE number = ?", (*product, number))

    kept = {shot.digest for shot in shots if shot.picture is None}
    for photo, digest in db.execute("SELECT number, digest FROM photos WHERE product = ?", (number,)).fetchall():
        if digest not in kept:
            db.execute("DELETE FROM photos WHERE number = ?", (photo,))
        elif old[1:] != (product.kind, product.sure, product.hidden):  # new numbers, so that indexes file them anew
            db.execute(
                "REPLACE INTO vectors (photo, product, descriptor, vector) "
                "SELECT photo, product, descriptor, vector FROM vectors WHERE photo = ?",
                (photo,),
            )
    for shot in shots:
        photo = db.execute(
            "INSERT OR IGNORE INTO photos (product, digest, thumbnail, picture) VALUES (?, ?, ?, ?)",
            (number, shot.digest, shot.thumbnail, shot.picture),
        ).lastrowid
        if shot.vector is not None:
            db.execute(
                "INSERT INTO vectors (photo, product, descriptor, vector) VALUES (?, ?, ?, ?)",
                (photo, number, descriptor, shot.vector),
            )
