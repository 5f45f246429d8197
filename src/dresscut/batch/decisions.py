"""What a person has decided about each photo: a verdict, and the result that they accepted or mended.

A decision is stored apart from its photo's entry and needs no run's lock, so it can be made while `cut` runs. It
leaves a marker, and whoever next holds that lock brings the outputs into line with it and removes the marker.
"""

import json
import os
import re
from collections.abc import Container, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict, dataclass
from typing import Any

from dresscut._util.files import write_atomic
from dresscut._util.owned import STATE
from dresscut.batch.ledger import Entry, private_name
from dresscut.batch.storage import Content, Folder, LocalFolder, write
from dresscut.errors import DresscutError
from dresscut.formats.writers import FORMATS

ACCEPTED, MENDED, REJECTED = "accepted", "mended", "rejected"
FORMAT = 1

_DECISIONS, _MARKERS = f"{STATE}/decisions", f"{STATE}/waiting"
_DECISION_NAME = re.compile(rf"{re.escape(_DECISIONS)}/([0-9a-f]{{2}})/([0-9a-f]{{22}})\.decision")
_MARKER_NAME = re.compile(rf"{re.escape(_MARKERS)}/([0-9a-f]{{24}})\.\w+")


@dataclass(frozen=True)
class Decision:
    """One photo's. It holds only while the photo's content has the hash `digest`.

    verdict: ACCEPTED, MENDED, REJECTED or nothing.
    pinned: the hash of the packed result that takes the network's place, if one does. mended: a person made that one.
    revision: counts the photo's decisions.
    """

    digest: str = ""
    verdict: str = ""
    pinned: str = ""
    mended: bool = False
    revision: int = 0

    def verdict_on(self, entry: Entry) -> str:
        """A photo that has failed since it was accepted needs review again."""
        return "" if entry.record["status"] == "failed" and self.verdict != REJECTED else self.verdict

    def withholds(self, formats: Container[str]) -> list[str]:
        """Those of some formats in which the photo is to have no files."""
        return [f for f in FORMATS if self.verdict == REJECTED and FORMATS[f].data_set and f in formats]

    def is_shown(self, entry: Entry) -> bool:
        """Whether the entry's outputs are as this asks. Those of a photo that has failed cannot be withheld."""
        failed = entry.record.get("status") == "failed"
        return self.has_masks(entry) and (failed or {*entry.withheld} == {*self.withholds(entry.files)})

    def has_masks(self, entry: Entry) -> bool:
        """Whether the entry's outputs are of the result that this asks for."""
        return self.pinned == entry.pinned or (not entry.pinned and self.pinned == own_result(entry))

    def record(self, entry: Entry) -> dict[str, Any]:
        """The entry's line of results.jsonl, in which an empty `review` still means fit to publish."""
        if not (verdict := self.verdict_on(entry)):
            return entry.record
        if verdict == REJECTED:
            return {**entry.record, "review": [REJECTED], "verdict": verdict}
        fit = entry.record["status"] == "ok" and self.is_shown(entry)
        return {**entry.record, **({"review": []} if fit else {}), "verdict": verdict}


def own_result(entry: Entry) -> str:
    """The hash of the packed result that is kept with an entry's outputs. A version-1 record has none."""
    return str(entry.files.get("review", {}).get(private_name(entry.id, "result"), ""))


class Decisions:
    """Those of one output folder, by the ids of its entries."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def ids(self) -> set[str]:
        """The entries that have ever had one."""
        return {name[1] + name[2] for name in map(_DECISION_NAME.fullmatch, self._folder.names(_DECISIONS)) if name}

    def get(self, id: str, digest: str) -> Decision:
        """The decision on a photo of this content, which is a blank one if there is none."""
        if (data := self._folder.read(name := private_name(id, "decision", _DECISIONS))) is None:
            return Decision(digest)
        try:
            stored = json.loads(data)
            if stored["format"] > FORMAT:
                raise DresscutError(f"{self._folder.place} was reviewed with a later dresscut; upgrade this one")
            decision = Decision(**{key: type(blank)(stored[key]) for key, blank in asdict(Decision()).items()})
            if decision.verdict not in ("", ACCEPTED, MENDED, REJECTED) or not re.fullmatch(r"\w*", decision.pinned):
                raise ValueError("a field does not hold what it should")
        except (LookupError, OverflowError, RecursionError, TypeError, ValueError) as error:
            raise DresscutError(f"{self._folder.place}/{name} is damaged; delete it") from error
        return decision if decision.digest == digest else Decision(digest, revision=decision.revision)

    def packed(self, id: str, pinned: str) -> bytes:
        """A result that `pin` has stored."""
        data = self._folder.read(name := _pack_name(id, pinned))
        if data is None or Content.of(data).digest != pinned:
            raise DresscutError(f"{self._folder.place}/{name}, a result that was accepted, is missing or damaged")
        return data

    def pin(self, id: str, packed: bytes) -> str:
        """Store a packed result, and return its hash. Earlier ones stay, so that no mend is ever overwritten."""
        write_atomic(self._folder.locate(_pack_name(id, pinned := Content.of(packed).digest)), packed)
        return pinned

    def put(self, id: str, decision: Decision, old: Decision) -> None:
        """Replace a decision, inside `turn`. It outlives a power cut."""
        kind = REJECTED if REJECTED in (decision.verdict, old.verdict) else ""
        write_atomic(self._folder.locate(f"{_MARKERS}/{id}.{os.urandom(8).hex()}{kind}"), b"")
        stored = json.dumps({"format": FORMAT, **asdict(decision)})
        write_atomic(self._folder.locate(private_name(id, "decision", _DECISIONS)), stored.encode())

    def turn(self) -> AbstractContextManager[object]:
        """Inside, no other thread or process changes a decision. Only a local folder is reviewed."""
        return _locked(self._folder.locate(_DECISIONS)) if isinstance(self._folder, LocalFolder) else nullcontext()

    def markers(self) -> dict[str, str]:
        """The name of each marker, with its entry's id. That of a rejection, or of the end of one, ends in REJECTED."""
        found = {name[0]: name[1] for name in map(_MARKER_NAME.fullmatch, self._folder.names(_MARKERS)) if name}
        if found:
            with self.turn():  # a marker is written before its decision, which this waits for
                pass
        return found

    def mark(self, id: str, kind: str) -> str:
        """Leave a marker of one's own, while holding the run's lock. Returns its name."""
        write(self._folder, name := f"{_MARKERS}/{id}.{kind}", b"")
        return name


@contextmanager
def _locked(path: str) -> Iterator[None]:
    from filelock import FileLock

    with FileLock(f"{path}.lock").acquire(poll_interval=0.005):
        yield


def _pack_name(id: str, pinned: str) -> str:
    return private_name(id, f"{pinned[:16]}.npz", _DECISIONS)
