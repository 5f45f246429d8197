"""PNG files, written fast.

On a full-size cut-out, which is mostly empty, Pillow's and OpenCV's fastest settings take five times as long as this,
and for a large photo's garments longer than finding them. Every row is filtered by the one above and ISA-L compresses,
for files that are no larger.
"""

import struct

import numpy as np
from isal import isal_zlib

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_UP = 2  # the filter that stores each byte less the one above it
# zlib's header, and the first byte in a stored block. ISA-L goes on from there, with that byte as its dictionary: with
# none, its output for the same pixels now and then differs with the address of its state.
_OPENING = b"\x78\x01\x00\x01\x00\xfe\xff" + bytes([_UP])
_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}
_ROWS_AT_ONCE = 64


def png(pixels: np.ndarray, xmp: bytes = b"") -> bytes:
    """Uint8 grey, RGB or RGBA pixels, or bools as 0 and 255, as a PNG file. Colour is marked as sRGB."""
    height, width, channels = np.atleast_3d(pixels).shape
    rows = np.ascontiguousarray(pixels).reshape(height, -1)
    lines = np.full((_ROWS_AT_ONCE, 1 + rows.shape[1]), _UP, np.uint8)
    above, checksum = np.zeros(rows.shape[1], np.uint8), 1
    packer, packed = isal_zlib.compressobj(1, wbits=-15, zdict=_OPENING[-1:]), [_OPENING]
    for top in range(0, height, _ROWS_AT_ONCE):
        some = rows[top : top + _ROWS_AT_ONCE]
        if some.dtype == bool:
            some = -some.view(np.uint8)
        np.subtract(some[0], above, out=lines[0, 1:])
        np.subtract(some[1:], some[:-1], out=lines[1 : len(some), 1:])
        filtered = lines[: len(some)].ravel()
        packed.append(packer.compress(filtered[0 if top else 1 :].data))
        checksum = isal_zlib.adler32(filtered.data, checksum)
        above = some[-1]
    chunks = [(b"IHDR", struct.pack(">2I5B", width, height, 8, _COLOUR_TYPES[channels], 0, 0, 0))]
    chunks += [(b"sRGB", b"\0")] if channels > 1 else []
    chunks += [(b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + xmp)] if xmp else []  # not compressed, in no language
    chunks += [(b"IDAT", data) for data in (*packed, packer.flush() + struct.pack(">I", checksum)) if data]
    return _SIGNATURE + b"".join(_chunk(kind, data) for kind, data in (*chunks, (b"IEND", b"")))


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", isal_zlib.crc32(kind + data))
