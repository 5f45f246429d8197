"""Filters, and search by words."""

from decimal import Decimal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from wardrobe import BLACK, BLUE, GREEN, RED, YELLOW, draw

from dresscut import Catalog, DresscutError
from dresscut.catalog.currencies import currencies
from dresscut.catalog.vocabulary import age_group, stated

STOCK = {
    "red-maxi": (draw(gown=RED), {"price": "1.299,00 €"}),
    "red-knee": (draw(dress=RED), {"price": "$79.99"}),
    "blue-maxi": (draw(gown=BLUE), {"price": 80, "title": "Robe d'été"}),
    "navy": (draw(dress=BLUE), {"price": "9 EUR", "colour": "Navy", "title": "Silk wrap dresses"}),
    "striped": (draw(dress=YELLOW, stripes=BLACK), {"title": "黄色连衣裙"}),
    "child": (draw(dress=GREEN), {"age_group": "kids", "price": "on request"}),
    "shirt": (draw(top=RED), {"title": "Dress shirt", "price": 5}),
    "coat": (draw(top=BLACK), {"title": "Long wool coat", "expect": "outerwear"}),
    "chinos": (draw(pants=BLUE), {}),
    "jeans": (draw(pants=BLUE), {"title": "Jeans 501"}),
}


@pytest.fixture
def shop(stand_in, tmp_path):
    catalog = Catalog(tmp_path / "shop.db")
    for id, (photo, details) in STOCK.items():
        catalog.add(photo, id, **details)
    return catalog


def ids(matches):
    return [match.id for match in matches]


def test_words_match_classes_attributes_and_titles(shop):
    firsts = {
        "red maxi dress": ["red-maxi"],
        "LONG burgundy Gowns!": ["red-maxi"],
        "a knee-length dress in red": ["red-knee"],
        "blue maxidress": ["blue-maxi"],
        "navy dress": ["navy", "blue-maxi"],
        "red or blue maxi": ["red-maxi", "blue-maxi"],
        "stripy": ["striped"],
        "silk dress": ["navy"],
        "wrapped": ["navy"],
        "ete": ["blue-maxi"],
        "连衣裙": ["striped"],
        "501": ["jeans"],
        "jeans": ["jeans", "chinos"],
        "dress shirt": ["shirt"],
        "long jacket": ["coat"],
        "girls' dress": ["child"],
        "red summer dress with a belt, maxi": ["red-maxi"],
    }
    assert {query: ids(shop.search(query))[: len(first)] for query, first in firsts.items()} == firsts


def test_what_does_not_match_is_left_out_unless_the_nearest_is_asked_for(shop):
    (match,) = shop.search("red maxi dress")
    assert match.garment is None and match.attributes["length"] == "maxi" and match.thumbnail.startswith(b"\xff\xd8")
    assert ids(shop.search("silk")) == ["navy"]
    assert shop.search("purple dress") == shop.search("hat") == shop.search("zeppelin", min_score=0) == []
    assert len(shop.search("purple dress", min_score=0)) == 5


def test_titles_follow_changes(shop):
    assert ids(shop.search("silk")) == ["navy"]
    shop.add(None, "navy", title="Linen")
    shop.remove("jeans")
    shop.add(draw(top=GREEN), "heir to its number")
    assert (ids(shop.search("silk")), ids(shop.search("linen")), ids(shop.search("501"))) == ([], ["navy"], [])


def test_a_taught_class_is_a_word_and_belongs_to_its_parent(stand_in, tmp_path):
    stand_in.parents = {"cargo pants": "pants"}
    shop = Catalog(tmp_path / "shop.db")
    shop.add(draw(pants=GREEN), "plain")
    shop.add(draw(pants=GREEN), "cargo", expect="cargo pants")
    assert ids(shop.search("green cargo pants")) == ["cargo"] and len(shop.search("green pants")) == 2


