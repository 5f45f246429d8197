import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dresscut.contour import Fit, fit_force, step


@given(st.integers(0, 10**6), st.integers(4, 40), st.integers(4, 40))
def test_the_fit_is_the_gaussian_likelihood_ratio(seed, height, width):
    rng = np.random.default_rng(seed)
    image, inside = rng.random((height, width, 3), np.float32), np.indices((height, width)).sum(0) % 2 == 0

    def cost(pixels):
        variance = pixels.var(axis=0) + 0.1
        return ((image - pixels.mean(axis=0)) ** 2 / variance + np.log(variance)).sum(axis=2)

    assert np.allclose(fit_force(image, inside, Fit(noise=0.1)), cost(image[~inside]) - cost(image[inside]), atol=0.01)


def test_length_removes_a_speck_and_keeps_a_block():
    inside = np.zeros((40, 40), bool)
    inside[10:30, 10:30] = inside[3, 3] = True
    after = step(np.zeros((40, 40), np.float32), inside, Fit()) > 0
    assert not after[3, 3]
    assert after[12:28, 10:30].all()
