"""Training pictures: figures as they were photographed or pasted elsewhere, seen whole or framed on one instance."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from dresscut._image.resample import rescale
from dresscut._util.boxes import Box, mask_box, union_box
from dresscut.names import CLOTHES
from dresscut.network.framing import crop_box, grid_size
from dresscut.training.labels.store import BODICE, HEM, ID
from dresscut.training.network import studio, wardrobe
from dresscut.training.network.corpus import Corpus
from dresscut.training.network.figures import Figure, mirrored, no_joints
from dresscut.training.network.rendering import Placed, Sample, occlude, render

GROUPS = {True: 0.08, False: 0.22}  # the share of crops, and of whole photos
# Shares of the pictures that each can apply to.
PLACEHOLDERS, PASTED, OCCLUDED, TURNED = 0.008, 0.27, 0.14, 0.2
_MOST_STRETCH = 1.12


@dataclass
class Scene:
    """Figures in an imagined photo, the part of it that a picture shows, and the quarters by which that is turned."""

    placed: list[Placed]
    frame: Box
    pasted: bool
    quarters: int

    @property
    def aspect(self) -> float:
        """The picture's width over its height."""
        return ((self.frame[2] - self.frame[0]) / (self.frame[3] - self.frame[1])) ** (-1) ** self.quarters


