"""What a listing and the garment on sale take in and leave out, and the verdict on them."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from painted_results import DRESS, HEAD, RED, WALL, painted
from shop_scenes import figure, read_figure

from dresscut.formats.cutouts import cut_piece
from dresscut.formats.publish import PRESETS, Look, publish
from dresscut.formats.review import REASONS, picture_reasons, review
from dresscut.formats.selection import choose
from dresscut.photo import Photo
from dresscut.result import Segmentation

BELT, BAG = ("belt", (100, 220, 220, 235)), ("bag", (80, 220, 140, 280))


def on_sale(result, expect="dress", **options):
    (piece,) = choose(result, ["expected"], expect=expect, **options)
    return piece


def verdict(result, look=None, items=("expected",), expect="dress", person=None):
    look = look or Look()
    pieces = choose(result, items, person, expect, listing=look.listing)
    amiss = [one for piece in pieces for one in picture_reasons(result, piece, cut_piece(result, piece, look), look)]
    return review(result, pieces, expect, person, amiss)


@pytest.mark.parametrize("scale", [1, 4])
@pytest.mark.parametrize(
    ("extra", "belongs"),
    [
        pytest.param(BELT, True, id="belt"),
        pytest.param(("scarf", (220, 230, 228, 270), RED), True, id="tie of its cloth"),
        pytest.param(("bag", (110, 70, 118, 100), RED), True, id="strap of its cloth"),
        pytest.param(("accessory", (140, 150, 170, 180)), True, id="print"),
        pytest.param(("background", (140, 300, 160, 320), RED), True, id="hole in the cloth"),
        pytest.param(("background", (140, 300, 160, 320), WALL), False, id="true opening"),
        pytest.param(("skin", (140, 120, 160, 140)), False, id="keyhole"),
        pytest.param(("bag", (220, 230, 260, 280), RED), False, id="matching bag"),
        pytest.param(("scarf", (220, 230, 228, 270)), False, id="another's cloth"),
        pytest.param(("dress", (20, 430, 45, 455)), False, id="scrap on the floor"),
        pytest.param(("dress", (150, 80, 170, 92), (220, 170, 140)), False, id="scrap of skin"),
        pytest.param(("dress", (145, 96, 175, 100), (220, 170, 140)), False, id="fringe of skin"),
    ],
)
def test_the_garment_on_sale(extra, belongs, scale):
    result = painted(DRESS, *HEAD, extra, scale=scale)
    mask, (x0, y0, x1, y1) = on_sale(result).mask(result), scale * np.array(extra[1])
    assert abs(mask[y0:y1, x0:x1].mean() - belongs) < 0.15
    assert (
        mask[painted(DRESS, extra, scale=scale).mask("dress") & painted(DRESS, scale=scale).mask("dress")].mean() > 0.99
    )


def test_a_lone_garment_loses_a_hook_and_keeps_its_straps_and_its_label():
    straps = [("dress", (x, 60, x + 4, 100)) for x in (115, 200)]
    result = painted(
        DRESS, *straps, ("dress", (158, 65, 162, 100)), ("background", (150, 120, 165, 135), (0, 0, 0)), worn=False
    )
    mask = on_sale(result).mask(result)
    assert not mask[:97, 150:170].any() and mask[painted(DRESS, *straps).mask("dress")].all()


@pytest.mark.parametrize(
    ("box", "closed"), [((140, 220, 180, 270), True), ((140, 110, 180, 150), False), ((110, 220, 118, 300), False)]
)
def test_the_walls_colour_is_a_print_only_amid_a_lone_garments_body(box, closed):
    result = painted(DRESS, ("background", box), worn=False)
    assert on_sale(result).mask(result)[box[1] : box[3], box[0] : box[2]].mean() == closed


def test_a_belt_at_the_waist_is_the_trousers_and_not_the_tops():
    result = painted(("top", (100, 100, 220, 220)), ("pants", (100, 235, 220, 400)), BELT)
    assert [g.label for g in on_sale(result, "top").garments] == ["top"]
    assert [g.label for g in on_sale(result, "pants").garments] == ["pants", "belt"]


def test_without_tidying_only_the_belt_is_added():
    result = painted(DRESS, BELT, ("dress", (20, 430, 45, 455)))
    assert np.array_equal(on_sale(result, tidy=False).mask(result), result.mask(["dress", "belt"]))


def test_a_listing_is_the_wearer_without_scraps_or_else_the_lone_garment():
    result = painted(DRESS, *HEAD, BAG, ("hair", (20, 20, 32, 32)))
    (piece,) = choose(result, listing=True)
    assert np.array_equal(piece.mask(result), painted(DRESS, *HEAD, BAG).mask("person"))
    result = painted(DRESS, ("shoes", (20, 420, 50, 450)), worn=False)
    (piece,) = choose(result, listing=True)
    assert np.array_equal(piece.mask(result), result.mask("dress"))


@pytest.mark.parametrize(
    ("boxes", "look", "reasons"),
    [
        ([DRESS, BELT], Look(), []),
        ([DRESS, BAG], Look(), ["gap"]),
        ([DRESS, BAG], Look(fill=True), ["filled"]),
        ([DRESS, ("bag", (60, 150, 200, 330))], Look(fill=True), ["gap"]),
        ([DRESS, ("outerwear", (100, 150, 150, 260))], Look(), ["covered"]),
        ([DRESS, ("background", (100, 220, 220, 240))], Look(), ["in-pieces"]),
        ([("dress", (100, 100, 220, 480))], Look(), ["cut-off"]),
        ([("dress", (100, 100, 220, 300))], Look(), ["low-resolution"]),
        ([DRESS], PRESETS["marketplace"], ["low-resolution"]),
        ([DRESS], replace(PRESETS["marketplace"], canvas=(480, 480)), []),
    ],
)
def test_reasons(monkeypatch, boxes, look, reasons):
    monkeypatch.setattr("dresscut.quality.model.expected_iou", lambda outline: 0.99)
    found = verdict(painted(*boxes, *HEAD), look)
    assert found.reasons == reasons and (found.doubt > 0.5) == bool(reasons) and {*reasons} <= REASONS.keys()


def test_a_poor_outline_and_an_unsure_name_are_reasons(monkeypatch):
    monkeypatch.setattr("dresscut.quality.model.expected_iou", lambda outline: 0.7)
    assert verdict(painted(DRESS, score=0.45), items=(), expect=None).reasons == ["outline", "unsure-name"]
    assert verdict(painted(DRESS, score=0.45)).reasons == ["outline"]
    assert verdict(painted(DRESS), expect="skirt").reasons == ["nothing-found"]


def test_trousers_under_a_long_top_are_covered():
    trousers = ("pants", (100, 215, 220, 470))
    reviews = (verdict(painted(trousers, ("top", (100, 100, 220, hem))), expect="pants") for hem in (215, 270))
    assert ["covered" in one.reasons for one in reviews] == [False, True]


def test_a_second_person_is_a_reason_until_one_is_chosen():
    result, look = read_figure(figure(2)), Look(listing=True)
    assert "several-people" in verdict(result, look, (), None).reasons
    assert "several-people" not in verdict(result, look, (), None, person=1).reasons


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(1, 70), st.integers(1, 70), st.lists(st.booleans(), min_size=5, max_size=5))
def test_any_result_gets_a_picture_and_a_verdict(seed, height, width, choices):
    (worn, listing, fill, clear, canvas), random = choices, np.random.default_rng(seed)
    drawn, block = painted(DRESS, *HEAD, BAG, BELT, ("pants", (0, 0, 9, 9)), worn=worn), random.integers(1, 12)
    ids = np.kron(random.choice(np.uint8([0, 0, 1, 1, 1, 2, 3, 4, 5, 6]), (70, 70)), np.ones((block, block), np.uint8))
    rgba = random.integers(0, 2, (height, width, 4), np.uint8) * np.uint8(255)
    photo = Photo(rgba[..., :3].copy(), rgba[..., 3].copy() if clear else None)
    result = Segmentation(photo, ids[:height, :width], drawn.regions, drawn.poses)
    look = Look(crop=True, canvas=(50, 40) if canvas else None, listing=listing, fill=fill, shadow=True)
    items = () if listing else ("expected",)
    for piece in choose(result, items, None, "dress", listing=listing):
        assert publish(cut_piece(result, piece, look).rgba, look).mode == "RGBA"
    found = verdict(result, look, items)
    assert 0 <= found.doubt <= 1 and (found.doubt > 0.5) == bool(found.reasons)
