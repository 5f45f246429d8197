"""The default method's time beside SegFormer-B2's and beside decoding, and its peak memory. Needs the train extra.

python benchmarks/network.py ../shared/data
"""

import io
import statistics
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import torch
import typer
from PIL import Image
from timing import decoding, seconds
from transformers import SegformerConfig, SegformerForSemanticSegmentation

import dresscut
from dresscut._util.cores import usable_cores

PEAK = """
import sys, dresscut
result = dresscut.segment(sys.argv[1])
for garment in result.garments: garment.mask
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def segformer_b2():
    """A forward pass at 512 x 512 in ONNX Runtime, with random weights, which take the same time as trained ones."""
    import onnxruntime  # after dresscut, which turns its telemetry off

    config = SegformerConfig(
        depths=[3, 4, 6, 3], hidden_sizes=[64, 128, 320, 512], decoder_hidden_size=768, num_labels=18
    )
    pixels, file = torch.randn(1, 3, 512, 512), io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            SegformerForSemanticSegmentation(config).eval(), (pixels,), file, input_names=["x"], dynamo=False
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = usable_cores()
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(file.getvalue(), options)
    return lambda: session.run(None, {"x": pixels.numpy()})


def every_mask(path):
    result = dresscut.segment(path)
    return result.labels, [shape.mask for shape in (*result.garments, *result.people)]


def peak_megabytes(path):
    return int(subprocess.check_output([sys.executable, "-c", PEAK, path])) / 1000


def saved(source, size, folder):
    """A photo at this size, mirrored out sideways where it is too narrow."""
    image = Image.open(source)
    pixels = np.asarray(image.resize((min(image.width * size[1] // image.height, size[0]), size[1]), Image.LANCZOS))
    room = size[0] - pixels.shape[1]
    path = Path(folder, f"{source.stem}-{size[0]}.jpg")
    Image.fromarray(np.pad(pixels, ((0, 0), (room // 2, room - room // 2), (0, 0)), "symmetric")).save(path, quality=92)
    return path


def main(data: Path):
    sources = sorted(Path(data, "street-tagged/test/images").iterdir())[:12]
    peer = segformer_b2()
    with tempfile.TemporaryDirectory() as folder:
        photos = [saved(source, (600, 800), folder) for source in sources]
        peer(), every_mask(photos[0])
        theirs, ours = np.median([(seconds(peer), seconds(partial(every_mask, photo))) for photo in photos * 2], axis=0)
        print(f"800 x 600: {ours * 1e3:.0f} ms; SegFormer-B2 {theirs * 1e3:.0f} ms; {theirs / ours:.2f} times faster")
        print(f"800 x 600: peak {peak_megabytes(photos[0]):.0f} MB")
        large = [saved(source, (4000, 6000), folder) for source in sources[:3]]
        decoded = statistics.median(decoding(photo) for photo in large)
        ours = statistics.median(seconds(partial(every_mask, photo)) for photo in large)
        print(f"24 megapixels: {ours:.2f} s; decoding {decoded:.2f} s; {ours / decoded:.1f} times")
        print(f"24 megapixels: peak {peak_megabytes(large[0]):.0f} MB")


if __name__ == "__main__":
    typer.run(main)
