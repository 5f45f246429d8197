"""The files that `model=` names."""

import os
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
    return list(dict.fromkeys(files))


def stamp(path: Path) -> tuple[int, int, int]:
    """What changes when a model file does, so that a loaded model can be kept until then."""
    try:
        status = path.stat()
    except OSError as error:
        raise DresscutError(f"{path}: {error.strerror}") from error
    return status.st_ino, status.st_mtime_ns, status.st_size
