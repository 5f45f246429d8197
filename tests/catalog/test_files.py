"""Catalogues of an earlier release, and damaged ones. `format-1/` was written by dresscut 0.1.0."""

import shutil
import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner
from wardrobe import RED, draw

from dresscut import Catalog, DresscutError
from dresscut.catalog.store import Outdated
from dresscut.cli import app

ROUNDS = 32


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copy(Path(__file__).parent / "format-1/shop.db", tmp_path))


def execute(path, statement, *values):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement, values).fetchall()


def test_one_that_the_shipped_model_made_rebuilds_itself_and_gains_everything(old, astronaut, caplog):
    before = list(Catalog(old).products())
    assert [(p.id, p.hidden) for p in before] == [("blue", False), ("gone", True), ("suit", False)]
    shop = Catalog(old)
    match = shop.suggest(Image.open(astronaut).resize((256, 256)), expect="jumpsuit")[0]
    assert (match.id, match.title, match.price) == ("suit", "Orange flight suit", "1.299,00 €")
    assert [(match.thumbnail,)] == execute(old, "SELECT thumbnail FROM photos WHERE number = 1")
    assert "colour" in match.attributes and "4 stored photos" in caplog.text
    assert [match.id for match in shop.search("flight")] == ["suit"]
    assert [match.id for match in shop.search("jumpsuit", max_price=100)] == ["blue"]
    assert list(shop.products()) == before and not shop.outdated()


def test_a_rebuild_may_run_on_another_thread_and_resumes_if_stopped(old, stand_in):
    shop, seen = Catalog(old, upgrade=False), []

    def stopped_halfway(work, photos):
        yield from map(work, photos[:2])
        seen.append(shop.progress)
        raise InterruptedError

    def rebuild():
        with suppress(InterruptedError):
            shop.rebuild(stopped_halfway)

    assert shop.outdated()
    (thread := threading.Thread(target=rebuild)).start()
    thread.join()
    assert seen == [(2, 4)] and shop.progress is None
    with pytest.raises(Outdated):
        shop.search("suit")
    result = CliRunner().invoke(app, ["search", str(old), "flight"], catch_exceptions=False)
    assert "Orange flight suit" in result.stdout and stand_in.calls == 4
    assert len(shop.search("suit")) == 2


@pytest.mark.parametrize(
    ("change", "model", "says"),
    [
        (lambda path: execute(path, "UPDATE meta SET descriptor = 'own/1-cd'"), None, "another model.*catalog rebuild"),
        (
            lambda path: execute(path, "UPDATE meta SET descriptor = 'drawn own/1-cd'"),
            "own",
            "catalog rebuild.*--model",
        ),
        (lambda path: None, "own", "another model"),
        (lambda path: path.chmod(0o444), None, "read-only"),
        (lambda path: execute(path, "UPDATE products SET kind = 'kimono' WHERE id = 'blue'"), None, "class 'kimono'"),
    ],
    ids=["own network, not given", "own network", "shipped, but another is given", "read-only", "taught class"],
)
def test_any_other_gets_a_message_and_is_not_touched(old, stand_in, change, model, says):
    change(old)
    content, shop = old.read_bytes(), Catalog(old, model)
    for action in (lambda: shop.suggest(draw(dress=RED)), lambda: shop.add(draw(dress=RED), "new"), shop.outdated):
        with pytest.raises(DresscutError, match=says):
            action()
    assert len(shop) == 2 and old.read_bytes() == content and list(old.parent.iterdir()) == [old]


def test_a_new_catalogue_records_that_the_shipped_model_made_it(shop, stand_in, tmp_path):
    Catalog(tmp_path / "own.db", "own").add(draw(dress=RED), "red")
    stand_in.release = "next"
    assert Catalog(shop.store.path).suggest(draw(dress=RED))[0].id == "red-dress"
    with pytest.raises(DresscutError, match="catalog rebuild"):
        Catalog(tmp_path / "own.db").load()


def test_an_empty_one_of_the_first_format_takes_products(old, stand_in):
    Catalog(old).remove("blue", "gone", "suit")
    shop = Catalog(old)
    assert shop.suggest(draw(dress=RED)) == shop.search("dress") == []
    shop.add(draw(dress=RED), "red")
    assert shop.search("red")[0].id == "red"


def test_an_empty_file_or_a_folder_is_no_catalogue(tmp_path):
    (tmp_path / "shop.db").touch()
    for path, says in ((tmp_path / "shop.db", "is empty"), (tmp_path, "not a file")):
        with pytest.raises(DresscutError, match=says):
            Catalog(path, create=False)
    assert (tmp_path / "shop.db").read_bytes() == b""


def use(path):
    """Everything that reads a file. Each step gives a result, or an error of one line."""
    failures = 0
    for step in (
        lambda shop: [list(shop.products()), len(shop)],
        lambda shop: [(m.record(), m.cell()) for m in shop.search("red dress suit", min_score=0, max_price=9)],
        lambda shop: [m.record() for m in shop.suggest(draw(dress=RED), min_score=0)],
        lambda shop: shop.add(None, "red-dress", price=1),
        lambda shop: shop.rebuild(),
    ):
        try:
            step(Catalog(path, create=False))
        except DresscutError as error:
            assert "\n" not in str(error)
            failures += 1
    return failures


def test_damaged_bytes_give_a_result_or_a_message(shop, tmp_path):
    original, random, failures = shop.store.path.read_bytes(), np.random.default_rng(0), 0
    for number in range(ROUNDS):
        data = np.frombuffer(original, np.uint8).copy()
        places = random.choice(np.flatnonzero(data), random.choice([3, 30]))
        data[places] = random.integers(256, size=len(places))
        (tmp_path / f"{number}.db").write_bytes(data[: random.integers(len(data)) if number % 9 == 0 else None])
        failures += bool(use(tmp_path / f"{number}.db"))
    assert 0 < failures < ROUNDS


def test_values_of_the_wrong_type_give_a_result_or_a_message(shop, tmp_path):
    tables = ("meta", "products", "photos", "vectors", "sqlite_sequence")
    columns = [(table, row[1]) for table in tables for row in execute(shop.store.path, f"PRAGMA table_info({table})")]
    random, failures = np.random.default_rng(0), 0
    for number in range(ROUNDS):
        (table, column), path = columns[number % len(columns)], shutil.copy(shop.store.path, tmp_path / f"{number}.db")
        value = [None, "text", b"\xff\x7f" * 144, -1, float("inf")][random.integers(5)]
        with suppress(sqlite3.Error):
            execute(path, f"UPDATE {table} SET {column} = ?", value)
        failures += bool(use(path))
    assert 0 < failures < ROUNDS
