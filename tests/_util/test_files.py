import errno

import pytest

from dresscut._util.files import atomic_file, portable_name, write_atomic


def test_a_failed_write_leaves_the_old_file_and_names_it(tmp_path):
    write_atomic(path := tmp_path / "new" / "a.txt", b"old")
    with pytest.raises(OSError, match=r"a\.txt"), atomic_file(path) as file:
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(p.name, p.read_bytes()) for p in path.parent.iterdir()] == [("a.txt", b"old")]


@pytest.mark.parametrize(
    ("name", "portable"),
    [
        ("CON", "CON_"),
        ("aux/nul/con.dress.png", "aux_/nul_/con_.dress.png"),
        ("Com1 .png", "Com1_ .png"),
        ("bacon/console/a.con.png", "bacon/console/a.con.png"),
        ("con_.png", "con_.png"),
    ],
)
def test_no_name_is_a_device_on_windows(name, portable):
    assert portable_name(name) == portable
