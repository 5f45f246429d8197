"""Making one whole foreground of some regions: adding what belongs to them, and dropping what does not."""

from collections.abc import Sequence

import cv2
import numpy as np

from dresscut._image.histograms import bleeding, histogram, likeness
from dresscut._image.shapes import Window, components, dilated, disc_depth, opened, sampled
from dresscut._util.boxes import Box, box_slices, grown, mask_box
from dresscut.names import CLOTHES
from dresscut.result import Garment, Segmentation, select

# Areas are shares of the foreground's, and lengths shares of that area's root.
_PINHOLE, _LABEL, _HOLE, _PRINT = 0.002, 0.01, 0.04, 0.15
_TRIMMING = 0.1
_CRUMB, _SCRAP, _HALF = 0.002, 0.03, 0.2
_STRAP = 0.035  # half the width of the widest strap or tie
_ROUGH = 0.012  # the scale of the bumps that a seam loses
_GRID = 900  # cells along the longer side
_NEAR = 0.03
_FRINGE = 0.03  # how far skin or hair may have been taken for cloth


class Tidier:
    """Starts from the regions `ids` inside `box`. Each step changes that, on a grid, and `crop` gives the outcome."""

    def __init__(self, result: Segmentation, ids: Sequence[int], box: Box) -> None:
        self._box, self._shape = box, result.region_map.shape
        self._kinds, self._opaque = result.scene().kinds, result.photo.alpha is None
        self._kind = self._kinds[ids[0]] if len(ids) == 1 else None
        self._lone = self._kind in CLOTHES and result.regions[ids[0] - 1].person is None
        self._whole = select(result.region_map[box_slices(box)], ids)
        self._ids, self._rgb = (
            sampled(plane[box_slices(box)], _GRID) for plane in (result.region_map, result.photo.rgb)
        )
        self.mask = select(self._ids, ids)
        self._start, self._area = self.mask.copy(), int(np.count_nonzero(self.mask)) or 1
        self._size, self._own = self._area**0.5, histogram(self._rgb, self.mask)

    def crop(self) -> np.ndarray:
        """The foreground's mask inside the box. Where no step changed anything, it is the result's own."""
        if self.mask.shape == self._whole.shape:
            return self.mask
        if not (changed := self.mask != self._start).any():
            return self._whole
        size, smooth = self._whole.shape[::-1], cv2.GaussianBlur(self.mask * np.uint8(255), (3, 3), 0.6)
        near = cv2.resize(dilated(changed, 2).view(np.uint8), size, interpolation=cv2.INTER_NEAREST)
        smooth = cv2.threshold(cv2.resize(smooth, size), 127, 1, cv2.THRESH_BINARY)[1]
        return cv2.copyTo(smooth, near, self._whole.astype(np.uint8)).view(bool)

    def add_belts(self, others: Sequence[Garment]) -> list[Garment]:
        """Add the belts that are worn on it, and return them. One at a top's hem holds up the trousers."""
        belts = []
        for belt in (g for g in others if self._kinds[g.ids[0]] == "belt" and self._kind in CLOTHES):
            mask = self._ids == belt.ids[0]
            for part, piece in components(mask, margin=round(2 + 0.1 * self._size)):
                above, below = (np.maximum.accumulate(self.mask[part][::way])[::way] for way in (1, -1))
                held = below if self._kind in ("skirt", "pants") else above & below
                if self._kind in ("dress", "jumpsuit"):
                    held = above | below
                if held[piece].mean() > 0.35 and self._contact(part, piece) > 0.15:
                    self.mask[part] |= piece
            belts += [belt] * bool(self.mask[mask].any())
        return belts

    def add_trimmings(self, others: Sequence[Garment]) -> None:
        """Add the ties, straps, prints and patches of its cloth that were given another garment's name."""
        for other in others if self._kind in CLOTHES else ():
            if (kind := self._kinds[other.ids[0]]) not in (*CLOTHES, "scarf", "accessory", "belt", "bag"):
                continue
            for part, piece in components((self._ids == other.ids[0]) & ~self.mask, margin=3):
                contact = self._contact(part, piece) if piece.sum() < _TRIMMING * self._area else 0
                if contact == 0 or (kind == "bag" and disc_depth(piece) > _STRAP * self._size):
                    continue
                printed = contact > 0.9 and kind != "bag"
                if printed or (contact > 0.1 and self._likeness(part, piece)[0] > 0.75):
                    self.mask[part] |= piece

    def close_holes(self) -> None:
        """Add the enclosed holes that have its colours, and a lone garment's prints and labels, in an opaque photo."""
        for part, hole in components(~self.mask, margin=1, connectivity=4) if self._opaque else ():
            enclosed = not (hole[[0, -1]].any() or hole[:, [0, -1]].any())
            share = hole.sum() / self._area
            if enclosed and share < _PRINT and self._is_print(part, hole):
                self.mask[part] |= hole
            elif enclosed and share < _HOLE:
                ours, theirs = self._likeness(part, hole)
                label = self._lone and share < _LABEL and theirs < 0.25
                self.mask[part] |= hole & (label or ours > (0.3 if share < _PINHOLE else 0.7))

    def drop_scraps(self) -> None:
        """Drop the small loose pieces, unless they have its colours and only an occluder parts them from it."""
        if len(pieces := [*components(self.mask)]) < 2:
            return
        (first, main), *loose = pieces
        core = np.zeros_like(self.mask)
        core[first] = main
        linked = cv2.connectedComponents((dilated(core, _NEAR * self._size) | (self._ids > 0)).view(np.uint8))[1]
        home = linked[first][main][0]
        for part, piece in loose:
            share, near = piece.sum() / self._area, linked[part][piece][0] == home
            if self._kind is None:
                kind = self._kinds[int(np.bincount(self._ids[part][piece]).argmax())]
                # A hand or a foot may lie past a limb that was missed, or that leaves the photo.
                stays = share > (_CRUMB if kind in ("shoes", "bag") or (kind == "skin" and near) else _SCRAP)
            else:
                stays = near and share > _CRUMB and (share > _SCRAP or self._likeness(part, piece)[0] > 0.4)
            if not stays and share < _HALF:
                self.mask[part] &= ~piece

    def drop_hook(self) -> None:
        """Drop a hanger's hook: the one thin spike at the top of a lone garment's middle. Straps come in pairs."""
        if not self._lone or (box := mask_box(body := opened(self.mask, _STRAP * self._size))) is None:
            return
        middle, width = (box[0] + box[2]) / 2, box[2] - box[0]
        body = dilated(body, 1.5)
        for part, spike in components(self.mask & ~body, margin=2):
            xs = np.nonzero(dilated(spike, 1.5) & body[part])[1]
            if len(xs) and part[0].start < box[1] - _STRAP * self._size and np.ptp(xs) < 4 * _STRAP * self._size:
                self.mask[part] &= ~spike | (abs(part[1].start + xs.mean() - middle) > width / 10)

    def drop_fringes(self) -> None:
        """Drop the skin and the hair that its edge has taken in."""
        for kind in ("skin", "hair"):
            if (fringe := bleeding(self._rgb, self.mask, self._of([kind]), _FRINGE * self._size)).any():
                self.mask &= cv2.medianBlur((self.mask & ~fringe).view(np.uint8), 5).view(bool) | ~dilated(fringe, 2)

    def smooth_seams(self) -> None:
        """Even out its border with other clothes, shoes and hair, where the photo shows the contour little to go by."""
        others, blur = self._of((*CLOTHES, "legwear", "shoes", "hair")), 0.5 + _ROUGH * self._size
        if box := mask_box(others):
            part = box_slices(grown(box, round(6 * blur), others.shape))
            ours, theirs = (cv2.GaussianBlur(side[part] * np.float32(1), (0, 0), blur) for side in (self.mask, others))
            even = np.where(others[part], ours > theirs, self.mask[part] & (ours >= theirs))
            # A strap under hair would be evened away, so cloth is lost only near other cloth that stays.
            self.mask[part] = even | (self.mask[part] & ~dilated(even, 2 * blur))

    def reach_frame(self) -> None:
        """Carry the mask over the last few pixels to the photo's frame, which an outline tends to stop short of."""
        depth = max(2, round(0.004 * max(self.mask.shape)))
        touching = self._box[1] == 0, self._box[3] == self._shape[0], self._box[0] == 0, self._box[2] == self._shape[1]
        for lines, touches in zip((self.mask, self.mask[::-1], self.mask.T, self.mask.T[::-1]), touching, strict=True):
            if (
                touches
                and self._opaque
                and len(lines) > 4 * depth
                and lines[depth].sum() > 0.8 * lines[3 * depth].sum()
            ):
                lines[:depth] |= lines[depth]

    def _is_print(self, part: Window, hole: np.ndarray) -> bool:
        """Whether a hole is where no wall shows through a lone garment: below its straps and between its sleeves."""
        if not self._lone or self._kind in ("pants", "jumpsuit") or (box := mask_box(self.mask)) is None:
            return False
        y, x = np.add(np.argwhere(hole).mean(axis=0), (part[0].start, part[1].start))
        left, right = np.flatnonzero(self.mask[round(y)])[[0, -1]]
        amid = y > box[1] + 0.3 * (box[3] - box[1]) and abs(2 * x - left - right) < 0.5 * (right - left)
        return bool(amid and np.mean(self._ids[part][hole] == 0) > 0.5)

    def _contact(self, part: Window, piece: np.ndarray) -> float:
        """The share of a piece's rim that is the foreground."""
        rim = dilated(piece, 2) & ~piece
        return float(self.mask[part][rim].mean()) if rim.any() else 0.0

    def _likeness(self, part: Window, piece: np.ndarray) -> tuple[float, float]:
        """From 0 to 1: how far a piece's colours are the foreground's, and how far those of what else it could be."""
        rivals = ~self.mask
        if not self.mask[part][piece].any():
            rivals = self._ids == np.bincount(self._ids[part][piece]).argmax()
            rivals[part] &= ~piece
        colours, other = self._rgb[part][piece], histogram(self._rgb, rivals)
        return likeness(colours, self._own, other).mean(), likeness(colours, other, self._own).mean()

    def _of(self, kinds: Sequence[str]) -> np.ndarray:
        """What is left out of the foreground and has one of these classes."""
        return select(self._ids, [id for id, kind in enumerate(self._kinds) if kind in kinds]) & ~self.mask
