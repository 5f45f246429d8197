"""The network: DINOv2-small with its later blocks trained, and a light decoder that brings back the photo's detail."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from dresscut.names import CLASSES, JOINTS
from dresscut.network.framing import PATCH

BACKBONE = "facebook/dinov2-small"
WIDTH, HEADS = 384, 6
FROZEN = 6  # blocks that keep DINOv2's weights, which halves the cost of the backward pass
OWNER_WIDTH = 8


class Output(NamedTuple):
    """The network's answer for one picture. Planes come first, except in the two grids of features."""

    logits: Tensor  # the classes, at half the input's size
    framed: Tensor  # on that grid: does the pixel belong to the subject that the picture is framed on?
    joints: Tensor  # a heat logit per joint, for everybody, at an eighth
    owners: Tensor  # on that grid: vectors that are close where two cells belong to one subject
    presence: Tensor  # a logit per class for the framed subject; in background's place, whether it is a person
    features: Tensor  # rows x columns x WIDTH from the last block
    texture: Tensor  # the same from the last frozen block


def normalise(rgb: Tensor) -> Tensor:
    """Uint8 height x width x 3 as the batch of one that ImageNet-trained networks take."""
    mean, deviation = (
        torch.tensor(v, device=rgb.device).view(3, 1, 1) for v in ([124.0, 116, 104], [58.4, 57.1, 57.4])
    )
    return ((rgb.permute(2, 0, 1).float() - mean) / deviation)[None]


