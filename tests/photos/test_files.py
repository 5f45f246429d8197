import errno

import pytest

from dresscut.files import atomic_file, write_atomic


def test_a_failed_write_leaves_the_old_file_and_names_it(tmp_path):
    write_atomic(path := tmp_path / "new" / "a.txt", b"old")
    with pytest.raises(OSError, match=r"a\.txt"), atomic_file(path) as file:
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(p.name, p.read_bytes()) for p in path.parent.iterdir()] == [("a.txt", b"old")]
