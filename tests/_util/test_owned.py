import errno
from pathlib import Path

import pytest
from shop_scenes import save, stand_in

from dresscut import DresscutError
from dresscut._util import owned
from dresscut._util.owned import Outputs, OwnedFolder, write_owned
from dresscut.batch import Options, cut


def test_our_own_file_is_replaced_and_deleted_and_an_edited_one_is_not(tmp_path):
    folder, path = OwnedFolder(tmp_path), tmp_path / "sub/a.json"
    for data in (b"one", b"two", b"six"):
        folder.write("sub/a.json", data)
        assert path.read_bytes() == data
    assert folder.delete("sub/a.json") and not path.exists()
    folder.write("sub/a.json", b"one")
    path.write_bytes(b"ONE")
    with pytest.raises(DresscutError, match=r"a\.json"):
        folder.write("sub/a.json", b"two")
    assert not folder.delete("sub/a.json") and path.read_bytes() == b"ONE"


def test_a_result_goes_beside_a_persons_file_link_or_folder(tmp_path):
    (path := tmp_path / "a.json").write_bytes(b"mine")
    assert [write_owned(path, data).name for data in (b"one", b"two")] == ["a.new.json"] * 2
    (tmp_path / "a.new.json").write_bytes(b"mine too")
    assert write_owned(path, b"six").name == "a.new-2.json" and path.read_bytes() == b"mine"
    (tmp_path / "link").symlink_to("nowhere")
    (tmp_path / "folder").mkdir()
    (tmp_path / "empty").touch()
    names = [write_owned(tmp_path / name, b"one").name for name in ("link", "folder", "empty")]
    assert names == ["link.new", "folder.new", "empty"]


def test_a_file_stays_ours_when_its_replacement_fails(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_owned(path := tmp_path / "a", b"one")
    with monkeypatch.context() as patch:
        patch.setattr(owned, "write_atomic", full)
        for data in (b"two", b"six"):
            with pytest.raises(OSError, match="No space"):
                write_owned(path, data)
    assert write_owned(path, b"ten") == path


def test_files_moved_to_earlier_never_replace_each_other(tmp_path):
    for data in (b"one", b"two"):
        (tmp_path / "a.json").write_bytes(data)
        OwnedFolder(tmp_path).move_to_earlier("a.json")
    earlier = {path.name: path.read_bytes() for path in (tmp_path / ".dresscut/earlier").iterdir()}
    assert earlier == {"a.json": b"one", "a-2.json": b"two"}


def test_every_commands_outputs_are_recognised(tmp_path, monkeypatch):
    stand_in(monkeypatch)
    save(tmp_path / "sub/a.png")
    cut(tmp_path, tmp_path, Options(items="top"))
    OwnedFolder(tmp_path / "site").write("thumbnails/b.jpg", b"picture")
    (tmp_path / "sub/a.top.png").write_bytes(b"retouched")
    monkeypatch.chdir(tmp_path)
    ours = {path.as_posix() for path in Path().rglob("*") if path in Outputs() and ".dresscut" not in path.parts}
    assert ours == {"sub/a.top.png", "doubtful.jpg", "results.jsonl", "site/thumbnails/b.jpg"}
    assert "sub/a.top.png" not in Outputs("sub")
