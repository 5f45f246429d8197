"""The network's file, and one look through it."""

import json
import threading
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from dresscut.cores import SHARE
from dresscut.errors import DresscutError
from dresscut.geometry import Box, box_slices
from dresscut.model_files import stamp
from dresscut.network.framing import grid_size
from dresscut.resample import resize

SHIPPED = Path(__file__).parent / "weights" / "network.onnx"
FORMAT = 1
METADATA_KEY = "dresscut"

_loading = threading.Lock()


@dataclass(frozen=True, eq=False)
class Look:
    """The network's outputs for the part of a photo in `box`. `training.network.model.Output` describes them.

    `picture` is its input.
    """

    box: Box
    picture: np.ndarray
    logits: np.ndarray
    framed: np.ndarray
    joints: np.ndarray
    owners: np.ndarray
    presence: np.ndarray
    features: np.ndarray
    texture: np.ndarray

    @cached_property
    def chances(self) -> np.ndarray:
        """The classes' probabilities, on the grid of `logits`."""
        odds = np.exp(np.maximum(self.logits - self.logits.max(axis=0), -30))
        odds /= odds.sum(axis=0)
        return odds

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
            self.settings: dict[str, Any] = json.loads(
                self._session().get_modelmeta().custom_metadata_map[METADATA_KEY]
            )
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise DresscutError(f"{path}: not a network that dresscut train wrote") from error
        if self.settings["format"] > FORMAT:
            raise DresscutError(f"{path}: format {self.settings['format']} needs a later dresscut")

    @property
    def identity(self) -> str:
        """A name for the weights, which decide what the features mean."""
        return self.settings["identity"]

    def look(self, rgb: np.ndarray, box: Box, tokens: int) -> Look:
        """Run the network on one part of a photo, resampled to about `tokens` patches."""
        picture = resize(rgb[box_slices(box)], grid_size(box[2] - box[0], box[3] - box[1], tokens))
        return Look(box, picture, *self._session().run(None, {"rgb": picture}))

    def _session(self) -> onnxruntime.InferenceSession:
        """A session's threads are fixed, so there is one for each number of them that is called for."""
        threads = SHARE.threads()
        with self._opening:
            if threads not in self._sessions:
                if self._sessions and stamp(self.path) != self._stamp:  # the file now holds other weights
                    return next(iter(self._sessions.values()))
                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = threads
                options.enable_mem_pattern = False  # it keeps a plan for each input shape, and shapes vary without end
                options.log_severity_level = 4
                options.add_session_config_entry("session.force_spinning_stop", "1")
                self._sessions[threads] = onnxruntime.InferenceSession(self.path, options, ["CPUExecutionProvider"])
            return self._sessions[threads]


def load_network(path: Path = SHIPPED) -> Network:
    """The network in a file, loaded once for all threads until the file changes."""
    with _loading:
        return _load(path, stamp(path))


@lru_cache(maxsize=2)
def _load(path: Path, _stamp: object) -> Network:
    return Network(path)
