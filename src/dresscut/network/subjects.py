"""Finding the subjects of a photo: each person, and each thing that nobody wears."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import cv2
import numpy as np

from dresscut.geometry import Box, mask_box, union_box
from dresscut.names import CLASSES, JOINTS
from dresscut.network.framing import CELL, STRIDE, close_up
from dresscut.network.session import Look, Network
from dresscut.odds import logistic
from dresscut.resample import regrid
from dresscut.result import Pose

GLANCE_TOKENS = 190
SEARCH_TOKENS = 480
CLOSE_TOKENS = 440
SAME_OWNER = 4.0  # the squared distance between two owner vectors at which one subject is as likely as two
SMALLEST_SHARE = 0.08  # of the largest subject's area; anybody smaller is a passer-by
HEAD_SEEN = 0.25  # the chance of a neck or a head's top at which a subject has a head of its own
SEAM = 0.5  # the share of its height along which one half of a person joins the other
UNCLAIMED = -3.0  # the claim that a pixel needs to be a subject's when no other subject claims it

_NECK, _HEAD = JOINTS.index("neck"), JOINTS.index("head_top")
_SHOES = CLASSES.index("shoes")


@dataclass(frozen=True, eq=False)
class Subject:
    """A close look at one subject. In `chances`, other subjects' pixels count as background."""

    look: Look
    chances: np.ndarray

    @property
    def worn(self) -> bool:
        """Whether it is a person."""
        return bool(self.look.presence[0] > 0)

    @cached_property
    def pixels(self) -> np.ndarray:
        """Bool, on the look's grid."""
        return self.chances[0] < 0.5

    @cached_property
    def heat(self) -> np.ndarray:
        """The joints' chances, on or beside its own pixels."""
        own = cv2.resize(1 - self.chances[0], self.look.joints.shape[:0:-1], interpolation=cv2.INTER_AREA)
        return cv2.dilate(own, np.ones((3, 3), np.uint8)) * (0.5 + own / 2) * logistic(self.look.joints)


