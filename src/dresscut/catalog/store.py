"""The catalogue's SQLite file.

Every call opens its own connection and is one transaction, so a store can be shared by threads and processes, and
a kill leaves each product either stored or not. The write-ahead log lets readers work during a write.
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import quote

from dresscut.catalog import rows, schema
from dresscut.catalog.product import Description, Product, Shot
from dresscut.errors import DresscutError

_BUSY_SECONDS = 60


class Descriptor(NamedTuple):
    """What describes photos. Vectors may be compared only where `identity` is the same.

    shipped: it is the model that came with dresscut, so a later release's may take its place.
    """

    identity: str
    shipped: bool = False


class StoreError(DresscutError):
    """The file itself is at fault, so going on to the next product is of no use."""


class Outdated(StoreError):
    """An earlier release's model made the file, and the present one may rebuild it."""


class Store:
    """Reads and writes one catalogue file. One of an earlier format stays as it is until it is rebuilt."""

    def __init__(self, path: str | os.PathLike[str], create: bool = True) -> None:
        self.path = Path(path).absolute()
        if not self.path.exists():
            if not create:
                raise DresscutError(f"there is no catalogue at {path}; make one with: dresscut catalog add")
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch()
        if not self.path.is_file():
            raise DresscutError(f"{path} is not a file; name a catalogue, such as shop.db")
        with self._connect() as db:
            if schema.is_blank(db):
                if not create:
                    raise DresscutError(f"{path} is empty, and no catalogue; make one with: dresscut catalog add")
                if not is_on_share(self.path):  # the log needs memory that all users of the file have in common
                    db.execute("PRAGMA journal_mode = WAL")
                db.execute("BEGIN IMMEDIATE")
                schema.migrate(db)
                db.commit()
            if db.execute("PRAGMA application_id").fetchone()[0] != schema.APPLICATION_ID:
                raise DresscutError(f"{path} is another program's database, not a dresscut catalogue")
            if not 1 <= (version := schema.version(db)) <= schema.FORMAT_VERSION:
                raise DresscutError(
                    f"{path} has catalogue format {version}, and this dresscut reads 1 to {schema.FORMAT_VERSION}"
                )
            if not schema.has_tables(db):
                raise sqlite3.DatabaseError("it is damaged: a table is missing")

    @contextmanager
    def transaction(self, descriptor: Descriptor | None = None, write: bool = False) -> Iterator[sqlite3.Connection]:
        """One consistent view of the file. Given a descriptor, it refuses a file that was made with another."""
        if write and self._is_read_only():
            raise StoreError(f"cannot change the catalogue {self.path}: it is read-only")
        with self._connect() as db, db:
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            if descriptor is not None and (maker := Descriptor(*schema.maker(db))).identity != descriptor.identity:
                if db.execute("SELECT 1 FROM products").fetchone():
                    raise self._refusal(maker, descriptor)
                if write:
                    schema.migrate(db)
                    rows.make_live(db, *descriptor)
            yield db

    def check(self, descriptor: Descriptor) -> None:
        """Raise an error if the file was made with another descriptor."""
        with self.transaction(descriptor):
            pass

    def migrate(self) -> None:
        """Bring the file to the present format."""
        with self.transaction(write=True) as db:
            schema.migrate(db)

    def count(self) -> int:
        """The number of products that are not hidden."""
        with self.transaction() as db:
            return db.execute("SELECT count(*) FROM products WHERE NOT hidden").fetchone()[0]

    def kinds(self) -> list[str]:
        """The classes that products have."""
        with self.transaction() as db:
            return [str(kind) for (kind,) in db.execute("SELECT DISTINCT kind FROM products ORDER BY kind")]

    def products(self) -> Iterator[Product]:
        """All products in the order of their ids, hidden ones too."""
        with self.transaction() as db:
            yield from (product for _, product in rows.products(db, "ORDER BY id"))

    def find(self, id: str) -> tuple[Product | None, dict[str, bool]]:
        """A product if it is stored, and for each of its photos' digests, in order, whether it shows a garment."""
        with self.transaction() as db:
            for number, product in rows.products(db, "WHERE id = ?", id):
                query = "SELECT digest, picture IS NOT NULL FROM photos WHERE product = ? ORDER BY position, number"
                return product, dict(db.execute(query, (number,)))
            return None, {}

    def put(self, descriptor: Descriptor, entries: Iterable[tuple[Product, Sequence[Shot]]]) -> None:
        """Add or replace products, so that each has just the given photos, the main one first."""
        with self.transaction(descriptor, write=True) as db:
            for product, shots in entries:
                rows.put(db, descriptor.identity, product, shots)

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

    def lacking(self, descriptor: Descriptor, after: int = 0) -> list[int]:
        """The photos, numbered past `after`, that have a picture but no vector of this descriptor."""
        with self.transaction() as db:
            return rows.lacking(db, descriptor.identity, after)

    def picture(self, photo: int) -> tuple[Product, bytes] | None:
        """A photo's product and reduced copy, unless it has been removed."""
        with self.transaction() as db:
            query = "SELECT product, CAST(picture AS BLOB) FROM photos WHERE number = ?"
            for number, picture in db.execute(query, (photo,)):
                for _, product in rows.products(db, "WHERE number = ?", number):
                    return product, picture
            return None

    def put_description(self, photo: int, descriptor: Descriptor, description: Description) -> None:
        """Store a photo's description beside those of other descriptors."""
        with self.transaction(write=True) as db:
            rows.put_description(db, photo, descriptor.identity, description)

    def switch(self, descriptor: Descriptor, done_until: int) -> bool:
        """Make a descriptor the live one, unless photos numbered past `done_until` still lack its vector."""
        with self.transaction(write=True) as db:
            if rows.lacking(db, descriptor.identity, done_until):
                return False
            rows.make_live(db, *descriptor)
            return True

    def _refusal(self, maker: Descriptor, descriptor: Descriptor) -> StoreError:
        command = "dresscut catalog rebuild"
        if not (maker.shipped and descriptor.shipped):
            same_network = str(maker.identity).partition("/")[0] == descriptor.identity.partition("/")[0]
            cause = "another release;" if same_network else "another model; give the model that it was made with, or"
            model = "" if descriptor.shipped else " --model YOUR_NETWORK"
            return StoreError(f"{self.path} was described by {cause} run: {command} {self.path}{model}")
        cause = f"{self.path} was described by another release's model"
        if self._is_read_only():
            return StoreError(f"{cause} and is read-only; make a copy that can be written, and run: {command} COPY")
        return Outdated(f"{cause}, and its rebuild is not finished")

    def _is_read_only(self) -> bool:
        """The mode counts too, since the system would let root write."""
        places = filter(Path.exists, (self.path, self.path.parent))
        return not all(os.access(path, os.W_OK) and path.stat().st_mode & 0o222 for path in places)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        # SQLite reads a file in WAL mode from a read-only folder only if the log is there or it is told of no writer.
        frozen = not os.access(self.path.parent, os.W_OK) and not os.path.exists(f"{self.path}-wal")
        uri = f"{sqlite_uri(self.path)}?{'immutable=1' if frozen else 'mode=rw'}"
        try:
            with closing(sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)) as db:
                db.execute("PRAGMA foreign_keys = ON")
                yield db
        except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite's message may quote a damaged part of the file
            raise StoreError(f"cannot use the catalogue {self.path}: {' '.join(str(error).split())[:200]}") from error
        except UnicodeEncodeError as error:
            raise DresscutError(f"{error.object!r} is not valid Unicode text") from error


def sqlite_uri(path: PurePath) -> str:
    """The URI of an absolute path. SQLite refuses a host in it, so a UNC path's server stays a part of the path."""
    return f"file://{'' if path.as_posix().startswith('/') else '/'}{quote(os.fsencode(path.as_posix()), '/:')}"


def is_on_share(path: PurePath) -> bool:
    """Whether it is a UNC path to another machine."""
    return path.drive.startswith("\\\\") and not path.drive.endswith(":")
