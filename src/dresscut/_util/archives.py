"""Reading .npz archives that may be damaged."""

import zipfile
from pathlib import Path
from typing import IO

import numpy as np


def read_arrays(path: Path | IO[bytes], largest: int) -> dict[str, np.ndarray]:
    """The arrays of an .npz archive that unpacks to at most `largest` bytes. Any fault in it raises ValueError."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > largest:
                raise ValueError(f"it unpacks to more than {largest >> 20} MiB")
            return {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
            }
    except Exception as error:  # the archive's, the compressors' and NumPy's readers raise a dozen types
        raise ValueError(getattr(error, "strerror", None) or str(error) or "it is cut short") from error


def numbers(arrays: dict[str, np.ndarray], name: str, shape: tuple[int, ...], low: float, high: float) -> np.ndarray:
    """One of `read_arrays`, once it is known to hold numbers from `low` to `high` in this shape."""
    array = arrays[name]
    if array.dtype.kind not in "fiu" or array.shape != shape:
        raise ValueError(f"{name} should be numbers of shape {shape}, not {array.dtype} of shape {array.shape}")
    if not ((array >= low) & (array <= high)).all():
        raise ValueError(f"{name} should be from {low:g} to {high:g}")
    return array


def fault(error: Exception) -> str:
    """What a reader's error says about the file."""
    return f"it lacks {error}" if isinstance(error, KeyError) else str(error)
