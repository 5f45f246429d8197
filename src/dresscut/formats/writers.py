"""The files that each format makes of a photo, and the files that all photos share."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import IO, Any, NamedTuple
from urllib.parse import quote

import numpy as np

from dresscut._image.encoding import SUFFIXES, encode
from dresscut._util.files import portable_name
from dresscut._util.model_files import ModelPaths
from dresscut.formats import coco, cvat, label_studio, labelme, parsing, repaint, viton, yolo
from dresscut.formats.cutouts import cut_piece
from dresscut.formats.one_piece import join_dresses
from dresscut.formats.publish import Look, published_file
from dresscut.formats.review import Review, picture_reasons, review
from dresscut.formats.selection import Piece, merge
from dresscut.overlay import overlay
from dresscut.result import Garment, Segmentation

_LONGEST_LABEL = 40  # bytes in a file's name


@dataclass(frozen=True)
class Sitting:
    """One photo's result and what is wanted of it.

    stem: the outputs' path without label or extension. separator: what joins a label to it; None to do without.
    photo: the photo's path from the output folder. filtered: whether `pieces` leave anything out.
    copied: whether `photo` is of no use to other tools, as when EXIF turns it, so that they need an upright copy.
    mended: whether a person has corrected the result.
    """

    result: Segmentation
    pieces: Sequence[Piece]
    stem: str
    separator: str | None
    photo: str
    look: Look
    person: int | None
    filtered: bool
    paper_model: ModelPaths
    expect: str | None = None
    copied: bool = False
    mended: bool = False

    @cached_property
    def pictures(self) -> list[tuple[bytes, list[str]]]:
        """The file of each piece's cut-out, and what is amiss with it."""

        def picture(piece: Piece) -> tuple[bytes, list[str]]:
            cutout = cut_piece(self.result, piece, self.look, final=True)
            data = published_file(cutout.rgba, self.look, self.result.photo.source_type)
            return data, picture_reasons(self.result, piece, cutout, self.look)

        return [picture(piece) for piece in self.pieces]

    def review(self, pictures: bool) -> Review:
        """Why a person should look at the pieces' masks, and with `pictures` at their cut-outs."""
        amiss = [reason for _, reasons in self.pictures for reason in reasons] if pictures else []
        return review(self.result, self.pieces, self.expect, self.person, amiss)

    @property
    def garments(self) -> list[Garment]:
        """The garments of all pieces, in the result's order."""
        wanted = merge(self.pieces).garments
        return [garment for garment in self.result.garments if garment in wanted]

    @cached_property
    def try_on(self) -> tuple[Segmentation, Sequence[Garment]]:
        """`result` and `garments` with `join_dresses`, unless the user has spoken of a top or a skirt."""
        halves = {"top", "skirt"}
        named = self.expect in halves or len(halves & {garment.label for garment in self.garments}) == 1
        if named or self.mended or (joined := join_dresses(self.result, self.person or 0)) is self.result:
            return self.result, self.garments
        ids = {garment.ids for garment in self.garments}
        return joined, [garment for garment in joined.garments if garment.ids in ids or garment.label == "dress"]

    @property
    def has_person(self) -> bool:
        """Whether the chosen person, or else the first, is there."""
        return (self.person or 0) < len(self.result.people)

    @property
    def flat_stem(self) -> str:
        """`stem` for tools that allow no folders, spaces or inner extensions; a changed one gets a checksum."""
        name = re.sub(r"[^\w-]+", "_", self.stem)
        digest = hashlib.sha256(self.stem.encode(errors="backslashreplace")).hexdigest()
        return name if name == self.stem else f"{safe_name(name, 180)}-{digest[:10]}"

    def name(self, label: str, suffix: str) -> str:
        """The path of a file that stands beside the cut-outs."""
        return f"{self.stem}{self.separator or '.'}{label}{suffix}"


class File(NamedTuple):
    """`name` is a path below the output folder. Unless it is `fixed` by the format, it is numbered if it is taken."""

    name: str
    data: bytes
    garments: Sequence[Garment] | None = None  # None for all that were chosen
    fixed: bool = True


