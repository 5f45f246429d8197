"""The network: a DINOv2 with its later blocks trained, and a light decoder that brings back the photo's detail."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from dresscut.names import BODY_PARTS, CLASSES, JOINTS
from dresscut.network.framing import PATCH
from dresscut.training.device import ON_GPU, normalise

HEAD_WIDTH, EMBEDDING_WIDTH, SIGLIP_WIDTH = 64, 8, 768


class Backbone(NamedTuple):
    """A DINOv2. Its first `frozen` blocks keep their weights, and `rate` is the last block's learning rate."""

    name: str
    width: int
    depth: int
    frozen: int
    rate: float


SMALL = Backbone("facebook/dinov2-small", 384, 12, 6, 1.2e-4)
LARGE = Backbone("facebook/dinov2-large", 1024, 24, 12, 4e-5)


class Output(NamedTuple):
    """The network's answer for a stack of pictures. Planes come before rows, except in the two grids of features."""

    logits: Tensor  # the classes, at half the input's size
    framed: Tensor  # on that grid: does the pixel belong to the instance that the picture is framed on?
    joints: Tensor  # a heat logit per joint, for everybody, at an eighth
    embeddings: Tensor  # on that grid: vectors that are close where two cells belong to one instance
    presence: Tensor  # a logit per class for the framed instance; in background's place, whether it is a person
    features: Tensor  # rows x columns x width from the last block
    texture: Tensor  # the same from the block halfway up
    parts: Tensor  # a logit per body part, at an eighth
    cloth: Tensor  # on that grid: is there cloth here, be it behind hair, an arm or a bag?
    turn: Tensor  # a logit for each number of quarters by which the picture is turned anticlockwise


class Linear(nn.Linear):
    """Computes in the precision of its weights, which training lowers."""

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input if input.dtype == self.weight.dtype else input.to(self.weight.dtype))


def attend(qkv: Tensor) -> Tensor:
    """Self-attention within each picture, for pictures x tokens x 3 widths."""
    q, k, v = qkv.unflatten(2, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
    return F.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)


def attend_plainly(qkv: Tensor) -> Tensor:
    """On a CPU, plain products in bfloat16 beat `attend`. The first block's attention is too sharp for them."""
    q, k, v = qkv.unflatten(2, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4).contiguous()
    return ((q * HEAD_WIDTH**-0.5 @ k.mT).softmax(3) @ v).transpose(1, 2).flatten(2)


