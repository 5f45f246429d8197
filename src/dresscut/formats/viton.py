"""The folder layout of VITON-HD, as its own loader and those of HR-VITON, CatVTON and IDM-VTON read it.

The loaders find a repaint mask by the person's name alone, while the region to repaint depends on the garment that is
tried on. So a person is written once for each region, and a pair names the one that suits its garment.
"""

import json
from collections.abc import Sequence
from functools import cache, partial
from itertools import cycle, islice
from typing import NamedTuple

import cv2
import numpy as np

from dresscut._image.encoding import encode
from dresscut._image.resample import resize
from dresscut._util.boxes import box_slices
from dresscut.formats.body import body_parts, part_mask
from dresscut.formats.masks import binary_mask, chosen, palette_image
from dresscut.formats.openpose import keypoints, pose_document, pose_drawing
from dresscut.formats.parsing import VITON, parse_ids
from dresscut.formats.publish import MOST_ENLARGED, Look, publish
from dresscut.formats.reduced import cut_out_for, moved_maps
from dresscut.formats.repaint import CLOTHES, repaint_parts
from dresscut.photo import Photo
from dresscut.result import Garment, Pose, Segmentation, select

SIZE = (768, 1024)

_PALETTE = (
    *((0, 0, 0), (128, 0, 0), (255, 0, 0), (0, 85, 0), (170, 0, 51), (255, 85, 0), (0, 0, 85), (0, 119, 221)),
    *((85, 85, 0), (0, 85, 85), (85, 51, 0), (52, 86, 128), (0, 128, 0), (0, 0, 255), (51, 170, 221), (0, 255, 255)),
    *((85, 255, 170), (170, 255, 85), (255, 255, 0), (255, 170, 0)),
)


class Entry(NamedTuple):
    """What the lists need to know of a photo. Records of format 1 hold only the first three fields.

    pictured, clothed: whether it has a file in image/, and in cloth/.
    region, label: its garment's. chosen: whether that was asked for, and so is for others to try on.
    """

    name: str
    pictured: bool
    clothed: bool
    region: str | None = None
    label: str | None = None
    chosen: bool = True


def viton_entry(result: Segmentation, name: str, person: int = 0, garments: Sequence[Garment] | None = None) -> Entry:
    """The entry that goes with `viton_files`."""
    pictured = person < len(result.people)
    if (garment := _main_garment(result, person, garments)) is None:
        return Entry(name, pictured, False)
    return Entry(name, pictured, True, _region(result, garment), garment.label, garment in chosen(result, garments))


def viton_files(
    result: Segmentation, name: str, person: int = 0, garments: Sequence[Garment] | None = None
) -> dict[str, bytes]:
    """One photo's files by their paths below `test/`. `name` has no spaces.

    Those called `name` are for the main garment's region. Only a wearer has others than cloth/ and cloth-mask/.
    """
    garment, cloth = _main_garment(result, person, garments), cache(partial(_cloth_files, result))
    if person >= len(result.people):
        return _named(cloth(garment), name) if garment else {}
    framed = _frame(result, person)
    same = _person_files(framed, parts := body_parts(framed))
    if garment is None:
        return _named(same | _repaint_files(framed, parts, "upper"), name)
    files: dict[str, bytes] = {}
    own = _region(result, garment)
    for region in sorted(CLOTHES, key=lambda region: region != own):
        fitting = [other for other in result.garments if _region(result, other) == region]
        worn = garment if region == own else _largest(result, person, fitting) or garment
        files |= _named(cloth(worn) | same | _repaint_files(framed, parts, region), _sample(name, own, region))
    return files


def viton_lists(entries: Sequence[Entry]) -> dict[str, str]:
    """The lists of pairs, and IDM-VTON's of captions, by their paths from the folder that holds `test/`.

    Garment photos without a wearer are what people try on. If there are none, each gets the next person's garment.
    Loaders also open a person's own garment, so one who has none is left out.
    """
    people = [entry for entry in entries if entry.pictured and entry.clothed]
    cloths = [entry for entry in entries if entry.clothed and entry.chosen]
    products = [entry for entry in cloths if not entry.pictured] or [*cloths[1:], *cloths[:1]]
    pairs = islice(zip(cycle(people), cycle(products)), max(len(people), len(products)))
    unpaired = "".join(f"{_sample(a.name, a.region, b.region)}.jpg {b.name}.jpg\n" for a, b in pairs)
    tags = [
        {"file_name": f"{entry.name}.jpg", "tag_info": [{"tag_name": "item", "tag_category": entry.label}]}
        for entry in entries
        if entry.label
    ]
    return {
        "test_pairs.txt": unpaired,
        "test_pairs_unpaired.txt": unpaired,
        "test_pairs_paired.txt": "".join(f"{entry.name}.jpg {entry.name}.jpg\n" for entry in people if entry.chosen),
        "test/vitonhd_test_tagged.json": json.dumps({"data": tags}),
    }


def _sample(name: str, own: str | None, region: str | None) -> str:
    """A person's name with the repaint mask of a region."""
    return f"{name}+{region}" if own and region and own != region else name


