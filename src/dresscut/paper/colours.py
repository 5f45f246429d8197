"""Which colours belong to the clothes of one photo, as a ratio of two histograms."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from dresscut._util.numeric import sigmoid
from dresscut.paper.skeleton import HEAD, HIP, NECK, SHOULDER, both_sides

_BINS = (16, 32, 32)
_CHROMA = np.clip(16 + 7 * np.arcsinh((np.arange(256) - 127.5) / 16), 0, 31)  # finer near grey, where most colours are
_BIN_OF = np.stack([np.arange(256) // 16, _CHROMA, _CHROMA], axis=1).astype(np.uint8)[None]
_UNSEEN = 2e-5  # added to both densities, so that a colour seen on neither side is undecided


def colour_bins(rgb: np.ndarray) -> np.ndarray:
    """Each pixel's bin of Lab space, for a uint8 image: integers, height x width."""
    bins = cv2.LUT(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab), _BIN_OF).astype(np.int32)
    return (bins[..., 0] * _BINS[1] + bins[..., 1]) * _BINS[2] + bins[..., 2]


def log_ratios(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """For each bin, the log of how much commoner it is among the bins `inside` than among those `outside`."""

    def density(bins: np.ndarray) -> np.ndarray:
        counts = np.bincount(bins, minlength=np.prod(_BINS)).astype(np.float32).reshape(_BINS)
        return gaussian_filter(counts, 0.8, radius=2).ravel() / max(bins.size, 1) + _UNSEEN

    return np.log(density(inside) / density(outside))


def torso_likeness(rgb: np.ndarray, centres: np.ndarray, side: float) -> np.ndarray:
    """For each bin, from 0 to 1: is it a colour of the torso, or of the face and the scene beside the person?"""
    shoulders, hips = (centres[both_sides(part)].mean(axis=0) for part in (SHOULDER, HIP))

    def line(start: np.ndarray, end: np.ndarray, width: float) -> np.ndarray:
        canvas = np.zeros(rgb.shape[:2], np.uint8)
        cv2.line(canvas, start.astype(int).tolist(), end.astype(int).tolist(), 1, max(1, round(width * side)))
        return canvas.view(bool)

    down = hips - shoulders
    torso = line(shoulders + 0.4 * down, shoulders + 1.1 * down, 0.6)
    around = line(shoulders, hips + down, 6) & ~line(shoulders, hips + 2 * down, 2.8)
    bins = colour_bins(rgb)
    face = np.tile(bins[line(centres[HEAD], centres[NECK], 0.5)], 4)
    return sigmoid(log_ratios(bins[torso], np.append(bins[around], face)))
