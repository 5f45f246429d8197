"""What every method returns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import cv2
import numpy as np

from dresscut._image.drawing import draw_regions
from dresscut._image.encoding import encode
from dresscut._image.feature_map import FeatureMap, closest_map
from dresscut._util.boxes import Box, box_slices, id_boxes, union_box
from dresscut.attributes.cues import Figure
from dresscut.attributes.model import LazyPrediction
from dresscut.attributes.values import likeliest
from dresscut.errors import DresscutError
from dresscut.fill.occluders import Scene
from dresscut.names import CLASSES, NOT_GARMENTS, check_name
from dresscut.photo import Photo
from dresscut.quality.cues import Outline, cells
from dresscut.quality.model import LazyQuality

if TYPE_CHECKING:
    from PIL import Image


class Region(NamedTuple):
    """What one id of a region map stands for. `person` indexes the poses, or is None if nobody wears it."""

    label: str
    score: float = 1.0
    person: int | None = None


class Pose(NamedTuple):
    """`joints` is float, 14 x 2 (x, y) in the order of `names.JOINTS`; `visible` is 14 bools."""

    joints: np.ndarray
    visible: np.ndarray


@dataclass(frozen=True, eq=False)
class _Shape:
    box: Box
    ids: tuple[int, ...] = field(repr=False)
    _region_map: np.ndarray = field(repr=False)

    @property
    def crop(self) -> np.ndarray:
        """The part of `mask` inside `box`."""
        return select(self._region_map[box_slices(self.box)], self.ids)

    @property
    def mask(self) -> np.ndarray:
        """Bool, the photo's height x width. Expanded on each use, so a result stays small."""
        mask = np.zeros(self._region_map.shape, bool)
        mask[box_slices(self.box)] = self.crop
        return mask

    @cached_property
    def area(self) -> int:
        """The number of pixels."""
        return int(np.count_nonzero(self.crop))


@dataclass(frozen=True, eq=False)
class Garment(_Shape):
    """One garment, in however many pieces it shows. `score` is the probability that it is there and rightly named."""

    label: str
    score: float
    person: int | None
    attribute_probabilities: LazyPrediction = field(repr=False)
    _quality: LazyQuality = field(repr=False)

    @property
    def quality(self) -> float:
        """From 0 to 1: the expected IoU of its outline, whatever its name."""
        return self._quality()

    @property
    def attributes(self) -> dict[str, str]:
        """Its colour, pattern, length, sleeves and shape, as far as they apply to its class and can be seen."""
        return likeliest(self.attribute_probabilities())


@dataclass(frozen=True, eq=False)
class Person(_Shape):
    """A wearer with their clothes. `joints` and `visible` are as in `Pose`; a joint out of view is a guess."""

    joints: np.ndarray = field(repr=False)
    visible: np.ndarray = field(repr=False)


Item = str | Garment | Iterable[str | Garment]


