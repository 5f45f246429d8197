"""From a garment's aspects to a short vector, in which photos of one garment lie close together."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dresscut._image.feature_map import Head

HEAD = "suggestions"
SHADES = 16
"""A vector ends in this many values that hold the garment's shades, and have a distance of their own."""


class Projection(NamedTuple):
    """One aspect's share of the vector. Its length levels off towards `reach`.

    So two rare garments, such as two bright prints, are judged by how they depart from the usual and not by how far,
    and features unlike those of the fitting, such as another network's, cannot drown the other aspects.
    """

    mean: np.ndarray
    matrix: np.ndarray
    reach: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        projected = (values - self.mean) @ self.matrix
        return projected * (self.reach / np.sqrt(1 + np.square(projected).sum(axis=-1, keepdims=True)))


class Metric(NamedTuple):
    """A projection for each aspect, and the palette's leading principal axes.

    The projections look past a change of light, and partly past one of colourway. The axes, like a reader, do not.
    """

    projections: Mapping[str, Projection]
    shades: np.ndarray

    @classmethod
    def of(cls, head: Head) -> "Metric":
        """The metric in a model's head."""
        names = sorted(key.removesuffix(".mean") for key in head if key.endswith(".mean"))
        projections = {name: Projection(*(head[f"{name}.{key}"] for key in Projection._fields)) for name in names}
        return cls(projections, head["shades"])

    def arrays(self) -> dict[str, np.ndarray]:
        """Its part of the head."""
        return {"shades": self.shades} | {
            f"{name}.{key}": part for name, parts in self.projections.items() for key, part in parts._asdict().items()
        }

    @property
    def width(self) -> int:
        """The number of values in a vector."""
        return SHADES + sum(projection.matrix.shape[1] for projection in self.projections.values())

    def embed(self, aspects: Mapping[str, np.ndarray]) -> np.ndarray:
        """The float32 vector of one garment's aspects, or a row each for stacked ones."""
        parts = [project(aspects[name]) for name, project in self.projections.items()]
        return np.concatenate([*parts, aspects["palette"] @ self.shades], axis=-1).astype(np.float32)
