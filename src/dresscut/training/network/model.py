"""The network: DINOv2-small with its later blocks trained, and a light decoder that brings back the photo's detail."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from dresscut.names import BODY_PARTS, CLASSES, JOINTS
from dresscut.network.framing import PATCH
from dresscut.training.device import normalise

BACKBONE = "facebook/dinov2-small"
WIDTH, HEADS = 384, 6
FROZEN = 6  # blocks that keep DINOv2's weights, which halves the cost of the backward pass
EMBEDDING_WIDTH = 8
SIGLIP_WIDTH = 768


class Output(NamedTuple):
    """The network's answer for one picture. Planes come first, except in the two grids of features."""

    logits: Tensor  # the classes, at half the input's size
    framed: Tensor  # on that grid: does the pixel belong to the instance that the picture is framed on?
    joints: Tensor  # a heat logit per joint, for everybody, at an eighth
    embeddings: Tensor  # on that grid: vectors that are close where two cells belong to one instance
    presence: Tensor  # a logit per class for the framed instance; in background's place, whether it is a person
    features: Tensor  # rows x columns x WIDTH from the last block
    texture: Tensor  # the same from the last frozen block
    parts: Tensor  # a logit per body part, at an eighth
    cloth: Tensor  # on that grid: is there cloth here, be it behind hair, an arm or a bag?
    turn: Tensor  # a logit for each number of quarters by which the picture is turned anticlockwise


class Linear(nn.Linear):
    """Computes in the precision of its weights, which training lowers."""

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input if input.dtype == self.weight.dtype else input.to(self.weight.dtype))


