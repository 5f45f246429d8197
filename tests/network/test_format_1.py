"""A network file of format 1, as users trained them: the one that was shipped then, from the project's history."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

import dresscut
from dresscut.correction import Click, correct
from dresscut.formats.parsing import LIP, lip_map


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    command = ["git", "show", "d4ee6de:src/dresscut/network/weights/network.onnx"]
    shown = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True)
    if shown.returncode:
        pytest.skip("needs the project's git history")
    (path := tmp_path_factory.mktemp("format-1") / "mine.onnx").write_bytes(shown.stdout)
    return path


@pytest.fixture(scope="module")
def result(network, astronaut):
    return dresscut.segment(astronaut, model=network)


def test_it_gives_masks_and_records(result):
    assert result.mask("garments")[350, 180]
    assert np.asarray(lip_map(result))[130, 225] == LIP["face"]
    assert result.record()["garments"][0]["attributes"] == {}


def test_it_takes_clicks(result):
    garment = next(garment for garment in result.garments if garment.mask[350, 180])
    assert not correct(result, garment, [Click(180, 350, add=False)]).mask(garment.label)[350, 180]


def test_it_suggests_and_says_how_to_get_attributes(network, result, astronaut, tmp_path):
    catalog = dresscut.Catalog(tmp_path / "shop.db", model=network)
    catalog.add(astronaut, id="suit")
    assert catalog.suggest(result)[0].id == "suit"
    with pytest.raises(dresscut.DresscutError, match="train --init"):
        catalog.suggest(result, where={"colour": "orange"})
