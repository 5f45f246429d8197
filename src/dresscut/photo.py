"""A user's file as upright sRGB pixels."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any, TypeVar

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from dresscut._image.colour import colour_profile, to_srgb
from dresscut._image.source_type import read_source_type
from dresscut._util.held import Held
from dresscut.errors import DresscutError, install_hint

MAX_PIXELS = 250_000_000
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif", ".tif", ".tiff", ".bmp", ".gif"}
    | {".heic", ".heif", ".hif"}
)

_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "WEBP", "TIFF", "AVIF")  # Pillow's JPEG reader also opens MPO
# These are TIFF inside, and what Pillow would find there is the thumbnail.
_RAW_SUFFIXES = frozenset({".3fr", ".arw", ".cr2", ".dng", ".erf", ".iiq", ".nef", ".nrw", ".pef", ".srw"})
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN")
_GREY_MODES = ("1", "L", "LA", "La")
_TWELVE_BITS = 4095  # a uint16 array that goes no higher was made for another white

_T = TypeVar("_T")


@dataclass(frozen=True, eq=False)
class Photo:
    """`rgb` is uint8, height x width x 3; `alpha` is uint8, height x width, or None if the photo is opaque.

    A transparent photo's `rgb` shows it on a plain backdrop, and `colours` holds the file's own, like `rgb` in shape.
    `source_type` is the file's IPTC Digital Source Type, such as "trainedAlgorithmicMedia", or None.
    """

    rgb: np.ndarray
    alpha: np.ndarray | None = None
    colours: np.ndarray | None = None
    source_type: str | None = None


PhotoSource = str | os.PathLike[str] | bytes | Image.Image | np.ndarray | Photo


class UnreadablePhoto(DresscutError):
    """A photo that cannot be decoded. `reason` is the message without the photo's name."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.reason = reason

    def __str__(self) -> str:
        return "cannot read {}: {}".format(*self.args)


@contextmanager
def _setting(module: Any, name: str, value: Any) -> Iterator[Any]:
    """Changes one of Pillow's global settings, and gives the host program's own."""
    theirs = getattr(module, name)
    setattr(module, name, value)
    try:
        yield theirs
    finally:
        setattr(module, name, theirs)


_ROOMY = Held(lambda: _setting(Image, "MAX_IMAGE_PIXELS", 2 * MAX_PIXELS))  # the AVIF reader allows half of this
_STRICT = Held(lambda: _setting(ImageFile, "LOAD_TRUNCATED_IMAGES", False))


def read_photo(source: PhotoSource, name: str = "the photo", max_pixels: int = MAX_PIXELS) -> Photo:
    """Decode a path, a file's bytes, a PIL image or an RGB array. An error calls it `name`, or by its path.

    max_pixels: refuse a larger photo from its header. It can only lower the limit.
    """
    max_pixels = min(max_pixels, MAX_PIXELS)
    if isinstance(source, Photo):
        return source
    with _reading(source, name, max_pixels):
        if isinstance(source, np.ndarray):
            return _from_array(source, max_pixels)
        return _from_image(_decode(source, max_pixels))


def read_image(
    source: str | os.PathLike[str] | bytes, name: str = "the mask", max_pixels: int = MAX_PIXELS
) -> Image.Image:
    """Like `read_photo`, for masks and label maps: upright, but with the mode and the values that the file has."""
    with _reading(source, name, max_pixels):
        return ImageOps.exif_transpose(_decode(source, max_pixels))


@contextmanager
def _reading(source: object, name: str, max_pixels: int) -> Iterator[None]:
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
    try:
        yield
    except MemoryError:
        raise
    except Image.DecompressionBombError as error:
        raise UnreadablePhoto(name, f"it is over the limit of {max_pixels / 1e6:g} megapixels") from error
    except Exception as error:  # Pillow's readers raise many types for a damaged file
        reason = getattr(error, "strerror", None) or " ".join(str(error).split()) or type(error).__name__
        raise UnreadablePhoto(name, reason) from error


