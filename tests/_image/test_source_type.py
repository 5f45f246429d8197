import io

import numpy as np
import pillow_heif
import pytest
from PIL import Image, PngImagePlugin
from shop_scenes import encoded, figure, outputs, stand_in

from dresscut.batch import Options, cut
from dresscut.formats.publish import Look
from dresscut.photo import read_photo

TERM = "trainedAlgorithmicMedia"
URI = f"http://cv.iptc.org/newscodes/digitalsourcetype/{TERM}"


def packet(attribute="", element=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:ext="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" '
        f'xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:GPSLatitude="51,30N" {attribute}>{element}'
        "</rdf:Description></rdf:RDF></x:xmpmeta>\n  \0"
    ).encode()


GENERATED = packet(f'ext:DigitalSourceType="{URI}"')


def marked(format, xmp=GENERATED):
    if format == "HEIC":
        pillow_heif.from_pillow(Image.fromarray(figure())).save(file := io.BytesIO(), xmp=xmp)
        return file.getvalue()
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", xmp.decode())
    return encoded(figure(), format, xmp=xmp, pnginfo=text, tiffinfo={700: xmp})


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "HEIC"])
def test_it_is_read_from_each_file_type(format):
    assert read_photo(marked(format)).source_type == TERM


@pytest.mark.parametrize(
    ("xmp", "term"),
    [
        (packet(element=f"<ext:DigitalSourceType>\n {URI}\n</ext:DigitalSourceType>"), TERM),
        (packet(element=f'<ext:DigitalSourceType rdf:resource="{URI.replace("http", "https")}"/>'), TERM),
        (packet('ext:DigitalSourceType="compositeSynthetic"'), "compositeSynthetic"),
        (packet('ext:DigitalSourceType="&quot;/&gt; 12 High Street"'), None),
        (packet(), None),
        (GENERATED[:-40], None),
    ],
    ids=["text", "resource", "bare term", "not a term", "absent", "cut short"],
)
def test_each_way_of_writing_it(xmp, term):
    assert read_photo(marked("JPEG", xmp)).source_type == term


@pytest.mark.parametrize("look", [Look(), Look(type="webp", crop=True), Look(type="jpeg", canvas=(99, 99))])
def test_every_picture_of_the_photo_keeps_it_and_nothing_else(tmp_path, monkeypatch, look):
    stand_in(monkeypatch)
    formats = ["cutout", *(["overlay", "yolo", "labelme", "label-studio", "viton-hd"] if look == Look() else [])]
    (tmp_path / "a.png").write_bytes(marked("PNG"))
    cut(tmp_path / "a.png", tmp_path / "out", Options(formats, look=look))
    files = outputs(tmp_path / "out")
    drawn = ("doubtful", "mask", "parse", "openpose")
    pictures = [name for name in files if name.endswith(("png", "jpg", "webp")) and not any(w in name for w in drawn)]
    assert len(pictures) >= 3
    for name in pictures:
        description = Image.open(io.BytesIO(files[name])).getxmp()["xmpmeta"]["RDF"]["Description"]
        assert description == {"about": "", "DigitalSourceType": URI}, name
        assert np.asarray(Image.open(io.BytesIO(files[name]))).ndim == 3
