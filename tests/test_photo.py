import io
import os
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageFile, ImageOps
from shop_scenes import encoded, noise

from dresscut import DresscutError
from dresscut import photo as photo_module
from dresscut.photo import find_photos, read_photo

SMOOTH = np.asarray(Image.fromarray(noise(3, 4)).resize((128, 96), Image.Resampling.BICUBIC))


def heic(image, **options):
    file = io.BytesIO()
    pillow_heif.from_pillow(Image.fromarray(image)).save(file, quality=95, **options)
    return file.getvalue()


def distance(photo, rgb):
    assert photo.rgb.shape == rgb.shape and photo.rgb.dtype == np.uint8
    return np.abs(photo.rgb.astype(int) - rgb).mean()


def png_header(width, height):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0)) + chunk(b"IDAT", b"")
    )


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "MPO", "HEIC"])
def test_each_format_reads_under_any_name_and_fails_when_cut_short(tmp_path, format, monkeypatch):
    data = heic(SMOOTH) if format == "HEIC" else encoded(SMOOTH, format)
    path = tmp_path / "платье 1.JPG"
    path.write_bytes(data)
    assert distance(read_photo(path), SMOOTH) < 7
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)  # as many training scripts do
    path.write_bytes(data[: len(data) * 3 // 4])
    with pytest.raises(DresscutError, match="платье 1"):
        read_photo(path)
    assert ImageFile.LOAD_TRUNCATED_IMAGES is True


@pytest.mark.parametrize("format", ["GIF", "MPO", "WEBP", "TIFF"])
def test_the_first_frame_is_the_photo(format):
    data = encoded(SMOOTH, format, save_all=True, append_images=[Image.fromarray(255 - SMOOTH)])
    assert distance(read_photo(data), SMOOTH) < 7


@pytest.mark.parametrize("format", ["PNG", "TIFF", "JPEG"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_matches_pillows(format, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    pixels = noise() if format == "JPEG" else np.dstack([noise(), noise(seed=1)[..., 0]])
    data = encoded(pixels, format, exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))
    for source in (data, Image.open(io.BytesIO(data))):
        photo = read_photo(source)
        assert np.array_equal(photo.rgb if format == "JPEG" else np.dstack([photo.colours, photo.alpha]), expected)


def test_damaged_metadata_leaves_the_pixels():
    assert distance(read_photo(encoded(SMOOTH, exif=b"Exif\0\0rubbish", icc_profile=b"rubbish")), SMOOTH) == 0


def test_cmyk_grey_and_sixteen_bits():
    assert distance(read_photo(encoded(Image.fromarray(SMOOTH).convert("CMYK"), "TIFF")), SMOOTH) == 0
    grey = SMOOTH[..., 0]
    deep = grey.astype(np.uint16) * 257
    sources = [encoded(grey), encoded(deep), encoded(deep.astype(">u2"), "TIFF"), encoded(deep.astype("i4"), "TIFF")]
    for source in [*sources, encoded((grey / 255).astype("f4"), "TIFF"), grey, deep, grey / 255, grey[..., None]]:
        assert distance(read_photo(source), np.dstack([grey] * 3)) == 0


def test_a_colour_profile_is_applied_and_srgb_changes_nothing():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")  # still named sRGB
    assert distance(read_photo(encoded(SMOOTH, icc_profile=srgb)), SMOOTH) == 0
    assert distance(read_photo(encoded(SMOOTH[..., ::-1], icc_profile=swapped)), SMOOTH) < 0.5
    palette = Image.fromarray(SMOOTH[..., ::-1]).quantize()
    assert distance(read_photo(encoded(palette, icc_profile=swapped)), SMOOTH) < 7


def in_srgb(rgb, linear, matrix):
    """By the published matrix from another space's linear values to sRGB's."""
    mixed = (linear(rgb / 255) @ np.transpose(matrix)).clip(0, 1)
    return 255 * np.where(mixed > 0.0031308, 1.055 * mixed ** (1 / 2.4) - 0.055, 12.92 * mixed)


@pytest.mark.parametrize(("space", "index", "adobe"), [(0xFFFF, "R03", True), (1, "R03", False), (1, "R98", False)])
def test_adobe_rgb_that_only_exif_names(space, index, adobe):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: space, ExifTags.IFD.Interop: {1: index}}
    data = encoded(SMOOTH, "JPEG", exif=exif)
    stored = np.asarray(Image.open(io.BytesIO(data)))
    converted = in_srgb(stored, lambda v: v ** (563 / 256), [[1.3984, -0.3984, 0], [0, 1, 0], [0, -0.0429, 1.0429]])
    assert distance(read_photo(data), converted if adobe else stored) < 0.5 < np.abs(converted - stored).mean() / 5


@pytest.mark.parametrize("primaries", [12, 1, 2], ids=["Display P3", "sRGB", "unspecified"])
def test_primaries_that_only_a_heics_nclx_box_names(primaries):
    data = heic(SMOOTH, color_primaries=primaries, transfer_characteristics=13, matrix_coefficients=6)
    stored = np.asarray(pillow_heif.open_heif(data))
    converted = in_srgb(
        stored,
        lambda v: np.where(v > 0.04045, ((v + 0.055) / 1.055) ** 2.4, v / 12.92),
        [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]],
    )
    assert distance(read_photo(data), converted if primaries == 12 else stored) < 0.5
    assert np.abs(converted - stored).mean() > 2.5


@pytest.mark.parametrize(("subject", "backdrop"), [((200, 30, 40), 255), ((250, 250, 250), 176)])
def test_transparent_pixels_show_a_backdrop_that_the_subject_stands_out_from(subject, backdrop):
    rgba = np.dstack([noise(), np.zeros((37, 53), np.uint8)])
    rgba[10:20] = (*subject, 255)
    for source in (encoded(rgba), rgba):
        photo = read_photo(source)
        assert (photo.rgb[:10] == backdrop).all() and (photo.rgb[10:20] == subject).all()
        assert np.array_equal(photo.alpha, rgba[..., 3])
    assert read_photo(Image.fromarray(SMOOTH).convert("RGBA")).alpha is None


@pytest.mark.parametrize("size", [(20000, 13000), (60000, 60000)])
def test_a_huge_photo_is_refused_from_its_header(size):
    before = Image.MAX_IMAGE_PIXELS
    with pytest.raises(DresscutError, match="limit of 250 megapixels"):
        read_photo(png_header(*size))
    assert before == Image.MAX_IMAGE_PIXELS


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", ["PNG", "TIFF", "AVIF", "WEBP"])
def test_the_limit_is_ours_and_pillows_is_left_as_it_was(monkeypatch, format):
    data = encoded(SMOOTH, format)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert distance(read_photo(data), SMOOTH) < 7
    assert Image.MAX_IMAGE_PIXELS == 100
    with pytest.raises(DresscutError, match="128 x 96 is over the limit"):
        read_photo(data, max_pixels=10000)


def test_heic_without_the_extra_names_it(monkeypatch):
    monkeypatch.setattr(photo_module, "find_spec", lambda name: None)
    with pytest.raises(DresscutError, match=r"\[heic\]"):
        read_photo(heic(SMOOTH))
    with pytest.raises(DresscutError, match=r"or HEIC file$"):
        read_photo(b"a text file")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"", "empty"),
        (b"<html>", "not a whole JPEG"),
        ("missing.jpg", "missing.jpg: No such file"),
        ("shoot.NEF", "raw file"),
        (None, "got NoneType"),
        (np.zeros((3, 20, 20), np.uint8), r"\(3, 20, 20\)"),
        (np.zeros((0, 5, 3), np.uint8), "no pixels"),
        (np.full((4, 5, 3), 200.0), "float64 from 200"),
        (np.full((4, 5, 3), np.nan), "nan"),
        (SMOOTH.astype(np.uint16), "white is 65535 in uint16, but its values only reach 2"),
        (SMOOTH[..., 0].astype(">u2") * 16, "white is 65535"),
        (np.full((4, 5, 4), (255, 9, 9, 65535), np.uint16), "only reach 255"),
    ],
)
def test_bad_input_names_its_cause(source, message):
    with pytest.raises(DresscutError, match=message):
        read_photo(source)


