"""An exported network's weights, back in the form that training continues from."""

from pathlib import Path

import onnx
import torch
from torch import Tensor

from dresscut.errors import DresscutError
from dresscut.network import session
from dresscut.training.network.model import SMALL, Backbone, Block, Network


def new_network(backbone: Backbone, initial: session.Network | None) -> Network:
    """A network to train, with DINOv2's weights and those of an initial one."""
    torch.manual_seed(0)
    network = Network(backbone)
    # The shipped one gives the outputs that an older one lacks.
    for file in dict.fromkeys((session.SHIPPED, initial.path)) if initial else ():
        _load_weights(network, file)
    return network


@torch.no_grad()
def _load_weights(network: Network, path: Path) -> None:
    """Give a new network the trained weights of an ONNX file. What the file lacks, or has in another size, stays."""
    stored = _stored(path)
    if "decoder.mix8.weight" not in stored:
        raise DresscutError(f"{path}: not a network that dresscut train wrote")
    for depth, block in [*enumerate(network.blocks)][SMALL.frozen :] if network.backbone.name == SMALL.name else ():
        assert isinstance(block, Block)
        own = {name: stored[f"blocks.{depth}.{name}"] for name, _ in block.named_parameters()}
        # Undo what the export moved between layers. The function is the same, but Adam's steps suit DINOv2's scales.
        for norm, linear in (("norm1", "qkv"), ("norm2", "expand")):
            scale = own[f"{linear}.weight"].norm(dim=0) / block.get_parameter(f"{linear}.weight").norm(dim=0)
            scale = scale.clamp(min=1e-3)
            own[f"{linear}.weight"] /= scale
            own[f"{norm}.weight"] *= scale
            own[f"{norm}.bias"] *= scale
        for linear, scale in (("project", block.scale1), ("shrink", block.scale2)):
            own[f"{linear}.weight"] /= scale[:, None]
            own[f"{linear}.bias"] /= scale
        block.load_state_dict(own, strict=False)
    for name, weight in network.decoder.named_parameters("decoder"):
        if name in stored and stored[name].shape == weight.shape:
            weight.copy_(stored[name])


def _stored(path: Path) -> dict[str, Tensor]:
    """The file's weights by torch's names. A quantised matrix has lost its name, but the node that uses it has not."""
    graph = onnx.load(path).graph
    arrays = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "MatMulInteger":
            name, source = ".".join(node.name.split("/")[1:-1]), node.input[1].removesuffix("quantized")
            steps = arrays[f"{source}quantized"].float() - arrays[f"{source}zero_point"]
            arrays[f"{name}.weight"] = (steps * arrays[f"{source}scale"]).T.contiguous()
    return arrays
