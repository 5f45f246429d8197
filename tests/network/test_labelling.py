import numpy as np
from drawn_instances import SETTINGS, drawn_instance
from hypothesis import given
from hypothesis import strategies as st

from dresscut.names import GARMENTS
from dresscut.network.labelling import CLOTHES, name_outfit

BODY = slice(8, 24)
HEAD = (slice(0, 8), BODY, {"skin": 1})
UPPER, LOWER = slice(8, 32), slice(32, 56)


def areas(instance, expect=None):
    winners = name_outfit(instance, SETTINGS, expect).winners()
    return {name: int(cells.sum()) for name, cells in winners.items() if name in GARMENTS}


def doubtful(**presence):
    upper, lower = (UPPER, BODY, {"top": 0.6, "dress": 0.4}), (LOWER, BODY, {"skirt": 0.4, "dress": 0.6})
    return drawn_instance(HEAD, upper, lower, **presence)


def test_a_dress_in_patches_is_one_dress():
    assert areas(doubtful(dress=1, top=0, skirt=0)) == {"dress": 768}


def test_a_top_and_skirt_in_patches_are_two_garments():
    assert areas(doubtful(dress=-1, top=1, skirt=1)) == {"top": 384, "skirt": 384}


def test_a_belt_does_not_split_a_dress():
    instance = drawn_instance(
        HEAD, (slice(8, 56), BODY, {"dress": 1}), (slice(30, 34), BODY, {"belt": 1}), dress=4, belt=4
    )
    assert areas(instance) == {"dress": 704, "belt": 64}


def test_expecting_a_dress_joins_a_top_and_skirt_and_keeps_its_low_score():
    instance = doubtful(dress=-3, top=4, skirt=4)
    assert areas(instance, "dress") == {"dress": 768}
    assert name_outfit(instance, SETTINGS, "dress").scores["dress"] < 0.1


def test_expecting_a_skirt_splits_a_doubtful_dress():
    assert areas(doubtful(dress=1), "skirt") == {"top": 384, "skirt": 384}


def test_expect_renames_the_likeliest_garment_and_filters_nothing():
    upper, lower = (UPPER, BODY, {"top": 0.9, "outerwear": 0.1}), (LOWER, BODY, {"pants": 1})
    assert areas(drawn_instance(HEAD, upper, lower, top=4, pants=4), "outerwear") == {"outerwear": 384, "pants": 384}


def test_a_lone_product_gets_the_expected_name_whole():
    instance = drawn_instance((UPPER, BODY, {"hat": 1}), (LOWER, BODY, {"top": 1}), worn=False, hat=1, top=1)
    assert areas(instance, "bag") == {"bag": 768}


@given(st.integers(0, 10**6), st.sampled_from([None, *GARMENTS]))
def test_no_cloth_is_lost_and_the_expected_name_is_there(seed, expect):
    rng = np.random.default_rng(seed)
    parts = [(rows, BODY, dict(zip(CLOTHES, rng.dirichlet([0.3] * 6) + 1e-4, strict=True))) for rows in (UPPER, LOWER)]
    found = areas(drawn_instance(HEAD, *parts, **{name: rng.normal(0, 3) for name in CLOTHES}), expect)
    assert sum(found.values()) == 768
    assert expect is None or found[expect] > 0
    assert not {"dress", "skirt"} <= found.keys()


def test_a_product_gets_its_likeliest_name_whole():
    parts = (UPPER, BODY, {"skirt": 0.7, "dress": 0.3}), (LOWER, BODY, {"skirt": 0.4, "dress": 0.6})
    assert areas(drawn_instance(*parts, worn=False, skirt=2, dress=0.5)) == {"skirt": 768}


def test_a_bag_in_front_of_a_lone_product_stays_a_bag():
    parts = (slice(8, 56), BODY, {"dress": 1}), (slice(30, 38), BODY, {"bag": 1})
    assert areas(drawn_instance(*parts, worn=False, dress=2, bag=1), "dress") == {"dress": 640, "bag": 128}


def test_a_sliver_at_the_collar_is_not_the_expected_top():
    parts = (UPPER, BODY, {"outerwear": 1}), (slice(8, 9), BODY, {"top": 1}), (LOWER, BODY, {"pants": 0.9, "top": 0.1})
    assert areas(drawn_instance(HEAD, *parts, outerwear=4, top=3, pants=4), "top") == {"top": 384, "pants": 384}
