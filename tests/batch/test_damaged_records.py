"""Whatever has become of the records, a run gives a result or one line, and touches no file that is not its own.

For a longer run: PYTHONPATH=tests python tests/batch/test_damaged_records.py FOLDER VERSION ROUNDS SEED
"""

import json
import os
import random
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from damage import cap, run_capped
from shop_scenes import outputs, save, stand_in, without_slow_steps

from dresscut import DresscutError
from dresscut._util.owned import Outputs
from dresscut.batch import Options, cut
from dresscut.review import ReviewFolder

OUT, OPTIONS = Path("masks"), Options(["mask", "coco"], "top")
NAMES = ["", ".", "../in/a.png", "mine.png", ".dresscut/parts/../../mine.png", "a\0", "\ud800", "x" * 300]
VALUES = [None, True, -1, 4, 2**33, 10**400, float("nan"), [], [[]], {}, {"a": {"b": []}}, {"../in/a.png": 1}, *NAMES]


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
    if path.suffix not in (".review", ".result", ".npz") and rng.random() < 0.75:
        data = json.dumps(mutated(json.loads(data), rng)).encode()
    else:
        at = rng.randrange(len(data))
        data = rng.choice([data[:at], data[:at] + rng.randbytes(1) + data[at + 1 :], bytes(len(data)), b"[" * 10**5])
    path.write_bytes(data)


def review_all():
    review = ReviewFolder(OUT)
    for record in review.listing()["records"]:
        fresh = record["status"] == "ok" and record["state"] != "accepted"
        review.decide(record["key"], "accepted" if fresh else "rejected", record["version"])
    review.write()


def prepare(version):
    """A folder of this format. Returns the run's input, and the patterns of the records to damage."""
    with zipfile.ZipFile(Path(__file__).with_name("version-1.zip")) as archive:
        archive.extractall()
    patterns = ["*.entry", "*.entry", "*.entry", "folder.json", "*.coco", "*.review"]
    if version == 1:
        return "in", patterns
    shutil.rmtree(OUT)
    Path("list.csv").write_text("id,image\nA,in/a.png\nB,in/b.png\nC,gone.png\n")
    cut("list.csv", OUT, Options(["cutout", *OPTIONS.formats], "top")), review_all()
    return "list.csv", [*patterns, "roster.json", "index.json", "lists/*", "*.decision", "*.result", "*.npz"]


def main(version, rounds, seed):
    cap(30 + rounds)
    stand_in(patch := pytest.MonkeyPatch()), without_slow_steps(patch)
    patch.setattr("dresscut.batch.run.model_identity", lambda method, model: "first")
    source, patterns = prepare(version)
    (OUT / "mine.png").write_text("my own")
    OUT.rename("whole")
    rng, photos, ends = random.Random(seed), outputs(Path("in")), set()
    for _ in range(rounds):
        shutil.rmtree(OUT, ignore_errors=True)
        shutil.copytree("whole", OUT)
        damage(rng.choice(sorted(OUT.rglob(rng.choice(patterns)))), rng)
        assert Path("in/a.png") not in Outputs() and OUT / "other.png" not in Outputs()
        options = rng.choice([OPTIONS, OPTIONS, Options("coco")])
        for step in (review_all, lambda options=options: cut(source, OUT, options, workers=1).ok > 0):
            try:
                ends.add(step())
            except (DresscutError, OSError) as error:
                assert "\n" not in str(error) and ("masks" in str(error) or step is review_all)
                ends.add("refused")
        assert outputs(Path("in")) == photos and (OUT / "mine.png").read_text() == "my own"
    assert ends == {None, True, "refused"}


@pytest.mark.parametrize(("version", "rounds"), [(1, 60), (2, 100)])
def test_damaged_records(tmp_path, version, rounds):
    run_capped(__file__, tmp_path, version, rounds, version)


def test_a_damaged_part_is_named_and_made_again(seen):
    save(Path("in/a.png"))
    cut("in", OUT, OPTIONS)
    before = outputs(OUT)
    next(OUT.rglob("*.coco")).write_text("{}")
    with pytest.raises(DresscutError, match=r"\.coco was damaged"):
        cut("in", OUT, OPTIONS)
    assert outputs(OUT) == before and cut("in", OUT, OPTIONS).ok == 1 and outputs(OUT) == before


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    main(*map(int, sys.argv[2:]))
