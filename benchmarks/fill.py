"""How well `cutout(fill=True)` restores a dress behind a pasted bag, and what it costs.

A bag is made a square a fifth of the dress's height, and pasted at 55% of that height, two thirds over the dress's left
edge. The colour error on the hidden cloth is held against OpenCV's Telea inpainting of the true place of the bag.

    python benchmarks/fill.py ../shared/data/mannequin/test ../shared/data/street/test --sheet fill.jpg
"""

import argparse
import time
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

import dresscut
from dresscut._image.sheet import picture_sheet
from dresscut._util.boxes import box_slices, grown, mask_box
from dresscut.dataset import read_examples
from dresscut.evaluate.measures import interval, iou
from dresscut.parallel import limit_threads
from dresscut.photo import read_photo

LEAST_BAG = 5000  # pixels


def bags(folder):
    """RGBA crops of the bags that are large and fill most of their boxes."""
    for example in read_examples(folder):
        mask = example.truth("bag")
        if mask.sum() > LEAST_BAG and mask[part := box_slices(mask_box(mask))].mean() > 0.6:
            yield np.dstack([read_photo(example.image).rgb[part], mask[part] * np.uint8(255)])


def pasted(rgb, dress, bag):
    """The photo with the bag, and the bag's mask."""
    _, top, _, bottom = mask_box(dress)
    side, y = (bottom - top) // 5, top + int(0.55 * (bottom - top))
    x = max(0, int(dress[y].argmax()) - side // 3)
    part = np.s_[y - side // 2 : y - side // 2 + side, x : x + side]
    bag, photo, hidden = cv2.resize(bag, (side, side)), rgb.copy(), np.zeros_like(dress)
    hidden[part] = (bag[..., 3] > 127)[:, : rgb.shape[1] - x]
    photo[part][hidden[part]] = bag[:, : rgb.shape[1] - x, :3][hidden[part]]
    return photo, hidden


def trial(rgb, dress, bag, model):
    """The IoU under the bag, our colour error and Telea's, the seconds with and without fill; and a picture."""
    photo, hidden = pasted(rgb, dress, bag)
    times = [time.process_time()]
    result = dresscut.segment(photo, expect="dress", model=model)
    times.append(time.process_time())
    result.cutout("dress")
    times.append(time.process_time())
    rgba = np.asarray(result.cutout("dress", fill=True))
    segmenting, plain, filled = np.diff([*times, time.process_time()])
    alpha = rgba[..., 3:] / 255
    ours = rgba[..., :3] * alpha + 255 * (1 - alpha)  # cloth that is not restored counts as white
    telea = cv2.inpaint(photo, hidden.view(np.uint8), 5, cv2.INPAINT_TELEA)
    errors = [np.abs(picture[hidden & dress] - rgb[hidden & dress].astype(float)).mean() for picture in (ours, telea)]
    part = box_slices(grown(box := mask_box(hidden), (box[3] - box[1]) // 2, dress.shape))
    row = iou(rgba[hidden, 3] > 127, dress[hidden]), *errors, segmenting + filled, segmenting + plain
    return row, np.hstack([photo[part], ours[part].astype(np.uint8)])


def report(trials, sheet):
    rows, pictures = zip(*trials, strict=True)
    rows = np.array(rows)
    figures = {
        "IoU under the bag": lambda mean: mean[..., 0],
        "colour error over Telea's": lambda mean: mean[..., 1] / mean[..., 2],
        "time over a plain cut-out's": lambda mean: mean[..., 3] / mean[..., 4],
    }
    for name, statistic in figures.items():
        low, high = interval(rows, statistic)
        print(f"{name}: {statistic(rows.mean(axis=0)):.3f} ({low:.3f} to {high:.3f}; {len(rows)} dresses)")
    if sheet:
        captions = (f"IoU {row[0]:.2f}, error {row[1]:.0f}, Telea's {row[2]:.0f}" for row in rows)
        picture_sheet(zip(pictures, captions, strict=True), 5, (320, 160)).save(sheet)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dresses", type=Path, help="a label folder with masks of dresses")
    parser.add_argument("bags", type=Path, help="a label folder with label maps that show bags")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--count", type=int, help="only the first so many dresses")
    parser.add_argument("--sheet", type=Path, help="write close-ups of the gaps here")
    arguments = parser.parse_args()
    dresses = islice((e for e in read_examples(arguments.dresses) if e.subject == "dress"), arguments.count)
    with limit_threads(1):
        dresscut.segment(np.zeros((64, 64, 3), np.uint8), model=arguments.model)
        cases = zip(dresses, cycle(bags(arguments.bags)))
        report(
            (trial(read_photo(e.image).rgb, e.truth("dress"), bag, arguments.model) for e, bag in cases),
            arguments.sheet,
        )
