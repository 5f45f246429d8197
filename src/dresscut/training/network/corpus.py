"""The training photos, prepared once for quick loading, and how often each is drawn."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from dresscut._image.resample import shrink
from dresscut._util.boxes import box_slices, mask_box
from dresscut._util.cores import usable_cores
from dresscut._util.files import atomic_file
from dresscut.dataset import Example
from dresscut.errors import DresscutError
from dresscut.names import BODY_PARTS, CLOTHES
from dresscut.network.instances import main_pieces
from dresscut.network.skeleton import nearest_parts, torso_length
from dresscut.parallel import thread_map
from dresscut.photo import read_photo
from dresscut.training.labels.clues import read_clues
from dresscut.training.labels.store import ID, LabelStore, kind
from dresscut.training.network.figures import Figure, no_joints, swatch

LONGEST_SIDE = 900
# How much more often than others a worn photo with this class is drawn.
EMPHASIS = {"dress": 2.3, "jumpsuit": 3.5, "skirt": 1.7, "scarf": 1.8, "belt": 1.4, "hat": 1.2, "legwear": 1.3}
# How often a photo is drawn, by what it comes with. Small tagged photos give the teachers little to go by.
RATE = {"labels": 1.3, "mask": 2.0, "tags": 1.5, "small tags": 0.5, "subject": 3.0, "product": 0.7, "nothing": 2.0}
PIECES = ("cloth", "scenery", "bag", "hair", "arm")


class Corpus:
    """The photos that have labels: their own, or those in `store`. `folder` keeps them as they are prepared."""

    def __init__(self, examples: Sequence[Example], store: LabelStore, folder: Path) -> None:
        def prepared(example: Example) -> dict[str, Any] | None:
            if not (file := folder / store.path(example, ".figure").name).exists():
                if (figure := _figure(example, store)) is None:
                    return None
                with atomic_file(file) as stream:
                    np.savez(stream, allow_pickle=False, **_packed(figure))
            with np.load(file) as arrays:
                entry = {name: arrays[name] for name in ("areas", "worn", "whole")}
                return entry | {"file": file, "names": arrays.files, "example": example}

        entries = [entry for entry in thread_map(prepared, examples, min(usable_cores(), 8)) if entry]
        self.examples: list[Example] = [entry["example"] for entry in entries]
        self._files = [entry["file"] for entry in entries]
        self._weights = np.array([_weight(entry["example"], entry["areas"], entry["worn"]) for entry in entries])
        self._whole = np.array([entry["whole"] for entry in entries])
        self._pieces = {name: [entry["file"] for entry in entries if name in entry["names"]] for name in PIECES}
        self._pieces["scenery"] += [entry["file"] for entry in entries if not entry["areas"][1:].any()] * 7
        self._scarves = [
            n for n, entry in enumerate(entries) if entry["areas"][ID["scarf"]] > 1500 and "joints" in entry["names"]
        ]
        self._unmarked = [_unmarked(entry["example"], entry["areas"]) for entry in entries]
        self.areas = sum((entry["areas"] for entry in entries), np.zeros(256, int))
        self.has_groups = bool(self._whole.any())

    def __len__(self) -> int:
        return len(self._files)

    def __getitem__(self, index: int) -> Figure:
        with np.load(self._files[index]) as arrays:
            rgb, labels, parts = (_decoded(arrays[name]) for name in ("rgb", "labels", "parts"))
            return Figure(rgb, labels, parts, arrays.get("joints"), bool(arrays["worn"]), self._unmarked[index])

    def draw(self, rng: np.random.Generator, whole: bool = False) -> Figure:
        """A random figure; with `whole`, a person in full whose joints are known."""
        weights = self._weights * (self._whole if whole else 1)
        return self[rng.choice(len(weights), p=weights / weights.sum())]

    def draw_scarf_wearer(self, rng: np.random.Generator) -> Figure | None:
        """A random figure with a scarf and joints."""
        return self[rng.choice(self._scarves)] if self._scarves else None

    def draw_piece(self, name: str, rng: np.random.Generator) -> np.ndarray | None:
        """One of `PIECES` from a random photo that has it: RGB for cloth and scenery, and otherwise RGBA."""
        if not (files := self._pieces[name]):
            return None
        with np.load(files[rng.integers(len(files))]) as arrays:
            return _decoded(arrays[name])


def _weight(example: Example, areas: np.ndarray, worn: bool) -> float:
    source = kind(example)
    if source != "nothing" and not worn:
        return RATE["product"]
    rate = RATE["small tags" if source == "tags" and areas.sum() < 300_000 else source]
    return rate * max([1.0, *(factor for name, factor in EMPHASIS.items() if areas[ID[name]])])


def _unmarked(example: Example, areas: np.ndarray) -> frozenset[str]:
    """The small things that a person is known to wear, but that their made label map lacks."""
    if kind(example) != "tags":
        return frozenset()
    return frozenset(name for name in read_clues(example).present - {*CLOTHES} if areas[ID[name]] < 2e-4 * areas.sum())


def _figure(example: Example, store: LabelStore) -> Figure | None:
    rgb = read_photo(example.image).rgb
    labels = np.zeros(rgb.shape[:2], np.uint8) if kind(example) == "nothing" else store.labels(example)
    if labels is None:
        return None
    if labels.shape != rgb.shape[:2]:
        raise DresscutError(f"{example.image} is {rgb.shape[1::-1]} pixels, but its labels are {labels.shape[::-1]}")
    rgb = shrink(rgb, LONGEST_SIDE)
    joints = None if example.joints is None else example.joints * len(rgb) / len(labels)
    labels = cv2.resize(labels, rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    figure = Figure(rgb, labels, np.zeros_like(labels), no_joints(), False)
    if joints is None and not figure.has("skin", "hair").any():
        return figure
    if joints is None or not _on_body(joints, figure.silhouette):
        return Figure(rgb, labels, figure.parts, None, True)
    for mask, bare in ((figure.has("skin"), True), (figure.has("shoes", "legwear"), False)):
        if mask.any():
            parts, sure = nearest_parts(mask, joints, bare)
            np.copyto(figure.parts, parts + 1, where=mask & sure)
    return Figure(rgb, labels, figure.parts, joints, True)


def _on_body(joints: np.ndarray, silhouette: np.ndarray) -> bool:
    """Whether joints, which a model may have labelled, lie on this person. Those outside the photo do not count."""
    x, y = joints[((joints >= 0) & (joints < silhouette.shape[::-1])).all(axis=1)].astype(int).T
    away = cv2.distanceTransform((~silhouette).view(np.uint8), cv2.DIST_L2, 3)[y, x]
    return len(x) > 0 and bool(np.mean(away < 0.1 * torso_length(joints)) >= 0.84)


def _packed(figure: Figure) -> dict[str, Any]:
    areas = np.bincount(figure.labels.ravel(), minlength=256)
    arrays = {"rgb": _encoded(figure.rgb), "labels": _encoded(figure.labels), "parts": _encoded(figure.parts)}
    whole = bool(figure.worn) and figure.joints is not None and figure.is_clean and not figure.cut_sides.any()
    arrays |= {"areas": areas, "worn": np.array(figure.worn), "whole": np.array(whole)}
    if figure.joints is not None:
        arrays["joints"] = figure.joints
    if areas[ID["top"] : ID["legwear"]].max() > 10_000:
        arrays["cloth"] = _encoded(swatch(figure))
    x0, _, x1, _ = mask_box(figure.labels > 0) or (figure.rgb.shape[1], 0, figure.rgb.shape[1], 0)
    strip = max(figure.rgb[:, :x0], figure.rgb[:, x1:], key=np.size)
    if strip.shape[1] > 0.15 * len(strip) or not areas[1:].any():
        arrays["scenery"] = _encoded(shrink(np.ascontiguousarray(strip), 512))
    arm = [BODY_PARTS.index(name) + 1 for name in ("left arm", "left hand")]
    for name, mask in {"bag": figure.has("bag"), "hair": figure.has("hair"), "arm": np.isin(figure.parts, arm)}.items():
        if figure.is_clean and mask.sum() > 2500 and (box := mask_box(mask := main_pieces(mask))):
            rgba = np.dstack([figure.rgb, mask * np.uint8(255)])[box_slices(box)]
            arrays[name] = _encoded(shrink(rgba, 200))
    return arrays


def _encoded(image: np.ndarray) -> np.ndarray:
    if image.shape[2:] != (3,):
        return cv2.imencode(".png", image)[1]
    options = [cv2.IMWRITE_JPEG_QUALITY, 96, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return cv2.imencode(".jpg", image[..., ::-1], options)[1]


def _decoded(data: np.ndarray) -> np.ndarray:
    image = np.asarray(cv2.imdecode(data, cv2.IMREAD_UNCHANGED))
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB) if image.shape[2:] == (3,) else image
