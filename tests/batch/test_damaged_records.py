"""Whatever has become of the records, a run gives a result or one line, and touches no file that is not its own."""

import json
import random
import shutil
import zipfile
from pathlib import Path

import pytest
from shop_scenes import outputs, save

from dresscut import DresscutError
from dresscut._util.owned import Outputs
from dresscut.batch import Options, cut

OUT, OPTIONS = Path("masks"), Options(["mask", "coco"], "top")
NAMES = ["", ".", "../in/a.png", "mine.png", ".dresscut/parts/../../mine.png", "a\0", "\ud800", "x" * 300]
VALUES = [None, True, -1, 4, 10**400, float("nan"), [], [[]], {}, {"a": {"b": []}}, {"../in/a.png": 1}, *NAMES]


def mutated(value, rng):
    """Plain data with one value replaced, or one key renamed or removed."""
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.1:
        return rng.choice(VALUES)
    key = rng.choice([*value] if isinstance(value, dict) else range(len(value)))
    if isinstance(value, dict) and rng.random() < 0.2:
        moved = value.pop(key)
        return {**value, rng.choice(NAMES): moved}
    value[key] = mutated(value[key], rng)
    return value


def damage(path, rng):
    data = path.read_bytes()
    if path.suffix != ".review" and rng.random() < 0.75:
        data = json.dumps(mutated(json.loads(data), rng)).encode()
    else:
        at = rng.randrange(len(data))
        data = rng.choice([data[:at], data[:at] + rng.randbytes(1) + data[at + 1 :], bytes(len(data)), b"[" * 10**5])
    path.write_bytes(data)


@pytest.mark.parametrize("version", [1, 2])
def test_damaged_records(seen, monkeypatch, version, rounds=60):
    with zipfile.ZipFile(Path(__file__).with_name("version-1.zip")) as archive:
        archive.extractall()
    monkeypatch.setattr("dresscut.batch.run.model_identity", lambda method, model: "first")
    if version == 2:
        shutil.rmtree(OUT)
        cut("in", OUT, OPTIONS)
    (OUT / "mine.png").write_text("my own")
    OUT.rename("whole")
    rng, photos, ends = random.Random(version), outputs(Path("in")), set()
    for _ in range(rounds):
        shutil.rmtree(OUT, ignore_errors=True)
        shutil.copytree("whole", OUT)
        pattern = rng.choice(["*.entry", "*.entry", "*.entry", "folder.json", "*.coco", "*.review"])
        damage(rng.choice(sorted(OUT.rglob(pattern))), rng)
        assert Path("in/a.png") not in Outputs() and OUT / "other.png" not in Outputs()
        try:
            ends.add(cut("in", OUT, rng.choice([OPTIONS, OPTIONS, Options("coco")])).ok > 0)
        except (DresscutError, OSError) as error:
            assert "masks" in str(error) and "\n" not in str(error)
            ends.add("refused")
        assert outputs(Path("in")) == photos and (OUT / "mine.png").read_text() == "my own"
    assert ends == {True, "refused"}


def test_a_damaged_part_is_named_and_made_again(seen):
    save(Path("in/a.png"))
    cut("in", OUT, OPTIONS)
    before = outputs(OUT)
    next(OUT.rglob("*.coco")).write_text("{}")
    with pytest.raises(DresscutError, match=r"\.coco was damaged"):
        cut("in", OUT, OPTIONS)
    assert outputs(OUT) == before and cut("in", OUT, OPTIONS).ok == 1 and outputs(OUT) == before
