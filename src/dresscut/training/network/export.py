"""From the trained network to the int8 ONNX file."""

import base64
import copy
import hashlib
import io
import json
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.quantization.quant_utils import add_pre_process_metadata
from torch import Tensor, nn

from dresscut._image.feature_map import Head
from dresscut.network.metadata import CHECKSUM_KEY, checksum
from dresscut.network.session import FORMAT, HEAD_KEY, METADATA_KEY
from dresscut.training.network.corpus import Corpus
from dresscut.training.network.model import HEAD_WIDTH, SMALL, Block, Network, Output
from dresscut.training.network.synthesis import draw_stacks


class _OnePicture(nn.Module):
    """The network as its file runs it."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.patches, self.blocks, self.decoder = network.patches, network.blocks, network.decoder
        self.summary, self.places = nn.Buffer(network.summary), nn.Buffer(network.places)

    def forward(self, rgb: Tensor) -> Output:
        return Output._make(part[0] for part in Network.forward(self, [rgb[None]])[0])  # type: ignore[arg-type]


def export(network: Network, corpus: Corpus) -> onnx.ModelProto:
    """The network with 8-bit matrix products. Some pictures of the corpus show how its activations range."""
    pictures = [sample.rgb for (sample,) in draw_stacks(corpus, np.random.default_rng(0), True, 8, 1, 0.6)]
    network = copy.deepcopy(network).cpu().eval().requires_grad_(False)
    _smooth(network, pictures)
    for depth, block in enumerate(_blocks(network)):
        block.attend = partial(_attend, floor=depth == 0)
        for linear, scale in ((block.project, block.scale1), (block.shrink, block.scale2)):
            linear.weight.mul_(scale[:, None])
            linear.bias.mul_(scale)
        block.scale1 = block.scale2 = nn.Buffer(torch.tensor(1.0))
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer warns of shapes that are in fact fixed
        full, small = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        torch.onnx.export(
            _OnePicture(network).eval(),
            (torch.from_numpy(pictures[0]),),
            full,
            input_names=["rgb"],
            output_names=list(Output._fields),
            dynamic_axes={"rgb": {0: "height", 1: "width"}},
            opset_version=20,
            dynamo=False,
        )
        model = onnx.load(full)
        add_pre_process_metadata(model)  # or the quantiser logs advice; the runtime fuses nodes as it loads the file
        # Seven-bit weights cannot saturate the 16-bit sums of CPUs without VNNI.
        quantize_dynamic(
            model,
            small,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
            extra_options={"MatMulConstBOnly": True},
        )
        return onnx.load(small)


def model_file(model: onnx.ModelProto, settings: Mapping[str, Any], heads: Mapping[str, Head]) -> bytes:
    """The one file: the network with its settings and heads, its format and a name for its weights."""
    identity = hashlib.sha256(model.graph.SerializeToString()).hexdigest()[:16]
    properties = {METADATA_KEY: json.dumps({**settings, "format": FORMAT, "identity": identity})}
    for name, arrays in heads.items():
        np.savez(packed := io.BytesIO(), allow_pickle=False, **arrays)
        properties[HEAD_KEY + name] = base64.b64encode(packed.getvalue()).decode()
    onnx.helper.set_model_props(model, {**properties, CHECKSUM_KEY: checksum(properties)})
    return model.SerializeToString()


def _attend(qkv: Tensor, floor: bool) -> Tensor:
    """The first block's attention is so sharp that its weights turn denormal and slow, unless they get a floor."""
    heads = SMALL.width // HEAD_WIDTH
    q, k, v = qkv.view(1, -1, 3 * heads, HEAD_WIDTH).transpose(1, 2).split(heads, 1)
    weights = (q @ k.transpose(2, 3) * HEAD_WIDTH**-0.5).softmax(3)
    return ((weights + 1e-20 if floor else weights) @ v).transpose(1, 2).reshape(1, -1, SMALL.width)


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
        network([torch.from_numpy(picture[None])])
    for hook in hooks:
        hook.remove()
    for norm, linear in pairs:
        scale = (peaks[norm].clamp(min=1e-3) / linear.weight.abs().amax(0).clamp(min=1e-3)).sqrt()
        norm.weight.div_(scale)
        norm.bias.div_(scale)
        linear.weight.mul_(scale)