def _named(files: dict[str, bytes], name: str) -> dict[str, bytes]:
    return {pattern.format(name): data for pattern, data in files.items()}


def _main_garment(result: Segmentation, person: int, garments: Sequence[Garment] | None) -> Garment | None:
    """A wearer who has none of the chosen garments can still try them on, and so falls back on another."""
    others = result.garments if person < len(result.people) else ()
    return _largest(result, person, chosen(result, garments)) or _largest(result, person, others)


def _largest(result: Segmentation, person: int, garments: Sequence[Garment]) -> Garment | None:
    """The largest piece of clothing that is this person's or nobody's, upper-body ones first."""
    kinds = {garment: _kind(result, garment) for garment in garments if garment.person in (person, None)}
    clothes = [garment for garment, kind in kinds.items() if kind in CLOTHES["overall"] - {"belt"}]
    return max(clothes, key=lambda garment: (kinds[garment] in CLOTHES["upper"], garment.area), default=None)


def _region(result: Segmentation, garment: Garment) -> str:
    regions = [region for region in ("upper", "lower") if _kind(result, garment) in CLOTHES[region]]
    return regions[0] if len(regions) == 1 else "overall"


def _kind(result: Segmentation, garment: Garment) -> str:
    return result.parents.get(garment.label) or garment.label


def _cloth_files(result: Segmentation, garment: Garment) -> dict[str, bytes]:
    look = Look(crop=True, margin=5, canvas=SIZE, enlarge=MOST_ENLARGED)
    cloth = publish(cut_out_for(result.photo, garment.mask, look), look)
    return {
        "cloth/{}.jpg": encode(publish(cloth, Look("white")), "jpeg", 95, result.photo.source_type),
        "cloth-mask/{}.jpg": encode(binary_mask(np.asarray(cloth)[..., 3] >= 128), "jpeg", 100),
    }


def _frame(result: Segmentation, person: int) -> Segmentation:
    """One person in a 3:4 window, as large as the photo allows and never cutting them; any gap is white."""
    wearer, size, photo = result.people[person], np.array(SIZE), np.array([result.width, result.height])
    low, high = np.array(wearer.box[:2]), np.array(wearer.box[2:])
    scale = min(max(size / photo), min(size / (high - low)))
    scaled = np.maximum(1, np.rint(photo * scale)).astype(int)
    slack = scaled - size
    corner = np.where(slack > 0, np.clip((low + high) / 2 * scale - size / 2, 0, abs(slack)), slack / 2).astype(int)
    first, last = np.maximum(corner, 0), np.minimum(corner + size, scaled)
    span = np.stack([first, last])
    source, target = box_slices(np.rint(span * photo / scaled).astype(int).ravel()), box_slices((span - corner).ravel())
    rgb, ids = np.full((*SIZE[::-1], 3), 255, np.uint8), np.zeros(SIZE[::-1], result.region_map.dtype)
    rgb[target] = resize(result.photo.rgb[source], last - first, cv2.INTER_CUBIC)
    ids[target] = cv2.resize(result.region_map[source], last - first, interpolation=cv2.INTER_NEAREST_EXACT)

    joints = wearer.joints * scale - corner
    pose = Pose(joints, wearer.visible & ((joints >= 0) & (joints < size)).all(axis=1))
    regions = [region._replace(person=0) for region in result.regions]
    framed = Photo(rgb, source_type=result.photo.source_type)
    maps = moved_maps(result.feature_maps, scale, corner)
    return Segmentation(framed, ids * select(ids, wearer.ids), regions, [pose], result.classes, maps, result.parents)


def _person_files(framed: Segmentation, parts: np.ndarray) -> dict[str, bytes]:
    ids, points = parse_ids(parts, VITON), keypoints(framed.people[0])
    bare = np.where(np.isin(ids, (5, 6, 7, 10)) | part_mask(parts, {"arm"}), np.uint8(0), ids)
    parse, pose = encode(palette_image(ids, _PALETTE)), json.dumps(pose_document(points)).encode()
    drawing = encode(pose_drawing(points, *SIZE))
    return {
        "image/{}.jpg": encode(framed.photo.rgb, "jpeg", 95, framed.photo.source_type),
        "image-parse/{}.png": parse,
        "image-parse-v3/{}.png": parse,
        "image-parse-agnostic-v3.2/{}.png": encode(palette_image(bare, _PALETTE)),
        "openpose-json/{}_keypoints.json": pose,
        "openpose_json/{}_keypoints.json": pose,
        "openpose-img/{}_rendered.png": drawing,
        "openpose_img/{}_rendered.png": drawing,
    }


def _repaint_files(framed: Segmentation, parts: np.ndarray, region: str) -> dict[str, bytes]:
    """The mask has three channels, since CatVTON multiplies a photo by it as it is."""
    mask = repaint_parts(parts, framed.people[0], region)
    grey = cv2.copyTo(np.full_like(framed.photo.rgb, 128), mask.view(np.uint8), framed.photo.rgb.copy())
    return {
        "agnostic-v3.2/{}.jpg": encode(grey, "jpeg", 95, framed.photo.source_type),
        "agnostic-mask/{}_mask.png": encode(np.dstack([mask] * 3)),
    }
