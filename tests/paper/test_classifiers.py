import numpy as np
import pytest
from paper_scenes import SIDE, scene
from sklearn.svm import SVC, OneClassSVM

from dresscut.evaluate.measures import iou, share
from dresscut.paper import svm
from dresscut.paper.boxes import BOTTOM, TOP, lay_out
from dresscut.paper.descriptor import band_power, describe
from dresscut.paper.grabcut import grab_cut
from dresscut.paper.pipeline import Stages
from dresscut.paper.probability import learn_probability_map
from dresscut.paper.settings import DEFAULT, PAPER
from dresscut.paper.skeleton import ANKLE, HEAD, KNEE, OTHER_SIDE, SHIN, THIGH


def laid_out(drawn):
    layout = lay_out(drawn.rgb, drawn.centres, SIDE)
    return layout, layout.shrink(drawn.dress)


@pytest.fixture(scope="module")
def probability():
    return learn_probability_map(laid_out(scene(n, 300 + 20 * n)) for n in range(5))


def test_boxes_are_forty_pixels_and_close_around_the_dress():
    drawn = scene()
    layout, dress = laid_out(drawn)
    assert len(layout.covers) == 28
    np.testing.assert_array_equal(layout.covers[KNEE].cells, np.arange(1600))
    assert layout.corners[BOTTOM, :2, 0] == pytest.approx(layout.centres[[ANKLE, ANKLE + OTHER_SIDE], 0])
    assert layout.corners[TOP, :, 1].mean() < layout.corners[BOTTOM, :, 1].mean()
    assert share(layout.envelope, dress) == 1
    assert not layout.envelope[:, [0, -1]].any()
    assert iou(layout.enlarge(dress, drawn.dress.shape), drawn.dress) > 0.98


def test_the_probability_map_is_the_share_of_photos():
    layout, dress = laid_out(scene())
    learned = learn_probability_map([(layout, dress)] * 3 + [(layout, np.zeros_like(dress))])
    np.testing.assert_allclose(learned.boxes[KNEE].ravel(), 0.75 * dress.ravel()[layout.covers[KNEE].pixels])
    assert not learned.boxes[HEAD].any()
    assert iou(learned.over(layout) > 0.375, dress) > 0.95


def test_band_power_is_the_fourier_spectrum_by_frequency():
    grey = np.random.default_rng(0).uniform(0, 255, (37, 19)).astype(np.float32)
    spectrum = np.abs(np.fft.fft2(grey[16:24, 5:13]) / 64) ** 2
    band = np.hypot(*np.meshgrid(*[np.fft.fftfreq(8, 1 / 8)] * 2)).round().clip(max=4)
    np.testing.assert_allclose(band_power(grey)[20, 9], [spectrum[band == n].sum() for n in (1, 2, 3, 4)], rtol=1e-3)


def test_the_descriptor_tells_stripes_from_plain_cloth_of_the_same_colours():
    rgb = np.full((20, 40, 3), 200, np.uint8)
    rgb[:, :20:2] = 40
    features = describe(rgb, lab=False)
    np.testing.assert_array_equal(features[10, 9, :5], features[10, 31, :5])
    assert features[10, 9, 8] > features[10, 31, 8] + 2


@pytest.mark.parametrize("machine", [SVC(C=100, gamma=0.1), OneClassSVM(gamma=0.1, nu=0.1)])
def test_the_matrix_product_gives_libsvms_decision(machine):
    points = np.random.default_rng(0).normal(0, 2, (300, 9)).astype(np.float32)
    machine.fit(points[:100], points[:100, 0] > 0)
    np.testing.assert_allclose(svm.decision(machine, points), machine.decision_function(points), atol=1e-3)


def test_a_box_votes_with_its_mirror_and_its_neighbours():
    assert svm.voters(KNEE) == [KNEE, KNEE + OTHER_SIDE, THIGH, SHIN]
    assert svm.voters(ANKLE) == [ANKLE, ANKLE + OTHER_SIDE, SHIN, BOTTOM]


def test_the_vote_rejects_a_bag_that_fills_only_one_sides_boxes(probability):
    drawn = scene(hem=400)
    drawn.rgb[290:360, 100:140] = np.random.default_rng(0).normal((30, 160, 40), 3, (70, 40, 3))
    layout, dress = laid_out(drawn)
    votes = Stages(layout, probability).votes
    assert not votes[layout.rgb[..., 0] < 60].any()
    assert share(dress, votes) > 0.99
    assert share(votes, dress) > 0.1


@pytest.mark.parametrize("settings", [DEFAULT, PAPER], ids=["ours", "paper"])
@pytest.mark.parametrize("colour", [(20, 120, 40), (245, 245, 245)])
def test_the_svms_learn_each_photos_own_colours(probability, settings, colour):
    layout, dress = laid_out(scene(7, colour=colour))
    stages = Stages(layout, probability, settings)
    assert iou(stages.decisions > 0, dress) > 0.7
    assert iou(stages.second, dress) > 0.9
    assert not stages.second[~layout.envelope].any()


def test_without_positives_nothing_is_the_garment():
    layout, dress = laid_out(scene())
    decisions = svm.classify(describe(layout.rgb, True), layout, np.zeros_like(dress), ~layout.envelope, DEFAULT)
    assert (decisions < 0).all()


def test_grabcut_finds_a_plain_dress():
    layout, dress = laid_out(scene())
    assert iou(grab_cut(layout), dress) > 0.9
