"""From the trained network to the int8 ONNX file."""

import copy
import hashlib
import json
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from dresscut.files import write_atomic
from dresscut.network.session import FORMAT, METADATA_KEY
from dresscut.training.network.model import HEADS, WIDTH, Block, Network, Output


def export(network: Network, pictures: Sequence[np.ndarray]) -> onnx.ModelProto:
    """The network with 8-bit matrix products. `pictures` are typical inputs, to see how its activations range."""
    network = copy.deepcopy(network).cpu().eval().requires_grad_(False)
    _smooth(network, pictures)
    _blocks(network)[0].attend = _attend_without_denormals
    for block in _blocks(network):
        for linear, scale in ((block.project, block.scale1), (block.shrink, block.scale2)):
            linear.weight.mul_(scale[:, None])
            linear.bias.mul_(scale)
        block.scale1 = block.scale2 = nn.Buffer(torch.tensor(1.0))
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer warns of shapes that are in fact fixed
        full, small = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        torch.onnx.export(
            network,
            (torch.from_numpy(pictures[0]),),
            full,
            input_names=["rgb"],
            output_names=list(Output._fields),
            dynamic_axes={"rgb": {0: "height", 1: "width"}},
            opset_version=20,
            dynamo=False,
        )
        # Seven-bit weights cannot saturate the 16-bit sums of CPUs without VNNI.
        quantize_dynamic(
            full,
            small,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
            extra_options={"MatMulConstBOnly": True},
        )
        return onnx.load(small)


def save(model: onnx.ModelProto, settings: Mapping[str, Any], path: Path) -> None:
    """Write the file with its settings, its format and a name for its weights."""
    identity = hashlib.sha256(model.graph.SerializeToString()).hexdigest()[:16]
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps({"format": FORMAT, "identity": identity, **settings})})
    write_atomic(path, model.SerializeToString())


def _attend_without_denormals(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """The first block's attention is so sharp that its weights turn denormal, which makes their product slow."""
    return ((q * (WIDTH // HEADS) ** -0.5 @ k.transpose(2, 3)).softmax(3) + 1e-20) @ v


def _blocks(network: Network) -> list[Block]:
    return [block for block in network.blocks if isinstance(block, Block)]


def _smooth(network: Network, pictures: Sequence[np.ndarray]) -> None:
    """Move the range of a few loud channels from activations into weights (SmoothQuant; Xiao and others, 2023).

    An activation is quantised with one scale for all its channels, so without this the quiet ones lose their detail.
    """
    pairs = [pair for block in _blocks(network) for pair in ((block.norm1, block.qkv), (block.norm2, block.expand))]
    peaks: dict[nn.Module, Tensor] = {}

    def record(norm: nn.Module, _: Any, output: Tensor) -> None:
        peak = output.abs().flatten(0, -2).amax(0)
        peaks[norm] = torch.maximum(peaks.get(norm, peak), peak)

    hooks = [norm.register_forward_hook(record) for norm, _ in pairs]
    for picture in pictures:
        network(torch.from_numpy(picture))
    for hook in hooks:
        hook.remove()
    for norm, linear in pairs:
        scale = (peaks[norm].clamp(min=1e-3) / linear.weight.abs().amax(0).clamp(min=1e-3)).sqrt()
        norm.weight.div_(scale)
        norm.bias.div_(scale)
        linear.weight.mul_(scale)
