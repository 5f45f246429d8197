"""Writing files safely, and telling whether one has changed."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from dresscut.errors import DresscutError

_DEVICE = re.compile(
    r"(?:^|(?<=/))(?:CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(?:COM|LPT)[0-9¹²³])(?= *(?:[./]|$))", re.IGNORECASE
)


@contextmanager
def atomic_file(path: str | os.PathLike[str], scratch: Path | None = None, sync: bool = True) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of `path` once the block ends without an error. Folders are made as needed.

    scratch: where the file grows, on the same file system; by default beside `path`, hidden.
    sync: wait for the disk, so that the file also outlives a power cut.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = (scratch or path.parent) / f".{os.urandom(8).hex()}.part"
    try:
        with open(partial, "xb") as file:
            yield file
            if sync:
                file.flush()
                os.fsync(file.fileno())
        os.replace(partial, path)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):  # name the file that the user asked for
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_atomic(path: str | os.PathLike[str], data: bytes) -> None:
    """Replace `path` with `data` in one step."""
    with atomic_file(path) as file:
        file.write(data)


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Raise an error if writing this file would replace a folder or one of a command's inputs."""
    if path.is_dir() or (path.exists() and any(other.exists() and path.samefile(other) for other in inputs)):
        raise DresscutError(f"this would overwrite {path}, which is a folder or one of the inputs; name a new file")


def portable_name(name: str) -> str:
    """A relative path in which no part is a device on Windows, as AUX and con.dress.png are: AUX_, con_.dress.png."""
    return _DEVICE.sub(r"\g<0>_", name)


def file_digest(path: str | os.PathLike[str]) -> str:
    """The SHA-256 of a file's content."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
