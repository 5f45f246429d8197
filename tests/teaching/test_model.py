import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from damage import result_or_one_line, spoiled_bytes, spoiled_documents
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import dresscut
from dresscut.network import load_network
from dresscut.paper.model import SHIPPED
from dresscut.teaching import load_taught
from dresscut.teaching.model import Lesson, read_taught

RELEASED = Path(__file__).with_name("format-1.model")  # two lessons of a drawn disc, taught by 0.1.0
ARRAYS = dict(np.load(RELEASED))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("taught") / "x.model"


def saved(path, arrays):
    np.savez(file := io.BytesIO(), **arrays)
    path.write_bytes(file.getvalue())
    return path


def test_a_file_of_the_first_release_opens_whole_and_refits():
    taught = read_taught(RELEASED)
    assert (taught.name, len(taught.lessons)) == ("disc", 2)
    assert np.array_equal(taught.classifier.support, ARRAYS["support"])
    refitted = replace(taught, network="an earlier one").for_network(load_network())
    assert refitted.network == load_network().identity


def test_any_odd_value_in_the_header_gives_a_usable_class_or_one_line(path):
    for header in spoiled_documents(json.loads(ARRAYS["header"].item())):
        with result_or_one_line("x.model"):
            taught = read_taught(saved(path, ARRAYS | {"header": json.dumps(header)}))
            assert taught.name == "disc" and taught.classifier.parent in ("hat", None)
            assert 0 < taught.classifier.area <= 1


@pytest.mark.parametrize("name", ["spot", "patch", "pixel", "centre", "spread", "support", "dual"])
def test_wrong_weights_are_refused(path, name):
    array = ARRAYS[name] if ARRAYS[name].size else np.ones(5)
    for wrong in (array[1:], array[None], array * np.nan, array + 1e30, array.astype(str), array.astype(object)):
        with pytest.raises(dresscut.DresscutError, match=r"x\.model: .*damaged: "):
            read_taught(saved(path, ARRAYS | {name: wrong}))


@given(st.data())
def test_any_damage_gives_the_class_or_one_line(path, data):
    path.write_bytes(data.draw(spoiled_bytes(RELEASED.read_bytes())))
    with result_or_one_line("x.model"):
        assert np.array_equal(read_taught(path).classifier.patch, ARRAYS["patch"])


@pytest.mark.parametrize("size", [0, 2, 5000])
def test_a_file_that_is_cut_short_is_not_taken_for_a_network(path, size):
    path.write_bytes(RELEASED.read_bytes()[:size])
    with pytest.raises(dresscut.DresscutError, match="cut short"):
        load_taught(path)


def test_a_model_of_the_papers_method_is_named():
    with pytest.raises(dresscut.DresscutError, match="needs that method"):
        load_taught(SHIPPED)


def test_a_damaged_lesson_is_named_when_it_is_needed():
    taught = read_taught(RELEASED)
    photo, mask = taught.lessons[0]
    Image.new("1", (5, 5)).save(small := io.BytesIO(), "PNG")
    for lesson in (Lesson(photo[:300], mask), Lesson(photo, b""), Lesson(photo, small.getvalue())):
        with pytest.raises(dresscut.DresscutError, match=r"class 'disc' is damaged: .*lesson"):
            replace(taught, network="an earlier one", lessons=[lesson]).for_network(load_network())


def test_saving_again_replaces_the_file_that_a_program_goes_on_to_load(tmp_path):
    for name in ("first", "second"):
        replace(read_taught(RELEASED), name=name).save(tmp_path / "x.model")
    assert read_taught(tmp_path / "x.model").name == "second" and len([*tmp_path.iterdir()]) == 1
