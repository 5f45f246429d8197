import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import dresscut
from dresscut.dataset import IGNORE, Example, read_examples
from dresscut.network import network_identity
from dresscut.network.framing import PATCH
from dresscut.network.session import load_network
from dresscut.training.network import recipe
from dresscut.training.network.corpus import Corpus, certain_tags, made_file
from dresscut.training.network.figures import ID, Figure, mirrored, reclothed
from dresscut.training.network.product_masks import firmest
from dresscut.training.network.scenes import draw_sample
from dresscut.training.network.self_labels import label_rest


@pytest.fixture(scope="module")
def corpus(labelled):
    return Corpus(read_examples(labelled), labelled / "made")


@given(seed=st.integers(0, 10**6))
def test_a_samples_targets_fit_its_picture(corpus, seed):
    sample = draw_sample(corpus, np.random.default_rng(seed))
    height, width = sample.rgb.shape[:2]
    assert height % PATCH == width % PATCH == 0
    assert sample.labels.shape == sample.owners.shape == (height // 2, width // 2)
    assert np.array_equal(sample.owners > 0, (sample.labels > 0) & (sample.labels != IGNORE))
    assert sample.heat is None or (sample.heat.shape == (14, height // 8, width // 8) and sample.heat.max() <= 1)


def test_one_fabric_makes_a_dress_and_two_keep_a_top_and_skirt():
    labels = np.zeros((60, 20), np.uint8)
    labels[5:30], labels[30:55] = ID["top"], ID["skirt"]
    figure = Figure(np.full((60, 20, 3), 128, np.uint8), labels, None, True)
    fabrics = np.full((4, 4, 3), 20, np.uint8), np.full((4, 4, 3), 220, np.uint8)
    changed = [reclothed(figure, fabrics, np.random.default_rng(seed)) for seed in range(12)]
    outcomes = {(one.has("dress").any(), abs(int(one.rgb[15, 10, 0]) - int(one.rgb[45, 10, 0])) < 9) for one in changed}
    assert outcomes == {(True, True), (False, False)}


def test_mirroring_swaps_left_and_right():
    joints = np.zeros((14, 2))
    joints[6] = (2, 7)
    figure = mirrored(Figure(np.zeros((9, 10, 3), np.uint8), np.zeros((9, 10), np.uint8), joints, True))
    assert figure.joints[11].tolist() == [7, 7]


def test_a_dress_tag_beside_a_top_is_not_trusted(astronaut):
    assert certain_tags(Example("a", astronaut, tags=("dress", "top"))) is None
    assert certain_tags(Example("a", astronaut, tags=("dress", "bag"))) == {"dress", "bag"}


def test_the_firm_mask_that_agrees_is_chosen():
    rough = np.indices((20, 20))[0] < 10
    firm = np.where(rough, 9, -9).astype(np.float32)
    assert np.array_equal(firmest(np.stack([-firm, firm / 18, firm]), rough), firm)
    assert (firmest(np.stack([-firm, firm / 18]), rough) < 0).all()


def test_self_labelling_keeps_a_known_mask(astronaut, tmp_path):
    mask = dresscut.segment(astronaut).mask("garments")
    example = Example("a", astronaut, subject="jumpsuit", mask=lambda: mask)
    label_rest([example], load_network(), tmp_path, print)
    labels = np.asarray(Image.open(made_file(tmp_path, example)))
    assert np.array_equal(labels == ID["jumpsuit"], mask)
    assert labels[130, 225] == ID["skin"]


def test_an_interrupted_run_resumes_and_gives_a_model_that_segment_takes(labelled, astronaut, tmp_path):
    output, lines = tmp_path / "mine.onnx", []

    def interrupt(line):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        recipe.train([labelled], output, 3, interrupt)
    with pytest.raises(dresscut.DresscutError, match="these photos"):
        recipe.train([shutil.copytree(labelled, tmp_path / "other")], output, 3)
    recipe.train([labelled], output, 3, lines.append)
    assert lines[0] == "resuming at step 1"
    assert network_identity(output) != network_identity()
    assert dresscut.segment(astronaut, model=output).labels.shape == (512, 512)
    assert not output.with_name("mine.onnx.work").exists()
