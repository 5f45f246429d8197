import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal
from pathlib import PureWindowsPath

import numpy as np
import pytest
from PIL import Image
from wardrobe import BLACK, BLUE, GREEN, RED, YELLOW, draw, png, save

import dresscut
from dresscut import Catalog, DresscutError
from dresscut.catalog.likeness import MIN_SCORE
from dresscut.catalog.store import is_on_share, sqlite_uri
from dresscut.photo import read_photo


def ids(matches):
    return [match.id for match in matches]


def outfit():
    """A top that is larger than the trousers."""
    photo = draw(pants=BLUE)
    photo[20:110, 20:140] = RED
    return photo


def test_each_garment_gets_products_of_its_own_kind_best_first(shop):
    matches = shop.suggest(draw(top=(190, 40, 45), pants=(35, 65, 180)), k=2, min_score=0)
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


def test_nothing_is_suggested_unless_it_is_similar_or_the_nearest_is_asked_for(shop):
    assert ids(shop.suggest(draw(dress=RED))) == ["red-dress"]
    assert shop.suggest(draw(dress=YELLOW, stripes=BLACK)) == []
    assert len(shop.suggest(draw(dress=YELLOW, stripes=BLACK), min_score=0)) == 3


def test_the_same_garment_leads_and_then_those_with_its_attributes(shop):
    shop.add(draw(gown=RED), "red-gown")
    shop.add(draw(dress=(190, 35, 45)), "like")
    assert ids(shop.suggest(draw(dress=RED), k=3, min_score=0)) == ["red-dress", "like", "red-gown"]


@pytest.mark.parametrize(
    ("title", "kind"),
    [
        ("Linen shirt", "top"),
        ("Slim Jeans in Blue, 32", "pants"),
        ("Tee with a trouser print", "top"),
        ("Bomber jacket - Red", "outerwear"),
        ("Ring spun cotton", "top"),
        ("Cape Cod Hemd", "top"),
    ],
)
def test_a_product_without_a_class_is_the_garment_that_its_title_names(shop, title, kind):
    assert shop.add(outfit(), "new", title=title).kind == kind


def test_a_new_title_that_names_another_class_changes_the_garment(shop):
    assert [shop.add(outfit(), "new", title=title).kind for title in ("No. 5", "Chinos")] == ["top", "pants"]


def test_without_a_title_the_product_is_not_a_larger_garment_that_the_frame_cuts(shop):
    photo = draw(top=RED)
    photo[125:, 20:140] = BLUE
    assert shop.add(photo, "top").kind == "top"
    photo = outfit()
    photo[:20, 20:140] = RED
    assert shop.add(photo, "pants").kind == "pants"


def test_a_product_under_the_threshold_ranks_by_what_it_has_in_common(shop):
    shop.add(draw(gown=BLUE, stripes=BLACK), "unlike")
    shop.add(draw(gown=GREEN), "other-length")
    found = shop.suggest(draw(dress=YELLOW), min_score=0)
    assert ids(found)[-2:] == ["other-length", "unlike"] and 0 < found[-1].score < found[-2].score < MIN_SCORE


def test_a_stated_colour_or_pattern_outranks_the_photo(shop):
    shop.add(draw(dress=BLACK), "a", colour="Midnight Navy", pattern="Polka dot")
    shop.add(draw(dress=BLACK), "b", colour="Starlight")
    b, a = shop.suggest(draw(dress=BLACK), k=2)
    assert (a.id, a.attributes["colour"], a.attributes["pattern"]) == ("a", "blue", "dots")
    assert (b.id, b.attributes["colour"], b.attributes["pattern"]) == ("b", "black", "plain")


def test_a_childs_product_is_offered_only_on_request_or_by_a_shop_for_children(shop):
    shop.add(None, "red-dress", age_group="Kids")
    assert "red-dress" not in ids(shop.suggest(draw(dress=RED), min_score=0))
    assert ids(shop.suggest(draw(dress=RED), min_score=0, where={"age_group": "kids"})) == ["red-dress"]
    shop.remove(*(product.id for product in shop.products() if product.id != "red-dress"))
    assert ids(shop.suggest(draw(dress=RED))) == ["red-dress"]


