import io
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms
from shop_scenes import figure, read_figure

from dresscut import DresscutError
from dresscut._util.boxes import mask_box
from dresscut.formats.layout import on_canvas
from dresscut.formats.publish import PRESETS, Look, lay_out, publish, published_file
from dresscut.formats.reduced import cut_out_for
from dresscut.matte import cut_out_pixels
from dresscut.photo import Photo

TOP = np.zeros((203, 121, 4), np.uint8)
TOP[36:90, 40:80] = (200, 30, 40, 255)


def test_the_marketplace_picture():
    picture = Image.open(io.BytesIO(published_file(TOP.repeat(17, axis=0).repeat(17, axis=1), PRESETS["marketplace"])))
    assert (picture.format, picture.size) == ("JPEG", (1600, 1600))
    assert "sRGB" in ImageCms.getProfileDescription(io.BytesIO(picture.info["icc_profile"]))
    rgb = np.asarray(picture)
    x0, y0, x1, y1 = mask_box(rgb.min(axis=2) < 200)
    assert abs((y1 - y0) / 1600 - 0.85) < 0.005 and abs(x0 + x1 - 1600) < 4 and abs(y0 + y1 - 1600) < 4
    assert (rgb[:100] == 255).all() and (rgb[:, :200] == 255).all()


@pytest.mark.parametrize(
    ("look", "size", "corner"),
    [
        (Look(), (121, 203), (0, 0, 0, 0)),
        (Look(crop=True), (40, 54), (200, 30, 40, 255)),
        (Look(crop=True, margin=5, background="10, 20,30"), (46, 60), (10, 20, 30)),
        (Look(canvas=(300, 100), background="f0f0f0"), (300, 100), (240, 240, 240)),
        (Look(type="jpeg"), (121, 203), (255, 255, 255)),
        (Look(type="webp", canvas=(64, 64)), (64, 64), 0),
    ],
)
def test_looks(look, size, corner):
    picture = Image.open(io.BytesIO(published_file(TOP, look)))
    assert (picture.size, picture.format) == (size, look.type.upper())
    assert (picture.getchannel("A") if look.type == "webp" else picture).getpixel((0, 0)) == corner


def test_resizing_brings_no_dark_fringe():
    white = np.where(TOP[..., 3:] > 0, np.uint8(255), np.uint8(0)).repeat(4, axis=2)
    rgba = np.asarray(publish(white, Look(canvas=(77, 77))))
    assert rgba[rgba[..., 3] > 30][:, :3].min() > 240


@pytest.mark.parametrize(
    "options", [{"background": "300,0,0"}, {"background": "wite"}, {"margin": 50}, {"canvas": (0, 9)}, {"type": "gif"}]
)
def test_a_bad_look_is_refused(options):
    with pytest.raises(DresscutError):
        Look(**options)


def block(box, shape=(600, 400)):
    rgba = np.zeros((*shape, 4), np.uint8)
    rgba[box[1] : box[3], box[0] : box[2]] = (200, 30, 40, 255)
    return rgba


def drawn_box(picture):
    return mask_box(np.asarray(picture)[..., 1] < 128)


def test_a_small_photo_is_enlarged_only_as_far_as_it_can_bear():
    rgba, look = block((100, 100, 300, 500)), PRESETS["marketplace"]
    assert drawn_box(picture := publish(rgba, look)) == (203, 53, 503, 653) and picture.size == (706, 706)
    exact = publish(rgba, replace(look, listing=False))
    assert drawn_box(exact) == (650, 500, 950, 1100) and exact.size == (1600, 1600)
    assert lay_out(rgba, look)[1].short and not lay_out(rgba, replace(look, enlarge=4))[1].short


