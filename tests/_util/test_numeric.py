import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from dresscut._util.numeric import sigmoid


@given(st.floats(-1e6, 1e6))
def test_the_sigmoid_is_scipys(value):
    assert sigmoid(value) == pytest.approx(expit(value), abs=1e-12)
