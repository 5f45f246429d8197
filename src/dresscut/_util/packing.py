"""The bytes of tables and feeds, which may be gzipped."""

import gzip
import os
import zlib
from pathlib import Path

from dresscut.errors import DresscutError

MAX_BYTES = 2**30


def file_type(path: str | os.PathLike[str]) -> str:
    """The extension in lower case, such as ".xml" for both "feed.XML" and "feed.xml.gz"."""
    name = Path(path).name.lower()
    return os.path.splitext(name.removesuffix(".gz"))[1] or os.path.splitext(name)[1]


def check_size(path: str | os.PathLike[str], size: int) -> None:
    """Refuse a file that is, or unpacks to, more than `MAX_BYTES`."""
    if size > MAX_BYTES:
        raise DresscutError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB; split it")


def unpack(path: str | os.PathLike[str]) -> bytes:
    """A file's content."""
    try:
        check_size(path, os.path.getsize(path))
        if not _is_gzipped(path):
            return Path(path).read_bytes()
        with gzip.open(path) as file:
            while file.read(2**20):  # measured first, so that a refusal takes no memory
                check_size(path, file.tell())
            file.seek(0)
            return file.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DresscutError(f"{path} is not a whole gzip file: {error}") from error
    except OSError as error:
        raise DresscutError(f"cannot read {path}: {error.strerror}") from error


def pack(path: str | os.PathLike[str], content: bytes) -> bytes:
    """The bytes of a file of this name and content. They do not depend on the time."""
    return gzip.compress(content, 6, mtime=0) if _is_gzipped(path) else content


def _is_gzipped(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".gz"
