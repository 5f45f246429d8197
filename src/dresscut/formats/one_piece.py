"""A top and a skirt of one cloth, taken for the dress that they may well be."""

import numpy as np

from dresscut._image.histograms import histogram
from dresscut._image.shapes import dilated, sampled
from dresscut._util.boxes import box_slices, union_box
from dresscut.result import Garment, Segmentation, select

# The Bhattacharyya coefficient of their colours. On training photos, the halves of over half of the dresses reach it,
# and 3 of 102 true tops and skirts do.
_SAME_CLOTH = 0.8
_GRID = 200  # cells along the pair's longer side


def join_dresses(result: Segmentation, person: int = 0) -> Segmentation:
    """A result in which a person's top and skirt are a dress, if they meet and have the same colours; else the same.

    A try-on model that repaints half of a dress leaves the other half under the new garment.
    """
    worn = {garment.label: garment for garment in result.garments if garment.person == person}
    if "dress" in worn or not {"top", "skirt"} <= worn.keys() or not _are_one(result, worn):
        return result
    (top,), (skirt,) = worn["top"].ids, worn["skirt"].ids
    region_map, regions = result.region_map.copy(), list(result.regions)
    region_map[box_slices(worn["skirt"].box)][worn["skirt"].crop] = top
    regions[top - 1] = regions[top - 1]._replace(label="dress", score=min(regions[n - 1].score for n in (top, skirt)))
    return Segmentation(
        result.photo, region_map, regions, result.poses, result.classes, result.feature_maps, result.parents
    )


def _are_one(result: Segmentation, worn: dict[str, Garment]) -> bool:
    window = box_slices(union_box([worn["top"].box, worn["skirt"].box]))
    ids, rgb = (sampled(plane[window], _GRID) for plane in (result.region_map, result.photo.rgb))
    top, skirt, belt = (select(ids, worn[name].ids if name in worn else ()) for name in ("top", "skirt", "belt"))
    meet = (dilated(top | belt, 2) & skirt).any() and (dilated(skirt | belt, 2) & top).any()
    return bool(meet and np.sqrt(histogram(rgb, top) * histogram(rgb, skirt)).sum() >= _SAME_CLOTH)