def draw_stacks(
    corpus: Corpus, rng: np.random.Generator, framed: bool, count: int, size: int, detail: float = 1.0
) -> list[list[Sample]]:
    """`count` stacks, each of `size` random pictures of one shape: crops of an instance if `framed`, or whole photos.

    A `detail` below 1 makes crops smaller, and so cheaper.
    """
    scenes = sorted((_scene(corpus, framed, rng) for _ in range(count * size)), key=lambda scene: scene.aspect)
    stacks = []
    for some in (scenes[first : first + size] for first in range(0, len(scenes), size)):
        aspect = some[size // 2 if framed and rng.random() < 0.7 else rng.integers(size)].aspect
        searched = rng.random() < (0.55 if aspect > 1.3 else 0.2)  # as in a second, finer pass
        tokens = rng.choice((360, 440)) * detail if framed else rng.choice((280, 440) if searched else (96, 130, 190))
        # Whole pairs of patches: the fewer the shapes, the fewer the kernels that torch has to compile.
        width, height = grid_size(aspect * rng.uniform(0.95, 1.05), 1, int(tokens / 4))
        stacks.append([_sample(scene, (2 * width, 2 * height), framed, corpus, rng) for scene in some])
    return stacks


def _scene(corpus: Corpus, framed: bool, rng: np.random.Generator) -> Scene:
    if rng.random() < GROUPS[framed] and corpus.has_groups:
        placed, pasted = _group(corpus, rng), True
    else:
        figure = _nothing(studio.placeholder(rng)) if rng.random() < PLACEHOLDERS else corpus.draw(rng)
        figure = _dressed(figure, corpus, rng)
        pasted = rng.random() < PASTED * (1 if figure.worn else 1.9) and figure.is_clean
        if pasted and figure.worn and (luck := rng.random()) < 0.5:
            figure = (wardrobe.as_mannequin if luck < 0.28 else wardrobe.as_product)(figure, rng)
        elif pasted and not figure.worn and rng.random() < 0.35:
            figure = wardrobe.on_dress_form(figure, rng)
        placed = [Placed(figure)]
    photo = _cropped(_surroundings(placed, pasted, framed, rng), placed, framed, rng)
    quarters = int(rng.integers(1, 4)) if not framed and rng.random() < TURNED else 0
    return Scene(placed, _jittered(placed[0].box, photo, rng) if framed else photo, pasted, quarters)


def _sample(scene: Scene, size: tuple[int, int], framed: bool, corpus: Corpus, rng: np.random.Generator) -> Sample:
    size, first = size[:: (-1) ** scene.quarters], scene.placed[0].figure  # type: ignore[assignment]
    frame = _fitted(scene.frame, size[0] / size[1], first.cut_sides[3])
    placed = scene.placed if len(scene.placed) > 1 else [Placed(_renamed(first, frame))]
    backdrop = studio.backdrop(corpus.draw_piece("scenery", rng), size, rng) if scene.pasted else None
    tilt = rng.normal(0, 12 if rng.random() < 0.25 else 4) if rng.random() < 0.4 else 0
    shadow = (rng.uniform(0.05, 0.3), int(rng.integers(-6, 7)), int(rng.integers(-6, 7)))
    sample = render(placed, frame, size, backdrop, tilt, shadow if rng.random() < 0.4 else None)
    if framed and rng.random() < OCCLUDED * (0.4 if first.worn is False else 1):
        name = str(rng.choice(["bag", "bag", "bag", "hair", "arm"])) if first.worn else "bag"
        if (piece := corpus.draw_piece(name, rng)) is not None:
            occlude(sample, piece, name.replace("arm", "skin"), rng)
    sample.rgb = studio.relit(sample.rgb, rng)
    has_top = first.worn is not False or first.has(*CLOTHES).any()  # a shoe or a fruit is right any way up
    return replace(_turned(sample, scene.quarters), turn=scene.quarters * bool(has_top))


def _fitted(frame: Box, aspect: float, cut_below: bool) -> Box:
    """A frame grown until a picture of this aspect stretches it only a little."""
    x0, y0, x1, y1 = frame
    wider = max(round(((y1 - y0) * aspect / _MOST_STRETCH - (x1 - x0)) / 2), 0)
    taller = max(round((x1 - x0) / aspect / _MOST_STRETCH - (y1 - y0)), 0)
    below = 0 if cut_below else taller // 2
    return x0 - wider, y0 - taller + below, x1 + wider, y1 + below


def plain_sample(figure: Figure, tokens: int) -> Sample:
    """A figure as a crop of it would show it, unchanged."""
    frame = crop_box(figure.box, figure.labels.shape[1], figure.labels.shape[0])
    size = grid_size(frame[2] - frame[0], frame[3] - frame[1], tokens)
    return render([Placed(figure)], frame, size)


def _nothing(rgb: np.ndarray) -> Figure:
    empty = np.zeros(rgb.shape[:2], np.uint8)
    return Figure(rgb, empty, empty, no_joints(), False)


def _dressed(figure: Figure, corpus: Corpus, rng: np.random.Generator) -> Figure:
    def fabric() -> np.ndarray:
        cloth = corpus.draw_piece("cloth", rng)
        return rng.integers(0, 256, (1, 1, 3), np.uint8) if cloth is None else rescale(cloth, rng.uniform(0.6, 1.1))

    if figure.worn:
        share = 0.27 if figure.has("skirt").any() else 0.17 if figure.has("dress").any() else 0.1
        if rng.random() < share:
            figure = wardrobe.reclothed(figure, (fabric(), fabric()), rng)
        if rng.random() < 0.13 and figure.has("dress", "jumpsuit").any():
            figure = wardrobe.belted(figure, fabric(), rng)
        if rng.random() < 0.07:
            figure = wardrobe.in_tights(figure, rng)
        elif rng.random() < 0.06:
            figure = wardrobe.in_socks(figure, rng)
        if rng.random() < 0.1:
            figure = wardrobe.in_overalls(figure, fabric(), rng)
        if rng.random() < 0.07 and (lender := corpus.draw_scarf_wearer(rng)):
            figure = wardrobe.in_scarf(figure, lender, fabric(), rng)
        if rng.random() < 0.14:
            figure = wardrobe.other_skin(figure, rng)
    if rng.random() < 0.15:
        figure = wardrobe.strapped(figure, rng)
    return mirrored(figure) if rng.random() < 0.5 else figure


def _group(corpus: Corpus, rng: np.random.Generator) -> list[Placed]:
    """Two to five people in a row, some overlapping, in random order."""
    placed, right = [], 0.0
    for _ in range(rng.choice([2, 2, 2, 3, 3, 4, 5])):
        figure = corpus.draw(rng, whole=True)
        one = Placed(mirrored(figure) if rng.random() < 0.5 else figure, depth=rng.random())
        x0, y0, x1, y1 = one.box
        one.scale = 700 * rng.uniform(0.72, 1.05) / max(y1 - y0, 1.7 * (x1 - x0))
        width = (x1 - x0) * one.scale
        left = right + width * rng.uniform(-0.45, 0.25)
        one.x, one.y, right = left - x0 * one.scale, rng.uniform(-50, 50) - y1 * one.scale, left + width
        placed.append(one)
    return [placed[index] for index in rng.permutation(len(placed))]


def _surroundings(placed: list[Placed], pasted: bool, framed: bool, rng: np.random.Generator) -> np.ndarray:
    """Where the imagined photo ends: at the real one's edges, or anywhere around what is pasted."""
    figure, box = placed[0].figure, np.array(union_box(one.box for one in placed), float)
    edges = np.array([0, 0, figure.labels.shape[1], figure.labels.shape[0]], float)
    if not pasted:
        return edges
    room = rng.uniform(0.02, 0.25, 4) * (rng.random() > (0.1 if figure.worn else 0.25))
    if not framed and rng.random() < (0.45 if len(placed) == 1 else 0.2):
        room = rng.random(4) * (2.2, 0.9, 2.2, 0.9) if figure.worn else rng.random(4) * 0.7
    wider = box + room * max(box[3] - box[1], (box[2] - box[0]) / len(placed)) * (-1, -1, 1, 1)
    return np.where(figure.cut_sides, edges, wider)


def _cropped(edges: np.ndarray, placed: list[Placed], framed: bool, rng: np.random.Generator) -> Box:
    """The imagined photo, at times cut down to a half body, a portrait, the legs or a part of one garment."""
    figure, luck = placed[0].figure, rng.random()
    x0, y0, x1, y1 = union_box(one.box for one in placed)
    height, tall = y1 - y0, y1 - y0 > 1.7 * (x1 - x0)
    if not figure.silhouette.any():
        if luck < 0.7:
            sides = edges[2:] * rng.uniform(0.35, 1, 2)
            corner = (edges[2:] - sides) * rng.random(2)
            edges = np.concatenate([corner, corner + sides])
    elif len(placed) > 1:
        if luck < 0.25:
            edges[3] = y0 + height * rng.uniform(0.4, 0.8)
    elif not figure.worn:
        pass
    elif luck < 0.2:
        edges[3] = y0 + height * (rng.uniform(0.24, 0.8) if tall else rng.uniform(0.55, 0.9))
        if luck < 0.15:
            room = rng.uniform(0, 0.4, 3) * (edges[3] - y0)
            edges[:3] = max(edges[0], x0 - room[0]), max(edges[1], y0 - room[1] / 2), min(edges[2], x1 + room[2])
    elif luck < 0.26 and tall:
        edges[1] = y0 + height * rng.uniform(0.1, 0.48)
        edges[3] = min(edges[3], edges[1] + height * rng.uniform(0.35, 1.2))
    elif luck < (0.33 if framed else 0.46) and (box := mask_box(figure.has("dress", "jumpsuit", "top", "outerwear"))):
        reach = box[3] - box[1]
        edges = np.clip(box + rng.normal(0, 0.02, 4) * reach, np.tile(edges[:2], 2), np.tile(edges[2:], 2))
        edges[3] = edges[1] + (edges[3] - edges[1]) * rng.uniform(0.35, 1)
    left, top, right, bottom = edges.round().astype(int).tolist()
    return left, top, max(right, left + 1), max(bottom, top + 1)


def _renamed(figure: Figure, frame: Box) -> Figure:
    """A one-piece that a crop shows only above or below the waist may as well be a top or a skirt."""
    if not figure.worn or (box := mask_box(figure.has("dress", "jumpsuit"))) is None:
        return figure
    waist = (
        (box[1] + box[3]) / 2 if figure.joints is None else 0.9 * figure.level("hip") + 0.1 * figure.level("shoulder")
    )
    table = np.arange(256, dtype=np.uint8)
    if frame[3] < min(waist, box[3] - 0.1 * (box[3] - box[1])):
        table[[ID["dress"], ID["jumpsuit"]]] = BODICE
    elif frame[1] > (2 * waist + box[1]) / 3:
        table[[ID["dress"], ID["jumpsuit"]]] = HEM, ID["pants"]
    return replace(figure, labels=cv2.LUT(figure.labels, table))


def _jittered(box: Box, photo: Box, rng: np.random.Generator) -> Box:
    """The crop that an imperfect coarse pass would lead to."""
    origin, limit = np.array(photo[:2] * 2), np.array(photo[2:] * 2) - photo[:2] * 2
    shaken = np.array(box) - origin + rng.normal(0, 0.02, 4) * max(box[2] - box[0], box[3] - box[1])
    x0, y0, x1, y1 = np.clip(shaken, 0, limit - (1, 1, 0, 0)).astype(int).tolist()
    x0, y0, x1, y1 = (crop_box((x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)), *limit[:2]) + origin).tolist()
    return x0, y0, x1, y1


def _turned(sample: Sample, quarters: int) -> Sample:
    if not quarters:
        return sample
    rgb, labels, instances = (np.rot90(a, quarters).copy() for a in (sample.rgb, sample.labels, sample.instances))
    return Sample(rgb, labels, instances, np.zeros_like(labels), None, sample.worn, sample.unmarked)
