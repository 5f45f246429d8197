"""SAM 2.1, which outlines what a box and some points show."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch
from transformers import Sam2Config, Sam2Model

from dresscut._image.resample import resize
from dresscut._util.boxes import Box
from dresscut.training.device import DEVICE, ON_GPU, PRECISION, normalise, pretrained

SAM = "facebook/sam2.1-hiera-small"
SAM_SIDE = 1024 if ON_GPU else 448  # a fifth of SAM's usual pixels will do for a crop that one instance fills


class Outliner:
    """SAM, loaded."""

    def __init__(self) -> None:
        config: Any = Sam2Config.from_pretrained(SAM)
        config.prompt_encoder_config.image_size = SAM_SIDE
        config.vision_config.backbone_feature_sizes = [[SAM_SIDE // stride] * 2 for stride in (4, 8, 16)]
        self._model = pretrained(Sam2Model, SAM, config=config)

    def offers(
        self, rgb: np.ndarray, prompts: Sequence[tuple[Box, np.ndarray]], shape: tuple[int, ...]
    ) -> list[np.ndarray]:
        """For each box with points (x, y) inside the thing, three planes of logits. All is on a grid of `shape`."""
        pixels = torch.from_numpy(resize(rgb, (SAM_SIDE, SAM_SIDE))[None]).to(DEVICE)
        embeddings = self._model.get_image_embeddings(normalise(pixels).to(PRECISION))
        scale = SAM_SIDE / np.array(shape[::-1])
        found = []
        for box, points in prompts:
            marks = {
                "input_points": torch.tensor(points * scale, device=DEVICE).to(PRECISION)[None, None],
                "input_labels": torch.ones((1, 1, len(points)), dtype=torch.int, device=DEVICE),
            }
            logits = self._model(
                image_embeddings=embeddings,
                input_boxes=torch.tensor(np.tile(scale, 2) * box, device=DEVICE).to(PRECISION)[None, None],
                **(marks if len(points) else {}),
            ).pred_masks[0, 0]
            found.append(np.stack([cv2.resize(plane, shape[::-1]) for plane in logits.float().cpu().numpy()]))
        return found
