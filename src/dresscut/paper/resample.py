"""Scaling pictures, in the same way for training and for use."""

import cv2
import numpy as np


def resized(image: np.ndarray, scale: float) -> np.ndarray:
    """An image scaled without aliasing, to at least one pixel each way."""
    size = [max(1, round(length * scale)) for length in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
