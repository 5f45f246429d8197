"""Each feature through each interface that offers it, beside its floor, worst ratio last. Needs every extra.

python benchmarks/speed.py ../shared/data [--only photos formats many]

A floor is the work that no design avoids: decoding with Pillow, the network's runs, and encoding the outputs as PNG
at the fastest level. A command's floor adds a process that imports the libraries and loads the network. The paper's
methods stand beside five rounds of OpenCV's GrabCut. The photos are street-tagged/test's, which nothing was tuned on.
"""

import argparse
import io
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
from PIL import Image
from service import DRESSCUT, service

import dresscut
from dresscut.batch import Options, cut
from dresscut.dataset import read_examples
from dresscut.evaluate import evaluate
from dresscut.network.session import SHIPPED, Network

FORMATS = [
    *("mask", "labels", "overlay", "coco", "yolo", "labelme", "cvat", "label-studio"),
    *("atr", "lip", "tryon-upper", "viton-hd"),
]
LIBRARIES = "import numpy, cv2, PIL.Image, onnxruntime"
rows = []


def seconds(work, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run(*command):
    subprocess.run([*map(str, command)], check=True, capture_output=True)


def note(feature, interface, given, taken, floor):
    rows.append(
        (taken / floor, f"| {feature} | {interface} | {given} | {taken:.3f} | {floor:.3f} | {taken / floor:.1f} |")
    )
    print(rows[-1][1], file=sys.stderr, flush=True)


def seeing(photo):
    """The result, and the time of decoding the photo and of the network's runs on it."""
    spent, look = [], Network.look

    def timed(*arguments):
        start = time.perf_counter()
        seen = look(*arguments)
        spent.append(time.perf_counter() - start)
        return seen

    with mock.patch.object(Network, "look", timed):
        result = dresscut.segment(photo)
    return result, sum(spent) + seconds(lambda: np.asarray(Image.open(photo)))


def encoding(pixels):
    return seconds(lambda: Image.fromarray(pixels).save(io.BytesIO(), "PNG", compress_level=1))


def cutouts_floor(result):
    return encoding(np.asarray(result.cutout(result.garments[0]))) * len(result.garments) if result.garments else 0


def make_inputs(sources, folder):
    people = [Image.open(source).resize((600, 800), Image.Resampling.LANCZOS) for source in sources[:4]]
    pictures = {
        "thumbnail": people[0].resize((120, 160)),
        "800 x 600": people[0],
        "48 MP": people[0].resize((6000, 8000), Image.Resampling.BICUBIC),
        "group of 4": Image.fromarray(np.hstack([np.asarray(person)[:, 100:500] for person in people])),
    }
    for name, picture in pictures.items():
        picture.save(folder / f"{name}.jpg", quality=92)
    return {name: folder / f"{name}.jpg" for name in pictures}


def photos(inputs, start_up, folder):
    catalog = dresscut.Catalog(database := folder / "one.db")
    catalog.add(inputs["800 x 600"], id="a")
    dresscut.segment(inputs["thumbnail"], method="paper")
    with service("--catalog", str(database)) as (client, _):
        for given, photo in inputs.items():
            repeats = 1 if given == "48 MP" else 2
            result, floor = min((seeing(photo) for _ in range(repeats)), key=lambda pair: pair[1])
            merged = encoding(np.asarray(result.cutout()))

            def post(path, photo=photo):
                return lambda: client.post(path, files={"file": photo.read_bytes()}).raise_for_status()

            def cutting(photo=photo):
                cut(photo, tempfile.mkdtemp(dir=folder))

            for feature, interface, work, least in [
                ("segment", "Python", lambda photo=photo: dresscut.segment(photo), floor),
                ("segment", "HTTP", post("/segment"), floor),
                ("cut-outs", "Python", cutting, floor + cutouts_floor(result)),
                ("cut-outs", "HTTP", post("/cutout"), floor + merged),
                ("suggest", "Python", lambda photo=photo: catalog.suggest(photo), floor),
                ("suggest", "HTTP", post("/suggest"), floor),
            ]:
                note(feature, interface, given, seconds(work, repeats), least)
            taken = seconds(lambda p=photo: run(*DRESSCUT, "cut", p, "-o", tempfile.mkdtemp(dir=folder)))
            note("cut-outs", "CLI", given, taken, start_up + floor + cutouts_floor(result))
            note(
                "suggest",
                "CLI",
                given,
                seconds(lambda p=photo: run(*DRESSCUT, "suggest", database, p)),
                start_up + floor,
            )
            click = [dresscut.Click(result.width * 0.1, result.height / 2)]  # on background, so that it has work to do
            note(
                "correct",
                "Python",
                given,
                seconds(lambda r=result, c=click: dresscut.correct(r, "top", c), repeats),
                floor,
            )

            small = np.asarray(Image.open(inputs["thumbnail" if given == "thumbnail" else "800 x 600"]))
            box = tuple((np.array([0.25, 0.05, 0.5, 0.9]) * (small.shape[1::-1] * 2)).astype(int).tolist())
            peer = seconds(lambda s=small, b=box: cv2.grabCut(s, None, b, None, None, 5, cv2.GC_INIT_WITH_RECT))
            peer += seconds(lambda photo=photo: np.asarray(Image.open(photo)))
            for method in ("paper", "grabcut"):
                note(method, "Python", given, seconds(lambda p=photo, m=method: dresscut.segment(p, method=m)), peer)


def formats(inputs, folder):
    for given, photo in inputs.items():
        result, floor = seeing(photo)
        plane = encoding(result.labels)
        for name in FORMATS:
            taken = seconds(lambda p=photo, n=name: cut(p, tempfile.mkdtemp(dir=folder), Options(formats=[n])))
            outputs = encoding(result.photo.rgb) if name == "overlay" and given != "48 MP" else plane
            note(name, "Python", given, taken, floor + outputs * (len(result.garments) if name == "mask" else 1))


def many(data, sources, start_up, folder):
    results, floors = zip(*map(seeing, sources[:10]), strict=True)
    floor, written = np.mean(floors), np.mean([cutouts_floor(result) for result in results])
    for count in (10, 100):
        (shop := folder / f"shop{count}").mkdir()
        for source in sources[:count]:
            shutil.copy(source, shop)
        for feature, arguments, each in [
            ("batch", ["cut", shop, "-o", folder / f"cut{count}"], floor + written),
            ("Ray", ["cut", shop, "-o", folder / f"ray{count}", "--ray"], floor + written),
            ("catalogue import", ["catalog", "add", folder / f"{count}.db", shop], floor),
        ]:
            note(
                feature,
                "CLI",
                f"{count} photos",
                seconds(lambda a=arguments: run(*DRESSCUT, *a)),
                start_up + count * each,
            )
    examples = read_examples(data / "street/test")[:20]
    floor = np.mean([seeing(example.image)[1] for example in examples[:5]])
    note("evaluate", "Python", "20 photos", seconds(lambda: evaluate(examples)), 20 * floor)
    lessons = [(example.image, example.truth("bag")) for example in examples]
    note("teach", "Python", "20 photos", seconds(lambda: dresscut.teach("purse", lessons)), 20 * floor)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", default=["photos", "formats", "many"])
    options = parser.parse_args()
    sources = sorted((options.data / "street-tagged/test/images").iterdir())[20:]
    loading = f"{LIBRARIES}; onnxruntime.InferenceSession({str(SHIPPED)!r})"
    start_up = seconds(lambda: run(sys.executable, "-c", loading), 3)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        inputs = make_inputs(sources, folder)
        cut(inputs["thumbnail"], folder / "warm")
        if "photos" in options.only:
            photos(inputs, start_up, folder)
        if "formats" in options.only:
            formats(inputs, folder)
        if "many" in options.only:
            many(options.data, sources, start_up, folder)
    print("| Feature | Interface | Input | Seconds | Floor | Ratio |\n|---|---|---|---|---|---|")
    print("\n".join(line for _, line in sorted(rows)))


if __name__ == "__main__":
    main()
