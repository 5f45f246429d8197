from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from dresscut._util.boxes import id_boxes, mask_box
from dresscut._util.runs import run_starts


@given(arrays(np.uint8, st.tuples(st.integers(1, 7), st.integers(1, 7)), elements=st.integers(0, 2)))
def test_runs_and_boxes_are_found_across_the_seams_of_the_work(plane):
    with mock.patch("dresscut._util.runs._AT_ONCE", 5):
        starts, boxes = run_starts(plane.ravel()), id_boxes(plane, range(4))
    assert starts.tolist() == np.flatnonzero(np.diff(plane.ravel().astype(int), prepend=-1)).tolist()
    assert boxes == {n: mask_box(plane == n) for n in np.unique(plane)}