def find_photos(folder: str | os.PathLike[str], skip: Iterable[str | os.PathLike[str]] = ()) -> Iterator[Path]:
    """The photos in and below a folder, in a fixed order: files with a photo's extension, and others that Pillow knows.

    Hidden files and the folders in `skip` are passed over. Links are followed, each folder once. A folder that cannot
    be listed is itself returned, so that reading it reports the cause.
    """
    seen = {os.path.realpath(path) for path in skip} - {os.path.realpath(folder)}
    pending = [Path(folder)]
    while pending:
        here = pending.pop()
        if (real := os.path.realpath(here)) in seen:
            continue
        seen.add(real)
        try:
            paths = [here / name for name in sorted(os.listdir(here)) if not is_hidden(name)]
        except OSError:
            yield here
            continue
        folders = []
        for path in paths:
            if os.path.isdir(path):
                folders.append(path)
            elif os.path.isfile(path):
                if has_photo_suffix(path) or _has_photo_header(path):
                    yield path
            elif has_photo_suffix(path) and not os.path.exists(path):  # a broken link
                yield path
        pending += sorted(folders, key=os.path.islink)[::-1]  # a folder comes before a link to it


def is_hidden(name: str) -> bool:
    """Whether a file or folder of this name is the operating system's, or hidden by it."""
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def has_photo_suffix(path: str | os.PathLike[str]) -> bool:
    """Whether the name ends as a photo's does, in any letter case."""
    return os.path.splitext(path)[1].lower() in PHOTO_SUFFIXES


def _has_photo_header(path: Path) -> bool:
    try:
        with open(path, "rb") as file:
            return path.suffix.lower() not in _RAW_SUFFIXES and _open(file) is not None
    except Exception:
        return False


def _decode(source: object, max_pixels: int) -> Image.Image:
    if isinstance(source, Image.Image):
        return _load(source, max_pixels)
    if isinstance(source, bytes | bytearray | memoryview):
        return _load(_open(io.BytesIO(source)), max_pixels)
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"expected a path, bytes, a PIL image or an array, got {type(source).__name__}")
    if Path(source).suffix.lower() in _RAW_SUFFIXES:
        raise ValueError("it is a camera's raw file; export it as JPEG or TIFF")
    with open(source, "rb") as file:
        return _load(_open(file if file.seekable() else io.BytesIO(file.read())), max_pixels)


def _load(image: Image.Image, max_pixels: int) -> Image.Image:
    _check_size(*image.size, max_pixels)
    with _ROOMY as host_limit:
        large = host_limit is not None and 2 * image.width * image.height > host_limit
    with _STRICT, _ROOMY if large else nullcontext():
        image.load()
    return image


def _open(file: IO[bytes]) -> Image.Image:
    if not file.read(1):
        raise ValueError("the file is empty")
    try:
        with _ROOMY, _STRICT:
            return Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        file.seek(0)
        if file.read(8)[4:] != b"ftyp":
            raise ValueError("it is not a whole JPEG, PNG, WebP, AVIF, TIFF, BMP, GIF or HEIC file") from None
        if find_spec("pillow_heif") is None:
            raise ValueError(f"if it is a HEIC photo, then {install_hint('heic')}") from None
        import pillow_heif

        file.seek(0)
        if not pillow_heif.is_supported(file):
            raise ValueError("it is a video, or not a whole AVIF or HEIC file") from None
        file.seek(0)
        return pillow_heif.HeifImageFile(file)  # not registered, which would change Pillow for the host program


def _check_size(width: int, height: int, max_pixels: int) -> None:
    if not width or not height:
        raise ValueError("it has no pixels")
    if width * height > max_pixels:
        raise ValueError(f"{width} x {height} is over the limit of {max_pixels / 1e6:g} megapixels")


def _from_array(array: np.ndarray, max_pixels: int) -> Photo:
    if array.ndim not in (2, 3) or array.shape[2:] not in ((), (1,), (3,), (4,)):
        raise ValueError(f"expected an array of height x width x 3 (RGB), x 4 (RGBA) or grey, got shape {array.shape}")
    _check_size(array.shape[1], array.shape[0], max_pixels)
    if array.dtype == np.uint8:
        array = np.array(array, order="C")  # a copy, since a result outlives the caller's buffer
    elif array.dtype.kind == "u" and array.dtype.itemsize == 2:
        if 0 < (top := np.atleast_3d(array)[..., :3].max()) <= _TWELVE_BITS:
            raise ValueError(f"white is 65535 in uint16, but its values only reach {top}; scale them, or pass uint8")
        array = _to_bytes(array, 65535)
    elif array.dtype.kind == "f" and array.min() >= 0 and array.max() <= 1:
        array = _to_bytes(array, 1)
    else:
        got = f"{array.dtype} from {array.min()} to {array.max()}" if array.dtype.kind in "iuf" else array.dtype
        raise ValueError(f"expected uint8, uint16 or floats from 0 to 1, got {got}")
    if array.shape[2:] == (4,):
        return _on_backdrop(cv2.cvtColor(array, cv2.COLOR_RGBA2RGB), np.ascontiguousarray(array[..., 3]))
    return Photo(array if array.shape[2:] == (3,) else cv2.cvtColor(array, cv2.COLOR_GRAY2RGB))


