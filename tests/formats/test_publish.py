import io

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from dresscut import DresscutError
from dresscut.formats.publish import PRESETS, Look, publish, published_file
from dresscut.geometry import mask_box
from dresscut.png import png

TOP = np.zeros((203, 121, 4), np.uint8)
TOP[36:90, 40:80] = (200, 30, 40, 255)


@given(st.integers(1, 140), st.integers(1, 9), st.sampled_from([(), (3,), (4,)]))
def test_our_png_files_read_back_in_two_decoders(height, width, channels):
    pixels = np.random.default_rng(height).integers(0, 256, (height, width, *channels), np.uint8)
    data = png(pixels[::-1])
    assert np.array_equal(np.asarray(Image.open(io.BytesIO(data))), pixels[::-1])
    by_libpng = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    assert np.array_equal(np.atleast_3d(by_libpng)[..., :3][::-1, :, ::-1], np.atleast_3d(pixels)[..., :3])


def test_the_marketplace_picture():
    picture = Image.open(io.BytesIO(published_file(TOP, PRESETS["marketplace"])))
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
