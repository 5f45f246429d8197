"""The default method, from a photo to its Segmentation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dresscut.names import CLASSES, GARMENTS, NOT_GARMENTS, check_name
from dresscut.network import edges
from dresscut.network.framing import resampled
from dresscut.model_files import ModelPaths
from dresscut.network.models import Models, load_models
from dresscut.network.naming import Outfit, name_outfit
from dresscut.network.plain import product_chance
from dresscut.network.subjects import Subject, find_subjects, pose
from dresscut.photo import Photo
from dresscut.result import Box, Pose, Region, Segmentation, View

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
        check_name(expect, GARMENTS)
    subjects, glance = find_subjects(models.network, photo.rgb)
    found = name_subjects(photo, subjects, models, expect)
    identity = models.network.identity
    looks = [subject.look for subject in subjects] or [glance]
    return draw(photo, found, [View(look.box, look.logits, look.features, look.texture, identity) for look in looks])


def name_subjects(photo: Photo, subjects: Sequence[Subject], models: Models, expect: str | None) -> list[Found]:
    """Name each subject's garments. If none is the expected one, the likeliest subject is asked again."""
    settings = models.network.settings
    outfits = [name_outfit(subject, settings) for subject in subjects]
    if expect is not None and subjects:
        index = max(range(len(outfits)), key=lambda n: (expect in outfits[n].planes, outfits[n].scores[expect]))
        outfits[index] = name_outfit(subjects[index], settings, expect)
    found = [Found(s.look.box, outfit, pose(s) if s.worn else None) for s, outfit in zip(subjects, outfits, strict=True)]
    if expect is not None and not any(subject.worn for subject in subjects):
        return _lone_product(photo, found, expect) or found
    return found


def draw(
    photo: Photo, found: Sequence[Found], views: Sequence[View] = (), tuning: edges.Tuning = edges.TUNING
) -> Segmentation:
    """Settle the edges of named subjects into one result."""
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
            edges.paint(region_map, photo.rgb, box, planes, garments, tuning)
        if joints is not None:
            poses.append(joints)
    return Segmentation(photo, region_map, regions, poses, CLASSES, views)


def _lone_product(photo: Photo, found: Sequence[Found], expect: str) -> list[Found]:
    """What stands on a plain wall, as the expected garment, unless the network has found it already."""
    claims = [one for one in found if expect in one.outfit.planes]
    score = max((one.outfit.scores[expect] for one in claims), default=0.0)
    if score > 0.9 or (chance := product_chance(photo.rgb)) is None:
        return []
    whole = (0, 0, photo.rgb.shape[1], photo.rgb.shape[0])
    known = sum((resampled(1 - one.outfit.planes["background"], one.box, whole, chance.shape, 0) for one in claims), 0)
    if np.sum(chance * known) > 0.8 * chance.sum():
        return []
    chance = np.clip(np.maximum(chance, known), 0, 1)
    return [Found(whole, Outfit({"background": 1 - chance, expect: chance}, {expect: max(score, UNRECOGNISED)}))]
