"""Finding the instances of a photo: each person, and each thing that nobody wears."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from dresscut._image.resample import regrid, shrink
from dresscut._image.shapes import sampled
from dresscut._util.boxes import Box, mask_box, union_box
from dresscut._util.numeric import sigmoid
from dresscut.names import CLASSES, JOINTS
from dresscut.network.framing import CELL, STRIDE, crop_box
from dresscut.network.session import Network, Prediction
from dresscut.result import Pose

COARSE_TOKENS = 130
SEARCH_TOKENS = 480
CROP_TOKENS = 440
UPRIGHT = 1.5  # added to the logit of a photo's not being turned: fewer are than in training
SAME_INSTANCE = 4.0  # the squared distance between two instance embeddings at which one instance is as likely as two
SMALLEST_SHARE = 0.08  # of the largest instance's area; anybody smaller is a passer-by
UNCLAIMED = -3.0  # the claim that a pixel needs to be an instance's when no other instance claims it

# Of a box's longer side, after each crop that cuts its instance. A larger step would take in a neighbour.
_GROWTHS = (1 / 7, 1 / 4, 1 / 4, 1 / 4, 0)
_BLANK = 6  # grey levels within which a picture, once its noise is averaged away, shows nothing
_NECK = JOINTS.index("neck")
_SHOES = CLASSES.index("shoes")


@dataclass(frozen=True, eq=False)
class Instance:
    """A crop prediction at one instance. In `probabilities`, other instances' pixels count as background."""

    prediction: Prediction
    probabilities: np.ndarray

    @property
    def worn(self) -> bool:
        """Whether it is a person."""
        return bool(self.prediction.presence[0] > 0)

    @cached_property
    def pixels(self) -> np.ndarray:
        """Bool, on the prediction's grid."""
        return self.probabilities[0] < 0.5

    @cached_property
    def heat(self) -> np.ndarray:
        """The joints' probabilities, on or beside its own pixels."""
        own = cv2.resize(1 - self.probabilities[0], self.prediction.joints.shape[:0:-1], interpolation=cv2.INTER_AREA)
        return cv2.dilate(own, np.ones((3, 3), np.uint8)) * (0.5 + own / 2) * sigmoid(self.prediction.joints)


def find_instances(network: Network, rgb: np.ndarray) -> tuple[list[Instance], Prediction]:
    """A crop prediction at each instance, largest first, and the coarse pass at the whole photo."""
    coarse = _coarse_pass(network, rgb)
    if np.ptp(shrink(sampled(rgb, 512), 64), axis=(0, 1)).max() < _BLANK:  # the network takes a black one for cloth
        return [], coarse
    if not (quarters := quarters_turned(coarse)):
        return _upright_instances(network, rgb, coarse), coarse
    upright = np.ascontiguousarray(np.rot90(rgb, -quarters))
    return [
        Instance(one.prediction.turned(quarters, upright.shape), np.rot90(one.probabilities, quarters, (1, 2)).copy())
        for one in _upright_instances(network, upright, _coarse_pass(network, upright))
    ], coarse


def quarters_turned(coarse: Prediction) -> int:
    """How far the photo lies turned anticlockwise."""
    return 0 if coarse.turn is None else int(np.argmax(coarse.turn + UPRIGHT * np.eye(4)[0]))


def _coarse_pass(network: Network, rgb: np.ndarray) -> Prediction:
    height, width = rgb.shape[:2]
    return network.predict(rgb, (0, 0, width, height), round(COARSE_TOKENS * min(max(width / height / 1.4, 1), 3)))


