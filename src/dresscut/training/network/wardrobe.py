"""Changes of clothes and of wearer, which make more training figures of one."""

from dataclasses import replace

import cv2
import numpy as np

from dresscut._util.boxes import box_slices, mask_box
from dresscut.dataset import IGNORE
from dresscut.network.skeleton import torso_length
from dresscut.training.labels.store import ID
from dresscut.training.network.figures import Figure, no_joints, swatch, tiled

_PLASTICS = np.array([(235, 215, 180), (240, 238, 232), (170, 170, 172), (225, 190, 160), (50, 48, 48)])
# A dress form's half widths from its neck down, and their heights above the waist, in half widths of the waist.
_FORM = np.array([(0.42, 3.9), (0.48, 3.3), (1.45, 2.85), (1.5, 2.4), (1.3, 1.7), (1.05, 0.6), (0.97, 0), (0.9, -0.3)])


def reclothed(figure: Figure, fabrics: tuple[np.ndarray, np.ndarray], rng: np.random.Generator) -> Figure:
    """The figure in other fabrics: one makes a dress of a top and skirt, and two make a top and skirt of a dress.

    Garments also get new fabrics and keep their names, so that painted cloth alone tells the network nothing.
    """
    top, skirt, pants, dress = (figure.has(name) for name in ("top", "skirt", "pants", "dress"))
    differ = np.abs(fabrics[0].mean((0, 1)) - fabrics[1].mean((0, 1))).max() > 45
    luck = rng.random()
    if dress.any():
        if figure.joints is None or top.any() or not differ or luck < 0.7:
            return _paint(figure, [dress], fabrics[0], "dress")
        shoulders, hips = figure.level("shoulder"), figure.level("hip")
        rows, columns = np.arange(dress.shape[0])[:, None], np.arange(dress.shape[1])
        waist = shoulders + (hips - shoulders) * rng.uniform(0.65, 0.95) + 3 * np.sin(columns / rng.uniform(15, 60))
        return _paint(
            _paint(figure, [dress & (rows < waist)], fabrics[0], "top"), [dress & (rows >= waist)], fabrics[1], "skirt"
        )
    lower, name, whole = (skirt, "skirt", "dress") if skirt.any() else (pants, "pants", "jumpsuit")
    if top.sum() > 0.15 * lower.sum() > 0 and luck < (0.6 if skirt.any() else 0.25):
        own = swatch(replace(figure, labels=figure.labels * lower))
        return _paint(figure, [top, lower], own if rng.random() < 0.3 else fabrics[0], whole)
    return _paint(_paint(figure, [top], fabrics[0], "top"), [lower], fabrics[1], name) if differ else figure


def _paint(figure: Figure, parts: list[np.ndarray], fabric: np.ndarray, name: str) -> Figure:
    """Cover some garments with one fabric, keeping the light and folds of each."""
    whole = np.logical_or.reduce(parts)
    x, y, width, height = cv2.boundingRect(whole.view(np.uint8))
    if not width:
        return figure
    box = np.s_[y : y + height, x : x + width]
    grey = cv2.medianBlur(cv2.cvtColor(figure.rgb[box], cv2.COLOR_RGB2GRAY), 3).astype(np.float32) + 25
    shade = np.ones_like(grey)
    for part in parts:
        if (here := part[box]).any():
            relative = grey[here] / grey[here].mean() - 1
            shade[here] = 1 + relative * min(1, 0.14 / (relative.std() + 1e-3))  # a loud print is not light
    cloth = np.clip(tiled(fabric, height, width) * shade[..., None], 0, 255)
    alpha = cv2.GaussianBlur(whole[box].astype(np.float32), (3, 3), 0.7)[..., None]
    rgb = figure.rgb.copy()
    rgb[box] = alpha * cloth + (1 - alpha) * rgb[box]
    return replace(figure, rgb=rgb, labels=np.where(whole, np.uint8(ID[name]), figure.labels))


