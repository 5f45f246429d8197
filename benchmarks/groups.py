"""Two to five test people pasted on one background: are they counted, kept apart, and cut as well as alone?

python benchmarks/groups.py ../shared/data [--split test] [--scenes 40]
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

import dresscut
from dresscut._util.boxes import box_slices, mask_box
from dresscut.dataset import IGNORE, read_examples
from dresscut.evaluate.measures import iou
from dresscut.names import CLASSES
from dresscut.photo import read_photo

HEIGHT = 900
DRESS = CLASSES.index("dress")


def compose(people, backdrop, rng):
    """People in a row at their own size, each overlapping the last by up to 30% of their width or standing clear."""
    cuts, right = [], 40
    for example in people:
        labels = example.labels()
        box = box_slices(mask_box(labels > 0))
        rgb, labels = read_photo(example.image).rgb[box][: HEIGHT - 60], labels[box][: HEIGHT - 60]
        left = max(right + round(labels.shape[1] * rng.uniform(-0.3, 0.2)), 20)
        cuts.append((rgb, labels, left, HEIGHT - len(labels) - int(rng.integers(10, 60))))
        right = left + labels.shape[1]
    scene = cv2.resize(backdrop, (right + 40, HEIGHT), interpolation=cv2.INTER_CUBIC)
    classes, instances = np.zeros((2, *scene.shape[:2]), np.uint8)
    for index in rng.permutation(len(cuts)):
        rgb, labels, x, y = cuts[index]
        box, body = np.s_[y : y + len(labels), x : x + labels.shape[1]], labels > 0
        scene[box][body], classes[box][body], instances[box][body] = rgb[body], labels[body], index + 1
    return scene, classes, instances


def measure(people, backdrops, scenes, segment=dresscut.segment):
    """The shares of scenes counted right, of garments with the right person, of scenes with both; and dress IoUs."""
    rng = np.random.default_rng(0)
    dressed = [example for example in people if example.subject == "dress"]
    others = [example for example in people if example.subject == "no-dress"]
    alone = {e.id: iou(segment(e.image).mask("dress"), e.truth("dress")) for e in dressed[:scenes]}
    counted, assigned, whole, dresses = [], [], [], []
    for number in range(scenes):
        wearer = dressed[number % len(dressed)]
        group = list(rng.permutation([wearer, *rng.choice(others, 1 + number % 4, replace=False)]))
        scene, classes, instances = compose(group, read_photo(rng.choice(backdrops).image).rgb, rng)
        result = segment(scene)

        def instance_of(mask, instances=instances):
            return int(np.bincount(instances[mask], minlength=2)[1:].argmax()) + 1

        matches = [instance_of(person.mask) for person in result.people]
        right = [g.person is not None and matches[g.person] == instance_of(g.mask) for g in result.garments]
        counted.append(sorted(matches) == list(range(1, len(group) + 1)))
        assigned += right
        whole.append(counted[-1] and all(right))
        theirs = [g for g in result.garments if g.person is not None and matches[g.person] == group.index(wearer) + 1]
        found = result.mask([g for g in theirs if g.label == "dress"]) & (classes != IGNORE)
        dresses.append((iou(found, classes == DRESS), alone[wearer.id]))
    in_group, on_own = np.mean(dresses, axis=0)
    return {
        "people counted right": np.mean(counted),
        "garments with the right person": np.mean(assigned),
        "scenes with both": np.mean(whole),
        "dress IoU in the group": in_group,
        "dress IoU alone": on_own,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--scenes", type=int, default=56)
    options = parser.parse_args()
    sets = [read_examples(options.data / name / options.split) for name in ("street", "empty")]
    for name, value in measure(*sets, options.scenes).items():
        print(f"{name}: {value:.3f}")
