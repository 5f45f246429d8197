import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from sklearn.metrics import jaccard_score

from dresscut.evaluate import measures


def square(x, y, side=200):
    mask = np.zeros((800, 600), bool)  # a diagonal of 1000, so outlines may be 2 pixels apart
    mask[y : y + side, x : x + side] = True
    return mask


@pytest.mark.parametrize(
    ("found", "iou", "boundary"),
    [
        pytest.param(square(100, 100), 1, 1, id="same"),
        pytest.param(square(102, 100), 198 / 202, 1, id="within the tolerance"),
        pytest.param(square(103, 103, 194), 0.97**2, 0, id="just past it"),
        pytest.param(square(350, 400), 0, 0, id="apart"),
        pytest.param(square(0, 0, 0), 0, 0, id="missed"),
        pytest.param(square(100, 100) | square(350, 400), 0.5, 2 / 3, id="one too many"),
    ],
)
def test_overlap_and_boundary(found, iou, boundary):
    assert measures.iou(found, square(100, 100)) == pytest.approx(iou)
    assert measures.boundary_f(found, square(100, 100)) == pytest.approx(boundary)


@given(arrays(bool, (9, 7)), arrays(bool, (9, 7)))
def test_mask_measures_are_symmetric_and_bounded(a, b):
    for measure in (measures.iou, measures.boundary_f):
        assert 0 <= measure(a, b) == pytest.approx(measure(b, a))
        assert measure(a, b) <= measure(a, a) == 1


def test_pck_counts_upper_joints_within_a_tenth_of_the_true_box():
    truth = np.linspace([0, 0], [50, 200], 14)
    found = truth.copy()
    found[:6] += 500
    found[6, 0] += 19
    found[7:9, 0] += 21
    assert measures.pck(found, truth) == 6 / 8


def test_pooled_iou_matches_scikit_learn_and_skips_ignored_pixels():
    found, truth = np.random.default_rng(0).integers(4, size=(2, 3, 20, 20), dtype=np.uint8)
    truth[:, :5] = 255
    areas = np.array([measures.class_areas(a, b, 6) for a, b in zip(found, truth, strict=True)])
    expected = jaccard_score(truth[:, 5:].ravel(), found[:, 5:].ravel(), average="macro")
    assert measures.pooled_iou(areas.sum(axis=0)) == pytest.approx(expected)


def test_interval_is_about_two_standard_errors_each_way():
    values = np.random.default_rng(1).normal(0.8, 0.1, 100)
    error = 1.96 * values.std() / 10
    assert measures.interval(values) == pytest.approx((values.mean() - error, values.mean() + error), abs=0.002)
