"""The files that belong to no one photo, such as results.jsonl and coco.json."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import IO, Any

from dresscut._util.owned import STATE
from dresscut.batch.file_names import folded
from dresscut.batch.holdings import Holdings, Rewrite, State, move_to_earlier
from dresscut.batch.ledger import Ledger
from dresscut.batch.storage import Content, LocalFolder, file_stamp
from dresscut.errors import DresscutError

RESULTS = "results.jsonl"

Report = Callable[[dict[str, str | None], dict[str, str]], None]
"""Hears the `kept` and `moved` of a `Rewrite`."""

_GROWTH = f"{STATE}/growth"  # the hash that results.jsonl has after each line that is added to it
_IN_MEMORY = 2**24  # bytes


class SharedFiles:
    """Writes the shared files of a folder whose lock is held. `names` become ours, unless somebody else has one."""

    def __init__(self, ledger: Ledger, names: Iterable[str], report: Report) -> None:
        self._ledger, self._folder, self._report = ledger, ledger.folder, report
        self._manifest = ledger.manifest()
        self._claimed = {*names}
        for name in sorted(self._claimed - set(self._manifest.shared)):
            if self._folder.size(name) is not None:
                raise DresscutError(f"{self._folder.place}/{name} is not from an earlier run here; move it away")
            self._manifest.shared[name] = Holdings()
        ledger.save_manifest(self._manifest)
        self._growth: Any = None  # the running hash of results.jsonl
        self._stamp: str | None = None
        self._end_growth()

    def holds(self, name: str) -> bool:
        """Whether a name is ours."""
        return name in self._manifest.shared

    def claim(self, names: Iterable[str]) -> str:
        """Make ours the first of some names that is not in use already, nor somebody else's."""
        shared = self._manifest.shared
        unused = (name for name in names if folded(name) not in map(folded, self._claimed))
        name = next(name for name in unused if name in shared or self._folder.size(name) is None)
        self._claimed.add(name)
        if name not in shared:
            shared[name] = Holdings()
            self._ledger.save_manifest(self._manifest)
        return name

    def write(self, name: str, fill: Callable[[IO[bytes]], object]) -> str:
        """Replace a file with what `fill` writes. Returns its name, which is a spare one if a person has edited it."""
        if name == RESULTS:
            self._end_growth()
        with tempfile.SpooledTemporaryFile(_IN_MEMORY) as spool:
            fill(spool)
            spool.seek(0)
            content = Content.of_file(spool)

            def copy(target: str) -> None:
                spool.seek(0)
                with self._folder.create(target) as file:
                    shutil.copyfileobj(spool, file)

            rewrite = self._rewrite(name)
            target = rewrite.add("shared", name, content, copy)
            self._carry_out(name, rewrite)
        return target

    def remove(self, name: str) -> None:
        """Delete a file that no longer applies, unless a person has edited it."""
        self._carry_out(name, self._rewrite(name))

    def add_result(self, line: bytes) -> None:
        """Add a line to results.jsonl while it is ours. An object in a store cannot grow."""
        if not isinstance(folder := self._folder, LocalFolder):
            return
        if self._stamp is None:
            self._begin_growth()
        if self._growth and self._stamp == file_stamp(folder.locate(RESULTS)):
            self._growth.update(line)
            folder.append(_GROWTH, f"{self._growth.hexdigest()}\n".encode())
            folder.append(RESULTS, line)
            self._stamp = file_stamp(folder.locate(RESULTS))

    def _begin_growth(self) -> None:
        state = self._rewrite(RESULTS).state(RESULTS)
        if state is State.UNSURE:
            self._report({}, {RESULTS: move_to_earlier(self._folder, RESULTS)})
            self._store(RESULTS, Holdings())
        self._stamp = file_stamp(self._folder.locate(RESULTS))
        if state is not State.EDITED:
            self._growth = hashlib.sha256(self._folder.read(RESULTS) or b"")

    def _end_growth(self) -> None:
        """Record what results.jsonl has grown to, in this run or in one that was killed."""
        if (hashes := self._folder.read(_GROWTH)) is not None:
            content, held = self._folder.content(RESULTS), self._manifest.shared[RESULTS]
            if content and content.digest.encode() in hashes:
                self._store(RESULTS, replace(held, pending={**held.pending, RESULTS: [content.digest]}))
            self._folder.delete(_GROWTH)

    def _rewrite(self, name: str) -> Rewrite:
        # The name is ours even before it is written, so that a file that appears under it counts as edited.
        return Rewrite(self._folder, self._manifest.shared[name], Holdings(pending={name: []}))

    def _carry_out(self, name: str, rewrite: Rewrite) -> None:
        self._store(name, replace(self._manifest.shared[name], pending=dict(rewrite.pending)))
        rewrite.carry_out()
        self._store(name, rewrite.result)
        self._report(rewrite.kept, rewrite.moved)

    def _store(self, name: str, holdings: Holdings) -> None:
        if holdings != self._manifest.shared[name]:
            self._manifest.shared[name] = holdings
            self._ledger.save_manifest(self._manifest)
