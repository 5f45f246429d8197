"""The tables of a catalogue's file, and how a file of an earlier format comes to have them."""

import re
import sqlite3

from dresscut.products import parse_price

FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"DrCt")

_SHIPPED_WITH_FORMAT_1 = "074583f6ce6fcbff/"  # that format does not record whether the shipped network made a file

# A row of `vectors` never changes and its number is never used again, so an index catches up by reading the rows
# past the last one that it has seen. During a rebuild the table holds two descriptors' rows; `meta` names the live one.
_FORMAT_1 = (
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
    f"PRAGMA application_id = {APPLICATION_ID}",
    "PRAGMA user_version = 1",
)
# `amount` is the price as a number. `seen` has the attributes of a vector's own photo, and `attributes` its product's.
_TO_FORMAT_2 = (
    "ALTER TABLE meta ADD shipped INTEGER NOT NULL DEFAULT 0",
    f"UPDATE meta SET shipped = descriptor LIKE '{_SHIPPED_WITH_FORMAT_1}%'",
    *(f"ALTER TABLE products ADD {column} TEXT" for column in ("colour", "pattern", "age_group", "source")),
    "ALTER TABLE products ADD amount REAL",
    "UPDATE products SET amount = parse_price(price)",
    "ALTER TABLE photos ADD position INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE vectors ADD seen BLOB",
    "ALTER TABLE vectors ADD attributes BLOB",
    "CREATE VIRTUAL TABLE titles USING fts5(words, tokenize = 'porter unicode61 remove_diacritics 2')",
    "INSERT INTO titles (rowid, words) SELECT number, spaced(title) FROM products WHERE title IS NOT NULL",
    "CREATE TRIGGER untitle AFTER DELETE ON products BEGIN DELETE FROM titles WHERE rowid = old.number; END",
    "PRAGMA user_version = 2",
)
_TABLES = {"meta", "products", "photos", "vectors"}
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # Thai, Lao, kana and Chinese characters


def is_blank(db: sqlite3.Connection) -> bool:
    """Whether the file holds nothing at all."""
    return db.execute("SELECT 1 FROM sqlite_master").fetchone() is None


def version(db: sqlite3.Connection) -> int:
    """The file's format."""
    return db.execute("PRAGMA user_version").fetchone()[0]


def has_tables(db: sqlite3.Connection) -> bool:
    """Whether the tables that every format has are there."""
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")} >= _TABLES


def migrate(db: sqlite3.Connection) -> None:
    """Bring a blank file, or one of an earlier format, to the present one. Call it in a transaction."""
    if version(db) < FORMAT_VERSION:
        db.create_function("parse_price", 1, parse_price)
        db.create_function("spaced", 1, spaced)
        for statement in (*(_FORMAT_1 if is_blank(db) else ()), *_TO_FORMAT_2):
            db.execute(statement)


def maker(db: sqlite3.Connection) -> tuple[str, bool]:
    """The identity of the live descriptor, and whether it was the model that came with dresscut."""
    shipped = "shipped" if version(db) > 1 else f"descriptor LIKE '{_SHIPPED_WITH_FORMAT_1}%'"
    if (row := db.execute(f"SELECT descriptor, {shipped} FROM meta").fetchone()) is None:
        raise sqlite3.DatabaseError("it is damaged: the table meta is empty")
    return row[0], bool(row[1])


def spaced(text: str) -> str:
    """Text for the full-text index. In a script that is written without spaces, each character counts as a word."""
    return _UNSPACED.sub(r" \g<0> ", text)
