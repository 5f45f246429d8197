import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import dresscut
from dresscut._image.resample import resize
from dresscut.dataset import IGNORE, read_examples
from dresscut.evaluate.measures import iou
from dresscut.names import BODY_PARTS
from dresscut.network import network_identity
from dresscut.network.framing import PATCH
from dresscut.network.session import SHIPPED, load_network
from dresscut.training.labels.store import ID, LabelStore
from dresscut.training.network import loop, recipe
from dresscut.training.network.corpus import Corpus
from dresscut.training.network.figures import Figure, mirrored
from dresscut.training.network.initial import load_weights
from dresscut.training.network.model import Network
from dresscut.training.network.synthesis import draw_sample
from dresscut.training.network.wardrobe import reclothed


@pytest.fixture(scope="module")
def corpus(labelled, tmp_path_factory):
    work = tmp_path_factory.mktemp("work")
    return Corpus(read_examples(labelled), LabelStore(work), work)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(loop, "BATCH", 2)


@given(seed=st.integers(0, 10**6))
def test_a_samples_targets_fit_its_picture(corpus, seed):
    sample = draw_sample(corpus, np.random.default_rng(seed))
    height, width = sample.rgb.shape[:2]
    assert height % PATCH == width % PATCH == 0
    assert sample.labels.shape == sample.instances.shape == sample.parts.shape == (height // 2, width // 2)
    assert np.array_equal(sample.instances > 0, (sample.labels > 0) & (sample.labels != IGNORE))
    assert sample.heat is None or (sample.heat.shape == (14, height // 8, width // 8) and sample.heat.max() <= 1)
    assert (sample.turn is None) == sample.framed


def test_one_fabric_makes_a_dress_and_two_keep_a_top_and_skirt():
    labels = np.zeros((60, 20), np.uint8)
    labels[5:30], labels[30:55] = ID["top"], ID["skirt"]
    figure = Figure(np.full((60, 20, 3), 128, np.uint8), labels, 0 * labels, None, True)
    fabrics = np.full((4, 4, 3), 20, np.uint8), np.full((4, 4, 3), 220, np.uint8)
    changed = [reclothed(figure, fabrics, np.random.default_rng(seed)) for seed in range(12)]
    outcomes = {(one.has("dress").any(), abs(int(one.rgb[15, 10, 0]) - int(one.rgb[45, 10, 0])) < 9) for one in changed}
    assert outcomes == {(True, True), (False, False)}


def test_mirroring_swaps_left_and_right():
    joints, parts = np.zeros((14, 2)), np.zeros((9, 10), np.uint8)
    joints[6], parts[7, 2], parts[1, 2] = (2, 7), BODY_PARTS.index("right hand") + 1, BODY_PARTS.index("face") + 1
    figure = mirrored(Figure(np.zeros((9, 10, 3), np.uint8), 0 * parts, parts, joints, True))
    assert figure.joints[11].tolist() == [7, 7]
    assert [BODY_PARTS[n - 1] for n in figure.parts[[7, 1], 7]] == ["left hand", "face"]


def test_training_starts_from_the_answers_of_the_initial_file(corpus):
    load_weights(network := Network(), SHIPPED)
    stored = load_network().predict(picture := resize(corpus[0].rgb, (224, 224)), (0, 0, 224, 224), 196)
    with torch.no_grad():
        logits = network([torch.from_numpy(picture)])[0].logits.numpy()
    assert np.mean(logits.argmax(axis=0) == stored.logits.argmax(axis=0)) > 0.95


def test_a_resumed_run_is_the_same_run(corpus, tmp_path, small_batches, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_EVERY", 1)
    nothing, length = Corpus([], LabelStore(tmp_path), tmp_path), loop.Length(steps=2)

    def interrupt(line):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        loop.Trainer(tmp_path / "a.pt").run(corpus, nothing, length, 1, interrupt)
    resumed, straight = loop.Trainer(tmp_path / "a.pt"), loop.Trainer(tmp_path / "b.pt")
    assert resumed.progress.step == 1
    for trainer in (resumed, straight):
        trainer.run(corpus, nothing, length, 1, print)
    assert all(map(torch.equal, resumed.best.parameters(), straight.best.parameters()))
    assert not all(map(torch.equal, resumed.best.blocks.parameters(), Network().blocks.parameters()))


def test_tuning_for_a_time_gives_a_whole_model_and_spares_a_file_in_the_way(
    labelled, astronaut, tmp_path, small_batches
):
    output = tmp_path / "mine.onnx"
    output.write_text("an earlier network")

    def interrupt(line):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        recipe.train([labelled], output, report=interrupt, init="shipped", hours=1e-5)
    with pytest.raises(dresscut.DresscutError, match="these photos"):
        recipe.train([shutil.copytree(labelled, tmp_path / "other")], output, init="shipped")
    written = recipe.train([labelled], output, init="shipped", hours=1e-5)
    assert (output.read_text(), written.name) == ("an earlier network", "mine.new.onnx")
    assert network_identity(written) != network_identity()
    assert load_network(written).heads.keys() == load_network().heads.keys()
    assert iou(*(dresscut.segment(astronaut, model=model).mask("skin") for model in (written, None))) > 0.85
    assert not output.with_name("mine.onnx.work").exists()
