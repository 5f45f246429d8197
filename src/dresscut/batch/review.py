"""The sheet of the results that most need a look."""

import heapq
import io
from collections.abc import Iterator

from PIL import Image

from dresscut.batch.ledger import Entry, Ledger, private_name
from dresscut.encoding import encode
from dresscut.formats.writers import Sitting
from dresscut.overlay import overlay
from dresscut.sheet import picture_sheet

SHEET = "doubtful.jpg"
COUNT = 24


def doubt(sitting: Sitting, expect: str | None) -> float:
    """From 0 to 1: one less the score of the expected garment, or of all that were written, weighted by their area."""
    garments = [garment for garment in sitting.garments if garment.label == expect] or sitting.garments
    if not garments:
        return 0.0 if sitting.pieces else 1.0
    return 1 - sum(garment.score * garment.area for garment in garments) / sum(garment.area for garment in garments)


def thumbnail(sitting: Sitting) -> bytes:
    """A small overlay, kept so that the sheet can be drawn without the photo."""
    return encode(overlay(sitting.result, longest=280, legend=False, garments=sitting.garments), "jpeg", 70)


class Doubtful:
    """Keeps the most doubtful of the entries that it is shown."""

    def __init__(self) -> None:
        self._worst: dict[str, list[tuple[float, str, str]]] = {"ok": [], "nothing": []}

    def consider(self, entry: Entry) -> None:
        """Show it one entry."""
        if (heap := self._worst.get(entry.record["status"])) is not None:
            found = ", ".join(f"{garment['label']} {garment['score']:.2f}" for garment in entry.record["garments"][:3])
            caption = f"{entry.record['photo']}\n{found or entry.record['status']}"
            (heapq.heappush if len(heap) < COUNT else heapq.heappushpop)(heap, (entry.doubt, entry.key, caption))

    def sheet(self, ledger: Ledger) -> bytes | None:
        """A JPEG, worst first. Photos in which nothing was found take at most a third of it, if there are others."""
        found, empty = (sorted(self._worst[status], reverse=True) for status in ("ok", "nothing"))
        worst = [*empty[: max(COUNT // 3, COUNT - len(found))], *found][:COUNT]

        def pictures() -> Iterator[tuple[Image.Image, str]]:
            for _, key, caption in worst:
                if data := ledger.folder.read(private_name(key, "review")):
                    yield Image.open(io.BytesIO(data)), caption

        return encode(picture_sheet(pictures(), cell=(250, 280)), "jpeg", 88) if worst else None
