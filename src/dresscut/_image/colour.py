"""From a file's colour space to sRGB."""

import io
import struct
from collections.abc import Sequence
from functools import cache, lru_cache

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms

# Chromaticities (x, y) of red, green, blue and white.
_ADOBE_RGB = (0.64, 0.33, 0.21, 0.71, 0.15, 0.06, 0.3127, 0.329)
_ADOBE_GAMMA = 563 / 256
_HDR = (16, 18)  # PQ and HLG, in the numbering of H.273, which need tone mapping
_D50 = np.array([0.9642, 1, 0.8249])  # the white of every ICC profile
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def colour_profile(image: Image.Image) -> bytes | None:
    """The ICC profile that a file holds, or else one for the colour space that it names in EXIF or an nclx box."""
    if isinstance(profile := image.info.get("icc_profile"), bytes):
        return profile
    if (nclx := image.info.get("nclx_profile")) and nclx["transfer_characteristics"] not in _HDR:
        xy = [nclx[f"color_primary_{colour}_{axis}"] for colour in ("red", "green", "blue", "white") for axis in "xy"]
        if all(xy):  # unspecified primaries are zeros
            return _matrix_profile(xy)
    exif = image.getexif()
    camera = exif.get_ifd(ExifTags.IFD.Exif)
    # An editor that converts to sRGB sets ColorSpace to 1, and may leave the camera's index as it was.
    if camera.get(ExifTags.Base.ColorSpace) != 1 and ExifTags.IFD.Interop in camera:
        index = exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex)
        return _matrix_profile(_ADOBE_RGB, _ADOBE_GAMMA) if index == "R03" else None
    return None


@lru_cache(maxsize=16)
def to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is sRGB already, and for one that is damaged or for another mode, as viewers do."""
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    probe = Image.frombytes(mode, (32, 32), np.random.default_rng(0).bytes(32 * 32 * len(mode)))
    change = cv2.absdiff(np.asarray(transform.apply(probe)), np.asarray(probe.convert("RGB")))
    return transform if change.max() > 1 else None


@cache
def srgb_profile() -> bytes:
    """With a fixed date in its header, so that the same picture always gives the same bytes."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile[:24] + np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes() + profile[36:]


def _matrix_profile(chromaticities: Sequence[float], gamma: float | None = None) -> bytes:
    """sRGB's profile with other primaries, and a plain `gamma` in place of its curve. Pillow can make no such one."""
    x, y = np.reshape(chromaticities, (4, 2)).T
    cones = _BRADFORD @ np.stack([x / y, np.ones(4), (1 - x - y) / y])
    primaries, white = cones[:, :3], cones[:, 3]
    adapted = primaries * np.linalg.solve(primaries, white) * (_BRADFORD @ _D50 / white)[:, None]
    columns = np.rint(np.linalg.solve(_BRADFORD, adapted).T * 65536).astype(">i4")
    profile = bytearray(srgb_profile())
    tags = profile[132 : 132 + 12 * int.from_bytes(profile[128:132])]
    values_at = {name: start + 8 for name, start, _ in struct.iter_unpack(">4s2I", tags)}
    for channel, column in zip((b"r", b"g", b"b"), columns, strict=True):
        struct.pack_into(">3i", profile, values_at[channel + b"XYZ"], *column)
        if gamma:  # a parametric curve of type 0
            struct.pack_into(">2i", profile, values_at[channel + b"TRC"], 0, round(gamma * 65536))
    return bytes(profile)
