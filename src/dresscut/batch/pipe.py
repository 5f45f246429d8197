"""One photo in, one file's bytes out, with nothing kept."""

import io
from dataclasses import replace
from pathlib import Path

from dresscut.batch.options import Options
from dresscut.batch.worker import sit
from dresscut.errors import DresscutError
from dresscut.formats.selection import merge
from dresscut.formats.writers import FORMATS
from dresscut.photo import PhotoSource, read_photo

_SEVERAL_FILES = ("yolo", "labelme", "label-studio", "viton-hd")


def cut_one(source: PhotoSource, options: Options | None = None, name: str = "the photo") -> tuple[bytes, bool]:
    """The file of the one format in `options`, with all chosen garments together, and whether there was any."""
    options = options or Options()
    if len(options.formats) != 1 or options.formats[0] in _SEVERAL_FILES:
        raise DresscutError(f"one file cannot hold {' and '.join(options.formats)}; give -o a folder")
    classes, format = options.classes(), FORMATS[options.formats[0]]
    sitting = sit(read_photo(source, name), options, options.expect, Path(name).stem, name)
    found = bool(sitting.pieces)
    sitting = replace(sitting, pieces=[merge(sitting.pieces)])
    if format.part is None:
        if (file := next(iter(format.files(sitting)), None)) is None:
            raise DresscutError(f"there is no person {options.person} in {name}")
        return file.data, found
    (finish,) = format.shared.values()
    part, buffer = format.part(sitting), io.BytesIO()
    finish(buffer, lambda: iter([part]), classes)
    return buffer.getvalue(), found
