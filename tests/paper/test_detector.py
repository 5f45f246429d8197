import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from paper_scenes import SIDE, scene
from scipy.signal import correlate

from dresscut._image.resample import rescale
from dresscut.evaluate.measures import pck
from dresscut.paper import hog, inference
from dresscut.paper.colours import colour_bins, torso_likeness
from dresscut.paper.detector import detect
from dresscut.paper.inference import Mixture, best_pose, responses
from dresscut.paper.model import load_model
from dresscut.paper.skeleton import ANKLE, JOINT_PARTS, MIRRORED, PARENTS, both_sides, parts_from_joints


def random_mixture(random, parts, types):
    springs = random.uniform(-0.5, 0.5, (parts, types, 2, 2))
    springs[..., 0] = 10 ** random.uniform(-2, 0.5, (parts, types, 2))
    filters = random.normal(size=(parts, types, 5, 5, hog.CHANNELS))
    arrays = filters, random.uniform(-4, 4, (parts, types, 2)), springs, random.normal(size=(parts, types, types))
    return Mixture(*(array.astype(np.float32) for array in arrays))


def total(mixture, scores, parents, pose):
    """A pose's score, straight from its definition. A pose is a (type, y, x) per part."""
    value = scores[0][pose[0]] + mixture.biases[0, 0, pose[0][0]]
    for part in np.flatnonzero(parents >= 0):
        (kind, y, x), (above, parent_y, parent_x) = pose[part], pose[parents[part]]
        stretch = np.array([x - parent_x, y - parent_y]) - mixture.anchors[part, kind]
        cost = mixture.springs[part, kind, :, 0] @ stretch**2 + mixture.springs[part, kind, :, 1] @ stretch
        value += scores[part, kind, y, x] + mixture.biases[part, above, kind] - cost
    return value


@given(
    st.integers(0, 999),
    st.sampled_from([(1, 1), (1, 5), (5, 1), (2, 3)]),
    st.sampled_from([(-1, 0, 1), (-1, 0, 0), (-1, -1, 0)]),
)
def test_inference_finds_what_trying_every_pose_finds(seed, shape, parents):
    random, parents = np.random.default_rng(seed), np.array(parents)
    mixture = random_mixture(random, 3, 2)
    scores = random.normal(size=(3, 2, *shape)).astype(np.float32)
    best = max(total(mixture, scores, parents, pose) for pose in itertools.product(np.ndindex(2, *shape), repeat=3))
    score, (cells, types) = best_pose(mixture, scores.copy(), parents)
    pose = [(kind, y, x) for kind, (x, y) in zip(types, cells, strict=True)]
    assert score == pytest.approx(best, abs=1e-3)
    assert total(mixture, scores, parents, pose) == pytest.approx(best, abs=1e-3)


def test_responses_are_correlations(monkeypatch):
    monkeypatch.setattr(inference, "_CHUNK", 20)
    random = np.random.default_rng(0)
    mixture, features = random_mixture(random, 2, 3), random.random((11, 13, hog.CHANNELS), np.float32)
    expected = correlate(features, mixture.filters[1, 2], "valid")[..., 0]
    np.testing.assert_allclose(responses(mixture, features)[1, 2], expected, atol=1e-3)


@pytest.mark.parametrize(("degrees", "channel"), [(0, 0), (40, 2), (120, 6), (180, 9), (300, 15)])
def test_hog_puts_a_slope_in_its_direction(degrees, channel):
    y, x = np.mgrid[-12:12, -12:12]
    ramp = 128 + 6 * (x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees)))
    cell = hog.cell_features(np.dstack([ramp.round().astype(np.uint8)] * 3))[3, 3]
    assert cell[:18].argmax() == channel
    assert cell[18:27].argmax() == channel % 9
    assert cell[:27].max() == pytest.approx(0.4)


def test_hog_ignores_contrast_and_marks_its_padding():
    noise = np.random.default_rng(0).integers(0, 120, (21, 30, 3), np.uint8)
    faint, strong = hog.cell_features(noise, 2), hog.cell_features(2 * noise, 2)
    np.testing.assert_allclose(faint[..., :32], strong[..., :32], atol=1e-3)
    assert faint.shape == (9, 11, hog.CHANNELS)
    assert np.count_nonzero(faint[..., hog.OUTSIDE]) == 9 * 11 - 5 * 7


def test_the_skeleton_is_symmetric_and_holds_the_joints():
    joints = np.random.default_rng(0).random((14, 2))
    np.testing.assert_array_equal(parts_from_joints(joints)[JOINT_PARTS], joints)
    np.testing.assert_array_equal(PARENTS[MIRRORED][1:], MIRRORED[PARENTS[1:]])


def test_likeness_picks_out_the_torsos_colour():
    drawn = scene()
    likeness = torso_likeness(drawn.rgb, drawn.centres, SIDE)[colour_bins(drawn.rgb)]
    assert likeness[drawn.dress].mean() > 0.95
    assert likeness[~drawn.dress].mean() < 0.1


@pytest.mark.parametrize(("scale", "margin", "hem"), [(1, 0, 300), (0.5, 0, 400), (2, 300, 340)])
def test_the_shipped_detector_finds_joints_and_hem_at_any_size(scale, margin, hem):
    drawn = scene(hem=hem)
    rgb = rescale(np.pad(drawn.rgb, ((margin, margin // 3), (margin, 0), (0, 0)), "edge"), scale)
    found = detect(rgb, load_model().detector)
    centres = found.centres / scale - margin
    assert found.score > 0
    assert pck(centres[JOINT_PARTS], drawn.joints) == 1
    assert centres[both_sides(ANKLE), 1] == pytest.approx(hem, abs=SIDE / 2)