SYNTAX = ['"', "'", "*", "(", ")", "-", "^", ":", "NOT", "OR", "NEAR", "words:", "\0", "\udc80", "%", ";--", " ", "{"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(SYNTAX)).map("".join), st.text(max_size=8))
def test_a_query_is_never_syntax(shop, syntax, text):
    assert ids(shop.search(f"{syntax} silk {syntax}")) == ["navy"]
    assert all(0 <= match.score <= 1 for match in shop.search(f"{text}."))


@pytest.mark.parametrize(
    ("filters", "wanted"),
    [
        ({"where": {"length": "maxi"}}, {"red-maxi", "blue-maxi"}),
        ({"where": {"Length": " Knee", "colour": ["red", "blue"]}}, {"red-knee", "navy"}),
        ({"max_price": 79.99}, {"red-knee", "navy"}),
        ({"max_price": "80,00 €", "exclude": ["red-knee", "unknown"]}, {"blue-maxi", "navy"}),
        ({"max_price": Decimal(1299), "exclude": "red-knee", "where": {"colour": "red"}}, {"red-maxi"}),
        ({"max_price": "80 EUR"}, {"blue-maxi", "navy"}),
        ({"max_price": "US$ 2,000"}, {"red-knee", "blue-maxi"}),
        ({"max_price": "£79.99"}, set()),
        ({"max_price": 0}, set()),
    ],
)
def test_filters_apply_before_the_best_are_chosen(shop, filters, wanted):
    k = len(wanted) or 1
    assert set(ids(shop.suggest(draw(dress=YELLOW, stripes=BLACK), k=k, min_score=0, **filters))) == wanted
    assert set(ids(shop.search("dress", k=k, min_score=0.5, **filters))) == wanted


def test_a_bad_filter_or_query_names_what_is_known(shop):
    for options, says in [
        ({"where": {"fabric": "silk"}}, "colour, pattern, length, sleeves, shape"),
        ({"where": {"length": "long"}}, "mini, knee, midi, maxi"),
        ({"where": {"length": []}}, "mini, knee"),
        ({"where": "maxi"}, "where must map"),
        *(({"max_price": price}, "max_price") for price in ("cheap", -1, "-1", float("nan"), [1])),
        ({"exclude": [None]}, "id"),
        *(({"query": query}, "query") for query in (" ", None, "red " * 999)),
    ]:
        with pytest.raises(DresscutError, match=says):
            shop.search(**{"query": "dress"} | options)


@pytest.mark.parametrize(
    ("colour", "pattern", "values"),
    [
        ("Navy Blue", "Solid", {"colour": "blue", "pattern": "plain"}),
        ("Blue-Grey", "Leopard Print", {"colour": "grey", "pattern": "animal"}),
        ("Red/White", "floral print", {"colour": "red", "pattern": "floral"}),
        ("navy, floral", None, {"colour": "blue", "pattern": "floral"}),
        ("Off-White", "", {"colour": "white"}),
        ("Red, Blue", None, {}),
        ("Khaki", "Signature", {}),
    ],
)
def test_a_shops_words_state_values_only_where_they_are_clear(colour, pattern, values):
    assert stated(colour, pattern) == values


def test_age_groups_are_read_as_shops_write_them():
    groups = {"Kids": "kids", "babies": "infant", "teens": "adult", "kids, adults": "adult", "all-ages": None, "": None}
    assert {text: age_group(text) for text in groups} == groups


@pytest.mark.parametrize(
    ("price", "same", "other"),
    [
        ("59,-€", "from 80 eur", "$80"),
        ("$59", "80 CAD", "R$ 80"),
        ("$59 CAD", "CA$80", "80 USD"),
        ("599 kr.", "SEK 800", "800 zł"),
        ("\uffe55,900", "8000円", "₩8000"),
        ("Now £59 / €69", "80 GBP", "80 EUR"),
    ],
)
def test_a_currency_is_known_however_it_is_written(price, same, other):
    assert currencies(price) & currencies(same) and currencies(price) & currencies("80")
    assert not currencies(price) & currencies(other)
