"""Where torch computes, and in what precision."""

from typing import Any

import torch
from torch import Tensor

ON_GPU = torch.cuda.is_available()
DEVICE = torch.device("cuda" if ON_GPU else "cpu")
# Where bfloat16 is emulated, it is slower than float32.
_NATIVE = torch.cuda.is_bf16_supported(False) if ON_GPU else torch.cpu._is_avx512_bf16_supported()
PRECISION = torch.bfloat16 if _NATIVE else torch.float32
torch.backends.cuda.enable_cudnn_sdp(False)  # it compiles anew for each shape
_MOMENTS = torch.tensor([[124.0, 116, 104], [58.4, 57.1, 57.4]], device=DEVICE)[..., None, None]


def normalise(rgb: Tensor) -> Tensor:
    """Uint8 pictures x height x width x 3 as ImageNet-trained networks take them."""
    mean, deviation = _MOMENTS.to(rgb.device)
    return (rgb.permute(0, 3, 1, 2).float() - mean) / deviation


def pretrained(model: Any, name: str, **options: Any) -> Any:
    """A model of `transformers`, ready to run. On a CPU, plain matrix products are faster than the fused attention."""
    loaded = model.from_pretrained(name, dtype=PRECISION, attn_implementation="sdpa" if ON_GPU else "eager", **options)
    return loaded.to(DEVICE).eval().requires_grad_(False)


def start_worker(threads: int) -> None:
    """Set up a thread that runs torch beside others."""
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # sharp attention makes them, and they are very slow
