"""How well a network in training does on the photos that are kept out of it."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import torch

from dresscut.names import CLASSES, CLOTHES
from dresscut.network.instances import CROP_TOKENS
from dresscut.training.device import DEVICE
from dresscut.training.labels.store import ID
from dresscut.training.network.figures import Figure
from dresscut.training.network.model import Network
from dresscut.training.network.synthesis import plain_sample

_CLOTHES, _DRESS = [ID[name] for name in CLOTHES], ID["dress"]


@torch.no_grad()
def confusion(network: Network, figure: Figure) -> tuple[np.ndarray, bool]:
    """The pixels of a figure's crop by true and by predicted class, and whether it is worn."""
    sample = plain_sample(figure, CROP_TOKENS)
    guess = network([torch.from_numpy(sample.rgb).to(DEVICE)])[0].logits.cpu().numpy().argmax(axis=0)
    known, count = sample.labels < len(CLASSES), len(CLASSES)
    pairs = sample.labels[known].astype(int) * count + guess[known]
    return np.bincount(pairs, minlength=count * count).reshape(count, count), bool(figure.worn)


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
