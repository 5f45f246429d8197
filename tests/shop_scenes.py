"""Drawn photos and results, and a small web server, for the tests of cutting."""

import io
import json
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
from PIL import Image

from dresscut.names import CLASSES
from dresscut.photo import read_photo
from dresscut.result import Pose, Region, Segmentation


def noise(height=37, width=53, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, format, **options)
    return file.getvalue()


@contextmanager
def web_server(answer):
    """Serves `answer(handler)` on loopback: bytes to send, a status, or None if it has replied itself."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            reply = answer(self)
            if isinstance(reply, int):
                self.send_error(reply)
            elif reply is not None:
                self.send_response(200)
                self.send_header("Content-Length", str(len(reply)))
                self.end_headers()
                self.wfile.write(reply)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


# A figure that faces the camera, so its right side is on the left. Boxes are x0, y0, x1, y1 on 121 x 203 pixels.
WALL = (235, 235, 235)
PAINT = {
    "hair": (60, 40, 20),
    "skin": (220, 170, 140),
    "top": (200, 30, 40),
    "skirt": (30, 60, 190),
    "shoes": (9, 9, 9),
}
BODY = {
    "hair": ("hair", (50, 4, 70, 10)),
    "face": ("skin", (50, 10, 70, 28)),
    "neck": ("skin", (56, 28, 64, 36)),
    "top": ("top", (40, 36, 80, 90)),
    "right arm": ("skin", (28, 38, 36, 92)),
    "left arm": ("skin", (84, 38, 92, 92)),
    "right hand": ("skin", (28, 92, 36, 106)),
    "left hand": ("skin", (84, 92, 92, 106)),
    "skirt": ("skirt", (40, 90, 80, 130)),
    "hole": ("background", (55, 114, 64, 123)),
    "right leg": ("skin", (44, 130, 54, 184)),
    "left leg": ("skin", (66, 130, 76, 184)),
    "right shoe": ("shoes", (42, 184, 55, 196)),
    "left shoe": ("shoes", (65, 184, 78, 196)),
}
JOINT_PLACES = [(49, 182), (49, 140), (50, 96), (70, 96), (71, 140), (71, 182), (32, 94), (32, 66), (34, 40), (86, 40)]
JOINT_PLACES += [(88, 66), (88, 94), (60, 34), (60, 4)]
TAUGHT = 'Größe: "XL"/../x'


def middle(part):
    """The row and column of the middle of one of BODY's parts."""
    x0, y0, x1, y1 = BODY[part][1]
    return (y0 + y1) // 2, (x0 + x1) // 2


def figure(people=1, scale=1):
    """The photo of some figures in a row, 121 pixels apart."""
    rgb = np.full((203, 121, 3), WALL, np.uint8)
    for name, (x0, y0, x1, y1) in BODY.values():
        rgb[y0:y1, x0:x1] = PAINT.get(name, WALL)
    return np.tile(rgb, (1, people, 1)).repeat(scale, axis=0).repeat(scale, axis=1)


def read_figure(photo, expect=None, model=None, rename=None):
    """Stands in for the network: names the pixels of `figure` by their colours. `rename` maps classes to others."""
    photo, rename = read_photo(photo), dict(rename or {})
    if expect is not None:
        rename["top"] = expect
    scale = max(1, len(photo.rgb) // 203)
    owner = np.arange(photo.rgb.shape[1]) // (121 * scale)
    region_map, regions, poses = np.zeros(photo.rgb.shape[:2], np.uint8), [], []
    for person in range(owner[-1] + 1):
        poses.append(Pose((np.array(JOINT_PLACES, float) + np.array([121 * person, 0])) * scale, np.ones(14, bool)))
        for name, colour in PAINT.items():
            regions.append(Region(rename.get(name, name), 0.9 - photo.rgb[0, 0, 0] % 5 / 10, person))
            painted = cv2.inRange(photo.rgb, np.subtract(colour, 19.0), np.add(colour, 19.0)) > 0
            region_map[painted & (owner == person)] = len(regions)
    parents = {new: old for old, new in rename.items() if new not in CLASSES}
    return Segmentation(photo, region_map, regions, poses, [*CLASSES, *parents], parents=parents)


def save(path, picture=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded(figure() if picture is None else picture))
    return path


def records(out):
    return [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]


def outputs(out):
    """The visible files below a folder, with their bytes."""
    files = {path.relative_to(out).as_posix(): path for path in sorted(out.rglob("*")) if path.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if not name.startswith(".dresscut/")}


def without_slow_steps(patch):
    """For tests of hundreds of runs: these two steps would take most of their time, and have tests of their own."""
    patch.setattr("dresscut.batch.run.limit_threads", lambda count: ExitStack())
    patch.setattr("dresscut.batch.review.picture_sheet", lambda cells, cell: figure()[: len([*cells]) + 1])


def stand_in(patch, **changes):
    """Puts `read_figure` in the network's place, and gives the list of the photos that it is then shown."""
    seen = []

    def segment(photo, expect=None, model=None):
        seen.append(photo)
        return read_figure(photo, expect, **changes)

    patch.setattr("dresscut.segmenter.by_network", segment)
    patch.setattr("dresscut.network.network_identity", lambda model=None: "drawn")
    taught = {new: old for old, new in changes.get("rename", {}).items() if new not in CLASSES}
    patch.setattr("dresscut.batch.options.parent_classes", lambda model: taught)
    return seen
