"""From a garment's aspects to a short vector, and from the distance between two vectors to a score."""

import hashlib
import io
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dresscut.catalog import appearance
from dresscut.odds import logistic

WEIGHTS = Path(__file__).with_name("metric.npz")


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


@dataclass(frozen=True, eq=False)
class Metric:
    """`calibration` is the slope and intercept of a score's log-odds against the logarithm of the squared distance."""

    projections: dict[str, Projection]
    calibration: np.ndarray

    def embed(self, aspects: dict[str, np.ndarray]) -> np.ndarray:
        """The float32 vector of one garment's aspects, or a row each for stacked ones."""
        parts = [project(aspects[name]) for name, project in self.projections.items()]
        return np.concatenate(parts, axis=-1).astype(np.float32)

    def score(self, squared_distance: np.ndarray | float) -> np.ndarray:
        """The chance that two photos show one garment, where that was as likely beforehand as two of the same class."""
        return logistic(self.calibration[0] * np.log(squared_distance + 1e-6) + self.calibration[1])

    @cached_property
    def identity(self) -> str:
        """Changes whenever `embed` or the aspects would give other vectors."""
        digest = hashlib.sha256(b"".join(part.tobytes() for parts in self.projections.values() for part in parts))
        return f"{appearance.VERSION}-{digest.hexdigest()[:16]}"

    def to_bytes(self) -> bytes:
        """The file that `shipped_metric` reads."""
        arrays: dict[str, Any] = {
            f"{name}.{key}": part for name, parts in self.projections.items() for key, part in parts._asdict().items()
        }
        file = io.BytesIO()
        np.savez(file, calibration=self.calibration, **arrays)
        return file.getvalue()


@cache
def shipped_metric() -> Metric:
    """The metric in the package."""
    with np.load(WEIGHTS) as file:
        names = [key.removesuffix(".mean") for key in file.files if key.endswith(".mean")]
        projections = {name: Projection(*(file[f"{name}.{key}"] for key in Projection._fields)) for name in names}
        return Metric(projections, file["calibration"])