class Segmentation:
    """The garments and people of one photo.

    `region_map` is an unsigned integer array of the photo's size. 0 is background, and id n stands for
    `regions[n - 1]`. Regions and poses without pixels give no garment and no person. `parents` maps each taught class
    to the built-in class that it refines, or to None.
    """

    def __init__(
        self,
        photo: Photo,
        region_map: np.ndarray,
        regions: Sequence[Region] = (),
        poses: Sequence[Pose] = (),
        classes: Sequence[str] = CLASSES,
        feature_maps: Sequence[FeatureMap] = (),
        parents: Mapping[str, str | None] | None = None,
    ) -> None:
        if region_map.shape != photo.rgb.shape[:2]:
            raise ValueError(f"expected a region map of shape {photo.rgb.shape[:2]}, got {region_map.shape}")
        if photo.alpha is not None:
            region_map = region_map * (photo.alpha > 0)
        self.photo, self.region_map = photo, region_map
        self.regions, self.poses, self.feature_maps = tuple(regions), tuple(poses), tuple(feature_maps)
        self.classes, self.parents = list(classes), dict(parents or {})
        self.height, self.width = region_map.shape

        self._boxes = boxes = id_boxes(region_map, range(1, len(regions) + 1))
        people = {}
        for index, pose in enumerate(poses):
            if ids := tuple(n for n in boxes if regions[n - 1].person == index):
                people[index] = Person(union_box(boxes[n] for n in ids), ids, region_map, *pose)
        order = sorted(people, key=lambda index: -people[index].area) if len(people) > 1 else list(people)
        self.people = [people[index] for index in order]
        garments = [
            Garment(
                boxes[n],
                (n,),
                region_map,
                label,
                float(score),
                None if person is None else order.index(person),
                LazyPrediction(self.figure(n) if self.feature_maps else None),
                LazyQuality(self.outline((n,))),
            )
            for n, (label, score, person) in enumerate(regions, 1)
            if n in boxes and label not in NOT_GARMENTS
        ]
        self.garments = sorted(garments, key=lambda g: (len(order) if g.person is None else g.person, -g.area))

    @cached_property
    def labels(self) -> np.ndarray:
        """Uint8, height x width: each pixel's index into `classes`."""
        table = np.array([0, *(self.classes.index(region.label) for region in self.regions)], np.uint8)
        return _look_up(table, self.region_map)

    def mask(self, item: Item = "garments", person: int | None = None) -> np.ndarray:
        """Bool, height x width, for a class, a Garment, "garments" (all), "person" (with clothes) or a list of them.

        `person` keeps only what belongs to that index of `people`.
        """
        ids = self._ids(item)
        if person is not None:
            if not 0 <= person < len(self.people):
                raise DresscutError(f"there is no person {person}: the photo shows {len(self.people)}, counted from 0")
            ids &= set(self.people[person].ids)
        if 0 in ids:
            return select(self.region_map, ids)
        box = union_box([self._boxes[n] for n in ids if n in self._boxes] or [(0, 0, 1, 1)])
        return _Shape(box, tuple(ids), self.region_map).mask

    def cutout(self, item: Item = "garments", person: int | None = None, *, fill: bool = False) -> Image.Image:
        """The pixels of `mask(item, person)` as an RGBA image of the photo's size, with a soft, clean edge.

        fill: paint in the cloth that hair, a hand or a bag hides. A gap too large to fill believably is left.
        """
        from PIL import Image

        from dresscut.fill.mending import restored
        from dresscut.matte import cut_out

        mask = self.mask(item, person)
        return Image.fromarray(restored(self.photo, mask, self.scene()).rgba) if fill else cut_out(self.photo, mask)

    def chosen(self, item: Item = "garments") -> list[Garment]:
        """The garments that lie in `mask(item)`, in the order of `garments`."""
        ids = self._ids(item)
        return [garment for garment in self.garments if garment.ids[0] in ids]

    def record(self) -> dict[str, Any]:
        """The result as plain data: what `results.jsonl` and the HTTP service have in common."""
        return {
            "status": "ok" if self.garments else "nothing",
            "error": None,
            "width": self.width,
            "height": self.height,
            "garments": [
                {
                    "label": g.label,
                    "score": round(g.score, 4),
                    "quality": round(g.quality, 3),
                    "person": g.person,
                    "box": list(g.box),
                    "attributes": g.attributes,
                }
                for g in self.garments
            ],
        }

    def legend(self, garments: Sequence[Garment]) -> list[tuple[int, int, str]]:
        """For drawing: each garment's id in `region_map`, its index into `classes`, and a caption."""

        def caption(garment: Garment) -> str:
            wearer = f" (person {garment.person})" if len(self.people) > 1 and garment.person is not None else ""
            return f"{garment.label} {garment.score:.2f}{wearer}"

        return [(garment.ids[0], self.classes.index(garment.label), caption(garment)) for garment in garments]

    def figure(self, id: int) -> Figure:
        """What the attributes of one id of `region_map` are read from."""
        label, _, person = self.regions[id - 1]
        joints, visible = (None, None) if person is None else self.poses[person]
        labels, box = [region.label for region in self.regions], self._boxes[id]
        kind, feature_map = self.parents.get(label) or label, closest_map(self.feature_maps, box)
        return Figure(self.photo.rgb, self.region_map, labels, id, box, kind, feature_map, joints, visible)

    def outline(self, ids: tuple[int, ...]) -> Outline:
        """What the quality of a garment or of a person, by their `ids`, is read from."""
        box, (label, score, _) = union_box(self._boxes[n] for n in ids), self.regions[ids[0] - 1]
        kind, score = (self.kind(label), score) if len(ids) == 1 else ("person", 1.0)
        feature_map = closest_map(self.feature_maps, box) if self.feature_maps else None
        colours = self.photo.rgb[cells(box, self.region_map.shape)]
        return Outline(colours, self.region_map, ids, box, kind, score, feature_map)

    def kind(self, label: str) -> str | None:
        """A class as a built-in one: itself, or the one that it was taught from, or None."""
        return self.parents.get(label, label)

    def scene(self) -> Scene:
        """What tells where a garment is hidden."""
        kinds = ["background", *(self.kind(region.label) for region in self.regions)]
        return Scene(self.region_map, kinds, [person.joints for person in self.people], self.feature_maps)

    def _ids(self, item: Item) -> set[int]:
        if isinstance(item, Garment):
            if item not in self.garments:
                raise DresscutError(f"that {item.label} belongs to another result")
            return set(item.ids)
        if not isinstance(item, str):
            if not isinstance(item, Iterable):
                raise DresscutError(f"expected a class name, a Garment or a list of them, got {item!r}")
            return {n for part in item for n in self._ids(part)}
        check_name(item, [*self.classes, "garments", "person"])
        if item == "background":
            return {0}
        if item in ("garments", "person"):
            shapes: Sequence[_Shape] = self.garments if item == "garments" else self.people
            return {n for shape in shapes for n in shape.ids}
        return {n for n, region in enumerate(self.regions, 1) if region.label == item}

    def _repr_png_(self) -> bytes:
        return encode(draw_regions(self.photo.rgb, self.region_map, self.legend(self.garments), 640, legend=True))

    def __repr__(self) -> str:
        found = ", ".join(f"{g.label} {g.score:.2f}" for g in self.garments) or "no garment"
        return f"<Segmentation {self.width} x {self.height}: {found}>"


def failure_record(error: str) -> dict[str, Any]:
    """What stands in place of `Segmentation.record` for a photo that failed."""
    return {"status": "failed", "error": " ".join(error.splitlines()), "width": None, "height": None, "garments": []}


def _look_up(table: np.ndarray, region_map: np.ndarray) -> np.ndarray:
    if region_map.dtype == np.uint8:  # NumPy's indexing is several times slower than OpenCV's 8-bit table
        return cv2.LUT(region_map, np.resize(table, 256))
    return table[region_map]


def select(region_map: np.ndarray, ids: Iterable[int]) -> np.ndarray:
    """Where a region map, or a part of one, has any of some ids."""
    ids = list(ids)
    if len(ids) == 1:
        return region_map == ids[0]
    table = np.zeros(np.iinfo(region_map.dtype).max + 1, np.uint8)
    table[ids] = 1
    return _look_up(table, region_map).view(bool)
