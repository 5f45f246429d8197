"""Where torch computes, and in what precision."""

import torch
from torch import Tensor

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
# Where bfloat16 is emulated, it is slower than float32.
_NATIVE = torch.cuda.is_bf16_supported(False) if DEVICE.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
PRECISION = torch.bfloat16 if _NATIVE else torch.float32


def normalise(rgb: Tensor) -> Tensor:
    """Uint8 height x width x 3 as the batch of one that ImageNet-trained networks take."""
    mean, deviation = (torch.tensor(v, device=rgb.device) for v in ([124.0, 116, 104], [58.4, 57.1, 57.4]))
    return ((rgb.permute(2, 0, 1).float() - mean[:, None, None]) / deviation[:, None, None])[None]


def start_worker(threads: int) -> None:
    """Set up a thread that runs torch beside others."""
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # sharp attention makes them, and they are very slow
