"""Whether `garment.quality` finds the bad outlines, and whether the garment on sale is whole.

Every dress is cut with `expect`. Quality AUC is how often a dress in the worst fifth by IoU has a lower quality
than one of the rest, over all folders. Thin parts and holes are those of `--item expected`, for folders with masks/.

    python benchmarks/outlines.py ../shared/data/{street,blog,mannequin}/test
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes
from sklearn.metrics import roc_auc_score

import dresscut
from dresscut._image.shapes import distance_to
from dresscut.dataset import read_examples
from dresscut.evaluate.measures import boundary_f, interval, iou
from dresscut.formats.selection import choose, merge

DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13))


def thin_parts(truth):
    """The pixels more than 3 outside the mask's opening by a disc of 13."""
    return truth & (distance_to(cv2.morphologyEx(truth.view(np.uint8), cv2.MORPH_OPEN, DISC).view(bool)) > 3)


def wholeness(mask, truth):
    """Thin pixels kept and in all, whether enclosed gaps cover over 0.1% of the cloth, and boundary F."""
    thin, gaps = thin_parts(truth), binary_fill_holes(mask) & ~mask & truth
    return (mask & thin).sum(), thin.sum(), gaps.sum() > 0.001 * truth.sum(), boundary_f(mask, truth)


def measure(folder, model):
    """For each dress: its IoU, quality and score. Prints the folder's own figures."""
    rows, wholes = [], {"the class's mask": [], "the garment on sale": []}
    for example in (example for example in read_examples(folder) if example.subject == "dress"):
        result, truth = dresscut.segment(example.image, expect="dress", model=model), example.truth("dress")
        dress = max(result.chosen("dress"), key=lambda garment: garment.area, default=None)
        rows.append((iou(dress.mask, truth), dress.quality, dress.score) if dress else (0, 0, 0))
        if example.mask:
            masks = result.mask("dress"), merge(choose(result, ["expected"], expect="dress")).mask(result)
            for found, mask in zip(wholes.values(), masks, strict=True):
                found.append(wholeness(mask, truth))
    for name, found in wholes.items():
        if found:
            kept, thin, holes, boundary = np.mean(found, axis=0)
            low, high = interval(np.array(found, float), lambda mean: mean[..., 0] / np.maximum(mean[..., 1], 1e-9))
            print(
                f"{folder}, {name}: thin parts kept {kept / max(thin, 1e-9):.3f} ({low:.2f} to {high:.2f}),"
                f" with holes {holes:.1%}, boundary F {boundary:.3f}"
            )
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", help="label folders with dresses")
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    ious, qualities, scores = np.array([row for one in arguments.folders for row in measure(one, arguments.model)]).T
    good = ious > np.quantile(ious, 0.2)
    print(f"{len(ious)} dresses: AUC {roc_auc_score(good, qualities):.3f}, by score {roc_auc_score(good, scores):.3f}")
    print(
        f"mean quality {qualities.mean():.3f}, mean IoU {ious.mean():.3f}, error {np.abs(qualities - ious).mean():.3f}"
    )
