import numpy as np
import onnxruntime
import pytest
import torch

from dresscut.dataset import read_examples
from dresscut.errors import DresscutError
from dresscut.training.labels.store import LabelStore
from dresscut.training.refiner import saving_to, train
from dresscut.training.refiner.learner import Learner
from dresscut.training.refiner.model import onnx_file
from dresscut.training.refiner.samples import FIRST_PLANE, sample
from dresscut.training.refiner.sources import Sources

TINY = (8, 8, 8, 8)


@pytest.fixture(scope="module")
def samples(labelled):
    sources, rng = Sources(), np.random.default_rng(0)
    for example in read_examples(labelled):
        sources.add(example, LabelStore(labelled / "none"))
    return np.stack([planes for _ in range(40) if (planes := sample(rng, sources)) is not None])


@pytest.mark.parametrize("task", FIRST_PLANE)
def test_a_prior_is_near_its_truth_but_not_the_same(samples, task):
    prior, truth = (samples[:, FIRST_PLANE[task] + n] > 127 for n in range(2))
    assert 0.002 < np.mean(prior != truth) < 0.08


def test_a_learner_improves_and_its_file_gives_the_same_logits_at_another_size(samples):
    torch.manual_seed(0)
    batch = torch.from_numpy(samples[:2, :, 64:128, 64:128].copy())
    learner, planes = Learner("mask", TINY, batch), batch[:, :4].float()
    planes[:, 3] = (planes[:, 3] - 128) / 16

    def error():
        return (learner.model(planes)[:, 0].sigmoid() - batch[:, 4] / 255).abs().mean().item()

    before = error()
    for _ in range(25):
        learner.step(batch, 1)
    assert error() < 0.7 * before
    (logits,) = onnxruntime.InferenceSession(onnx_file(learner.model)).run(None, {"planes": planes.numpy()})
    assert np.allclose(logits, learner.model.eval()(planes).detach(), atol=0.01)


def test_training_writes_each_design(labelled, tmp_path):
    train(read_examples(labelled), LabelStore(tmp_path), 1, print, saving_to(tmp_path), {"alpha": ("alpha", TINY)})
    assert [file.name for file in tmp_path.iterdir()] == ["alpha.onnx"]


def test_photos_without_label_maps_are_refused(tmp_path):
    with pytest.raises(DresscutError, match="label maps"):
        train([], LabelStore(tmp_path), 1, print, saving_to(tmp_path))
