"""Reading and writing a catalogue's rows, inside a transaction of its `Store`."""

import math
import sqlite3
from collections.abc import Iterator, Sequence
from typing import get_type_hints

from dresscut.attributes.values import WIDTH
from dresscut.catalog import schema
from dresscut.catalog.product import Description, Product, Shot, product_attributes
from dresscut.catalog.vocabulary import CHILDREN

_COLUMNS = ", ".join(Product._fields)
_FORMAT_1_COLUMNS = ", ".join(Product._fields[: Product._fields.index("colour")])
_TYPES = tuple(get_type_hints(Product).values())
_VALUES = f"({', '.join('?' * len(Product._fields))})"
_LIVE = "descriptor = (SELECT descriptor FROM meta)"


def damaged(what: str) -> sqlite3.DatabaseError:
    """The error for a value that dresscut would not have stored."""
    return sqlite3.DatabaseError(f"it is damaged: {what} cannot be read")


def products(db: sqlite3.Connection, clause: str, *values: object) -> Iterator[tuple[int, Product]]:
    """The products that a clause selects, with their numbers."""
    columns = _COLUMNS if schema.version(db) > 1 else _FORMAT_1_COLUMNS
    for number, *row in db.execute(f"SELECT number, {columns} FROM products {clause}", values):
        product = Product(*row)
        product = product._replace(sure=bool(product.sure), hidden=bool(product.hidden))
        if not all(map(isinstance, product, _TYPES)) or product.price in (math.inf, -math.inf):
            raise damaged(f"the product {product.id!r}")
        yield number, product._replace(amount=product.counted_amount())


def position(db: sqlite3.Connection) -> tuple[int, int]:
    """The file's epoch, which changes when all vectors do, and the last vector number given out."""
    last = db.execute("SELECT CAST(seq AS INTEGER) FROM sqlite_sequence WHERE name = 'vectors'").fetchone()
    return db.execute("SELECT epoch FROM meta").fetchone()[0], (last and last[0]) or 0


def vectors_after(db: sqlite3.Connection, number: int) -> sqlite3.Cursor:
    """The live, visible vectors past a number: kind, sureness, and what `Block.of` takes."""
    return db.execute(
        f"""SELECT CAST(kind AS TEXT), sure != 0, vectors.number, product, vector, attributes, amount, price, age_group
        FROM vectors CROSS JOIN products ON products.number = product
        WHERE NOT hidden AND vectors.number > ? AND {_LIVE}""",
        (number,),
    )


def product_of(db: sqlite3.Connection, vector: int) -> tuple[int, Product] | None:
    """The product of a vector, or None if it has since been replaced, removed or hidden."""
    return next(
        products(db, "WHERE NOT hidden AND number = (SELECT product FROM vectors WHERE number = ?)", vector), None
    )


def main_thumbnail(db: sqlite3.Connection, product: int) -> bytes:
    """The JPEG of the first of a product's photos that shows a garment."""
    query = "SELECT thumbnail FROM photos WHERE product = ? AND thumbnail IS NOT NULL ORDER BY position, number"
    if not isinstance(thumbnail := (db.execute(query, (product,)).fetchone() or [None])[0], bytes):
        raise damaged("a thumbnail")
    return thumbnail


def titled(db: sqlite3.Connection, phrase: str) -> str:
    """The numbers, with spaces between them, of the products whose title, stated colour or pattern has a phrase."""
    quoted = '"' + schema.spaced(phrase).replace('"', '""') + '"'
    return db.execute("SELECT group_concat(rowid, ' ') FROM titles WHERE titles MATCH ?", (quoted,)).fetchone()[0] or ""


def is_for_children(db: sqlite3.Connection) -> bool:
    """Whether every visible product is a child's."""
    query = f"SELECT 1 FROM products WHERE NOT hidden AND coalesce(age_group, '') NOT IN {CHILDREN}"
    return db.execute(query).fetchone() is None


