"""The network's file, and one prediction through it."""

import base64
import io
import json
import threading
import zipfile
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from dresscut._image.feature_map import FeatureMap, Head
from dresscut._image.resample import resize
from dresscut._util.archives import fault, read_arrays
from dresscut._util.boxes import Box, box_slices
from dresscut._util.cores import SHARE
from dresscut._util.model_files import ModelPaths, model_files, stamp
from dresscut._util.runtime import session_options
from dresscut.errors import DresscutError
from dresscut.network import metadata
from dresscut.network.framing import grid_size

SHIPPED = Path(__file__).parent / "weights" / "network.onnx"
FORMAT = 2
METADATA_KEY, HEAD_KEY = "dresscut", "dresscut.head."

_LARGEST_HEAD = 256 << 20  # bytes

_loading = threading.Lock()


@dataclass(frozen=True, eq=False)
class Prediction:
    """The network's outputs for the part of a photo in `box`. `training.network.model.Output` describes them.

    A network of format 1 does not give the last three.
    """

    box: Box
    logits: np.ndarray
    framed: np.ndarray
    joints: np.ndarray
    embeddings: np.ndarray
    presence: np.ndarray
    features: np.ndarray
    texture: np.ndarray
    parts: np.ndarray | None = None
    cloth: np.ndarray | None = None
    turn: np.ndarray | None = None

    @cached_property
    def probabilities(self) -> np.ndarray:
        """The classes' probabilities, on the grid of `logits`."""
        weights = np.exp(np.maximum(self.logits - self.logits.max(axis=0), -30))
        weights /= weights.sum(axis=0)
        return weights

    def turned(self, quarters: int, shape: tuple[int, ...]) -> "Prediction":
        """This prediction as it lies in its photo, of this shape, once that is turned anticlockwise."""
        (x0, y0, x1, y1), (height, width) = self.box, shape[:2]
        for _ in range(quarters):
            x0, y0, x1, y1, width, height = y0, width - x1, y1, width - x0, height, width
        axes = dict.fromkeys(("features", "texture"), (0, 1))
        axes |= dict.fromkeys(("logits", "framed", "joints", "embeddings", "parts", "cloth"), (-2, -1))
        grids: dict[str, Any] = {name: np.rot90(getattr(self, name), quarters, axes[name]).copy() for name in axes}
        return replace(self, box=(x0, y0, x1, y1), **grids)

    def to_photo(self, points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """Points (x, y last) on a grid of this shape that spans `box`, in the photo's pixels."""
        x0, y0, x1, y1 = self.box
        return points * ((x1 - x0) / shape[-1], (y1 - y0) / shape[-2]) + (x0, y0)


class Network:
    """An ONNX file that `dresscut train` wrote. `settings` holds what was fitted after training."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._sessions: dict[int, onnxruntime.InferenceSession] = {}
        self._opening = threading.Lock()
        self._stamp = stamp(path)
        try:
            stored = self._session().get_modelmeta().custom_metadata_map
            self.settings: dict[str, Any] = json.loads(stored[METADATA_KEY])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise DresscutError(f"{path}: not a network that dresscut train wrote") from error
        try:
            if self.settings["format"] > FORMAT:
                raise DresscutError(f"{path}: format {self.settings['format']} needs a later dresscut")
            if self.settings["format"] == 1:  # it also weighed whether a top and a skirt have one colour
                self.settings["weights"] = {name: row[:3] + row[4:] for name, row in self.settings["weights"].items()}
            metadata.check(stored, self.settings)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise DresscutError(f"{path} is damaged: {fault(error)}") from error

    @property
    def identity(self) -> str:
        """A name for the weights, which decide what the features mean."""
        return self.settings["identity"]

    @cached_property
    def heads(self) -> dict[str, Head]:
        """The small models that go with these weights, by name."""
        stored = self._session().get_modelmeta().custom_metadata_map
        packed = {key.removeprefix(HEAD_KEY): text for key, text in stored.items() if key.startswith(HEAD_KEY)}
        if self.settings["format"] == 1:  # its file has none, and these two depend little on the network
            return {name: load_network().heads[name] for name in ("suggestions", "clicks")}
        try:
            return {
                name: read_arrays(io.BytesIO(base64.b64decode(text)), _LARGEST_HEAD) for name, text in packed.items()
            }
        except ValueError as error:
            raise DresscutError(f"{self.path} has a damaged head: {str(error)[:200]}") from error

    def feature_map(self, prediction: Prediction) -> FeatureMap:
        """What a result keeps of a prediction."""
        p = prediction
        return FeatureMap(p.box, p.logits, p.features, p.texture, self.identity, self.heads, p.parts, p.cloth)

    def predict(self, rgb: np.ndarray, box: Box, tokens: int) -> Prediction:
        """Run the network on one part of a photo, resampled to about `tokens` patches."""
        return self.run(resize(rgb[box_slices(box)], grid_size(box[2] - box[0], box[3] - box[1], tokens)), box)

    def run(self, picture: np.ndarray, box: Box) -> Prediction:
        """Run the network on a picture of whole patches, which shows this box of a photo."""
        return Prediction(box, *self._session().run(None, {"rgb": picture}))

    def _session(self) -> onnxruntime.InferenceSession:
        """A session's threads are fixed, so there is one for each number of them that is called for."""
        threads = SHARE.threads()
        with self._opening:
            if threads not in self._sessions:
                if self._sessions and stamp(self.path) != self._stamp:  # the file now holds other weights
                    return next(iter(self._sessions.values()))
                options = session_options(threads)
                self._sessions[threads] = onnxruntime.InferenceSession(self.path, options, ["CPUExecutionProvider"])
            return self._sessions[threads]


def load_network(model: ModelPaths = None) -> Network:
    """The network among the files that `model` names, or the shipped one; loaded once until its file changes."""
    path, *others = [file for file in model_files(model) if not zipfile.is_zipfile(file)] or [SHIPPED]
    if others:
        raise DresscutError(f"{path} and {others[0]} are both networks; choose one")
    with _loading:
        return _load(path, stamp(path))


@lru_cache(maxsize=2)
def _load(path: Path, _stamp: object) -> Network:
    return Network(path)
