"""The stages, chained."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dresscut._util.numeric import sigmoid
from dresscut.errors import DresscutError
from dresscut.paper import contours, svm
from dresscut.paper.boxes import Layout, lay_out
from dresscut.paper.descriptor import describe
from dresscut.paper.detector import Detection, detect
from dresscut.paper.grabcut import grab_cut
from dresscut.paper.model import Model
from dresscut.paper.probability import ProbabilityMap
from dresscut.paper.settings import DEFAULT, Settings
from dresscut.paper.skeleton import JOINT_PARTS
from dresscut.photo import Photo
from dresscut.result import Pose, Region, Segmentation

_TOLD = 5.0  # added to the logits of a person when the caller expects the garment


@dataclass(frozen=True, eq=False)
class Stages:
    """The stages after the detector, for one person. Each is worked out on first use, on the working picture."""

    layout: Layout
    probability: ProbabilityMap
    settings: Settings = DEFAULT

    @cached_property
    def shares(self) -> np.ndarray:
        """The probability map over the picture."""
        return self.probability.over(self.layout)

    @cached_property
    def features(self) -> np.ndarray:
        """Each pixel's descriptor."""
        return describe(self.layout.rgb, self.settings.lab)

    @cached_property
    def votes(self) -> np.ndarray:
        """The pixels that pass the one-class vote."""
        return svm.vote(self.features, self.layout, self.probability)

    @cached_property
    def samples(self) -> tuple[np.ndarray, np.ndarray]:
        """The pixels that the two-class SVMs draw their positives and their negatives from."""
        return svm.training_pixels(self.layout, self.votes, self.shares, self.settings)

    @cached_property
    def decisions(self) -> np.ndarray:
        """The two-class SVMs' decision values."""
        return svm.classify(self.features, self.layout, *self.samples, self.settings)

    @cached_property
    def first(self) -> np.ndarray:
        """The inside of the first contour."""
        return contours.first_contour(self.layout, self.shares, self.decisions, self.settings)

    @cached_property
    def second(self) -> np.ndarray:
        """The inside of the second contour: the garment."""
        return contours.second_contour(self.layout, self.shares, self.decisions, self.first, self.settings)


def find_person(photo: Photo, model: Model, expect: str | None = None) -> Detection | None:
    """The main person, or None if there is nobody."""
    if expect not in (None, model.item):
        raise DresscutError(f"this model of the paper's method finds only {model.item!r}, and cannot expect {expect!r}")
    found = detect(photo.rgb, model.detector)
    return found if found and found.score + _TOLD * bool(expect) > 0 else None


def cut(photo: Photo, model: Model, expect: str | None = None, grabcut: bool = False) -> Segmentation:
    """The model's garment on the main person. Its score is the probability that anybody is there."""
    size = photo.rgb.shape[:2]
    found = find_person(photo, model, expect)
    if found is None:
        return Segmentation(photo, np.zeros(size, np.uint8), classes=model.classes)
    layout = lay_out(photo.rgb, found.centres, found.side)
    mask = grab_cut(layout) if grabcut else Stages(layout, model.probability).second
    joints = found.centres[JOINT_PARTS]
    pose = Pose(joints, ((joints >= 0) & (joints < size[::-1])).all(axis=1))
    region = Region(model.item, float(sigmoid(found.score)), 0)
    return Segmentation(photo, layout.enlarge(mask, size).view(np.uint8), [region], [pose], model.classes)
