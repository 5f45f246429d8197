"""A training photo in memory."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from dresscut._util.boxes import Box, mask_box
from dresscut.dataset import IGNORE
from dresscut.names import BODY_PARTS, JOINTS, MIRRORED_JOINTS
from dresscut.training.labels.store import ID

_MIRRORED_PARTS = np.resize(np.array([0, 1, 2, 3, *(4 + (n ^ 1) for n in range(len(BODY_PARTS) - 3))], np.uint8), 256)


@dataclass(frozen=True)
class Figure:
    """A photo of one instance, or of none.

    labels: a class id per pixel, one of `CANDIDATES`, or IGNORE.
    parts: one more than an index into `BODY_PARTS`, or 0 where none is known.
    joints: 14 x 2 with NaN for those that do not exist, or None if unknown.
    worn: whether the instance is a person; None where that is a matter of taste, as for a mannequin.
    unmarked: classes that it may show where `labels` has another.
    """

    rgb: np.ndarray
    labels: np.ndarray
    parts: np.ndarray
    joints: np.ndarray | None
    worn: bool | None
    unmarked: frozenset[str] = frozenset()

    def has(self, *names: str) -> np.ndarray:
        """The pixels of some classes."""
        table = np.zeros(256, np.uint8)
        table[[ID[name] for name in names]] = 1
        return cv2.LUT(self.labels, table).view(bool)

    def has_part(self, *names: str) -> np.ndarray:
        """The skin of some body parts, on either side."""
        table = np.resize(np.array([0, *(part.endswith(names) for part in BODY_PARTS)], np.uint8), 256)
        return cv2.LUT(self.parts, table).view(bool) & self.has("skin")

    def level(self, joint: str) -> float:
        """The mean height of a pair of joints."""
        assert self.joints is not None
        return float(self.joints[[JOINTS.index(f"left_{joint}"), JOINTS.index(f"right_{joint}")], 1].mean())

    @cached_property
    def silhouette(self) -> np.ndarray:
        """The instance's pixels."""
        return (self.labels > 0) & (self.labels != IGNORE)

    @cached_property
    def box(self) -> Box:
        """The instance's, or the whole photo's if there is none."""
        return mask_box(self.silhouette) or (0, 0, self.labels.shape[1], self.labels.shape[0])

    @property
    def cut_sides(self) -> np.ndarray:
        """Whether the photo's left, top, right and bottom cut the instance."""
        mask = self.silhouette
        return np.array([np.count_nonzero(edge) > 12 for edge in (mask[:, 1], mask[1], mask[:, -2], mask[-2])])

    @property
    def is_clean(self) -> bool:
        """Whether there is an instance, with an outline that is known well enough to paste it elsewhere."""
        return bool(np.count_nonzero(self.labels == IGNORE) < 0.03 * np.count_nonzero(self.silhouette))


def no_joints() -> np.ndarray:
    """The joints of something that is not a person."""
    return np.full((len(JOINTS), 2), np.nan)


def mirrored(figure: Figure) -> Figure:
    """The figure from left to right."""
    joints = figure.joints
    if joints is not None:
        joints = joints[list(MIRRORED_JOINTS)] * (-1, 1) + (figure.rgb.shape[1] - 1, 0)
    parts = cv2.LUT(cv2.flip(figure.parts, 1), _MIRRORED_PARTS)
    return replace(figure, rgb=cv2.flip(figure.rgb, 1), labels=cv2.flip(figure.labels, 1), parts=parts, joints=joints)


def tiled(patch: np.ndarray, height: int, width: int) -> np.ndarray:
    """A patch mirrored again and again to this size."""
    rows, columns = max(height - patch.shape[0], 0), max(width - patch.shape[1], 0)
    return cv2.copyMakeBorder(patch, 0, rows, 0, columns, cv2.BORDER_REFLECT)[:height, :width]


def swatch(figure: Figure) -> np.ndarray:
    """The largest square of cloth in a figure."""
    areas = np.bincount(figure.labels.ravel(), minlength=256)[ID["top"] : ID["legwear"]]
    cloth = np.pad(figure.labels == ID["top"] + areas.argmax(), 1)
    depth = cv2.distanceTransform(cloth.view(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    radius = max(int(depth[y, x]) - 3, 0)
    return figure.rgb[y - radius : y + radius + 1, x - radius : x + radius + 1]
