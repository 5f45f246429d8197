import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dresscut._image.resample import cell_at, regrid, shrink

SIDES = st.integers(1, 300)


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
