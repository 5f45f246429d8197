"""What benchmarks/speed.py works with: its inputs, the choice of rows, and the tables."""

import itertools
import re
import sys
from collections import defaultdict
from contextlib import ExitStack
from functools import cache, partial

import cv2
import numpy as np
from PIL import Image
from timing import DRESSCUT, LIBRARIES, run, seconds, service

from dresscut.network.session import SHIPPED

OPEN_NETWORK = f"{LIBRARIES}; onnxruntime.InferenceSession({str(SHIPPED)!r})"
LARGE = "Large"
PHOTOS = ("Thumbnail", "800 x 600", LARGE, "Group of four")


def camera_like(photo, textures, megapixels):
    """A picture with a photo's content, and with detail and noise down to the pixel, as a camera's file has.

    The public sets hold no photo of that size, and an enlargement is too easy to decode, encode and outline. So the
    photo gives only the coarse bands. The fine ones are those of `textures`, which are real photos at their own size.
    """
    scale = (megapixels * 1e6 / (photo.width * photo.height)) ** 0.5
    width, height = round(photo.width * scale), round(photo.height * scale)
    coarse = cv2.resize(np.asarray(photo), (width, height), interpolation=cv2.INTER_CUBIC)
    sharp = cv2.addWeighted(coarse, 2, cv2.GaussianBlur(coarse, (0, 0), scale / 2), -1, 0, dtype=cv2.CV_16S)
    tiles = [np.asarray(texture.convert("L").crop((0, 0, 400, 600)), np.int16) for texture in textures]
    fine = np.hstack([tile - cv2.GaussianBlur(tile, (0, 0), 1.5) for tile in tiles]) // 2
    sharp += np.pad(fine, ((0, height), (0, width)), "wrap")[:height, :width, None]
    sharp += np.random.default_rng(0).integers(-4, 5, sharp.shape, np.int16)
    return Image.fromarray(np.clip(sharp, 0, 255).astype(np.uint8))


class Bench(ExitStack):
    """Inputs and services are made when a chosen row first needs them, and last until it is closed."""

    def __init__(self, options, folder):
        super().__init__()
        self.options, self.data, self.folder, self.repeats = options, options.data, folder, options.repeats
        self.sources = sorted((self.data / "street-tagged/test/images").iterdir())[20:]
        self._tables, self._numbers = defaultdict(lambda: defaultdict(dict)), itertools.count()
        self.photo, self.start, self.client = cache(self._photo), cache(self._start), cache(self._client)

    def new(self):
        """A path that is not taken."""
        return self.folder / str(next(self._numbers))

    def wants(self, *names):
        """Whether the row of this feature, interface and input is chosen."""
        return all(re.search(pattern, ", ".join(names), re.I) for pattern in self.options.rows)

    def time(self, table, feature, interface, given, work, floor, repeats=None):
        """Time a row if it is chosen. `work` and `floor` are called only then; they give the work, and seconds."""
        if self.wants(feature, interface, given):
            least = floor()
            self.note(table, feature, interface, given, seconds(work(), repeats or self.repeats), least)

    def note(self, table, feature, interface, given, taken, floor):
        self._tables[table][feature, interface][given] = (taken, taken / floor)
        line = f"{feature}, {interface}, {given}: {taken:.3f} s, floor {floor:.3f}: {taken / floor:.2f}"
        print(line, file=sys.stderr)

    def command(self, *arguments):
        """Work that runs the command, with a new path in place of each `...`."""
        return lambda: run(*DRESSCUT, *(self.new() if argument is ... else argument for argument in arguments))

    def report(self):
        ratios = []
        for table, rows in self._tables.items():
            columns = list(dict.fromkeys(itertools.chain(*rows.values())))
            print(f"\n| {table} | Through | {' | '.join(columns)} |\n{'|---' * (len(columns) + 2)}|")
            for (feature, interface), cells in rows.items():
                texts = {given: f"{ratio:.1f} ({taken:.2f} s)" for given, (taken, ratio) in cells.items()}
                print(f"| {feature} | {interface} | {' | '.join(texts.get(given, '') for given in columns)} |")
                ratios += [(ratio, feature, interface, given) for given, (_, ratio) in cells.items()]
        print(f"\nOver twice the floor, of {len(ratios)}:")
        for ratio, *names in sorted(ratios, reverse=True):
            if ratio > 2:
                print(f"{ratio:.2f}", *names, sep=", ")

    def _photo(self, name):
        if name == LARGE and self.options.large:
            return self.options.large
        originals = [Image.open(source) for source in self.sources[:4]]
        people = [person.resize((600, 800), Image.Resampling.LANCZOS) for person in originals]
        makers = (
            lambda: people[0].resize((120, 160)),
            lambda: people[0],
            lambda: camera_like(originals[0], originals, self.options.megapixels),
            lambda: Image.fromarray(np.hstack([np.asarray(person)[:, 100:500] for person in people])),
        )
        makers[PHOTOS.index(name)]().save(path := self.new().with_suffix(".jpg"), quality=92)
        return path

    def _start(self, program=OPEN_NETWORK):
        return seconds(partial(run, sys.executable, "-c", program), max(2, self.repeats))

    def _client(self, *command):
        return self.enter_context(service(*command[1:], command=command[0]))[0]
