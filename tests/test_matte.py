import io

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from shop_scenes import figure, noise, read_figure

from dresscut._image.drawing import class_colour
from dresscut._image.sheet import picture_sheet
from dresscut.matte import cut_out, cut_out_pixels
from dresscut.overlay import overlay
from dresscut.photo import Photo, read_photo

RED, GREEN = np.array([190, 30, 60]), np.array([20, 220, 40])


def disc(height, width, blur):
    """A red disc on green, and its true alpha."""
    y, x = np.ogrid[:height, :width]
    solid = np.hypot(y - height / 2, x - width / 2) < 0.4 * min(height, width)
    alpha = cv2.GaussianBlur(solid.astype(np.float32), (0, 0), blur)[..., None]
    return Photo(np.rint(alpha * RED + (1 - alpha) * GREEN).astype(np.uint8)), alpha[..., 0]


@pytest.mark.parametrize(("size", "blur"), [((101, 133), 0.7), ((101, 133), 1.2), ((301, 4301), 2.5)])
def test_the_edge_is_soft_and_free_of_the_old_background(size, blur):
    photo, alpha = disc(*size, blur)
    mask = alpha > 0.5
    rgba = np.asarray(cut_out(photo, mask))
    assert np.abs(rgba[..., 3] / 255 - alpha).sum() < 0.5 * np.abs(mask - alpha).sum()
    assert np.abs(rgba[rgba[..., 3] > 60][:, :3] - RED).max() < 25
    assert not rgba[rgba[..., 3] == 0].any()


def test_a_mask_a_pixel_too_wide_leaves_no_fringe():
    photo, alpha = disc(101, 133, 0.5)
    mask = cv2.dilate((alpha > 0.5).view(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))).view(bool)
    rgba = cut_out_pixels(photo, mask)
    green_on_black = rgba[..., 1] * (rgba[..., 3] / 255)
    assert green_on_black.max() < 0.25 * (photo.rgb[..., 1] * mask).max()


def test_a_thin_strap_and_a_white_garment_on_white_survive():
    mask = np.zeros((60, 60), bool)
    mask[5:55, 20:22] = mask[30:55, 10:50] = True
    rgb = np.where(mask[..., None], RED, GREEN).astype(np.uint8)
    assert cut_out_pixels(Photo(rgb), mask)[8:28, 20:22, 3].min() > 200
    white = cut_out_pixels(Photo(np.full_like(rgb, 255)), mask)
    assert ((white[..., 3] > 127) != mask).sum() <= 8


def skirt(wall, cloth, hem):
    """A photo of a skirt whose hem is of "tulle", of "lace" or in "shade"; its mask, and its true alpha."""
    y, x = np.indices((260, 260))
    mask, low = (abs(x - 130) < 30 + 0.3 * y) & (y > 30) & (y < 230), y > 170
    gaps = {"tulle": 0.5 + 0.15 * np.sin(60 * (x - 130) / (y + 100)), "lace": np.hypot(x % 10 - 5, y % 10 - 5) < 3.3}
    alpha = cv2.GaussianBlur(mask * (1.0 - low * gaps.get(hem, 0)), (0, 0), 0.6)[..., None]
    light = (0.93 + 0.07 * np.sin(x / 7)) * np.where(low & (hem == "shade"), 0.6, 1)
    return Photo(np.rint(alpha * light[..., None] * cloth + (1 - alpha) * wall).astype(np.uint8)), mask, alpha[..., 0]


HEM = np.s_[178:224, 60:200]


@pytest.mark.parametrize("hem", ["tulle", "lace"])
@pytest.mark.parametrize(("wall", "cloth"), [((20, 170, 70), (235, 235, 235)), ((40, 110, 210), (25, 25, 25))])
def test_sheer_cloth_is_partly_clear_and_loses_the_walls_colour(wall, cloth, hem):
    photo, mask, alpha = skirt(wall, cloth, hem)
    rgba = cut_out_pixels(photo, mask)
    assert np.abs(rgba[..., 3] / 255 - alpha)[HEM].mean() < 0.5 * (1 - alpha[HEM]).mean()
    tint = np.ptp(rgba[..., :3], axis=2) * (rgba[..., 3] / 255)
    assert tint[HEM].mean() < 0.35 * np.ptp(photo.rgb, axis=2)[HEM].mean()