def test_a_product_is_shown_and_described_by_its_main_photo(shop):
    shop.add([draw(), draw(dress=YELLOW), draw(gown=BLACK)], "two")
    for main, name in ((YELLOW, "yellow"), (BLACK, "black")):
        match = shop.suggest(draw(gown=BLACK))[0]
        picture = read_photo(match.thumbnail).rgb
        assert (match.id, match.attributes["colour"]) == ("two", name)
        assert picture[len(picture) // 2, picture.shape[1] // 2].tolist() == pytest.approx(main, abs=6)
        shop.add([draw(gown=BLACK), draw(dress=YELLOW)], "two")


def test_a_network_without_attributes_still_suggests_and_says_what_else_needs(stand_in, tmp_path):
    shop = Catalog(tmp_path / "own.db", model="first")
    shop.add(draw(dress=RED), "red", title="Wrap")
    shop.add(draw(dress=BLUE), "blue")
    (match,) = shop.suggest(draw(dress=RED))
    assert (match.id, match.attributes, match.garment.attributes) == ("red", {}, {})
    assert ids(shop.search("wrap dress", k=1)) == ["red"]
    for action in (lambda: shop.search("red dress"), lambda: shop.suggest(draw(), where={"length": "maxi"})):
        with pytest.raises(DresscutError, match="dresscut train --init"):
            action()


def test_a_score_does_not_depend_on_the_rest_of_the_catalogue(shop):
    before = shop.suggest(draw(dress=(180, 50, 60)))[0].score
    shop.remove("blue-dress", "green-dress")
    assert shop.suggest(draw(dress=(180, 50, 60)))[0].score == before


def test_adding_an_id_again_changes_what_is_given_for_every_reader(shop):
    reader = Catalog(shop.store.path)
    assert reader.suggest(draw(dress=RED))[0].id == "red-dress"
    shop.add(draw(top=YELLOW), "red-dress", title="now a top", link="")
    assert len(reader) == 9
    assert "red-dress" not in ids(reader.suggest(draw(dress=RED)))
    match = reader.suggest(draw(top=YELLOW))[0]
    assert (match.id, match.title, match.link, match.price) == ("red-dress", "now a top", None, "9 EUR")


def test_a_product_with_several_photos_counts_once_by_its_best(shop, tmp_path):
    blank = np.full((50, 50, 3), 255, np.uint8)
    shop.add([blank, png(draw(dress=YELLOW)), save(tmp_path / "b.png", draw(dress=BLACK)), blank], "both")
    for colour in (YELLOW, BLACK):
        matches = shop.suggest(Image.fromarray(draw(dress=colour)), min_score=0)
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
        (draw(dress=BLUE), {"age_group": "ancient"}, "toddler"),
        (None, {"id": "new"}, "at least one photo"),
        (None, {"expect": "skirt"}, "at least one photo"),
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
    assert sorted(ids(shop.suggest(draw(top=RED), min_score=0))) == ["blue-top", "green-top"]


def test_a_jacket_that_is_named_a_top_meets_its_product_unless_both_names_are_vouched_for(shop, stand_in):
    shop.add(draw(top=YELLOW), "hoodie", expect="outerwear")
    assert ids(shop.suggest(draw(top=YELLOW)))[0] == "hoodie"
    assert "hoodie" not in ids(shop.suggest(draw(top=YELLOW), expect="top", min_score=0))
    shop.add(draw(top=YELLOW), "tee", expect="top")
    assert ids(shop.suggest(draw(top=YELLOW), k=2)) == ["tee", "hoodie"]
    stand_in.score = 0.5
    shop.add(draw(top=BLACK), "guessed")
    assert ids(shop.suggest(draw(top=BLACK), expect="outerwear", min_score=0)) == ["guessed", "hoodie"]


def test_a_taught_class_finds_its_own_products_and_its_parents(shop, stand_in):
    stand_in.parents = {"jeans": "pants"}
    shop.add(draw(pants=BLACK), "jeans", expect="jeans")
    found = ids(shop.suggest(draw(pants=BLACK), expect="jeans", min_score=0))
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
        return f"n{n}" in ids(shop.suggest(draw(dress=(n * 10, 100, 150)), k=30, min_score=0))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(12)))


def test_at_rest_it_is_one_file_that_a_read_only_folder_can_serve(shop, tmp_path, monkeypatch):
    assert [path.name for path in tmp_path.iterdir()] == ["shop.db"]
    monkeypatch.setattr("os.access", lambda path, mode: False)
    assert Catalog(shop.store.path).suggest(draw(dress=RED))[0].id == "red-dress"
    with pytest.raises(DresscutError, match="read-only"):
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


@pytest.mark.parametrize(
    ("path", "uri", "shared"),
    [
        (r"\\server\share\my shop.db", "file:////server/share/my%20shop.db", True),
        (r"C:\shops\50%?#.db", "file:///C:/shops/50%25%3F%23.db", False),
        (r"\\?\C:\shop.db", "file:////%3F/C:/shop.db", False),
    ],
)
def test_a_windows_path_gives_a_uri_without_a_host(path, uri, shared):
    assert (sqlite_uri(PureWindowsPath(path)), is_on_share(PureWindowsPath(path))) == (uri, shared)


def test_sqlite_opens_a_path_of_that_form_and_a_share_gets_no_log(stand_in, tmp_path, monkeypatch):
    monkeypatch.setattr("dresscut.catalog.store.is_on_share", lambda path: True)
    Catalog(f"/{tmp_path}/50% ?#.db").add(draw(dress=RED), "red")
    with closing(sqlite3.connect(tmp_path / "50% ?#.db")) as db:
        assert db.execute("SELECT id, journal_mode FROM products, pragma_journal_mode").fetchall() == [
            ("red", "delete")
        ]