def _to_bytes(values: np.ndarray, white: float) -> np.ndarray:
    return cv2.convertScaleAbs(np.ascontiguousarray(values, np.float32).clip(0, None), alpha=255 / white)


def _from_image(image: Image.Image) -> Photo:
    orientation = _unless_damaged(_orientation, image)  # after loading, which already turns a TIFF
    profile = _unless_damaged(colour_profile, image)
    source_type = _unless_damaged(read_source_type, image.info.get("xmp", b""))
    image, alpha = _split_alpha(image)
    if profile and (transform := to_srgb(profile, image.mode)):
        image = transform.apply(image)
    rgb = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    del image
    rgb = _upright(rgb, orientation)
    photo = Photo(rgb) if alpha is None else _on_backdrop(rgb, _upright(alpha, orientation))
    return replace(photo, source_type=source_type)


def _unless_damaged(read: Callable[[Any], _T], source: object) -> _T | None:
    """Damaged metadata leaves the pixels usable."""
    try:
        return read(source)
    except Exception:
        return None


def _orientation(image: Image.Image) -> object:
    return image.getexif().get(ExifTags.Base.Orientation)


def _split_alpha(image: Image.Image) -> tuple[Image.Image, np.ndarray | None]:
    """The image in mode L, RGB or CMYK, which is what colour profiles describe, and its alpha if it has one."""
    if image.mode[0] in "IF":
        values = np.asarray(image)
        if image.mode.startswith("I;"):
            white = 2 ** getattr(image, "tag_v2", {}).get(ExifTags.Base.BitsPerSample, (16,))[0] - 1
        else:  # 32-bit pixels do not say what their white is
            top = np.nanmax(values)
            white = next((white for white in (1, 255, 65535) if top < 2 * white), top)
        clear = image.info.get("transparency")
        return Image.fromarray(_to_bytes(values, white)), None if clear is None else (values != clear) * np.uint8(255)
    mode = "L" if image.mode in _GREY_MODES else "CMYK" if image.mode == "CMYK" else "RGB"
    if not image.has_transparency_data or mode == "CMYK":
        return image if image.mode == mode else image.convert(mode), None
    if image.mode != mode + "A":
        image = image.convert(mode + "A")
    return image.convert(mode), np.asarray(image.getchannel("A"))


def _upright(pixels: np.ndarray, orientation: object) -> np.ndarray:
    if orientation in (5, 6, 7, 8):
        pixels = cv2.transpose(pixels)
    for flip, orientations in ((1, (2, 6)), (-1, (3, 7)), (0, (4, 8))):
        if orientation in orientations:
            return cv2.flip(pixels, flip, pixels if pixels.flags.writeable else None)
    return pixels


def _on_backdrop(colours: np.ndarray, alpha: np.ndarray) -> Photo:
    """What lies under transparent pixels is arbitrary, so show them white, or grey where the subject is white too."""
    if alpha.min() == 255:
        return Photo(colours)
    level = 176 if min(cv2.mean(colours, alpha)[:3]) > 215 else 255
    rgb = np.empty_like(colours)
    for top in range(0, len(rgb), 256):
        rows = slice(top, top + 256)
        share = cv2.cvtColor(alpha[rows], cv2.COLOR_GRAY2RGB)
        backdrop = cv2.convertScaleAbs(255 - share, alpha=level / 255)
        rgb[rows] = cv2.add(cv2.multiply(colours[rows], share, scale=1 / 255), backdrop)
    return Photo(rgb, alpha, colours)