@pytest.mark.parametrize(
    ("box", "canvas", "size", "placed"),
    [
        pytest.param((100, 230, 300, 600), (400, 400), (400, 400), (100, 30, 300, 400), id="below"),
        pytest.param((100, 0, 300, 370), (400, 400), (400, 400), (100, 0, 300, 370), id="above"),
        pytest.param((0, 230, 200, 600), (400, 400), (400, 400), (0, 30, 200, 400), id="below and left"),
        pytest.param((50, 0, 350, 600), (400, 400), (400, 400), (100, 0, 300, 400), id="above and below"),
        pytest.param((0, 100, 400, 600), (400, 400), (400, 400), (0, 30, 400, 400), id="on three sides"),
        pytest.param((100, 0, 300, 600), (1600, 1600), (900, 900), (300, 0, 600, 900), id="and too small"),
        pytest.param((100, 230, 400, 600), (1600, 1600), (600, 600), (150, 45, 600, 600), id="small, in a corner"),
        pytest.param((100, 0, 300, 370), (1200, 1600), (500, 667), (100, 0, 400, 555), id="at the least size"),
        pytest.param((180, 526, 220, 600), (1600, 1600), (120, 120), (30, 9, 90, 120), id="far below that"),
        pytest.param((180, 300, 220, 380), (1600, 1600), (500, 500), (220, 190, 280, 310), id="and without a cut"),
        pytest.param((100, 260, 300, 600), None, (260, 370), (30, 30, 230, 370), id="without a canvas"),
    ],
)
def test_a_listings_cuts_lie_on_its_edges(box, canvas, size, placed):
    picture = publish(block(box), replace(PRESETS["marketplace"], canvas=canvas))
    assert (picture.size, drawn_box(picture)) == (size, placed)


def test_a_sliver_does_not_hang_from_the_edge_of_an_empty_canvas():
    rgba, look = block((30, 0, 370, 100)), replace(PRESETS["marketplace"], canvas=(400, 400))
    assert drawn_box(publish(rgba, look)) == (30, 150, 370, 250) and lay_out(rgba, look)[1].awkward


def test_a_cut_out_that_only_touches_the_frame_keeps_its_margin():
    rgba = np.zeros((401, 401, 4), np.uint8)
    cv2.circle(rgba, (200, 200), 200, (200, 30, 40, 255), -1)
    assert drawn_box(publish(rgba, replace(PRESETS["marketplace"], canvas=(400, 400))))[:2] == (30, 30)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(*[st.tuples(st.integers(1, 900), st.integers(1, 900))] * 2, st.lists(st.integers(0, 2), min_size=4, max_size=4))
def test_a_cut_out_leaves_its_canvas_only_at_a_cut_and_no_cut_floats_unnoticed(extent, canvas, lengths):
    cuts = (lengths[0], lengths[1]), (lengths[2], lengths[3])
    layout = on_canvas(extent, canvas, 0.075, cuts, 1.5, shrinks=True)
    assert max(np.divide(layout.fitted, layout.size)) > 0.5 or not any(lengths)
    for side, length, start, (before, after), own in zip(*layout[:3], cuts, extent, strict=True):
        assert length <= round(1.5 * own)
        for cut, free in ((before, start), (after, side - start - length)):
            assert (free <= 1 or layout.awkward) if cut else free >= 0


@pytest.mark.parametrize("background", ["white", None])
def test_a_shadow_lies_under_the_feet_unless_the_frame_cuts_them(background):
    look = Look(background, shadow=True)
    plain, shaded = (np.asarray(publish(block((150, 100, 250, 500)), replace(look, shadow=on)), int) for on in (0, 1))
    darker = np.abs(plain - shaded).max(axis=2)
    assert darker[501, 200] > 40 > darker[510, 200] and not darker[:480].any() and not darker[520:].any()
    assert not darker[100:500, 150:250].any()
    cut = block((150, 100, 250, 600))
    assert publish(cut, look) == publish(cut, replace(look, shadow=False))


@pytest.mark.parametrize("rows", [None, 1200], ids=["whole", "cut"])
def test_a_large_photos_listing_is_the_same_from_a_smaller_cut_out(rows):
    result, look = read_figure(figure(scale=8)), replace(PRESETS["marketplace"], canvas=(300, 300))
    photo, mask = Photo(result.photo.rgb[:rows]), result.mask("person")[:rows]
    small, whole = cut_out_for(photo, mask, look), cut_out_pixels(photo, mask)
    assert len(small) < len(whole) / 2 and lay_out(small, look)[1][3:] == lay_out(whole, look)[1][3:]
    assert np.abs(np.asarray(publish(small, look), int) - publish(whole, look)).mean() < 2
