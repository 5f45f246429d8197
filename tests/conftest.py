import shutil
from pathlib import Path

import numpy as np
import pytest
from browsing import FLAGS
from hypothesis import settings
from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

import dresscut
from dresscut.names import CLASSES, JOINTS

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The public photo sets, which are kept beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the photo sets in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def astronaut():
    """The README's public-domain photo."""
    return Path(__file__).parents[1] / "examples" / "astronaut.jpg"


@pytest.fixture(scope="session")
def labelled(astronaut, tmp_path_factory):
    """A label folder of four versions of the astronaut, labelled by the shipped network with her suit as a dress."""
    folder = tmp_path_factory.mktemp("labelled")
    for name in ("images", "labels"):
        (folder / name).mkdir()
    photo = Image.open(astronaut)
    versions = [photo, ImageOps.mirror(photo), photo.crop((20, 0, 400, 500)), ImageOps.expand(photo, 60, "grey")]
    joints = [["id", *(f"{joint}_{axis}" for joint in JOINTS for axis in "xy")]]
    for number, version in enumerate(versions):
        version.save(folder / f"images/{number}.jpg")
        result = dresscut.segment(version)
        labels = np.where(result.mask("garments"), np.uint8(CLASSES.index("dress")), result.labels)
        Image.fromarray(labels).save(folder / f"labels/{number}.png")
        joints.append([number, *result.people[0].joints.ravel().round()])
    (folder / "classes.txt").write_text("\n".join(CLASSES))
    (folder / "index.csv").write_text("id,subject\n" + "".join(f"{n},dress\n" for n in range(len(versions))))
    (folder / "joints.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in joints))
    return folder


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)
