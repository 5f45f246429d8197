from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dresscut
from dresscut._util.boxes import box_slices
from dresscut.dataset import IGNORE, Example, read_examples
from dresscut.names import CLASSES, CLOTHES, GARMENTS
from dresscut.network.session import load_network
from dresscut.training.labels import fusion, making, small_things
from dresscut.training.labels.clues import Clues, read_clues
from dresscut.training.labels.store import ID, SOME_CLOTHES, LabelStore

ANYTHING = Clues(frozenset(), frozenset(GARMENTS))


def planes(**shares):
    """Background, with a block in the middle that has these probabilities."""
    probabilities = np.full((len(CLASSES), 40, 30), 1e-4, np.float32)
    probabilities[0] = 1
    probabilities[:, 5:35, 5:25] = np.array([shares.get(name, 1e-4) for name in CLASSES])[:, None, None]
    return probabilities


@pytest.mark.parametrize(
    ("known", "present", "impossible"),
    [
        ({"tags": ("dress", "top"), "checked": "skirt"}, {"skirt", "top"}, {"dress"}),
        ({"tags": ("skirt", "top", "bag"), "checked": "dress"}, {"dress", "bag"}, {"skirt", "top"}),
        ({"boxes": (("dress", (0, 0, 9, 9)),)}, {"dress"}, {"top", "bag"}),
        ({"subject": "no-dress"}, set(), {"dress", "jumpsuit"}),
    ],
)
def test_a_checked_verdict_outranks_tags_and_boxes_are_complete(astronaut, known, present, impossible):
    clues = read_clues(Example("a", astronaut, **known))
    assert clues.present == present <= clues.possible
    assert not impossible & clues.possible


@given(st.integers(0, 10**6), st.sets(st.sampled_from(CLOTHES), min_size=1))
def test_cloth_stays_cloth_under_a_possible_name(seed, possible):
    seen = planes(**dict(zip(CLOTHES, np.random.default_rng(seed).dirichlet([0.3] * 6) + 1e-4, strict=True)))
    held = fusion.constrained(seen, Clues(frozenset(), frozenset(possible)), {})
    assert held[[ID[name] for name in possible], 20, 15].sum() > 0.99


def test_a_name_in_doubt_is_left_open():
    assert not fusion.doubts(planes(skirt=0.9, pants=0.1), ANYTHING).any()
    assert fusion.doubts(planes(skirt=0.5, pants=0.5), ANYTHING)[20, 15] == SOME_CLOTHES


def test_pixels_on_which_the_network_and_sam_disagree_are_ignored():
    outline = np.full((3, 40, 30), -9, np.float32)
    outline[:, 5:27, 5:25] = 9
    seen = planes(dress=1)
    seen[[0, ID["dress"]], 27:35, 5:25] = np.array([0.005, 0.995])[:, None, None]
    doubts = fusion.doubts(fusion.fused(seen, {}, lambda prompts: [outline] * len(prompts)), ANYTHING)
    assert (doubts[15, 15], doubts[31, 15]) == (0, IGNORE)


def test_an_outline_brings_back_a_boxed_belt_that_the_others_missed():
    belt = np.full((3, 40, 30), -9, np.float32)
    belt[:, 18:22, 5:25] = 9
    seen = fusion.fused(planes(dress=1), {"belt": (5, 18, 25, 22)}, lambda prompts: [belt] * len(prompts))
    assert [CLASSES[n] for n in seen.argmax(axis=0)[[10, 20], 15]] == ["dress", "belt"]


def test_made_labels_keep_a_known_mask(astronaut, tmp_path):
    mask, store = dresscut.segment(astronaut).mask("garments"), LabelStore(tmp_path)
    example = Example("a", astronaut, subject="jumpsuit", mask=lambda: mask)
    making.make_labels([example], load_network(), store, print)
    assert (store.labels(example)[mask] == ID["jumpsuit"]).all()
    assert store.labels(example)[130, 225] == ID["skin"]


def test_classes_that_no_label_map_has_are_filled_in(labelled, tmp_path):
    full, store = read_examples(labelled)[0], LabelStore(tmp_path)
    dress = full.truth("dress")
    example = replace(full, labels=lambda: dress * np.uint8(ID["dress"]))
    making.complete_labels([example], load_network(), store, print)
    assert np.array_equal(store.labels(example) == ID["dress"], dress)
    assert store.labels(example)[130, 225] == ID["skin"]


@given(st.floats(0.03, 0.4))
def test_a_tagged_scarf_that_the_network_suspects_is_marked(suspicion):
    seen = planes(top=1)
    seen[[ID["scarf"], ID["top"]], 5:10, 5:25] = np.array([suspicion, 1 - suspicion])[:, None, None]
    assert small_things.lifted(seen, {"top"}).argmax(axis=0)[7, 15] == ID["top"]
    marked = small_things.lifted(seen, {"top", "scarf", "belt"}).argmax(axis=0)
    assert [CLASSES[n] for n in marked[[2, 7, 20], 15]] == ["background", "scarf", "top"]


@pytest.mark.parametrize(("box", "name"), [((10, 20, 50, 26), "belt"), ((10, 20, 50, 70), "dress")])
def test_what_fills_a_belts_box_is_the_belt_unless_the_box_is_tall(box, name):
    def filling(rgb, prompts, shape):
        logits = np.full((3, *shape), -9.0)
        logits[(..., *box_slices(prompts[0][0]))] = 9
        return [logits]

    labels = np.full((90, 60), ID["dress"], np.uint8)
    small_things.mark_boxes(labels, np.zeros((90, 60, 3), np.uint8), [("belt", box)], filling)
    assert [CLASSES[n] for n in labels[[17, 23], 30]] == ["dress", name]