Groups = Mapping[str, Sequence[str]]
"""The names of a format's files, by their product, or else by the hash of their photo."""
Parts = Callable[[], Iterator[Any]]
Finisher = Callable[[IO[bytes], Parts, Sequence[str]], object]


@dataclass(frozen=True)
class Format:
    """`part` is a photo's share of the `shared` files, as plain data. Each of those is written from all the parts.

    data_set: tools read its `files` by their folder, so a rejected photo must have none.
    indexes: more shared files, each written from the names of the photos' own. remarks: on the photos' paths.
    """

    files: Callable[[Sitting], Iterable[File]] = lambda sitting: ()
    part: Callable[[Sitting], Any] | None = None
    shared: Mapping[str, Finisher] = field(default_factory=dict)
    data_set: bool = False
    indexes: Mapping[str, Callable[[Groups], str]] = field(default_factory=dict)
    remarks: Callable[[Iterable[str]], Iterable[str]] = lambda photos: ()


def safe_name(text: str, longest: int = 120) -> str:
    """Any text as one visible part of a path on any system, of at most `longest` bytes."""
    name = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", text).encode(errors="replace")[:longest].decode(errors="ignore")
    return re.sub(r"^[. ]|[. ]$|\?", "_", name) or "_"


def _label(piece: Piece) -> str:
    return safe_name(piece.label.replace(".", "_"), _LONGEST_LABEL)


def _cutouts(s: Sitting) -> Iterator[File]:
    suffix = SUFFIXES[s.look.type]
    for piece, (data, _) in zip(s.pieces, s.pictures, strict=True):
        name = s.stem + suffix if s.separator is None and len(s.pieces) == 1 else s.name(_label(piece), suffix)
        yield File(name, data, piece.garments, fixed=False)


def _masks(s: Sitting) -> Iterator[File]:
    for piece in s.pieces:
        data = encode(piece.mask(s.result))
        yield File(s.name(f"{_label(piece)}-mask", ".png"), data, piece.garments, fixed=False)


def _labels(s: Sitting) -> Iterator[File]:
    ids = s.result.labels * merge(s.pieces).mask(s.result) if s.filtered else s.result.labels
    yield File(f"labels/{s.stem}.png", encode(ids))


def _overlay(s: Sitting) -> Iterator[File]:
    data = encode(overlay(s.result, garments=s.garments), "jpeg", source_type=s.result.photo.source_type)
    yield File(s.name("overlay", ".jpg"), data, fixed=False)


def _stages(s: Sitting) -> Iterator[File]:
    from dresscut.paper import stages_sheet

    data = encode(stages_sheet(s.result.photo, s.paper_model), source_type=s.result.photo.source_type)
    yield File(s.name("stages", ".png"), data, fixed=False)


def _upright_copy(s: Sitting) -> bytes:
    """Tools differ in the files and orientations that they read, so each gets a plain JPEG."""
    return encode(s.result.photo.rgb, "jpeg", 95, s.result.photo.source_type)


def _coco_copy(s: Sitting) -> str:
    return f"coco-images/{portable_name(s.flat_stem + '.jpg')}"


def _coco_part(s: Sitting) -> dict[str, Any]:
    return {**coco.coco_entry(s.result, _coco_copy(s) if s.copied else s.photo, s.garments), "copied": s.copied}


def _yolo_list(split: str, groups: Groups) -> str:
    """An image in a spare folder stands for the edited one of its name."""
    images = {key: [name.rpartition("/")[2] for name in names if "/images/" in name] for key, names in groups.items()}
    return yolo.image_list(images, split)


def _yolo(s: Sitting) -> Iterator[File]:
    yield File(f"yolo/labels/{s.flat_stem}.txt", yolo.yolo_labels(s.result, s.garments).encode())
    yield File(f"yolo/images/{s.flat_stem}.jpg", _upright_copy(s))


def _labelme(s: Sitting) -> Iterator[File]:
    document = labelme.labelme_document(s.result, f"{s.stem.rpartition('/')[2]}.jpg", s.garments)
    yield File(f"labelme/{s.stem}.json", json.dumps(document, indent=2).encode())
    yield File(f"labelme/{s.stem}.jpg", _upright_copy(s))


def _label_studio_image(s: Sitting) -> str:
    return f"label-studio/images/{s.stem}.jpg"


