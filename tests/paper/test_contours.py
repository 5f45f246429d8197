from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from paper_scenes import SIDE, scene
from scipy.ndimage import gaussian_filter, uniform_filter
from skimage.measure import find_contours
from skimage.segmentation import chan_vese

from dresscut.contour import Fit
from dresscut.evaluate.measures import iou
from dresscut.paper.boxes import lay_out
from dresscut.paper.contours import SIGMA, evolve, first_contour, length_price, second_contour
from dresscut.paper.settings import PAPER
from dresscut.paper.skeleton import ANKLE, WAIST, WRIST

Y, X = np.mgrid[:120, :120]


def disc(radius, x=60, y=60):
    return np.hypot(X - x, Y - y) < radius


def noisy(picture, noise=0.1, seed=0):
    return (picture + np.random.default_rng(seed).normal(0, noise, picture.shape)).astype(np.float32)


def length(inside, price=1.0):
    """The integral of a price along the contour, traced as a polygon: nothing that the solver itself computes."""
    price, total = np.broadcast_to(price, inside.shape), 0.0
    for line in find_contours(inside, 0.5):
        total += np.linalg.norm(np.diff(line, axis=0), axis=1) @ price[tuple(line[1:].astype(int).T)]
    return total


def blurred_length(inside, price):
    root = np.sqrt(price, dtype=float)
    return np.sqrt(2 * np.pi) / SIGMA * np.sum(root * inside * gaussian_filter(root * ~inside, SIGMA, mode="mirror"))


def energy(image, inside, fit, price, nu=0.0, measure=length):
    """The paper's equations 1 and 2."""
    total = measure(inside, price) + nu * inside.sum()
    for side in (inside, ~inside):
        mean = image[side].mean()
        if fit.window:
            mean = uniform_filter(image * side, fit.window) / (uniform_filter(side * 1.0, fit.window) + 1e-9)
        total += fit.weight * np.sum((image - mean)[side] ** 2)
    return total


@settings(max_examples=12)
@given(st.integers(0, 999), st.sampled_from([None, 40]), st.floats(0.5, 1), st.floats(0, 0.1))
def test_the_contour_lowers_the_papers_energy(seed, window, mu, nu):
    image = noisy(0.3 + 0.4 * (disc(30) | disc(15, 85, 80)), 0.05, seed)
    price = (mu * (1 + X / 120)).astype(np.float32)
    path, fit = [disc(44)], Fit(8, window)
    evolve(image, path[0], fit, price, -nu, callback=path.append)
    energies = np.array([energy(image, inside, fit, price, nu) for inside in path])
    assert energies[-1] < 0.7 * energies[0]
    assert energies[-1] < 1.01 * energies.min()
    if window is None:  # with whole-picture means, and length at the solver's scale, no move may raise it
        blurred = [energy(image, inside, fit, price, nu, blurred_length) for inside in path]
        assert (np.diff(blurred) < 0.01).all()


@pytest.mark.parametrize("mu", [0.1, 0.25])
def test_it_agrees_with_scikit_images_chan_vese(mu):
    image = noisy(1.0 * ((disc(35) & ~disc(12)) | disc(12, 100, 20)), 0.15)
    image = (image - image.min()) / np.ptp(image)  # as scikit-image does
    ours, theirs = evolve(image, disc(50), Fit(1), mu), chan_vese(image, mu, tol=1e-4)
    theirs ^= theirs[0, 0]  # from its own start, either side may end as the inside
    assert iou(ours, theirs) > 0.98
    assert energy(image, ours, Fit(1), mu) < 1.01 * energy(image, theirs, Fit(1), mu)


def test_mu_removes_a_speck_and_closes_a_gap():
    truth = disc(30)
    image = ((truth & (np.abs(X - 60) > 0)) | disc(2.5, 10, 10)).astype(np.float32)
    assert iou(evolve(image, disc(50), Fit(1), 0.01), image > 0) == 1
    smooth = evolve(image, disc(50), Fit(1), 3.0)
    assert smooth[60, 60]
    assert not smooth[10, 10]


def test_nu_shrinks_the_area():
    image = np.clip(1.5 - np.hypot(X - 60, Y - 60) / 30, 0, 1).astype(np.float32)
    areas = [evolve(image, disc(30), Fit(1), 0.2, -nu).sum() for nu in (-0.1, 0, 0.1)]
    assert areas[0] > 1.1 * areas[1] > 1.21 * areas[2]


def test_local_means_follow_an_edge_under_uneven_light():
    band = np.abs(Y - 60) < 20
    image, start = noisy(X / 120 + 0.35 * band, 0.02), np.abs(Y - 60) < 25
    assert iou(evolve(image, start, Fit(40, 40), 2.0), band) > 0.95
    assert iou(evolve(image, start, Fit(40), 2.0), band) < 0.6


@pytest.fixture(scope="module")
def figure():
    drawn = scene(hem=400, colour=(20, 20, 30))
    layout = lay_out(drawn.rgb, drawn.centres, SIDE)
    return layout, layout.shrink(drawn.dress)


def test_curvature_costs_most_at_the_hands_and_least_at_the_hem(figure):
    layout, _ = figure
    price = length_price(layout, np.zeros(layout.shape, np.float32), replace(PAPER, frontier=0))
    hand, waist, hem = (price[tuple(layout.centres[part, ::-1].astype(int))] for part in (WRIST, WAIST, ANKLE))
    assert hand > 1.2 * waist > 1.44 * hem

    lobes = [np.hypot(*(np.indices(layout.shape).T - layout.centres[p, ::-1]).T) < 4 for p in (WRIST, ANKLE)]
    spots = lobes[0] | lobes[1]
    kept = evolve(spots.astype(np.float32), spots, Fit(0.5), price, 0.0)
    assert not kept[lobes[0]].any()
    assert kept[lobes[1]].any()


def test_the_frontier_term_draws_the_contour_to_the_svms_frontier(figure):
    layout, _ = figure
    radius = np.hypot(*(np.indices(layout.shape).T - layout.centres[[WAIST, WAIST + 12], ::-1].mean(axis=0)).T)
    decisions, start = ((24 - radius) / 2).astype(np.float32), radius < 27

    def rest(frontier):
        chosen = replace(PAPER, fit=Fit(0), mu=1 - frontier / 4, frontier=frontier, steps=80)
        return second_contour(layout, np.zeros_like(decisions), decisions, start, chosen)

    assert iou(rest(4), decisions > 0) > 0.9
    assert iou(rest(0), decisions > 0) < 0.8


def test_the_first_contour_cleans_the_svms_picture_and_the_second_finds_the_photos_edge(figure):
    layout, dress = figure
    shares = np.zeros(layout.shape, np.float32)
    decisions = noisy(np.where(np.roll(dress, 4, axis=1), 1, -1), 1.0)
    first = first_contour(layout, shares, decisions, PAPER)
    second = second_contour(layout, shares, decisions, first, PAPER)
    assert iou(decisions > 0, dress) + 0.2 < iou(first, dress) < iou(second, dress) - 0.05
    assert iou(second, dress) > 0.96
