"""The sheet of the results that most need review."""

import heapq
import textwrap
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from dresscut._image.encoding import encode
from dresscut._image.sheet import picture_sheet
from dresscut.batch.ledger import Entry, Ledger, private_name
from dresscut.formats.writers import Sitting
from dresscut.overlay import overlay
from dresscut.photo import UnreadablePhoto, read_photo

SHEET = "doubtful.jpg"
COUNT = 24
THUMBNAIL_SIDE = 280

_LETTERS = 34  # in a line of a caption


def thumbnail(sitting: Sitting) -> bytes:
    """A small overlay, kept so that the sheet can be drawn without the photo."""
    return encode(overlay(sitting.result, longest=THUMBNAIL_SIDE, legend=False, garments=sitting.garments), "jpeg", 70)


class Doubtful:
    """Keeps the most doubtful of the entries that it is shown."""

    def __init__(self) -> None:
        self._worst: dict[str, list[tuple[float, str, str, str]]] = {"ok": [], "nothing": []}

    def consider(self, entry: Entry) -> None:
        """Show it one entry."""
        if (heap := self._worst.get(entry.record["status"])) is not None:
            found = ", ".join(f"{garment['label']} {garment['score']:.2f}" for garment in entry.record["garments"][:3])
            reasons = textwrap.wrap(", ".join(entry.record.get("review", [])), _LETTERS, break_on_hyphens=False)
            caption = "\n".join(filter(None, [" ".join(entry.record["photo"].splitlines()), found, *reasons]))
            (heapq.heappush if len(heap) < COUNT else heapq.heappushpop)(
                heap, (entry.doubt, entry.key, entry.id, caption)
            )

    def sheet(self, ledger: Ledger) -> bytes | None:
        """A JPEG, worst first. Photos in which nothing was found take at most a third of it, if there are others."""
        found, empty = (sorted(self._worst[status], reverse=True) for status in ("ok", "nothing"))
        worst = [*empty[: max(COUNT // 3, COUNT - len(found))], *found][:COUNT]

        def pictures() -> Iterator[tuple[np.ndarray, str]]:
            for _, _, id, caption in worst:
                with suppress(UnreadablePhoto):  # absent or damaged
                    yield read_photo(ledger.folder.read(private_name(id, "review")) or b"").rgb, caption

        return encode(picture_sheet(pictures(), cell=(250, 280)), "jpeg", 88) if worst else None
