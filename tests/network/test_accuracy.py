"""The shipped network is held to the figures of docs/figures.md, less about one photo for other CPUs' rounding."""

from importlib import import_module
from pathlib import Path

import pytest

from dresscut.dataset import read_examples
from dresscut.evaluate import evaluate
from dresscut.parallel import limit_threads

RUNS = [
    ("street", None, {"iou/dress": 0.808, "iou/layered-dress": 0.65, "miou": 0.578, "pck": 0.98}, 0.03),
    ("blog", None, {"iou/dress": 0.87, "iou/layered-dress": 0.79}, 0.06),
    ("mannequin", None, {"iou/dress": 0.93}, None),
    ("street", "dress", {"iou/dress": 0.928, "boundary_f/dress": 0.77}, None),
    ("blog", "dress", {"iou/dress": 0.918, "boundary_f/dress": 0.76}, None),
    ("mannequin", "dress", {"iou/dress": 0.97, "boundary_f/dress": 0.893}, None),
    ("studio", "subject", {"iou": 0.95}, None),
    ("flatlay", None, {"named_right": 0.89}, None),
    ("empty", None, {"nothing_reported": 0.8}, None),
    ("things", None, {"nothing_reported": 0.95}, None),
]


@pytest.fixture
def accuracy(monkeypatch):
    """The benchmark that gives the figures."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    with limit_threads(1):
        yield import_module("accuracy")


@pytest.mark.parametrize(("name", "expect", "least", "false_dress"), RUNS, ids=[f"{r[0]}-{r[1]}" for r in RUNS])
def test_figures_hold(data, accuracy, name, expect, least, false_dress):
    examples = [e for e in read_examples(data / name / "test") if expect != "dress" or e.subject == "dress"]
    figures = evaluate(examples, expect=expect, run=accuracy.side_by_side).figures
    assert {key: figures[key].value for key, bound in least.items() if figures[key].value < bound} == {}
    assert false_dress is None or figures["false_dress"].value <= false_dress


def test_figures_hold_on_varied_photos(data, accuracy):
    figures = accuracy.varied(data)
    assert figures["dress found"] > 0.86
    assert figures["false dress"] < 0.16
    assert figures["garment F"] > 0.61


@pytest.mark.parametrize(
    ("kind", "least"), [("close-ups", 0.875), ("turned", 0.808), ("transparent", 0.965), ("portraits", 0.93)]
)
def test_figures_hold_on_hard_photos(data, accuracy, kind, least):
    assert accuracy.hard(data, kind).mean() > least


def test_no_arm_is_called_a_leg(data, accuracy):
    assert not accuracy.hard(data, "arms called legs").any()
