import numpy as np
import pytest

from dresscut.attributes import body
from dresscut.names import JOINTS

PLACES = {
    "shoulder": (20, 40),
    "elbow": (20, 80),
    "wrist": (20, 120),
    "hip": (10, 100),
    "knee": (10, 150),
    "ankle": (10, 200),
}


def wearer(sleeve=0, hidden=()):
    """A dress, which is region 1, from the shoulders to the knees, with sleeves of some pixels on bare arms."""
    joints, visible, regions = np.zeros((14, 2)), np.ones(14, bool), np.zeros((220, 100), np.uint8)
    for name, (x, y) in PLACES.items():
        for side, sign in (("left", 1), ("right", -1)):
            joints[index := JOINTS.index(f"{side}_{name}")], visible[index] = (50 + sign * x, y), name not in hidden
    regions[30:125, 24:76] = 2
    regions[30:150, 38:62] = regions[30 : 30 + sleeve, 24:76] = 1
    return body.Body(regions, ["dress", "skin"], 1, joints, visible)


def test_sleeves_cover_the_arms_from_the_top():
    bare, short, long = (body.arms(wearer(sleeve))[:12].reshape(2, 6) for sleeve in (0, 26, 95))
    assert bare.tolist() == [[0] * 6, [1] * 6] and long.tolist() == [[1] * 6, [0] * 6]
    assert short[0].round().tolist() == [1, 1, 1, 0, 0, 0]


def test_what_is_out_of_view_counts_for_nothing():
    unseen = wearer(95, hidden=PLACES)
    assert not any(cue(unseen).any() for cue in (body.arms, body.torso, body.girth))
    assert body.reach(unseen, 150) is None and not unseen.regions(np.array([(-1, 50), (50, 220)])).any()


def test_lengths_and_widths_are_measured_against_the_body():
    assert [body.reach(wearer(), row) for row in (100, 125, 150, 200)] == pytest.approx([0, 0.5, 1, 2])
    assert body.girth(wearer())[[2, 11]] == pytest.approx([24 / 120, 0], abs=0.02)