@pytest.mark.parametrize("wall", [(20, 170, 70), (20, 20, 20), (128, 128, 128), (255, 255, 255)])
def test_a_hem_in_shade_stays_opaque(wall):
    photo, mask, _ = skirt(wall, (200, 200, 210), "shade")
    assert cut_out_pixels(photo, mask)[..., 3][HEM].min() == 255


@pytest.mark.parametrize(
    ("wall", "panel"),
    [((40, 110, 210), (70, 70, 140)), ((235, 170, 70), (150, 100, 55))],
    ids=["navy before blue", "skin before orange"],
)
def test_what_is_only_of_the_walls_hue_stays_opaque(wall, panel):
    photo, mask, _ = skirt(wall, (25, 25, 25), "shade")
    photo.rgb[171:][mask[171:]] = panel
    assert cut_out_pixels(photo, mask)[..., 3][HEM].min() == 255


def test_loose_strands_past_the_mask_are_kept():
    photo, mask, _ = skirt((40, 110, 210), (25, 25, 25), "shade")
    strands = np.zeros(mask.shape, np.uint8)
    for y in range(50, 150, 7):
        cv2.line(strands, (x := round(157 + 0.3 * y), y), (x + 22, y + 22), 255, 1, cv2.LINE_AA)
    photo.rgb[:] = photo.rgb + strands[..., None] / 255 * (25.0 - photo.rgb)
    far = ~cv2.dilate(mask.view(np.uint8), np.ones((9, 9), np.uint8)).view(bool)
    alpha = cut_out_pixels(photo, mask)[..., 3]
    assert alpha[far & (strands > 150)].mean() > 90 and alpha[far & (strands == 0)].mean() < 1


def test_a_files_own_transparency_and_colours_are_kept():
    _, alpha = disc(81, 81, 0.8)
    rgba = np.dstack([noise(81, 81), np.rint(255 * alpha).astype(np.uint8)])
    rgba[35:45, 35:45, 3] = 100
    seen = rgba[..., 3] > 0
    assert np.array_equal(cut_out_pixels(read_photo(rgba), alpha > 0.1)[seen], rgba[seen])


@given(st.integers(1, 90), st.integers(1, 90), st.integers(0, 99), st.sampled_from([1, 40]))
def test_only_the_band_along_the_edge_changes(height, width, seed, stretch):
    photo = Photo(noise(height, width * stretch, seed))
    mask = cv2.resize(noise(3, 3, seed)[..., 0], (width * stretch, height)) > 128
    rgba, far = cut_out_pixels(photo, mask), np.ones((7 if stretch == 1 else 27,) * 2, np.uint8)
    inside, outside = (cv2.erode(side.view(np.uint8), far).view(bool) for side in (mask, ~mask))
    assert np.array_equal(rgba[inside][:, :3], photo.rgb[inside]) and (rgba[inside][:, 3] == 255).all()
    assert not rgba[outside].any()


def test_the_overlay_tints_garments_and_names_them_in_a_legend():
    result = read_figure(figure())
    picture = np.asarray(overlay(result))
    assert np.array_equal(picture[150:180, :121], result.photo.rgb[150:180])
    for garment in result.garments:
        colour = class_colour(result.classes.index(garment.label))
        assert (picture[:, 121:] == colour).all(axis=2).any() and (picture[:, :121] == colour).all(axis=2).any()
    assert Image.open(io.BytesIO(read_figure(figure(scale=14))._repr_png_())).height == 640
    assert len({class_colour(index) for index in range(256)}) == 256


def test_a_sheet_puts_pictures_in_rows():
    pictures = [(np.full((9, 400, 3), 40 * n, np.uint8), "платье " * 90 + "\n\udcff") for n in range(5)]
    sheet = picture_sheet(iter(pictures), columns=3, cell=(100, 50))
    assert sheet.size == (332, 192) and sheet.getpixel((166, 125)) == (160, 160, 160)
