"""Model-labelled masks for photos of one unworn garment whose class alone is known.

A linear model on DINOv2's patches, told only that such photos have garment in the middle and background at the rim,
gives a rough box. SAM 2.1 cuts inside that box, and its mask is kept if it is firm and agrees with the rough one.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from transformers import Dinov2Model, Sam2Config, Sam2Model

from dresscut.dataset import Example
from dresscut.names import CLASSES
from dresscut.photo import read_photo
from dresscut.training.network.corpus import made_file, save_made
from dresscut.training.network.model import BACKBONE, normalise

CUTTER = "facebook/sam2.1-hiera-tiny"
SIZE = 448  # a fifth of SAM's usual pixels, and enough for a garment that fills the photo
PER_CLASS = 120


@torch.no_grad()
def label_products(examples: Sequence[Example], folder: Path, report: Callable[[str], None]) -> None:
    """Write labels into `folder` for up to `PER_CLASS` examples of each class; empty ones mark a failure."""
    subjects = sorted({str(example.subject) for example in examples})
    chosen = [e for subject in subjects for e in [e for e in examples if e.subject == subject][:PER_CLASS]]
    todo = [example for example in chosen if not made_file(folder, example).exists()]
    if not todo:
        return
    backbone = Dinov2Model.from_pretrained(BACKBONE).eval()

    def patches(rgb: np.ndarray) -> np.ndarray:
        return backbone(_square(rgb, 224)).last_hidden_state[0, 1:].numpy()

    grids = np.stack([patches(read_photo(example.image).rgb) for example in examples[:48]]).reshape(-1, 16, 16, 384)
    middle = grids[:, 5:10, 6:10].reshape(-1, 384)
    rim = grids[:, [0, 0, 15, 15, 0, 15, 0, 15, 7, 7], [0, 15, 0, 15, 1, 1, 14, 14, 0, 15]].reshape(-1, 384)
    finder = LogisticRegression(C=0.003).fit(np.vstack([middle, rim]), [1] * len(middle) + [0] * len(rim))
    config: Any = Sam2Config.from_pretrained(CUTTER)
    config.prompt_encoder_config.image_size = SIZE
    config.vision_config.backbone_feature_sizes = [[SIZE // stride] * 2 for stride in (4, 8, 16)]
    cutter = Sam2Model.from_pretrained(CUTTER, config=config).eval()

    for done, example in enumerate(todo):
        if done % 50 == 0:
            report(f"masking products: {done} of {len(todo)}")
        rgb = read_photo(example.image).rgb
        rough = cv2.resize(finder.decision_function(patches(rgb)).reshape(16, 16), (SIZE, SIZE)) > 0.5
        x, y, width, height = cv2.boundingRect(rough.view(np.uint8))
        box = torch.tensor([[[x, y, x + width, y + height]]], dtype=torch.float32)
        offers = cutter(pixel_values=_square(rgb, SIZE), input_boxes=box).pred_masks[0, 0].numpy()
        logits = firmest(offers, rough)
        mask = cv2.resize(logits, rgb.shape[1::-1], interpolation=cv2.INTER_CUBIC) > 0
        save_made(folder, example, mask * np.uint8(CLASSES.index(str(example.subject))))


def firmest(offers: np.ndarray, rough: np.ndarray) -> np.ndarray:
    """Of several maps of logits, the one whose mask hangs least on the threshold; all negative if none will do."""
    best, best_firmness = np.full_like(offers[0], -1), 0.955
    for logits in offers:
        mask = cv2.resize(logits, rough.shape[::-1]) > 0
        firmness = (logits > 1).sum() / max((logits > -1).sum(), 1)
        if firmness > best_firmness and (mask & rough).sum() > 0.65 * (mask | rough).sum():
            best, best_firmness = logits, firmness
    return best


def _square(rgb: np.ndarray, size: int) -> torch.Tensor:
    return normalise(torch.from_numpy(cv2.resize(rgb, (size, size), interpolation=cv2.INTER_AREA)))
