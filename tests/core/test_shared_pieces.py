import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from dresscut import DresscutError, cores, errors
from dresscut.cores import SHARE
from dresscut.geometry import grown
from dresscut.odds import logistic
from dresscut.parallel import limit_threads, spread
from dresscut.resample import cell_at, regrid, shrink

SIDES = st.integers(1, 300)


@pytest.mark.parametrize(("count", "under_way", "threads"), [(2, 0, 2), (2, 1, 2), (2, 2, 1), (8, 4, 8), (8, 5, 1)])
def test_a_lone_photo_gets_every_core_and_many_get_one_each(monkeypatch, count, under_way, threads):
    monkeypatch.setattr(cores, "usable_cores", lambda: count)
    meeting = threading.Barrier(under_way + 1, timeout=60)

    def photo():
        with SHARE.task():
            with SHARE.task():  # as a request's call of segment is
                pass
            meeting.wait(), meeting.wait()

    with ThreadPoolExecutor(8) as pool:
        for _ in range(under_way):
            pool.submit(photo)
        meeting.wait()
        given = SHARE.threads()
        meeting.wait()
    assert given == threads
    assert SHARE.threads() == count


def test_a_limit_inside_another_gives_that_one_back():
    with limit_threads(3):
        with limit_threads(1):
            assert set(spread(lambda _: threading.get_ident(), range(9))) == {threading.get_ident()}
        assert SHARE.threads() == 3
        assert spread(str, range(9)) == list("012345678")
    assert SHARE.limit is None


@given(SIDES, SIDES, SIDES)
def test_shrinking_fits_the_side_and_keeps_the_shape(height, width, side):
    small = shrink(np.full((height, width), 7, np.uint8), side)
    scale = min(1, side / max(height, width))
    assert (small == 7).all() and max(small.shape) == min(side, max(height, width))
    assert small.shape == pytest.approx((height * scale, width * scale), abs=1)


@given(st.integers(-50, 150), st.integers(-50, 150))
def test_a_point_finds_the_cell_that_regridding_gives_it(x, y):
    plane, box = np.arange(12, dtype=np.float32).reshape(3, 4), (10, 20, 90, 80)
    row, column = cell_at(x, y, box, plane.shape)
    cell = (10 + 20 * column, 20 + 20 * row, 30 + 20 * column, 40 + 20 * row)
    assert cell[0] <= np.clip(x, 10, 89) <= cell[2] and cell[1] <= np.clip(y, 20, 79) <= cell[3]
    assert regrid(plane, box, cell, (1, 1)) == plane[row, column]


def test_a_grown_box_stays_in_the_image():
    assert grown((2, 10, 20, 28), 5, (30, 40)) == (0, 5, 25, 30)


@given(st.floats(-1e6, 1e6))
def test_the_logistic_is_scipys(value):
    assert logistic(value) == pytest.approx(expit(value), abs=1e-12)


@pytest.mark.parametrize(("tool", "start"), [("pip", "'/my env/python' -m pip install"), ("uv pip", "uv pip install")])
def test_a_missing_extra_gets_a_command_for_this_environment(monkeypatch, tool, start):
    monkeypatch.setattr(errors, "installer", lambda: tool)
    monkeypatch.setattr("sys.executable", "/my env/python")
    with pytest.raises(DresscutError) as caught:
        errors.require_extra("serve", "not_a_module")
    command = str(caught.value).partition("run: ")[2]
    assert command.startswith(start) and "'/my env/python'" in command and command.endswith('"dresscut[serve]"')
