"""The refiner's files, and one pass through either."""

import math
from functools import cache
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import onnxruntime

from dresscut._util.cores import SHARE
from dresscut._util.runtime import session_options

WEIGHTS = Path(__file__).parent / "weights"
STRIDE = 16  # both sides of its input are multiples of this
LIMIT = 8.0  # a prior's logits are clipped to this
SURE = 4.0  # the logit that stands for a hard mask's inside
_AT_ONCE = 400_000  # pixels; more are taken in overlapping strips, to bound the memory
_OVERLAP = 2 * STRIDE


def refine(task: Literal["mask", "alpha"], rgb: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """One region's logits, as float32 of the prior's shape.

    task: "mask" takes the network's logits and gives those of being inside. "alpha" takes a mask, as SURE inside and
        -SURE outside, and gives those of opacity.
    rgb: uint8, height x width x 3.
    """
    session, logits = _session(task, SHARE.threads()), np.empty(prior.shape, np.float32)
    axis = int(np.argmax(prior.shape))
    step = math.ceil(prior.shape[axis] / math.ceil(prior.size / _AT_ONCE))
    for start in range(0, prior.shape[axis], step):
        first = max(start - _OVERLAP, 0)
        seen, own, kept = (
            (slice(None),) * axis + (slice(*ends),)
            for ends in ((first, start + step + _OVERLAP), (start, start + step), (start - first, start - first + step))
        )
        logits[own] = _run(session, rgb[seen], prior[seen])[kept]
    return logits


def _run(session: onnxruntime.InferenceSession, rgb: np.ndarray, prior: np.ndarray) -> np.ndarray:
    height, width = prior.shape
    planes = np.empty((1, 4, height + -height % STRIDE, width + -width % STRIDE), np.float32)
    for plane, values in zip(planes[0], (*cv2.split(rgb), prior), strict=True):
        plane[:] = cv2.copyMakeBorder(values, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REPLICATE)
    return session.run(None, {"planes": planes})[0][0, 0, :height, :width]


@cache
def _session(task: str, threads: int) -> onnxruntime.InferenceSession:
    options = session_options(threads)
    options.enable_cpu_mem_arena = False  # it grows with each new shape
    return onnxruntime.InferenceSession(WEIGHTS / f"{task}.onnx", options, ["CPUExecutionProvider"])
