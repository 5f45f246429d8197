"""Label maps for photos that come with less: tags, a product's class, or one garment's mask.

The half-trained network draws them, held to what is known about each photo. They are model-labelled.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from dresscut.dataset import IGNORE, Example, read_label_map
from dresscut.names import CLASSES
from dresscut.network.naming import CLOTHES, PARTS, Outfit, class_scores, keep_only, name_outfit
from dresscut.network.pipeline import Found, draw
from dresscut.network.session import Network
from dresscut.network.subjects import Subject, find_subjects
from dresscut.photo import read_photo
from dresscut.training.network.corpus import EMPHASIS, certain_tags, kind, made_file, save_made
from dresscut.training.network.figures import ID

PRODUCTS_PER_CLASS = 130
AGREEMENT = 0.75  # the share of the cloth that the network must already give to tagged classes


def label_rest(examples: Sequence[Example], network: Network, folder: Path, report: Callable[[str], None]) -> None:
    """Write labels into `folder` for the photos that have none. Tags count only where they name a scarce class."""
    products: Counter[str | None] = Counter()
    for done, example in enumerate(examples):
        if done % 200 == 0:
            report(f"labelling photos: {done} of {len(examples)}")
        source, file = kind(example), made_file(folder, example)
        products[example.subject] += source == "product"
        wanted = {
            "mask": True,
            "tags": bool(EMPHASIS.keys() & (certain_tags(example) or ())),
            "product": products[example.subject] <= PRODUCTS_PER_CLASS,
        }
        if not wanted.get(source) or (file.exists() and read_label_map(file, len(CLASSES)).any()):
            continue
        photo = read_photo(example.image)
        subjects, _ = find_subjects(network, photo.rgb)
        if len(subjects) != 1 or (outfit := _outfit(example, subjects[0], network)) is None:
            continue
        labels = draw(photo, [Found(subjects[0].look.box, outfit)]).labels
        if example.mask:
            wanted_id = ID[str(example.subject)]
            labels = np.where(example.mask(), wanted_id, np.where(labels == wanted_id, IGNORE, labels)).astype(np.uint8)
        save_made(folder, example, labels)


def _outfit(example: Example, subject: Subject, network: Network) -> Outfit | None:
    scores = class_scores(subject, network.settings)
    if example.mask:
        return name_outfit(subject, network.settings, example.subject)
    if not example.tags:
        garment = 1 - subject.chances[0]
        firm = np.square(garment).sum() > 0.9 * garment.sum()
        return Outfit({"background": subject.chances[0], str(example.subject): garment}, scores) if firm else None
    tags = set(example.tags)
    mass = {name: subject.chances[ID[name]].sum() for name in CLOTHES}
    agreeing = tags.union(*(parts for whole, parts in PARTS.items() if whole in tags))
    if sum(mass[name] for name in CLOTHES if name in agreeing) < AGREEMENT * sum(mass.values()):
        return None
    # Tags often leave out small things, so the network's own stand too.
    small = {name for name, score in scores.items() if name not in CLOTHES and score > 0.5}
    return keep_only(subject, dict.fromkeys(scores, 0.5), tags | small)