class Block(nn.Module):
    """A DINOv2 block with one matrix for queries, keys and values."""

    def __init__(self, weights: dict[str, Tensor], width: int, attention: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(width, 1e-6), nn.LayerNorm(width, 1e-6)
        with torch.device("meta"):
            self.qkv, self.project = Linear(width, 3 * width), Linear(width, width)
            self.expand, self.shrink = Linear(width, 4 * width), Linear(4 * width, width)
        sources = {
            self.norm1: ["norm1"],
            self.norm2: ["norm2"],
            self.qkv: [f"attention.attention.{part}" for part in ("query", "key", "value")],
            self.project: ["attention.output.dense"],
            self.expand: ["mlp.fc1"],
            self.shrink: ["mlp.fc2"],
        }
        for layer, names in sources.items():
            joined = {key: torch.cat([weights[f"{name}.{key}"] for name in names]) for key in ("weight", "bias")}
            layer.load_state_dict(joined, assign=True)
        self.attend = attention
        self.scale1 = nn.Buffer(weights["layer_scale1.lambda1"].clone())
        self.scale2 = nn.Buffer(weights["layer_scale2.lambda1"].clone())

    def forward(self, tokens: Tensor, shapes: Sequence[tuple[int, int]]) -> Tensor:
        """`tokens` has a row for each token of some stacks of these shapes, so that each matrix is applied once."""
        stacks = _unpacked(self.qkv(self.norm1(tokens)), shapes)
        mixed = _joined([self.attend(stack).flatten(0, 1) for stack in stacks])
        tokens = tokens + self.project(mixed) * self.scale1
        return tokens + self.shrink(F.gelu(self.expand(self.norm2(tokens)))) * self.scale2


def _unpacked(rows: Tensor, shapes: Sequence[tuple[int, int]]) -> list[Tensor]:
    parts = rows.split([pictures * tokens for pictures, tokens in shapes]) if len(shapes) > 1 else [rows]
    return [part.view(pictures, -1, rows.shape[1]) for part, (pictures, _) in zip(parts, shapes, strict=True)]


def _joined(parts: Sequence[Tensor]) -> Tensor:
    return torch.cat([*parts]) if len(parts) > 1 else parts[0]


def _conv(before: int, after: int, size: int = 3, stride: int = 1) -> nn.Conv2d:
    layer = nn.Conv2d(before, after, size, stride, (size - 1) // 2)
    nn.init.kaiming_normal_(layer.weight, a=1 if size == 1 else 0.5)
    return layer


def _enlarged(planes: Tensor, factor: float = 2.0) -> Tensor:
    return F.interpolate(planes, scale_factor=factor, mode="bilinear")


def _planes(grid: Tensor) -> Tensor:
    return grid.permute(0, 3, 1, 2)


class Decoder(nn.Module):
    """Tokens and pixels to class logits, doubling the size three times."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.down2, self.down4, self.down8 = _conv(3, 16, 4, 2), _conv(16, 32, 4, 2), _conv(32, 64, 4, 2)
        self.unfold = Linear(3 * width, 4 * 64)
        self.coarse = Linear(width, len(CLASSES) + 1)
        self.mix8, self.again8 = _conv(128, 96), _conv(96, 96)
        self.thin8, self.mix4, self.again4 = _conv(96, 32, 1), _conv(64, 48), _conv(48, 48)
        self.thin4, self.mix2 = _conv(48, 16, 1), _conv(32, 32)
        self.head8 = nn.Conv2d(96, len(CLASSES) + 1, 1)
        self.head2 = nn.Conv2d(32, len(CLASSES) + 1, 1)
        self.pose = Linear(width, 4 * (len(JOINTS) + EMBEDDING_WIDTH))
        self.pose8 = nn.Conv2d(96, len(JOINTS) + EMBEDDING_WIDTH, 3, padding=1)
        self.body, self.body8 = Linear(width, 4 * (len(BODY_PARTS) + 1)), nn.Conv2d(96, len(BODY_PARTS) + 1, 1)
        self.presence, self.turn = Linear(2 * width, len(CLASSES)), Linear(2 * width, 4)
        for name in ("coarse", "head8", "head2", "pose", "pose8", "body", "body8", "presence", "turn"):
            self.get_parameter(f"{name}.weight").data *= 0.1

    def forward(self, image: Tensor, taps: list[Tensor], summary: Tensor) -> Output:
        last = taps[-1]
        at2 = F.relu(self.down2(image))
        at4 = F.relu(self.down4(at2))
        at8 = F.relu(self.down8(at4))
        x = F.relu(self.mix8(torch.cat([F.pixel_shuffle(_planes(self.unfold(torch.cat(taps, 3))), 2), at8], 1)))
        x = x + F.relu(self.again8(x))
        coarse = _planes(self.coarse(last))
        logits = _enlarged(coarse) + self.head8(x)
        pose = (F.pixel_shuffle(_planes(self.pose(last)), 2) + self.pose8(x)).float()
        body = (F.pixel_shuffle(_planes(self.body(last)), 2) + self.body8(x)).float()
        x = F.relu(self.mix4(torch.cat([_enlarged(self.thin8(x)), at4], 1)))
        x = x + F.relu(self.again4(x))
        x = F.relu(self.mix2(torch.cat([_enlarged(self.thin4(x)), at2], 1)))
        logits = (_enlarged(logits.float(), 4.0) + self.head2(x)).contiguous()

        instance = (1 - coarse[:, :-1].float().softmax(1)[:, 0]).detach()[..., None]
        pooled = torch.cat([summary, (last * instance).sum((1, 2)) / (instance.sum((1, 2)) + 1)], 1)
        presence, turn = self.presence(pooled).float(), self.turn(pooled).float()
        joints, embeddings = pose[:, : len(JOINTS)] - 4, pose[:, len(JOINTS) :]
        parts, cloth = body[:, :-1], body[:, -1]
        return Output(logits[:, :-1], logits[:, -1], joints, embeddings, presence, last, taps[1], parts, cloth, turn)


class Network(nn.Module):
    """Takes stacks of uint8 RGB pictures whose sides are multiples of `PATCH`."""

    def __init__(self, backbone: Backbone = SMALL) -> None:
        super().__init__()
        self.backbone, width = backbone, backbone.width
        dino = load_file(hf_hub_download(backbone.name, "model.safetensors"))

        def under(prefix: str) -> dict[str, Tensor]:
            return {name.removeprefix(prefix): value for name, value in dino.items() if name.startswith(prefix)}

        # DINOv2's patches are 14 pixels wide. Folding a resize into their filters lets the decoder work in halvings.
        basis = torch.eye(PATCH * PATCH).view(-1, 1, PATCH, PATCH)
        shrink = F.interpolate(basis, (14, 14), mode="bicubic").flatten(1)
        filters = under("embeddings.patch_embeddings.projection.")
        self.patches = nn.Conv2d(3, width, PATCH, PATCH)
        self.patches.load_state_dict(
            {"weight": (filters["weight"].flatten(2) @ shrink.T).view(-1, 3, PATCH, PATCH), "bias": filters["bias"]}
        )
        places = dino["embeddings.position_embeddings"][0]
        self.summary = nn.Buffer(dino["embeddings.cls_token"][0] + places[:1])
        self.places = nn.Buffer(places[1:].T.reshape(1, width, 37, 37).clone())
        self.blocks = nn.ModuleList(
            Block(under(f"encoder.layer.{depth}."), width, attend if ON_GPU or not depth else attend_plainly)
            for depth in range(backbone.depth)
        )
        self.decoder = Decoder(width)
        # Only training uses these, to predict the teachers' features from ours.
        self.mimics = nn.ModuleDict({"siglip": Linear(width, SIGLIP_WIDTH), "large": Linear(width, LARGE.width)})
        self.patches.requires_grad_(False)
        self.blocks[: backbone.frozen].requires_grad_(False)

    def lower(self, precision: torch.dtype) -> "Network":
        """Hold the matrices and filters in this precision. Norms and the sum over blocks stay in float32."""
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                layer.to(precision)
            elif isinstance(layer, nn.Conv2d):
                layer.to(precision, memory_format=torch.channels_last)  # type: ignore[call-overload]
        return self

    def forward(self, stacks: Sequence[Tensor]) -> list[Output]:
        images = [normalise(rgb).to(self.patches.weight.dtype) for rgb in stacks]
        grids = [self.patches(image) for image in images]
        grids = [grid + F.interpolate(self.places, grid.shape[2:], mode="bilinear") for grid in grids]
        rows = [
            torch.cat([self.summary.expand(len(grid), 1, -1), grid.flatten(2).transpose(1, 2)], 1) for grid in grids
        ]
        shapes, tokens = [(len(one), one.shape[1]) for one in rows], _joined([one.flatten(0, 1) for one in rows])
        taps, width = [], self.summary.shape[1]
        for depth, block in enumerate(self.blocks, 1):
            tokens = block(tokens, shapes)
            if 4 * depth / len(self.blocks) in (1, 2, 4):
                taps.append(_unpacked(F.layer_norm(tokens, (int(width),)), shapes))
        return [
            self.decoder(image, [tap[:, 1:].reshape(len(tap), *grid.shape[2:], -1) for tap in own], own[-1][:, 0])
            for image, grid, *own in zip(images, grids, *taps, strict=True)
        ]
