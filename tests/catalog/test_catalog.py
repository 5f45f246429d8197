import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal

import numpy as np
import pytest
from PIL import Image
from wardrobe import BLACK, BLUE, GREEN, RED, YELLOW, draw, png, save

import dresscut
from dresscut import Catalog, DresscutError


def ids(matches):
    return [match.id for match in matches]


def test_each_garment_gets_products_of_its_own_kind_best_first(shop):
    matches = shop.suggest(draw(top=(190, 40, 45), pants=(35, 65, 180)), k=2)
    assert [match.score for match in matches] == sorted((match.score for match in matches), reverse=True)
    tops, pants = (ids(m for m in matches if m.garment.label == kind) for kind in ("top", "pants"))
    assert (tops[0], pants[0]) == ("red-top", "blue-pants")
    assert [id.split("-")[1] for id in tops + pants] == ["top", "top", "pants", "pants"]


def test_a_match_carries_the_products_details(shop):
    match = shop.suggest(draw(dress=GREEN))[0]
    assert (match.title, match.link, match.price) == ("green dress", "https://shop.test/green-dress", "9 EUR")
    assert match.thumbnail.startswith(b"\xff\xd8")


@pytest.mark.parametrize("options", [{"expect": "pants"}, {"item": "pants"}, {"item": ["pants", "hat"]}])
def test_expect_and_item_ask_about_one_garment(shop, options):
    assert ids(shop.suggest(draw(top=RED, pants=GREEN), k=1, **options)) == ["green-pants"]


def test_item_only_filters_and_expect_renames(shop):
    assert shop.suggest(draw(top=RED), item="dress") == []
    assert ids(shop.suggest(draw(top=RED), expect="dress", k=1)) == ["red-dress"]


def test_a_result_and_its_garment_can_stand_for_the_photo(shop, stand_in):
    result = dresscut.segment(draw(top=RED, pants=GREEN))
    calls = stand_in.calls
    (match,) = shop.suggest(result, item=result.garments[1], k=1)
    assert match.garment is result.garments[1] and stand_in.calls == calls


def test_min_score_leaves_out_poor_matches(shop):
    assert ids(shop.suggest(draw(dress=RED), min_score=0.99)) == ["red-dress"]
    assert shop.suggest(draw(dress=YELLOW, stripes=BLACK), min_score=0.99) == []


def test_a_score_does_not_depend_on_the_rest_of_the_catalogue(shop):
    before = shop.suggest(draw(dress=(180, 50, 60)))[0].score
    shop.remove("blue-dress", "green-dress")
    assert shop.suggest(draw(dress=(180, 50, 60)))[0].score == before


def test_adding_an_id_again_replaces_it_for_every_reader(shop):
    reader = Catalog(shop.store.path)
    assert reader.suggest(draw(dress=RED))[0].id == "red-dress"
    shop.add(draw(top=YELLOW), "red-dress", title="now a top")
    assert len(reader) == 9
    assert "red-dress" not in ids(reader.suggest(draw(dress=RED)))
    match = reader.suggest(draw(top=YELLOW))[0]
    assert (match.id, match.title, match.price) == ("red-dress", "now a top", None)


def test_a_product_with_several_photos_counts_once_by_its_best(shop, tmp_path):
    blank = np.full((50, 50, 3), 255, np.uint8)
    shop.add([blank, png(draw(dress=YELLOW)), save(tmp_path / "b.png", draw(dress=BLACK)), blank], "both")
    for colour in (YELLOW, BLACK):
        matches = shop.suggest(Image.fromarray(draw(dress=colour)))
        assert ids(matches)[0] == "both" and len(matches) == len(set(ids(matches))) == 4


def test_a_transparent_photo_is_described_as_it_looks(shop):
    rgb = draw(dress=YELLOW)
    shown = (rgb != 255).any(axis=2)
    shop.add(np.dstack([rgb * shown[..., None], shown * np.uint8(255)]), "cut-out")
    assert ids(shop.suggest(rgb, min_score=0.99)) == ["cut-out"]


@pytest.mark.parametrize(("given", "stored"), [(12, 12), (9.5, 9.5), ("09,50 €", "09,50 €"), (Decimal("1.10"), "1.10")])
def test_a_price_comes_back_as_given(shop, given, stored):
    shop.add(draw(dress=YELLOW), "x", price=given)
    assert shop.suggest(draw(dress=YELLOW))[0].price == stored


@pytest.mark.parametrize(
    ("photo", "options", "cause"),
    [
        (b"not a photo", {}, "cannot read"),
        ([draw(dress=BLUE), "absent.jpg"], {}, "absent.jpg"),
        (draw(), {}, "no garment was found"),
        ([], {}, "at least one photo"),
        (draw(dress=BLUE), {"expect": "gown"}, "gown"),
        (draw(dress=BLUE), {"price": float("nan")}, "price"),
        (draw(dress=BLUE), {"title": 3}, "title"),
        (draw(dress=BLUE), {"title": "\udc80"}, "Unicode"),
        (draw(dress=BLUE), {"id": " "}, "id"),
    ],
)
def test_a_refused_product_loses_nothing(shop, photo, options, cause):
    with pytest.raises(DresscutError, match=cause):
        shop.add(photo, **{"id": "red-dress", **options})
    assert shop.suggest(draw(dress=RED), min_score=0.9)[0].title == "red dress"


