"""Whether a file's pixels are stored upright."""

import io
from contextlib import suppress

from PIL import ExifTags
from PIL.AvifImagePlugin import AvifImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile


def is_turned(content: bytes | str) -> bool:
    """Whether the metadata of a file, given by its bytes or its path, turns or mirrors the picture."""
    with io.BytesIO(content) if isinstance(content, bytes) else open(content, "rb") as file:
        # Image.open would hold a large photo to the host program's limit on pixels.
        for reader in (JpegImageFile, PngImageFile, WebPImageFile, TiffImageFile, AvifImageFile):
            file.seek(0)
            with suppress(Exception):  # a file of another type, or damaged metadata, which `read_photo` ignores too
                return reader(file).getexif().get(ExifTags.Base.Orientation) in range(2, 9)
    return False
