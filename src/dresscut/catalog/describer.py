"""Turning photos into the vectors and pictures that a catalogue stores."""

import hashlib
import io
import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from dresscut import network
from dresscut._image.encoding import encode
from dresscut._image.resample import shrink
from dresscut._util.boxes import box_slices, grown
from dresscut._util.files import file_digest
from dresscut._util.model_files import ModelPaths
from dresscut.attributes import model as attributes
from dresscut.catalog import appearance, metric
from dresscut.catalog.likeness import Calibration, Query
from dresscut.catalog.on_sale import on_sale, title_hint
from dresscut.catalog.product import Description, Product, Shot
from dresscut.catalog.store import Descriptor
from dresscut.errors import DresscutError
from dresscut.names import GARMENTS, check_garment
from dresscut.network.session import SHIPPED, Network
from dresscut.photo import Photo, PhotoSource, UnreadablePhoto, read_photo
from dresscut.result import Garment, Segmentation
from dresscut.segmenter import parent_classes, segment

SURE_SCORE = 0.8
"""Below this, a garment's class counts as a guess."""

_PICTURE_SIDE = 768
_THUMBNAIL_SIDE = 256


class Fitted(NamedTuple):
    """What a catalogue takes from a network's heads."""

    descriptor: Descriptor
    metric: metric.Metric
    calibration: Calibration
    has_attributes: bool


class Describer:
    """Describes garments with one network and its heads."""

    def __init__(self, model: ModelPaths = None) -> None:
        self.model = model

    @property
    def fitted(self) -> Fitted:
        """It follows a model's file if that is replaced."""
        return _fitted(network.load_network(self.model))

    @property
    def descriptor(self) -> Descriptor:
        """What a catalogue's file must have been made with."""
        return self.fitted.descriptor

    @cached_property
    def taught(self) -> dict[str, str | None]:
        """The taught classes, each with the built-in class that it refines, or None."""
        return parent_classes(self.model)

    @cached_property
    def garment_classes(self) -> list[str]:
        """The names that a garment can have with this model, taught ones too."""
        return [*GARMENTS, *self.taught]

    def check_classes(self, *names: str | None) -> None:
        """Raise an error for a name that no garment can have."""
        for name in names:
            if name is not None:
                check_garment(name, self.garment_classes)

    def vector(self, result: Segmentation, garment: Garment) -> np.ndarray:
        """The vector of one garment of a result."""
        if {feature_map.network for feature_map in result.feature_maps} != {network.network_identity(self.model)}:
            raise DresscutError("suggestions need a result of the network method, made with the catalogue's model")
        return self.fitted.metric.embed(appearance.measure(appearance.garment_swatch(result, garment)))

    def query(self, result: Segmentation, garment: Garment, expect: str | None) -> Query:
        """What a search for one garment of a result needs. `expect` is a class whose name the caller vouches for."""
        label, arrays = garment.label, (self.vector(result, garment), garment.attribute_probabilities())
        return Query(label, garment.score, result.parents.get(label), label == expect, *map(np.ndarray.tolist, arrays))

    def shots(
        self,
        product: Product,
        photos: Iterable[PhotoSource],
        old: Product | None,
        known: Mapping[str, bool],
        unreadable: Callable[[str], None] | None = None,
    ) -> tuple[Product, list[Shot]]:
        """The product with its kind, and its photos. `old` and `known` are what `Store.find` gives.

        Without `expect`, the title and the first photo that shows a garment name the kind.
        Given `unreadable`, a photo that cannot be read is reported to it and passed over.
        """
        kind, sure = product.expect, True
        shots: dict[str, Shot] = {}
        hint = title_hint(None if kind else product.title, self.taught)
        if old and (old.expect != product.expect or self._is_retitled(old, hint.kind)):
            old = None
        for source in photos:
            try:
                if (digest := _digest(source)) in shots:
                    continue
                if old and digest in known and kind in (None, old.kind):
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
            result, garment = self._find(picture, kind or (hint.kind if hint.firm else None))
            if kind is None and not (hint.firm and garment):
                garment = on_sale(result, hint.kind)
            if garment is None:
                shots[digest] = Shot(digest)
                continue
            if kind is None:
                kind, sure = garment.label, garment.score >= SURE_SCORE
            shots[digest] = Shot(digest, _thumbnail(result.photo, garment), picture, self._stored(result, garment))
        if kind is None or not any(shot.picture or known.get(digest) for digest, shot in shots.items()):
            raise DresscutError(f"no {product.expect or 'garment'} was found in the product's photos")
        return product._replace(kind=kind, sure=sure), list(shots.values())

    def again(self, picture: bytes, kind: str) -> Description | None:
        """The description of a stored picture, or None if this network finds nothing there."""
        result, garment = self._find(picture, kind)
        return self._stored(result, garment) if garment else None

    def _is_retitled(self, old: Product, named: str | None) -> bool:
        return named not in (None, old.kind) and named != title_hint(old.title, self.taught).kind

    def _find(self, picture: bytes, kind: str | None) -> tuple[Segmentation, Garment | None]:
        result = segment(picture, expect=kind, model=self.model)
        return result, main_garment(result, kind)

    def _stored(self, result: Segmentation, garment: Garment) -> Description:
        return Description.of(self.vector(result, garment), garment.attribute_probabilities())


@lru_cache(maxsize=2)
def _fitted(loaded: Network) -> Fitted:
    heads = loaded.heads
    if metric.HEAD not in heads:
        raise DresscutError(f"{loaded.path} has no head for suggestions; run: dresscut train --init {loaded.path}")
    projections = metric.Metric.of(heads[metric.HEAD])
    arrays = projections.arrays() | dict(heads.get(attributes.HEAD, {}))  # a new calibration needs no rebuild
    digest = hashlib.sha256(b"".join(arrays[name].tobytes() for name in sorted(arrays))).hexdigest()[:16]
    descriptor = Descriptor(f"{loaded.identity}/{appearance.VERSION}-{digest}", loaded.path == SHIPPED)
    return Fitted(descriptor, projections, Calibration.of(heads[metric.HEAD]), attributes.HEAD in heads)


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
