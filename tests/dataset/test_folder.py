import numpy as np
import pytest
from damage import result_or_one_line, spoiled_bytes
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from shop_scenes import encoded

from dresscut import DresscutError
from dresscut.dataset import read_examples
from dresscut.names import JOINTS

MASK = np.arange(48).reshape(6, 8) % 5 == 0


@pytest.fixture
def folder(tmp_path):
    for name, image in {"images/a.JPG": Image.new("RGB", (8, 6)), "masks/a.png": Image.fromarray(MASK)}.items():
        (tmp_path / name).parent.mkdir()
        image.save(tmp_path / name)
    return tmp_path


@pytest.mark.parametrize(
    "text", ["id,subject\na,dress\n", "\ufeffID;Subject\r\n\r\na;Dress\r\n", "My photos\nsubject\tid\ndress\ta\n"]
)
def test_an_index_as_spreadsheets_save_it(folder, text):
    (folder / "index.csv").write_text(text, "utf-8")
    (example,) = read_examples(folder)
    assert example.subject == "dress"
    assert np.array_equal(example.truth("dress"), MASK)
    assert example.truth("skirt") is None


def test_neither_a_folder_nor_coco(tmp_path):
    (tmp_path / "x.json").write_text("[]")
    for path in (tmp_path, tmp_path / "x.json"):
        with pytest.raises(DresscutError, match="COCO"):
            read_examples(path)


JOINT_HEADER = ",".join(["id", *(f"{joint}_{axis}" for joint in JOINTS for axis in "xy")])
FILES = {
    "images/007.jpg": encoded(MASK, "JPEG"),
    "labels/007.png": encoded(MASK * np.uint8(2)),
    "masks/007.png": encoded(MASK),
    "classes.txt": "background\nskin\nrobe d'été\n".encode(),
    "index.csv": b"id,subject,tags,checked\n007,dress,dress bag,dress\n",
    "joints.csv": f"{JOINT_HEADER}\n007{',1.5' * 28}\n".encode(),
    "boxes.csv": b"id,class,x0,y0,x1,y1\n007,dress,1,2,6,5\n007,,0,0,1,1\n",
    "dresses.csv": b"id,colour,length\n007,Red,\n",
}


def read(folder, changes):
    """All that the one example says, once some files are changed."""
    for name, data in (FILES | changes).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    (e,) = read_examples(folder)
    joints = None if e.joints is None else set(e.joints.flat)
    assert e.mask().ndim == 2
    return e.subject, e.tags, e.checked, e.boxes, e.attributes, joints, np.array(e.classes)[e.labels()[0, 0]]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"classes.txt": "Background\r\nskin \r\nRobe d'été\r\n\r\n".encode("utf-16")},
        {"classes.txt": FILES["classes.txt"].decode().encode("cp1252")},
        {"classes.txt": "background\nrobe d'été\nrobe d'été"},
        *({"index.csv": FILES["index.csv"].replace(b"007", id)} for id in (b"7", b"7.0", b"007.JPG")),
        {"index.csv": FILES["index.csv"] + b"007,dress,dress bag,dress\nelsewhere,top,,\n"},
        {"index.csv": FILES["index.csv"].replace(b"dress bag", b'"Dress, bag"')},
        {"classes.txt": "background\nskin\nrobe d'e\u0301te\u0301"},
        {"joints.csv": FILES["joints.csv"].replace(b",", b";").replace(b".", b",")},
    ],
)
def test_a_folder_as_people_save_it(tmp_path, changes):
    boxes = (("dress", (1, 2, 6, 5)),)
    assert read(tmp_path, changes) == (
        "dress",
        ("dress", "bag"),
        "dress",
        boxes,
        {"colour": "red"},
        {1.5},
        "robe d'été",
    )


@pytest.mark.parametrize(
    ("name", "data", "says"),
    [
        ("classes.txt", "", "got 0"),
        ("classes.txt", "x\n" * 256, "got 256"),
        ("classes.txt", FILES["masks/007.png"], "not the name of a class"),
        ("index.csv", "id,subject\n007,dress\n007,top\n", "rows 2 and 3 differ"),
        ("index.csv", "id,subject\nphoto 7,dress\n", "no id, such as 'photo 7'"),
        *(("joints.csv", f"{JOINT_HEADER}\n007{f',{x}' * 28}", "row 2: right_ankle_x") for x in ("nan", "", '"1,024"')),
        ("joints.csv", "id,x\n007,1", "no column right_ankle_x"),
        ("boxes.csv", "id,class,x0,y0,x1,y1\n007,dress,5,2,3,5", "row 2: the box ends"),
        ("labels/007.png", encoded(MASK[..., None] * np.uint8([2, 0, 0])), "a colour image"),
        ("masks/007.png", "", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, name, data, says):
    with pytest.raises(DresscutError, match=f"{name}.*{says}"):
        read(tmp_path, {name: data})


@settings(max_examples=150)
@given(st.sampled_from([*FILES][1:]), st.data())
def test_any_damage_gives_examples_or_one_line(tmp_path_factory, name, data):
    folder = tmp_path_factory.mktemp("set")
    with result_or_one_line(folder.name):
        assert read(folder, {name: data.draw(spoiled_bytes(FILES[name]))})[-1]
