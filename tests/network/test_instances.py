import numpy as np
from drawn_instances import drawn_prediction

from dresscut.names import JOINTS
from dresscut.network.instances import Instance, instance_boxes, pose

NECK = JOINTS.index("neck")


def test_two_people_who_touch_are_told_apart():
    prediction = drawn_prediction((slice(8, 56), slice(8, 56), {"top": 1}), shape=(64, 64))
    prediction.joints[NECK, 3, [4, 11]] = 2
    prediction.embeddings[0, :, 9:] = 5
    assert instance_boxes(prediction) == [(16, 16, 72, 112), (72, 16, 112, 112)]


def test_a_pair_of_shoes_is_one_instance_and_two_tops_are_two():
    def pair(name):
        return drawn_prediction(*((slice(8, 24), slice(x, x + 12), {name: 1}) for x in (4, 48)), shape=(64, 64))

    assert instance_boxes(pair("shoes")) == [(8, 16, 120, 48)]
    assert len(instance_boxes(pair("top"))) == 2


def test_a_joint_is_placed_on_its_own_person():
    prediction = drawn_prediction((slice(0, 64), slice(0, 12), {"top": 1}))
    prediction.joints[NECK, 5, 1], prediction.joints[NECK, 9, 7] = 1, 4
    joints, visible = pose(Instance(prediction, prediction.probabilities))
    assert np.allclose(joints[NECK], (12, 44), atol=0.5)
    assert np.flatnonzero(visible).tolist() == [NECK]