class Block(nn.Module):
    """A DINOv2 block with one matrix for queries, keys and values."""

    def __init__(self, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, 1e-6), nn.LayerNorm(WIDTH, 1e-6)
        self.qkv, self.project = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.expand, self.shrink = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        sources = {
            self.norm1: ["norm1"],
            self.norm2: ["norm2"],
            self.qkv: [f"attention.attention.{part}" for part in ("query", "key", "value")],
            self.project: ["attention.output.dense"],
            self.expand: ["mlp.fc1"],
            self.shrink: ["mlp.fc2"],
        }
        for layer, names in sources.items():
            layer.load_state_dict({k: torch.cat([weights[f"{n}.{k}"] for n in names]) for k in ("weight", "bias")})
        self.attend: Callable[..., Tensor] = F.scaled_dot_product_attention
        self.scale1 = nn.Buffer(weights["layer_scale1.lambda1"].clone())
        self.scale2 = nn.Buffer(weights["layer_scale2.lambda1"].clone())

    def forward(self, tokens: Tensor) -> Tensor:
        q, k, v = self.qkv(self.norm1(tokens)).view(1, -1, 3 * HEADS, WIDTH // HEADS).transpose(1, 2).split(HEADS, 1)
        mixed = self.attend(q, k, v).transpose(1, 2).reshape(1, -1, WIDTH)
        tokens = tokens + self.project(mixed) * self.scale1
        return tokens + self.shrink(F.gelu(self.expand(self.norm2(tokens)))) * self.scale2


def _conv(before: int, after: int, size: int = 3, stride: int = 1) -> nn.Conv2d:
    layer = nn.Conv2d(before, after, size, stride, (size - 1) // 2)
    nn.init.kaiming_normal_(layer.weight, a=1 if size == 1 else 0.5)
    return layer


def _double(planes: Tensor) -> Tensor:
    return F.interpolate(planes, scale_factor=2.0, mode="bilinear")


class Decoder(nn.Module):
    """Tokens and pixels to class logits, doubling the size three times."""

    def __init__(self) -> None:
        super().__init__()
        self.down2, self.down4, self.down8 = _conv(3, 16, 4, 2), _conv(16, 32, 4, 2), _conv(32, 64, 4, 2)
        self.unfold = nn.Linear(3 * WIDTH, 4 * 64)
        self.coarse = nn.Linear(WIDTH, len(CLASSES) + 1)
        self.mix8, self.again8 = _conv(128, 96), _conv(96, 96)
        self.thin8, self.mix4, self.again4 = _conv(96, 32, 1), _conv(64, 48), _conv(48, 48)
        self.thin4, self.mix2 = _conv(48, 16, 1), _conv(32, 32)
        self.head8 = nn.Conv2d(96, len(CLASSES) + 1, 1)
        self.head2 = nn.Conv2d(32, len(CLASSES) + 1, 1)
        self.pose = nn.Linear(WIDTH, 4 * (len(JOINTS) + OWNER_WIDTH))
        self.pose8 = nn.Conv2d(96, len(JOINTS) + OWNER_WIDTH, 3, padding=1)
        self.presence = nn.Linear(2 * WIDTH, len(CLASSES))
        for head in (self.coarse, self.head8, self.head2, self.pose, self.pose8, self.presence):
            head.weight.data *= 0.1

    def forward(self, image: Tensor, taps: list[Tensor], summary: Tensor) -> tuple[Tensor, ...]:
        def planes(grid: Tensor) -> Tensor:
            return grid[None].permute(0, 3, 1, 2)

        at2 = F.relu(self.down2(image))
        at4 = F.relu(self.down4(at2))
        at8 = F.relu(self.down8(at4))
        x = F.relu(self.mix8(torch.cat([F.pixel_shuffle(planes(self.unfold(torch.cat(taps, 2))), 2), at8], 1)))
        x = x + F.relu(self.again8(x))
        coarse = planes(self.coarse(taps[-1]))
        logits = _double(coarse) + self.head8(x)
        pose = (F.pixel_shuffle(planes(self.pose(taps[-1])), 2) + self.pose8(x))[0]
        x = F.relu(self.mix4(torch.cat([_double(self.thin8(x)), at4], 1)))
        x = x + F.relu(self.again4(x))
        x = F.relu(self.mix2(torch.cat([_double(self.thin4(x)), at2], 1)))
        logits = (F.interpolate(logits, scale_factor=4.0, mode="bilinear") + self.head2(x))[0]

        subject = (1 - coarse[0, :-1].softmax(0)[0]).detach()[..., None]
        pooled = (taps[-1] * subject).sum((0, 1)) / (subject.sum() + 1)
        presence = self.presence(torch.cat([summary, pooled]))
        return logits[:-1], logits[-1], pose[: len(JOINTS)] - 4, pose[len(JOINTS) :], presence


class Network(nn.Module):
    """Takes one uint8 RGB picture whose sides are multiples of `PATCH`."""

    def __init__(self) -> None:
        super().__init__()
        dino = load_file(hf_hub_download(BACKBONE, "model.safetensors"))

        def under(prefix: str) -> dict[str, Tensor]:
            return {name.removeprefix(prefix): value for name, value in dino.items() if name.startswith(prefix)}

        # DINOv2's patches are 14 pixels wide. Folding a resize into their filters lets the decoder work in halvings.
        basis = torch.eye(PATCH * PATCH).view(-1, 1, PATCH, PATCH)
        shrink = F.interpolate(basis, (14, 14), mode="bicubic").flatten(1)
        filters = under("embeddings.patch_embeddings.projection.")
        self.patches = nn.Conv2d(3, WIDTH, PATCH, PATCH)
        self.patches.load_state_dict(
            {"weight": (filters["weight"].flatten(2) @ shrink.T).view(-1, 3, PATCH, PATCH), "bias": filters["bias"]}
        )
        places = dino["embeddings.position_embeddings"][0]
        self.summary = nn.Buffer(dino["embeddings.cls_token"][0] + places[:1])
        self.places = nn.Buffer(places[1:].T.reshape(1, WIDTH, 37, 37).clone())
        self.blocks = nn.ModuleList(Block(under(f"encoder.layer.{depth}.")) for depth in range(12))
        self.decoder = Decoder()
        self.patches.requires_grad_(False)
        self.blocks[:FROZEN].requires_grad_(False)

    def forward(self, rgb: Tensor) -> Output:
        image = normalise(rgb)
        grid = self.patches(image)
        rows, columns = grid.shape[2:]
        grid = grid + F.interpolate(self.places, (rows, columns), mode="bilinear")
        tokens = torch.cat([self.summary, grid.view(WIDTH, -1).T])[None]
        taps = []
        for depth, block in enumerate(self.blocks, 1):
            tokens = block(tokens)
            if depth in (3, FROZEN, len(self.blocks)):
                normed = F.layer_norm(tokens[0], (WIDTH,))
                taps.append(normed[1:].view(rows, columns, WIDTH))
        return Output._make([*self.decoder(image, taps, normed[0]), taps[2], taps[1]])
