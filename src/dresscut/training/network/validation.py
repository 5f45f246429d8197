"""How well a network in training does on the photos that are kept out of it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import torch

from dresscut.names import CLASSES, CLOTHES
from dresscut.network.instances import CROP_TOKENS
from dresscut.training.device import DEVICE
from dresscut.training.labels.store import ID
from dresscut.training.network.corpus import Corpus
from dresscut.training.network.model import Network
from dresscut.training.network.rendering import Sample
from dresscut.training.network.synthesis import plain_sample

_CLOTHES, _DRESS = [ID[name] for name in CLOTHES], ID["dress"]


def held_out_stacks(corpus: Corpus, size: int) -> list[list[Sample]]:
    """Each figure's crop, in stacks of one shape and at most this size."""
    shapes = defaultdict(list)
    for sample in (plain_sample(corpus[index], CROP_TOKENS) for index in range(len(corpus))):
        shapes[sample.rgb.shape].append(sample)
    return [same[first : first + size] for same in shapes.values() for first in range(0, len(same), size)]


@torch.no_grad()
def confusions(network: Network, stack: Sequence[Sample]) -> list[tuple[np.ndarray, bool]]:
    """For each sample, its pixels by true and by predicted class, and whether it is worn."""
    logits = network([torch.from_numpy(np.stack([sample.rgb for sample in stack])).to(DEVICE)])[0].logits
    found, count = [], len(CLASSES)
    for sample, guess in zip(stack, logits.max(1).indices.cpu().numpy(), strict=True):
        known = sample.labels < count
        pairs = sample.labels[known].astype(int) * count + guess[known]
        found.append((np.bincount(pairs, minlength=count * count).reshape(count, count), bool(sample.worn)))
    return found


def summarise(results: Iterable[tuple[np.ndarray, bool]]) -> dict[str, float]:
    """Measures from 0 to 1 that rise with accuracy, and "score", their mean."""
    rows: dict[str, list[float]] = defaultdict(list)
    pooled = np.zeros((len(CLASSES),) * 2)
    for pixels, worn in results:
        true, given = pixels.sum(axis=1), pixels.sum(axis=0)
        if worn:
            pooled += pixels
            if true[_DRESS]:
                rows["dress IoU"].append(
                    pixels[_DRESS, _DRESS] / (true[_DRESS] + given[_DRESS] - pixels[_DRESS, _DRESS])
                )
            elif true[_CLOTHES].any():
                rows["no false dress"].append(given[_DRESS] < 0.25 * given[_CLOTHES].sum())
        elif true[1:].any():
            rows["products and empty photos"].append(true[1:].argmax() == given[1:].argmax())
        else:
            rows["products and empty photos"].append(given[1:].sum() < 0.005 * given.sum())
    if (shown := pooled.sum(axis=1) > 0).any():
        both = pooled.diagonal()[shown]
        rows["mIoU"] = (both / ((pooled.sum(axis=0) + pooled.sum(axis=1))[shown] - both)).tolist()
    measures = {name: float(np.mean(values)) for name, values in sorted(rows.items())}
    return measures | {"score": float(np.mean([*measures.values()])) if measures else 0.0}
