"""The files that `model=` names."""

import os
import zipfile
from collections.abc import Sequence
from pathlib import Path

from dresscut.errors import DresscutError

ModelPaths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None


def model_files(model: ModelPaths, suffixes: tuple[str, ...] = (".onnx", ".model")) -> list[Path]:
    """The files that were named, and those with one of the suffixes in the folders that were."""
    files: list[Path] = []
    for path in map(Path, [model] if isinstance(model, str | os.PathLike) else model or []):
        found = sorted(p for p in path.iterdir() if p.suffix.lower() in suffixes) if path.is_dir() else [path]
        if not (found and path.exists()):
            raise DresscutError(f"{path}: {'no model file is in this folder' if path.exists() else 'no such model'}")
        files += found
    for file in files if ".model" in suffixes else ():
        _check_whole(file)
    return list(dict.fromkeys(files))


def _check_whole(path: Path) -> None:
    """A taught class is told from a network by being an archive, so one that has lost its end would pass for that."""
    if path.is_file() and not zipfile.is_zipfile(path):
        with open(path, "rb") as file:
            if b"PK\3\4".startswith(file.read(4)):
                raise DresscutError(f"{path}: this model file is empty, cut short or damaged")


def stamp(path: Path) -> tuple[int, int, int]:
    """What changes when a model file does, so that a loaded model can be kept until then."""
    try:
        status = path.stat()
    except OSError as error:
        raise DresscutError(f"{path}: {error.strerror}") from error
    return status.st_ino, status.st_mtime_ns, status.st_size
