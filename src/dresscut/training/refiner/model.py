"""The refiner's U-Net, and its ONNX file."""

import copy
import io
import warnings
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from dresscut._util.files import write_atomic
from dresscut.refiner.session import LIMIT, STRIDE


def _layer(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False), nn.BatchNorm2d(outputs))


def _enlarged(planes: Tensor, times: int) -> Tensor:
    return F.interpolate(planes, scale_factor=times, mode="bilinear")


def _colour_cues(rgb: Tensor, prior: Tensor) -> Tensor:
    """How each colour differs from the local means inside and outside, which convolutions are slow to learn."""
    colours, side = F.avg_pool2d(rgb, 2), F.avg_pool2d(prior, 2)
    inside, outside = (F.relu(sign * side) ** 4 + 1e-6 for sign in (1, -1))
    sums = torch.cat([colours * inside, colours * outside, inside, outside], 1)
    # Where one side has no pixels near, as along a lost strap, its mean comes from further off.
    far = _enlarged(F.avg_pool2d(F.avg_pool2d(sums, 4), 11, 1, 5), 4)
    sums = F.avg_pool2d(sums, 5, 1, 2) + 0.03 * far
    means = _enlarged(torch.cat([sums[:, :3] / sums[:, 6:7], sums[:, 3:6] / sums[:, 7:]], 1), 2)
    offsets = [rgb - means[:, :3], rgb - means[:, 3:]]
    distances = [(offset * offset).sum(1, keepdim=True) + 1e-3 for offset in offsets]
    # Dividing by the contrast makes black cloth before a black wall look like any other.
    scale = torch.rsqrt(distances[0] + distances[1])
    return torch.cat([offsets[0] * scale, offsets[1] * scale, *(0.25 * torch.log(d) for d in distances)], 1)


class UNet(nn.Module):
    """From RGB (0 to 255) and a prior's logits, as batch x 4 x height x width, to better logits.

    Both sides are multiples of STRIDE. No layer runs at full size: the last gives each pixel a logit, and a direction
    in colour along which the pixel's own detail adds to that.

    widths: the channels at a half, a quarter, an eighth and a sixteenth of the picture's size.
    """

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        first, last = widths[0], widths[-1]
        self.stem = nn.Sequential(nn.Conv2d(4, first, 4, 2, 1, bias=False), nn.BatchNorm2d(first))
        self.cues = nn.Sequential(nn.Conv2d(8, first, 1, bias=False), nn.BatchNorm2d(first))
        self.down = nn.ModuleList(_layer(fine, coarse, 2) for fine, coarse in pairwise(widths))
        self.encode = nn.ModuleList(_layer(width, width) for width in widths)
        self.context = nn.ModuleList(_layer(last, last, dilation=dilation) for dilation in (2, 3))
        self.up = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.decode = nn.ModuleList(_layer(width, width) for width in widths[:-1])
        self.head = nn.Conv2d(first, 8, 3, padding=1)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)

    def forward(self, planes: Tensor) -> Tensor:
        rgb, prior = planes[:, :3] / 64 - 2, planes[:, 3:].clamp(-LIMIT, LIMIT)
        inputs = torch.cat([rgb, prior / 4], 1)
        half = F.avg_pool2d(inputs, 2)
        x = F.relu(self.stem(inputs) + self.cues(_colour_cues(half[:, :3], torch.tanh(2 * half[:, 3:]))))
        skips = [x := F.relu(x + self.encode[0](x))]
        for level, down in enumerate(self.down, 1):
            x = F.relu(down(x))
            skips.append(x := F.relu(x + self.encode[level](x)))
        for layer in self.context:
            x = F.relu(x + layer(x))
        for level in reversed(range(len(self.up))):
            x = F.relu(skips[level] + F.interpolate(self.up[level](x), scale_factor=2))
            x = F.relu(x + self.decode[level](x))
        x = self.head(x)
        # The detail is linear in colour, so the part of it that the block's mean gives is taken off at half size.
        slopes = 2 * x[:, 4:7]
        logits = F.pixel_shuffle(2 * x[:, :4] + x[:, 7:] - (slopes * half[:, :3]).sum(1, keepdim=True), 2)
        return logits + (F.interpolate(slopes, scale_factor=2) * rgb).sum(1, keepdim=True) + 0.5 * prior


def onnx_file(model: UNet) -> bytes:
    """The model for pictures of any size, with its normalisation folded into the convolutions."""
    model = copy.deepcopy(model).cpu().eval()
    axes = {0: "batch", 2: "height", 3: "width"}
    with warnings.catch_warnings(action="ignore"):  # the tracing exporter is deprecated, but needs no other package
        torch.onnx.export(
            model,
            (torch.zeros(1, 4, 12 * STRIDE, 12 * STRIDE),),
            file := io.BytesIO(),  # type: ignore[arg-type]
            input_names=["planes"],
            output_names=["logits"],
            dynamic_axes={"planes": axes, "logits": axes},
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()


def saving_to(folder: Path) -> Callable[[str, UNet], None]:
    """A `keep` for `train`, which writes each model as NAME.onnx."""
    return lambda name, model: write_atomic(folder / f"{name}.onnx", onnx_file(model))