def _label_studio_task(s: Sitting) -> dict[str, Any]:
    url = "/data/local-files/?d=" + quote(_label_studio_image(s), errors="surrogateescape")
    return label_studio.label_studio_task(s.result, url, s.garments)


def _parse_map(folder: str, convert: Callable[[Segmentation, int | None], Any], s: Sitting) -> Iterator[File]:
    if s.person is None or s.has_person:
        yield File(f"{folder}/{s.stem}.png", encode(convert(s.result, s.person)))


def _repaint(region: str, s: Sitting) -> Iterator[File]:
    shape = s.result.height, s.result.width
    mask = repaint.repaint_mask(s.try_on[0], region, s.person or 0) if s.has_person else np.zeros(shape, bool)
    yield File(s.name(f"tryon-{region}", ".png"), encode(mask), fixed=False)


def _viton(s: Sitting) -> Iterator[File]:
    result, garments = s.try_on
    for name, data in viton.viton_files(result, s.flat_stem, s.person or 0, garments).items():
        yield File(f"viton-hd/test/{name}", data)


def _viton_part(s: Sitting) -> viton.Entry:
    result, garments = s.try_on
    return viton.viton_entry(result, s.flat_stem, s.person or 0, garments)


def _viton_list(name: str, file: IO[bytes], parts: Parts, classes: Sequence[str]) -> None:
    file.write(viton.viton_lists([viton.Entry(*part) for part in parts()])[name].encode())


def _cvat_part(s: Sitting) -> dict[str, Any]:
    return {**cvat.cvat_entry(s.result, s.stem, s.garments), "photo": s.photo}


def _cvat_archive(file: IO[bytes], parts: Parts, classes: Sequence[str]) -> None:
    """A part of format 1 has no photo, and keeps its name."""
    names = cvat.frame_names({part["photo"]: part["name"] for part in parts() if "photo" in part})
    cvat.write_cvat(file, ({**part, "name": names.get(part.get("photo"), part["name"])} for part in parts()))


def _of_classes(text: Callable[[Sequence[str]], str]) -> Finisher:
    return lambda file, parts, classes: file.write(text(classes).encode())


def _of_parts(write: Callable[[IO[bytes], Iterable[Any]], None]) -> Finisher:
    return lambda file, parts, classes: write(file, parts())


def _class_lines(classes: Sequence[str]) -> str:
    return "".join(" ".join(name.split()) + "\n" for name in classes)


FORMATS = {
    "cutout": Format(_cutouts),
    "mask": Format(_masks),
    "labels": Format(_labels, shared={"classes.txt": _of_classes(_class_lines)}, data_set=True),
    "overlay": Format(_overlay),
    "coco": Format(
        lambda s: [File(_coco_copy(s), _upright_copy(s), ())] if s.copied else [],
        _coco_part,
        {"coco.json": _of_parts(coco.write_coco)},
    ),
    "yolo": Format(
        _yolo,
        shared={"yolo/data.yaml": _of_classes(yolo.yolo_yaml)},
        data_set=True,
        indexes={f"yolo/{name}": partial(_yolo_list, split) for split, name in yolo.LISTS.items()},
    ),
    "labelme": Format(_labelme, data_set=True),
    "cvat": Format(part=_cvat_part, shared={"cvat.zip": _cvat_archive}, remarks=cvat.clashes),
    "label-studio": Format(
        lambda s: [File(_label_studio_image(s), _upright_copy(s), ())],
        _label_studio_task,
        {
            "label-studio/tasks.json": _of_parts(coco.write_json_list),
            "label-studio/config.xml": _of_classes(label_studio.label_studio_config),
        },
    ),
    "atr": Format(partial(_parse_map, "atr", parsing.atr_map), data_set=True),
    "lip": Format(partial(_parse_map, "lip", parsing.lip_map), data_set=True),
    **{f"tryon-{region}": Format(partial(_repaint, region)) for region in repaint.CLOTHES},
    "viton-hd": Format(
        _viton, _viton_part, {f"viton-hd/{name}": partial(_viton_list, name) for name in viton.viton_lists([])}
    ),
    "stages": Format(_stages),
}
