import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import dresscut
from dresscut._image.resample import resize
from dresscut._util.boxes import mask_box
from dresscut.dataset import IGNORE, read_examples
from dresscut.evaluate.measures import iou
from dresscut.names import BODY_PARTS
from dresscut.network import network_identity
from dresscut.network.framing import PATCH
from dresscut.network.session import load_network
from dresscut.training.labels.store import ID, LabelStore
from dresscut.training.network import batches, distillation, learner, loop, model, recipe
from dresscut.training.network.corpus import Corpus
from dresscut.training.network.figures import Figure, mirrored
from dresscut.training.network.initial import new_network
from dresscut.training.network.losses import losses
from dresscut.training.network.model import SMALL, Network
from dresscut.training.network.synthesis import draw_stacks
from dresscut.training.network.wardrobe import in_overalls, in_scarf, in_socks, reclothed


@pytest.fixture(scope="module")
def corpus(labelled, tmp_path_factory):
    work = tmp_path_factory.mktemp("work")
    return Corpus(read_examples(labelled), LabelStore(work), work)


@pytest.fixture
def small_batches(monkeypatch):
    """Two packs, each of one crop and one small photo."""
    for module in (batches, learner):
        monkeypatch.setattr(module, "CROPS", 1)


@given(seed=st.integers(0, 10**6), framed=st.booleans())
def test_a_stacks_targets_fit_its_pictures(corpus, seed, framed):
    (stack,) = draw_stacks(corpus, np.random.default_rng(seed), framed, 1, 2)
    height, width = stack[0].rgb.shape[:2]
    assert height % PATCH == width % PATCH == 0
    for sample in stack:
        assert sample.labels.shape == sample.instances.shape == sample.parts.shape == (height // 2, width // 2)
        assert np.array_equal(sample.instances > 0, (sample.labels > 0) & (sample.labels != IGNORE))
        assert sample.heat is None or (sample.heat.shape == (14, height // 8, width // 8) and sample.heat.max() <= 1)
        assert not (framed and sample.turn)


def test_a_picture_gets_the_same_answer_in_a_stack_as_alone(corpus):
    network, pictures = Network(), torch.from_numpy(np.stack([resize(corpus[n].rgb, (64, 96)) for n in range(3)]))
    with torch.no_grad():
        _, together = network([pictures[:1, :48], pictures])
        (alone,) = network([pictures[2:]])
    assert all(torch.allclose(ours[2], theirs[0], atol=1e-3) for ours, theirs in zip(together, alone, strict=True))


def test_a_class_that_the_labels_may_lack_costs_less_where_it_is_predicted(corpus):
    stack = batches.draw_pack(corpus, [1], 0.3)[0]
    with torch.no_grad():
        (output,) = Network()([stack.rgb])
    output.logits[:, ID["belt"]] += 9
    lacking = stack._replace(unmarked=torch.arange(17)[None] == ID["belt"])
    assert losses(output, lacking, True)["classes"] < 0.9 * losses(output, stack, True)["classes"]


def test_a_student_that_answers_as_its_teacher_does_has_only_features_to_learn(corpus, small_batches, monkeypatch):
    monkeypatch.setattr(distillation, "CROPS", 1)
    monkeypatch.setattr(distillation, "pretrained", lambda model, name: mean_colours)
    monkeypatch.setattr(model, "LARGE", SMALL)
    student, other, pack = Network(), Network(), batches.draw_pack(corpus, [2], 0.3)
    other.decoder.head2.bias.data[ID["hat"]] += 5
    terms = []
    for network in (student, other):
        teacher = distillation.Larger(network)
        terms.append(learner.Learner(student).gradient(pack, teacher, teacher.answers(pack))[1])
    assert terms[0]["taught classes"] < 1e-3 < 0.02 < terms[1]["taught classes"]
    assert terms[0]["taught features"] > 0.1


def mean_colours(pixels):
    return SimpleNamespace(pooler_output=pixels.mean((2, 3)).repeat(1, 256))


def test_one_fabric_makes_a_dress_and_two_keep_a_top_and_skirt():
    labels = np.zeros((60, 20), np.uint8)
    labels[5:30], labels[30:55] = ID["top"], ID["skirt"]
    figure = Figure(np.full((60, 20, 3), 128, np.uint8), labels, 0 * labels, None, True)
    fabrics = np.full((4, 4, 3), 20, np.uint8), np.full((4, 4, 3), 220, np.uint8)
    changed = [reclothed(figure, fabrics, np.random.default_rng(seed)) for seed in range(12)]
    outcomes = {(one.has("dress").any(), abs(int(one.rgb[15, 10, 0]) - int(one.rgb[45, 10, 0])) < 9) for one in changed}
    assert outcomes == {(True, True), (False, False)}


def standing(size=1):
    """Somebody in a top, shorts and shoes, who is 400 x `size` pixels tall."""
    rows = np.repeat([ID[name] for name in ("skin", "top", "pants", "skin", "shoes")], [60, 140, 100, 80, 20])
    labels = np.pad(np.tile(rows.astype(np.uint8)[:, None], 90), ((0, 0), (15, 15))).repeat(size, 0).repeat(size, 1)
    parts = np.zeros_like(labels)
    parts[: 50 * size], parts[300 * size :] = (BODY_PARTS.index(name) + 1 for name in ("face", "left leg"))
    joints = np.column_stack(
        [[40, 40, 40, 80, 80, 80, 20, 20, 20, 100, 100, 100, 60, 60], [380, 290, 200, 200, 290, 380] + [65] * 7 + [0]]
    )
    return Figure(np.full((*labels.shape, 3), 128, np.uint8), labels, parts, joints * float(size), True)


@given(st.integers(0, 10**6))
def test_added_clothes_lie_where_they_are_worn(seed):
    figure, rng, cloth = standing(), np.random.default_rng(seed), np.zeros((4, 4, 3), np.uint8)
    lender = standing(2)
    lender.labels[80:240, 100:140] = ID["scarf"]
    assert mask_box(in_scarf(figure, lender, cloth, rng).has("scarf")) == (50, 50, 70, 120)
    overalls = in_overalls(figure, cloth, rng)
    assert overalls.has("jumpsuit")[130:300, 60].all()
    assert overalls.has("top")[70, 60]
    socks = in_socks(figure, rng).has("legwear")
    assert socks[378, [40, 80]].all()
    assert (figure.labels[socks] == ID["skin"]).all()


def test_mirroring_swaps_left_and_right():
    joints, parts = np.zeros((14, 2)), np.zeros((9, 10), np.uint8)
    joints[6], parts[7, 2], parts[1, 2] = (2, 7), BODY_PARTS.index("right hand") + 1, BODY_PARTS.index("face") + 1
    figure = mirrored(Figure(np.zeros((9, 10, 3), np.uint8), 0 * parts, parts, joints, True))
    assert figure.joints[11].tolist() == [7, 7]
    assert [BODY_PARTS[n - 1] for n in figure.parts[[7, 1], 7]] == ["left hand", "face"]


def test_training_starts_from_the_answers_of_the_initial_file(corpus):
    network = new_network(SMALL, load_network())
    stored = load_network().predict(picture := resize(corpus[0].rgb, (224, 224)), (0, 0, 224, 224), 196)
    with torch.no_grad():
        logits = network([torch.from_numpy(picture[None])])[0].logits[0].numpy()
    assert np.abs(logits - stored.logits).mean() < 0.05 * stored.logits.std()  # the file's are quantised


def test_a_resumed_run_is_the_same_run(corpus, tmp_path, small_batches, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_EVERY", 1)
    nothing, length = Corpus([], LabelStore(tmp_path), tmp_path), loop.Length(steps=2)

    def interrupt(line):
        raise KeyboardInterrupt

    def trainer(name):
        return loop.Trainer(learner.Learner(new_network(SMALL, None)), tmp_path / name)

    with pytest.raises(KeyboardInterrupt):
        trainer("a.pt").run(corpus, nothing, length, interrupt)
    resumed, straight = trainer("a.pt"), trainer("b.pt")
    assert resumed.progress.step == 1
    for one in (resumed, straight):
        one.run(corpus, nothing, length, print)
    assert all(map(torch.equal, resumed.learner.best.parameters(), straight.learner.best.parameters()))
    assert not all(map(torch.equal, resumed.learner.best.blocks.parameters(), Network().blocks.parameters()))


def test_tuning_for_a_time_gives_a_whole_model_and_spares_a_file_in_the_way(
    labelled, astronaut, tmp_path, small_batches, caplog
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
    assert "quantization" not in caplog.text
