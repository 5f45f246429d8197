"""The shipped network is held to the figures of docs/figures.md, less about one photo for other CPUs' rounding."""

import pytest

from dresscut.dataset import read_examples
from dresscut.evaluate import evaluate

RUNS = [
    ("street", None, {"iou/dress": 0.83, "iou/layered-dress": 0.63, "miou": 0.585, "pck": 0.98}, 0.02),
    ("blog", None, {"iou/dress": 0.765, "iou/layered-dress": 0.745}, 0.06),
    ("mannequin", None, {"iou/dress": 0.88}, None),
    ("street", "dress", {"iou/dress": 0.925, "boundary_f/dress": 0.74}, None),
    ("blog", "dress", {"iou/dress": 0.885, "boundary_f/dress": 0.72}, None),
    ("mannequin", "dress", {"iou/dress": 0.96, "boundary_f/dress": 0.84}, None),
    ("studio", "subject", {"iou": 0.92}, None),
    ("flatlay", None, {"named_right": 0.81}, None),
    ("empty", None, {"nothing_reported": 0.85}, None),
]


@pytest.mark.parametrize(("name", "expect", "least", "false_dress"), RUNS, ids=[f"{r[0]}-{r[1]}" for r in RUNS])
def test_figures_hold(data, name, expect, least, false_dress):
    examples = [e for e in read_examples(data / name / "test") if expect != "dress" or e.subject == "dress"]
    figures = evaluate(examples, expect=expect).figures
    assert {key: figures[key].value for key, bound in least.items() if figures[key].value < bound} == {}
    assert false_dress is None or figures["false_dress"].value <= false_dress
