"""Which files in an output folder are ours, and replacing them without touching a person's work."""

import errno
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from itertools import chain

from dresscut._util.owned import EARLIER, STATE, numbered, spare_names
from dresscut.batch.file_names import folded
from dresscut.batch.storage import Content, Folder

Mark = str | int
"""What is known of a file that we wrote: its SHA-256, or from a version-1 record its size."""
ANY_SIZE = -1
"""The mark of a version-1 record's shared files, of which only the names are known."""
PARTS = f"{STATE}/parts"
"""The photos' hidden files, which are ours whatever they hold."""


@dataclass(kw_only=True)
class Holdings:
    """The files of one photo, or one shared file with its spares.

    files: where the current results are, with their marks, by format.
    pending: what an unfinished rewrite may have put under each name.
    edited: earlier results that a person has changed, with the marks that they had if those are known.
    """

    files: dict[str, dict[str, Mark]] = field(default_factory=dict)
    pending: dict[str, list[Mark]] = field(default_factory=dict)
    edited: dict[str, Mark] = field(default_factory=dict)

    def names(self) -> set[str]:
        """The names of all its files."""
        return {*chain(*self.files.values()), *self.pending, *self.edited}

    def marks(self) -> Iterator[tuple[str, Mark]]:
        """Each name with each of its marks."""
        for files in (*self.files.values(), self.edited):
            yield from files.items()
        yield from ((name, mark) for name, marks in self.pending.items() for mark in marks)


class State(Enum):
    """Whose file has a name."""

    ABSENT = "there is none"
    OURS = "byte for byte as we wrote it"
    UNSURE = "as we wrote it, for all that a version-1 record can tell"
    EDITED = "we wrote one, and a person has changed it"
    FOREIGN = "we never wrote one"


def is_cut_short(name: str, size: int) -> bool:
    """Whether a file is what a power cut leaves. A person empties only a text, such as YOLO's labels."""
    return size == 0 and not name.endswith(".txt")


def move_to_earlier(folder: Folder, name: str) -> str:
    """Move a file to `.dresscut/earlier`, and return its new name."""
    target = next(other for other in numbered(f"{EARLIER}/{name}") if folder.size(other) is None)
    folder.move(name, target)
    return target


class Rewrite:
    """Replaces some holdings with new files: `add` each, store `pending`, `carry_out`, and store `result`.

    Stored in that order, the records tell our files from a person's wherever the process is killed.
    keep: the formats of the first holdings that stay as they are.
    After it, `kept` has the person's files that were met, each with where the new result went, if there is one,
    and `moved` has the files that went to `.dresscut/earlier`, each with its new name.
    """

    def __init__(self, folder: Folder, held: Holdings, *inherited: Holdings, keep: Collection[str] = ()) -> None:
        self._folder, self._held = folder, (held, *inherited)
        self._content = cache(folder.content)
        self._names = {name for holdings in self._held for name in holdings.names()}
        self._marks: dict[str, set[Mark]] = {folded(name): set() for name in self._names}
        for holdings in self._held:
            for name, mark in holdings.marks():
                self._marks[folded(name)].add(mark)
        self._writes: dict[str, tuple[Content, Callable[[str], None]]] = {}
        self.pending = defaultdict(list, {name: [*marks] for name, marks in held.pending.items()})
        self.result = Holdings(files={format: held.files[format] for format in keep})
        self._used = {folded(name) for name in self.result.names()}
        self.kept: dict[str, str | None] = {}
        self.moved: dict[str, str] = {}

    def state(self, name: str) -> State:
        """Whose file had this name when it was first looked at."""
        if (content := self._content(name)) is None:
            return State.ABSENT
        if (marks := self._marks.get(folded(name))) is None:
            return State.FOREIGN
        if content.digest in marks or is_cut_short(name, content.size):
            return State.OURS
        return State.UNSURE if content.size >= 0 and marks & {content.size, ANY_SIZE} else State.EDITED

    def add(self, format: str, name: str, content: Content, write: Callable[[str], None], fixed: bool = False) -> str:
        """Find a new file its name, which is returned, and later given to `write` unless the file is there already.

        fixed: a format's layout dictates the name, so that it cannot be numbered and has its spare in another folder.
        """
        if name.startswith(f"{PARTS}/"):
            needed = True
        else:
            name = self._spared(self._own_name(name, content, fixed), content, fixed)
            # A name that we hold in another letter case may be the same file, which is about to be removed.
            twin = name not in self._names and folded(name) in self._marks
            needed = name not in self.kept and (twin or self._content(name) != content)
        self._used.add(folded(name))
        self.result.files.setdefault(format, {})[name] = content.digest
        if needed:
            self._writes[name] = content, write
            if content.digest not in self.pending[name]:
                self.pending[name].append(content.digest)
        return name

    def carry_out(self) -> None:
        """Write the new files, and only then remove our old ones that no longer apply."""
        old, written = sorted(self._names - self.result.names()), {*map(folded, self._writes)}
        for name in old:
            if folded(name) in written:
                self._retire(name)
        for name, (content, write) in self._writes.items():
            unsure = not name.startswith(f"{PARTS}/") and self.state(name) is State.UNSURE
            if unsure and self._folder.content(name) not in (None, content):
                self.moved[name] = move_to_earlier(self._folder, name)
            write(name)
        for name in old:
            if folded(name) not in written:
                self._retire(name)

    def _own_name(self, wanted: str, content: Content, fixed: bool) -> str:
        """The first of a name's numbered forms that is free or ours, edited or not."""
        names = (name for name in numbered(wanted) if folded(name) not in self._used)
        name = next(name for name in names if self.state(name) is not State.FOREIGN or self._content(name) == content)
        if fixed and name != wanted:
            raise FileExistsError(errno.EEXIST, "a file that is not this photo's output is in the way", wanted)
        return name

    def _spared(self, own: str, content: Content, fixed: bool) -> str:
        """`own`, unless a person has edited that file and the result is no longer the one that they began with."""
        names, passed = chain([own], _spare_folders(own) if fixed else spare_names(own)), []
        while True:
            state = self.state(name := next(names))
            if folded(name) in self._used:
                continue
            if state not in (State.EDITED, State.FOREIGN) or self._content(name) == content:
                break
            if state is State.EDITED and self._marks[folded(name)] == {content.digest}:
                self.kept[name] = None
                break
            if state is State.EDITED:
                passed.append(name)
        for edited in passed:
            self._leave(edited)
            self.kept[edited] = name
        return name

    def _leave(self, name: str) -> None:
        marks = list(self._marks[folded(name)])
        self.result.edited[name] = marks[0] if len(marks) == 1 and isinstance(marks[0], str) else ""
        self._used.add(folded(name))

    def _retire(self, name: str) -> None:
        if name.startswith(f"{PARTS}/"):
            self._folder.delete(name)
        elif any(name in held.edited and name not in held.pending for held in self._held):
            if self._folder.size(name) is not None:  # it was reported when it was found
                self._leave(name)
        elif (state := self.state(name)) is State.OURS:
            self._folder.delete(name)
        elif state is State.UNSURE:
            self.moved[name] = move_to_earlier(self._folder, name)
        elif state is State.EDITED:
            self._leave(name)
            self.kept[name] = None


def _spare_folders(name: str) -> Iterator[str]:
    """yolo.new/labels/a.txt for yolo/labels/a.txt, and so on: beside it, a spare would join the data set."""
    top, _, rest = name.partition("/")
    return (f"{spare}/{rest}" for spare in spare_names(top)) if rest else spare_names(name)
