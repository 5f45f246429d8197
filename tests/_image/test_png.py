import io

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from dresscut._image.png import png


@given(st.integers(1, 140), st.integers(1, 9), st.sampled_from([(), (3,), (4,)]))
def test_our_png_files_read_back_in_two_decoders(height, width, channels):
    pixels = np.random.default_rng(height).integers(0, 256, (height, width, *channels), np.uint8)
    data = png(pixels[::-1])
    assert np.array_equal(np.asarray(Image.open(io.BytesIO(data))), pixels[::-1])
    by_libpng = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    assert np.array_equal(np.atleast_3d(by_libpng)[..., :3][::-1, :, ::-1], np.atleast_3d(pixels)[..., :3])


def test_the_same_pixels_give_the_same_bytes_wherever_memory_lies():
    pixels, files, held = np.zeros((3, 300), np.uint8), set(), []
    for _ in range(20_000):
        files.add(png(pixels))
        held.append(np.empty(90_000, np.uint8))
    assert len(files) == 1
