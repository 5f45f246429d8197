"""Any sequence of runs, changed options, edits, deletions, renames and kills."""

import itertools
import shutil
import tempfile
from contextlib import ExitStack, chdir, suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from shop_scenes import encoded, figure, outputs, save, stand_in, without_slow_steps

from dresscut.batch import Look, Options, cut
from dresscut.batch.storage import LocalFolder

OUT, FORMATS = Path("out"), ["cutout", "coco", "yolo"]
PICK = st.integers(0, 99)
CHANGES = st.sampled_from(
    [
        {},
        {"look": Look("white")},
        {"look": Look(type="jpeg")},
        {"items": ["top", "skirt"]},
        {"name": "{stem}"},
        {"formats": ["cutout"]},
        {"formats": ["coco", "yolo"]},
    ]
)


class Killed(BaseException):
    pass


class Shop(RuleBasedStateMachine):
    """`edits` has what each edited file holds, and what it held before. `dropped` has the stems of deleted photos."""

    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.stack.enter_context(chdir(self.stack.enter_context(tempfile.TemporaryDirectory())))
        patch = self.stack.enter_context(pytest.MonkeyPatch.context())
        stand_in(patch)
        patch.setattr("dresscut.network.network_identity", lambda model=None: f"weights {self.weights}")
        without_slow_steps(patch)
        self.fresh, self.folder, self.weights, self.changes = itertools.count(), Path("in"), 0, {}
        self.edits, self.dropped, self.unseen = {}, set(), None
        self.add_photo(), self.add_photo(), self.run({})

    def options(self):
        return Options(**{"formats": FORMATS, "items": "top", **self.changes})

    def picture(self):
        return figure()[next(self.fresh) % 30 :, : 121 - next(self.fresh) // 30]

    def photo(self, pick):
        photos = sorted(self.folder.iterdir())
        return photos[pick % len(photos)]

    def output(self, pick):
        names = sorted(outputs(OUT)) or [None]
        return names[pick % len(names)]

    @rule(changes=CHANGES)
    def run(self, changes):
        self.changes, self.unseen = changes, None
        assert not cut(self.folder, OUT, self.options(), workers=2).failed

    @rule(changes=CHANGES, steps=st.integers(0, 30))
    def kill_a_run(self, changes, steps):
        left = iter(range(steps))

        def mortal(action):
            def step(*arguments):
                if next(left, None) is None:
                    raise Killed
                return action(*arguments)

            return step

        self.changes = changes
        with pytest.MonkeyPatch.context() as patch, suppress(Killed):
            for name in ("create", "append", "move", "delete"):
                patch.setattr(LocalFolder, name, mortal(getattr(LocalFolder, name)))
            cut(self.folder, OUT, self.options(), workers=1)

    @rule()
    def change_weights(self):
        self.weights += 1

    @rule(pick=PICK, same_size=st.booleans())
    def edit(self, pick, same_size):
        if name := self.output(pick):
            before, mark = (OUT / name).read_bytes(), b"edit %d" % next(self.fresh)
            (OUT / name).write_bytes(data := mark + before[len(mark) * same_size :])
            self.edits[name] = data, self.edits.get(name, (None, before))[1]

    @rule(pick=PICK)
    def delete_output(self, pick):
        if name := self.output(pick):
            (OUT / name).unlink()
            self.edits.pop(name, None)

    # A photo that is both renamed and changed between two whole runs cannot be recognised.
    @precondition(lambda self: self.unseen is None)
    @rule(pick=PICK, whole=st.booleans())
    def rename(self, pick, whole):
        self.unseen = "rename"
        if whole:
            self.folder = self.folder.rename(f"in{next(self.fresh)}")
        else:
            self.photo(pick).rename(self.folder / f"p{next(self.fresh)}.png")

    @precondition(lambda self: self.unseen is None and len([*self.folder.iterdir()]) > 1)
    @rule(pick=PICK, swap=st.booleans())
    def take_anothers_name(self, pick, swap):
        self.unseen, one, other = "rename", self.photo(pick), self.photo(pick + 1)
        data = other.read_bytes()
        one.replace(other)
        if swap:
            one.write_bytes(data)

    @precondition(lambda self: self.unseen is None)
    @rule()
    def copy_folder(self):
        self.unseen, self.folder = "rename", shutil.copytree(self.folder, Path(f"in{next(self.fresh)}"))

    @precondition(lambda self: self.unseen != "rename")
    @rule()
    def add_photo(self):
        self.unseen = "change"
        save(self.folder / f"p{next(self.fresh)}.png", self.picture())

    @precondition(lambda self: self.unseen != "rename")
    @rule(pick=PICK, meanwhile=st.booleans())
    def replace_photo(self, pick, meanwhile):
        self.unseen, photo, data = "change", self.photo(pick), encoded(self.picture())
        if meanwhile:
            photo.write_bytes(data[:100])
            assert cut(self.folder, OUT, self.options()).failed == 1
        photo.write_bytes(data)

    @precondition(lambda self: self.unseen != "rename" and len([*self.folder.iterdir()]) > 1)
    @rule(pick=PICK)
    def delete_photo(self, pick):
        self.unseen = "change"
        self.dropped.add(self.photo(pick).stem)
        self.photo(pick).unlink()

    @invariant()
    def edited_files_are_intact(self):
        assert all((OUT / name).read_bytes() == data for name, (data, _) in self.edits.items())

    def teardown(self):
        with self.stack:
            self.run({**self.changes, "formats": FORMATS})
            self.edited_files_are_intact()
            cut(self.folder, "clean", self.options())
            clean, ours = outputs(Path("clean")), outputs(OUT)
            results = {*ours.values(), *(before for _, before in self.edits.values())}
            assert all(data in results for name, data in clean.items() if name != "results.jsonl")

            for name in self.edits:
                (OUT / name).unlink()
            self.run(self.changes)
            left = {
                name: data for name, data in outputs(OUT).items() if Path(name).name.split(".")[0] not in self.dropped
            }
            assert left == clean


TestShop = Shop.TestCase
TestShop.settings = settings(max_examples=25, stateful_step_count=20, suppress_health_check=list(HealthCheck))