def attend(qkv: Tensor) -> Tensor:
    """Self-attention among one picture's tokens. On a CPU, plain products in bfloat16 beat torch's fused kernel."""
    q, k, v = qkv.view(-1, 3, HEADS, WIDTH // HEADS).permute(1, 2, 0, 3).contiguous()
    return ((q * (WIDTH // HEADS) ** -0.5 @ k.mT).softmax(2) @ v).transpose(0, 1).flatten(1)


def attend_exactly(qkv: Tensor) -> Tensor:
    """`attend` for the first block, whose attention is too sharp for bfloat16."""
    q, k, v = qkv.view(1, -1, 3, HEADS, WIDTH // HEADS).permute(2, 0, 3, 1, 4)
    return F.scaled_dot_product_attention(q, k, v)[0].transpose(0, 1).flatten(1)


class Block(nn.Module):
    """A DINOv2 block with one matrix for queries, keys and values."""

    def __init__(self, weights: dict[str, Tensor], attention: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, 1e-6), nn.LayerNorm(WIDTH, 1e-6)
        self.qkv, self.project = Linear(WIDTH, 3 * WIDTH), Linear(WIDTH, WIDTH)
        self.expand, self.shrink = Linear(WIDTH, 4 * WIDTH), Linear(4 * WIDTH, WIDTH)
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
        self.attend = attention
        self.scale1 = nn.Buffer(weights["layer_scale1.lambda1"].clone())
        self.scale2 = nn.Buffer(weights["layer_scale2.lambda1"].clone())

    def forward(self, tokens: Tensor, counts: Sequence[int]) -> Tensor:
        """`tokens` holds several pictures' one after the other, so that each matrix is applied once."""
        qkv = self.qkv(self.norm1(tokens))
        mixed = torch.cat([*map(self.attend, qkv.split(list(counts)))]) if len(counts) > 1 else self.attend(qkv)
        tokens = tokens + self.project(mixed) * self.scale1
        return tokens + self.shrink(F.gelu(self.expand(self.norm2(tokens)))) * self.scale2


def _conv(before: int, after: int, size: int = 3, stride: int = 1) -> nn.Conv2d:
    layer = nn.Conv2d(before, after, size, stride, (size - 1) // 2)
    nn.init.kaiming_normal_(layer.weight, a=1 if size == 1 else 0.5)
    return layer


def _enlarged(planes: Tensor, factor: float = 2.0) -> Tensor:
    return F.interpolate(planes, scale_factor=factor, mode="bilinear")


def _planes(grid: Tensor) -> Tensor:
    return grid[None].permute(0, 3, 1, 2)


class Decoder(nn.Module):
    """Tokens and pixels to class logits, doubling the size three times."""

    def __init__(self) -> None:
        super().__init__()
        self.down2, self.down4, self.down8 = _conv(3, 16, 4, 2), _conv(16, 32, 4, 2), _conv(32, 64, 4, 2)
        self.unfold = Linear(3 * WIDTH, 4 * 64)
        self.coarse = Linear(WIDTH, len(CLASSES) + 1)
        self.mix8, self.again8 = _conv(128, 96), _conv(96, 96)
        self.thin8, self.mix4, self.again4 = _conv(96, 32, 1), _conv(64, 48), _conv(48, 48)
        self.thin4, self.mix2 = _conv(48, 16, 1), _conv(32, 32)
        self.head8 = nn.Conv2d(96, len(CLASSES) + 1, 1)
        self.head2 = nn.Conv2d(32, len(CLASSES) + 1, 1)
        self.pose = Linear(WIDTH, 4 * (len(JOINTS) + EMBEDDING_WIDTH))
        self.pose8 = nn.Conv2d(96, len(JOINTS) + EMBEDDING_WIDTH, 3, padding=1)
        self.body, self.body8 = Linear(WIDTH, 4 * (len(BODY_PARTS) + 1)), nn.Conv2d(96, len(BODY_PARTS) + 1, 1)
        self.presence, self.turn = Linear(2 * WIDTH, len(CLASSES)), Linear(2 * WIDTH, 4)
        for name in ("coarse", "head8", "head2", "pose", "pose8", "body", "body8", "presence", "turn"):
            self.get_parameter(f"{name}.weight").data *= 0.1

    def forward(self, image: Tensor, taps: list[Tensor], summary: Tensor) -> Output:
        last = taps[-1]
        at2 = F.relu(self.down2(image))
        at4 = F.relu(self.down4(at2))
        at8 = F.relu(self.down8(at4))
        x = F.relu(self.mix8(torch.cat([F.pixel_shuffle(_planes(self.unfold(torch.cat(taps, 2))), 2), at8], 1)))
        x = x + F.relu(self.again8(x))
        coarse = _planes(self.coarse(last))
        logits = _enlarged(coarse) + self.head8(x)
        pose = (F.pixel_shuffle(_planes(self.pose(last)), 2) + self.pose8(x))[0].float()
        body = (F.pixel_shuffle(_planes(self.body(last)), 2) + self.body8(x))[0].float()
        x = F.relu(self.mix4(torch.cat([_enlarged(self.thin8(x)), at4], 1)))
        x = x + F.relu(self.again4(x))
        x = F.relu(self.mix2(torch.cat([_enlarged(self.thin4(x)), at2], 1)))
        logits = (_enlarged(logits.float(), 4.0) + self.head2(x))[0].contiguous()

        instance = (1 - coarse[0, :-1].float().softmax(0)[0]).detach()[..., None]
        pooled = torch.cat([summary, (last * instance).sum((0, 1)) / (instance.sum() + 1)])
        presence, turn = self.presence(pooled).float(), self.turn(pooled).float()
        joints, embeddings = pose[: len(JOINTS)] - 4, pose[len(JOINTS) :]
        return Output(logits[:-1], logits[-1], joints, embeddings, presence, last, taps[1], body[:-1], body[-1], turn)


class Network(nn.Module):
    """Takes uint8 RGB pictures whose sides are multiples of `PATCH`."""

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
        self.blocks = nn.ModuleList(
            Block(under(f"encoder.layer.{depth}."), attend if depth else attend_exactly) for depth in range(12)
        )
        self.decoder = Decoder()
        self.siglip = Linear(WIDTH, SIGLIP_WIDTH)  # from a garment's mean features; only training uses it
        self.patches.requires_grad_(False)
        self.blocks[:FROZEN].requires_grad_(False)

    def lower(self, precision: torch.dtype) -> "Network":
        """Hold the matrices and filters in this precision. Norms and the sum over blocks stay in float32."""
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                layer.to(precision)
            elif isinstance(layer, nn.Conv2d):
                layer.to(precision, memory_format=torch.channels_last)  # type: ignore[call-overload]
        return self

    def forward(self, pictures: Sequence[Tensor]) -> list[Output]:
        images = [normalise(rgb).to(self.patches.weight.dtype) for rgb in pictures]
        grids = [self.patches(image) for image in images]
        grids = [grid + F.interpolate(self.places, grid.shape[2:], mode="bilinear") for grid in grids]
        tokens = torch.cat([part for grid in grids for part in (self.summary, grid[0].flatten(1).T)])
        counts = [grid.shape[2] * grid.shape[3] + 1 for grid in grids]
        taps = []
        for depth, block in enumerate(self.blocks, 1):
            tokens = block(tokens, counts)
            if depth in (3, FROZEN, len(self.blocks)):
                normed = F.layer_norm(tokens, (WIDTH,))
                taps.append(normed.split(counts) if len(counts) > 1 else [normed])
        return [
            self.decoder(image, [tap[1:].view(grid.shape[2], grid.shape[3], WIDTH) for tap in own], own[-1][0])
            for image, grid, *own in zip(images, grids, *taps, strict=True)
        ]
