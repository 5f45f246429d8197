"""Makes version-1.zip. Run it with the source of release 0.1.0 (d4ee6de) and tests/ in PYTHONPATH."""

import os
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from shop_scenes import figure, save, stand_in

from dresscut.batch import Options, cut, worker

if __name__ == "__main__":
    target, patch = Path(__file__).resolve().with_name("version-1.zip"), pytest.MonkeyPatch()
    stand_in(patch)
    patch.setattr("dresscut.batch.run.model_identity", lambda method, model: "first")
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        os.chdir(folder)
        for index, name in enumerate("abc"):
            save(Path(f"in/{name}.png"), figure()[index:])
        cut("in", "out", Options(["cutout", "coco", "yolo"], "top"))
        cut("in", "masks", Options(["mask", "coco"], "top"))
        patch.setattr(worker.Worker, "_finish", lambda *arguments: 1 / 0)
        with suppress(ZeroDivisionError):
            cut("in/a.png", "killed", Options(items="top"))
        for path in sorted(Path().rglob("*")):
            if path.is_file():
                archive.writestr(path.as_posix(), path.read_bytes())