def as_mannequin(figure: Figure, rng: np.random.Generator) -> Figure:
    """The figure headless and in plastic, often armless or without its top; to be pasted on a new background."""
    if figure.joints is None:
        return figure
    labels, rgb = figure.labels.copy(), figure.rgb.copy()
    neck = int(max(figure.joints[12, 1] - 0.15 * (figure.joints[12, 1] - figure.joints[13, 1]), 0))
    labels[:neck][figure.has("skin", "hair", "hat", "glasses", "accessory")[:neck]] = 0
    bare = ["skin", "hair", "legwear", "shoes"] + (
        ["top"] if rng.random() < (0.6 if figure.has("skirt").any() else 0.3) else []
    )
    body = figure.has(*bare) & (labels > 0)
    depth = cv2.GaussianBlur(body.astype(np.float32), (0, 0), 5)
    rgb[body] = np.clip((0.62 + 0.38 * depth[body, None]) * (rng.choice(_PLASTICS) + rng.normal(0, 6, 3)), 0, 255)
    labels[body] = ID["skin"]
    if rng.random() < 0.6:
        arms = np.zeros_like(labels)
        span = np.linalg.norm(figure.joints[12] - figure.joints[13])
        for wrist, elbow, shoulder in (figure.joints[[6, 7, 8]], figure.joints[[11, 10, 9]]):
            line = np.array([1.4 * wrist - 0.4 * elbow, elbow, (2 * shoulder + elbow) / 3], np.int32)
            cv2.polylines(arms, [line], False, (1,), max(round(0.45 * span), 1))
        inner = cv2.morphologyEx((~body & (labels > 0)).view(np.uint8), cv2.MORPH_CLOSE, np.ones((1, 41), np.uint8))
        labels[body & (arms > inner)] = 0
    return Figure(rgb, labels, np.zeros_like(labels), None, None, figure.unmarked)


def on_dress_form(figure: Figure, rng: np.random.Generator) -> Figure:
    """A lone skirt, dress or top with a drawn form in it; to be pasted on a new background."""
    if (box := mask_box(garment := figure.has("skirt", "dress", "top"))) is None or figure.cut_sides.any():
        return figure
    skirt, height = figure.has("skirt").any(), box[3] - box[1]
    row = box[1] + int(height * (0.07 if skirt else 0.42 if figure.has("dress").any() else 0.8))
    if len(columns := np.flatnonzero(garment[row])) < 20:
        return figure
    half = np.ptp(columns) / 2 * (0.92 if skirt else 0.7)
    rise = half * rng.uniform(0.8, 1.05) if skirt else (row - box[1]) / rng.uniform(3, 3.3)
    pad = int(max(4 * rise, 1.6 * half)) + 3
    labels, rgb = np.pad(figure.labels, pad), np.pad(figure.rgb, ((pad, pad), (pad, pad), (0, 0)), "edge")
    side = _FORM * (half, -rise) * rng.uniform(0.94, 1.06, _FORM.shape)
    outline = np.vstack([side, side[::-1] * (-1, 1)]) + np.array([columns.mean(), row]) + pad
    form = cv2.GaussianBlur(cv2.fillPoly(np.zeros_like(labels), [outline.astype(np.int32)], (255,)), (0, 0), half / 12)
    depth, body = cv2.blur(form, (int(half) + 1,) * 2), (form > 127) & (labels == 0)
    linen = rng.normal(0, rng.uniform(0, 5), (np.count_nonzero(body), 1))
    tone = rng.choice(_PLASTICS) + rng.normal(0, 8, 3)
    rgb[body] = np.clip((0.55 + 0.45 * depth[body, None] / 255) * tone + linen, 0, 255)
    labels[body] = ID["skin"]
    return Figure(rgb, labels, np.zeros_like(labels), None, None)


def as_product(figure: Figure, rng: np.random.Generator) -> Figure:
    """One of the figure's garments without its wearer; to be pasted on a new background."""
    areas = np.bincount(figure.labels.ravel(), minlength=IGNORE + 1)
    layered = areas[ID["outerwear"]] > 0
    names = ["outerwear", "bag", "hat", "shoes", "scarf"] + (
        [] if layered else ["top", "skirt", "pants", *["dress"] * 4]
    )
    names = [name for name in names if areas[ID[name]] > 3000]
    if not names:
        return figure
    labels = figure.labels * figure.has(str(rng.choice(names)))
    return Figure(figure.rgb, labels, np.zeros_like(labels), no_joints(), False)


