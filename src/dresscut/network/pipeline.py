"""The default method, from a photo to its Segmentation."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from dresscut._image.feature_map import FeatureMap
from dresscut._image.resample import regrid
from dresscut._util.boxes import Box
from dresscut.names import CLASSES, CLOTHES, NOT_GARMENTS
from dresscut.network import refinement
from dresscut.network.instances import Instance, pose, quarters_turned
from dresscut.network.labelling import Outfit, name_outfit
from dresscut.network.plain import product_probability
from dresscut.network.session import Network, Prediction
from dresscut.photo import Photo
from dresscut.result import Pose, Region, Segmentation

UNRECOGNISED = 0.05  # the score of a product that only its plain background gave away


class Found(NamedTuple):
    """A named instance: its planes span `box`, and `pose` is None unless it is a person."""

    box: Box
    outfit: Outfit
    pose: Pose | None = None


class AddedClasses(Protocol):
    """Classes that are found on top of the network's own."""

    @property
    def parents(self) -> dict[str, str | None]:
        """Each one's name, with the built-in class that it refines, or None."""

    def mark(self, instances: Sequence[Instance], outfits: Sequence[Outfit], expect: str | None) -> None:
        """Give them their pixels in the instances' outfits."""

    def find_loose(self, network: Network, rgb: np.ndarray, coarse: Prediction, expect: str | None) -> list[Found]:
        """Those that are no part of an instance."""


def finish(
    photo: Photo,
    network: Network,
    instances: Sequence[Instance],
    coarse: Prediction,
    added: AddedClasses,
    expect: str | None,
) -> Segmentation:
    """Name and outline the garments of what `find_instances` gave."""
    outfits = _name(instances, network.settings, added.parents.get(expect or "", expect))
    added.mark(instances, outfits, expect)
    found = added.find_loose(network, photo.rgb, coarse, expect) + [
        Found(one.prediction.box, outfit, pose(one) if one.worn else None)
        for one, outfit in zip(instances, outfits, strict=True)
    ]
    if expect is not None and expect not in CLOTHES and not any(instance.worn for instance in instances):
        found = _lone_product(photo, found, expect) or found
    predictions = [instance.prediction for instance in instances] or [coarse]
    feature_maps = [network.feature_map(prediction) for prediction in predictions]
    return draw(photo, found, feature_maps, added.parents, quarters_turned(coarse))


def _name(instances: Sequence[Instance], settings: Mapping[str, Any], expect: str | None) -> list[Outfit]:
    """Name each instance's garments. The likeliest instance alone is told what to expect."""
    outfits = [name_outfit(instance, settings) for instance in instances]
    if expect is not None and instances:
        index = max(range(len(outfits)), key=lambda n: (expect in outfits[n].planes, outfits[n].scores[expect]))
        outfits[index] = name_outfit(instances[index], settings, expect)
    return outfits


def draw(
    photo: Photo,
    found: Sequence[Found],
    feature_maps: Sequence[FeatureMap] = (),
    parents: Mapping[str, str | None] | None = None,
    quarters: int = 0,
) -> Segmentation:
    """Settle the edges of named instances into one result. Where two overlap, the earlier wins."""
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
            refinement.paint(region_map, photo.rgb, box, planes, garments, refinement.TUNING, quarters)
        if joints is not None:
            poses.append(joints)
    return Segmentation(photo, region_map, regions, poses, [*CLASSES, *(parents or ())], feature_maps, parents)


def _lone_product(photo: Photo, found: Sequence[Found], expect: str) -> list[Found]:
    """What stands on a plain wall, as the expected garment, unless the network has found it already.

    This is not for clothes. The training photos have those as products, but hardly a belt, a scarf or a bag alone.
    """
    claims = [one for one in found if expect in one.outfit.planes]
    score = max((one.outfit.scores[expect] for one in claims), default=0.0)
    if score > 0.9 or (probability := product_probability(photo.rgb)) is None:
        return []
    whole = (0, 0, photo.rgb.shape[1], photo.rgb.shape[0])
    known = sum(
        (regrid(1 - one.outfit.planes["background"], one.box, whole, probability.shape, 0) for one in claims), 0
    )
    if np.sum(probability * known) > 0.8 * probability.sum():
        return []
    probability = np.clip(np.maximum(probability, known), 0, 1)
    return [
        Found(whole, Outfit({"background": 1 - probability, expect: probability}, {expect: max(score, UNRECOGNISED)}))
    ]
