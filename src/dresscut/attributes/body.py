"""How a garment lies on its wearer: what it covers of the shoulders, arms and legs, and how wide it is there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dresscut._util.boxes import Box
from dresscut.attributes.pixels import folded
from dresscut.names import JOINTS

_HEMS = np.linspace(0.2, 2.2, 11)
_ALONG = np.linspace(0.1, 0.9, 6)
_PAIRS = {
    joint: [JOINTS.index(f"{side}_{joint}") for side in ("left", "right")]
    for joint in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
}


class Body(NamedTuple):
    """The region `id` of `region_map`, on an upright wearer. Where nobody wears it, no joint is visible."""

    region_map: np.ndarray
    labels: Sequence[str]
    id: int
    joints: np.ndarray
    visible: np.ndarray

    def shows(self, *joints: str) -> bool:
        """Whether each of these joints is visible on at least one side."""
        return all(self.visible[_PAIRS[joint]].any() for joint in joints)

    def middle(self, joint: str) -> np.ndarray:
        """The point between a joint's two sides."""
        return self.joints[_PAIRS[joint]].mean(axis=0)

    def regions(self, points: np.ndarray) -> np.ndarray:
        """The region at each point (x, y last), or 0 outside the photo."""
        height, width = self.region_map.shape
        xs, ys = np.floor(points[..., 0]).astype(int), np.floor(points[..., 1]).astype(int)
        inside = (xs >= 0) & (xs < width) & (ys >= 0) & (ys < height)
        return self.region_map[ys * inside, xs * inside] * inside

    def are(self, label: str, ids: np.ndarray) -> np.ndarray:
        """Which of some regions have a class."""
        return np.array([False, *(own == label for own in self.labels)])[ids]

    def bone(self, start: str, end: str, along: np.ndarray = _ALONG) -> np.ndarray:
        """Points on a bone, as sides x `along` x 2, for the sides that are in view."""
        first, last = (self.joints[_PAIRS[joint], None] for joint in (start, end))
        return (first + along[:, None] * (last - first))[self.visible[_PAIRS[start]] & self.visible[_PAIRS[end]]]

    def covers(self, points: np.ndarray) -> np.ndarray:
        """Two bool planes: where the garment is at these points, and where skin is."""
        ids = self.regions(points)
        return np.array([ids == self.id, self.are("skin", ids)])

    def spine(self) -> np.ndarray:
        """From the shoulders to the hips; by the head's size if those are out of view."""
        if self.shows("hip"):
            return self.middle("hip") - self.middle("shoulder")
        return np.array([0, 1.45 * np.linalg.norm(self.joints[JOINTS.index("head_top")] - self.middle("shoulder"))])


def lattice(origin: np.ndarray, down: np.ndarray, rows: np.ndarray, half_width: float, columns: int) -> np.ndarray:
    """Rows x columns of points about an axis, measured in lengths of `down`."""
    across = np.linspace(-half_width, half_width, columns)[:, None] * (down[1], -down[0])
    return origin + rows[:, None, None] * down + across


def torso(body: Body) -> np.ndarray:
    """Coarse maps of cloth and of skin around the shoulders and the chest."""
    points = lattice(body.middle("shoulder"), body.spine(), np.linspace(-0.3, 0.7, 30), 0.6, 36)
    return np.concatenate([folded(plane, 10, 6) for plane in body.covers(points)]) * body.shows("shoulder")


def girth(body: Body) -> np.ndarray:
    """The garment's width from the chest to the calf, in lengths of the spine."""
    points = lattice(body.middle("shoulder"), body.spine(), np.linspace(0.2, 2.6, 36), 1, 50)
    widths = (body.regions(points) == body.id).reshape(12, -1).mean(axis=1)
    return np.append(widths, widths.max()) * body.shows("shoulder")


def arms(body: Body) -> np.ndarray:
    """The shares of cloth and of skin in steps down the arms: the greater of the two sides', and the lesser."""
    shares = []
    for start, end, along in (
        ("shoulder", "elbow", np.linspace(-0.2, 1, 24)),
        ("elbow", "wrist", np.linspace(0, 0.9, 12)),
    ):
        points = body.bone(start, end, along)
        across = (points[:, -1:] - points[:, :1])[..., ::-1] * (0.1, -0.1)
        covers = body.covers(np.stack([points - across, points, points + across], axis=2))
        sides = covers.reshape(2, len(points), len(along) // 4, 12).mean(axis=3)
        shares += [sides.max(axis=1, initial=0), sides.min(axis=1, initial=len(points) > 0)]
    return np.concatenate(shares, axis=None)


def reach(body: Body, hem: float) -> float | None:
    """Where a row of the photo lies: 0 at the hip, 1 at the knee and 2 at the ankle. None without a thigh in view."""
    hip, knee, ankle = (body.middle(joint)[1] for joint in ("hip", "knee", "ankle"))
    if not body.shows("hip", "knee") or knee <= hip:
        return None
    shin = ankle - knee if body.shows("ankle") and ankle > knee else knee - hip
    return float(np.interp(hem, (hip, knee, knee + 1.2 * shin), (0, 1, 2.2)))


def legs(body: Body, hem: float | None) -> np.ndarray:
    """The shares of cloth and of skin along the legs, which bones are in view, and the hem's `reach` in soft bins."""
    bones = [body.bone("hip", "knee"), body.bone("knee", "ankle")]
    shares = [body.covers(points).sum(axis=1) / max(len(points), 1) for points in bones]
    bins = np.zeros(len(_HEMS)) if hem is None else 2 * np.exp(-np.square((hem - _HEMS) / 0.25))
    return np.concatenate([*shares, [len(points) > 0 for points in bones], bins], axis=None)


def extent(body: Body, box: Box) -> np.ndarray:
    """Whether the torso is in view, and then the garment's top, bottom and width against it."""
    shoulder, hip = body.middle("shoulder")[1], body.middle("hip")[1]
    if not body.shows("shoulder", "hip") or hip <= shoulder:
        return np.zeros(4)
    x0, y0, x1, y1 = box
    return (np.array([hip - shoulder, 3 * (y0 - shoulder), y1 - hip, x1 - x0]) / (hip - shoulder)).clip(-3, 3)


def has_outerwear_on_arms(body: Body) -> bool:
    """Whether another garment, of that class, covers most of the upper arms."""
    ids = body.regions(body.bone("shoulder", "elbow"))
    return bool((body.are("outerwear", ids) & (ids != body.id)).sum() > ids.size / 2)
