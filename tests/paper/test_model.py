import numpy as np
import pytest
from damage import result_or_one_line, spoiled_bytes
from hypothesis import given
from hypothesis import strategies as st

from dresscut import DresscutError
from dresscut.paper.model import SHIPPED, load_model

ARRAYS = dict(np.load(SHIPPED))


@pytest.mark.parametrize("name", ARRAYS)
def test_a_wrong_or_missing_array_is_refused(tmp_path, name):
    others, shape = {key: array for key, array in ARRAYS.items() if key != name}, ARRAYS[name].shape
    wrongs = [np.zeros((*shape, 2)), *(np.full(shape, odd) for odd in (np.nan, np.inf, -1e38, 1j, "", None))]
    for number, change in enumerate([{}, *({name: wrong} for wrong in wrongs)]):
        np.savez(tmp_path / f"{number}.npz", **others, **change)
        with pytest.raises(DresscutError, match=rf"{number}\.npz (is not a model.*damaged: .|has model format)"):
            load_model(tmp_path / f"{number}.npz")


@given(st.data())
def test_any_damage_gives_the_model_or_one_line(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("paper") / "x.npz"
    path.write_bytes(data.draw(spoiled_bytes(SHIPPED.read_bytes())))
    with result_or_one_line("x.npz"):
        assert np.array_equal(load_model(path).probability.boxes, ARRAYS["boxes"])
