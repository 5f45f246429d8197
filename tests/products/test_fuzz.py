"""Damaged and outsized lists give a result or one line, in a process whose memory and processor time are capped.

For a longer run: PYTHONPATH=tests python tests/products/test_fuzz.py FOLDER ROUNDS SEED
"""

import gzip
import io
import random
import sys
import zipfile
from pathlib import Path

import pytest
from damage import cap, run_capped
from list_samples import files

from dresscut import DresscutError
from dresscut.products import ImageFinder, read_products, rewrite_list

PIECES = [
    *(mark.encode() for mark in "\",;\t|\n\r\0<>&=/\\'²\u2028"),
    *(b"\xff", b"\xef\xbb\xbf", b"9" * 5000, b"1e999", b"-1", b"nan", b"https://[", b"variation", b"sku=D1", b"id:40"),
    *(b'r="XFD1048576"', b"<item>", b"&#0;", b"_xD800_", b"0000-00-00", b'<?xml version="1.0" encoding="x"?>'),
]
N = 20_000
# Each would take far longer, or gigabytes, if some step were quadratic.
OUTSIZED = {
    "reopened-quotes.csv": "id,image\n" + 'a","b\n' * N,
    "one-id.csv": "id,image\n" + "".join(f"a,{n}.jpg\n" for n in range(N)),
    "one-handle.csv": "Handle,Option1 Name,Option1 Value,Image Src,Variant Image\n"
    + "".join(f"a,Color,{n},{n}.jpg,{n}.jpg\n" for n in range(N // 2)),
    "wide-header.csv": "id" + ",image" * 16000 + "\n" + "a,a.jpg\n" * N,
    "long-cells.csv": "id,image,category,price,availability,link\n"
    + "".join(
        f"{n},{text},{text},{text},{text},{text}\n" for n, text in enumerate(t * 4 * N for t in ("a/", "(", "1 "))
    ),
    "deep.xml": "<item>" * N,
    "laughs.xml": '<!DOCTYPE r [<!ENTITY a0 "ha">'
    + "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(12))
    + "]><r><item><id>&a12;</id></item></r>",
}


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        start, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        data[start : start + rng.choice([0, 0, 1, 5, 60])] = rng.choice([b"", data[other : other + 80], *PIECES])
    return bytes(data)


def damaged_inside(name, data, rng):
    """Most damage to a packed file would only fail its checksum."""
    if name.endswith(".gz"):
        return gzip.compress(damaged(gzip.decompress(data), rng))
    if not name.endswith(".xlsx"):
        return damaged(data, rng)
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        chosen = rng.choice([*old.namelist(), *["xl/worksheets/sheet1.xml"] * 8])
        for part in old.namelist():
            new.writestr(part, damaged(old.read(part), rng) if part == chosen else old.read(part))
    return file.getvalue()


def try_list(path, data):
    """Whether the list is read. A failure leaves its file behind."""
    path.write_bytes(data)
    try:
        found = read_products(path, by_colour=True, shop_url="https://x.test", currency="EUR")
        used = {row for product in found.products for row in product.rows}
        assert len(used) + len(found.bad_rows) == found.rows_read
        assert not any("\n" in str(line) for line in (*found.bad_rows, *found.notes()))
        images = [image for product in found.products for image in product.images]
        finder = ImageFinder(images, path.parent, path.parent)
        rewrite_list(path, {image: "new.png" if number % 3 else None for number, image in enumerate(images)})
        for image in images[:1]:
            with pytest.raises(DresscutError):
                finder.locate(image)
    except DresscutError as error:
        assert "\n" not in str(error) and str(path) in str(error)
        return False
    return True


def main(folder, rounds, seed):
    cap(20 + rounds // 20)
    for name, text in OUTSIZED.items():
        try_list(folder / name, text.encode())
    rng, samples, read = random.Random(seed), sorted(files().items()), 0
    for _ in range(rounds):
        name, data = rng.choice(samples)
        read += try_list(folder / name, damaged_inside(name, data, rng) if rng.random() < 0.9 else damaged(data, rng))
    assert 0 < read < rounds


def test_any_list_gives_a_result_or_one_line(tmp_path):
    run_capped(__file__, tmp_path, 300, 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