def test_an_array_is_copied():
    array = noise()
    photo = read_photo(array[:, ::-1])
    array[:] = 0
    assert np.array_equal(photo.rgb, noise()[:, ::-1]) and photo.rgb.flags.c_contiguous


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(["JPEG", "PNG", "GIF", "WEBP"]), st.integers(40, 400), st.binary(min_size=1, max_size=8))
def test_damage_gives_a_photo_or_our_error(format, at, rubbish):
    data = encoded(noise(), format)
    try:
        assert read_photo(data[:at] + rubbish + data[at + len(rubbish) :], max_pixels=10**6).rgb.shape[2] == 3
    except DresscutError as error:
        assert "\n" not in str(error)


def test_a_walk_finds_photos_once_and_nothing_else(tmp_path):
    photos = ["a.JPG", "broken.png", "no extension", "sub/a.jpg", "sub/deep/b.dat"]
    for name in [*photos, ".hidden.jpg", "._a.jpg", ".git/c.jpg", "__MACOSX/d.jpg", "out/e.png", "raw.dng"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"" if name == "broken.png" else encoded(SMOOTH, "TIFF"))
    (tmp_path / "notes.txt").write_text("BMW")
    (tmp_path / "a link").symlink_to(tmp_path / "sub")
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.jpg")
    assert [path.relative_to(tmp_path).as_posix() for path in find_photos(tmp_path, [tmp_path / "out"])] == photos


def test_every_public_test_file_reads(data):
    photos = {path.name: read_photo(path) for path in find_photos(data / "formats")}
    assert len(photos) == 78
    for n in range(9):
        assert distance(photos[f"Portrait_{n}.jpg"], photos["Portrait_1.jpg"].rgb) < 5
    for name in photos:
        if name.startswith("tb") or "transparen" in name:
            assert photos[name].alpha.min() == 0, name
