import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from wardrobe import BLACK, BLUE, RED, YELLOW, draw

from dresscut._image.feature_map import FeatureMap
from dresscut._util.boxes import box_slices, mask_box
from dresscut._util.numeric import sigmoid
from dresscut.catalog.appearance import measure, swatch
from dresscut.catalog.describer import Describer
from dresscut.catalog.likeness import closeness
from dresscut.catalog.metric import SHADES


def describe(rgb, mask=None, grid=None):
    mask = (rgb != 255).any(axis=2) if mask is None else mask
    grid = np.ones((6, 4, 384), np.float32) if grid is None else grid
    feature_map = FeatureMap((0, 0, *mask.shape[::-1]), np.zeros((17, 48, 32)), grid, grid, "drawn")
    box = mask_box(mask)
    return Describer().fitted.metric.embed(measure(swatch(rgb, box, mask[box_slices(box)], [feature_map])))


def score(first, second):
    slope, intercept = Describer().fitted.calibration.same
    return sigmoid(slope * closeness(np.square(first - second)[:-SHADES].sum()) + intercept)


def test_the_background_does_not_count():
    rgb = draw(dress=RED, stripes=BLUE)
    mask = (rgb != 255).any(axis=2)
    noise = np.random.default_rng(0).integers(0, 256, rgb.shape, np.uint8)
    assert np.allclose(describe(rgb), describe(np.where(mask[..., None], rgb, noise), mask), atol=0.02)


def test_patches_outside_the_garment_do_not_count():
    grid = np.ones((6, 4, 384), np.float32)
    grid[3:] = np.random.default_rng(0).normal(size=(3, 4, 384))
    assert np.array_equal(describe(draw(top=RED)), describe(draw(top=RED), grid=grid))


def test_size_and_mirroring_hardly_count():
    rgb = draw(dress=RED, stripes=YELLOW)
    large = cv2.resize(rgb[:, ::-1], None, fx=9, fy=9, interpolation=cv2.INTER_NEAREST)
    assert score(describe(rgb), describe(large)) > 0.95


@pytest.mark.parametrize(
    ("query", "near", "far"),
    [
        (draw(dress=RED), draw(dress=(220, 90, 40)), draw(dress=BLUE)),
        (draw(dress=BLACK), draw(dress=(45, 45, 45)), draw(dress=(20, 20, 70))),
        (draw(dress=RED, stripes=BLACK), draw(dress=BLACK, stripes=RED), draw(dress=(112, 27, 32))),
        (draw(dress=RED), draw(dress=RED)[::2, ::2], draw(pants=RED)),
    ],
    ids=["hue", "black is not navy", "pattern", "outline"],
)
def test_likeness_is_ordered_as_a_shopper_would(query, near, far):
    assert score(describe(query), describe(near)) > score(describe(query), describe(far))


@given(st.integers(1, 400), st.integers(1, 400), st.sampled_from([0, 0.002, 0.3, 1]), st.sampled_from([384, 768]))
def test_any_mask_and_any_network_give_a_bounded_vector(height, width, density, features):
    random = np.random.default_rng(height)
    mask = random.random((height, width)) < density
    mask[0, 0] = mask[-1, -1] = True
    grid = 50 * random.normal(size=(6, 4, features)).astype(np.float32)
    vector = describe(random.integers(0, 256, (height, width, 3), np.uint8), mask, grid)
    assert np.linalg.norm(vector) <= 1 + sum(part.reach for part in Describer().fitted.metric.projections.values())
