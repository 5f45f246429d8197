"""The detector's features: Felzenszwalb's 32 HOG channels (TPAMI 2010, section 6), and five of colour.

The colour channels are our addition. Gradients alone hardly tell a hem from a knee, or a wrist from a strap.
"""

import cv2
import numpy as np

from dresscut.paper.colours import colour_bins
from dresscut.paper.jit import kernel

CELL = 4
CHANNELS = 37
OUTSIDE = 31  # the channel that is set on cells past the photo's edges
_CLIP = 0.2
_SKIN_TONES = np.array([[0.2, 0.13], [0.42, 0.27]], np.float32)  # log(R / G) and log(G / B) of pale and of deep skin


def cell_features(rgb: np.ndarray, padding: int = 0, likeness: np.ndarray | None = None) -> np.ndarray:
    """Float32, rows x columns x 37, for the 4 x 4 cells of a uint8 image and `padding` more cells on every side.

    Channels 0 to 17 are signed orientations, 18 to 26 unsigned ones, 27 to 30 gradient energy, 31 marks the padding.
    The last channel is each cell's mean in a `colours.torso_likeness` table, or zero while there is none.
    """
    rows, columns = rgb.shape[0] // CELL, rgb.shape[1] // CELL
    rgb = np.ascontiguousarray(rgb[: rows * CELL, : columns * CELL])
    features = np.zeros((rows + 2 * padding, columns + 2 * padding, CHANNELS), np.float32)
    features[..., OUTSIDE] = 0.5
    inner = features[padding : padding + rows, padding : padding + columns]
    inner[..., :OUTSIDE] = _normalise(_histograms(rgb))
    inner[..., OUTSIDE] = 0
    inner[..., OUTSIDE + 1 : -1] = _colour(cv2.resize(rgb, (2 * columns, 2 * rows), interpolation=cv2.INTER_AREA))
    if likeness is not None:
        inner[..., -1] = cv2.resize(likeness[colour_bins(rgb)], (columns, rows), interpolation=cv2.INTER_AREA) - 0.4
    return features


def _colour(half_cells: np.ndarray) -> np.ndarray:
    """Likeness to two skin tones, lightness and colourfulness."""
    red, green, blue = cv2.split(np.log(half_cells.astype(np.float32) + 12))
    warm, yellow = red - green, green - blue
    tones = [0.6 * np.exp(-((warm - a) ** 2 + (yellow - b) ** 2) / (2 * 0.1**2)) for a, b in _SKIN_TONES]
    planes = cv2.merge([*tones, (green - 4.5) * 0.12, np.minimum(np.abs(warm) + np.abs(yellow), 1) * 0.3])
    return cv2.resize(planes, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


@kernel
def _histograms(rgb: np.ndarray) -> np.ndarray:
    """Gradient strength in 18 directions, from each pixel's strongest colour, shared among the four nearest cells."""
    height, width, _ = rgb.shape
    bins = np.zeros((height // CELL + 2, width // CELL + 2, 18), np.float32)
    angles = np.arange(9) * (np.pi / 9)
    cosines, sines = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
    for y in range(1, height - 1):
        row, down = (y + CELL // 2) // CELL, ((y + CELL // 2) % CELL + 0.5) / CELL
        for x in range(1, width - 1):
            dx = dy = energy = np.float32(0)
            for channel in range(3):
                u = np.float32(rgb[y, x + 1, channel]) - np.float32(rgb[y, x - 1, channel])
                v = np.float32(rgb[y + 1, x, channel]) - np.float32(rgb[y - 1, x, channel])
                if u * u + v * v > energy:
                    dx, dy, energy = u, v, u * u + v * v
            direction, best = 0, np.float32(0)
            for k in range(9):
                along = abs(cosines[k] * dx + sines[k] * dy)
                direction = k if along > best else direction
                best = max(along, best)
            direction += 9 * (cosines[direction] * dx + sines[direction] * dy < 0)
            column, right = (x + CELL // 2) // CELL, ((x + CELL // 2) % CELL + 0.5) / CELL
            strength = np.sqrt(energy)
            bins[row, column, direction] += strength * (1 - down) * (1 - right)
            bins[row, column + 1, direction] += strength * (1 - down) * right
            bins[row + 1, column, direction] += strength * down * (1 - right)
            bins[row + 1, column + 1, direction] += strength * down * right
    return bins


@kernel
def _normalise(bins: np.ndarray) -> np.ndarray:
    """Divide each cell by the energy of the four 2 x 2 blocks around it, clip, and sum over blocks and directions."""
    rows, columns = bins.shape[0] - 2, bins.shape[1] - 2
    energy = np.zeros((rows + 2, columns + 2), np.float32)
    for y in range(rows + 2):
        for x in range(columns + 2):
            for k in range(9):
                energy[y, x] += (bins[y, x, k] + bins[y, x, k + 9]) ** 2
    features = np.zeros((rows, columns, OUTSIDE), np.float32)
    clip, half = np.float32(_CLIP), np.float32(0.5)
    for y in range(rows):
        for x in range(columns):
            for block in range(4):
                i, j = y + block // 2, x + block % 2
                total = energy[i, j] + energy[i, j + 1] + energy[i + 1, j] + energy[i + 1, j + 1]
                scale = np.float32(1 / np.sqrt(total + 100))  # so that a JPEG's faint noise is not raised to an edge
                texture = np.float32(0)
                for k in range(18):
                    signed = min(bins[y + 1, x + 1, k] * scale, clip)
                    features[y, x, k] += half * signed
                    texture += signed
                for k in range(9):
                    both = bins[y + 1, x + 1, k] + bins[y + 1, x + 1, k + 9]
                    features[y, x, 18 + k] += half * min(both * scale, clip)
                features[y, x, 27 + block] = texture / np.sqrt(18)
    return features
