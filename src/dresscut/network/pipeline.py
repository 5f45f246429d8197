"""The default method, from a photo to its Segmentation."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from dresscut.geometry import Box
from dresscut.model_files import ModelPaths
from dresscut.names import CLASSES, GARMENTS, NOT_GARMENTS, check_name
from dresscut.network import edges
from dresscut.network.models import Models, load_models
from dresscut.network.naming import Outfit, name_outfit
from dresscut.network.plain import product_chance
from dresscut.network.session import Look
from dresscut.network.subjects import Subject, find_subjects, pose
from dresscut.network.taught.classifier import Sight
from dresscut.network.taught.finding import find_loose, mark_on_subjects
from dresscut.photo import Photo
from dresscut.resample import regrid
from dresscut.result import Pose, Region, Segmentation
from dresscut.views import View

UNRECOGNISED = 0.05  # the score of a product that only its plain background gave away


class Found(NamedTuple):
    """A named subject: its planes span `box`, and `pose` is None unless it is a person."""

    box: Box
    outfit: Outfit
    pose: Pose | None = None


def segment(photo: Photo, expect: str | None = None, model: ModelPaths = None) -> Segmentation:
    """Find, name and outline every garment."""
    models = load_models(model)
    if expect is not None:
        check_name(expect, [*GARMENTS, *models.parents])
    return finish(photo, *find_subjects(models.network, photo.rgb), models, expect)


def finish(photo: Photo, subjects: Sequence[Subject], glance: Look, models: Models, expect: str | None) -> Segmentation:
    """Everything that follows the looks at the subjects."""
    outfits = _name(subjects, models.network.settings, models.parents.get(expect or "", expect))
    mark_on_subjects([*map(Sight, subjects, outfits)], models.taught, expect)
    found = [
        Found(s.look.box, outfit, pose(s) if s.worn else None) for s, outfit in zip(subjects, outfits, strict=True)
    ]
    found = [Found(*loose) for loose in find_loose(models.network, photo.rgb, glance, models.taught, expect)] + found
    if expect is not None and not any(subject.worn for subject in subjects):
        found = _lone_product(photo, found, expect) or found
    looks = [subject.look for subject in subjects] or [glance]
    views = [View(look.box, look.logits, look.features, look.texture, models.network.identity) for look in looks]
    return draw(photo, found, views, models.parents)


def _name(subjects: Sequence[Subject], settings: Mapping[str, Any], expect: str | None) -> list[Outfit]:
    """Name each subject's garments. The likeliest subject alone is told what to expect."""
    outfits = [name_outfit(subject, settings) for subject in subjects]
    if expect is not None and subjects:
        index = max(range(len(outfits)), key=lambda n: (expect in outfits[n].planes, outfits[n].scores[expect]))
        outfits[index] = name_outfit(subjects[index], settings, expect)
    return outfits


def draw(
    photo: Photo,
    found: Sequence[Found],
    views: Sequence[View] = (),
    parents: Mapping[str, str | None] | None = None,
) -> Segmentation:
    """Settle the edges of named subjects into one result. Where two overlap, the earlier wins."""
    count = sum(len(one.outfit.planes) for one in found)
    region_map = np.zeros(photo.rgb.shape[:2], np.uint8 if count < 256 else np.uint16)
    regions: list[Region] = []
    poses: list[Pose] = []
    for box, outfit, joints in found:
        planes, garments = {0: outfit.planes["background"]}, set()
        for name, plane in outfit.planes.items():
            if name != "background":
                regions.append(Region(name, outfit.scores.get(name, 1.0), None if joints is None else len(poses)))
                planes[len(regions)] = plane
                if name not in NOT_GARMENTS:
                    garments.add(len(regions))
        if len(planes) > 1:
            edges.paint(region_map, photo.rgb, box, planes, garments, edges.TUNING)
        if joints is not None:
            poses.append(joints)
    return Segmentation(photo, region_map, regions, poses, [*CLASSES, *(parents or ())], views, parents)


def _lone_product(photo: Photo, found: Sequence[Found], expect: str) -> list[Found]:
    """What stands on a plain wall, as the expected garment, unless the network has found it already."""
    claims = [one for one in found if expect in one.outfit.planes]
    score = max((one.outfit.scores[expect] for one in claims), default=0.0)
    if score > 0.9 or (chance := product_chance(photo.rgb)) is None:
        return []
    whole = (0, 0, photo.rgb.shape[1], photo.rgb.shape[0])
    known = sum((regrid(1 - one.outfit.planes["background"], one.box, whole, chance.shape, 0) for one in claims), 0)
    if np.sum(chance * known) > 0.8 * chance.sum():
        return []
    chance = np.clip(np.maximum(chance, known), 0, 1)
    return [Found(whole, Outfit({"background": 1 - chance, expect: chance}, {expect: max(score, UNRECOGNISED)}))]