def find_subjects(network: Network, rgb: np.ndarray) -> tuple[list[Subject], Look]:
    """A close look at each subject, largest first, and the glance at the whole photo."""
    height, width = rgb.shape[:2]
    whole = (0, 0, width, height)
    glance = network.look(rgb, whole, round(GLANCE_TOKENS * min(max(width / height / 1.4, 1), 3)))
    boxes = subject_boxes(glance) or subject_boxes(network.look(rgb, whole, SEARCH_TOKENS * 3 // 2))
    if len(boxes) > 1 or (boxes and _is_small(boxes[0], glance)):
        x0, y0, x1, y1 = union_box(boxes)
        room = (y1 - y0) // 3
        frame = (max(x0 - room, 0), max(y0 - room // 2, 0), min(x1 + room, width), min(y1 + room // 2, height))
        boxes = subject_boxes(network.look(rgb, frame, SEARCH_TOKENS * max(len(boxes), 4) // 4))
    looks: list[Look] = []
    for box in boxes:
        look = look_closely(network, rgb, box)
        if (_own(look).any()) and not any(_repeats(look, earlier) for earlier in looks):
            looks.append(look)
    subjects = [_share_out(look, looks) for look in looks]
    while halves := next((pair for pair in permutations(subjects, 2) if _is_half_of(*pair)), None):
        whole_look = look_closely(network, rgb, union_box(photo_box(half.pixels, half.look) for half in halves))
        first, second = sorted(looks.index(half.look) for half in halves)
        looks[first] = whole_look
        del looks[second]
        subjects = [_share_out(look, looks) for look in looks]
    return subjects, glance


def look_closely(network: Network, rgb: np.ndarray, box: Box) -> Look:
    """Look at the subject in a box, and once more if it turns out to reach past the frame."""
    height, width = rgb.shape[:2]
    frame = close_up(box, width, height)
    look = network.look(rgb, frame, CLOSE_TOKENS)
    own = _own(look)
    sides = np.array([own[:, 0].sum(), own[0].sum(), own[:, -1].sum(), own[-1].sum()])
    cut = (sides > 0.03 * max(own.shape)) & (np.array(frame) != (0, 0, width, height))
    if not cut.any():
        return look
    x0, y0, x1, y1 = (np.array(box) + cut * (-1, -1, 1, 1) * max(box[2] - box[0], box[3] - box[1]) // 7).tolist()
    return network.look(rgb, close_up((x0, y0, x1, y1), width, height), CLOSE_TOKENS)


def subject_boxes(look: Look) -> list[Box]:
    """The subjects in a look, largest first. Necks count the people, and owner vectors share the cells out."""
    rows, columns = look.owners.shape[1:]
    cover = cv2.resize(1 - look.chances[0], (columns, rows), interpolation=cv2.INTER_AREA)
    count, pieces = cv2.connectedComponents((cover > 0.4).view(np.uint8))
    vectors = look.owners.transpose(1, 2, 0)
    heat = np.where(pieces > 0, look.joints[_NECK], np.float32(-9))
    necks = np.argwhere((heat > -1.4) & (heat == cv2.dilate(heat, np.ones((3, 3), np.uint8))))
    masks: list[np.ndarray] = []
    loose = []
    for piece in (pieces == n for n in range(1, count)):
        seeds = _with_strangers(necks[piece[tuple(necks.T)]], vectors, piece)
        if len(seeds) == 0:
            loose.append(piece)
            continue
        distance = np.square(vectors[:, :, None] - vectors[tuple(seeds.T)]).sum(axis=3)
        distance += 0.02 * np.square(np.arange(columns)[:, None] - seeds[:, 1])
        masks += [_main_piece(piece & (distance.argmin(axis=2) == n)) for n in range(len(seeds))]
    masks = [mask for mask in masks if mask.any()]
    for piece in sorted(loose, key=np.sum, reverse=True):
        if (whole := next((mask for mask in masks if _belongs(piece, mask, look)), None)) is None:
            masks.append(piece)
        else:
            whole |= piece
    masks.sort(key=np.sum, reverse=True)
    return [photo_box(mask, look) for mask in masks if mask.sum() >= max(3, SMALLEST_SHARE * masks[0].sum())]


def pose(subject: Subject) -> Pose:
    """A person's joints: the peaks of the heat maps on or beside their own pixels."""
    look, heat = subject.look, subject.heat
    rows, columns = heat.shape[1:]
    ys, xs = np.indices((rows, columns))
    peak_y, peak_x = np.unravel_index(heat.reshape(len(heat), -1).argmax(axis=1), (rows, columns))
    weights = heat**2 * (np.hypot(xs - peak_x[:, None, None], ys - peak_y[:, None, None]) < 3) + 1e-20
    points = np.stack([(weights * axis).sum((1, 2)) for axis in (xs, ys)], 1) / weights.sum((1, 2))[:, None]
    return Pose(look.to_photo(points + 0.5, heat.shape), heat.max(axis=(1, 2)) > 0.08)


def _own(look: Look) -> np.ndarray:
    return (look.chances[0] < 0.5) & (look.framed > 0)


def _is_small(box: Box, glance: Look) -> bool:
    """Whether a subject spans too few of the glance's patches to trust its box, or its being alone."""
    patches = max(box[2] - box[0], box[3] - box[1]) * len(glance.features) / glance.box[3]
    return patches < 6


def _repeats(look: Look, earlier: Look) -> bool:
    """Whether a look found the same subject as an earlier one."""
    own = _own(look)
    claimed = regrid(_own(earlier).astype(np.float32), earlier.box, look.box, own.shape, 0)
    return bool(claimed[own].mean() > 0.7)


def _is_half_of(half: Subject, person: Subject) -> bool:
    """Whether a subject is part of a person whom the glance took for two, as it may in a close portrait.

    It then joins them along a long seam, and has either their head or none, with room for one in the photo.
    """
    if not (person.worn and _has_head(person) and half.pixels.any() and person.pixels.any()):
        return False
    if _has_head(half):
        ours, theirs = pose(half).joints, pose(person).joints
        if math.dist(ours[_NECK], theirs[_NECK]) > 0.5 * math.dist(theirs[_NECK], theirs[_HEAD]):
            return False
    elif photo_box(half.pixels, half.look)[1] == 0:
        return False
    beside = regrid(person.pixels.astype(np.float32), person.look.box, half.look.box, half.pixels.shape, 0) > 0.5
    seam = cv2.dilate(beside.view(np.uint8), np.ones((7, 7), np.uint8)).view(bool) & half.pixels
    return bool(seam.any(axis=1).sum() > SEAM * half.pixels.any(axis=1).sum())


def _has_head(subject: Subject) -> bool:
    return bool(subject.heat[[_NECK, _HEAD]].max() > HEAD_SEEN)


def _share_out(look: Look, looks: list[Look]) -> Subject:
    rival = np.full_like(look.framed, UNCLAIMED)
    for other in looks:
        if other is not look:
            rival = np.maximum(rival, regrid(other.framed, other.box, look.box, rival.shape, UNCLAIMED))
    own = logistic(2 * (look.framed - rival))
    chances = look.chances * own
    chances[0] += 1 - own
    return Subject(look, chances)


def _with_strangers(necks: np.ndarray, vectors: np.ndarray, piece: np.ndarray) -> np.ndarray:
    """The necks' cells, and one more for each sizeable part of a piece whose owner is none of theirs."""
    cells, seeds = np.argwhere(piece), necks
    own = vectors[piece]
    while len(seeds):
        far = np.square(own[:, None] - vectors[tuple(seeds.T)]).sum(axis=2).min(axis=1) > SAME_OWNER
        company = (np.square(own[far, None] - own[far]).sum(axis=2) < SAME_OWNER / 2).sum(axis=1)
        if company.max(initial=0) < max(0.25 * len(cells) / len(seeds), 4):
            break
        seeds = np.vstack([seeds, cells[far][company.argmax()]])
    return seeds


def _main_piece(mask: np.ndarray) -> np.ndarray:
    """A mask without the strays that would stretch its box."""
    _, pieces = cv2.connectedComponents(mask.view(np.uint8))
    areas = np.bincount(pieces[mask], minlength=1)
    return mask & (areas[pieces.astype(int)] > 0.2 * areas.max())


def _belongs(piece: np.ndarray, whole: np.ndarray, look: Look) -> bool:
    """Whether a piece with no neck is part of a subject: a hand or a bag beside it, or the other shoe of a pair."""
    step = CELL // STRIDE
    cells = look.logits[1:, step // 2 :: step, step // 2 :: step]
    if all(cells[:, mask].mean(axis=1).argmax() + 1 == _SHOES for mask in (piece, whole)):
        return True
    gap = cv2.distanceTransform((~whole).view(np.uint8), cv2.DIST_L2, 3)[piece].min()
    apart = np.square(look.owners[:, piece].mean(axis=1) - look.owners[:, whole].mean(axis=1)).sum()
    return bool(piece.sum() < 0.35 * whole.sum() and gap < 0.3 * np.sqrt(whole.sum()) + 1 and apart < SAME_OWNER)


def photo_box(mask: np.ndarray, look: Look) -> Box:
    """The box, in the photo, of a mask that spans a look and is not empty."""
    corners = look.to_photo(np.reshape(mask_box(mask) or (), (2, 2)), mask.shape)
    x0, y0, x1, y1 = np.concatenate([np.floor(corners[0]), np.ceil(corners[1] - 1e-6)]).astype(int).tolist()
    return x0, y0, x1, y1
