"""The service under load from many clients, with good and bad photos of mixed sizes, against `dresscut cut`.

python benchmarks/service.py ../shared/data/street/test/images [--seconds 600] [--clients 16]

Throughput sends the very files that the batch gets to /api/cutout, against a batch that writes the same cut-outs.
The endurance run mixes every endpoint, and keeps results until the cache is full.
"""

import io
import random
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import typer
from PIL import Image
from timing import DRESSCUT, service

from dresscut.photo import find_photos

SCALES = (1, 1, 0.4, 1, 2, 1, 1.5, 0.7, 1, 5)


def make_photos(source, folder, count):
    """From 0.07 to 11 megapixels. One in eight is cut short, empty or no photo."""
    folder.mkdir()
    originals = list(find_photos(source))
    for n in range(count):
        image, scale = Image.open(originals[n % len(originals)]), SCALES[n % len(SCALES)]
        image.resize((round(image.width * scale), round(image.height * scale))).save(file := io.BytesIO(), "JPEG")
        data = file.getvalue()
        (folder / f"{n}.jpg").write_bytes(data if n % 8 != 7 else (data[:5000], b"", b"text" * 999)[n % 3])
    return sorted(folder.iterdir())


def throughput(photos, folder, clients):
    def batch(source, output):
        start = time.perf_counter()
        subprocess.run([*DRESSCUT, "cut", source, "-o", folder / output, "--item", "garments"], capture_output=True)
        return time.perf_counter() - start

    (folder / "bad.jpg").write_bytes(b"")
    batch_seconds = batch(photos[0].parent, "all") - batch(folder / "bad.jpg", "none")  # less the time to start
    with service() as (client, _), ThreadPoolExecutor(clients) as pool:
        start = time.perf_counter()
        codes = Counter(pool.map(lambda p: client.post("/cutout", files={"file": p.read_bytes()}).status_code, photos))
        seconds = time.perf_counter() - start
    rates = len(photos) / seconds, len(photos) / batch_seconds
    print(
        f"service {rates[0]:.2f} photos/s, batch {rates[1]:.2f}: {rates[0] / rates[1]:.2f} of it; answers {dict(codes)}"
    )


def visit(client, photo, rng):
    """One client's requests about one photo."""
    path, keep = rng.choice([("/segment", False), ("/segment", True), ("/cutout", False), ("/suggest", False)])
    yield (answer := client.post(path, files={"file": photo.read_bytes()}, data={"keep": "true"} if keep else {}))
    if keep and answer.is_success and (record := answer.json())["garments"]:
        garment = record["garments"][0]
        x, y = rng.uniform(*garment["box"][::2]), rng.uniform(*garment["box"][1::2])
        edit = {"action": rng.choice(["add", "remove"]), "garment": garment["id"], "x": x, "y": y}
        yield client.post(f"/results/{record['id']}", json={"edits": [edit]})


def endurance(photos, folder, clients, seconds, cache):
    subprocess.run([*DRESSCUT, "catalog", "add", folder / "shop.db", *photos[:7]], capture_output=True)
    with service("--catalog", folder / "shop.db", "--cache", str(cache)) as (client, process):
        end, memory = time.monotonic() + seconds, []

        def keep_asking(seed):
            rng, codes = random.Random(seed), Counter()
            while time.monotonic() < end:
                codes.update(answer.status_code for answer in visit(client, rng.choice(photos), rng))
            return codes

        with ThreadPoolExecutor(clients) as pool:
            counts = pool.map(keep_asking, range(clients))
            while time.monotonic() < end:
                memory.append(process.memory_info().rss / 1e6)
                time.sleep(0.5)
    print(f"answers {dict(sum(counts, Counter()))}; peak {max(memory):.0f} MB")
    print("median MB in each tenth of the run:", *(f"{np.median(part):.0f}" for part in np.array_split(memory, 10)))


def main(source: Path, seconds: int = 600, clients: int = 16, count: int = 64, cache: int = 128, speed: bool = True):
    with tempfile.TemporaryDirectory() as name:
        photos = make_photos(source, Path(name, "photos"), count)
        if speed:
            throughput(photos, Path(name), clients)
        if seconds:
            endurance(photos, Path(name), clients, seconds, cache)


if __name__ == "__main__":
    typer.run(main)