def belted(figure: Figure, fabric: np.ndarray, rng: np.random.Generator) -> Figure:
    """A belt around a one-piece, which stays one garment."""
    if figure.joints is None or figure.has("belt").any():
        return figure
    torso, shoulders, hips = torso_length(figure.joints), figure.joints[[8, 9]].mean(0), figure.joints[[2, 3]].mean(0)
    waist, down = shoulders + (hips - shoulders) * rng.uniform(0.55, 0.8), (hips - shoulders) / torso
    ys, xs = np.ogrid[: figure.labels.shape[0], : figure.labels.shape[1]]
    x, y = ((xs - waist[0]) / torso).astype(np.float32), ((ys - waist[1]) / torso).astype(np.float32)
    half = rng.uniform(0.018, 0.07)
    band = np.abs(x * float(down[0]) + y * float(down[1]) + rng.uniform(0, 0.5) * x**2) < half
    band &= figure.has("dress", "jumpsuit") & (np.abs(x) < 0.3)
    leather = np.array([(20, 20, 22), (95, 55, 30), (160, 110, 60)])[rng.integers(3)][None, None].astype(np.uint8)
    figure = _paint(figure, [band], leather if rng.random() < 0.7 else fabric, "belt")
    buckle = band & (np.abs(x) < 1.2 * half) & (rng.random() < 0.6)
    return _paint(figure, [buckle], np.array([[(200, 185, rng.integers(100, 200))]], np.uint8), "belt")


def in_scarf(figure: Figure, lender: Figure, fabric: np.ndarray, rng: np.random.Generator) -> Figure:
    """Somebody else's scarf, in its own cloth or another."""
    if figure.joints is None or lender.joints is None or figure.has("scarf").any() or "scarf" in figure.unmarked:
        return figure
    ours, theirs = (np.stack([joints[12], joints[[2, 3]].mean(0)]) for joints in (figure.joints, lender.joints))
    if not np.isfinite([ours, theirs]).all() or (matrix := cv2.estimateAffinePartial2D(theirs, ours)[0]) is None:
        return figure
    lender = _paint(lender, [lender.has("scarf")], fabric, "scarf") if rng.random() < 0.6 else lender
    scarf = cv2.warpAffine(
        np.dstack([lender.rgb, lender.has("scarf") * np.uint8(255)]), matrix, figure.labels.shape[::-1]
    )
    alpha = scarf[..., 3] / np.float32(255) * ~(figure.has_part("face", "hand") | figure.has("glasses", "hat"))
    if figure.silhouette[alpha > 0.5].sum() <= 0.85 * (alpha > 0.5).sum():
        return figure
    rgb = cv2.blendLinear(np.ascontiguousarray(scarf[..., :3]), figure.rgb, alpha, 1 - alpha)
    labels = np.where(alpha > 0.5, np.uint8(ID["scarf"]), figure.labels)
    return replace(figure, rgb=rgb, labels=labels, parts=figure.parts * (alpha <= 0.5))


def in_overalls(figure: Figure, fabric: np.ndarray, rng: np.random.Generator) -> Figure:
    """Pants that go on up a top, as a bib with straps."""
    top, pants = figure.has("top"), figure.has("pants")
    if figure.joints is None or min(top.sum(), pants.sum()) < 8000 or figure.has("outerwear", "scarf").any():
        return figure
    shoulders, hips = figure.joints[[8, 9]], figure.joints[[2, 3]]
    middle, across, down = shoulders.mean(0), (shoulders[1] - shoulders[0]) / 2, hips.mean(0) - shoulders.mean(0)
    half, high, strap = rng.uniform(0.5, 0.8), rng.uniform(0.15, 0.4), rng.uniform(0.08, 0.25)
    side = np.array([(half - strap, high), (0.7 - strap, -0.2), (0.7, -0.2), (half, high), (half, 0.55), (1.1, 0.72)])
    side = np.vstack([side, (1.3, 1.3)])
    outline = np.vstack([side, side[::-1] * (-1, 1)]) @ np.stack([across, down]) + middle
    bib = top & (cv2.fillPoly(np.zeros_like(figure.labels), [outline.astype(np.int32)], (1,)) > 0)
    own = swatch(replace(figure, labels=figure.labels * pants))
    return _paint(figure, [bib, pants], own if rng.random() < 0.7 else fabric, "jumpsuit")