def make_live(db: sqlite3.Connection, descriptor: str, shipped: bool) -> None:
    """Search with this descriptor's vectors from now on, and drop all others."""
    db.execute("DELETE FROM vectors WHERE descriptor != ?", (descriptor,))
    db.execute("UPDATE meta SET descriptor = ?, shipped = ?, epoch = random()", (descriptor, shipped))


def lacking(db: sqlite3.Connection, descriptor: str, after: int) -> list[int]:
    """See `Store.lacking`."""
    query = """SELECT number FROM photos WHERE number > ? AND picture IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM vectors WHERE photo = photos.number AND descriptor = ?) ORDER BY number"""
    return [number for (number,) in db.execute(query, (after, descriptor))]


def put(db: sqlite3.Connection, descriptor: str, product: Product, shots: Sequence[Shot]) -> None:
    """Add or replace a product."""
    values = product._replace(amount=product.counted_amount())
    if old := db.execute("SELECT number FROM products WHERE id = ?", (product.id,)).fetchone():
        number = old[0]
        db.execute(f"UPDATE products SET ({_COLUMNS}) = {_VALUES} WHERE number = ?", (*values, number))
    else:
        number = db.execute(f"INSERT INTO products ({_COLUMNS}) VALUES {_VALUES}", values).lastrowid
    words = " ".join(filter(None, (product.title, product.colour, product.pattern)))
    db.execute("REPLACE INTO titles (rowid, words) VALUES (?, ?)", (number, schema.spaced(words)))

    kept = {shot.digest for shot in shots if shot.picture is None}
    for photo, digest in db.execute("SELECT number, digest FROM photos WHERE product = ?", (number,)).fetchall():
        if digest not in kept:
            db.execute("DELETE FROM photos WHERE number = ?", (photo,))
    fresh = {}
    for place, shot in enumerate(shots):
        photo = db.execute(
            """INSERT INTO photos (product, digest, thumbnail, picture, position) VALUES (?, ?, ?, ?, ?) ON CONFLICT
            (product, digest) DO UPDATE SET position = excluded.position WHERE position != excluded.position""",
            (number, shot.digest, shot.thumbnail, shot.picture, place),
        ).lastrowid
        if shot.description:
            fresh[photo, descriptor] = shot.description
    _write_vectors(db, number, product, fresh)


def put_description(db: sqlite3.Connection, photo: int, descriptor: str, description: Description) -> None:
    """Store a photo's description, unless the photo has been removed."""
    for number, product in [*products(db, "WHERE number = (SELECT product FROM photos WHERE number = ?)", photo)]:
        _write_vectors(db, number, product, {(photo, descriptor): description}, descriptor)


def _write_vectors(
    db: sqlite3.Connection, number: int, product: Product, fresh: dict[tuple, Description], only: str | None = None
) -> None:
    """Write a product's vectors under new numbers, so that indexes read them again with its present details.

    fresh: new descriptions, by photo and descriptor. only: leave the vectors of other descriptors alone.
    """
    query = """SELECT photos.number, descriptor, vector, seen FROM photos LEFT JOIN vectors ON photo = photos.number
        WHERE photos.product = ? ORDER BY position, photos.number"""
    stored = db.execute(query, (number,)).fetchall()
    found = {row[:2]: Description(*row[2:]) for row in stored if row[1] and only in (None, row[1])} | fresh
    for descriptor in {descriptor for _, descriptor in found}:
        own = {photo: found[photo, descriptor] for photo, *_ in stored if (photo, descriptor) in found}
        seen = [one.seen for one in own.values() if isinstance(one.seen, bytes) and len(one.seen) == WIDTH]
        attributes = product_attributes(product, seen)
        db.executemany(
            "REPLACE INTO vectors (photo, product, descriptor, vector, seen, attributes) VALUES (?, ?, ?, ?, ?, ?)",
            [(photo, number, descriptor, *one, attributes) for photo, one in own.items()],
        )
