"""Turning photos into the vectors and pictures that a catalogue stores."""

import hashlib
import io
import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

import numpy as np
from PIL import Image

from dresscut import network
from dresscut.catalog.appearance import garment_swatch, measure
from dresscut.catalog.index import STORED_TYPE
from dresscut.catalog.metric import shipped_metric
from dresscut.catalog.store import Product, Shot
from dresscut.encoding import encode
from dresscut.errors import DresscutError
from dresscut.files import file_digest
from dresscut.geometry import box_slices, grown
from dresscut.model_files import ModelPaths
from dresscut.names import GARMENTS, check_garment
from dresscut.photo import Photo, PhotoSource, UnreadablePhoto, read_photo
from dresscut.resample import shrink
from dresscut.result import Garment, Segmentation
from dresscut.segmenter import parent_classes, segment

SURE_SCORE = 0.8
"""Below this, a garment's class counts as a guess."""

_PICTURE_SIDE = 768
_THUMBNAIL_SIDE = 256


class Describer:
    """Describes garments with one network and the shipped metric."""

    def __init__(self, model: ModelPaths = None) -> None:
        self.model, self.metric = model, shipped_metric()

    @property
    def identity(self) -> str:
        """Vectors may be compared only where this is the same. It follows a model's file if that is replaced."""
        return f"{network.network_identity(self.model)}/{self.metric.identity}"

    @cached_property
    def garment_classes(self) -> list[str]:
        """The names that a garment can have with this model, taught ones too."""
        return [*GARMENTS, *parent_classes(self.model)]

    def check_classes(self, *names: str | None) -> None:
        """Raise an error for a name that no garment can have."""
        for name in names:
            if name is not None:
                check_garment(name, self.garment_classes)

    def vector(self, result: Segmentation, garment: Garment) -> np.ndarray:
        """The descriptor of one garment of a result."""
        if {view.network for view in result.views} != {network.network_identity(self.model)}:
            raise DresscutError("suggestions need a result of the network method, made with the catalogue's model")
        return self.metric.embed(measure(garment_swatch(result, garment)))

    def shots(
        self,
        product: Product,
        photos: Iterable[PhotoSource],
        old: Product | None,
        known: Mapping[str, bool],
        unreadable: Callable[[str], None] | None = None,
    ) -> tuple[Product, list[Shot]]:
        """The product with its kind, and its photos. `old` and `known` are what `Store.find` gives.

        Without `expect`, the largest garment of the first photo that shows one names the kind.
        Given `unreadable`, a photo that cannot be read is reported to it and passed over.
        """
        kind, sure = product.expect, True
        shots: dict[str, Shot] = {}
        for source in photos:
            try:
                if (digest := _digest(source)) in shots:
                    continue
                if old and digest in known and old.expect == product.expect and kind in (None, old.kind):
                    shots[digest] = Shot(digest)
                    if known[digest] and kind is None:
                        kind, sure = old.kind, old.sure
                    continue
                picture = _reduced_copy(read_photo(source))
            except UnreadablePhoto as error:
                if unreadable is None:
                    raise
                unreadable(str(error))
                continue
            result, garment = self._find(picture, kind)
            if garment is None:
                shots[digest] = Shot(digest)
                continue
            if kind is None:
                kind, sure = garment.label, garment.score >= SURE_SCORE
            shots[digest] = Shot(digest, _thumbnail(result.photo, garment), picture, self._stored(result, garment))
        if kind is None or not any(shot.picture or known.get(digest) for digest, shot in shots.items()):
            raise DresscutError(f"no {product.expect or 'garment'} was found in the product's photos")
        return product._replace(kind=kind, sure=sure), list(shots.values())

    def again(self, picture: bytes, kind: str) -> bytes | None:
        """The vector of a stored picture, or None if this network finds nothing there."""
        result, garment = self._find(picture, kind)
        return self._stored(result, garment) if garment else None

    def _find(self, picture: bytes, kind: str | None) -> tuple[Segmentation, Garment | None]:
        result = segment(picture, expect=kind, model=self.model)
        return result, main_garment(result, kind)

    def _stored(self, result: Segmentation, garment: Garment) -> bytes:
        return self.vector(result, garment).astype(STORED_TYPE).tobytes()


def main_garment(result: Segmentation, kind: str | None) -> Garment | None:
    """The largest garment of a class or of one taught from it; for None, of any class."""
    named = (g for g in result.garments if kind in (None, g.label, result.parents.get(g.label)))
    return max(named, key=lambda garment: garment.area, default=None)


def surroundings(pixels: np.ndarray, garment: Garment) -> np.ndarray:
    """The part of an array of the photo's size that holds a garment and a margin."""
    x0, y0, x1, y1 = garment.box
    return pixels[box_slices(grown(garment.box, max(x1 - x0, y1 - y0) // 10, pixels.shape))]


def _digest(source: PhotoSource) -> str:
    if isinstance(source, str | os.PathLike) and os.path.isfile(source) and os.access(source, os.R_OK):
        return file_digest(source)
    return hashlib.sha256(source if isinstance(source, bytes) else _reduced_copy(read_photo(source))).hexdigest()


def _reduced_copy(photo: Photo) -> bytes:
    """What is kept of a photo. Its vector is made from this copy, so that a rebuild gives what a new import would."""
    planes = [photo.rgb] if photo.alpha is None or photo.colours is None else [photo.colours, photo.alpha]
    picture, file = Image.fromarray(np.dstack([shrink(plane, _PICTURE_SIDE) for plane in planes])), io.BytesIO()
    picture.save(file, "WEBP", quality=90, method=1)  # several times faster than the method for published files
    return file.getvalue()


def _thumbnail(photo: Photo, garment: Garment) -> bytes:
    return encode(shrink(surroundings(photo.rgb, garment), _THUMBNAIL_SIDE), "jpeg", 85)
