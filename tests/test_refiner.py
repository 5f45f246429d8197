import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shop_scenes import noise

from dresscut.refiner import session
from dresscut.refiner.session import SURE, refine


@given(st.sampled_from(["mask", "alpha"]), st.integers(1, 70), st.integers(1, 70))
def test_any_shape_gets_finite_logits(task, height, width):
    logits = refine(task, noise(height, width), noise(height, width, 1)[..., 0] - np.float32(128))
    assert logits.shape == (height, width) and np.isfinite(logits).all()


@pytest.mark.parametrize("shape", [(420, 150), (150, 420)])
def test_strips_leave_no_seam(shape, monkeypatch):
    mask = cv2.resize(noise(5, 5)[..., 0], shape[::-1], interpolation=cv2.INTER_CUBIC) > 128
    rgb = np.where(mask[..., None], (190, 30, 60), (220, 220, 210)).astype(np.uint8)
    prior = cv2.blur(np.where(mask, np.float32(SURE), np.float32(-SURE)), (9, 9))
    whole = refine("mask", rgb, prior)
    monkeypatch.setattr(session, "_AT_ONCE", 25_000)
    assert np.mean((refine("mask", rgb, prior) > 0) != (whole > 0)) < 0.002
