"""The folder layout of VITON-HD, as its own loader, HR-VITON's and CatVTON's read it."""

import json
from collections.abc import Sequence
from itertools import cycle, islice

import cv2
import numpy as np

from dresscut.encoding import encode
from dresscut.formats.body import body_parts, part_mask
from dresscut.formats.masks import binary_mask, chosen, palette_image
from dresscut.formats.openpose import keypoints, pose_document, pose_drawing
from dresscut.formats.parsing import VITON, parse_ids
from dresscut.formats.publish import Look, publish
from dresscut.formats.repaint import CLOTHES, repaint_mask
from dresscut.geometry import box_slices
from dresscut.matte import cut_out_pixels
from dresscut.photo import Photo
from dresscut.resample import resize
from dresscut.result import Garment, Pose, Segmentation

SIZE = (768, 1024)

_PALETTE = (
    *((0, 0, 0), (128, 0, 0), (255, 0, 0), (0, 85, 0), (170, 0, 51), (255, 85, 0), (0, 0, 85), (0, 119, 221)),
    *((85, 85, 0), (0, 85, 85), (85, 51, 0), (52, 86, 128), (0, 128, 0), (0, 0, 255), (51, 170, 221), (0, 255, 255)),
    *((85, 255, 170), (170, 255, 85), (255, 255, 0), (255, 170, 0)),
)


def viton_files(
    result: Segmentation, name: str, person: int = 0, garments: Sequence[Garment] | None = None
) -> dict[str, bytes]:
    """One photo's files by their paths below `test/`. `name` has no spaces.

    `viton_cloth` gives cloth/ and cloth-mask/, and decides the repaint mask's region. The other folders need a wearer.
    """
    files: dict[str, bytes] = {}
    region = "upper"
    if garment := viton_cloth(result, person, garments):
        regions = [region for region in ("upper", "lower") if _kind(result, garment) in CLOTHES[region]]
        region = regions[0] if len(regions) == 1 else "overall"
        cloth = publish(cut_out_pixels(result.photo, garment.mask), Look(crop=True, margin=5, canvas=SIZE))
        files[f"cloth/{name}.jpg"] = encode(publish(cloth, Look("white")), "jpeg", 95)
        files[f"cloth-mask/{name}.jpg"] = encode(binary_mask(np.asarray(cloth)[..., 3] >= 128), "jpeg", 100)
    if person < len(result.people):
        files |= _person_files(_frame(result, person), name, region)
    return files


def viton_cloth(result: Segmentation, person: int = 0, garments: Sequence[Garment] | None = None) -> Garment | None:
    """The largest piece of clothing that is this person's or nobody's, upper-body ones first."""
    kinds = {
        garment: _kind(result, garment) for garment in chosen(result, garments) if garment.person in (person, None)
    }
    clothes = [garment for garment, kind in kinds.items() if kind in CLOTHES["overall"] - {"belt"}]
    return max(clothes, key=lambda garment: (kinds[garment] in CLOTHES["upper"], garment.area), default=None)


def viton_pairs(people: Sequence[str], cloths: Sequence[str]) -> dict[str, str]:
    """The lists of pairs, from the names that have a file in image/ and in cloth/.

    Garment photos without a wearer are what people try on. If there are none, each gets the next person's garment.
    """
    pictured, clothed = set(people), set(cloths)
    products = [name for name in cloths if name not in pictured] or [*cloths[1:], *cloths[:1]]
    count = max(len(people), len(products))
    unpaired = "".join(f"{a}.jpg {b}.jpg\n" for a, b in islice(zip(cycle(people), cycle(products)), count))
    paired = "".join(f"{name}.jpg {name}.jpg\n" for name in people if name in clothed)
    return {"test_pairs.txt": unpaired, "test_pairs_unpaired.txt": unpaired, "test_pairs_paired.txt": paired}


def _kind(result: Segmentation, garment: Garment) -> str:
    return result.parents.get(garment.label) or garment.label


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
    return Segmentation(
        Photo(rgb), ids * np.isin(ids, wearer.ids), regions, [pose], result.classes, parents=result.parents
    )


def _person_files(framed: Segmentation, name: str, region: str) -> dict[str, bytes]:
    parts, points = body_parts(framed), keypoints(framed.people[0])
    ids, repaint = parse_ids(parts, VITON), repaint_mask(framed, region)
    bare = np.where(np.isin(ids, (5, 6, 7, 10)) | part_mask(parts, {"arm"}), np.uint8(0), ids)
    grey = cv2.copyTo(np.full_like(framed.photo.rgb, 128), repaint.view(np.uint8), framed.photo.rgb.copy())
    parse, pose = encode(palette_image(ids, _PALETTE)), json.dumps(pose_document(points)).encode()
    drawing = encode(pose_drawing(points, *SIZE))
    return {
        f"image/{name}.jpg": encode(framed.photo.rgb, "jpeg", 95),
        f"image-parse/{name}.png": parse,
        f"image-parse-v3/{name}.png": parse,
        f"image-parse-agnostic-v3.2/{name}.png": encode(palette_image(bare, _PALETTE)),
        f"agnostic-v3.2/{name}.jpg": encode(grey, "jpeg", 95),
        f"agnostic-mask/{name}_mask.png": encode(repaint),
        **{f"openpose{joiner}json/{name}_keypoints.json": pose for joiner in "-_"},
        **{f"openpose{joiner}img/{name}_rendered.png": drawing for joiner in "-_"},
    }