@pytest.mark.parametrize("options", [{"k": 0}, {"k": 2.5}, {"min_score": 50}, {"item": "gown"}, {"item": "skin"}])
def test_bad_options_are_refused(shop, options):
    with pytest.raises(DresscutError):
        shop.suggest(draw(dress=RED), **options)


def test_removing_is_all_or_nothing(shop):
    with pytest.raises(DresscutError, match="no product 'typo'"):
        shop.remove("red-top", "typo")
    assert len(shop) == 9
    shop.remove("red-top")
    assert sorted(ids(shop.suggest(draw(top=RED)))) == ["blue-top", "green-top"]


def test_a_lookalike_class_counts_only_where_a_name_is_a_guess(shop, stand_in):
    shop.add(draw(top=YELLOW), "hoodie", expect="outerwear")
    assert "hoodie" not in ids(shop.suggest(draw(top=YELLOW)))
    stand_in.score = 0.5
    assert ids(shop.suggest(draw(top=YELLOW)))[0] == "hoodie"
    assert "hoodie" not in ids(shop.suggest(draw(top=YELLOW), expect="top"))
    shop.add(draw(top=BLACK), "guessed")
    assert ids(shop.suggest(draw(top=BLACK), expect="outerwear")) == ["guessed", "hoodie"]


def test_a_taught_class_finds_its_own_products_and_its_parents(shop, stand_in):
    stand_in.parents = {"jeans": "pants"}
    shop.add(draw(pants=BLACK), "jeans", expect="jeans")
    found = ids(shop.suggest(draw(pants=BLACK), expect="jeans"))
    assert found[0] == "jeans" and sorted(found[1:]) == ["blue-pants", "green-pants", "red-pants"]


def test_vectors_of_two_models_never_meet(shop):
    other = Catalog(shop.store.path, model="other")
    for action in (lambda: other.suggest(draw(dress=RED)), lambda: other.add(draw(dress=RED), "new")):
        with pytest.raises(DresscutError, match="catalog rebuild"):
            action()
    with pytest.raises(DresscutError, match="the catalogue's model"):
        shop.suggest(dresscut.segment(draw(dress=RED), model="other"))


def test_a_rebuild_needs_no_photos_resumes_and_serves_the_old_model_meanwhile(shop, stand_in):
    before = [(m.id, m.score) for m in shop.suggest(draw(dress=RED))]
    other = Catalog(shop.store.path, model="other")

    def interrupted(work, photos):
        yield from map(work, photos[:4])
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        other.rebuild(interrupted)
    assert [(m.id, m.score) for m in shop.suggest(draw(dress=RED))] == before

    def with_a_latecomer(work, photos):
        shop.add(draw(top=YELLOW), "late")
        return map(work, photos)

    calls = stand_in.calls
    assert other.rebuild(with_a_latecomer) == []
    assert stand_in.calls - calls == 5 + 2
    assert [(m.id, m.score) for m in other.suggest(draw(dress=RED))] == before
    assert other.suggest(draw(top=YELLOW))[0].id == "late"
    with pytest.raises(DresscutError, match="another model"):
        shop.suggest(draw(dress=RED))


def test_readers_work_while_a_writer_holds_the_file(shop):
    with closing(sqlite3.connect(shop.store.path, isolation_level=None)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        writer.execute("DELETE FROM products")
        assert Catalog(shop.store.path).suggest(draw(dress=RED))[0].id == "red-dress"


def test_threads_may_add_and_suggest_at_once(shop):
    def work(n):
        shop.add(draw(dress=(n * 10, 100, 150)), f"n{n}")
        return f"n{n}" in ids(shop.suggest(draw(dress=(n * 10, 100, 150)), k=30))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(12)))


def test_at_rest_it_is_one_file_that_a_read_only_folder_can_serve(shop, tmp_path, monkeypatch):
    assert [path.name for path in tmp_path.iterdir()] == ["shop.db"]
    monkeypatch.setattr("os.access", lambda path, mode: False)
    assert Catalog(shop.store.path).suggest(draw(dress=RED))[0].id == "red-dress"
    with pytest.raises(DresscutError, match="readonly"):
        shop.remove("red-dress")


@pytest.mark.parametrize(
    ("statement", "cause"),
    [("PRAGMA user_version = 99", "format 99"), ("PRAGMA application_id = 0", "another program")],
)
def test_a_file_that_is_not_ours_to_read_is_left_alone(shop, statement, cause):
    with closing(sqlite3.connect(shop.store.path)) as db:
        db.execute(statement)
    content = shop.store.path.read_bytes()
    with pytest.raises(DresscutError, match=cause):
        Catalog(shop.store.path)
    assert shop.store.path.read_bytes() == content


def test_a_photo_given_as_the_catalogue_is_left_alone(tmp_path):
    photo = save(tmp_path / "a.png", draw(dress=RED))
    with pytest.raises(DresscutError, match="not a database"):
        Catalog(photo)
    assert photo.read_bytes() == png(draw(dress=RED))
