"""How clean a cut-out's edge is beside the hard mask's, and what it costs.

Garments with exact masks are given a known soft edge and put on known backgrounds. Each cut-out is then laid on black
and on white, and compared with the true garment on the same, within BAND pixels of the true outline.

    python benchmarks/cutouts.py ../shared/data/mannequin/test ../shared/data/empty/test --sheet edges.png
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

import dresscut
from dresscut._image.encoding import encode
from dresscut._image.sheet import picture_sheet
from dresscut.dataset import read_examples
from dresscut.matte import cut_out_pixels
from dresscut.parallel import limit_threads
from dresscut.photo import find_photos, read_photo

BAND = 4
BLURS = (0.4, 0.8, 1.2)  # of the lens, in pixels, on top of the pixel's own area
WALLS = ((255, 255, 255), (0, 177, 64), (128, 128, 128), (15, 15, 20))


def composites(garments, backgrounds, count):
    """The photo, the true RGBA as floats and the garment's class. Every second background is a plain wall."""
    examples, scenes = read_examples(garments), list(find_photos(backgrounds))
    for index, example in enumerate(examples[:: max(1, len(examples) // count)][:count]):
        rgb = read_photo(example.image).rgb
        mask = cv2.morphologyEx(example.mask().view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
        # The source's own edge is mixed with its background, so colours are carried outwards from further in.
        core = cv2.erode(mask, np.ones((5, 5), np.uint8))
        rgb = rgb[tuple(distance_transform_edt(core == 0, return_distances=False, return_indices=True))]
        size = (mask.shape[1] * 2 // 3, mask.shape[0] * 2 // 3)
        fore, alpha = (cv2.resize(a.astype(np.float32), size, interpolation=cv2.INTER_AREA) for a in (rgb, mask))
        alpha = cv2.GaussianBlur(alpha, (0, 0), BLURS[index % len(BLURS)])[..., None]
        back = np.array(WALLS[index // 2 % len(WALLS)])
        if index % 2:
            back = cv2.resize(read_photo(scenes[index // 2 % len(scenes)]).rgb, size, interpolation=cv2.INTER_AREA)
        mixed = np.rint(alpha * fore + (1 - alpha) * back).astype(np.uint8)
        yield read_photo(encode(mixed, "jpeg", 95)), np.dstack([fore, 255 * alpha]), example.subject


def laid_on(rgba, level):
    alpha = rgba[..., 3:] / np.float32(255)
    return alpha * rgba[..., :3] + (1 - alpha) * level


def edge_errors(rgba, truth):
    """The mean absolute error near the outline, from 0 to 255: of the picture on black and white, and of alpha."""
    solid = (truth[..., 3] > 127).view(np.uint8)
    band = cv2.morphologyEx(solid, cv2.MORPH_GRADIENT, np.ones((2 * BAND + 1,) * 2, np.uint8)).view(bool)
    rgba, truth = rgba[band], truth[band]
    colour = np.mean([np.abs(laid_on(rgba, level) - laid_on(truth, level)).mean() for level in (0, 255)])
    return colour, np.abs(rgba[:, 3] - truth[:, 3]).mean()


def hard_cutout(photo, mask):
    return np.dstack([photo.rgb, mask * np.uint8(255)])


def measure_edges(garments, backgrounds, count, sheet):
    errors, pictures = defaultdict(list), []
    for photo, truth, label in composites(garments, backgrounds, count):
        solid = truth[..., 3] > 127
        for name, mask in (("true mask", solid), ("dresscut's mask", dresscut.segment(photo, expect=label).mask())):
            hard, soft = hard_cutout(photo, mask), cut_out_pixels(photo, mask)
            errors[name].append([edge_errors(hard, truth), edge_errors(soft, truth)])
        y = int(np.nonzero(solid)[0].mean())
        left = max(0, int(solid[y].argmax()) - 30)
        for name, rgba in (("hard", hard), ("soft", soft)):
            for level in (0, 255):
                pictures.append((laid_on(rgba[y - 30 : y + 30, left : left + 60], level).astype(np.uint8), name))
    for name, rows in errors.items():
        (hard, soft), ratios = np.mean(rows, axis=0), np.array(rows)[:, 1] / np.array(rows)[:, 0]
        for column, what in enumerate(("on black and white", "alpha")):
            print(
                f"{name}, {what}: hard {hard[column]:.2f}, soft {soft[column]:.2f},"
                f" ratio {soft[column] / hard[column]:.2f} (median photo {np.median(ratios[:, column]):.2f})"
            )
    if sheet:
        picture_sheet(pictures[:48], 8, (180, 180)).save(sheet)


def measure_time(photos, count):
    """CPU time of every garment's cut-out, and of their PNG files, over that of reading and segmenting."""
    dresscut.segment(next(find_photos(photos)))
    for name, size, some in (("as they are", None, count), ("at 24 megapixels", (4000, 6000), 3)):
        seconds = np.zeros(3)
        for path in list(find_photos(photos))[:some]:
            data = encode(cv2.resize(read_photo(path).rgb, size), "jpeg") if size else path.read_bytes()
            times = [time.process_time()]
            result = dresscut.segment(data)
            times.append(time.process_time())
            cutouts = [cut_out_pixels(result.photo, garment.mask) for garment in result.garments]
            times.append(time.process_time())
            for cutout in cutouts:
                encode(cutout)
            seconds += np.diff([*times, time.process_time()])
        segmenting, cutting, saving = seconds / some
        print(
            f"photos {name}: {segmenting:.2f} s; cut-outs add {cutting / segmenting:.0%}, PNG {saving / segmenting:.0%}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("garments", type=Path, help="a label folder with masks/")
    parser.add_argument("backgrounds", type=Path, help="photos without people")
    parser.add_argument("--photos", type=Path, help="photos to time; by default the garments'")
    parser.add_argument("--count", type=int, default=48)
    parser.add_argument("--sheet", type=Path, help="write close-ups of the edges here")
    arguments = parser.parse_args()
    with limit_threads(1):
        measure_edges(arguments.garments, arguments.backgrounds, arguments.count, arguments.sheet)
        measure_time(arguments.photos or arguments.garments / "images", min(20, arguments.count))