def _upright_instances(network: Network, rgb: np.ndarray, coarse: Prediction) -> list[Instance]:
    height, width = rgb.shape[:2]
    whole = (0, 0, width, height)
    boxes = instance_boxes(coarse) or instance_boxes(network.predict(rgb, whole, SEARCH_TOKENS * 3 // 2))
    if len(boxes) > 1 or (boxes and _is_small(boxes[0], coarse)):
        x0, y0, x1, y1 = union_box(boxes)
        room = (y1 - y0) // 3
        frame = (max(x0 - room, 0), max(y0 - room // 2, 0), min(x1 + room, width), min(y1 + room // 2, height))
        boxes = instance_boxes(network.predict(rgb, frame, SEARCH_TOKENS * max(len(boxes), 4) // 4))
    predictions: list[Prediction] = []
    for box in boxes:
        prediction = predict_crop(network, rgb, box)
        if (_own(prediction).any()) and not any(_repeats(prediction, earlier) for earlier in predictions):
            predictions.append(prediction)
    return [_share_out(prediction, predictions) for prediction in predictions]


def predict_crop(network: Network, rgb: np.ndarray, box: Box) -> Prediction:
    """Predict on the instance in a box, and again with a wider frame while it turns out to reach past that."""
    height, width = rgb.shape[:2]
    for growth in _GROWTHS:
        prediction = network.predict(rgb, frame := crop_box(box, width, height), CROP_TOKENS)
        own = _own(prediction)
        sides = np.array([own[:, 0].sum(), own[0].sum(), own[:, -1].sum(), own[-1].sum()])
        cut = (sides > 0.03 * max(own.shape)) & (np.array(frame) != (0, 0, width, height))
        if not cut.any():
            break
        step = int(growth * max(box[2] - box[0], box[3] - box[1]))
        box = tuple((np.array(box) + cut * (-1, -1, 1, 1) * step).tolist())
    return prediction


def instance_boxes(prediction: Prediction) -> list[Box]:
    """The instances in a prediction, largest first. Necks count the people, and embeddings share the cells out."""
    rows, columns = prediction.embeddings.shape[1:]
    cover = cv2.resize(1 - prediction.probabilities[0], (columns, rows), interpolation=cv2.INTER_AREA)
    count, pieces = cv2.connectedComponents((cover > 0.4).view(np.uint8))
    vectors = prediction.embeddings.transpose(1, 2, 0)
    heat = np.where(pieces > 0, prediction.joints[_NECK], np.float32(-9))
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
        masks += [main_pieces(piece & (distance.argmin(axis=2) == n), 0.2) for n in range(len(seeds))]
    masks = [mask for mask in masks if mask.any()]
    for piece in sorted(loose, key=np.sum, reverse=True):
        if (whole := next((mask for mask in masks if _belongs(piece, mask, prediction)), None)) is None:
            masks.append(piece)
        else:
            whole |= piece
    masks.sort(key=np.sum, reverse=True)
    return [photo_box(mask, prediction) for mask in masks if mask.sum() >= max(3, SMALLEST_SHARE * masks[0].sum())]


def pose(instance: Instance) -> Pose:
    """A person's joints: the peaks of the heat maps on or beside their own pixels."""
    prediction, heat = instance.prediction, instance.heat
    rows, columns = heat.shape[1:]
    ys, xs = np.indices((rows, columns))
    peak_y, peak_x = np.unravel_index(heat.reshape(len(heat), -1).argmax(axis=1), (rows, columns))
    weights = heat**2 * (np.hypot(xs - peak_x[:, None, None], ys - peak_y[:, None, None]) < 3) + 1e-20
    points = np.stack([(weights * axis).sum((1, 2)) for axis in (xs, ys)], 1) / weights.sum((1, 2))[:, None]
    return Pose(prediction.to_photo(points + 0.5, heat.shape), heat.max(axis=(1, 2)) > 0.08)


def _own(prediction: Prediction) -> np.ndarray:
    return (prediction.probabilities[0] < 0.5) & (prediction.framed > 0)


def _is_small(box: Box, coarse: Prediction) -> bool:
    """Whether an instance spans too few of the coarse pass's patches to trust its box, or its being alone."""
    patches = max(box[2] - box[0], box[3] - box[1]) * len(coarse.features) / coarse.box[3]
    return patches < 6


def _repeats(prediction: Prediction, earlier: Prediction) -> bool:
    """Whether a prediction found the same instance as an earlier one."""
    own = _own(prediction)
    claimed = regrid(_own(earlier).astype(np.float32), earlier.box, prediction.box, own.shape, 0)
    return bool(claimed[own].mean() > 0.7)


def _share_out(prediction: Prediction, predictions: list[Prediction]) -> Instance:
    rival = np.full_like(prediction.framed, UNCLAIMED)
    for other in predictions:
        if other is not prediction:
            rival = np.maximum(rival, regrid(other.framed, other.box, prediction.box, rival.shape, UNCLAIMED))
    own = sigmoid(2 * (prediction.framed - rival))
    probabilities = prediction.probabilities * own
    probabilities[0] += 1 - own
    return Instance(prediction, probabilities)


def _with_strangers(necks: np.ndarray, vectors: np.ndarray, piece: np.ndarray) -> np.ndarray:
    """The necks' cells, and one more for each sizeable part of a piece that belongs to none of them."""
    cells, seeds = np.argwhere(piece), necks
    own = vectors[piece]
    while len(seeds):
        far = np.square(own[:, None] - vectors[tuple(seeds.T)]).sum(axis=2).min(axis=1) > SAME_INSTANCE
        company = (np.square(own[far, None] - own[far]).sum(axis=2) < SAME_INSTANCE / 2).sum(axis=1)
        if company.max(initial=0) < max(0.25 * len(cells) / len(seeds), 4):
            break
        seeds = np.vstack([seeds, cells[far][company.argmax()]])
    return seeds


def main_pieces(mask: np.ndarray, share: float = 0.1) -> np.ndarray:
    """A mask without the strays that would stretch its box: pieces under this share of the largest."""
    _, pieces = cv2.connectedComponents(mask.view(np.uint8))
    areas = np.bincount(pieces[mask], minlength=1)
    return mask & (areas[pieces.astype(int)] > share * areas.max())


def _belongs(piece: np.ndarray, whole: np.ndarray, prediction: Prediction) -> bool:
    """Whether a piece with no neck is part of an instance: a hand or a bag beside it, or the other shoe of a pair."""
    step = CELL // STRIDE
    cells = prediction.logits[1:, step // 2 :: step, step // 2 :: step]
    if all(cells[:, mask].mean(axis=1).argmax() + 1 == _SHOES for mask in (piece, whole)):
        return True
    gap = cv2.distanceTransform((~whole).view(np.uint8), cv2.DIST_L2, 3)[piece].min()
    apart = np.square(prediction.embeddings[:, piece].mean(axis=1) - prediction.embeddings[:, whole].mean(axis=1)).sum()
    return bool(piece.sum() < 0.35 * whole.sum() and gap < 0.3 * np.sqrt(whole.sum()) + 1 and apart < SAME_INSTANCE)


def photo_box(mask: np.ndarray, prediction: Prediction) -> Box:
    """The box, in the photo, of a mask that spans a prediction and is not empty."""
    corners = prediction.to_photo(np.reshape(mask_box(mask) or (), (2, 2)), mask.shape)
    x0, y0, x1, y1 = np.concatenate([np.floor(corners[0]), np.ceil(corners[1] - 1e-6)]).astype(int).tolist()
    return x0, y0, x1, y1
