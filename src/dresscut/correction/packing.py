"""A result as bytes, without its photo, so that a mend outlives the network that it was made on."""

import io
import json
from collections.abc import Sequence

import numpy as np

from dresscut._image.feature_map import FeatureMap
from dresscut._util.archives import read_arrays
from dresscut._util.runs import run_starts
from dresscut.errors import DresscutError
from dresscut.photo import PhotoSource, read_photo
from dresscut.result import Pose, Region, Segmentation

FORMAT = 1

_LARGEST_DOCUMENT = 2**26  # bytes


def pack(result: Segmentation) -> bytes:
    """The region map, regions, poses and classes of a result, as an .npz file of some kilobytes."""
    ids, lengths = runs(result.region_map)
    document = {
        "format": FORMAT,
        "size": [result.width, result.height],
        "classes": result.classes,
        "parents": result.parents,
        "regions": [region._asdict() for region in result.regions],
        "poses": [pose._asdict() for pose in result.poses],
    }
    text = json.dumps(document, default=lambda value: value.tolist())
    np.savez_compressed(file := io.BytesIO(), document=np.frombuffer(text.encode(), np.uint8), ids=ids, lengths=lengths)
    return file.getvalue()


def unpack(data: bytes, photo: PhotoSource, feature_maps: Sequence[FeatureMap] = ()) -> Segmentation:
    """The result that `pack` stored, on its photo. The network is not needed.

    feature_maps: those of any network's result for this photo. Suggestions need them, and clicks are better with them.
    """
    photo = read_photo(photo)
    try:
        file = read_arrays(io.BytesIO(data), _LARGEST_DOCUMENT + 8 * photo.rgb[..., 0].size)  # at worst a run a pixel
        document, ids, lengths = json.loads(file["document"].tobytes()), file["ids"], file["lengths"]
        if document["format"] > FORMAT:
            raise DresscutError(f"a packed result of format {document['format']} needs a later dresscut")
        (width, height), (rows, columns) = document["size"], photo.rgb.shape[:2]
        if (width, height) != (columns, rows):
            raise DresscutError(f"the packed result is of a {width} x {height} photo, not of one of {columns} x {rows}")
        regions = [Region(**region) for region in document["regions"]]
        poses = [Pose(**{name: np.array(value) for name, value in pose.items()}) for pose in document["poses"]]
        if lengths.sum() != width * height or ids.max() > len(regions):
            raise ValueError("the runs do not fit")
        region_map = np.repeat(ids, lengths).reshape(height, width)
        return Segmentation(photo, region_map, regions, poses, document["classes"], feature_maps, document["parents"])
    except (ValueError, KeyError, TypeError) as error:
        raise DresscutError("that is not a packed result, or it is damaged") from error


def unpack_onto(data: bytes, fresh: Segmentation) -> Segmentation:
    """A packed result in the place of a fresh one of its photo, whose classes and feature maps it takes.

    A class that the fresh one lacks becomes the class that it was taught from, or else background.
    """
    stored = unpack(data, fresh.photo)
    known = ([region.label, stored.parents.get(region.label), "background"] for region in stored.regions)
    labels = [next(label for label in choices if label in fresh.classes) for choices in known]
    regions = [region._replace(label=str(label)) for region, label in zip(stored.regions, labels, strict=True)]
    region_map = stored.region_map
    if gone := [n for n, label in enumerate(labels, 1) if label == "background"]:
        region_map = region_map * ~np.isin(region_map, gone)
    return Segmentation(
        fresh.photo, region_map, regions, stored.poses, fresh.classes, fresh.feature_maps, fresh.parents
    )


def runs(region_map: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The id and the length of each run of a region map, row after row. `np.repeat` is the inverse."""
    flat = region_map.ravel()
    starts = run_starts(flat)
    return flat[starts], np.diff(starts, append=flat.size).astype(np.uint32)
