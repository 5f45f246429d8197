"""Larger models that label training photos offline: a DINOv2 probe for classes, SAM for outlines, SigLIP for looks."""

from collections.abc import Iterable, Sequence
from typing import Any

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import Dinov2Model, Sam2Config, Sam2Model, SiglipVisionModel

from dresscut._image.resample import resize
from dresscut._util.boxes import Box
from dresscut.names import CLASSES
from dresscut.network.framing import PATCH, grid_size
from dresscut.training.device import DEVICE, PRECISION, normalise

DINO, SAM, SIGLIP = "facebook/dinov2-base", "facebook/sam2.1-hiera-tiny", "google/siglip2-base-patch16-224"
SAM_SIDE = 448  # a fifth of SAM's usual pixels, and enough for a crop that one instance fills
PROBE_TOKENS = 400


def _load(model: Any, name: str, **options: Any) -> Any:
    """On a CPU, plain matrix products are faster than the fused attention."""
    loaded = model.from_pretrained(name, dtype=PRECISION, attn_implementation="eager", **options)
    return loaded.to(DEVICE).eval().requires_grad_(False)


def _pixels(rgb: np.ndarray, size: tuple[int, int]) -> Tensor:
    return normalise(torch.from_numpy(resize(rgb, size)).to(DEVICE)).to(PRECISION)


class Probe:
    """A perceptron on a frozen DINOv2-base. Its edges are coarse, but it holds up on unfamiliar photos."""

    def __init__(self) -> None:
        self._backbone = _load(Dinov2Model, DINO)
        torch.manual_seed(0)
        self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * 768, 256), nn.GELU(), nn.Linear(256, 4 * len(CLASSES)))
        self.head.to(DEVICE).eval()

    def fit(self, pictures: Iterable[tuple[np.ndarray, np.ndarray]]) -> None:
        """Learn from pictures and their label maps, to give each quarter of a patch its classes' shares."""
        inputs, targets = [], []
        for rgb, labels in pictures:
            features = self._features(rgb)
            size = (2 * features.shape[1], 2 * features.shape[0])
            shares = np.stack([resize((labels == n).astype(np.float32), size) for n in range(len(CLASSES))])
            inputs.append(features.flatten(0, 1))
            targets.append(F.pixel_unshuffle(torch.from_numpy(shares), 2).flatten(1).T)
        x, y = torch.cat(inputs), torch.cat(targets).view(-1, len(CLASSES), 4).to(DEVICE)
        steps = len(x) // 80 + 20
        optimiser = torch.optim.AdamW(self.head.train().parameters(), weight_decay=0.1)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=steps)
        for rows in torch.randint(len(x), (steps, 512)):
            with torch.autocast(DEVICE.type, torch.bfloat16, torch.bfloat16 == PRECISION):
                loss = F.cross_entropy(self.head(x[rows]).view(-1, len(CLASSES), 4), y[rows])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
        self.head.eval()

    @torch.no_grad()
    def probabilities(self, rgb: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """A plane of this shape for each class."""
        logits = F.pixel_shuffle(self.head(self._features(rgb).float()).permute(2, 0, 1), 2)
        return F.interpolate(logits[None], shape, mode="bilinear")[0].softmax(0).cpu().numpy()

    def _features(self, rgb: np.ndarray) -> Tensor:
        columns, rows = (side // PATCH for side in grid_size(rgb.shape[1], rgb.shape[0], PROBE_TOKENS))
        layers = self._backbone(_pixels(rgb, (14 * columns, 14 * rows)), output_hidden_states=True).hidden_states
        return torch.cat([F.layer_norm(layers[n][0, 1:], (768,)) for n in (8, 12)], 1).view(rows, columns, -1)


class Outliner:
    """SAM 2.1."""

    def __init__(self) -> None:
        config: Any = Sam2Config.from_pretrained(SAM)
        config.prompt_encoder_config.image_size = SAM_SIDE
        config.vision_config.backbone_feature_sizes = [[SAM_SIDE // stride] * 2 for stride in (4, 8, 16)]
        self._model = _load(Sam2Model, SAM, config=config)

    def offers(
        self, rgb: np.ndarray, prompts: Sequence[tuple[Box, np.ndarray]], shape: tuple[int, ...]
    ) -> list[np.ndarray]:
        """For each box with points (x, y) inside the thing, three planes of logits. All is on a grid of `shape`."""
        embeddings = self._model.get_image_embeddings(_pixels(rgb, (SAM_SIDE, SAM_SIDE)))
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


class Embedder:
    """SigLIP 2's image tower."""

    def __init__(self) -> None:
        self._model = _load(SiglipVisionModel, SIGLIP)

    def embed(self, rgb: np.ndarray) -> np.ndarray:
        """A picture's unit vector."""
        pixels = torch.from_numpy(resize(rgb, (224, 224))).to(DEVICE).permute(2, 0, 1)[None] / 127.5 - 1
        return F.normalize(self._model(pixels.to(PRECISION)).pooler_output.float())[0].cpu().numpy()
