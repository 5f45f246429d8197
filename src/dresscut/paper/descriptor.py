"""What the SVMs know of a pixel: its colour, its x and y derivatives, and the power spectrum around it."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_PATCH = 8
_BANDS = 4
_LAB_UNITS = np.array([30, 10, 10], np.float32)
_RGB_UNIT, _SLOPE_UNIT, _POWER_UNIT = 30, 60, 3


def describe(rgb: np.ndarray, lab: bool) -> np.ndarray:
    """Float32, height x width x 9, for a uint8 image. The scales are chosen to suit a kernel with gamma = 0.1."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    colour = (cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab) if lab else rgb) - np.float32(128)
    slopes = np.dstack([cv2.Sobel(grey, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1))])
    colour /= _LAB_UNITS if lab else _RGB_UNIT
    return np.dstack([colour, slopes / _SLOPE_UNIT, np.log(band_power(grey) + 4) / _POWER_UNIT])


def band_power(grey: np.ndarray) -> np.ndarray:
    """Height x width x 4: the variance of the 8 x 8 patch around each pixel, split by frequency.

    The bands are 1, 2, 3, and 4 or more cycles across the patch.
    """
    frequencies = np.stack(np.meshgrid(*[np.fft.fftfreq(_PATCH, 1 / _PATCH)] * 2), axis=-1).reshape(-1, 2)
    places = np.indices((_PATCH, _PATCH)).reshape(2, -1)[::-1]
    phases = 2 * np.pi / _PATCH * frequencies @ places
    # Hartley's real transform has the same power as Fourier's in any band that is symmetric about zero.
    basis = ((np.cos(phases) + np.sin(phases)) / _PATCH**2).astype(np.float32)
    band = np.minimum(np.hypot(*frequencies.T).round(), _BANDS)
    members = (band[:, None] == np.arange(1, _BANDS + 1)).astype(np.float32)
    windows = sliding_window_view(np.pad(grey, (_PATCH // 2, _PATCH // 2 - 1), "edge"), (_PATCH, _PATCH))
    strips = [
        np.square(windows[y : y + 16].reshape(-1, _PATCH**2) @ basis.T) @ members for y in range(0, len(grey), 16)
    ]
    return np.concatenate(strips).reshape(*grey.shape, _BANDS)