def in_socks(figure: Figure, rng: np.random.Generator) -> Figure:
    """Bare ankles in socks, of any height up to the knee."""
    legs = figure.has_part("leg", "foot")
    if figure.joints is None or not legs.any() or not figure.has("shoes").any():
        return figure
    reach, socks = rng.uniform(0.05, 0.9 if rng.random() < 0.3 else 0.3), np.zeros_like(figure.labels)
    for ankle, knee in (figure.joints[[0, 1]], figure.joints[[5, 4]]):
        along = knee - ankle
        corners = np.array([(reach, -0.3), (reach, 0.3), (-0.5, 0.5), (-0.5, -0.5)]) @ [along, along[::-1] * (1, -1)]
        cv2.fillConvexPoly(socks, (ankle + corners).astype(np.int32), (1,))
    dye = (rng.uniform(10, 40), rng.uniform(190, 240), rng.uniform(20, 220, 3))[rng.integers(3)] + np.zeros(3)
    covered = figure.has("skin") & ~figure.has_part("arm", "hand") & (socks > 0)
    return _paint(figure, [covered], dye.astype(np.uint8)[None, None], "legwear")


def strapped(figure: Figure, rng: np.random.Generator) -> Figure:
    """Thin straps up from a dress or a top, over bare shoulders or as on a hanger. Made labels often lose real ones."""
    name = "dress" if figure.has("dress").any() else "top"
    if (box := mask_box(garment := figure.has(name))) is None:
        return figure
    width, lines = box[2] - box[0], np.zeros_like(figure.labels)
    middle = np.nonzero(garment[box[1] : box[1] + (box[3] - box[1]) // 4 + 1])[1].mean()
    spread, rise, lean = width * rng.uniform(0.1, 0.24), width * rng.uniform(0.15, 0.5), rng.normal(0, 0.2)
    for side in (-1, 1):
        x = int(np.clip(middle + side * spread, 0, garment.shape[1] - 1))
        if garment[:, x].any():
            y = int(garment[:, x].argmax())
            stroke = max(round(width * rng.uniform(0.006, 0.025)), 1)
            for slant in (lean,) if figure.worn else (lean, lean + rng.uniform(0, 0.25)):
                cv2.line(lines, (x, y + 3), (int(x + side * slant * rise), int(y - rise)), (1,), stroke)
    room = figure.has_part("neck", "torso", "arm") if figure.worn else figure.labels == 0
    tone = np.median(figure.rgb[garment][::17], axis=0).astype(np.uint8)
    return _paint(figure, [room & (lines > 0)], tone[None, None], name)


def in_tights(figure: Figure, rng: np.random.Generator) -> Figure:
    """Bare legs in sheer or opaque tights, black or coloured."""
    legs = figure.has_part("leg", "foot")
    if np.count_nonzero(legs) < 3000:
        return figure
    legs = cv2.dilate(legs.view(np.uint8), np.ones((13, 13), np.uint8)).view(bool) & figure.has("skin")
    legs &= ~figure.has_part("arm", "hand", "torso")
    dye = rng.uniform(8, 35) + rng.normal(0, 3, 3) if rng.random() < 0.7 else rng.uniform(10, 200, 3)
    sheer = rng.uniform(0, 0.3)
    tone = (sheer * np.median(figure.rgb[legs], axis=0) + (1 - sheer) * dye).clip(0, 255).astype(np.uint8)
    return _paint(figure, [legs], tone[None, None], "legwear")


def other_skin(figure: Figure, rng: np.random.Generator) -> Figure:
    """Darker skin, or tattoos. The public photos show few of either."""
    if (box := mask_box(skin := figure.has("skin"))) is None:
        return figure
    window, rgb = box_slices(box), figure.rgb.copy()
    if rng.random() < 0.7:
        curve = np.linspace(0, 1, 256)[:, None] ** rng.uniform(1.1, 1.6) * rng.uniform(0.35, 0.8) * (255, 232, 220)
        changed = cv2.LUT(rgb[window], curve.astype(np.uint8)[None])
        alpha = cv2.GaussianBlur(skin[window].astype(np.float32), (3, 3), 0.8)
    else:
        size = skin[window].shape[::-1]
        fine, broad = (
            cv2.resize(
                rng.standard_normal((size[1] // cell + 2, size[0] // cell + 2), np.float32),
                size,
                interpolation=cv2.INTER_CUBIC,
            )
            for cell in (rng.integers(4, 10), 70)
        )
        changed = (rgb[window] * rng.uniform(0.2, 0.45, 3)).astype(np.uint8)
        inked = (np.abs(fine) < 0.4) & (broad > -0.3) & figure.has_part("arm", "leg", "neck")[window]
        alpha = cv2.GaussianBlur(inked.astype(np.float32), (3, 3), 0.8)
    rgb[window] = cv2.blendLinear(changed, rgb[window], alpha, 1 - alpha)
    return replace(figure, rgb=rgb)
